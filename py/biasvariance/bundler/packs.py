"""Packs the runtime into classic scripts, which need no CORS, no MIME types and no server.

The page's packs:
    engine     PyScript, Pyodide's scripts, and the part of the standard library that the labs open
    wasm       Pyodide's WebAssembly, which arrives while those scripts are compiled
    labs       the parts of numpy and of this package that all labs open, and then the models,
               experiments and charts of this page's labs
    charts     the same of matplotlib, which arrives while numpy is imported
    exports    what saving a chart as SVG adds
    lesson     what the lesson's page adds
    your-data  what that page adds
    worker     the worker's script, with the list of the worker's packs

The worker's packs, which share their parts with those:
    engine     as above
    python     all of the standard library, numpy and this package
    others     one for each top-level module of the other libraries, with its dependencies
"""

import base64
import functools
import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

import deflate
import zstandard

from biasvariance.bundler import downloads, engine, runtime
from biasvariance.bundler.assets import AssetWriter, join_scripts
from biasvariance.bundler.workspace import (
    PACKAGE_DIRECTORY,
    compute_digest,
    get_or_create_cache_directory,
    prune_cache_entries,
)

Parts = list[dict[str, Any]]  # each part's file name, compressed size in bytes and codec
# Browsers decode gzip. zstd is a fifth smaller, and needs a running Python to decode it.
Codec = Literal["gzip", "zstd"]

_PART_BYTES = 5_000_000  # before compression; parts decode in parallel and each reports progress
_GZIP_LEVEL = 12  # libdeflate's maximum, which is 4% smaller than zlib's
_ZSTD_LEVEL = 19
_WASM_NAME = "pyodide.asm.wasm"
_TRACE_SCRIPT = Path(__file__).with_name("trace_imports.py")
# A page gets only those files of these packages that its own labs open.
_LAB_PACKAGES = ("labs", "charts", "experiments", "models", "data")
_OPTIONAL_PACKS = ("lesson", "your-data", "worker")
_MAX_CACHED_VERSIONS = 4
_UNPACKED_NAMES = {"sitegen", "cli", "__pycache__"}  # changing them changes no pack
_PYSCRIPT_PLUGINS = "codemirror deprecations-manager donkey error py-editor py-game py-terminal"
PYSCRIPT_CONFIG = {
    "interpreter": "https://engine.invalid/pyodide.mjs",
    "plugins": [f"!{name}" for name in _PYSCRIPT_PLUGINS.split()],
}


class Packs(NamedTuple):
    """The packs that the loader knows by name, and the parts that only some pages load."""

    shared: dict[str, Any]
    lab_parts: dict[str, Parts]  # by the lab's name
    all_lab_parts: Parts  # the same files, each once
    worker_files: list[str]  # of every part that the worker may ask for

    def get_page_packs(self, lab_names: set[str], *optional_names: str) -> dict[str, Any]:
        """Return the loader's list for a page with `lab_names`, and some of `_OPTIONAL_PACKS`."""
        own_parts = [part for name in sorted(lab_names) for part in self.lab_parts[name]]
        parts = min(own_parts, self.all_lab_parts, key=lambda ps: sum(p["bytes"] for p in ps))
        names = self.shared.keys() - {*_OPTIONAL_PACKS} | {*optional_names}
        packs = {name: self.shared[name] for name in sorted(names)}
        return packs | {"labs": self.shared["labs"] + parts}


def _iter_archives(files: Mapping[str, bytes]) -> Iterator[bytes]:
    """Split `files` into archives of about `_PART_BYTES`, and yield each.

    An archive is the length of its index in 4 bytes, the index as JSON, and the files' contents.
    """
    parts: list[dict[str, bytes]] = [{}]
    for path, content in files.items():
        if sum(map(len, parts[-1].values())) > _PART_BYTES:
            parts.append({})
        parts[-1][path] = content
    for part in parts:
        index = json.dumps([[path, len(content)] for path, content in part.items()]).encode()
        yield b"".join([len(index).to_bytes(4), index, *part.values()])


