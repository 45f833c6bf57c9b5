"""Measures how much of a chart's marks a label would cover."""

from collections.abc import Sequence

import numpy as np

from biasvariance.figures.chart import Bars, Curve, Mark, Points, Rule
from biasvariance.figures.frame import Frame
from biasvariance.figures.painter import LABEL_HALF_HEIGHT, get_marker_radius
from biasvariance.utils.arrays import Floats

COVER_COST = 1000.0  # of covering a label, a rule or a marker
CROSS_COST = 10.0  # of being crossed by a curve or a whisker
_OVERFLOW_MARKER_RADIUS = 4.0


def make_segments(start: Floats, end: Floats, radius: float, cost: float) -> Floats:
    """Return obstacles from `start` to `end`, both (segments, 2) in pixels.

    Each row is (center x, center y, half of Δx, half of Δy, `radius`, `cost`). A marker is a
    segment of length 0.
    """
    segments = np.empty((len(start), 6))
    segments[:, :2] = (start + end) / 2
    segments[:, 2:4] = (end - start) / 2
    segments[:, 4:] = radius, cost
    return segments


def make_text_obstacle(x: float, y: float, half_width: float) -> Floats:
    """Return the obstacle of a label that is centered on (x, y), as `make_segments` would."""
    half_dx = max(half_width - LABEL_HALF_HEIGHT, 0)
    return np.array([(x, y, half_dx, 0, LABEL_HALF_HEIGHT, COVER_COST)])


def make_marker_obstacles(frame: Frame, mark: Points | Curve, size: float) -> Floats:
    """Return a marker of diameter `size` at each point of `mark`, clamped to the plot area."""
    points = frame.to_pixels(mark.x, mark.y).reshape(-1, 2).clip(frame.box[:2], frame.box[2:])
    return make_segments(points, points, get_marker_radius(size), COVER_COST)


def make_obstacles(frame: Frame, mark: Mark) -> list[Floats]:
    """Return the obstacles of `mark`. Filled areas have none, as a label may lie on them."""
    if isinstance(mark, Points):
        return [make_marker_obstacles(frame, mark, mark.size)]
    if isinstance(mark, Rule):
        endpoints = frame.get_rule_endpoints(mark)
        return [make_segments(endpoints[:1], endpoints[1:], 1.5, COVER_COST)]
    if isinstance(mark, Bars) and not mark.width:
        x, low, high = np.broadcast_arrays(np.atleast_1d(mark.x), mark.low, mark.high)
        return [make_segments(frame.to_pixels(x, low), frame.to_pixels(x, high), 1.5, CROSS_COST)]
    if isinstance(mark, Curve):
        lines = frame.to_pixels(mark.x, np.atleast_2d(mark.y))
        start, end = lines[:, :-1].reshape(-1, 2), lines[:, 1:].reshape(-1, 2)
        _, bottom, _, top = frame.box
        overflow = lines[(lines[..., 1] < bottom - 1) | (lines[..., 1] > top + 1)]
        overflow[:, 1] = overflow[:, 1].clip(bottom, top)
        return [
            make_segments(start, end, mark.width / 2 + 1, CROSS_COST),
            make_segments(overflow, overflow, _OVERFLOW_MARKER_RADIUS, COVER_COST),
        ]
    return []


def compute_costs(centers: Floats, half_width: float, obstacles: Sequence[Floats]) -> Floats:
    """Return the summed cost of the `obstacles` under a label at each of `centers`, (labels, 2).

    A segment meets a box unless the x axis, the y axis or its own normal separates them.
    """
    x, y, half_dx, half_dy, radius, cost = np.concatenate([np.empty((0, 6)), *obstacles]).T.copy()
    reach_x, reach_y = half_width + radius, LABEL_HALF_HEIGHT + radius
    extent_x, extent_y = np.abs(half_dx), np.abs(half_dy)
    offset_x, offset_y = centers[:, :1] - x, centers[:, 1:] - y
    is_covered = (
        (np.abs(offset_x) < reach_x + extent_x)
        & (np.abs(offset_y) < reach_y + extent_y)
        & (
            np.abs(offset_x * half_dy - offset_y * half_dx)
            <= reach_x * extent_y + reach_y * extent_x
        )
    )
    costs: Floats = (is_covered * cost).sum(axis=1)
    return costs
