"""Prerenders the diagnosis that the `your-data` page shows until Python has loaded."""

import functools
from typing import Any

from biasvariance.data.samples import DEFAULT_SAMPLE, SAMPLES
from biasvariance.models.registry import DIAGNOSIS_MODELS, DIAGNOSIS_PARAMETERS
from biasvariance.sitegen.prerender import Prerenderer

_IMAGE_SIZE = (480, 260)


@functools.cache
def build_your_data_context(prerenderer: Prerenderer) -> dict[str, Any]:
    """Diagnose the default sample, and return the variables of `your-data.html`."""
    # Imported here, as scikit-learn would add two seconds to every command that reads a lesson.
    from biasvariance.api.diagnose import diagnose
    from biasvariance.data.reader import parse_table
    from biasvariance.worker.tables import build_view

    sample = SAMPLES[DEFAULT_SAMPLE]
    table = parse_table(sample.content, f"{sample.name}.csv")
    view = build_view(diagnose(table, sample.target, progress=False).details)
    charts = view.families[view.family_index].charts
    models = {key: spec.label for key, spec in DIAGNOSIS_MODELS.items()}
    return {
        "title": "Your data",
        "summary": "Is your model underfitting or overfitting, and would more data help?",
        "preview_url": prerenderer.render_preview("your-data", charts[:2]),
        "samples": SAMPLES,
        "models": {"": "The recommended one"} | models,
        "parameters": DIAGNOSIS_PARAMETERS,
        "verdict_html": view.verdict_html,
        "readouts_html": view.readouts_html,
        "method_text": view.method_text,
        "charts": [
            (chart, prerenderer.render_images("your-data", chart, _IMAGE_SIZE)) for chart in charts
        ],
        "comparison_html": view.comparison_html,
    }
