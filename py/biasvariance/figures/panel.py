"""Renders charts to pixels, and redraws only from the first mark that changed."""

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import NDArray

from biasvariance.figures.chart import Chart, Mark, Points, is_moving
from biasvariance.figures.frame import Frame, find_text_rows, get_legend_marks
from biasvariance.figures.labels import Label, LabelLayout, find_first_moving_index
from biasvariance.figures.marks import draw_layer
from biasvariance.figures.painter import Painter
from biasvariance.figures.raster import Raster
from biasvariance.figures.theme import Theme

Fingerprint = tuple[Hashable, ...]

_MAX_PRERENDERED_BYTES = 20_000_000
_SCALAR_TYPES = frozenset((str, float, int, bool, type))  # a fast path for most parts


def _make_fingerprint(parts: Iterable[object]) -> Fingerprint:
    """Convert `parts`, with arrays and sequences at any depth, to a hashable tuple."""
    return tuple([part if type(part) in _SCALAR_TYPES else _make_hashable(part) for part in parts])


def _make_hashable(part: object) -> Hashable:
    if isinstance(part, np.ndarray):
        return part.tobytes()
    return _make_fingerprint(part) if isinstance(part, (list, tuple)) else part


def _make_layer_fingerprints(chart: Chart) -> Fingerprint:
    """Return one fingerprint for the frame, followed by one for each mark."""
    legend = [(type(mark), mark.role, mark.label) for mark in get_legend_marks(chart)]
    frame = _make_fingerprint((chart.x, chart.y, chart.square, legend, find_text_rows(chart)))
    return frame, *(_make_fingerprint((type(mark), *mark)) for mark in chart.marks)


class Panel:
    """A canvas of `width` × `height` device pixels, with `density` of them per CSS pixel."""

    def __init__(self, width: int, height: int, density: float, theme: Theme) -> None:
        self.shape = (width, height, density, theme)
        self._raster = Raster(width, height, 72 * density)
        self._painter = Painter(self._raster, theme)
        self._canvas = self._raster.pixels
        self._canvas_fingerprints: Fingerprint = ()
        self._snapshots: dict[int, NDArray[np.uint8]] = {}  # copies of the canvas, by layer count
        # The number of leading layers that were last unchanged, and are likely to stay unchanged.
        self._static_layer_count = 0
        self._prerendered: dict[Fingerprint, tuple[NDArray[np.uint8], Frame]] = {}
        self._current_fingerprints: Fingerprint = ()
        self._layout_key: list[Hashable] = []
        self.pixels = self._canvas  # valid until the next call
        self.cache_capacity = _MAX_PRERENDERED_BYTES // self._canvas.nbytes  # in charts

    def draw(self, chart: Chart) -> bool:
        """Update `pixels` to show `chart`, and return whether they changed."""
        fingerprints = _make_layer_fingerprints(chart)
        if fingerprints == self._current_fingerprints:
            return False
        entry = self._prerendered.get(fingerprints)
        self.pixels, self.frame = entry or self._render(chart, fingerprints)
        self._current_fingerprints = fingerprints
        return True

    def prerender(self, chart: Chart) -> None:
        """Render and cache a chart that may be requested soon, evicting the oldest if full."""
        fingerprints = _make_layer_fingerprints(chart)
        if not (entry := self._prerendered.pop(fingerprints, None)):
            pixels, frame = self._render(chart, fingerprints)
            entry = pixels.copy(), frame
        self._prerendered[fingerprints] = entry
        if len(self._prerendered) > self.cache_capacity:
            del self._prerendered[next(iter(self._prerendered))]

    def clear_prerendered(self) -> None:
        """Empty the cache that `prerender` fills."""
        self._prerendered.clear()

    def _lay_out(
        self, chart: Chart, fingerprints: Fingerprint
    ) -> tuple[list[Mark | Label], Fingerprint]:
        """Return the marks and labels of `chart` in drawing order, and `fingerprints` to match.

        The frame and the static labels are reused while only moving marks change.
        """
        marks = chart.marks
        layout_key = [fingerprints[0]]
        for mark, fingerprint in zip(marks, fingerprints[1:], strict=True):
            if not is_moving(mark):
                layout_key.append(fingerprint)
            elif isinstance(mark, Points):
                layout_key.append((mark.role, mark.size))
        if layout_key != self._layout_key:
            previous_key, self._layout_key = self._layout_key, []  # in case the layout fails
            if layout_key[:1] != previous_key[:1]:
                width, height, _, theme = self.shape
                scale = self._painter.scale
                self._canvas_frame = Frame(chart, width / scale, height / scale, theme)
            self._label_layout = LabelLayout(self._canvas_frame, marks)
            self._layout_key = layout_key
        static_labels = self._label_layout.static_labels
        moving_labels = self._label_layout.place_moving_labels(marks)
        index = find_first_moving_index(marks)
        return (
            [*marks[:index], *static_labels, *marks[index:], *moving_labels],
            (
                *fingerprints[: index + 1],
                *static_labels,
                *fingerprints[index + 1 :],
                *moving_labels,
            ),
        )

    def _render(self, chart: Chart, fingerprints: Fingerprint) -> tuple[NDArray[np.uint8], Frame]:
        """Draw `chart` on the canvas, starting from the last snapshot that is still valid."""
        layers, fingerprints = self._lay_out(chart, fingerprints)
        layer_pairs = enumerate(zip(fingerprints, self._canvas_fingerprints, strict=False))
        common_count = min(len(fingerprints), len(self._canvas_fingerprints))
        unchanged_count = next(
            (index for index, (new, old) in layer_pairs if new != old), common_count
        )
        self._canvas_fingerprints = ()  # if drawing fails, the next call redraws everything
        self._snapshots = {
            layer_count: snapshot
            for layer_count, snapshot in self._snapshots.items()
            if layer_count <= unchanged_count
        }

        if self._snapshots:
            drawn_count = max(self._snapshots)
            self._canvas[:] = self._snapshots[drawn_count]
        else:
            self._raster.fill(self._painter.theme.get_color("page"))
            self._canvas_frame.draw(self._painter)
            self._snapshots = {1: self._canvas.copy()}
            drawn_count = 1
        if unchanged_count > 1:
            self._static_layer_count = unchanged_count
        elif (moving_index := find_first_moving_index(chart.marks)) < len(chart.marks):
            self._static_layer_count = 1 + moving_index + len(self._label_layout.static_labels)
        for layer_count, layer in enumerate(layers[drawn_count - 1 :], drawn_count):
            if layer_count == self._static_layer_count and layer_count > drawn_count:
                self._snapshots = {1: self._snapshots[1], layer_count: self._canvas.copy()}
            draw_layer(self._painter, self._canvas_frame, layer)
        self._canvas_fingerprints = fingerprints
        return self._canvas, self._canvas_frame

    def to_data(self, x_fraction: float, y_fraction: float) -> tuple[float, float]:
        """Convert fractions of the canvas size, from its top left, to data coordinates."""
        return self.frame.to_data(
            x_fraction * self.frame.width, (1 - y_fraction) * self.frame.height
        )
