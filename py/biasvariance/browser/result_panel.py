"""Shows a view's read-outs, sentence and table."""

from biasvariance.browser.dom import Element, Timer, query_all
from biasvariance.framework import markup
from biasvariance.framework.lab import Readout, View

_ANNOUNCEMENT_DELAY_SECONDS = 0.7  # a result is announced only once input has paused


class ResultPanel:
    """The results under a lab's root element, with their live region for screen readers."""

    def __init__(self, root: Element) -> None:
        self._tiles_container = root.querySelector(".tiles")
        self._sentence = root.querySelector(".sentence")
        self._table = root.querySelector(".numbers")
        self._announcement = root.querySelector(".announcement")
        self._view: View | None = None
        self._announcement_timer = Timer(self._announce_sentence)

    def _find_tiles(self) -> None:
        self._tiles = [tuple(tile.children) for tile in query_all(self._tiles_container, ".tile")]
        self._readout_names = [output.name for _, output, _ in self._tiles]
        self._rendered_readouts: list[Readout | None] = [None] * len(self._tiles)

    def show(self, view: View) -> None:
        """Update the read-outs, the sentence and the table from `view`."""
        if self._view is None or [item.name for item in view.readouts] != self._readout_names:
            self._tiles_container.innerHTML = markup.render_readouts(view.readouts)
            self._find_tiles()
        for index, readout in enumerate(view.readouts):
            if readout != self._rendered_readouts[index]:
                _update_tile(readout, self._rendered_readouts[index], *self._tiles[index])
                self._rendered_readouts[index] = readout
        self._sentence.innerHTML = markup.to_html(view.sentence)
        if self._view is None or view.table != self._view.table:
            self._table.innerHTML = markup.render_table(view.table)
        self._view = view

    def schedule_announcement(self) -> None:
        """Announce the sentence to screen readers after `_ANNOUNCEMENT_DELAY_SECONDS`."""
        self._announcement_timer.start(_ANNOUNCEMENT_DELAY_SECONDS)

    def cancel_announcement(self) -> None:
        """Cancel a scheduled announcement."""
        self._announcement_timer.stop()

    def _announce_sentence(self) -> None:
        if self._view is None:
            return
        text = markup.to_plain_text(self._view.sentence)
        if self._announcement.textContent != text:
            self._announcement.textContent = text


def _update_tile(
    readout: Readout, previous: Readout | None, label: Element, output: Element, detail: Element
) -> None:
    """Write `readout` to a tile's elements. The label is written only if it changed."""
    if previous is None or (readout.label, readout.role) != (previous.label, previous.role):
        label.textContent = output.ariaLabel = readout.label
        label.parentElement.className = f"tile {readout.role}"
    output.textContent = readout.text
    detail.textContent = readout.detail
    output.setAttribute("data-value", markup.format_data_value(readout))
