"""Places the text of notes, rules and bands so that it covers no label, rule or marker.

Each label has candidate positions in order of preference, and takes the first that covers least.
Static labels avoid every position of the moving markers, so they hold still while a slider moves.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from biasvariance.figures.chart import Band, Curve, Dash, Mark, Note, Points, Rule, is_moving
from biasvariance.figures.frame import SWATCH_ADVANCE, Frame
from biasvariance.figures.obstacles import (
    CROSS_COST,
    compute_costs,
    make_marker_obstacles,
    make_obstacles,
    make_text_obstacle,
)
from biasvariance.figures.painter import LABEL_HALF_HEIGHT, measure_text_width, truncate_text
from biasvariance.figures.theme import Role
from biasvariance.utils.arrays import Floats

_PADDING = 2.0  # left and right of the text
_CANDIDATE_FRACTIONS = np.linspace(0, 1, 25)  # of the length of a rule or a band
_RULE_GAPS = (3.0, 8.5)  # between a rule and its label; the larger clears a marker on the rule
_NOTE_GAPS = (3.0, 9.0, 16.0, 26.0)  # between a note's point and its label
_MIN_BAND_THICKNESS = 12.0
# Directions from a note's point to a label above it, in order of preference.
_NOTE_DIRECTIONS = np.array([(0, 1), (1, 1), (-1, 1), (1, 0), (-1, 0), (0, -1), (1, -1), (-1, -1)])


class Label(NamedTuple):
    """Text that is centered on (x, y), in pixels."""

    text: str
    role: Role
    x: float
    y: float
    half_width: float
    has_background: bool = False  # hides the grid lines behind the text
    swatch: Dash | None = None  # a sample of the labelled rule, drawn left of the text


def find_first_moving_index(marks: Sequence[Mark]) -> int:
    """Return the index of the first moving mark, before which the static labels are drawn."""
    return next((index for index, mark in enumerate(marks) if is_moving(mark)), len(marks))


class LabelLayout:
    """The labels of `marks` in `frame`. It stays valid while only the moving marks change."""

    def __init__(self, frame: Frame, marks: Sequence[Mark]) -> None:
        self._frame = frame
        self._static_marks = [mark for mark in marks if not is_moving(mark)]
        self._moving_markers = [mark for mark in marks if isinstance(mark, Points) and mark.moving]
        self.static_labels: list[Label] = []
        # Bands come last, as their labels repeat the legend and are omitted if they do not fit.
        for mark in sorted(self._static_marks, key=lambda mark: isinstance(mark, Band)):
            if label := self._place_label(mark, self.static_labels, None):
                self.static_labels.append(label)

    def place_moving_labels(self, marks: Sequence[Mark]) -> list[Label]:
        """Return the labels of the moving marks among `marks`."""
        moving_marks = [mark for mark in marks if is_moving(mark)]
        labels = list(self.static_labels)
        for mark in sorted(moving_marks, key=lambda mark: not isinstance(mark, Rule)):
            if label := self._place_label(mark, labels, moving_marks):
                labels.append(label)
        return labels[len(self.static_labels) :]

    @cached_property
    def _static_obstacles(self) -> list[Floats]:
        return [part for mark in self._static_marks for part in make_obstacles(self._frame, mark)]

    @cached_property
    def _track_obstacles(self) -> list[Floats]:
        """Return each moving marker at every point that it visits: those of its role's marks."""
        return [
            make_marker_obstacles(self._frame, mark, marker.size)
            for marker in self._moving_markers
            for mark in self._static_marks
            if isinstance(mark, Curve | Points) and mark.role == marker.role
        ]

    def _compute_costs(
        self,
        centers: Floats,
        half_width: float,
        labels: Sequence[Label],
        moving_marks: Sequence[Mark] | None,
    ) -> Floats:
        """Return the cost of a label at each of `centers`, given the `labels` placed so far.

        `moving_marks` is None for a static label, which avoids the moving markers' tracks instead.
        """
        frame = self._frame
        obstacles = list(self._static_obstacles)
        if moving_marks is None:
            obstacles += self._track_obstacles
        else:
            obstacles += [part for mark in moving_marks for part in make_obstacles(frame, mark)]
        obstacles += [make_text_obstacle(label.x, label.y, label.half_width) for label in labels]
        return compute_costs(centers, half_width, obstacles)

    def _place_label(
        self, mark: Mark, labels: Sequence[Label], moving_marks: Sequence[Mark] | None
    ) -> Label | None:
        """Return the label of `mark`, or None if it has no text or is outside the plot area."""
        if not isinstance(mark, Note | Rule | Band) or not mark.text:
            return None
        frame = self._frame
        left, bottom, right, top = frame.box
        text = truncate_text(mark.text, right - left - 2 * _PADDING, frame.theme, bold=True)
        half_width = measure_text_width(text, frame.theme, bold=True) / 2 + _PADDING
        label = Label(text, mark.role, 0, 0, half_width, has_background=True)
        key_label = None
        if isinstance(mark, Band):
            label = label._replace(role="ink", has_background=False)
            centers = _get_band_candidates(frame, mark, half_width)
        elif isinstance(mark, Rule):
            x, y = frame.get_rule_endpoints(mark)[0].tolist()
            if not (left - 1 <= x <= right + 1 and bottom - 1 <= y <= top + 1):
                return None
            if mark.axis == "x" and frame.has_header:
                return _place_in_row(frame, label, x, frame.caption_y, labels)
            if frame.has_header:
                key_label = _place_key(frame, label, mark.dash, labels)
            if key_label and mark.side == "key":
                return key_label
            centers = _get_rule_candidates(frame, mark, (x, y), half_width)
        else:
            x, y = frame.to_pixels(mark.x, mark.y).clip((left, bottom), (right, top)).tolist()
            if mark.side == "caption" and frame.has_header and frame.caption_y > top:
                return _place_in_row(frame, label, x, frame.caption_y, labels)
            if mark.side == "on":
                return label._replace(x=x, y=y, has_background=False)
            centers = _get_note_candidates(frame, (x, y), mark.side, half_width)
        if not len(centers):
            return key_label
        costs = self._compute_costs(centers, half_width, labels, moving_marks)
        best_index = int(costs.argmin())
        if costs[best_index] >= CROSS_COST and (key_label or isinstance(mark, Band)):
            return key_label
        x, y = centers[best_index].tolist()
        return label._replace(x=x, y=y)


