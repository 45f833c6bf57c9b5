"""Draws lines, fills and text on any matplotlib renderer, in CSS pixels from the bottom left.

Drawing directly on the renderer skips matplotlib's Axes, whose ticks and layout take most of the
time of a redraw and much of the start-up time.
"""

from functools import lru_cache, partial
from typing import Literal

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox

from biasvariance.figures.chart import Dash, Shape
from biasvariance.figures.raster import Raster
from biasvariance.figures.theme import Role, Theme
from biasvariance.utils.arrays import Floats

TEXT_SIZE = 12.0
LABEL_HALF_HEIGHT = 7.0
_SIMPLIFY_THRESHOLD = 0.2  # the maximum deviation of a simplified line, in device pixels
Box = tuple[float, float, float, float]  # left, bottom, right, top

_to_rgba_cached = lru_cache(maxsize=512)(to_rgba)
_DASH_PATTERNS = {"solid": None, "dashed": (6.0, 4.0), "dotted": (2.0, 3.0)}


def _make_polygon(*corners: tuple[float, float]) -> Path:
    return Path([*corners, corners[0]], closed=True)


_MARKER_PATHS = {
    "circle": Path.circle(radius=0.5),
    "square": _make_polygon((-0.45, -0.45), (0.45, -0.45), (0.45, 0.45), (-0.45, 0.45)),
    "diamond": _make_polygon((0, -0.62), (0.62, 0), (0, 0.62), (-0.62, 0)),
    "up": _make_polygon((-0.55, -0.45), (0.55, -0.45), (0, 0.55)),
    "down": _make_polygon((-0.55, 0.45), (0.55, 0.45), (0, -0.55)),
}


def make_rectangle(box: Box) -> Path:
    """Return the outline of `box` as a closed path."""
    left, bottom, right, top = box
    return _make_polygon((left, bottom), (right, bottom), (right, top), (left, top))


def make_polylines(points: Floats, closed: bool = False) -> Path:
    """Return `points`, of shape (lines, points, 2), as one compound path."""
    codes = np.full(points.shape[:2], Path.LINETO)
    codes[:, 0] = Path.MOVETO
    if closed:
        codes[:, -1] = Path.CLOSEPOLY
    return Path(points.reshape(-1, 2), codes.ravel())


def _create_path_buffer(shape: tuple[int, ...]) -> tuple[Floats, list[Path]]:
    """Return an array of `shape` (lines, points, 2), and a path that is a view of each line."""
    vertices = np.zeros(shape)
    paths = [Path(line) for line in vertices]
    for path in paths:
        path.simplify_threshold = _SIMPLIFY_THRESHOLD
        path.should_simplify = True
    return vertices, paths


@lru_cache(maxsize=16)
def _get_font(theme: Theme, bold: bool, size: float) -> FontProperties:
    regular_path, bold_path = theme.fonts or (None, None)
    font_path = bold_path if bold else regular_path
    return FontProperties(
        family="DejaVu Sans", weight=700 if bold else 400, size=size, fname=font_path
    )


_MEASURING_RENDERER = RendererAgg(1, 1, 72 * 4)


@lru_cache(maxsize=2048)
def measure_text_width(text: str, theme: Theme, bold: bool = False) -> float:
    """Return the width of `text` at `TEXT_SIZE`, in CSS pixels."""
    font = _get_font(theme, bold, TEXT_SIZE)
    width: float = _MEASURING_RENDERER.get_text_width_height_descent(text, font, False)[0]
    return width / 4


def truncate_text(text: str, max_width: float, theme: Theme, bold: bool = False) -> str:
    """Return `text`, shortened with an ellipsis if it is wider than `max_width` CSS pixels."""
    while len(text) > 1 and measure_text_width(text, theme, bold) > max_width:
        text = text[:-2].rstrip() + "…"
    return text


def get_marker_radius(size: float) -> float:
    """Return the distance from the center of a marker of diameter `size` to its outer edge."""
    return size / 2 + 2


@lru_cache(maxsize=64)
def _get_scale_transform(factor: float) -> Affine2D:
    return Affine2D().scale(factor)


def _create_context(
    renderer: RendererBase,
    transform: Affine2D,
    theme: Theme,
    clip: Box | None,
    role: Role,
    alpha: float = 1.0,
    width: float = 0.0,
    dash: Dash = "solid",
    snap: bool = False,
    join: Literal["round", "bevel"] = "round",
) -> GraphicsContextBase:
    """Return a graphics context with the given color, line style and clip box."""
    context = renderer.new_gc()
    context.set_foreground(_to_rgba_cached(theme.get_color(role), alpha), isRGBA=True)
    context.set_linewidth(width * theme.zoom)
    context.set_snap(snap)
    context.set_joinstyle(join)
    if pattern := _DASH_PATTERNS[dash]:
        context.set_dashes(0, [length * theme.zoom for length in pattern])
    if clip:
        context.set_clip_rectangle(Bbox(transform.transform(np.reshape(clip, (2, 2)))))
    return context