def write_parts(
    assets: AssetWriter, name: str, files: Mapping[str, bytes], codec: Codec = "gzip"
) -> Parts:
    """Write `files` as one script asset per compressed archive, and return those parts."""
    parts = []
    for archive in _iter_archives(files):
        compressed = _compress_archive(archive, codec)
        script = b'biasvariance.receivePart("' + base64.b64encode(compressed) + b'");\n'
        file_name = Path(assets.add(f"{name}.js", script)).name
        parts.append({"file": file_name, "bytes": len(compressed), "codec": codec})
    return parts


def _compress_archive(archive: bytes, codec: Codec) -> bytes:
    """Return `archive` compressed with `codec`. Large results are cached."""

    def compress() -> bytes:
        if codec == "gzip":
            return bytes(deflate.gzip_compress(archive, _GZIP_LEVEL))
        return zstandard.ZstdCompressor(_ZSTD_LEVEL, write_checksum=True).compress(archive)

    def write_compressed(directory: Path) -> None:
        (directory / codec).write_bytes(compress())

    if len(archive) < _PART_BYTES / 2:  # fast enough without the cache
        return compress()
    entry_name = f"{codec}/{compute_digest(archive)[:16]}"
    return (get_or_create_cache_directory(entry_name, write_compressed) / codec).read_bytes()


class _PackWriter:
    """Writes each of `files`, which maps paths in the browser to paths on disk, into one group."""

    def __init__(self, assets: AssetWriter, files: Mapping[str, Path]) -> None:
        self._assets = assets
        self._files = files
        self._groups: list[tuple[set[str], Parts]] = []

    def select_paths(self, prefixes: Iterable[str]) -> set[str]:
        """Return the paths that start with one of `prefixes`, relative to site-packages."""
        absolute_prefixes = tuple(f"{runtime.SITE_PACKAGES}/{prefix}" for prefix in prefixes)
        return {path for path in self._files if path.startswith(absolute_prefixes)}

    def read_files(self, paths: set[str]) -> dict[str, bytes]:
        """Return the content of each of `paths` that is a file."""
        return {path: file.read_bytes() for path, file in self._files.items() if path in paths}

    def write_group(
        self,
        name: str,
        paths: set[str],
        extra_files: Mapping[str, bytes] | None = None,
        codec: Codec = "gzip",
    ) -> Parts:
        """Write those of `paths` that no earlier group has, and return the group's parts."""
        paths = paths.difference(*(group_paths for group_paths, _ in self._groups))
        contents = {**(extra_files or {}), **self.read_files(paths)}
        parts = write_parts(self._assets, name, contents, codec) if contents else []
        self._groups.append((set(contents), parts))
        return parts

    def get_parts(self, paths: set[str]) -> Parts:
        """Return the parts of every group that has one of `paths`."""
        return [
            part for group_paths, parts in self._groups if group_paths & paths for part in parts
        ]


def _write_startup_packs(writer: _PackWriter, traced_paths: set[str]) -> dict[str, Parts]:
    """Write the packs that every page loads, given the paths that the labs open."""
    paths = {path for path in traced_paths if ".dist-info/" not in path}
    standard_library = paths - writer.select_paths([""])
    engine_paths = standard_library | writer.select_paths(["pyscript/"])
    return {
        "engine": writer.write_group("engine", engine_paths, engine.collect_engine_files()),
        "labs": writer.write_group(
            "labs", paths & writer.select_paths(["numpy/", "biasvariance/"])
        ),
        "charts": writer.write_group("charts", paths),
    }


def _write_library_packs(
    writer: _PackWriter, all_paths: set[str], export_paths: set[str]
) -> dict[str, Parts]:
    """Write the remaining files, grouped by distribution, and return the worker's packs."""
    top_level_names = {
        distribution: runtime.list_top_level_names(wheel)
        for distribution, wheel in runtime.fetch_wheels().items()
        if distribution != "numpy"
    }
    paths = {
        distribution: writer.select_paths(names) for distribution, names in top_level_names.items()
    }
    paths["python"] = all_paths.difference(*paths.values())
    for distribution in sorted(paths):
        writer.write_group("exports", paths[distribution] & export_paths)
        writer.write_group(distribution, paths[distribution], codec="zstd")
    engine_parts = writer.get_parts({"pyodide.mjs"})
    packs = {
        "engine": engine_parts,
        "python": [part for part in writer.get_parts(paths["python"]) if part not in engine_parts],
    }
    for distribution, names in top_level_names.items():
        dependencies = runtime.resolve_dependencies(distribution) & paths.keys()
        parts = writer.get_parts(set().union(*(paths[name] for name in dependencies)))
        for module in (name.removesuffix(".pyc") for name in sorted(names)):
            if module.isidentifier():
                packs[module] = parts
    return packs


