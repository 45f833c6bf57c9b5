"""Finds the longest task, and the slowest action, after start-up. It reads dist/, so build first.

python -m tests.benchmarks.long_tasks [labs] [heaviest] [lesson] [cells] [tables]
"""

import io
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import expect, sync_playwright

from biasvariance import labs
from biasvariance.framework import links
from biasvariance.framework.settings import ChoiceSetting, NumericSetting
from tests.benchmarks.page import DIST_DIRECTORY, iter_lab_states, print_row, print_table_header
from tests.benchmarks.your_data import make_csv_file
from tests.browser.driver import STARTUP_TIMEOUT_MS, LabDriver, launch_chromium

MIN_TASK_MS = 50  # the browser reports no shorter task
# `takeLongestTask` returns the longest duration since its last call, or 0 if none was reported.
OBSERVE_LONG_TASKS_SCRIPT = """() => {
    const tasks = [];
    new PerformanceObserver((list) => tasks.push(...list.getEntries()))
        .observe({ type: "longtask" });
    window.takeLongestTask = async () => {
        await new Promise((resolve) => setTimeout(resolve, 60));
        return Math.max(0, ...tasks.splice(0).map((task) => task.duration));
    };
}"""
# Playwright's own `fill` and `get_by_role` would add tasks to the main thread.
START_CELL_SCRIPT = """(cell, code) => {
    cell.querySelector("textarea").value = code;
    cell.querySelector("[data-run]").click();
}"""
OPEN_LINK_SCRIPT = """(fragment) => new Promise((resolve) => {
    addEventListener("hashchange", () => resolve(), { once: true });
    location.hash = `${fragment}&seed=2`;
})"""
IS_IDLE_SCRIPT = "() => !document.querySelector('[data-state=running]')"
ENDLESS_PRINT_CODE = "import itertools\nfor index in itertools.count(): print('line', index)"


class LongTaskMonitor:
    """Opens a page of the built site, and tracks its longest task and the action that caused it."""

    def __init__(self, page, relative_url, lab_name):
        page.goto("about:blank")
        page.goto(f"{DIST_DIRECTORY.as_uri()}/{relative_url}")
        self.page = page
        self.lab = LabDriver(page, lab_name).wait_until_settled()
        self.longest_task = (0, "")  # (milliseconds, action)
        self.slowest_action = (0, "")  # (seconds until nothing is running, action)
        page.evaluate(OBSERVE_LONG_TASKS_SCRIPT)

    def discard_tasks(self):
        """Exclude the tasks since the last recorded action."""
        self.page.evaluate("takeLongestTask()")

    def record_tasks(self, action):
        """Attribute the tasks since the last recorded action to `action`."""
        duration_ms = self.page.evaluate("takeLongestTask()")
        self.longest_task = max(self.longest_task, (duration_ms, action))

    def record_action(self, action):
        """Wait until nothing is running, and attribute the new tasks to `action`."""
        start_time = time.perf_counter()
        self.page.wait_for_function(IS_IDLE_SCRIPT, timeout=400_000)
        self.slowest_action = max(self.slowest_action, (time.perf_counter() - start_time, action))
        self.record_tasks(action)

    def set_controls(self, **values):
        """Set the lab's named controls, and record that as one action."""
        self.lab.dispatch_input(**values)
        self.record_action(", ".join(f"{name} = {value}" for name, value in values.items()))

    def click(self, selector, action):
        """Click the first element that matches `selector`, and record that as `action`."""
        self.page.locator(selector).first.evaluate("(element) => element.click()")
        self.record_action(action)

    def download_file(self, handler):
        """Click the button whose `data-do` is `handler`, and wait until its download starts."""
        with self.page.expect_download(timeout=60_000):
            self.page.locator(f"[data-do={handler}]").evaluate("(element) => element.click()")

    def print_result(self, label):
        """Print the longest task and the slowest action since the last call as the row `label`."""
        duration_ms, action = self.longest_task
        if duration_ms > MIN_TASK_MS:
            print_row(label, f"{duration_ms:.0f}", action, *self.slowest_action)
        else:
            print_row(label, f"under {MIN_TASK_MS}", "", *self.slowest_action)
        self.longest_task = self.slowest_action = (0, "")