def _place_in_row(
    frame: Frame, label: Label, x: float, y: float, labels: Sequence[Label]
) -> Label | None:
    """Return `label` at the free position nearest to `x`, in the row above the plot area at `y`."""
    occupied = [
        (other.x - other.half_width, other.x + other.half_width) for other in labels if other.y == y
    ]
    if y == frame.y_label_y:
        occupied.append((0, measure_text_width(frame.y.label, frame.theme)))
    margin = label.half_width + 2 * _PADDING
    low, high = label.half_width, frame.width - label.half_width
    candidates = [min(max(x, low), high)]
    for start, stop in occupied:
        candidates += [start - margin, stop + margin]
    free_positions = [
        center
        for center in candidates
        if low <= center <= high
        and all(center <= start - margin or center >= stop + margin for start, stop in occupied)
    ]
    if not free_positions:
        return None
    nearest_x = min(free_positions, key=lambda center: abs(center - x))
    return label._replace(x=nearest_x, y=y, has_background=False)


def _place_key(frame: Frame, label: Label, dash: Dash, labels: Sequence[Label]) -> Label | None:
    """Return `label` as a legend entry in the y label's row, or None if it does not fit."""
    key_label = label._replace(half_width=label.half_width + SWATCH_ADVANCE / 2, swatch=dash)
    x = frame.box[2] - key_label.half_width
    return _place_in_row(frame, key_label, x, frame.y_label_y, labels)


def _get_x_candidates(frame: Frame, half_width: float) -> Floats:
    """Return evenly spaced centers of a label that is inside the plot area, from left to right."""
    left, _, right, _ = frame.box
    return left + half_width + (right - left - 2 * half_width) * _CANDIDATE_FRACTIONS


def _get_rule_candidates(
    frame: Frame, rule: Rule, start: tuple[float, float], half_width: float
) -> Floats:
    """Return the centers, (candidates, 2), down a vertical `rule` or beside a horizontal one."""
    left, bottom, right, top = frame.box
    x, y = start
    if rule.axis == "x":
        x = min(max(x, left + half_width), right - half_width)
        margin = LABEL_HALF_HEIGHT + _RULE_GAPS[0]
        ordinates = top - margin - (top - bottom - 2 * margin) * _CANDIDATE_FRACTIONS
        return np.column_stack([np.full_like(ordinates, x), ordinates])
    signs = (-1, 1) if rule.side == "below" else (1, -1)
    heights = [y + sign * (LABEL_HALF_HEIGHT + gap) for gap in _RULE_GAPS for sign in signs]
    x_candidates = _get_x_candidates(frame, half_width).tolist()
    return np.array(
        [
            (x, height)
            for height in heights
            if bottom + LABEL_HALF_HEIGHT + 1 <= height <= top - LABEL_HALF_HEIGHT
            for x in x_candidates
        ]
    )


def _get_note_candidates(
    frame: Frame, point: tuple[float, float], side: str, half_width: float
) -> Floats:
    """Return the centers, (candidates, 2), in rings around `point` and inside the plot area."""
    left, bottom, right, top = frame.box
    half_size = np.array([half_width, LABEL_HALF_HEIGHT])
    distances = np.array(_NOTE_GAPS)[:, None, None] + half_size
    directions = _NOTE_DIRECTIONS if side == "above" else _NOTE_DIRECTIONS * (1, -1)
    centers: Floats = (point + distances * directions).reshape(-1, 2)
    return centers.clip(np.add((left, bottom + 1), half_size), np.subtract((right, top), half_size))


def _get_band_candidates(frame: Frame, band: Band, half_width: float) -> Floats:
    """Return the centers, (candidates, 2), at which a label fits in `band`, thickest first."""
    _, bottom, _, top = frame.box
    x = _get_x_candidates(frame, half_width)
    sample_x = x[:, None] + half_width * np.array([-0.6, 0, 0.6])
    edges = frame.get_band_edges(band)
    low_edge, high_edge = edges[:, edges[0, :, 0].argsort()].mT
    low = np.interp(sample_x, *low_edge).max(axis=1).clip(bottom, top)
    high = np.interp(sample_x, *high_edge).min(axis=1).clip(bottom, top)
    thickness = (high - low).round()
    # Among equally thick positions, the middle of the chart is preferred.
    order = (np.abs(_CANDIDATE_FRACTIONS - 0.5) - thickness).argsort()
    order = order[thickness[order] >= _MIN_BAND_THICKNESS]
    y = low + np.maximum(0.3 * (high - low), np.minimum((high - low) / 2, 2 * LABEL_HALF_HEIGHT))
    lowest_y = np.minimum(y, low + LABEL_HALF_HEIGHT)
    centers = np.empty((2, len(x), 2))
    centers[..., 0], centers[..., 1] = x, (y, lowest_y)
    return centers[:, order].reshape(-1, 2)
