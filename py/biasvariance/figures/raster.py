"""An Agg renderer that caches rasterized labels, as copying one is much faster than layout."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba_array
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray


@lru_cache(maxsize=256)
def _rasterize_label(text: str, font: FontProperties, color: Any, dpi: float) -> NDArray[np.uint8]:
    """Return the RGBA pixels of `text`, bottom row first.

    The text's origin is a quarter of the image's height from the left and from the bottom.
    """
    margin = math.ceil(font.get_size_in_points() * dpi / 72 / 2)
    renderer = RendererAgg(3 * margin * (len(text) + 1), 4 * margin, dpi)
    context = renderer.new_gc()
    context.set_foreground(color, isRGBA=True)
    renderer.draw_text(context, margin, 3 * margin, text, font, 0)
    pixels = np.asarray(renderer.buffer_rgba())
    nonempty_columns = np.flatnonzero(pixels[..., 3].any(axis=0))
    return pixels[::-1, : nonempty_columns.max(initial=0) + 1].copy()


class Raster(RendererAgg):
    """An Agg renderer that supports only horizontal, plain text, which is all a `Painter` draws."""

    def __init__(self, width: int, height: int, dpi: float) -> None:
        RendererAgg.__init__(self, width, height, dpi)
        self.pixels: NDArray[np.uint8] = np.asarray(RendererAgg.buffer_rgba(self))

    def fill(self, color: str) -> None:
        """Set every pixel to `color`."""
        rgba = (255 * to_rgba_array(color)).round().astype(np.uint8)
        self.pixels.view(np.uint32).fill(rgba.view(np.uint32).item())

    def stroke_paths(self, gc: GraphicsContextBase, paths: list[Path], transform: Affine2D) -> None:
        """Stroke `paths` as `draw_path` would, but convert `gc` and `transform` only once."""
        draw: Any = self.draw_path_collection  # its annotations do not admit arrays
        geometry = np.empty((0, 3, 3)), np.empty((0, 2)), transform  # no transform or offset each
        style = [gc.get_rgb()], [gc.get_linewidth()], [gc.get_dashes()], [True], [None]
        draw(gc, transform, paths, *geometry, np.empty((0, 4)), *style, "screen")

    def draw_text(
        self, gc: GraphicsContextBase, x: float, y: float, s: str, prop: FontProperties, *_: Any
    ) -> None:
        label = _rasterize_label(s, prop, gc.get_rgb(), self.dpi)
        margin = len(label) // 4
        self.draw_image(gc, round(x) - margin, self.height - round(y) - margin, label)