def is_slider(setting):
    return isinstance(setting, NumericSetting) and not setting.is_text_input


def list_test_values(lab, setting):
    """Return a slider's limits or a choice's options, followed by the value to restore."""
    if is_slider(setting):
        slider_values = setting.get_slider_values(lab)
        return [slider_values[0], slider_values[-1], lab.values[setting.name]]
    if isinstance(setting, ChoiceSetting) and setting.name != "model":
        return [*setting.options, lab.values[setting.name]]
    return []


def measure_labs(page):
    """Use every control, dialog, export and preset of each lab."""
    for label, lab, fragment in iter_lab_states():
        monitor = LongTaskMonitor(page, f"{lab.name}.html#{fragment}", lab.name)
        visible_settings = [
            setting
            for setting in lab.settings.values()
            if setting.is_visible(lab) and setting.placement != "link"
        ]
        for setting in visible_settings:
            for value in list_test_values(lab, setting):
                monitor.set_controls(**{setting.name: setting.format_control_value(value)})
        for tool in ("table", "share", "export"):
            monitor.click(f"[data-tool={tool}]", tool)
        monitor.download_file("svg-1")
        monitor.discard_tasks()  # the first export loads an optional pack
        for handler in ("png-1", "svg-1", "csv-1", "png-2", "svg-2"):
            monitor.download_file(handler)
            monitor.record_action(f"export {handler[:3].upper()}")
        monitor.click("[data-do=close]", "close")
        for index, preset in enumerate(lab.presets):
            monitor.click(f"[data-preset='{index}']", preset.label)
        monitor.print_result(label)


def maximize_sliders(lab):
    """Return `lab` with every slider that affects the work at its most costly value."""
    for setting in lab.settings.values():
        if is_slider(setting) and setting.is_visible(lab) and setting.name != "learning_rate":
            position = 0 if setting.name == "alpha" else -1
            lab = lab.with_changes({setting.name: setting.get_slider_values(lab)[position]})
    return lab


def measure_heaviest(page):
    """Open a link to the most costly sliders, for each lab, model, mode and swept parameter."""
    for name in labs.LAB_NAMES:
        lab_class = labs.load_lab_class(name)
        monitor = LongTaskMonitor(page, f"{name}.html", name)
        names = sorted(lab_class.settings.keys() & {"along", "mode", "model"})
        for options in product(*(lab_class.settings[name].options for name in names)):
            lab = maximize_sliders(lab_class(dict(zip(names, options, strict=True))))
            page.evaluate(OPEN_LINK_SCRIPT, links.serialize_fragment(lab))
            monitor.record_action(", ".join(options))
            if name == "decomposition":
                monitor.print_result(f"{name}: {options[0]}")
        if name != "decomposition":
            monitor.print_result(name)


def measure_lesson(page):
    """Scroll through the lesson, and use its links, theme switch and practice cases."""
    monitor = LongTaskMonitor(page, "index.html", labs.LAB_NAMES[0])
    for top in range(0, page.evaluate("document.body.scrollHeight"), 600):
        page.evaluate("(top) => scrollTo({ top, behavior: 'instant' })", top)
        page.wait_for_timeout(50)
        monitor.record_action(f"scrolling to {top:,} pixels")
    monitor.print_result("The lesson, read through")
    for index in range(page.locator("a[data-sets]").count()):
        monitor.click(f"a[data-sets] >> nth={index}", "a link")
    monitor.click("[data-switch-theme]", "the theme")
    monitor.print_result("Its links and theme")
    for _ in range(20):
        monitor.click("[data-next]", "a new case")
        page.wait_for_selector("[data-practice] :checked", state="detached")
        monitor.click("[name=fix]", "a fix")
    monitor.print_result("Its practice cases")


