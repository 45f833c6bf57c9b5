"""Utilities for the DOM and the browser's event loop."""

import asyncio
import sys
import traceback
from collections.abc import Awaitable, Callable
from time import perf_counter
from typing import Any

import js
from pyodide.ffi import JsException, create_proxy, to_js

from biasvariance.utils.validation import InputError

Element = Any
Event = Any

_BACKLOG_SECONDS = 0.003  # an event this soon after the last call was queued behind it


def add_listener(
    target: Element, event_type: str, handler: Callable[[Event], object], use_capture: bool = False
) -> None:
    """Add a listener whose proxy is never freed: call this once per target, not per update."""
    target.addEventListener(event_type, create_proxy(handler), use_capture)


def to_js_object(**values: Any) -> Any:
    """Return the keyword arguments as a plain JavaScript object."""
    return to_js(values, dict_converter=js.Object.fromEntries)


def query_all(root: Element, selector: str) -> list[Element]:
    """Return the descendants of `root` that match `selector`."""
    return list(root.querySelectorAll(selector))


def is_dark() -> bool:
    """Return whether the page uses the dark theme."""
    return bool(js.document.documentElement.getAttribute("data-theme") == "dark")


def show_error(root: Element, message: str) -> None:
    """Put the lab at `root` in the error state, with `message` as its status."""
    root.querySelector(".status span").textContent = message
    root.setAttribute("data-state", "error")


def set_progress(container: Element, fraction: float | None, text: str) -> None:
    """Update the label and the bar in `container`. With no `fraction`, the bar is indeterminate."""
    container.querySelector("span").textContent = text
    if fraction is None:
        container.querySelector("progress").removeAttribute("value")
    else:
        container.querySelector("progress").value = fraction


class Timer:
    """A restartable timeout that calls `callback`."""

    def __init__(self, callback: Callable[[], object]) -> None:
        self._callback = create_proxy(callback)
        self._timeout_id = 0

    def start(self, seconds: float) -> None:
        """Schedule the callback after `seconds`, replacing any pending call."""
        self.stop()
        self._timeout_id = js.setTimeout(self._callback, 1000 * seconds)

    def stop(self) -> None:
        """Cancel the pending call, if there is one."""
        if self._timeout_id:
            js.clearTimeout(self._timeout_id)
            self._timeout_id = 0


class NextTask:
    """Schedules `callback` after queued input events, without the 4 ms delay of `setTimeout`."""

    def __init__(self, callback: Callable[[], object]) -> None:
        self._callback = callback
        self._is_pending = False
        self._channel = js.MessageChannel.new()
        self._run_proxy = self._channel.port1.onmessage = create_proxy(self._run_callback)
        self._last_end_time = 0.0

    def request(self, is_urgent: bool = False) -> None:
        """Schedule one call, unless one is pending.

        If `is_urgent`, the call runs in the same frame as the current event, unless input events
        are queueing up.
        """
        if self._is_pending:
            return
        self._is_pending = True
        if is_urgent and perf_counter() - self._last_end_time > _BACKLOG_SECONDS:
            js.queueMicrotask(self._run_proxy)
        else:
            self._channel.port2.postMessage(0)

    def _run_callback(self, *_: Event) -> None:
        self._is_pending = False
        self._callback()
        self._last_end_time = perf_counter()


_running_tasks: set["asyncio.Future[Any]"] = set()  # the event loop holds its tasks only weakly


def start_task(awaitable: Awaitable[Any], ignore_errors: bool = False) -> None:
    """Run `awaitable` in the background, and log its exception unless `ignore_errors` is set."""

    async def await_and_log_errors() -> None:
        try:
            await awaitable
        except Exception:
            if not ignore_errors:
                js.console.error(traceback.format_exc())

    task = asyncio.ensure_future(await_and_log_errors())
    _running_tasks.add(task)
    task.add_done_callback(_running_tasks.discard)


async def wait_for_next_task() -> None:
    """Yield to the event loop, so that the browser can handle input and paint."""
    await asyncio.sleep(0)


async def load_pack(name: str) -> None:
    """Load the runtime pack `name`, or raise `InputError` naming the file that failed."""
    try:
        await js.biasvariance.loadPack(name)
    except JsException as error:
        raise InputError(error.message) from None
    sys.path_importer_cache.clear()  # it caches directory listings
