"""Draws on SVG elements that follow the size of the plot area, in the page's font and theme.

Lines and fills stretch with the plot area. Text and markers keep their size: each has an anchor, in
percent of the plot area, and an offset from it in CSS pixels.
"""

from html import escape
from itertools import groupby, pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Transform

from biasvariance.figures.frame import Frame
from biasvariance.figures.painter import Painter
from biasvariance.figures.theme import PALETTE, Role, Theme

# Path coordinates are integers.
_AREA_UNITS = (1600, 1000)  # across a stretched plot area
_UNITS_PER_PIXEL = 4  # in a shape of fixed size
_SIMPLIFY_THRESHOLD = 4 / 3  # in those units
_ROLES = tuple(PALETTE)

Point = tuple[float, float]


class SvgElement(NamedTuple):
    """`content` between the tags `start` and `end`, which adjacent elements may share."""

    start: str
    content: str
    end: str
    is_in_header: bool = False  # positioned from the chart's top left, not in the plot area


def join_elements(elements: list[SvgElement]) -> str:
    """Return the markup of `elements`."""
    return "".join(
        start + "".join(element.content for element in group) + end
        for (start, end), group in groupby(elements, lambda element: (element.start, element.end))
    )


class _RoleTheme(Theme):
    """A theme whose red channel is the role's index, from which the renderer names the role."""

    def get_color(self, role: Role) -> str:
        return f"#{_ROLES.index(role):02x}0000"


def _format_paint(name: str, rgba: Any) -> str:
    """Return the CSS that sets `name`, which is "fill" or "stroke", to a `_RoleTheme` color."""
    return f"{name}:var(--{_ROLES[round(255 * rgba[0])]});{name}-opacity:{rgba[3]:.3g};"


def _format_path(path: Path, transform: Transform) -> str:
    """Return SVG path data in relative coordinates, which compress well."""
    path.simplify_threshold = _SIMPLIFY_THRESHOLD
    cleaned = path.cleaned(transform, remove_nans=True, simplify=path.should_simplify)
    points, codes = np.asarray(cleaned.vertices).round().astype(int), np.asarray(cleaned.codes)
    subpaths = []
    for start, stop in pairwise([*np.flatnonzero(codes == Path.MOVETO), len(codes)]):
        subpath_codes = codes[start:stop]
        offsets = points[start:stop][
            (subpath_codes == Path.MOVETO) | (subpath_codes == Path.LINETO)
        ]
        offsets[1:] -= offsets[:-1].copy()
        x, y, *steps = offsets.ravel().tolist()
        end = "z" if Path.CLOSEPOLY in subpath_codes else ""
        subpaths.append(f"M{x} {y}{'l' if steps else ''}{' '.join(map(str, steps))}{end}")
    return "".join(subpaths).replace(" -", "-")


def _format_style(gc: GraphicsContextBase, fill: Any) -> str:
    style = "fill:none;" if fill is None else _format_paint("fill", fill)
    if width := gc.get_linewidth():
        style += f"{_format_paint('stroke', gc.get_rgb())}stroke-width:{width:.3g};"
        if (dashes := gc.get_dashes()[1]) is not None:
            style += f"stroke-dasharray:{' '.join(f'{length:g}' for length in np.asarray(dashes))};"
    return style + ("shape-rendering:crispEdges" if gc.get_snap() else "")


def _format_fixed_shape(path: Path, transform: Transform) -> str:
    """Return a `<path>` of fixed size. `transform` gives CSS pixels from its anchor, y up."""
    data = _format_path(path, transform + Affine2D().scale(_UNITS_PER_PIXEL, -_UNITS_PER_PIXEL))
    return f'<path transform="scale({1 / _UNITS_PER_PIXEL})" d="{data}"/>'


