"""Compiles the browser's Python files, and traces which of them a script opens."""

import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

from biasvariance.bundler import downloads, fonts
from biasvariance.bundler.node import run_node
from biasvariance.bundler.workspace import (
    PACKAGE_DIRECTORY,
    compute_digest,
    get_or_create_cache_directory,
)

LIBRARY = "/lib/python3.14"
SITE_PACKAGES = f"{LIBRARY}/site-packages"
APP = f"{SITE_PACKAGES}/biasvariance"
PYODIDE_PACKAGES = ("numpy", "matplotlib", "pandas", "scikit-learn", "charset-normalizer")
# These come from the package index, by their pinned SHA-256, and have no dependencies.
INDEX_WHEELS = {
    "python-calamine==0.12.0": "5ecb19e9637f41008c670023bf54615478f03dc78a356f096ed91fca21ddb603",
    "tzdata==2026.6": "0a10eec6e13ef16b627fabed9a5f2ba61a62b1c67f327305f4e7e412a70b4aec",
}

# Unusable in the browser: tests, build tools, other platforms' back ends, fonts for PDF viewers.
_EXCLUDED_PATTERN = re.compile(
    r"(^|/)(tests?|__pycache__|_pyinstaller|_examples|include|fontTools|pytz)/"
    r"|mpl-data/(sample_data|images|plot_directive|fonts/(afm|pdfcorefonts))/"
    r"|/(web_backend|qt_editor|sphinxext)/|backend_(gtk|qt|tk|wx|macosx|webagg|nbagg|cairo)"
    r"|_tests\.cpython|\.(pyi|pxd|pyx|pxi|tp|h|hpp|c|cpp|a|ini|pc|typed|build)$"
    r"|\.dist-info/RECORD$"
)
# These do nothing but attach docstrings, which the build strips from all other code.
_DOCSTRING_MODULES_GLOB = "site-packages/numpy/_core/_add_newdocs*.py"
# Bytecode with no time stamps, so that builds repeat, and no column numbers, so that it is smaller.
_ENVIRONMENT = {"SOURCE_DATE_EPOCH": "1000000000", "PYTHONNODEBUGRANGES": "1"}
_COMPILE_SCRIPT = """
import compileall, pathlib
assert compileall.compile_dir("/tree", ddir="{home}", quiet=1, legacy=True, optimize=2)
for source in list(pathlib.Path("/tree").rglob("*.py")):
    source.unlink()
"""
# Python 3.14 compiles a signature's annotations to a function, which the browser never calls.
_STRIP_ANNOTATIONS_SCRIPT = """
import ast, importlib.machinery
def compile_without_annotations(loader, source, path, *, _optimize):
    tree = ast.parse(source, path)
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.returns = None
    return compile(tree, path, "exec", dont_inherit=True, optimize=_optimize)
importlib.machinery.SourceFileLoader.source_to_code = compile_without_annotations
"""


def run_pyodide(
    purpose: str, script: str, mounts: Mapping[str, Path], has_mounted_stdlib: bool = False
) -> dict[str, set[str]]:
    """Run `script` in Pyodide under Node, and return the paths that it opened, by trace section.

    `mounts` maps paths in Pyodide to host directories, and includes the standard library if
    `has_mounted_stdlib` is set. `purpose` completes the error message "Could not ...".
    """
    with tempfile.TemporaryDirectory() as temp_directory:
        job_path, trace_path, empty_zip = (
            Path(temp_directory, name) for name in ("job", "trace", "empty.zip")
        )
        zipfile.ZipFile(empty_zip, "w").close()
        job = {
            "pyodide": downloads.fetch_npm_package(downloads.PYODIDE),
            "mounts": mounts,
            "script": script,
            "env": _ENVIRONMENT,
            "tracePath": trace_path,
        }
        if has_mounted_stdlib:
            job["stdlib"] = empty_zip
        job_path.write_text(json.dumps(job, default=str), "utf-8")
        run_node(purpose, Path(__file__).with_name("run_pyodide.mjs"), job_path)
        return {name: set(paths) for name, paths in json.loads(trace_path.read_bytes()).items()}


