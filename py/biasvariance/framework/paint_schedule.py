"""Decides when a page paints a lab whose experiments run in time slices."""

import math

_SLICE_SECONDS = 0.02
_MAX_TASK_SECONDS = 0.055  # a paint that would end later in its task gets a task of its own
_VIEW_SECONDS = 0.01  # up to here a task may paint, however long that takes
_FIRST_PAINT_SECONDS = 0.04  # minimum delay from a change to the paint of a partial estimate
_REPAINT_SECONDS = 0.12  # minimum interval between paints of a partial estimate
_MAX_PAINT_FRACTION = 0.08  # of the time, while experiments run


class PaintSchedule:
    """The timing of one lab's paints. All times are in seconds, on one clock.

    Attributes:
        is_postponed: Whether a paint is due, and waits for the next task.
        start_deadline: Until when the current task may wait for first results.
        advance_deadline: Until when the current task may advance the experiments.
    """

    def __init__(self) -> None:
        self.is_postponed = False
        self.start_deadline = self.advance_deadline = 0.0
        self._is_idle = False  # the last settings have settled
        self._has_painted = True  # the last settings, if only a partial estimate
        self._paint_deadline = self._next_paint_time = self._paint_seconds = 0.0

    def start_task(self, now: float, has_new_settings: bool) -> None:
        """Set the deadlines of a task that begins at `now`."""
        self.start_deadline = self.advance_deadline = now + _SLICE_SECONDS
        self._paint_deadline = now + max(_MAX_TASK_SECONDS - self._paint_seconds, _VIEW_SECONDS)
        if has_new_settings:
            if not self._has_painted:  # or else a drag could prevent every paint
                self.start_deadline = self._paint_deadline = math.inf
            # A result that is nearly finished is worth waiting for, unless a drag is under way.
            self._next_paint_time = now + _FIRST_PAINT_SECONDS if self._is_idle else 0.0
            self._is_idle = self._has_painted = False
        elif self.is_postponed:  # this task only paints
            self.advance_deadline, self._paint_deadline = 0.0, math.inf
        self.is_postponed = False

    def request_paint(self, now: float, is_final: bool) -> bool:
        """Return whether to paint at `now`. If the task is too long for that, postpone it."""
        if not is_final and now <= self._next_paint_time:
            return False
        self.is_postponed = now > self._paint_deadline
        return not self.is_postponed

    def record_paint(self, start_time: float, end_time: float, is_final: bool) -> None:
        """Record a paint, whose duration sets the earliest time of the next partial one."""
        seconds = end_time - start_time
        # A paint of an unchanged estimate is quick, and says nothing about the next one.
        self._paint_seconds = max(seconds, self._paint_seconds if self._has_painted else 0)
        self._next_paint_time = start_time + max(seconds / _MAX_PAINT_FRACTION, _REPAINT_SECONDS)
        self._is_idle, self._has_painted = is_final, True
