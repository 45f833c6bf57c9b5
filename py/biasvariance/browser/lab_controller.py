"""Connects one lab to the page: handles its input, and computes and paints in time slices."""

import traceback
from collections.abc import Callable, Sequence
from functools import partial
from time import perf_counter

import js

from biasvariance.browser.canvas import ChartCanvas
from biasvariance.browser.controls import Controls
from biasvariance.browser.dom import (
    Element,
    Event,
    NextTask,
    add_listener,
    is_dark,
    query_all,
    show_error,
)
from biasvariance.browser.lookahead import Lookahead
from biasvariance.browser.matplotlib_setup import get_page_theme
from biasvariance.browser.notice import NoticeBar
from biasvariance.browser.playback import Playback
from biasvariance.browser.result_panel import ResultPanel
from biasvariance.framework.embedding import Embedding, parse_link
from biasvariance.framework.lab import Lab, Pointer, View
from biasvariance.framework.paint_schedule import PaintSchedule
from biasvariance.framework.session import Session
from biasvariance.framework.settings import Changes
from biasvariance.framework.state import LabState
from biasvariance.framework.undo import UndoState
from biasvariance.utils.validation import InputError

_ARROW_STEPS = {"ArrowLeft": -1, "ArrowRight": 1}


class LabController:
    """The state and the event handlers of the lab at `root`.

    `on_change` is called when the settings have changed, before anything is computed.
    `on_settled` is called when the experiments have finished and the final view is painted.
    `on_navigate` is called before a change that should create a history entry.
    """

    def __init__(self, root: Element, lab: Lab) -> None:
        self.root = root
        self.state = LabState(lab)
        self.embedding = Embedding()
        self.view: View | None = None
        self.zoom = 1.0
        self.on_change: Callable[[], object] = lambda: None
        self.on_settled: Callable[[], object] = lambda: None
        self.on_navigate: Callable[[], object] = lambda: None

        self._settled_callback: Callable[[View], object] | None = None
        self._session = Session()
        self._last_valid_lab = type(lab)()
        self._next_slice = NextTask(self._run_slice)
        self._is_stale = True
        self._has_user_input = False
        self._schedule = PaintSchedule()
        self._has_first_results = False  # of the current settings' experiments
        self._controls = Controls(root)
        self._result_panel = ResultPanel(root)
        self._notice_bar = NoticeBar(root)
        self._undo = UndoState()
        self.canvases = [
            ChartCanvas(figure, self.refresh, partial(self._on_pointer, index))
            for index, figure in enumerate(query_all(root, ".charts figure"))
        ]
        self._lookahead = Lookahead(self.canvases)
        self.playback = Playback(
            root, lambda: self.state, self.apply_changes, self._result_panel.schedule_announcement
        )
        form = root.querySelector("form")
        add_listener(form, "input", lambda event: self.read_control(event.target))
        add_listener(form, "change", self._on_change)
        add_listener(root, "click", self._on_click)
        add_listener(root, "keydown", self._on_key)
        self.refresh()

    @property
    def lab(self) -> Lab:
        return self.state.lab

    def _show_state(self, state: LabState, notices: Sequence[str] = ()) -> None:
        """Make `state` the current one, show `notices` and schedule a repaint."""
        self.state = state
        self._show_notices(notices)
        self.on_change()
        self.refresh(is_urgent=self.view is not None)

    def apply_changes(self, changes: Changes, is_drag: bool = False) -> None:
        """Apply the user's `changes`, as far as the fixed values allow."""
        self._has_user_input = True
        state = self.state.apply_changes(changes)
        if self._undo.record_change(self.lab, state.lab, is_drag=is_drag):
            self.on_navigate()
        self._show_state(state)

    def show_fragment(self, fragment: str) -> None:
        """Show the settings and restrictions in `fragment`. That cannot be undone."""
        lab, embedding, notices = parse_link(type(self.lab), fragment)
        for part in ("presets", "tools", "results", "sentence"):
            self.root.querySelector(f".{part}").hidden = part in embedding.hidden
        self.playback.set_playing(False)
        self.embedding = embedding
        self._undo = UndoState()
        self._show_state(LabState.from_link(lab, embedding.fixed_names), notices)

    def refresh(self, is_urgent: bool = False) -> None:
        """Schedule a computation and repaint. Calls coalesce, so only the latest settings are used.

        A change of theme or size refreshes every lab at once. It leaves `is_urgent` unset, so that
        each lab runs in a separate task.
        """
        self._is_stale = True
        self._lookahead.stop()
        self.root.setAttribute("data-state", "running")
        self._next_slice.request(is_urgent)

    def call_when_settled(self, callback: Callable[[View], object]) -> None:
        """Stop playback, and call `callback` with the final view, never with a partial estimate."""
        self.playback.set_playing(False)
        self._settled_callback = callback
        self.refresh()

    def _show_notices(self, notices: Sequence[str]) -> None:
        self._notice_bar.show(notices, self._undo)

    # ---- Inputs

    def read_control(self, control: Element) -> None:
        """Apply the value of `control`. If it is invalid, show a notice and keep the charts."""
        setting = self.lab.settings[control.name]
        self._controls.invalidate(setting.name)
        if setting is self.lab.main_slider:
            self.playback.set_playing(False)
        try:
            value = setting.parse_control_value(control.value)
        except InputError as error:
            control.ariaInvalid = "true"
            self._show_notices(
                [f"{setting.label}: {error}. The charts show the last usable value."]
            )
            return
        control.removeAttribute("aria-invalid")
        conflicts = self.state.find_conflicts({setting.name: value})
        self.apply_changes({setting.name: value})
        applied_value = self.lab.values[setting.name]
        if conflicts:
            label = self.lab.settings[conflicts[0]].label
            self._show_notices([f"This link fixes {label}, which that change would alter."])
        elif applied_value != value and control.type == "number":
            applied_text = setting.serialize(applied_value)
            self._show_notices([f"{setting.label} is out of range, and was set to {applied_text}."])

    def _on_change(self, event: Event) -> None:
        """Handle a `change` without `input`, which some tools and assistive software send."""
        control = event.target
        setting = self.lab.settings[control.name]
        if control.type == "range":
            return
        if control.value != setting.format_control_value(self.lab.values[control.name]):
            self.read_control(control)

    def _on_click(self, event: Event) -> None:
        button = event.target.closest("button")
        if not button:
            return
        if button.hasAttribute("data-play"):
            self.playback.set_playing(not self.playback.is_playing)
        elif button.hasAttribute("data-dismiss"):
            self._undo.dismiss()
            self._show_notices([])
        elif button.hasAttribute("data-undo"):
            self._undo_discard()
        elif button.hasAttribute("data-undo-edit"):
            self._undo_latest()
        elif name := button.getAttribute("data-action"):
            self.run_action(name)
        elif preset_index := button.getAttribute("data-preset"):
            self._navigate_to(self.state.apply_preset(self.lab.presets[int(preset_index)]))

    def run_action(self, name: str) -> None:
        """Apply the lab's action `name`, if it is visible."""
        for action in self.lab.actions:
            if action.name == name and action.is_visible(self.lab):
                self.apply_changes(action.get_changes(self.lab))

    def navigate(self, lab: Lab) -> None:
        """Switch to the settings of `lab`, from a link in the lesson."""
        self._navigate_to(self.state.apply_changes(lab.values))

    def _navigate_to(self, state: LabState) -> None:
        """Switch to `state`, from a preset or a link, and record that for Undo."""
        self._undo.record_change(self.lab, state.lab, replaces_all=True)
        self._undo.record_preset(self.lab, state.lab)
        self._show_history_entry(state)

    def _show_history_entry(self, state: LabState) -> None:
        self.playback.set_playing(False)
        self.on_navigate()
        self._has_user_input = True
        self._show_state(state)

    def _undo_discard(self) -> None:
        if self._undo.saved_lab:
            self._show_history_entry(self.state.apply_changes(self._undo.undo_discard(self.lab)))

    def _undo_latest(self) -> None:
        """Undo the latest edit or, if there is none, the change that discarded the edits."""
        if self._undo.has_edits:
            self._show_state(self.state.apply_changes(self._undo.undo_edit()))
        else:
            self._undo_discard()

    def _on_pointer(self, chart_index: int, pointer: Pointer) -> None:
        if self.view and chart_index in self.view.pointer_handlers:
            self.playback.set_playing(False)
            changes = self.view.pointer_handlers[chart_index](pointer)
            self.apply_changes(changes, is_drag=not pointer.pressed)

    def _on_key(self, event: Event) -> None:
        if event.ctrlKey or event.metaKey:
            is_undo_key = event.key.lower() == "z" and not event.shiftKey
            if is_undo_key and not event.target.matches("[type=text], [type=number]"):
                event.preventDefault()
                self._undo_latest()
        elif event.target.tagName == "CANVAS" and not event.altKey:
            self._on_chart_key(event)

    def _on_chart_key(self, event: Event) -> None:
        is_first_chart = event.target == self.canvases[0].element
        changes = self.lab.on_key(event.key) if is_first_chart else {}
        if not changes and event.key in _ARROW_STEPS:
            changes = self.lab.move_main_slider(_ARROW_STEPS[event.key])
        if changes:
            event.preventDefault()
            self.apply_changes(changes)

    # ---- Computation and painting

    def _run_slice(self) -> None:
        """Run one time slice. On `InputError`, revert to the last valid settings."""
        try:
            self._advance_and_paint()
        except InputError as error:
            state = LabState.from_link(self._last_valid_lab, self.embedding.fixed_names)
            self._show_state(state, [f"That cannot be shown: {error}."])
        except Exception:
            js.console.error(traceback.format_exc())
            self.playback.set_playing(False)
            self._session = Session()
            self._is_stale = True
            show_error(self.root, "This lab hit a fault. Change a setting, or pick a preset.")

    def _advance_and_paint(self) -> None:
        """Advance the experiments by one time slice, paint if due, then reschedule or settle."""
        session, schedule = self._session, self._schedule
        schedule.start_task(perf_counter(), self._is_stale)
        view = None
        if self._is_stale:
            self._is_stale = self._has_first_results = False
            self._result_panel.cancel_announcement()
            self._controls.show(self.state, self.embedding)
        if not self._has_first_results:
            view = session.start_view(self.lab, schedule.start_deadline)
            self._has_first_results = view is not None
        if self._has_first_results:
            if session.advance(schedule.advance_deadline):
                view = None
            self._paint_if_due(view)
        if schedule.is_postponed or not session.is_settled:
            self._next_slice.request()
            return
        self._last_valid_lab = self.lab
        self.on_settled()
        self.root.setAttribute("data-state", "settled")
        assert self.view is not None
        self._lookahead.start(self.lab, self.view, session, self.embedding)
        if self._settled_callback:
            callback = self._settled_callback
            self._settled_callback = None
            callback(self.view)
        if self._has_user_input and not self.playback.is_playing:
            self._result_panel.schedule_announcement()

    def _paint_if_due(self, view: View | None) -> None:
        """Paint `view`, or a new view if it is None, unless that would be too soon or too late."""
        is_final = self._session.is_settled
        # The prerendered image is more accurate than a partial estimate for the same settings.
        if not (is_final or self.view) and self.lab.values == self._read_prerendered_values():
            return
        if self._schedule.request_paint(start_time := perf_counter(), is_final):
            self._paint_view(view or self._session.build_view(self.lab))
            self._schedule.record_paint(start_time, perf_counter(), is_final)

    def _read_prerendered_values(self) -> Changes:
        """Return the settings of the result that the page shows until the first paint."""
        lab = type(self.lab)()
        if text := self.root.getAttribute("data-frame-value"):
            slider = lab.main_slider
            return lab.with_changes({slider.name: slider.parse_control_value(text)}).values
        return lab.values

    def _paint_view(self, view: View) -> None:
        view = self.embedding.restrict_view(view)
        theme = get_page_theme(is_dark(), self.zoom)
        for index, (canvas, chart) in enumerate(zip(self.canvases, view.charts, strict=True)):
            canvas.show(chart, theme)
            canvas.set_interactive(index in view.pointer_handlers)
        self._result_panel.show(view)
        if self.view is None:
            self.root.setAttribute("data-drawn", "")
        self.view = view
