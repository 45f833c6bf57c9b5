"""Reads the scripts of Pyodide and PyScript, and patches them for the loader and for speed."""

import json
import re
from collections.abc import Mapping

from biasvariance.bundler import downloads
from biasvariance.bundler.workspace import BuildError

_PYSCRIPT_PATCHES = {
    r"(?<![\w.`])import\(": "biasvariance.import(",
    r"import\.meta": "({url:location.href})",
    r"indexedDB\.open": "biasvariance.database.open",
    # It would write its Python package out as source, to be compiled at every start.
    r'\w+\("\.",\{pyscript:': "void({pyscript:",
    r"//# sourceMappingURL=\S+\s*$": "",
}
_PYODIDE_PATCHES = {
    # After each extension module, the linker would scan every symbol for the unresolved ones. That
    # is quadratic, and took 40% of the time to import scikit-learn. It now scans only the new ones.
    r"var GOT=\{\}": r"\g<0>,newGOT={}",
    r"rtn=GOT\[symName\]=(?=new)": r"\g<0>newGOT[symName]=",
    r"Object\.entries\(GOT\)\)\{": "Object.entries(newGOT)){delete newGOT[symName];",
    # It would throw for each immutable global. No bundled module exports a mutable one.
    r"if\(isImmutableGlobal\(value\)\)": "if(value instanceof WebAssembly.Global)",
    # It would normalize the whole path again for each of its components.
    r"PATH\.join2\(current_path,parts\[i\]\)": '(current_path=="/"?"":current_path)+"/"+parts[i]',
}


def _patch_script(name: str, source: str, patches: Mapping[str, str]) -> bytes:
    """Return `source` with each pattern of `patches` replaced, or raise if one has no match."""
    for pattern, replacement in patches.items():
        source, count = re.subn(pattern, replacement, source)
        if not count:
            raise BuildError(f"{name} has no match for {pattern!r}: update its patches.")
    return f"// Modified: see licenses/README.txt.\n{source}".encode()


def read_pyodide_file(name: str) -> bytes:
    """Return the content of the file `name` in Pyodide's npm package."""
    return (downloads.fetch_npm_package(downloads.PYODIDE) / name).read_bytes()


def collect_engine_files() -> dict[str, bytes]:
    """Return the scripts of Pyodide and PyScript, and a lock file with no packages."""
    lock = {"info": downloads.read_lock_file()["info"], "packages": {}}
    (core,) = (downloads.fetch_npm_package(downloads.PYSCRIPT) / "dist").glob("core-*.js")
    pyodide_source = read_pyodide_file("pyodide.asm.mjs").decode()
    return {
        "pyodide.asm.mjs": _patch_script("Pyodide", pyodide_source, _PYODIDE_PATCHES),
        "pyodide.mjs": read_pyodide_file("pyodide.mjs"),
        "pyodide-lock.json": json.dumps(lock).encode(),
        "pyscript.js": _patch_script("PyScript", core.read_text("utf-8"), _PYSCRIPT_PATCHES),
    }
