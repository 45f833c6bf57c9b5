"""Lays a chart out in a given size, and draws its legend, ticks and axis labels."""

import math
from functools import lru_cache

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from biasvariance.figures.chart import Axis, Band, Bars, Chart, Curve, Note, Points, Region, Rule
from biasvariance.figures.painter import (
    TEXT_SIZE,
    Box,
    Painter,
    make_polylines,
    make_rectangle,
    measure_text_width,
    truncate_text,
)
from biasvariance.figures.theme import Theme
from biasvariance.utils.arrays import Floats

_LINE_HEIGHT = 17.0
_ROW_HEIGHT = 15.0  # of a row of text that is not part of the legend
_SWATCH_WIDTH = 14.0
SWATCH_ADVANCE = _SWATCH_WIDTH + 5  # from the left of a legend symbol to its text
_LEGEND_GAP, _MIN_LEGEND_GAP = 10.0, 4.0
_TICK_LABEL_GAP = 5.0
_TICK_OFFSET = 9.0  # from the plot area to a tick label, which clears a marker on the edge
COMPACT_HEIGHT = 280
_MAX_ABS_PIXEL = 1e5  # larger coordinates only make clipping slower

LegendMark = Curve | Band | Points | Bars | Region


def get_legend_marks(chart: Chart) -> list[LegendMark]:
    """Return the marks of `chart` that have a legend entry."""
    return [mark for mark in chart.marks if isinstance(mark, LegendMark) and mark.label]


def find_text_rows(chart: Chart) -> tuple[bool, bool]:
    """Return whether `chart` needs rows above its plot area for (captions, keys of rules).

    A vertical rule's text is a caption. A horizontal rule's text becomes a key if it has no room.
    A moving note, which comes and goes, uses the lowest row that there is.
    """
    has_captions = has_keys = False
    for mark in chart.marks:
        if isinstance(mark, Rule) and mark.text:
            has_captions |= mark.axis == "x"
            has_keys |= mark.axis == "y"
        elif isinstance(mark, Note) and not mark.moving:
            has_captions |= mark.side == "caption"
    return has_captions, has_keys


@lru_cache(maxsize=128)
def _compute_linear_ticks(
    low: float, high: float, max_tick_count: int, integers_only: bool
) -> list[float]:
    """Return round tick values that cover [low, high], and may extend beyond it."""
    locator = MaxNLocator(max_tick_count, steps=[1, 2, 5, 10], integer=integers_only, min_n_ticks=3)
    values = locator.tick_values(low, high)
    return [0.0 if abs(value) < 1e-9 * (high - low) else float(value) for value in values]


def compute_ticks(axis: Axis, max_tick_count: int) -> list[tuple[float, str]]:
    """Return the (value, label) ticks of `axis`. `max_tick_count` is an approximate limit."""
    low, high = sorted((axis.start, axis.stop))
    if axis.ticks is not None:
        stride = max(math.ceil(len(axis.ticks) / (1.5 * max_tick_count)), 1)
        return list(axis.ticks)[::stride]
    if axis.log:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        decades = math.log10(high / low)
        mantissas = (1, 2, 5) if 3 * decades <= max_tick_count + 1 else (1,)
        stride = math.ceil(decades / max_tick_count)
        values = [
            mantissa * 10.0**power
            for power in powers
            if power % stride == 0
            for mantissa in mantissas
        ]
    else:
        values = _compute_linear_ticks(low, high, max_tick_count, axis.integer_ticks)
    tolerance = 1e-9 * (low if axis.log else high - low)
    return [
        (value, axis.format(value))
        for value in values
        if low - tolerance <= value <= high + tolerance
    ]


def _scale_to_pixels(
    axis: Axis, values: ArrayLike, first_pixel: float, last_pixel: float
) -> Floats:
    """Convert data `values` to pixels, on an axis from `first_pixel` to `last_pixel`."""
    coordinates = np.asarray(values, dtype=float)
    start = axis.start
    stop = axis.stop
    if axis.log:
        coordinates = np.log(np.maximum(coordinates, 1e-300))
        start = math.log(start)
        stop = math.log(stop)
    scale = (last_pixel - first_pixel) / (stop - start)
    pixels: Floats = (coordinates - start) * scale + first_pixel
    return pixels


def _interpolate_axis(axis: Axis, fraction: float) -> float:
    """Return the data value at `fraction` of the length of `axis`."""
    if axis.log:
        return float(axis.start * (axis.stop / axis.start) ** fraction)
    return axis.start + (axis.stop - axis.start) * fraction


