"""Renders a lab at every position of its main slider, for the page to show before Python runs."""

import json
from collections.abc import Iterable

from biasvariance.figures.theme import Theme
from biasvariance.framework import markup
from biasvariance.framework.lab import Lab
from biasvariance.framework.session import Session
from biasvariance.sitegen.static_charts import render_static_chart


def render_slider_frames(lab: Lab, session: Session, theme: Theme) -> bytes:
    """Return the JSON that `slider-frames.js` reads.

    Frames share most of their markup, so each holds indices into one list of distinct strings.
    """
    string_indices: dict[str, int] = {}

    def index_strings(strings: Iterable[str]) -> list[int]:
        return [string_indices.setdefault(string, len(string_indices)) for string in strings]

    slider = lab.main_slider
    frames = []
    for value in slider.get_slider_values(lab):
        view = session.run_to_completion(lab.with_changes({slider.name: value}))
        charts = [
            {"title": chart.title, "still": index_strings(render_static_chart(chart, theme))}
            for chart in view.charts
        ]
        html_by_selector = {
            ".tiles": markup.render_readouts(view.readouts),
            ".sentence": markup.to_html(view.sentence),
            ".numbers": markup.render_table(view.table),
        }
        frames.append(
            {
                "value": slider.format_control_value(value),
                "label": slider.format(value),
                "charts": charts,
                "html": html_by_selector,
            }
        )
    content = {"strings": list(string_indices), "frames": frames}
    return json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode()