class Painter:
    """Draws on `renderer` in the colors of `theme`, with x offset by `left` CSS pixels."""

    def __init__(self, renderer: RendererBase, theme: Theme, left: float = 0.0) -> None:
        self.renderer = renderer
        self.theme = theme
        scale = float(np.asarray(renderer.points_to_pixels(theme.zoom)))
        self.scale = scale
        self.left = left
        self.transform = Affine2D().translate(left, 0).scale(scale)
        self._clip: Box | None = None
        self._get_context = lru_cache(maxsize=64)(
            partial(_create_context, renderer, self.transform, theme)
        )
        self._get_path_buffer = lru_cache(maxsize=16)(_create_path_buffer)

    def load_paths(self, points: Floats) -> list[Path]:
        """Return a path for each line of `points` (lines, points, 2), valid until the next call.

        Overwriting a path's vertices is much faster than constructing one.
        """
        vertices, paths = self._get_path_buffer(points.shape)
        vertices[:] = points
        return paths

    def set_clip(self, box: Box | None) -> None:
        """Clip later paths and markers to `box`, or disable clipping if it is None."""
        self._clip = box

    def draw_paths(
        self, paths: list[Path], role: Role, width: float, dash: Dash = "solid", alpha: float = 1.0
    ) -> None:
        """Stroke `paths` one at a time, so that translucent ones darken where they overlap."""
        context = self._get_context(self._clip, role, alpha, width, dash, join="bevel")
        if len(paths) > 1 and isinstance(self.renderer, Raster):
            self.renderer.stroke_paths(context, paths, self.transform)
            return
        for path in paths:
            self.renderer.draw_path(context, path, self.transform)

    def draw_hairlines(self, endpoints: Floats, role: Role, dash: Dash = "solid") -> None:
        """Draw thin segments, snapped to whole pixels, between `endpoints` (lines, 2, 2)."""
        if len(endpoints):
            context = self._get_context(self._clip, role, 1, 1, dash, snap=True)
            self.renderer.draw_path(context, make_polylines(endpoints), self.transform)

    def fill_path(self, path: Path, role: Role, alpha: float = 1.0) -> None:
        """Fill `path` with the color of `role`."""
        color = _to_rgba_cached(self.theme.get_color(role), alpha)
        context = self._get_context(self._clip, role, alpha)
        self.renderer.draw_path(context, path, self.transform, color)

    def draw_markers(
        self,
        positions: Floats,
        role: Role,
        shape: Shape,
        size: float,
        hollow: bool,
        alpha: float = 1.0,
    ) -> None:
        """Draw a marker of diameter `size` at each of `positions`, of shape (points, 2)."""
        if not len(positions):
            return
        if hollow:
            edge_width = 1.3
        elif size < 10:
            edge_width = 0.75
        else:
            edge_width = 2
        stroke_width = edge_width if size > 4 or hollow else 0
        context = self._get_context(self._clip, role if hollow else "page", alpha, stroke_width)
        face_color = None if hollow else _to_rgba_cached(self.theme.get_color(role), alpha)
        marker_transform = _get_scale_transform(
            (size if hollow else size + edge_width) * self.scale
        )
        self.renderer.draw_markers(
            context,
            _MARKER_PATHS[shape],
            marker_transform,
            self.load_paths(positions[None])[0],
            self.transform,
            face_color,
        )

    def draw_text(
        self,
        x: float,
        y: float,
        text: str,
        role: Role,
        align: Literal["left", "center", "right"] = "left",
        bold: bool = False,
    ) -> None:
        """Draw one line of `text`, centered vertically on `y`. It is never parsed as mathtext."""
        if not text:
            return
        if align != "left":
            x -= measure_text_width(text, self.theme, bold) / (2 if align == "center" else 1)
        x, y = (x + self.left) * self.scale, (y - 0.36 * TEXT_SIZE) * self.scale
        if self.renderer.flipy():
            y = self.renderer.get_canvas_width_height()[1] - y
        font = _get_font(self.theme, bold, TEXT_SIZE * self.theme.zoom)
        self.renderer.draw_text(self._get_context(None, role), x, y, text, font, 0)
