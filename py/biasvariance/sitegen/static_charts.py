"""Renders a chart as markup that has, at any size, the plot area and the text size of its canvas.

The legend's rows, the ticks and the labels' positions change in steps with the size. A still has
them for each of `_LAYOUTS`, of which a container query shows one. All layouts share the marks.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

from biasvariance.figures.chart import Chart, Mark, Rule
from biasvariance.figures.frame import COMPACT_HEIGHT, Frame
from biasvariance.figures.inline_svg import SvgElement, SvgPainter, join_elements
from biasvariance.figures.labels import Label, LabelLayout, find_first_moving_index
from biasvariance.figures.marks import draw_layer
from biasvariance.figures.theme import Theme


class _Layout(NamedTuple):
    """A size in CSS pixels to lay a chart out at, and the container query that selects it."""

    width: int
    height: int
    query: str


_COMPACT, _TALL = f"(height < {COMPACT_HEIGHT}px)", f"(height >= {COMPACT_HEIGHT}px)"
# The most common sizes of `.plot` in lab.css. Exactly one query matches any size.
_LAYOUTS = (
    _Layout(482, 408, f"{_TALL} and (479px <= width < 600px)"),  # a lab's page on a laptop
    _Layout(722, 640, f"{_TALL} and (width >= 600px)"),  # and on a monitor
    _Layout(454, 355, f"{_TALL} and (430px <= width < 479px)"),  # the lesson
    _Layout(366, 360, f"{_TALL} and (width < 430px)"),  # a tablet
    _Layout(334, 252, f"{_COMPACT} and (width < 348px)"),  # a small phone
    _Layout(361, 256, f"{_COMPACT} and (348px <= width < 364px)"),  # the lesson on a phone
    _Layout(366, 256, f"{_COMPACT} and (364px <= width < 380px)"),  # a lab's page on a phone
    _Layout(390, 256, f"{_COMPACT} and (width >= 380px)"),  # a large phone
)


def build_layout_rules() -> str:
    """Return the CSS that selects a still's layout."""
    return "".join(
        f"@container still ({layout.query}) {{ .still > div {{ inset: var(--inset-{index}); }} "
        f".still .layouts.in-{index} {{ display: inline; }} }}\n"
        for index, layout in enumerate(_LAYOUTS)
    )


def _merge_layouts(elements_by_layout: Iterable[Sequence[SvgElement]]) -> str:
    """Return markup that has each distinct element once, with the classes of its layouts."""
    class_names: dict[SvgElement, str] = defaultdict(lambda: "layouts")
    for index, elements in enumerate(elements_by_layout):
        for element in elements:
            class_names[element] += f" in-{index}"
    groups = defaultdict(list)
    for element, class_name in class_names.items():
        groups[class_name].append(element)
    return "".join(
        f'<g class="{name}">{join_elements(group)}</g>' for name, group in groups.items()
    )


def _format_inset(chart: Chart, frame: Frame) -> str:
    """Return the CSS `inset` of the plot area, or of the space that a square one is fitted to."""
    if chart.square:
        frame = Frame(chart._replace(square=False), frame.width, frame.height, frame.theme)
    left, bottom, right, top = frame.box
    margins = frame.height - top, frame.width - right, bottom, left
    return " ".join(f"{margin:.4g}px" for margin in margins)


def _render_layer(painter: SvgPainter, frame: Frame, layer: Mark | Label) -> str:
    anchor = None
    if isinstance(layer, Label):  # a key, which has a swatch, is aligned with the right edge
        anchor = frame.box[2] if layer.swatch else layer.x, layer.y
    elements = painter.start_layer(anchor=anchor)
    draw_layer(painter, frame, layer)
    return join_elements(elements)


def render_static_chart(chart: Chart, theme: Theme) -> list[str]:
    """Return the markup of `chart` in parts, most of which recur when only some marks change."""
    frames = [Frame(chart, layout.width, layout.height, theme) for layout in _LAYOUTS]
    painters = [SvgPainter(frame) for frame in frames]
    headers, axes, static_labels, moving_labels = [], [], [], []
    for frame, painter in zip(frames, painters, strict=True):
        elements = painter.start_layer(has_fixed_header=True)
        frame.draw(painter)
        headers.append([element for element in elements if element.is_in_header])
        axes.append([element for element in elements if not element.is_in_header])
        label_layout = LabelLayout(frame, chart.marks)
        static_labels.append(label_layout.static_labels)
        moving_labels.append(label_layout.place_moving_labels(chart.marks))

    def render_in_each_layout(layers_by_layout: Sequence[Sequence[Mark | Label]]) -> str:
        return _merge_layouts(
            [SvgElement("", _render_layer(painter, frame, layer), "") for layer in layers]
            for frame, painter, layers in zip(frames, painters, layers_by_layout, strict=True)
        )

    marks = [
        render_in_each_layout([[mark]] * len(frames))
        if isinstance(mark, Rule) and mark.text  # it may extend a fixed length, to its caption
        else _render_layer(painters[0], frames[0], mark)
        for mark in chart.marks
    ]
    marks.insert(find_first_moving_index(chart.marks), render_in_each_layout(static_labels))
    insets = ";".join(
        f"--inset-{index}:{_format_inset(chart, frame)}" for index, frame in enumerate(frames)
    )
    return [
        f'<div class="still" role="img" aria-label="{escape(chart.description)}"',
        f' style="{insets}"><svg>{_merge_layouts(headers)}</svg>',
        f'<div><svg class="plot-area{" square" if chart.square else ""}">{_merge_layouts(axes)}',
        *marks,
        render_in_each_layout(moving_labels),
        "</svg></div></div>",
    ]
