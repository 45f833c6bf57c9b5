"""Gives each column its kind, and raises a question where its cells have two readings."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from biasvariance.data.cells import (
    TEXT_MISSING_MARKERS,
    Cells,
    Mask,
    Readings,
    compute_shapes,
    format_value,
    is_missing,
)
from biasvariance.data.dates import match_date, parse_dates
from biasvariance.data.errors import AmbiguousError, TableError
from biasvariance.data.number_format import (
    DURATION,
    KeepTextError,
    detect_number_format,
    parse_durations,
    parse_numbers,
)
from biasvariance.data.table import Column, Lines, reject_infinite
from biasvariance.utils.text_formatting import format_count, format_names, quote_text

_MAX_INVALID_FRACTION = 0.2  # of the filled cells in a column of numbers or dates
_SAMPLE_SIZE = 200  # rows that show a column to be text without a look at the others
_REGION_CODE = re.compile(r"[A-Z]{2}|EMEA|APAC|LATAM")
_CHOICE_LABELS = {
    ".": "decimal point",
    ",": "decimal comma",
    True: "day first",
    False: "month first",
}


@lru_cache(maxsize=1024)
def classify_shape(shape: str) -> str:
    """Return "missing", "date", "duration", "number" or "text" for the cells of `shape`."""
    if is_missing(shape):
        return "missing"
    if match_date(shape):
        return "date"
    if DURATION.fullmatch(shape):
        return "duration"
    return "number" if detect_number_format(shape) else "text"


def classify_cells(cells: list[str]) -> list[str]:
    """Return the result of `classify_shape` for each of `cells`."""
    return list(map(classify_shape, compute_shapes([cell.strip() for cell in cells])))


def infer_column(name: str, values: Any) -> Column:
    """Return the in-memory `values` as the column that they would be if read from a CSV file."""
    items = values.tolist() if isinstance(values, np.ma.MaskedArray) else pd.Series(values)
    cells = Cells.from_texts([format_value(item) for item in items])
    lines = np.arange(1, len(cells.codes) + 1, dtype=np.int64)
    parser = ColumnParser(name, cells, lines)
    column = parser.build_column(infer_defaults([parser], ",", None))
    reject_infinite(column, lines)
    return column


def infer_defaults(
    parsers: Iterable["ColumnParser"], separator: str | None, decimal: str | None
) -> dict[str, Any]:
    """Return the `decimal` and `day_first` on which the columns agree, or else the convention.

    `decimal` is the mark that the columns of floats prove, if any. The key `expects_points` says
    that a decimal comma would be out of place.
    """
    evidence: dict[str, set[Any]] = {"decimal": {decimal} - {None}, "day_first": set()}
    conventions: dict[str, set[Any]] = {"decimal": set(), "day_first": set()}
    for readings in filter(None, (parser.readings for parser in parsers)):
        evidence[readings.option].update(readings.evidence)
        # Those who write thousands with points do not separate cells with commas.
        if readings.convention and (readings.option == "day_first" or separator == ","):
            conventions[readings.option].add(readings.convention)
    choices = {option: evidence[option] or conventions[option] for option in evidence}
    defaults = {option: min(values) for option, values in choices.items() if len(values) == 1}
    return defaults | {"expects_points": separator == "," and "." in evidence["decimal"]}


class ColumnParser:
    """Parses one column of `cells`. `kind` is one of `options.KINDS`, or None to infer it.

    `readings`, which is None for text, is set on construction: every column's evidence is needed
    before `build_column`.
    """

    def __init__(self, name: str, cells: Cells, lines: Lines, kind: str | None = None) -> None:
        self._name, self._cells, self._lines, self._kind = name, cells, lines, kind
        self.readings: Readings | None = None
        self._changes: list[str] = []
        sample_codes = np.unique(cells.codes[:: len(cells.codes) // _SAMPLE_SIZE + 1])
        sample_kinds = set(classify_cells(cells.texts[sample_codes].tolist())) - {"missing"}
        if kind != "text" and (kind or sample_kinds != {"text"}):
            try:
                self.readings = self._parse_cells()
            except KeepTextError as reason:
                self._changes.append(f"kept the cells as text, since {reason}")

    def build_column(self, defaults: dict[str, Any]) -> Column:
        """Return the column. `defaults` has the options for cells that it cannot resolve itself."""
        return self._build_values(self.readings, defaults) if self.readings else self._build_text()

    def _parse_cells(self) -> Readings | None:
        """Return the readings of the kind that most cells have, or None if the column is text."""
        cells = self._cells
        kinds = np.empty(len(cells.texts), dtype="U8")
        for shape, indices in cells.shapes.items():
            kinds[indices] = classify_shape(shape)
        self._is_missing = kinds == "missing"
        filled_count = cells.counts[~self._is_missing].sum()
        counts = {
            kind: cells.counts[kinds == kind].sum() for kind in ("number", "date", "duration")
        }
        kind = max(counts, key=counts.__getitem__)
        if self._kind is None and (not filled_count or 2 * counts[kind] < filled_count):
            return None
        if self._kind == "date" or (self._kind is None and kind == "date"):
            readings = parse_dates(cells, is_forced=self._kind is not None)
        elif kind == "duration":
            readings = parse_durations(cells)
        elif self._kind is None and (is_code := self._find_codes()).any():
            raise KeepTextError(f"{self._cite_cell(is_code)} would lose digits as a number")
        else:
            readings = parse_numbers(cells, self._kind)
        is_invalid = ~(readings.is_valid | self._is_missing)
        invalid_count = cells.counts[is_invalid].sum()
        if self._kind and invalid_count == filled_count > 0:
            raise TableError(
                f"{quote_text(self._name)} cannot have the kind {self._kind!r}: no cell fits it, "
                f"from {self._cite_cell(is_invalid)} on."
            )
        tolerated_count = min(max(1, _MAX_INVALID_FRACTION * filled_count), (filled_count - 1) / 2)
        if self._kind is None and invalid_count > tolerated_count:
            raise KeepTextError(f"too many are not {kind}s, such as {self._cite_cell(is_invalid)}")
        return readings

    def _find_codes(self) -> Mask:
        """Return a mask of the whole numbers that a float would alter: 00501, or above 2**53."""
        is_code = np.zeros(len(self._cells.texts), dtype=bool)
        for shape, indices in self._cells.shapes.items():
            if re.fullmatch(r"0\d{2,}|-?\d{17,}", shape):
                is_code[indices] = True
            elif re.fullmatch(r"-?\d{16}", shape):
                is_code[indices] = np.abs(self._cells.texts[indices].astype(np.int64)) >= 2**53
            elif re.fullmatch(r"-?\d*[.,]\d+", shape):  # measurements, padded to a fixed width
                return np.zeros_like(is_code)
        return is_code

    def _build_values(self, readings: Readings, defaults: dict[str, Any]) -> Column:
        """Return the column of numbers or dates."""
        is_date = readings.option == "day_first"
        evidence = readings.evidence
        choice = next(iter(evidence)) if len(evidence) == 1 else defaults.get(readings.option)
        first, second = readings.values.values()
        is_ambiguous = (first < second) | (first > second)
        if choice is None and is_ambiguous.any():
            raise self._build_choice_error(readings, is_ambiguous)
        choice = next(iter(readings.values)) if choice is None else choice
        values = readings.values[choice]
        values = np.where(np.isnan(values), np.where(np.isnan(first), second, first), values)
        if not is_date and self._kind is None:
            self._reject_mixed_notation(readings, values, defaults)
        self._add_gap_note(self._is_missing)
        is_changed = ~(readings.is_valid | self._is_missing)
        if is_changed.any():
            self._changes.append(
                f"left a gap in {self._format_count(is_changed)} without "
                f"{'a date' if is_date else 'a number'}, such as {self._cite_cell(is_changed)}"
            )
        if is_date and is_ambiguous.any():
            self._changes.append(f"read dates with the {_CHOICE_LABELS[choice]}")
        if is_date and len(evidence) > 1:
            self._changes.append("found dates with the day first, and others with the month first")
        self._changes += readings.changes[choice]
        for unit in ("datetime64[s]", "datetime64[D]") if is_date else ():
            if np.array_equal(coarse := values.astype(unit), values, equal_nan=True):
                values = coarse
        if readings.is_rescaled is not None:
            is_changed |= readings.is_rescaled
        return self._expand_to_rows(
            "date" if is_date else "number", values, is_changed | self._is_missing
        )

    def _build_text(self) -> Column:
        """Return the column as text. Markers of gaps are kept if the kind was given."""
        texts = [unicodedata.normalize("NFC", text.strip()) for text in self._cells.texts.tolist()]
        markers = set() if self._kind else set(TEXT_MISSING_MARKERS.intersection(texts)) - {""}
        if "NA" in markers:  # Namibia or North America, if the others are such codes
            others = set(texts) - TEXT_MISSING_MARKERS
            if 2 * sum(bool(_REGION_CODE.fullmatch(text)) for text in others) > len(others):
                markers.remove("NA")
                self._changes.append("kept “NA” as text, since the other cells are codes like it")
        values = np.array(texts, dtype=object)
        is_marker = np.isin(values, list(markers))
        self._add_gap_note(is_marker)
        values[is_marker] = ""
        return self._expand_to_rows("text", values, is_marker)

    def _expand_to_rows(self, kind: Any, values: Any, is_changed: Mask) -> Column:
        """Return the column, given the `values` and the mask `is_changed` of the distinct texts."""
        texts, codes = self._cells.texts, self._cells.codes
        rows = np.flatnonzero((is_changed & (texts != ""))[codes])
        note = f"In {quote_text(self._name)}: {'; '.join(self._changes)}." if self._changes else ""
        changed_cells = dict(zip(self._lines[rows].tolist(), texts[codes[rows]], strict=True))
        return Column(self._name, kind, values[codes], note, changed_cells)

    def _add_gap_note(self, is_missing_text: Mask) -> None:
        is_marker = is_missing_text & (self._cells.texts != "")
        if is_marker.any():
            markers = format_names(sorted(set(self._cells.texts[is_marker])))
            line = self._lines[is_marker[self._cells.codes].argmax()]
            self._changes.append(
                f"read {markers} as a gap in {self._format_count(is_marker)}, from line {line}"
            )

    def _reject_mixed_notation(
        self, readings: Readings, values: Any, defaults: dict[str, Any]
    ) -> None:
        """Raise `AmbiguousError` for both decimal marks, or for 7 among percentages."""
        expects_points = defaults["expects_points"] and defaults.get("decimal") != ","
        if "," in readings.evidence and ("." in readings.evidence or expects_points):
            comma = self._cite_cell(readings.evidence[","])
            cause = f"{comma} has a comma, but other numbers have a decimal point"
            kinds = {"numbers (1,2 is 1.2)": "number", "text": "text"}
        elif any("%" in shape for shape in self._cells.shapes):
            is_percentage = self._cells.test_texts(lambda text: "%" in text)
            is_bare = ~is_percentage & (np.abs(values) >= 1)
            if not is_bare.any() or not (is_percentage & readings.is_valid).any():
                return
            percentage, bare = self._cite_cell(is_percentage), self._cite_cell(is_bare)
            cause = f"{percentage} is a percentage, but {bare} is not"
            kinds = {"percentages (7 is 7%)": "percent", "numbers as written (7 is 700%)": "number"}
        else:
            return
        raise AmbiguousError(
            column=self._name,
            cause=f"In {quote_text(self._name)}, {cause}.",
            option="kinds",
            choices={label: {self._name: kind} for label, kind in kinds.items()},
        )

    def _build_choice_error(self, readings: Readings, is_ambiguous: Mask) -> AmbiguousError:
        """Return the error that cites the first cell with two readings."""
        code = self._cells.codes[is_ambiguous[self._cells.codes].argmax()]
        meanings = {}
        for choice, values in readings.values.items():
            value = values[code].item()
            is_number = isinstance(value, float)
            meanings[choice] = f"{value:.10g}" if is_number else f"{value.day} {value:%B %Y}"
        return AmbiguousError(
            column=self._name,
            cause=f"In {quote_text(self._name)}, {self._cite_cell(is_ambiguous)} can mean "
            f"{' or '.join(meanings.values())}, and the rest of the file does not say which.",
            option=readings.option,
            choices={f"{text} ({_CHOICE_LABELS[key]})": key for key, text in meanings.items()},
        )

    def _cite_cell(self, text_mask: Mask) -> str:
        """Return the text and the line of the first cell whose text is in `text_mask`."""
        row = text_mask[self._cells.codes].argmax()
        return f"{quote_text(self._cells.texts[self._cells.codes[row]])} on line {self._lines[row]}"

    def _format_count(self, text_mask: Mask) -> str:
        return format_count(int(self._cells.counts[text_mask].sum()), "cell")
