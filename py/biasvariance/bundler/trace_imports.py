"""The script that the build runs in Pyodide under Node. The files that it opens are packed.

The bundler is not in the browser's file system, so this file is passed as source text.
"""

import pkgutil
import sys
from collections.abc import Iterator
from importlib import import_module

import js

from biasvariance import browser
from biasvariance.browser.lazy_imports import resolve_deferred_imports
from biasvariance.browser.matplotlib_setup import get_page_theme
from biasvariance.figures.painter import measure_text_width
from biasvariance.figures.panel import Panel
from biasvariance.framework.lab import Lab
from biasvariance.framework.session import Session
from biasvariance.framework.settings import ChoiceSetting
from biasvariance.labs import LAB_NAMES, load_lab_class

# PyScript's own Python can be imported only in a page, so what it imports is listed here.
_PYSCRIPT_IMPORTS = "asyncio base64 html inspect io json pathlib pyodide.code pyodide.ffi.wrappers"


def _iter_lab_variants(lab_class: type[Lab]) -> Iterator[Lab]:
    """Yield the default lab, and one for each preset, action and option of a choice setting."""
    lab = lab_class()
    yield lab
    yield from (lab_class(preset.values) for preset in lab_class.presets)
    yield from (lab.with_changes(action.get_changes(lab)) for action in lab_class.actions)
    for name, setting in lab_class.settings.items():
        if isinstance(setting, ChoiceSetting):
            yield from (lab.with_changes({name: option}) for option in setting.options)


def _unload_modules(names: set[str]) -> None:
    """Remove the modules `names` from their packages, so that an import opens their files again."""
    for name in sorted(names, reverse=True):
        package_name, _, attribute = name.rpartition(".")
        vars(sys.modules[package_name]).pop(attribute, None)
        del sys.modules[name]


def trace_labs() -> None:
    """Open the files that every page needs, and then each lab's, in a section of its name."""
    for name in _PYSCRIPT_IMPORTS.split():
        import_module(name)
    import_module("compression.zstd")  # the worker decodes its own packs with it
    for module in pkgutil.iter_modules(browser.__path__, "biasvariance.browser."):
        if not module.name.endswith(".worker_client"):
            import_module(module.name)
    import_module("biasvariance.data.spreadsheet").to_csv([["text", 1.0]])
    measure_text_width("☃", get_page_theme(dark=False))  # not in the font
    shared_modules = set(sys.modules)
    for name in LAB_NAMES:
        js.startTraceSection(name)
        session = Session()
        panel = Panel(300, 300, 1, get_page_theme(dark=False))
        for lab in _iter_lab_variants(load_lab_class(name)):
            for chart in session.build_view(lab).charts:
                panel.draw(chart)
        session.run_to_completion(load_lab_class(name)())
        lab_modules = sys.modules.keys() - shared_modules
        _unload_modules({module for module in lab_modules if module.startswith("biasvariance.")})


def trace_lesson() -> None:
    """Open the files that the lesson needs on the main thread, besides those of its labs."""
    from biasvariance.lesson import cases, practice

    import_module("biasvariance.browser.lesson.article")
    panel = Panel(300, 300, 1, get_page_theme(dark=False))
    for case in map(cases.draw_case, range(6)):
        panel.draw(practice.make_learning_chart(case))
        for fix in cases.FIXES:
            panel.draw(practice.make_fix_chart(case, fix))


def trace_exports() -> None:
    """Open the files that SVG export needs."""
    from matplotlib import font_manager

    from biasvariance.browser.exports import render_svg

    resolve_deferred_imports()
    # A Figure only checks that its default font exists, and rebuilds the font cache if it does not.
    font_manager.get_font(font_manager.findfont("DejaVu Sans"))

    for name in LAB_NAMES:
        for chart in Session().build_view(load_lab_class(name)()).charts:
            render_svg(chart)


def trace_your_data() -> None:
    """Open the files that the `your-data` page needs on the main thread."""
    import_module("biasvariance.browser.your_data.app")
    from biasvariance.browser.your_data.file_input import TableSource
    from biasvariance.data.samples import SAMPLES

    for name in SAMPLES:
        TableSource.from_sample(name)