def measure_cells(page):
    """Run the lesson's first cell, load pandas and scikit-learn, and stop an endless loop."""
    monitor = LongTaskMonitor(page, "index.html", labs.LAB_NAMES[0])
    cell = page.locator("[data-cell]").first
    cell.scroll_into_view_if_needed()
    page.wait_for_timeout(1000)  # idle time for the nearby labs, which `measure_lesson` covers
    monitor.discard_tasks()

    def run_code(code, action):
        cell.evaluate(START_CELL_SCRIPT, code)
        monitor.record_action(action)
        assert cell.get_attribute("data-state") == "settled", cell.locator("output").inner_text()

    run_code(cell.locator("textarea").input_value(), "starting the worker and plotting")
    monitor.print_result("A code cell's first run")
    run_code("import pandas", "loading pandas")
    run_code("import sklearn.linear_model", "loading scikit-learn")
    monitor.print_result("Loading pandas and scikit-learn")

    cell.evaluate(START_CELL_SCRIPT, ENDLESS_PRINT_CODE)
    expect(cell.locator("output")).to_contain_text("line 0", timeout=STARTUP_TIMEOUT_MS)
    page.wait_for_timeout(3000)
    monitor.record_tasks("printing")
    monitor.print_result("An endless loop that prints")
    monitor.click("[data-cell] [data-stop]", "Stop")
    run_code("6 * 7", "restarting the worker")
    monitor.print_result("Stop, and the next run")


def make_random_frame(row_count, column_count):
    """Return `column_count` uniform features, a categorical feature and a target `y`."""
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.random((row_count, column_count)).round(5)).add_prefix("x")
    frame["shop"] = rng.choice(list("abcdefg"), row_count)
    return frame.assign(
        y=(np.sin(6 * frame.x0) + frame.x1 + rng.normal(0, 0.3, row_count)).round(4)
    )


def iter_table_files():
    """Yield (label, content) for tables that are long, wide or in a workbook."""
    yield "100,000 × 20, CSV", make_csv_file(100_000)
    for row_count, column_count in ((1_000_000, 2), (2_000, 298), (3_000, 998)):
        yield (
            f"{row_count:,} × {column_count + 2}, CSV",
            make_random_frame(row_count, column_count).to_csv(index=False).encode(),
        )
    frame = make_random_frame(20_000, 7).assign(name=[f"customer {row}" for row in range(20_000)])
    workbook = io.BytesIO()
    frame.to_excel(workbook, index=False)
    yield "20,000 × 10, xlsx", workbook.getvalue()


def measure_tables(page):
    """Load each table on the your-data page, fit five families and download the results."""
    for label, content in iter_table_files():
        monitor = LongTaskMonitor(page, "your-data.html", "your-data")
        monitor.discard_tasks()
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "table")
            path.write_bytes(content)
            page.set_input_files("[type=file]", path)
            monitor.record_action("reading and diagnosing")
        monitor.set_controls(model="tree", max_depth=16)
        for model in ("polynomial", "ridge", "lasso"):
            monitor.set_controls(model=model)
        monitor.set_controls(model="forest", n_estimators=3)
        monitor.click("[data-do=tables]", "the tables")
        for file_format in ("csv", "report"):
            monitor.download_file(file_format)
            monitor.record_action(f"saving the {file_format}")
        monitor.print_result(label)


SECTIONS = {
    "labs": measure_labs,
    "heaviest": measure_heaviest,
    "lesson": measure_lesson,
    "cells": measure_cells,
    "tables": measure_tables,
}


def main(section_names):
    print_table_header("Where", "Longest task, ms", "On", "Slowest action, s", "On")
    with sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page(viewport={"width": 1280, "height": 720})
        for section_name in section_names or SECTIONS:
            SECTIONS[section_name](page)


if __name__ == "__main__":
    main(sys.argv[1:])
