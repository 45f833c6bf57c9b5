"""Synchronizes a lab's HTML controls with its settings."""

from typing import Any, NamedTuple

import js

from biasvariance.browser.dom import Element, query_all
from biasvariance.framework.embedding import Embedding
from biasvariance.framework.settings import ChoiceSetting, NumericSetting, Setting
from biasvariance.framework.state import LabState


class _Limits(NamedTuple):
    """The values that a control can take: a range of numbers, or all but some options."""

    minimum: float = 0
    maximum: float = 0
    excluded_options: tuple[str, ...] = ()


def _compute_limits(state: LabState, setting: Setting[Any]) -> _Limits:
    if isinstance(setting, NumericSetting):
        return _Limits(*state.get_allowed_range(setting.name))
    if isinstance(setting, ChoiceSetting) and state.fixed:
        return _Limits(
            excluded_options=tuple(
                option for option in setting.options if state.find_conflicts({setting.name: option})
            )
        )
    return _Limits()


class Controls:
    """The controls, action buttons and presets under a lab's root element."""

    def __init__(self, root: Element) -> None:
        self._containers = {
            container.dataset.control: container for container in query_all(root, "[data-control]")
        }
        self._fields = {
            name: query_all(container, "[name]") for name, container in self._containers.items()
        }
        self._root = root
        # DOM calls are slow, so only changed state is written.
        self._rendered_state: dict[str, object] = {}
        self._rendered_values: dict[str, object] = {}
        self._limits_key: object = None
        self._limits: dict[str, _Limits] = {}
        self._allowed_buttons: dict[str, bool] = {}  # by selector

    def invalidate(self, name: str) -> None:
        """Discard the cached value of the control `name`, which the user has changed."""
        self._rendered_values.pop(name, None)

    def _update_limits(self, state: LabState) -> None:
        """Compute the limits. With fixed values, that is too slow for each main slider move."""
        lab = state.lab
        key = ({**lab.values, lab.main_slider.name: None}, state.fixed)
        if state.fixed and key == self._limits_key:
            return
        self._limits_key = key
        self._limits = {
            name: _compute_limits(state, lab.settings[name]) for name in self._containers
        }
        for index, preset in enumerate(lab.presets):
            is_allowed = not state.fixed or state.apply_preset(preset) is not state
            self._allowed_buttons[f'[data-preset="{index}"]'] = is_allowed
        for action in lab.actions:
            is_allowed = not (state.fixed and state.find_conflicts(action.get_changes(lab)))
            self._allowed_buttons[f"[data-action={action.name}]"] = is_allowed

    def show(self, state: LabState, embedding: Embedding) -> None:
        """Update the controls from `state`, and hide or disable those that `embedding` names."""
        self._update_limits(state)
        lab = state.lab
        for name, container in self._containers.items():
            setting, value, limits = lab.settings[name], lab.values[name], self._limits[name]
            is_visible = setting.is_visible(lab) and name not in embedding.hidden
            is_locked, is_main_slider = name in embedding.locked, setting is lab.main_slider
            control_state = (is_visible, limits, is_locked, is_main_slider)
            if self._rendered_state.get(name) != control_state:
                self._rendered_state[name] = control_state
                self.invalidate(name)
                container.hidden = not is_visible
                container.classList.toggle("leading", is_main_slider)
                for element in self._fields[name]:
                    element.disabled = is_locked
                    _write_limits(element, setting, limits)
            if self._rendered_values.get(name) != value:
                self._rendered_values[name] = value
                for element in self._fields[name]:
                    _write_value(element, setting, value)
        self._show_buttons(state, "buttons" not in embedding.hidden)

    def _show_buttons(self, state: LabState, shows_actions: bool) -> None:
        visibility = self._allowed_buttons | {
            "[data-play]": shows_actions and state.is_main_slider_movable
        }
        for action in state.lab.actions:
            if not (shows_actions and action.is_visible(state.lab)):
                visibility[f"[data-action={action.name}]"] = False
        for selector, is_visible in visibility.items():
            if self._rendered_state.get(selector) != is_visible:
                self._rendered_state[selector] = is_visible
                self._root.querySelector(selector).hidden = not is_visible


def _write_limits(element: Element, setting: Setting[Any], limits: _Limits) -> None:
    """Write `limits` to the input or select `element`."""
    input_type = element.type
    if input_type == "radio" and element.value in limits.excluded_options:
        element.disabled = True
    elif input_type == "range":
        element.min = setting.format_control_value(limits.minimum)
        element.max = setting.format_control_value(limits.maximum)
    elif input_type == "select-one":
        for option in element.options:
            option.disabled = option.value in limits.excluded_options


def _write_value(element: Element, setting: Setting[Any], value: Any) -> None:
    """Write `value` to the input or select `element`."""
    text = setting.format_control_value(value)
    input_type = element.type
    if input_type == "radio":
        element.checked = element.value == text
    elif input_type == "range":
        assert isinstance(setting, NumericSetting)
        element.value = text
        element.ariaValueText = element.previousElementSibling.textContent = setting.format(value)
    elif input_type == "select-one":
        element.value = text
    elif element.disabled or element != js.document.activeElement:  # not while it is being typed in
        element.value = text
        element.removeAttribute("aria-invalid")
