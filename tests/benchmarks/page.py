"""Times the site against a stock PyScript page, in one run. It reads dist/, so build first.

python -m tests.benchmarks.page [start] [answer] [sliders] [labs] [worker]
"""

import contextlib
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import NamedTuple

from playwright.sync_api import Error, expect, sync_playwright

from biasvariance import labs
from biasvariance.bundler import downloads
from biasvariance.labs.shared.families import FAMILY_DEFAULTS
from tests.browser.driver import (
    STARTUP_TIMEOUT_MS,
    GzipRequestHandler,
    launch_chromium,
    read_gzipped,
    serve_directory,
    start_cell,
    wait_for_runtime,
)

BENCHMARK_DIRECTORY = Path(__file__).parent
DIST_DIRECTORY = BENCHMARK_DIRECTORY.parents[1] / "dist"
LAB_PAGE_PATH = "site/decomposition.html"
STOCK_PAGE_PATH = "stock/index.html"
PAGE_PATHS = {"stock": STOCK_PAGE_PATH, "decomposition": LAB_PAGE_PATH}  # by lab name
VISITS = ("cold", "second visit")
DEGREES = [*range(4, 21), 2, 1, 0, 3]
SLIDER_CASES = {  # the control, its values, and whether new data precedes each
    "degree, first visits": ("degree", DEGREES, False),
    "degree, again": ("degree", DEGREES, False),
    "n, from 12 to 500": ("n", [12, 20, 45, 70, 110, 160, 230, 310, 400, 500, 30], False),
    "degree, nothing drawn ahead": ("degree", DEGREES, True),
}
SLIDER_RUN_COUNT = 5
WORKER_RUN_COUNT = 3
IMPORTED_MODULES = ("numpy", "matplotlib.pyplot", "pandas", "sklearn.linear_model")
LIBRARY_IMPORTS = "import pandas, sklearn.ensemble, sklearn.linear_model"


class PageLoad(NamedTuple):
    seconds: float  # from navigation until the first lab settles
    megabytes: float  # of the gzipped responses, including those from the cache


def assemble_site(root_directory, *extra_packages):
    """Copy the built site and the stock page, with its wheels, into `root_directory`."""
    shutil.copytree(DIST_DIRECTORY, root_directory / "site")
    shutil.copytree(
        downloads.fetch_npm_package(downloads.PYSCRIPT) / "dist", root_directory / "stock/pyscript"
    )
    shutil.copytree(
        downloads.fetch_npm_package(downloads.PYODIDE), root_directory / "stock/pyodide"
    )
    for wheel in downloads.fetch_pyodide_wheels(
        ["numpy", "matplotlib", "micropip", *extra_packages]
    ).values():
        shutil.copy(wheel, root_directory / "stock/pyodide")
    shutil.copy(BENCHMARK_DIRECTORY / "stock.html", root_directory / STOCK_PAGE_PATH)
    for path in root_directory.rglob("*"):
        if path.is_file() and path.suffix != ".map":
            read_gzipped(str(path))  # fills the cache, so that no timing includes compression


def print_row(*cells):
    """Print a row of a Markdown table, with numbers rounded to one decimal place."""
    texts = [f"{cell:,.1f}" if isinstance(cell, int | float) else cell for cell in cells]
    print(f"| {' | '.join(texts)} |", flush=True)


def print_table_header(*header):
    print()
    print_row(*header)
    print_row(*("---" for _ in header))


def print_comparison(label, stock_value, lab_value):
    """Print a row with both pages' values and their ratio."""
    print_row(label, stock_value, lab_value, stock_value / lab_value)


def compute_median(timings, key):
    """Return the median of the field `key` in `timings`, the results of `timeInput`."""
    return median(timing[key] for timing in timings)


def read_transferred_megabytes(page):
    """Return the megabytes that `page` has received from the server, not from the cache.

    This includes the worker's packs, because the page downloads them.
    """
    sizes = page.evaluate("performance.getEntries().map((entry) => entry.transferSize ?? 0)")
    return sum(sizes) / 1e6


def iter_lab_states():
    """Yield (label, lab, URL fragment) for each lab, and for each model of the decomposition."""
    for name in labs.LAB_NAMES:
        lab_class = labs.load_lab_class(name)
        if name == "decomposition":
            for model in FAMILY_DEFAULTS:
                yield f"{name}: {model}", lab_class({"model": model}), f"model={model}"
        else:
            yield name, lab_class(), "seed=1"


