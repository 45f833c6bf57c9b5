"""No text on a chart covers other text, a rule or a marker, and static labels hold still.

The checks read the drawn pixels, so they share no geometry with the code that places the labels.
"""

import itertools
from typing import NamedTuple

import numpy as np
import pytest

import biasvariance as bv
from biasvariance import labs
from biasvariance.bundler.fonts import build_chart_fonts
from biasvariance.figures.chart import Axis, Band, Chart, Curve, Note, Points, Rule
from biasvariance.figures.frame import Frame
from biasvariance.figures.labels import LabelLayout
from biasvariance.figures.marks import draw_layer, draw_marks
from biasvariance.figures.painter import Painter, measure_text_width
from biasvariance.figures.panel import Panel
from biasvariance.figures.raster import Raster
from biasvariance.figures.theme import Theme
from biasvariance.framework.session import Session
from biasvariance.framework.settings import ChoiceSetting
from biasvariance.lesson import practice
from biasvariance.lesson.cases import FIXES, draw_case
from biasvariance.reports.charts import make_family_charts
from tests.diagnosis.simulated import TUNING_PROBLEMS
from tests.figures.chart_sizes import CHART_SIZES

UNIT_AXIS = Axis("error", 0, 1)
TEXT_HALF_HEIGHT = 6


class TextBox(NamedTuple):
    text: str
    left: float
    right: float
    y: float


class RecordingPainter(Painter):
    """Draws on a transparent raster, and records text in place of drawing it."""

    def __init__(self, size, theme):
        super().__init__(Raster(*size, 72), theme)
        self.text_boxes = []

    def draw_text(self, x, y, text, role, align="left", bold=False):
        width = measure_text_width(text, self.theme, bold)
        left = x - width * {"left": 0, "center": 0.5, "right": 1}[align]
        if text:
            self.text_boxes.append(TextBox(text, left, left + width, y))

    def has_ink(self, box):
        """Return whether anything was drawn inside `box`."""
        rows = slice(max(round(box.y - TEXT_HALF_HEIGHT), 0), round(box.y + TEXT_HALF_HEIGHT))
        columns = slice(max(round(box.left), 0), round(box.right))
        return (self.renderer.pixels[::-1][rows, columns, 3] > 40).any()


@pytest.fixture(scope="module")
def theme(tmp_path_factory):
    """Return a theme with the page's fonts."""
    directory = tmp_path_factory.mktemp("fonts")
    for name, content in build_chart_fonts().items():
        (directory / name).write_bytes(content)
    return Theme(fonts=tuple(str(directory / name) for name in build_chart_fonts()))


def record_text(chart, size, theme):
    """Return the boxes of the frame's text, and those of the labels of the marks."""
    painter, frame = RecordingPainter(size, theme), Frame(chart, *size, theme)
    frame.draw(painter)
    frame_text_count = len(painter.text_boxes)
    draw_marks(painter, frame, chart.marks)
    return painter.text_boxes[:frame_text_count], painter.text_boxes[frame_text_count:]


def find_faults(chart, size, theme):
    """Return a description of each text of `chart` that is missing, cut, covered or crossed."""
    frame_boxes, label_boxes = record_text(chart, size, theme)
    boxes = frame_boxes + label_boxes
    faults = [
        f"{box.text!r} is cut"
        for box in boxes
        if box.left < 0 or box.right > size[0] or not 5 <= box.y <= size[1] - 5
    ]
    faults += [
        f"{first.text!r} covers {second.text!r}"
        for first, second in itertools.combinations(boxes, 2)
        if first.left < second.right + 2
        and second.left < first.right + 2
        and abs(first.y - second.y) < 2 * TEXT_HALF_HEIGHT
    ]
    for mark in chart.marks:
        if isinstance(mark, Rule):
            axis = getattr(chart, mark.axis)
            is_visible = min(axis.start, axis.stop) <= mark.position <= max(axis.start, axis.stop)
        else:
            is_visible = isinstance(mark, Note)
        if is_visible and mark.text and mark.text not in [box.text for box in label_boxes]:
            faults.append(f"{mark.text!r} is missing")
    painter, frame = RecordingPainter(size, theme), Frame(chart, *size, theme)
    for mark in chart.marks:
        if isinstance(mark, Rule | Points | Curve):
            draw_layer(painter, frame, mark)
    faults += [f"{box.text!r} covers a mark" for box in boxes if painter.has_ink(box)]
    return [f"{chart.title}, {size}: {fault}" for fault in faults]


def iter_lab_states(lab_class):
    """Yield the default state under each tab, and each preset."""
    yield lab_class({})
    for name, setting in lab_class.settings.items():
        if isinstance(setting, ChoiceSetting) and setting.tabs:
            yield from (lab_class({name: option}) for option in list(setting.options)[1:])
    yield from (lab_class(preset.values) for preset in lab_class.presets)


