"""Prerenders the charts for the main slider's other values while the user is idle."""

import weakref
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import ClassVar

from biasvariance.browser.canvas import ChartCanvas
from biasvariance.browser.dom import Timer
from biasvariance.figures.panel import Panel
from biasvariance.framework.embedding import Embedding
from biasvariance.framework.lab import Lab, View
from biasvariance.framework.session import Session

_IDLE_DELAY_SECONDS = 0.1  # after another control changes, as it is likely to change again


class Lookahead:
    """Fills the caches of the panels of `canvases`, one slider value per timer callback."""

    # Only the lab in use holds prerendered charts.
    _active_instance: ClassVar["Lookahead | None"] = None

    def __init__(self, canvases: Sequence[ChartCanvas]) -> None:
        self._canvases = canvases
        self._timer = Timer(self._run_step)
        self._steps: Iterator[None] = iter(())
        self._cache_key: dict[str, object] | None = None
        self._prerendered_values: set[object] = set()

    def stop(self) -> None:
        """Stop prerendering. Charts that are already cached remain."""
        self._timer.stop()
        self._steps = iter(())

    def start(self, lab: Lab, view: View, session: Session, embedding: Embedding) -> None:
        """Start prerendering for `lab`. The cache is cleared unless only the main slider moved."""
        panels = self._get_panels()
        if not panels:  # an offscreen lab must not clear the active lab's cache
            return
        # The references are weak, so that a panel is freed when its canvas releases it.
        panel_references = [weakref.ref(panel) for panel in panels]
        cache_key = {**lab.values, lab.main_slider.name: (panel_references, embedding.hide)}
        is_same_key = cache_key == self._cache_key
        if (previous := Lookahead._active_instance) and not (is_same_key and previous is self):
            previous._clear_cache()
        Lookahead._active_instance = self
        self._cache_key = cache_key
        self._steps = chain(view.prefetch(), self._prerender_charts(lab, session, embedding))
        self._timer.start(0 if is_same_key else _IDLE_DELAY_SECONDS)

    def _clear_cache(self) -> None:
        self.stop()
        self._prerendered_values.clear()
        for panel in self._get_panels():
            panel.clear_prerendered()

    def _get_panels(self) -> list[Panel]:
        return [canvas.panel for canvas in self._canvases if canvas.panel]

    def _run_step(self) -> None:
        try:
            next(self._steps)
        except StopIteration:
            return
        self._timer.start(0)

    def _prerender_charts(self, lab: Lab, session: Session, embedding: Embedding) -> Iterator[None]:
        """Prerender the nearest slider values that fit in the cache, yielding after each."""
        if len(panels := self._get_panels()) < len(self._canvases):
            return
        name = lab.main_slider.name
        slider_values = lab.main_slider.get_slider_values(lab)
        current_index = slider_values.index(lab.values[name])
        capacity = min(panel.cache_capacity for panel in panels)
        indices = sorted(range(len(slider_values)), key=lambda index: abs(index - current_index))
        if len(slider_values) > capacity:  # earlier entries may have been evicted
            self._prerendered_values.clear()
        for index in indices[:capacity]:
            value = slider_values[index]
            if value in self._prerendered_values:
                continue
            view = session.get_cached_view(lab.with_changes({name: value}))
            if view is None:
                return
            for panel, chart in zip(panels, embedding.restrict_view(view).charts, strict=True):
                panel.prerender(chart)
            self._prerendered_values.add(value)
            yield
