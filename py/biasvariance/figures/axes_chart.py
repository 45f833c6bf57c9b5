"""Plots a chart on a matplotlib Axes as ordinary artists, which the caller can restyle."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import XAxis, YAxis
from matplotlib.backend_bases import RendererBase
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.ticker import Formatter, Locator, NullLocator
from numpy.typing import ArrayLike

from biasvariance.figures.axes_layout import TextFitter, WrappingLegend, get_available_width
from biasvariance.figures.chart import Axis, Band, Bars, Chart, Curve, Dash, Points, Region
from biasvariance.figures.frame import Frame, LegendMark, compute_ticks
from biasvariance.figures.marks import draw_annotations
from biasvariance.figures.painter import TEXT_SIZE, Painter
from biasvariance.figures.theme import Theme
from biasvariance.utils.arrays import Floats

_POINTS_PER_PIXEL = 0.8  # converts the sizes of marks
# Above the grid (0.5), and below the default of any artist that the caller adds (1 or more).
_MARK_ZORDER = 0.9
_X_LABEL_EMS = 4  # the width for a tick label such as "1,000"
_MARKERS = {"circle": "o", "square": "s", "diamond": "D", "up": "^", "down": "v"}


def _escape_mathtext(text: str) -> str:
    return text.replace("$", r"\$")


class _TickLocator(Locator):
    """Chooses the ticks that the page would, for the current limits and length of an axis."""

    def __init__(self, chart_axis: Axis) -> None:
        self.chart_axis = chart_axis

    def __call__(self) -> Sequence[float]:
        assert isinstance(self.axis, XAxis | YAxis)
        start, stop = self.axis.get_view_interval()
        tick_space: float = self.axis.get_tick_space()
        if isinstance(self.axis, XAxis):
            # The ticks must not change during layout, or a new label could fall off the figure.
            axes = self.axis.axes
            width = axes.bbox.width if axes.get_box_aspect() else get_available_width(axes)
            label_size = FontProperties(size=rcParams["xtick.labelsize"]).get_size_in_points()
            tick_space = width * 72 / axes.figure.dpi / (_X_LABEL_EMS * label_size)
        max_tick_count = min(max(int(tick_space), 2), 7)
        ticks = compute_ticks(self.chart_axis._replace(start=start, stop=stop), max_tick_count)
        return [value for value, _ in ticks]


class _TickFormatter(Formatter):
    """Formats a tick as the page would."""

    def __init__(self, chart_axis: Axis) -> None:
        self.labels = dict(chart_axis.ticks or ())
        self.format_value = chart_axis.format

    def __call__(self, x: float, pos: int | None = None) -> str:
        return _escape_mathtext(self.labels[x] if x in self.labels else self.format_value(x))


class _Markers(Line2D):
    """Markers that are drawn whole if their center is within the limits, and else omitted."""

    def draw(self, renderer: RendererBase) -> None:
        assert self.axes is not None
        low, high = self.axes.bbox.padded(1).get_points()
        pixels = self.get_transform().transform(self.get_xydata())
        self.set_markevery(((pixels >= low) & (pixels <= high)).all(axis=1).tolist())
        super().draw(renderer)


class _AxesFrame(Frame):
    """The current plot area and scales of `axes`, in units of `scale` device pixels."""

    has_header = False

    def __init__(self, axes: Axes, chart: Chart, theme: Theme, scale: float) -> None:
        left, bottom, right, top = (extent / scale for extent in axes.bbox.extents)
        # The Axes draws the x ticks, whose labels may have several lines.
        super().__init__(chart._replace(x=chart.x._replace(ticks=())), right, top, theme)
        self.box = (left, bottom, right, top)
        (x_start, x_stop), (y_start, y_stop) = axes.get_xlim(), axes.get_ylim()
        self.x = chart.x._replace(start=x_start, stop=x_stop)
        self.y = chart.y._replace(start=y_start, stop=y_stop)
        self._transform = axes.transData
        self._scale = scale

    def to_pixels(self, x: ArrayLike, y: ArrayLike) -> Floats:
        points = np.stack(np.broadcast_arrays(x, y), axis=-1, dtype=float)
        pixels: Floats = self._transform.transform(points.reshape(-1, 2)) / self._scale
        return pixels.reshape(points.shape)


class _Annotations(Artist):
    """The rules, notes and overflow markers of a chart, whose positions depend on the limits."""

    def __init__(self, chart: Chart, theme: Theme) -> None:
        super().__init__()
        self.chart = chart
        self.theme = theme
        self.set(zorder=_MARK_ZORDER, in_layout=False)

    def draw(self, renderer: RendererBase) -> None:
        assert isinstance(self.axes, Axes)
        if self.get_visible():
            painter = Painter(renderer, self.theme)
            frame = _AxesFrame(self.axes, self.chart, self.theme, painter.scale)
            draw_annotations(painter, frame, self.chart)


def _get_line_style(width: float, dash: Dash) -> dict[str, Any]:
    return {"linewidth": width * _POINTS_PER_PIXEL, "linestyle": dash}


def _plot_points(axes: Axes, points: Points, theme: Theme, style: dict[str, Any]) -> Artist:
    x, y = map(np.ravel, np.broadcast_arrays(points.x, points.y))
    markers = _Markers(
        x,
        y,
        linestyle="none",
        marker=_MARKERS[points.shape],
        markersize=(points.size + 0.75) * _POINTS_PER_PIXEL,
        markerfacecolor="none" if points.hollow else style["color"],
        markeredgecolor=style["color"] if points.hollow else theme.get_color("page"),
        markeredgewidth=1 if points.hollow else 0.5,
        clip_on=False,
        in_layout=False,
        **style,
    )
    return axes.add_line(markers)


def _plot_region(axes: Axes, region: Region, style: dict[str, Any]) -> Artist:
    """Plot `region`, and return an empty artist in its style, as a legend takes no contour set."""
    grid = (region.x, region.y, region.z)
    contour_style = {"colors": style["color"], "zorder": _MARK_ZORDER}
    if not region.width:
        axes.contourf(*grid, [region.level, np.inf], alpha=region.alpha, **contour_style)
        return axes.fill_between([], [], linewidth=0, **style)
    width = region.width * _POINTS_PER_PIXEL
    axes.contour(*grid, [region.level], linewidths=width, linestyles=region.dash, **contour_style)
    return axes.plot([], [], color=style["color"], **_get_line_style(region.width, region.dash))[0]


def _plot_mark(axes: Axes, mark: LegendMark, theme: Theme) -> Artist | None:
    """Plot `mark`, and return the artist that stands for it in a legend, if it has any."""
    style: dict[str, Any] = {
        "color": theme.get_color(mark.role),
        "alpha": mark.alpha,
        "zorder": _MARK_ZORDER,
    }
    match mark:
        case Curve():
            style |= _get_line_style(mark.width, mark.dash)
            lines = [axes.plot(mark.x, y, **style)[0] for y in np.atleast_2d(mark.y)]
            return lines[0] if lines else None
        case Band():
            return axes.fill_between(mark.x, mark.low, mark.high, linewidth=0, **style)
        case Points():
            return _plot_points(axes, mark, theme, style)
        case Region():
            return _plot_region(axes, mark, style)
        case Bars():
            x, low, high = np.broadcast_arrays(np.atleast_1d(mark.x), mark.low, mark.high)
            if not mark.width:
                return axes.vlines(x, low, high, **_get_line_style(1.5, "solid"), **style)
            bars = axes.bar(x, high - low, mark.width, low, linewidth=0, **style)
            return bars.patches[0] if bars.patches else None


def _configure_axes(axes: Axes, chart: Chart, theme: Theme) -> None:
    """Set the scales, limits, ticks, labels and colors of `axes` to those of `chart`."""
    ink, muted = theme.get_color("ink"), theme.get_color("muted")
    axes.set(
        xscale="log" if chart.x.log else "linear",
        yscale="log" if chart.y.log else "linear",
        xlim=(chart.x.start, chart.x.stop),
        ylim=(chart.y.start, chart.y.stop),
        facecolor=theme.get_color("page"),
        axisbelow=True,
    )
    if chart.square:
        axes.set_box_aspect(1)
    for axis, chart_axis in ((axes.xaxis, chart.x), (axes.yaxis, chart.y)):
        axis.set_major_locator(_TickLocator(chart_axis))
        axis.set_major_formatter(_TickFormatter(chart_axis))
        axis.set_minor_locator(NullLocator())
        axis.set_label_text(_escape_mathtext(chart_axis.label), color=ink)
    axes.set_title(_escape_mathtext(chart.title), color=ink, fontweight="bold")
    axes.tick_params(which="both", colors=muted)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", color=theme.get_color("grid"))
    axes.spines[["left", "top", "right"]].set_visible(False)
    axes.spines["bottom"].set(color=muted, visible=chart.x.ticks != ())


def plot_chart(axes: Axes, chart: Chart, theme: Theme) -> None:
    """Plot `chart` on `axes`, with its title, labels, limits and legend."""
    _configure_axes(axes, chart, theme)
    handles = []
    for mark in chart.marks:
        if isinstance(mark, LegendMark):
            artist = _plot_mark(axes, mark, theme)
            if artist is not None and mark.label:
                artist.set_label(_escape_mathtext(mark.label))
                handles.append(artist)
    annotation_zoom = 0.9 * rcParams["font.size"] / TEXT_SIZE
    axes.add_artist(_Annotations(chart, theme._replace(zoom=annotation_zoom)))
    axes.add_artist(TextFitter(axes, chart.x.end_labels, theme.get_color("muted")))
    if handles:
        axes.legend_ = WrappingLegend(axes, handles, theme.get_color("ink"))
