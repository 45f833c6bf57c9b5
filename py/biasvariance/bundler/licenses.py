"""Extracts the licence texts of the packages that the site bundles."""

import re
import zipfile
from pathlib import Path

from biasvariance.bundler import downloads, runtime

_LICENSE_FILE_PATTERN = re.compile(r"(^|/)(LICEN[CS]E|COPYING)[^/]*$", re.IGNORECASE)
_README = """\
This site bundles the software named below. Each file here holds a licence that applies to it.

Pyodide {pyodide} is under the Mozilla Public License 2.0. Its source, with that of CPython and of
the C libraries built into it, is at https://github.com/pyodide/pyodide. Its dynamic linker and
its path lookup are modified for speed: the changes are in biasvariance/bundler/engine.py, under the
same licence.

PyScript {pyscript} is modified: its dynamic imports, import.meta and IndexedDB calls are redirected
to the site's loader, and its Python package is installed with the others. Python packages are
compiled to bytecode and trimmed of docstrings and of files that the site does not use. Inter is cut
down to fewer characters.

{names}
"""


def _read_license_texts(wheel: Path) -> str:
    """Return the licence files in `wheel`, concatenated under their names."""
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if _LICENSE_FILE_PATTERN.search(name)]
        return "\n\n".join(
            f"==== {name} ====\n\n{archive.read(name).decode(errors='replace')}" for name in names
        )


def write_licenses(output_directory: Path) -> None:
    """Create `output_directory`, with a licence file for each package and a README."""
    texts = {name: _read_license_texts(wheel) for name, wheel in runtime.fetch_wheels().items()}
    # Pyodide's own package ships no licence file. These wheels have its text and CPython's.
    substitute_wheels = downloads.fetch_pyodide_wheels(["micropip", "typing-extensions"])
    texts["pyodide"] = _read_license_texts(substitute_wheels["micropip"])
    texts["python"] = _read_license_texts(substitute_wheels["typing-extensions"])
    for name, package, file_name in (
        ("pyscript", downloads.PYSCRIPT, "LICENSE"),
        ("inter", downloads.INTER, "LICENSE.txt"),
    ):
        texts[name] = (downloads.fetch_npm_package(package) / file_name).read_text("utf-8")
    texts["README"] = _README.format(
        pyodide=downloads.PYODIDE.version,
        pyscript=downloads.PYSCRIPT.version,
        names="\n".join(sorted(texts)),
    )
    output_directory.mkdir()
    for name, text in texts.items():
        (output_directory / f"{name}.txt").write_text(text, "utf-8")
