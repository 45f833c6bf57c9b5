"""Tests the page while Python is loading, and when Python fails to start."""

import re
import shutil
import time

import pytest

from tests.browser.driver import LabDriver, PlainRequestHandler, serve_directory

FILE_NOT_FOUND = "ERR_FILE_NOT_FOUND"
SYNTAX_ERROR = "Invalid or unexpected token"


@pytest.fixture
def site_copy(site, tmp_path):
    """Return a copy of the site that a test may modify, without the largest worker packs."""
    return shutil.copytree(
        site,
        tmp_path / "copy",
        ignore=shutil.ignore_patterns("*.zip", "scipy-*", "scikit-*", "pandas-*"),
    )


def find_pack_part(site_directory, pack_name):
    """Return the path of a part of the pack that the decomposition lab's page loads."""
    html = (site_directory / "decomposition.html").read_text("utf-8")
    return site_directory / "assets" / re.search(rf"{pack_name}-\w+\.js", html)[0]


def wait_for_failure_message(page):
    """Wait for the error state, assert that both prerendered images show, and return the status."""
    page.wait_for_selector("[data-state=error]")
    assert page.locator(".still:visible").count() == 2
    return page.locator(".status").inner_text()


def test_still_shows_and_early_input_is_replayed(page_factory, site):
    pending_routes = []
    with serve_directory(site) as url:
        page = page_factory(
            f"{url}/decomposition.html",
            lambda page: page.route("**/labs-*", lambda route: pending_routes.append(route)),
        )
        lab = LabDriver(page)
        page.wait_for_function("document.querySelector('progress')?.value > 0")
        assert lab.root.get_attribute("data-state") == "loading"
        assert page.locator(".still .plot-area:visible").count() == 2
        initial_box = lab.root.bounding_box()
        lab.dispatch_input(degree=7, n=50)
        lab.root.get_by_role("button", name="New data").click()
        page.wait_for_timeout(300)
        for route in pending_routes:
            route.continue_()
        page.unroute("**/labs-*")
        lab.wait_until_settled()
    values = [lab.get_control(name).input_value() for name in ("degree", "n", "seed")]
    assert values == ["7", "50", "2"]
    assert lab.root.bounding_box() == initial_box


@pytest.mark.parametrize(
    ("page_name", "lab_name", "marker"),
    [
        ("index.html", "overfitting", b"data-deferred"),
        ("decomposition.html", "decomposition", b"Loading Python</span>"),
        ("decomposition.html", "decomposition", b"<body"),
        ("decomposition.html", "decomposition", b"await start_page()"),
    ],
)
def test_python_starts_wherever_the_html_stalls(page_factory, site, page_name, lab_name, marker):
    class StallingRequestHandler(PlainRequestHandler):
        def copyfile(self, source, destination):
            content = source.read()
            if self.path.endswith(".html"):
                index = content.index(marker)
                destination.write(content[:index])
                time.sleep(2)
                content = content[index:]
            destination.write(content)

    with serve_directory(site, StallingRequestHandler) as url:
        lab = LabDriver(page_factory(f"{url}/{page_name}"), lab_name)
        assert lab.wait_until_settled().read_readouts()


@pytest.mark.parametrize("pack_name", ["engine", "wasm", "labs", "charts"])
@pytest.mark.parametrize(
    ("corrupt_file", "expected_message", "console_errors"),
    [
        (lambda path: path.unlink(), "is missing", [FILE_NOT_FOUND]),
        (lambda path: path.write_bytes(path.read_bytes()[:9999]), "cut off", [SYNTAX_ERROR]),
        # Many hosts respond with HTML when a cached page requests a file of an earlier build.
        (
            lambda path: path.write_text("<!doctype html><title>Not here</title>"),
            "damaged",
            ["Unexpected token '<'"],
        ),
        (lambda path: path.write_bytes(path.read_bytes()[:1022] + b'");'), "cut off", []),
    ],
)
def test_error_message_names_missing_or_corrupt_pack(
    page_factory, site_copy, pack_name, corrupt_file, expected_message, console_errors
):
    path = find_pack_part(site_copy, pack_name)
    corrupt_file(path)
    message = wait_for_failure_message(page_factory((site_copy / "decomposition.html").as_uri()))
    page_factory.expect_errors(path.name, *console_errors)
    assert path.name in message
    assert expected_message in message


def test_missing_optional_pack_is_reported_and_can_be_retried(page_factory, site_copy):
    path = find_pack_part(site_copy, "exports")
    moved_path = path.rename(path.with_suffix(".moved"))
    lab = LabDriver(page_factory((site_copy / "decomposition.html").as_uri()))
    lab.wait_until_settled().click_button("Export")
    lab.page.get_by_role("button", name="SVG").first.click()
    lab.page.get_by_text(f"{path.name} is missing").wait_for()
    moved_path.rename(path)
    with lab.page.expect_download():
        lab.page.get_by_role("button", name="SVG").first.click()
    page_factory.expect_errors(FILE_NOT_FOUND)


@pytest.mark.parametrize(
    ("script", "expected_message"),
    [
        ("delete window.WebAssembly", "has no WebAssembly"),
        ("delete window.DecompressionStream", "too old"),
        (
            "WebAssembly.instantiate = () => Promise.reject(new RangeError('could not start'))",
            "could not start",
        ),
    ],
)
def test_unsupported_browser_shows_error_message(page_factory, script, expected_message):
    page = page_factory("decomposition.html", lambda page: page.add_init_script(script))
    assert expected_message in wait_for_failure_message(page)
    page_factory.expect_errors(expected_message)


def test_prerendered_result_shows_without_javascript(page_factory):
    page = page_factory("decomposition.html", java_script_enabled=False)
    page.wait_for_load_state()
    assert "Scripts are off" in page.locator(".stranded").inner_text()
    assert page.locator(".still:visible").count() == 2
    assert "Sweet spot" in page.locator(".sentence").inner_text()


def test_page_without_assets_asks_to_unpack_zip(page_factory, site, tmp_path):
    shutil.copy(site / "index.html", tmp_path)
    page = page_factory((tmp_path / "index.html").as_uri())
    page.get_by_text("unpack the whole zip").wait_for()
    assert page.locator(".status:visible").count() == 0
    page_factory.expect_errors(FILE_NOT_FOUND)


def test_missing_loader_is_named(page_factory, site_copy):
    path = next(site_copy.glob("assets/loader-*.js"))
    path.unlink()
    page = page_factory((site_copy / "decomposition.html").as_uri())
    page.wait_for_selector("[data-state=error]")
    visible_text = page.locator("body").inner_text()
    assert f"{path.name} did not load" in visible_text
    assert "Loading Python" not in visible_text
    page_factory.expect_errors(FILE_NOT_FOUND)


def test_lab_starts_without_storage_or_native_base64(page_factory):
    script = """delete Uint8Array.fromBase64;
        for (const name of ["localStorage", "sessionStorage", "indexedDB"])
            Object.defineProperty(window, name, { get() { throw new Error("denied"); } });"""
    lab = LabDriver(page_factory("decomposition.html", lambda page: page.add_init_script(script)))
    assert lab.wait_until_settled().read_readouts()["noise"] == 0.09


def test_lab_starts_during_heap_sampling(page_factory):
    """Force the sampling that Chromium starts at random. It crashes if Python switches stacks."""
    page = page_factory("licenses/README.txt")
    page.context.new_cdp_session(page).send("Memory.startSampling", {"samplingInterval": 20_000})
    page.goto(page.url.replace("licenses/README.txt", "decomposition.html"))
    assert LabDriver(page).wait_until_settled().read_readouts()["noise"] == 0.09