def _write_packs(assets: AssetWriter, temp_directory: Path) -> Packs:
    """Write every pack to `assets`, and return the list of the pages' packs."""
    app_directory = temp_directory / "app"
    runtime.compile_app(app_directory)
    files = runtime.list_files(runtime.build_library_tree(), runtime.LIBRARY)
    files |= runtime.list_files(app_directory, runtime.APP)
    writer = _PackWriter(assets, files)
    trace_source = _TRACE_SCRIPT.read_text("utf-8")

    def run_trace(name: str) -> dict[str, set[str]]:
        return runtime.trace_opened_files(f"{trace_source}\ntrace_{name}()", app_directory)

    paths_by_lab = run_trace("labs")
    initial_paths = paths_by_lab.pop("")
    lab_paths = initial_paths.union(*paths_by_lab.values())
    lab_only_paths = writer.select_paths(f"biasvariance/{name}/" for name in _LAB_PACKAGES)
    lab_only_paths &= lab_paths - initial_paths - set.intersection(*paths_by_lab.values())
    shared_paths = lab_paths - lab_only_paths
    export_paths = run_trace("exports")[""] - lab_paths
    lesson_paths = run_trace("lesson")[""] - shared_paths
    your_data_paths = run_trace("your_data")[""] - shared_paths

    page_packs = _write_startup_packs(writer, shared_paths)
    lab_parts = {
        name: write_parts(assets, "labs", writer.read_files(paths & lab_only_paths))
        for name, paths in paths_by_lab.items()
    }
    all_lab_parts = writer.write_group("labs", lab_only_paths)
    writer.write_group("your-data", your_data_paths)
    worker_packs = _write_library_packs(writer, set(files), export_paths)
    worker_script = join_scripts("runtime", "worker")
    worker_script += f"biasvariance.packs = {json.dumps(worker_packs, sort_keys=True)};".encode()
    shared_packs = {
        "pyodide": downloads.PYODIDE.version,
        **page_packs,
        "wasm": write_parts(assets, "wasm", {_WASM_NAME: engine.read_pyodide_file(_WASM_NAME)}),
        "exports": writer.get_parts(export_paths),
        "lesson": write_parts(assets, "lesson", writer.read_files(lesson_paths)),
        "your-data": writer.get_parts(your_data_paths),
        "worker": write_parts(assets, "worker", {"worker.js": worker_script}),
    }
    worker_files = sorted({part["file"] for parts in worker_packs.values() for part in parts})
    return Packs(shared_packs, lab_parts, all_lab_parts, worker_files)


@functools.cache
def get_or_build_packs() -> tuple[Packs, Path]:
    """Return the packs and their directory in the cache. They depend on no lesson."""

    def write_files(directory: Path) -> None:
        print("Packing Python for the browser (once for each version)", flush=True)
        with tempfile.TemporaryDirectory() as temp_name:
            packs = _write_packs(AssetWriter(directory), Path(temp_name))
        (directory / "packs.json").write_text(json.dumps(packs), "utf-8")

    source_paths = [
        path
        for path in sorted(PACKAGE_DIRECTORY.rglob("*"))
        if path.is_file() and not _UNPACKED_NAMES & {*path.relative_to(PACKAGE_DIRECTORY).parts}
    ]
    digest = compute_digest(
        join_scripts("runtime", "worker"),
        *(path.relative_to(PACKAGE_DIRECTORY).as_posix() for path in source_paths),
        *(path.read_bytes() for path in source_paths),
    )
    directory = get_or_create_cache_directory(f"packs/{digest[:16]}", write_files)
    prune_cache_entries(directory.parent, _MAX_CACHED_VERSIONS)
    return Packs(*json.loads((directory / "packs.json").read_bytes())), directory / "assets"