@pytest.fixture(scope="module", params=labs.LAB_NAMES)
def slider_sweeps(request):
    """Return, for each chart of each state of a lab, that chart along the main slider."""
    session, sweeps = Session(), []
    for lab in iter_lab_states(labs.load_lab_class(request.param)):
        views = [session.run_to_completion(lab)]
        list(views[0].prefetch())
        if not lab.main_slider.is_text_input:
            values = lab.main_slider.get_slider_values(lab)
            for index in np.unique(np.linspace(0, len(values) - 1, 5).round().astype(int)):
                changed_lab = lab.with_changes({lab.main_slider.name: values[index]})
                views.append(session.get_cached_view(changed_lab))
        sweeps += zip(*(view.charts for view in views if view), strict=True)
    return sweeps


def test_lab_labels_cover_nothing(slider_sweeps, theme):
    faults = set()
    for sweep, size in itertools.product(slider_sweeps, CHART_SIZES["lab"].values()):
        has_text = any(getattr(mark, "text", "") for chart in sweep for mark in chart.marks)
        for chart in sweep if has_text else sweep[:1]:
            faults.update(find_faults(chart, size, theme))
    assert not faults, "\n".join(sorted(faults))


def test_label_holds_still_unless_the_slider_moves_its_mark(slider_sweeps, theme):
    for sweep, size in itertools.product(slider_sweeps, CHART_SIZES["lab"].values()):
        positions = {}
        for chart in sweep:
            layout = LabelLayout(Frame(chart, *size, theme), chart.marks)
            for label, mark in itertools.product(layout.static_labels, chart.marks):
                if isinstance(mark, Band) and mark.text == label.text:
                    key = (chart.x, chart.y, mark.text)
                elif isinstance(mark, Rule | Note) and (mark.text, mark.role) == label[:2]:
                    key = (chart.x, chart.y, mark)
                else:
                    continue
                assert positions.setdefault(key, label) == label, (chart.title, size)


def test_practice_labels_cover_nothing(theme):
    faults = []
    for case in map(draw_case, range(12)):
        charts = [practice.make_fix_chart(case, fix) for fix in FIXES]
        for chart, size in itertools.product(
            [practice.make_learning_chart(case), *charts], CHART_SIZES["practice"].values()
        ):
            faults += find_faults(chart, size, theme)
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("problem_name", ["sine", "slope"])
def test_diagnosis_labels_cover_nothing(problem_name, theme):
    columns = TUNING_PROBLEMS[problem_name].draw_columns(80)
    details = bv.diagnose(columns, "y", progress=False).details
    faults = []
    for index in range(len(details.evaluations)):
        for chart, size in itertools.product(
            make_family_charts(details, index), CHART_SIZES["your-data"].values()
        ):
            faults += find_faults(chart, size, theme)
    assert not faults, "\n".join(faults)


def test_check_detects_a_covered_marker(theme):
    marks = [Points(0.5, 0.5, "fit"), Note(0.5, 0.5, "fixed", "ink", side="on")]
    (fault,) = find_faults(Chart("", "", UNIT_AXIS, UNIT_AXIS, marks), (300, 200), theme)
    assert "'fixed' covers a mark" in fault


@pytest.mark.parametrize(
    "marks",
    [
        [Note(0.5, 0.5, text, "ink") for text in ("first", "second", "third")],
        [Rule("x", 1, "ink", "first x"), Rule("x", 0.99, "ink", "second x")],
        [Rule("y", 0.5, "ink", "baseline"), Rule("y", 0.51, "ink", "noise floor")],
        [Rule("y", 0.5, "ink", "floor"), Curve(np.linspace(0, 1, 40), [0, 1] * 20, "fit")],
        [Curve([0, 1], [0, 1], "fit", "a legend entry that is wider than the chart " * 2)],
    ],
)
def test_crowded_labels_cover_nothing(marks, theme):
    assert find_faults(Chart("", "", UNIT_AXIS, UNIT_AXIS, marks), (300, 200), theme) == []


def test_crowded_categories_are_all_named(theme):
    names = ["linear", "splines", "kernel", "neighbours", "forest", "boosting", "blend"]
    chart = Chart("", "", Axis("", -0.6, 6.6, ticks=list(enumerate(names))), UNIT_AXIS, [])
    assert find_faults(chart, (300, 200), theme) == []
    assert {box.text for box in record_text(chart, (300, 200), theme)[0]} >= set(names)


def test_panel_places_static_labels_once_per_slider_sweep(monkeypatch, theme):
    layouts = []

    def record_layout(*arguments):
        layouts.append(LabelLayout(*arguments))
        return layouts[-1]

    monkeypatch.setattr("biasvariance.figures.panel.LabelLayout", record_layout)
    lab_class, session = labs.load_lab_class("decomposition"), Session()
    panel = Panel(400, 300, 1, theme)
    for degree in range(21):
        assert panel.draw(session.run_to_completion(lab_class({"degree": degree})).charts[1])
    assert len(layouts) == 1
