"""Tests that a lab answers its main slider before Python starts, and how Python takes over."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from scipy.ndimage import distance_transform_edt

from biasvariance import labs
from tests.browser.driver import LabDriver, record_packs, serve_directory

RESULTS = ":is(.still, output, .sentence):visible"
# Collects each distinct text of the results that is visible in some animation frame.
RECORD_RESULTS_SCRIPT = """(results) => {
    window.shownTexts = new Set();
    const record = () => {
        shownTexts.add(results.innerText);
        requestAnimationFrame(record);
    };
    record();
}"""
LAPTOP, MONITOR, PHONE = (1280, 720), (1920, 1080), (390, 844)


@pytest.fixture
def open_paused(page_factory, site):
    """Yield a function that returns a lab whose Python waits, and a function that resumes it."""
    with serve_directory(site) as url:

        def open_lab(page_name, lab_name, **options):
            routes = []
            page = page_factory(
                f"{url}/{page_name}",
                lambda page: page.route("**/labs-*", lambda route: routes.append(route)),
                **options,
            )
            page.wait_for_load_state("domcontentloaded")

            def resume():
                page.route("**/labs-*", lambda route: route.continue_())
                for route in routes:
                    route.continue_()
                return lab.wait_until_settled()

            lab = LabDriver(page, lab_name)
            return lab, resume

        yield open_lab


def move_main_slider(lab):
    """Move the main slider to another position, wait for its frame and return its value."""
    defaults = labs.load_lab_class(lab.name)()
    slider = defaults.main_slider
    values = [v for v in slider.get_slider_values(defaults) if v != defaults.values[slider.name]]
    text = slider.format_control_value(values[2 * len(values) // 3])
    lab.dispatch_input(**{slider.name: text})
    expect(lab.root).to_have_attribute("data-frame-value", text)
    return lab.get_control(slider.name).input_value()


@pytest.mark.parametrize(
    ("page_name", "lab_name"),
    [*((f"{name}.html", name) for name in labs.LAB_NAMES), ("index.html", "overfitting")],
)
def test_python_takes_over_with_the_frames_results(open_paused, page_name, lab_name):
    lab, resume = open_paused(page_name, lab_name)
    lab.root.scroll_into_view_if_needed()
    default_readouts = lab.read_readouts()
    value = move_main_slider(lab)
    assert lab.root.get_attribute("data-state") == "loading"
    assert lab.root.locator(".still:visible").count() == 2
    readouts, label = lab.read_readouts(), lab.read_text("leading")
    assert readouts != default_readouts
    lab.root.locator(".results").evaluate(RECORD_RESULTS_SCRIPT)
    resume()
    assert lab.read_readouts() == pytest.approx(readouts, rel=1e-5, abs=1e-9)
    assert lab.read_text("leading") == label
    assert lab.root.locator(".leading input").input_value() == value
    assert lab.page.evaluate("shownTexts.size") == 1
    assert lab.root.locator(".still:visible").count() == 0
    lab.set_controls(seed=2)
    assert lab.read_readouts() != pytest.approx(readouts, rel=1e-5, abs=1e-9)


def capture_plots(lab):
    """Return the RGB pixels of each of the lab's charts."""
    return [
        np.asarray(Image.open(BytesIO(plot.screenshot())).convert("RGB"), float)
        for plot in lab.root.locator(".plot").all()
    ]


def measure_displacement(before, after):
    """Return the distance in pixels within which 99.5% of each image's edges are of the other's."""
    gradients = [np.abs(np.gradient(pixels, axis=(0, 1))).max((0, 3)) for pixels in (before, after)]
    # The two thresholds allow for differences in antialiasing.
    return max(
        np.quantile(distance_transform_edt(target < 10)[source > 25], 0.995)
        for source, target in (gradients, gradients[::-1])
    )


@pytest.mark.parametrize(
    ("page_name", "lab_name", "size", "color_scheme", "moves_slider"),
    [
        ("decomposition.html", "decomposition", LAPTOP, "light", True),
        ("decomposition.html", "decomposition", MONITOR, "dark", False),
        ("decomposition.html", "decomposition", PHONE, "dark", True),
        ("dartboard.html", "dartboard", (1440, 800), "light", True),  # between two layouts
        ("index.html", "overfitting", LAPTOP, "dark", False),
        ("index.html", "overfitting", MONITOR, "light", True),
        ("index.html", "cross-validation", PHONE, "light", False),
    ],
)
def test_charts_do_not_move_when_python_takes_over(
    open_paused, page_name, lab_name, size, color_scheme, moves_slider
):
    viewport = {"width": size[0], "height": size[1]}
    lab, resume = open_paused(page_name, lab_name, viewport=viewport, color_scheme=color_scheme)
    lab.page.add_style_tag(content=".status { opacity: 0 }")
    lab.root.scroll_into_view_if_needed()
    if moves_slider:
        move_main_slider(lab)
    static_images = capture_plots(lab)
    resume()
    for still, canvas in zip(static_images, capture_plots(lab), strict=True):
        assert measure_displacement(still, canvas) <= 3
        assert measure_displacement(np.roll(still, 6, axis=0), canvas) > 3
        assert np.abs(still.mean((0, 1)) - canvas.mean((0, 1))).max() < 1.5


def test_loading_status_covers_no_title_or_legend_on_a_phone(open_paused):
    viewport = {"width": PHONE[0], "height": PHONE[1]}
    lab, _ = open_paused("decomposition.html", "decomposition", viewport=viewport)
    initial_box = lab.root.locator(".charts").bounding_box()
    move_main_slider(lab)
    expect(lab.root.locator("progress")).to_be_visible()
    status_box = lab.root.locator(".status").bounding_box()
    title_box = lab.root.locator(".chart-title").first.bounding_box()
    # The title's line box has 3 px of leading above its letters.
    assert status_box["y"] + status_box["height"] <= title_box["y"] + 3
    assert lab.root.locator(".charts").bounding_box() == initial_box


def test_no_frame_shows_after_another_control_changes(open_paused):
    lab, resume = open_paused("decomposition.html", "decomposition")
    move_main_slider(lab)
    lab.dispatch_input(n=100, degree=5)
    lab.page.wait_for_timeout(200)
    assert lab.root.locator(RESULTS).count() == 0
    assert resume().root.locator("output:visible").count() == 6


@pytest.mark.parametrize(
    ("fragment", "loads_frames"), [("", True), ("n=100", False), ("hide=best", False)]
)
def test_only_default_settings_load_frames(page_factory, fragment, loads_frames):
    pack_names = []
    page = page_factory(f"decomposition.html#{fragment}", record_packs(pack_names))
    page.wait_for_load_state("domcontentloaded")
    LabDriver(page).dispatch_input(degree=9).wait_until_settled()
    assert ("decomposition-frames" in pack_names) == loads_frames
    assert bool(page.locator("[data-frame-value]").count()) == loads_frames
