"""Fits the title, labels and legend of an Axes to its size at the time of drawing."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox

_MIN_FONT_SIZE = 5.0
_Y_AXIS_WIDTH = 45.0  # the ticks and label of a y axis, in points
_FULL_LEGEND_WIDTH = 200.0  # in points; a narrower legend gets a smaller font


def get_available_width(axes: Axes) -> float:
    """Return the width in pixels for text that is centered on `axes`.

    It follows the grid cell where possible. That does not change during layout, so a layout engine
    measures the same legend and ticks that are then drawn.
    """
    spec = axes.get_subplotspec()
    if spec is None or spec != spec.get_topmost_subplotspec():
        return axes.bbox.width
    ratios = np.array(spec.get_gridspec().get_width_ratios())
    cell_fraction = ratios[spec.colspan].sum() / ratios.sum()
    cell_width = cell_fraction * axes.figure.bbox.width
    return float(0.9 * cell_width - _Y_AXIS_WIDTH * axes.figure.dpi / 72)


class WrappingLegend(Legend):
    """A legend below the x axis, with as many columns as fit."""

    def __init__(self, axes: Axes, handles: Sequence[Artist], color: str) -> None:
        self._chart_axes = axes
        self._handles = handles
        self._color = color
        self._max_font_size = 0.9 * rcParams["font.size"]
        self._fitted_width: int | None = None  # in points
        self._offset = Affine2D()  # from the bottom of the Axes to that of its x label, in pixels
        self._wrap_entries(None)

    def _build(self, column_count: int, font_size: float) -> None:
        """Initialize the legend. matplotlib applies `ncols` only in the constructor."""
        super().__init__(
            self._chart_axes,
            self._handles,
            [str(handle.get_label()) for handle in self._handles],
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=self._chart_axes.transAxes + self._offset,
            ncols=column_count,
            fontsize=font_size,
            labelcolor=self._color,
            frameon=False,
            borderaxespad=0,
            columnspacing=1,
            handlelength=1.5,
            handletextpad=0.5,
            labelspacing=0.3,
        )
        for handle in self.legend_handles:
            if isinstance(handle, Line2D):
                handle.set_markersize(min(handle.get_markersize(), 0.7 * font_size))

    def _wrap_entries(self, renderer: RendererBase | None) -> None:
        """Rebuild the legend in the fewest rows that fit, if the available width has changed."""
        axes = self._chart_axes
        max_width = get_available_width(axes)
        width_in_points = round(max_width * 72 / axes.figure.dpi)
        if width_in_points != self._fitted_width:
            self._fitted_width = width_in_points
            font_scale = min(max(width_in_points / _FULL_LEGEND_WIDTH, 0.7), 1)
            for row_count in range(1, len(self._handles) + 1):
                column_count = math.ceil(len(self._handles) / row_count)
                self._build(column_count, font_scale * self._max_font_size)
                if self.get_window_extent(renderer).width <= max_width:
                    break

    def _update_layout(self, renderer: RendererBase | None) -> None:
        """Wrap the entries, and move the legend below the x label."""
        self._wrap_entries(renderer)
        axes = self._chart_axes
        x_axis_box = axes.xaxis.get_tightbbox(renderer) or axes.bbox
        self._offset.clear().translate(0, min(x_axis_box.y0 - axes.bbox.y0, 0))

    def get_tightbbox(self, renderer: RendererBase | None = None) -> Bbox | None:
        self._update_layout(renderer)
        return super().get_tightbbox(renderer)

    def draw(self, renderer: RendererBase) -> None:
        if self.get_visible():
            self._update_layout(renderer)
            super().draw(renderer)

    def remove(self) -> None:
        self._chart_axes.legend_ = None


class TextFitter(Artist):
    """Shrinks a title or axis label that is too long, and shows `end_labels` if they fit.

    It draws nothing itself, and runs before the other artists of `axes`.
    """

    def __init__(self, axes: Axes, end_labels: tuple[str, str], color: str) -> None:
        super().__init__()
        self.set(zorder=-1, in_layout=False)
        texts = (axes.title, axes.xaxis.label, axes.yaxis.label)
        self._max_sizes = {text: float(text.get_fontsize()) for text in texts}
        self._fitted_sizes = dict(self._max_sizes)
        self._end_labels = [
            axes.annotate(
                label,
                (x, 0.5),
                xycoords=("axes fraction", axes.xaxis.label),
                horizontalalignment=alignment,
                verticalalignment="center",
                color=color,
                fontsize="small",
                in_layout=False,
            )
            for label, x, alignment in zip(end_labels, (0, 1), ("left", "right"), strict=True)
            if label
        ]

    def _fit_text(self, text: Text, max_length: float, renderer: RendererBase) -> None:
        """Set the font size of `text` so that it is at most `max_length` pixels long."""
        if text.get_fontsize() != self._fitted_sizes[text]:  # the caller has chosen a size
            self._max_sizes[text] = float(text.get_fontsize())
        max_size = self._max_sizes[text]
        text.set_fontsize(max_size)
        length = max(text.get_window_extent(renderer).size)
        if length > max_length:
            text.set_fontsize(max(max_size * max_length / length, _MIN_FONT_SIZE))
        self._fitted_sizes[text] = float(text.get_fontsize())

    def draw(self, renderer: RendererBase) -> None:
        axes = self.axes
        assert isinstance(axes, Axes)
        max_width = max(get_available_width(axes), axes.bbox.width)
        self._fit_text(axes.title, max_width, renderer)
        self._fit_text(axes.xaxis.label, max_width, renderer)
        self._fit_text(axes.yaxis.label, 1.3 * axes.bbox.height, renderer)
        label_width = axes.xaxis.label.get_window_extent(renderer).width
        for end_label in self._end_labels:
            end_label.set_visible(bool(axes.get_xlabel()) and axes.xaxis.get_visible())
            end_width = Text.get_window_extent(end_label, renderer).width
            if label_width + 2.6 * end_width > axes.bbox.width:
                end_label.set_visible(False)
