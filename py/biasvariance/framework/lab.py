"""The `Lab` base class, and the records that describe a lab's view, presets and actions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, ParamSpec, Protocol, TypeVar

from biasvariance.figures.chart import Chart
from biasvariance.figures.theme import Role
from biasvariance.framework.settings import Changes, NumericSetting, SettingsGroup
from biasvariance.utils.generators import Pending
from biasvariance.utils.number_formatting import format_significant

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Separator = Literal["", "+", "=", "|"]  # displayed before a read-out


class ExperimentRunner(Protocol):
    """The callable through which `Lab.build_view` starts experiments and reads their results."""

    def __call__(
        self,
        experiment: Callable[Arguments, Iterator[Result | Pending]],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Return the experiment's latest partial result, cached by its arguments."""


class Readout(NamedTuple):
    """A named value displayed beside a lab's charts. `text` is the formatted `value`."""

    name: str
    label: str
    value: float | str
    text: str
    detail: str = ""
    role: Role = "ink"
    separator: Separator = ""

    @classmethod
    def from_number(
        cls,
        name: str,
        label: str,
        value: float,
        detail: str = "",
        role: Role = "ink",
        separator: Separator = "",
    ) -> "Readout":
        """Return a read-out whose text is `value` to three significant digits."""
        return cls(name, label, value, format_significant(value), detail, role, separator)


class Pointer(NamedTuple):
    """A press or a drag on a chart, in data units."""

    x: float
    y: float
    pressed: bool  # True for the initial press, False during the drag
    hit_radius: tuple[float, float]  # the touch target radius along x and y


class View(NamedTuple):
    """Everything that a lab displays for its current settings."""

    charts: Sequence[Chart]
    readouts: Sequence[Readout]
    sentence: str  # may contain spans from `markup.mark_role`
    pointer_handlers: Mapping[int, Callable[[Pointer], Changes]] = {}  # by chart index
    table: Sequence[Sequence[str]] = ()  # the first row is the header
    make_script: Callable[[], str] | None = None  # library calls that reproduce the read-outs
    # Steps of work that this view does not need and its neighbours do. A page runs them when idle.
    prefetch: Callable[[], Iterable[None]] = tuple


class Preset(NamedTuple):
    """A labelled set of values. Settings that it omits take their defaults."""

    label: str
    values: Changes


class Action(NamedTuple):
    """A button. `get_changes` and `is_visible` both take the lab."""

    name: str
    label: str
    get_changes: Callable[[Any], Changes]
    is_visible: Callable[[Any], bool] = lambda _: True


class Lab(SettingsGroup, ABC):
    """A group of settings that builds a `View` from the results of its experiments."""

    name: ClassVar[str]
    title: ClassVar[str]
    summary: ClassVar[str]
    hint: ClassVar[str] = ""  # instructions for interacting with the charts, if any are needed
    presets: ClassVar[Sequence[Preset]]
    preserved_by_presets: ClassVar[Sequence[str]] = ()
    actions: ClassVar[Sequence[Action]] = ()
    # Settings that hold what the reader drew, typed or saved, each with its name in a notice.
    # A change that discards one offers Undo.
    edit_labels: ClassVar[Mapping[str, str]] = {}

    @abstractmethod
    def build_view(self, run: ExperimentRunner) -> View:
        """Return the view for the current settings, calling every experiment through `run`.

        This is called whenever a setting changes or an experiment advances, so it must be fast.
        """

    @cached_property
    def main_slider(self) -> NumericSetting[Any]:
        """Return the slider that Play and the arrow keys move: the first visible one."""
        sliders = (
            setting for setting in self.settings.values() if isinstance(setting, NumericSetting)
        )
        visible_sliders = (
            setting
            for setting in sliders
            if setting.placement == "main" and setting.is_visible(self)
        )
        return min(visible_sliders, key=lambda setting: setting.order)

    def move_main_slider(self, step_count: int) -> Changes:
        """Return the changes that move the main slider right by `step_count` (negative: left)."""
        slider = self.main_slider
        slider_values = slider.get_slider_values(self)
        index = slider_values.index(self.values[slider.name]) + (
            -step_count if slider.reverse else step_count
        )
        return {slider.name: slider_values[min(max(index, 0), len(slider_values) - 1)]}

    def is_edit_discarded(self, name: str, after: "Lab") -> bool:
        """Return whether the new value of the setting `name` in `after` loses the reader's edit.

        By default, only a change that empties a text setting does.
        """
        return bool(after.values[name] == "")

    def on_key(self, key: str) -> Changes:
        """Return the changes for a key that is pressed while a chart has the focus."""
        return {}
