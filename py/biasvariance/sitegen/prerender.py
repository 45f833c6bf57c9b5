"""Renders charts and each lab's default state at build time, with the code that the page runs."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from biasvariance.bundler import fonts
from biasvariance.bundler.assets import AssetWriter
from biasvariance.bundler.packs import write_parts
from biasvariance.figures.chart import Axis, Chart
from biasvariance.figures.panel import Panel
from biasvariance.figures.theme import Theme
from biasvariance.framework.embedding import Embedding
from biasvariance.framework.lab import Lab, View
from biasvariance.framework.session import Session
from biasvariance.sitegen.slider_frames import render_slider_frames
from biasvariance.sitegen.static_charts import render_static_chart

_DEFAULT_SIZE = (480, 360)
_DENSITY = 2
_PREVIEW_SIZE = (1200, 630)
_PREVIEW_MARGIN = 30
_UNRESTRICTED = Embedding()


class PrerenderedLab(NamedTuple):
    """A lab's final view and its stills, which the page shows until Python has loaded."""

    lab: Lab
    embedding: Embedding
    view: View
    static_charts: list[str]  # the markup of each chart
    image_urls: list[dict[str, str]]  # for each chart, its URL by theme, where markup is too large
    preview_url: str  # all its charts in one image, for link previews
    frames_file: str = ""  # at default settings, the pack of the main slider's frames


class Prerenderer:
    """Renders charts as image assets. It writes the chart fonts to `temp_directory`."""

    def __init__(self, assets: AssetWriter, temp_directory: Path) -> None:
        self.assets = assets
        self._labs: dict[tuple[str, str], PrerenderedLab] = {}
        for name, content in fonts.build_chart_fonts().items():
            (temp_directory / name).write_bytes(content)
        regular, bold = (str(temp_directory / name) for name in fonts.build_chart_fonts())
        self.themes = {
            name: Theme(dark=name == "dark", fonts=(regular, bold)) for name in ("light", "dark")
        }

    def _render_chart(
        self, chart: Chart, width: int, height: int, density: float, theme: str
    ) -> Image.Image:
        panel = Panel(width, height, density, self.themes[theme])
        panel.draw(chart)
        return Image.fromarray(np.array(panel.pixels)).convert("RGB")

    def _save_image(self, name: str, image: Image.Image, file_format: str) -> str:
        buffer = BytesIO()
        image.save(buffer, file_format, quality=88)
        return self.assets.add(f"{name}.{file_format}", buffer.getvalue())

    def render_images(
        self, name: str, chart: Chart, size: tuple[int, int] = _DEFAULT_SIZE
    ) -> dict[str, str]:
        """Write `chart` in each theme at `size` in CSS pixels, and return the URLs by theme."""
        width, height = (_DENSITY * length for length in size)
        return {
            theme: self._save_image(
                f"{name}-{theme}", self._render_chart(chart, width, height, _DENSITY, theme), "webp"
            )
            for theme in self.themes
        }

    def render_preview(self, name: str, charts: Sequence[Chart]) -> str:
        """Write `charts` side by side as one link preview image, and return its URL."""
        preview = Image.new("RGB", _PREVIEW_SIZE, self.themes["light"].get_color("page"))
        column_width = (preview.width - _PREVIEW_MARGIN) // len(charts)
        for index, chart in enumerate(charts):
            size = column_width - _PREVIEW_MARGIN, preview.height - 2 * _PREVIEW_MARGIN
            position = _PREVIEW_MARGIN + index * column_width, _PREVIEW_MARGIN
            preview.paste(self._render_chart(chart, *size, 1.4, "light"), position)
        return self._save_image(f"{name}-preview", preview, "png")

    def _write_slider_frames(self, lab: Lab, session: Session) -> str:
        frames = render_slider_frames(lab, session, self.themes["light"])
        (part,) = write_parts(self.assets, f"{lab.name}-frames", {"frames.json": frames})
        return str(part["file"])

    def render_lab(self, lab: Lab, embedding: Embedding = _UNRESTRICTED) -> PrerenderedLab:
        """Run `lab` to completion, and write its chart images and its link preview, once."""
        key = lab.name, embedding.make_fragment(lab)
        if key not in self._labs:
            session = Session()
            view = embedding.restrict_view(session.run_to_completion(lab))
            static_charts = [
                "".join(render_static_chart(chart, self.themes["light"])) for chart in view.charts
            ]
            image_urls = [self.render_images(lab.name, chart) for chart in view.charts]
            preview_url = self.render_preview(lab.name, view.charts)
            is_default = lab.values == type(lab)().values and not embedding.fixed_names
            frames_file = self._write_slider_frames(lab, session) if is_default else ""
            self._labs[key] = PrerenderedLab(
                lab, embedding, view, static_charts, image_urls, preview_url, frames_file
            )
        return self._labs[key]

    @staticmethod
    def make_blank_lab(lab: Lab, embedding: Embedding) -> PrerenderedLab:
        """Return `lab` with no result, for a task whose data depends on the student."""
        axis = Axis("", 0, 1)
        view = View([Chart("", "The lab is starting.", axis, axis, [])] * 2, [], "")
        return PrerenderedLab(lab, embedding, view, ["", ""], [{}, {}], "")