class PageBenchmark:
    """Measures the pages of `assemble_site`, served at `url`, and prints Markdown tables."""

    def __init__(self, playwright, url):
        self.playwright = playwright
        self.url = url

    @contextlib.contextmanager
    def open_page(self, pixel_ratio=1, megabits_per_second=None, cpu_slowdown=1):
        """Yield a page in a new browser with an empty disk cache and the given throttling."""
        with tempfile.TemporaryDirectory() as profile_directory:
            context = launch_chromium(
                self.playwright,
                profile_directory=profile_directory,
                viewport={"width": 1280, "height": 720},
                device_scale_factor=pixel_ratio,
            )
            context.add_init_script(path=BENCHMARK_DIRECTORY / "timing.js")
            page = context.pages[0]
            cdp_session = context.new_cdp_session(page)
            cdp_session.send("Emulation.setCPUThrottlingRate", {"rate": cpu_slowdown})
            if megabits_per_second:
                throughputs = dict.fromkeys(
                    ("downloadThroughput", "uploadThroughput"), megabits_per_second * 1e6 / 8
                )
                cdp_session.send("Network.enable")
                cdp_session.send(
                    "Network.emulateNetworkConditions",
                    {"offline": False, "latency": 20, **throughputs},
                )
            with contextlib.closing(context):
                yield page

    def load_page(self, page, page_path):
        """Navigate to `page_path`, wait until its first lab settles, and return a `PageLoad`."""
        page.goto("about:blank")
        page.goto(f"{self.url}/{page_path}", wait_until="commit")
        seconds = page.evaluate("firstSettled") / 1000
        sizes = page.evaluate("performance.getEntries().map((entry) => entry.encodedBodySize ?? 0)")
        return PageLoad(seconds, sum(sizes) / 1e6)

    def _visit_page(self, page_path, throttling, retry_count=3):
        """Return a `PageLoad` by visit. Stock Pyodide can crash its tab, so it alone is retried."""
        try:
            with self.open_page(**throttling) as page:
                return {visit: self.load_page(page, page_path) for visit in VISITS}
        except Error as error:
            if page_path != STOCK_PAGE_PATH or not retry_count:
                raise
            print(f"{page_path}: {error.message}", file=sys.stderr)
            return self._visit_page(page_path, throttling, retry_count - 1)

    def measure_start(self):
        """Print the start-up times of a cold and a second visit, and the download sizes."""
        print_table_header("Navigation to settled", "Stock, s", "Ours, s", "Ratio")
        conditions = {
            "loopback": {},
            "10 Mbit/s": {"megabits_per_second": 10},
            "processor 4x slower": {"cpu_slowdown": 4},
        }
        # A warm-up, so that neither page's time includes the browser's first launch.
        with self.open_page() as page:
            self.load_page(page, STOCK_PAGE_PATH)
        for name, throttling in conditions.items():
            loads = defaultdict(list)  # by (page path, visit)
            for _ in range(1 if throttling else 9):
                for page_path in PAGE_PATHS.values():
                    for visit, load in self._visit_page(page_path, throttling).items():
                        loads[page_path, visit].append(load)
            for visit in VISITS:
                stock_seconds = median(load.seconds for load in loads[STOCK_PAGE_PATH, visit])
                lab_seconds = median(load.seconds for load in loads[LAB_PAGE_PATH, visit])
                print_comparison(f"{name}, {visit}", stock_seconds, lab_seconds)
        print_comparison(
            "Download, MB gzipped",
            loads[STOCK_PAGE_PATH, "cold"][0].megabytes,
            loads[LAB_PAGE_PATH, "cold"][0].megabytes,
        )

    def measure_first_answer(self):
        """Print the time to the main slider's first answer, and what its frames cost Python."""
        print_table_header("At 10 Mbit/s, cold", "Stock or without frames, s", "Ours, s", "Ratio")
        answer_seconds, settled_seconds = defaultdict(list), defaultdict(list)
        for _ in range(WORKER_RUN_COUNT):
            for page_path in PAGE_PATHS.values():
                with self.open_page(megabits_per_second=10) as page:
                    page.goto(f"{self.url}/{page_path}", wait_until="commit")
                    answer_seconds[page_path].append(page.evaluate("timeFirstAnswer()") / 1000)
            for fragment in ("#fits=19", ""):  # a link with other settings loads no frames
                with self.open_page(megabits_per_second=10) as page:
                    load = self.load_page(page, LAB_PAGE_PATH + fragment)
                    settled_seconds[fragment].append(load.seconds)
        for label, seconds in (("First answer", answer_seconds), ("Settled", settled_seconds)):
            peer, ours = map(median, seconds.values())
            print_row(label, f"{peer:.2f}", f"{ours:.2f}", f"{peer / ours:.2f}")

    def time_inputs(self, page, lab_name, control_name, values):
        """Set a control to each of `values`, and return the results of timing.js's `timeInput`."""
        selector = f'[data-lab="{lab_name}"] :is(input, select)[name="{control_name}"]'
        return [
            page.evaluate("(args) => timeInput(...args)", [selector, str(value)])
            for value in values
        ]

    def _time_slider_case(self, page, lab_name, control_name, values, draws_new_data):
        """Return the median milliseconds from an input to the settled state, over `values`."""
        timings = []
        for seed, value in enumerate(values, 2):
            if draws_new_data and lab_name != "stock":  # the lab then has nothing prerendered
                self.time_inputs(page, lab_name, "seed", [seed])
            timings += self.time_inputs(page, lab_name, control_name, [value])
        return compute_median(timings, "settled")

    def _time_slider_cases(self, pixel_ratio, retry_count=3):
        """Return (stock, ours) in milliseconds for each of `SLIDER_CASES`, on two new pages.

        The host's speed drifts within seconds, so the two pages take turns at each case.
        """
        with self.open_page(pixel_ratio) as stock_page, self.open_page(pixel_ratio) as page:
            try:
                self.load_page(stock_page, STOCK_PAGE_PATH)
            except Error:  # as in `_visit_page`
                if not retry_count:
                    raise
                return self._time_slider_cases(pixel_ratio, retry_count - 1)
            self.load_page(page, LAB_PAGE_PATH)
            pairs = []
            for case in SLIDER_CASES.values():
                lab_ms = self._time_slider_case(page, "decomposition", *case)
                page.wait_for_timeout(1000)  # its prerendering must not slow the stock page
                pairs.append((self._time_slider_case(stock_page, "stock", *case), lab_ms))
            return pairs

    def measure_sliders(self):
        """Print the time from an input to the settled state, for both pages."""
        print_table_header("Input to settled, median", "Stock, ms", "Ours, ms", "Ratio", "Range")
        for pixel_ratio in (1, 2):
            runs = [self._time_slider_cases(pixel_ratio) for _ in range(SLIDER_RUN_COUNT)]
            for label, *pairs in zip(SLIDER_CASES, *runs, strict=True):
                ratios = [stock_ms / lab_ms for stock_ms, lab_ms in pairs]
                print_row(
                    f"{label}, pixel ratio {pixel_ratio}",
                    *map(median, zip(*pairs, strict=True)),
                    median(ratios),
                    f"{min(ratios):.1f} to {max(ratios):.1f}",
                )

    def _time_slider_range(self, page, lab, setting, position_count):
        """Time `position_count` evenly spaced slider positions, and then the initial value."""
        slider_values = setting.get_slider_values(lab)
        values = dict.fromkeys(
            slider_values[round(i * (len(slider_values) - 1) / (position_count - 1))]
            for i in range(position_count)
        )
        texts = [
            setting.format_control_value(value) for value in (*values, lab.values[setting.name])
        ]
        return self.time_inputs(page, lab.name, setting.name, texts)

    def measure_labs(self):
        """Print each lab's times for its main slider and for a new seed."""
        print_table_header(
            "Main slider",
            "First visits, ms",
            "Again, ms",
            "New data: first paint, ms",
            "settled, ms",
            "in stock redraws",
            "longest task, ms",
        )
        with self.open_page() as page:
            self.load_page(page, STOCK_PAGE_PATH)
            stock_timings = self.time_inputs(page, "stock", "degree", [*range(4, 21)] * 2)
            stock_ms = compute_median(stock_timings, "settled")
            print_row("stock", stock_ms)
            for label, lab, fragment in iter_lab_states():
                self.load_page(page, f"site/{lab.name}.html#{fragment}")
                first_ms, again_ms = (
                    compute_median(
                        self._time_slider_range(page, lab, lab.main_slider, 15), "settled"
                    )
                    for _ in range(2)
                )
                seed_timings = self.time_inputs(page, lab.name, "seed", [2, 3, 4])
                print_row(
                    label,
                    first_ms,
                    again_ms,
                    compute_median(seed_timings, "firstPaint"),
                    compute_median(seed_timings, "settled"),
                    compute_median(seed_timings, "settled") / stock_ms,
                    max(timing["longestTask"] for timing in seed_timings),
                )

    def _time_cold_cell(self, code):
        """Run `code` in a cell on a cold visit to the lesson, and again after a Stop.

        Return the seconds from Run to the output, the megabytes downloaded in that time, and the
        seconds from stopping an endless loop to the second output.
        """
        with self.open_page() as page:
            self.load_page(page, "site/index.html")
            wait_for_runtime(page).wait_for_timeout(1000)  # idle time for the lab's prerendering
            initial_megabytes = read_transferred_megabytes(page)
            run_ms = page.evaluate("(code) => timeCell(code)", code)
            megabytes = read_transferred_megabytes(page) - initial_megabytes
            cell = page.locator("[data-cell]").first
            start_cell(cell, "print('started')\nwhile True: pass")
            expect(cell.locator("output")).to_have_text("started", timeout=STARTUP_TIMEOUT_MS)
            restart_ms = page.evaluate("(code) => timeCell(code, { shouldStop: true })", code)
        return run_ms / 1000, megabytes, restart_ms / 1000

    def _time_stock_worker(self):
        """Return the seconds and the megabytes of stock Pyodide's import of the same libraries."""
        with self.open_page() as page:
            page.goto(f"{self.url}/stock/pyodide/package.json")
            milliseconds = page.evaluate("(code) => timeStockPyodide(code)", LIBRARY_IMPORTS)
            return milliseconds / 1000, read_transferred_megabytes(page)

    def _time_cold_diagnosis(self):
        """Return the seconds and the megabytes until your-data has diagnosed its sample."""
        with self.open_page() as page:
            seconds = self.load_page(page, "site/your-data.html").seconds
            return seconds, read_transferred_megabytes(page)

    def measure_worker(self):
        """Print the median times and download sizes of the worker's first use on a cold visit."""
        with self.open_page() as page:  # a warm-up, as in `measure_start`
            self.load_page(page, LAB_PAGE_PATH)
        print_table_header(
            "First cell", "Run to output, s", "Download, MB gzipped", "Stop to next output, s"
        )
        for module_name in IMPORTED_MODULES:
            code = f"import {module_name}"
            runs = [self._time_cold_cell(code) for _ in range(WORKER_RUN_COUNT)]
            print_row(f"`{code}`", *map(median, zip(*runs, strict=True)))
        print_table_header("pandas and scikit-learn", "Stock Pyodide", "Our worker", "Ratio")
        runs = [
            (*self._time_stock_worker(), *self._time_cold_cell(LIBRARY_IMPORTS))
            for _ in range(WORKER_RUN_COUNT)
        ]
        stock_seconds, stock_megabytes, seconds, megabytes, _ = map(median, zip(*runs, strict=True))
        print_comparison("Ready, s", stock_seconds, seconds)
        print_comparison("Download, MB gzipped", stock_megabytes, megabytes)
        print_table_header("Page", "Navigation to settled, s", "Download, MB gzipped")
        runs = [self._time_cold_diagnosis() for _ in range(WORKER_RUN_COUNT)]
        print_row("your-data", *map(median, zip(*runs, strict=True)))


SECTIONS = {
    "start": PageBenchmark.measure_start,
    "answer": PageBenchmark.measure_first_answer,
    "sliders": PageBenchmark.measure_sliders,
    "labs": PageBenchmark.measure_labs,
    "worker": PageBenchmark.measure_worker,
}


def main(section_names):
    with tempfile.TemporaryDirectory() as root_directory, sync_playwright() as playwright:
        assemble_site(Path(root_directory), "pandas", "scikit-learn")
        with serve_directory(root_directory, GzipRequestHandler) as url:
            for section_name in section_names or SECTIONS:
                SECTIONS[section_name](PageBenchmark(playwright, url))


if __name__ == "__main__":
    main(sys.argv[1:])
