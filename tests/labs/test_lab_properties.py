"""Properties that hold for every lab, at seeded random settings."""

import functools
import math
import random
import re

import numpy as np
import pytest

from biasvariance import labs
from biasvariance.experiments import batching
from biasvariance.figures.panel import Panel
from biasvariance.figures.table import chart_to_rows
from biasvariance.figures.theme import Theme
from biasvariance.framework import links, markup
from biasvariance.framework.script import generate_script
from biasvariance.framework.session import Session
from biasvariance.framework.settings import ChoiceSetting, NumericSetting

parametrize_labs = pytest.mark.parametrize(
    "lab_class", [*map(labs.load_lab_class, labs.LAB_NAMES)], ids=labs.LAB_NAMES
)

UNBATCHED_LABS = ("overfitting", "boosting")
BATCHED_MODES = {
    "cross-validation": {"mode": "many"},
    "dartboard": {"mode": "refits"},
    "learning-curves": {"mode": "terms"},
}


def make_random_lab(lab_class, seed):
    """Return a lab with random settings, with about half of the numbers at a range limit."""
    rng = random.Random(seed)
    values = {}
    for name, setting in lab_class.settings.items():
        if isinstance(setting, ChoiceSetting):
            values[name] = rng.choice(list(setting.options))
        elif isinstance(setting, NumericSetting):
            interior_value = rng.uniform(setting.minimum, min(setting.maximum, 1000))
            value = rng.choice([setting.minimum, setting.maximum, interior_value, interior_value])
            values[name] = setting.clamp(value, lab_class())
    return lab_class(values | ({"datasets": 10} if "datasets" in values else {}))


def assert_valid_view(lab):
    """Assert that the lab's view is finite, consistent and drawable, and return it."""
    view = Session().run_to_completion(lab)
    texts = [view.sentence, *(cell for row in view.table for cell in row)]
    for readout in view.readouts:
        assert isinstance(readout.value, str) or math.isfinite(readout.value), readout
        texts += [readout.text, readout.detail]
    assert not {readout.name for readout in view.readouts} & set(lab.settings)
    for chart in view.charts:
        panel = Panel(400, 300, 1, Theme())
        panel.draw(chart)
        left, bottom, right, top = map(round, panel.frame.box)
        plot_pixels = panel.pixels[300 - top : 300 - bottom, left:right].astype(int)
        assert np.ptp(plot_pixels[..., :3], axis=2).max() > 8, f"{chart.title} has no marks"
        rows = chart_to_rows(chart)
        assert len(rows) > 1
        assert all(isinstance(cell, str) or math.isfinite(cell) for row in rows for cell in row)
        texts.append(chart.description)
    assert not re.search(r"\b(nan|inf|None)\b", markup.to_plain_text(" ".join(texts)))
    values = [readout.value for readout in view.readouts]
    for index, readout in enumerate(view.readouts):
        if readout.separator == "=":
            assert values[index] == pytest.approx(sum(values[:index]))
    return view


@parametrize_labs
@pytest.mark.parametrize("seed", range(10))
def test_readouts_are_finite_and_sum_to_total(lab_class, seed):
    assert_valid_view(make_random_lab(lab_class, seed))


@functools.cache
def get_preset_sentences(lab_class):
    """Return each preset's sentence by its label, after asserting that its view is valid."""
    return {
        preset.label: markup.to_plain_text(assert_valid_view(lab_class(preset.values)).sentence)
        for preset in lab_class.presets
    }


@parametrize_labs
def test_presets_give_valid_and_distinct_views(lab_class):
    assert len(set(get_preset_sentences(lab_class).values())) > 2


@parametrize_labs
def test_settings_round_trip_through_fragment(lab_class):
    for seed in range(30):
        lab = make_random_lab(lab_class, seed)
        parsed_lab, notices = links.parse_fragment(lab_class, "#" + links.serialize_fragment(lab))
        assert (parsed_lab.values, notices) == (lab.values, [])


def run_with_batch_size(lab, batch_size):
    """Return the lab's read-out values, and the number of steps that its experiments took."""
    step_counts = []

    def run_experiment(experiment, *args, **kwargs):
        partial_results = list(experiment(*args, **kwargs))
        step_counts.append(len(partial_results))
        return partial_results[-1]

    with batching.use_batch_size(batch_size):
        readouts = lab.build_view(run_experiment).readouts
    return [readout.value for readout in readouts], sum(step_counts)


@pytest.mark.parametrize("name", [name for name in labs.LAB_NAMES if name not in UNBATCHED_LABS])
@pytest.mark.parametrize("seed", range(2))
def test_batch_size_does_not_change_readouts(name, seed):
    lab = make_random_lab(labs.load_lab_class(name), seed).with_changes(BATCHED_MODES.get(name, {}))
    expected, unbatched_step_count = run_with_batch_size(lab, 10**6)
    actual, step_count = run_with_batch_size(lab, 3)
    assert step_count > unbatched_step_count
    assert actual == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("name", UNBATCHED_LABS)
def test_unbatched_labs_ignore_batch_size(name):
    lab = make_random_lab(labs.load_lab_class(name), 0)
    assert run_with_batch_size(lab, 3) == run_with_batch_size(lab, 10**6)


@parametrize_labs
def test_main_slider_step_uses_cached_results(lab_class):
    session = Session()
    lab = lab_class()
    list(session.run_to_completion(lab).prefetch())
    assert session.get_cached_view(lab.with_changes(lab.move_main_slider(1))) is not None


@parametrize_labs
def test_exported_script_reproduces_readouts(lab_class):
    lab = make_random_lab(lab_class, 3)
    view = Session().run_to_completion(lab)
    namespace = {}
    exec(generate_script(lab, view), namespace)
    expected = {readout.name: readout.value for readout in view.readouts}
    assert namespace["numbers"] == pytest.approx(expected, rel=1e-6)