class _ElementRenderer(RendererBase):
    """Appends to `elements` what is drawn in the CSS pixels of `frame`."""

    def __init__(self, frame: Frame) -> None:
        super().__init__()
        self.elements: list[SvgElement] = []
        self.anchor: Point | None = None  # if set, paths keep their size and move with this point
        self.has_fixed_header = False  # whether what is above the plot area ignores its width
        self._frame = frame
        left, bottom, right, top = frame.box
        scales = np.divide(_AREA_UNITS, (right - left, bottom - top))
        self._to_area_units = Affine2D().translate(-left, -top).scale(*scales)

    def flipy(self) -> bool:
        return False

    def _is_in_header(self, y: float) -> bool:
        return self.has_fixed_header and y > self._frame.box[3] + 1

    def _resolve_anchor(self, x: float, y: float) -> tuple[Point, str, str]:
        """Return the point that (x, y) moves with, and that point's SVG coordinates."""
        if self._is_in_header(y):
            return (0, self._frame.height), "0", "0"
        left, bottom, right, top = self._frame.box
        x, y = min(max(x, left), right), min(max(y, bottom), top)
        percent_x, percent_y = 100 * (x - left) / (right - left), 100 * (top - y) / (top - bottom)
        return (x, y), f"{percent_x:.1f}%", f"{percent_y:.1f}%"

    def _append(self, style: str, content: str, y: float) -> None:
        element = SvgElement(f'<g style="{style}">', content, "</g>", self._is_in_header(y))
        self.elements.append(element)

    def _format_viewport(self, gc: GraphicsContextBase) -> str:
        """Return the attributes of an `<svg>` in the plot area's units, which clips as `gc` does.

        A viewport clips without an id, which several charts on a page would share.
        """
        area_width, area_height = _AREA_UNITS
        if not (box := gc.get_clip_rectangle()):
            return f'viewBox="0 0 {area_width} {area_height}"'
        (left, bottom), (right, top) = self._to_area_units.transform(box.get_points()).round()
        width, height = right - left, bottom - top
        return (
            f'class="clipped" viewBox="{left:g} {top:g} {width:g} {height:g}" '
            f'x="{left / area_width:.2%}" y="{top / area_height:.2%}" '
            f'width="{width / area_width:.2%}" height="{height / area_height:.2%}"'
        )

    def draw_path(
        self, gc: GraphicsContextBase, path: Path, transform: Transform, rgbFace: Any = None
    ) -> None:
        if not len(path):
            return
        style = _format_style(gc, rgbFace)
        x, y = self.anchor or transform.transform(np.asarray(path.vertices)[0])
        if self.anchor or self._is_in_header(y):
            (anchor_x, anchor_y), svg_x, svg_y = self._resolve_anchor(x, y)
            shape = _format_fixed_shape(
                path, transform + Affine2D().translate(-anchor_x, -anchor_y)
            )
            self._append(style, f'<svg x="{svg_x}" y="{svg_y}">{shape}</svg>', y)
            return
        start = f'<svg {self._format_viewport(gc)} preserveAspectRatio="none" style="{style}">'
        content = f'<path d="{_format_path(path, transform + self._to_area_units)}"/>'
        self.elements.append(SvgElement(start, content, "</svg>"))

    def draw_markers(
        self,
        gc: GraphicsContextBase,
        marker_path: Path,
        marker_trans: Transform,
        path: Path,
        trans: Transform,
        rgbFace: Any = None,
    ) -> None:
        if Path.CURVE4 in np.asarray(marker_path.codes):  # a circle needs no viewport of its own
            radius = marker_trans.transform(marker_path.vertices).max()
            template = f'<circle cx="{{}}" cy="{{}}" r="{radius:.3g}"/>'
        else:
            shape = _format_fixed_shape(marker_path.copy(), marker_trans)
            template = f'<svg x="{{}}" y="{{}}">{shape}</svg>'
        style = _format_style(gc, rgbFace)
        for x, y in trans.transform(path.vertices).tolist():
            if self._is_in_header(y):
                position = f"{x:.1f}", f"{self._frame.height - y:.1f}"
            else:
                position = self._resolve_anchor(x, y)[1:]
            self._append(style, template.format(*position), y)

    def draw_text(
        self, gc: GraphicsContextBase, x: float, y: float, s: str, prop: FontProperties, *_: Any
    ) -> None:
        anchor = self.anchor or (x, y)
        (anchor_x, anchor_y), svg_x, svg_y = self._resolve_anchor(*anchor)
        font = f"font-size:{prop.get_size_in_points():g}px;font-weight:{prop.get_weight()}"
        content = (
            f'<text x="{svg_x}" y="{svg_y}" dx="{x - anchor_x:.1f}" dy="{anchor_y - y:.1f}">'
            f"{escape(s)}</text>"
        )
        self._append(_format_paint("fill", gc.get_rgb()) + font, content, anchor[1])


class SvgPainter(Painter):
    """Collects what is drawn in `frame` as `SvgElement`s. Only the frame theme's fonts are used."""

    def __init__(self, frame: Frame) -> None:
        self._svg_renderer = _ElementRenderer(frame)
        super().__init__(self._svg_renderer, _RoleTheme(fonts=frame.theme.fonts))

    def start_layer(
        self, *, anchor: Point | None = None, has_fixed_header: bool = False
    ) -> list[SvgElement]:
        """Return the list that receives the elements drawn from now on.

        With `anchor`, they keep their size and move with that point. With `has_fixed_header`, those
        above the plot area keep their distance from the chart's top left corner.
        """
        renderer = self._svg_renderer
        renderer.elements = []
        renderer.anchor, renderer.has_fixed_header = anchor, has_fixed_header
        return renderer.elements

    def draw_text(
        self,
        x: float,
        y: float,
        text: str,
        role: Role,
        align: Literal["left", "center", "right"] = "left",
        bold: bool = False,
    ) -> None:
        """Anchor `text` at (x, y), since the renderer receives only the start of its baseline."""
        layer_anchor = self._svg_renderer.anchor
        self._svg_renderer.anchor = layer_anchor or (x, y)
        super().draw_text(x, y, text, role, align, bold)
        self._svg_renderer.anchor = layer_anchor
