"""Draws each kind of mark inside a frame."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.path import Path
from numpy.typing import NDArray

from biasvariance.figures.chart import Band, Bars, Chart, Curve, Mark, Points, Region, Rule, Shape
from biasvariance.figures.frame import SWATCH_ADVANCE, Frame
from biasvariance.figures.labels import Label, LabelLayout, find_first_moving_index
from biasvariance.figures.painter import LABEL_HALF_HEIGHT, Painter, make_polylines, make_rectangle
from biasvariance.figures.theme import Role
from biasvariance.utils.arrays import Floats

_OVERFLOW_MARKER_SPACING = 16


def draw_marks(painter: Painter, frame: Frame, marks: Sequence[Mark]) -> None:
    """Draw `marks` and their labels."""
    layout = LabelLayout(frame, marks)
    index = find_first_moving_index(marks)
    moving_labels = layout.place_moving_labels(marks)
    for layer in (*marks[:index], *layout.static_labels, *marks[index:], *moving_labels):
        draw_layer(painter, frame, layer)


def draw_layer(painter: Painter, frame: Frame, mark: Mark | Label) -> None:
    """Draw a placed label, or a mark without its text, clipped to the plot area of `frame`."""
    left, bottom, right, top = frame.box
    painter.set_clip((left - 1, bottom - 1, right + 1, top + 1))
    match mark:
        case Curve():
            _draw_curve(painter, frame, mark)
        case Band():
            _draw_band(painter, frame, mark)
        case Points():
            _draw_points(painter, frame, mark)
        case Bars():
            _draw_bars(painter, frame, mark)
        case Region():
            _draw_region(painter, frame, mark)
        case Rule():
            _draw_rule(painter, frame, mark)
        case Label():
            _draw_label(painter, mark)
    painter.set_clip(None)


def draw_annotations(painter: Painter, frame: Frame, chart: Chart) -> None:
    """Draw only the rules, labels and overflow markers of `chart`, over marks drawn elsewhere."""
    for mark in chart.marks:
        match mark:
            case Curve(marks_overflow=True):
                points = frame.to_pixels(mark.x, np.atleast_2d(mark.y))
                _mark_overflow(painter, frame, points, mark.role)
            case Points():
                points = frame.to_pixels(mark.x, mark.y).reshape(-1, 2)
                _mark_overflow(painter, frame, points, mark.role)
            case Rule():
                draw_layer(painter, frame, mark)
    layout = LabelLayout(frame, chart.marks)
    for label in (*layout.static_labels, *layout.place_moving_labels(chart.marks)):
        draw_layer(painter, frame, label)


def _mark_overflow(painter: Painter, frame: Frame, points: Floats, role: Role) -> None:
    """Draw arrowheads on the edge where `points`, in pixels, are above or below the plot area."""
    left, bottom, right, top = frame.box
    painter.set_clip(None)
    pixel_x, pixel_y = points.reshape(-1, 2).T
    edges: list[tuple[Shape, float, NDArray[np.bool_]]] = [
        ("up", top, pixel_y > top + 1),
        ("down", bottom, pixel_y < bottom - 1),
    ]
    for shape, edge, is_outside in edges:
        if len(indices := is_outside.nonzero()[0]):
            x_by_bin = {
                x // _OVERFLOW_MARKER_SPACING: x
                for x in pixel_x[indices].tolist()
                if left - 1 <= x <= right + 1
            }
            positions = np.array([(x, edge) for x in x_by_bin.values()])
            painter.draw_markers(positions, role, shape, 6, hollow=False)


def _draw_curve(painter: Painter, frame: Frame, curve: Curve) -> None:
    points = frame.to_pixels(curve.x, np.atleast_2d(curve.y))
    painter.draw_paths(painter.load_paths(points), curve.role, curve.width, curve.dash, curve.alpha)
    if curve.marks_overflow:
        _mark_overflow(painter, frame, points, curve.role)


def _draw_band(painter: Painter, frame: Frame, band: Band) -> None:
    low, high = frame.get_band_edges(band)
    (outline,) = painter.load_paths(np.concatenate([low, high[::-1]])[None])
    painter.fill_path(outline, band.role, band.alpha)


def _draw_points(painter: Painter, frame: Frame, mark: Points) -> None:
    points = frame.to_pixels(mark.x, mark.y).reshape(-1, 2)
    left, bottom, right, top = frame.box
    x, y = points[:, 0], points[:, 1]
    is_inside = (x >= left - 1) & (x <= right + 1) & (y >= bottom - 1) & (y <= top + 1)
    has_overflow = np.count_nonzero(is_inside) < len(points)
    painter.set_clip(None)
    inside_points = points[is_inside] if has_overflow else points
    painter.draw_markers(inside_points, mark.role, mark.shape, mark.size, mark.hollow, mark.alpha)
    if has_overflow:
        clamped_points = points[~is_inside].clip((left, -np.inf), (right, np.inf))
        _mark_overflow(painter, frame, clamped_points, mark.role)
        side_points = clamped_points[
            (clamped_points[:, 1] >= bottom - 1) & (clamped_points[:, 1] <= top + 1)
        ]
        painter.draw_markers(side_points, mark.role, "diamond", 5, hollow=True)


def _draw_bars(painter: Painter, frame: Frame, bars: Bars) -> None:
    x, low, high = np.broadcast_arrays(np.atleast_1d(bars.x), bars.low, bars.high)
    if not len(x):
        return
    if not bars.width:
        endpoints = np.stack([frame.to_pixels(x, low), frame.to_pixels(x, high)], axis=1)
        painter.draw_paths([make_polylines(endpoints)], bars.role, 1.5, alpha=bars.alpha)
        return
    corner_x = x[:, None] + bars.width * np.array([-0.5, 0.5, 0.5, -0.5, -0.5])
    corners = frame.to_pixels(corner_x, np.column_stack([low, low, high, high, low]))
    painter.fill_path(make_polylines(corners, closed=True), bars.role, bars.alpha)


def _draw_region(painter: Painter, frame: Frame, region: Region) -> None:
    from contourpy import contour_generator

    pixel_x = frame.to_pixels(region.x, frame.y.start)[:, 0]
    pixel_y = frame.to_pixels(frame.x.start, region.y)[:, 1]
    generator = contour_generator(
        pixel_x, pixel_y, region.z, line_type="ChunkCombinedCode", fill_type="ChunkCombinedCode"
    )
    contour_data: Any = (
        generator.lines(region.level) if region.width else generator.filled(region.level, np.inf)
    )
    points, codes = contour_data[0][0], contour_data[1][0]
    if points is None:
        return
    if region.width:
        outline = Path(points, codes)
        outline.should_simplify = False
        painter.draw_paths([outline], region.role, region.width, region.dash)
    else:
        painter.fill_path(Path(points, codes), region.role, region.alpha)


def _draw_rule(painter: Painter, frame: Frame, rule: Rule) -> None:
    endpoints = frame.get_rule_endpoints(rule)
    if rule.axis == "x" and rule.text and frame.has_header:  # it extends to its caption
        left, bottom, right, top = frame.box
        endpoints[1, 1] = frame.caption_y - LABEL_HALF_HEIGHT - 1
        painter.set_clip((left - 1, bottom - 1, right + 1, top + 2 * LABEL_HALF_HEIGHT))
    painter.draw_hairlines(endpoints[None], rule.role, rule.dash)


def _draw_label(painter: Painter, label: Label) -> None:
    x, y = label.x, label.y
    left, right = x - label.half_width, x + label.half_width
    painter.set_clip(None)
    if label.has_background:
        box = (left, y - LABEL_HALF_HEIGHT, right, y + LABEL_HALF_HEIGHT)
        painter.fill_path(make_rectangle(box), "page", 0.82)
    if label.swatch:
        endpoints = np.array([[(left, y), (left + SWATCH_ADVANCE - 2, y)]])
        painter.draw_hairlines(endpoints, label.role, label.swatch)
        x += SWATCH_ADVANCE / 2
    painter.draw_text(x, y, label.text, label.role, "center", bold=True)