class Frame:
    """The layout of a chart in `width` × `height` CSS pixels. `box` is the plot area."""

    has_header = True  # whether labels may use the rows at `y_label_y` and `caption_y`

    def __init__(self, chart: Chart, width: float, height: float, theme: Theme) -> None:
        self.x = chart.x
        self.y = chart.y
        self.theme = theme
        self.width, self.height = width, height
        if height < COMPACT_HEIGHT:  # omit one-letter axis labels, to save space
            self.x, self.y = (
                axis if len(axis.label) > 1 or any(axis.end_labels) else axis._replace(label="")
                for axis in (self.x, self.y)
            )
        self._legend: list[tuple[float, float, str, LegendMark]] = []
        top = self._lay_out_header(chart)
        bottom = 4.0
        if self.x.label:
            bottom += _LINE_HEIGHT
        if self.x.ticks != ():
            bottom += _LINE_HEIGHT
        top = max(top, bottom + 20)
        self._y_ticks = compute_ticks(self.y, max(3, min(7, int((top - bottom) / 36))))
        left = max([22.0, *(measure_text_width(text, theme) for _, text in self._y_ticks)]) + 11
        right = max(width - 12, left + 20)
        if chart.square:
            side = min(right - left, top - bottom)
            left, bottom = (left + right - side) / 2, top - side
            right = left + side
        self.box: Box = (left, bottom, right, top)
        self._x_ticks = self._lay_out_x_ticks()
        if any(row_index for *_, row_index in self._x_ticks):
            self.box = (left, bottom + _ROW_HEIGHT, right, top)

    def _lay_out_header(self, chart: Chart) -> float:
        """Position the legend, the y label and the captions, and return the plot area's top."""
        left, row_y = 0.0, self.height - _LINE_HEIGHT / 2
        marks = get_legend_marks(chart)
        max_text_width = self.width - SWATCH_ADVANCE
        texts = [truncate_text(mark.label, max_text_width, self.theme) for mark in marks]
        widths = [SWATCH_ADVANCE + measure_text_width(text, self.theme) for text in texts]
        # The gap between entries narrows if that keeps them in one row.
        gap = (self.width - 1 - sum(widths)) / max(len(marks) - 1, 1)
        if not _MIN_LEGEND_GAP <= gap <= _LEGEND_GAP:
            gap = _LEGEND_GAP
        for mark, text, entry_width in zip(marks, texts, widths, strict=True):
            if left and left + entry_width > self.width:
                left, row_y = 0.0, row_y - _LINE_HEIGHT
            self._legend.append((left, row_y, text, mark))
            left += entry_width + gap
        self.y_label_y = self.caption_y = row_y - (_LINE_HEIGHT + 1 if self._legend else 0)
        has_captions, has_keys = find_text_rows(chart)
        if has_captions and (has_keys or len(self.y.label) > 1):
            self.caption_y -= _ROW_HEIGHT
        if self.y.label or has_captions or has_keys:
            return self.caption_y - _ROW_HEIGHT
        return self.caption_y

    def _lay_out_x_ticks(self) -> list[tuple[float, float, str, int]]:
        """Return (tick x, label x, label, row index) of the x ticks whose labels do not overlap.

        Given ticks, which name categories, alternate between two rows before any is omitted.
        """
        left, _, right, _ = self.box
        ticks = self.x.ticks or compute_ticks(self.x, max(2, min(10, int((right - left) / 62))))
        pixels = _scale_to_pixels(self.x, [value for value, _ in ticks], left, right).tolist()
        entries = []
        for x, text in sorted(zip(pixels, (text for _, text in ticks), strict=True)):
            half_width = measure_text_width(text, self.theme) / 2
            label_x = max(min(x, self.width - 1 - half_width), half_width)
            entries.append((x, label_x, text, half_width))
        for stride in range(1, len(entries) + 1):
            visible = entries[::stride]
            for row_count in (1,) if self.x.ticks is None else (1, 2):
                if all(
                    first[1] + first[3] + _TICK_LABEL_GAP <= second[1] - second[3]
                    for first, second in zip(visible, visible[row_count:], strict=False)
                ):
                    return [(*entry[:3], index % row_count) for index, entry in enumerate(visible)]
        return []

    def get_rule_endpoints(self, rule: Rule) -> Floats:
        """Return the two ends of `rule` in pixels, of shape (2, 2)."""
        if rule.axis == "x":
            return self.to_pixels(rule.position, [self.y.start, self.y.stop])
        return self.to_pixels([self.x.start, self.x.stop], rule.position)

    def get_band_edges(self, band: Band) -> Floats:
        """Return the low and the high edge of `band` in pixels, of shape (2, points, 2)."""
        heights = np.empty((2, np.size(band.x)))
        heights[0], heights[1] = band.low, band.high
        return self.to_pixels(band.x, heights)

    def to_pixels(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """Convert data coordinates, which are broadcast together, to pixels of shape (..., 2)."""
        left, bottom, right, top = self.box
        pixel_x = _scale_to_pixels(self.x, x, left, right)
        pixel_y = _scale_to_pixels(self.y, y, bottom, top)
        points = np.empty((*np.broadcast(pixel_x, pixel_y).shape, 2))
        points[..., 0], points[..., 1] = pixel_x, pixel_y
        np.minimum(points, _MAX_ABS_PIXEL, out=points)
        return np.maximum(points, -_MAX_ABS_PIXEL, out=points)

    def to_data(self, pixel_x: float, pixel_y: float) -> tuple[float, float]:
        """Convert a pixel to the data coordinates of the nearest point in the plot area."""
        left, bottom, right, top = self.box
        return (
            _interpolate_axis(self.x, min(max((pixel_x - left) / (right - left), 0), 1)),
            _interpolate_axis(self.y, min(max((pixel_y - bottom) / (top - bottom), 0), 1)),
        )

    def draw(self, painter: Painter) -> None:
        """Draw the legend, grid lines, ticks and axis labels."""
        left, bottom, right, _ = self.box
        for x, y, text, mark in self._legend:
            _draw_swatch(painter, x, y, mark)
            painter.draw_text(x + SWATCH_ADVANCE, y, text, "ink")
        y_label = truncate_text(self.y.label, self.width, self.theme)
        painter.draw_text(0, self.y_label_y, y_label, "muted")

        y_pixels = self.to_pixels(self.x.start, [value for value, _ in self._y_ticks])[:, 1]
        if self.y.has_grid:
            painter.draw_hairlines(np.array([[(left, y), (right, y)] for y in y_pixels]), "grid")
        for y, (_, text) in zip(y_pixels, self._y_ticks, strict=True):
            painter.draw_text(left - _TICK_OFFSET, y, text, "muted", "right")

        label_y = bottom - 12
        if self._x_ticks and self.y.has_grid:
            tick_marks = [[(x, bottom), (x, bottom - 4)] for x, *_ in self._x_ticks]
            painter.draw_hairlines(
                np.array([[(left, bottom), (right, bottom)], *tick_marks]), "muted"
            )
        for _, x, text, row_index in self._x_ticks:
            y = bottom - _TICK_OFFSET - TEXT_SIZE / 2 - row_index * _ROW_HEIGHT
            painter.draw_text(x, y, text, "muted", "center")
            label_y = min(label_y, y - _ROW_HEIGHT)

        x_label = truncate_text(self.x.label, 2 * self.width - left - right, self.theme)
        painter.draw_text((left + right) / 2, label_y, x_label, "ink", "center")
        end_label_width = max(measure_text_width(end, self.theme) for end in self.x.end_labels)
        if measure_text_width(x_label, self.theme) + 2 * end_label_width + 16 < right - left:
            painter.draw_text(left, label_y, self.x.end_labels[0], "muted")
            painter.draw_text(right, label_y, self.x.end_labels[1], "muted", "right")


def _draw_swatch(painter: Painter, x: float, y: float, mark: LegendMark) -> None:
    """Draw the legend symbol of `mark`, with its left edge at `x` and its center at height `y`."""
    if isinstance(mark, Points):
        positions = np.array([[x + _SWATCH_WIDTH / 2, y]])
        painter.draw_markers(
            positions, mark.role, mark.shape, min(max(mark.size, 6), 8), mark.hollow
        )
    elif isinstance(mark, Curve | Region) and mark.width:
        line = make_polylines(np.array([[(x, y), (x + _SWATCH_WIDTH, y)]]))
        painter.draw_paths([line], mark.role, max(mark.width, 1.3), mark.dash, max(mark.alpha, 0.7))
    elif isinstance(mark, Bars) and not mark.width:
        painter.fill_path(make_rectangle((x + 7, y - 6, x + 9, y + 6)), mark.role, mark.alpha)
    else:
        painter.fill_path(
            make_rectangle((x + 1, y - 5, x + _SWATCH_WIDTH - 1, y + 5)),
            mark.role,
            max(mark.alpha, 0.25),
        )
