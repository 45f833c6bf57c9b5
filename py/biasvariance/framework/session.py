"""Runs a lab's experiments in time slices, and caches their results."""

import math
from collections.abc import Callable, Hashable, Iterator
from time import perf_counter
from typing import Any

from biasvariance.framework.lab import Lab, View
from biasvariance.utils.generators import Pending

_MAX_INACTIVE_RESULTS = 4  # cached in addition to the active ones, so that going back is instant


class _NotComputedError(Exception):
    """An experiment has no result yet, or no finished one in the cache."""


class _Job:
    """An experiment's latest `result`, and its `iterator`, which is None once it has finished."""

    def __init__(self, iterator: Iterator[Any]) -> None:
        self.iterator: Iterator[Any] | None = iterator
        self.result: Any = Pending.RESULT

    def advance(self) -> bool:
        """Run one step of the experiment, and return whether it produced a new result."""
        assert self.iterator
        try:
            self.result = next(self.iterator)
        except StopIteration:
            self.iterator = None
            return False
        if getattr(self.result, "is_complete", False):  # avoids a time slice that only finishes
            self.iterator = None
        return True


class Session:
    """The running and cached experiments of one lab."""

    def __init__(self) -> None:
        self._jobs: dict[Hashable, _Job] = {}  # the least recently used first
        self._active_jobs: list[_Job] = []
        self._start_deadline = math.inf
        self._has_advanced = False  # in the current call of `start_view`

    @property
    def is_settled(self) -> bool:
        """Return whether every experiment of the latest view has finished."""
        return not any(job.iterator for job in self._active_jobs)

    def _run_experiment(
        self, experiment: Callable[..., Iterator[Any]], *args: Any, **kwargs: Any
    ) -> Any:
        key = (experiment, args, tuple(kwargs.items()))
        job = self._jobs.pop(key, None)
        if job is None:
            job = _Job(experiment(*args, **kwargs))
        # The job is out of the cache while it runs, so that one that raises is not kept.
        while job.result is Pending.RESULT and (
            not self._has_advanced or perf_counter() < self._start_deadline
        ):
            job.advance()
            self._has_advanced = True
        self._jobs[key] = job
        self._active_jobs.append(job)
        if job.result is Pending.RESULT:
            raise _NotComputedError
        return job.result

    def start_view(self, lab: Lab, deadline: float) -> View | None:
        """Return what `build_view` does, or None if an experiment has no result by `deadline`.

        The next call then continues that work. Each call takes at least one step, as a slow device
        can pass `deadline` before it reaches the experiment.
        """
        self._start_deadline, self._has_advanced = deadline, False
        try:
            return self.build_view(lab)
        except _NotComputedError:
            return None
        finally:
            self._start_deadline = math.inf

    def build_view(self, lab: Lab) -> View:
        """Return the view of the latest results, and drop unfinished jobs that it does not use."""
        self._active_jobs = []
        view = lab.build_view(self._run_experiment)
        inactive_jobs = [
            job for job in self._jobs.values() if not job.iterator and job not in self._active_jobs
        ]
        retained_jobs = [*inactive_jobs[-_MAX_INACTIVE_RESULTS:], *self._active_jobs]
        self._jobs = {key: job for key, job in self._jobs.items() if job in retained_jobs}
        return view

    def get_cached_view(self, lab: Lab) -> View | None:
        """Return the lab's view if all its results are finished and cached, or else None."""

        def get_cached_result(
            experiment: Callable[..., Iterator[Any]], *args: Any, **kwargs: Any
        ) -> Any:
            job = self._jobs.get((experiment, args, tuple(kwargs.items())))
            if job is None or job.iterator:
                raise _NotComputedError
            return job.result

        try:
            return lab.build_view(get_cached_result)
        except _NotComputedError:
            return None

    def advance(self, deadline: float) -> bool:
        """Advance the jobs round-robin until they finish or `perf_counter()` passes `deadline`.

        Return whether any result changed.
        """
        has_new_result = False
        try:
            while not self.is_settled and perf_counter() < deadline:
                job = next(job for job in self._active_jobs if job.iterator)
                has_new_result |= job.advance()
                self._active_jobs = [
                    *(other for other in self._active_jobs if other is not job),
                    job,
                ]
        except BaseException:
            # A generator that has raised looks finished: its partial result would count as final.
            self._jobs = {}
            self._active_jobs = []
            raise
        return has_new_result

    def run_to_completion(self, lab: Lab) -> View:
        """Run all of the lab's experiments to the end, and return its final view."""
        view = self.build_view(lab)
        while not self.is_settled:
            self.advance(float("inf"))
            view = self.build_view(lab)
        return view
