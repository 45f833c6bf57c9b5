"""Builds the style sheets that every page loads."""

import base64

from biasvariance.bundler import fonts
from biasvariance.bundler.workspace import SITE_DIRECTORY
from biasvariance.figures.theme import PALETTE
from biasvariance.sitegen.static_charts import build_layout_rules

_STYLE_DIRECTORY = SITE_DIRECTORY / "styles"
YOUR_DATA_STYLES_PATH = _STYLE_DIRECTORY / "your-data.css"  # only that page loads it


def build_style_sheet() -> bytes:
    """Return the CSS with the charts' palette and layouts."""
    light_declarations, dark_declarations = (
        f"color-scheme:{scheme};"
        + "".join(f"--{role}:{colors[index]};" for role, colors in PALETTE.items())
        for index, scheme in enumerate(("light", "dark"))
    )
    shared_paths = sorted(set(_STYLE_DIRECTORY.glob("*.css")) - {YOUR_DATA_STYLES_PATH})
    rules = [
        f":root{{{light_declarations}}}",
        f"@media screen{{:root[data-theme=dark]{{{dark_declarations}}}}}",
        "@media screen and (prefers-color-scheme:dark)"
        f"{{:root:not([data-theme]){{{dark_declarations}}}}}",
        *(f".{role}{{color:var(--{role})}}" for role in PALETTE),
        *(path.read_text("utf-8") for path in shared_paths),
        build_layout_rules(),
    ]
    return "\n".join(rules).encode()


def build_font_sheet() -> bytes:
    """Return the CSS with the fonts inline, as linked ones need CORS.

    It is a file of its own, because Canvas Files serves only style sheets under 64 KiB.
    """
    return "\n".join(
        f"@font-face{{font-family:Inter;font-weight:{weight};"
        f"src:url(data:font/woff2;base64,{base64.b64encode(font).decode()})}}"
        for weight, font in fonts.build_page_fonts().items()
    ).encode()