def _compile_directory(directory: Path, runtime_path: str, setup_script: str = "") -> None:
    """Replace the sources in `directory` with bytecode that will be loaded from `runtime_path`.

    Pyodide compiles them, so that the bytecode has the version that the browser expects.
    It runs `setup_script` first.
    """
    run_pyodide(
        "compile Python for the browser",
        setup_script + _COMPILE_SCRIPT.format(home=runtime_path),
        {"/tree": directory},
    )


def _extract_archive(archive: Path, directory: Path) -> None:
    """Extract the zip `archive` to `directory`, except for paths matching `_EXCLUDED_PATTERN`."""
    with zipfile.ZipFile(archive) as zip_file:
        zip_file.extractall(
            directory, [name for name in zip_file.namelist() if not _EXCLUDED_PATTERN.search(name)]
        )


def fetch_wheels() -> dict[str, Path]:
    """Return the wheel of each bundled distribution, by name."""
    wheels = downloads.fetch_pyodide_wheels(PYODIDE_PACKAGES)
    for requirement, sha256 in INDEX_WHEELS.items():
        wheels[requirement.partition("==")[0]] = downloads.fetch_pip_wheel(requirement, sha256)
    return {name: path for name, path in wheels.items() if name not in ("fonttools", "pytz")}


def list_top_level_names(wheel: Path) -> set[str]:
    """Return the names of the compiled files and directories of `wheel` in site-packages."""
    with zipfile.ZipFile(wheel) as archive:
        return {re.sub(r"\.py$", ".pyc", name.partition("/")[0]) for name in archive.namelist()}


def resolve_dependencies(distribution: str) -> set[str]:
    """Return the name `distribution`, and those of all the distributions that it needs."""
    if any(requirement.startswith(f"{distribution}==") for requirement in INDEX_WHEELS):
        return {distribution}
    return set(downloads.fetch_pyodide_wheels([distribution]))


def build_library_tree() -> Path:
    """Return the cached directory of compiled libraries that the browser has at `LIBRARY`."""

    def write_tree(directory: Path) -> None:
        _extract_archive(
            downloads.fetch_npm_package(downloads.PYODIDE) / "python_stdlib.zip", directory
        )
        for wheel in fetch_wheels().values():
            _extract_archive(wheel, directory / "site-packages")
        for path in directory.glob(_DOCSTRING_MODULES_GLOB):
            path.write_bytes(b"")
        pyscript = downloads.fetch_npm_package(downloads.PYSCRIPT) / "src/stdlib/pyscript"
        shutil.copytree(pyscript, directory / "site-packages/pyscript")
        (directory / "site-packages/biasvariance").mkdir()  # where the app is mounted
        print("Compiling the browser's Python libraries (once)", flush=True)
        _compile_directory(directory, LIBRARY)

    cache_key = repr(
        (
            downloads.PYODIDE,
            downloads.PYSCRIPT,
            PYODIDE_PACKAGES,
            INDEX_WHEELS,
            _EXCLUDED_PATTERN.pattern,
            _DOCSTRING_MODULES_GLOB,
            _COMPILE_SCRIPT,
            _ENVIRONMENT,
        )
    )
    return get_or_create_cache_directory(f"library/{compute_digest(cache_key)[:16]}", write_tree)


def compile_app(directory: Path) -> None:
    """Write this package's run-time modules to `directory` as bytecode, with the chart fonts."""
    shutil.copytree(
        PACKAGE_DIRECTORY,
        directory,
        ignore=shutil.ignore_patterns("bundler", "sitegen", "cli", "__pycache__"),
    )
    for name, content in fonts.build_chart_fonts().items():
        (directory / "browser" / name).write_bytes(content)
    _compile_directory(directory, APP, _STRIP_ANNOTATIONS_SCRIPT)


def trace_opened_files(script: str, app_directory: Path) -> dict[str, set[str]]:
    """Run `script` on the compiled libraries and package, and return what `run_pyodide` does."""
    mounts = {LIBRARY: build_library_tree(), APP: app_directory}
    return run_pyodide("run the labs in Pyodide", script, mounts, has_mounted_stdlib=True)


def list_files(directory: Path, runtime_path: str) -> dict[str, Path]:
    """Return the files under `directory`, keyed by their paths under `runtime_path`."""
    paths = sorted(path for path in directory.rglob("*") if path.is_file())
    return {f"{runtime_path}/{path.relative_to(directory).as_posix()}": path for path in paths}
