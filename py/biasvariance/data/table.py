"""A table of typed columns, with notes on how the input was changed to produce it."""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, Literal, NamedTuple, overload

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biasvariance.data.errors import TableError, TableFormat, UnknownColumnError
from biasvariance.utils.text_formatting import format_count, format_names, quote_text

Kind = Literal["number", "text", "date"]
Lines = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Column:
    """A named column of one kind.

    Attributes:
        name: The name, which is unique within a table.
        kind: "number", "date" or "text".
        values: An array of shape (rows,). It holds floats, datetime64 or str objects, and a missing
            value is NaN, NaT or "" respectively.
        note: A sentence on how the cells were converted, or "" if they are as written.
        changed_cells: The original text, by line, of each cell that was treated unlike the others:
            it became a gap, was rescaled, or was filled from a merged cell.
    """

    name: str
    kind: Kind
    values: NDArray[Any]
    note: str = ""
    changed_cells: dict[int, str] = field(default_factory=dict)

    @cached_property
    def missing(self) -> NDArray[np.bool_]:
        """Return a mask of shape (rows,) that is True where the value is missing."""
        return np.asarray(self.values == "" if self.kind == "text" else np.isnan(self.values))

    @property
    def gaps(self) -> int:
        """Return the number of missing values."""
        return int(self.missing.sum())

    def to_series(self) -> pd.Series:
        """Return a copy as a Series of dtype float64, datetime64 or str, with NaN or NaT gaps."""
        if self.kind == "text":
            return pd.Series(self.values, dtype="str", name=self.name).mask(self.missing)
        return pd.Series(self.values, name=self.name, copy=True)


class LeftOutRow(NamedTuple):
    """A nonempty row that is not data. `can_keep` is whether `keep_rows` would restore it."""

    line: int
    reason: str
    cells: tuple[str, ...]
    can_keep: bool


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Typed columns of equal length, as `read_table` and `Table.from_columns` return them.

    `table[name]` returns a column's values, and `table[list_of_names]` a DataFrame.
    `len(table)` is the number of rows.

    Attributes:
        columns: The columns, in their original order.
        lines: The 1-based line of the file or sheet on which each row starts, of shape (rows,).
        notes: Sentences on everything that was dropped, renamed or converted.
        name: The file name, or "" if there is none.
        format: The encoding, separator, header line and sheet that the file was read with.
        left_out: The rows that were left out, in order.
    """

    columns: tuple[Column, ...]
    lines: Lines
    notes: tuple[str, ...] = ()
    name: str = ""
    format: TableFormat = field(default_factory=TableFormat)
    left_out: tuple[LeftOutRow, ...] = ()

    @classmethod
    def from_columns(cls, columns: Any) -> "Table":
        """Build a table from `columns`, a mapping of names to 1-D sequences or a DataFrame.

        Strings are not parsed as numbers or dates. Raises `TableError` if there are no rows, the
        lengths differ or a number is infinite.
        """
        if not hasattr(columns, "items"):
            raise TableError(
                "A table is made from a mapping of names to columns, or a DataFrame, "
                f"not {type(columns).__name__}."
            )
        pairs = list(columns.items())
        names, notes = make_unique_names([str(name) for name, _ in pairs])
        typed_columns = [
            _build_column(name, values) for name, (_, values) in zip(names, pairs, strict=True)
        ]
        if len({len(column.values) for column in typed_columns}) > 1:
            sizes = ", ".join(
                f"{quote_text(column.name)} has {len(column.values):,}" for column in typed_columns
            )
            raise TableError(f"The columns differ in length: {sizes}.")
        if not typed_columns or not len(typed_columns[0].values):
            raise TableError("The table has no rows.")
        lines = np.arange(1, len(typed_columns[0].values) + 1, dtype=np.int64)
        for column in typed_columns:
            reject_infinite(column, lines, "row")
        return cls(columns=tuple(typed_columns), lines=lines, notes=tuple(notes.values()))

    @property
    def sheet(self) -> str | None:
        """Return the title of the sheet that was read, or None if the source is no workbook."""
        return self.format.sheet

    @property
    def sheets(self) -> tuple[str, ...]:
        """Return the titles of the workbook's sheets."""
        return self.format.sheets

    @property
    def names(self) -> list[str]:
        """Return the column names, in order."""
        return [column.name for column in self.columns]

    def column(self, name: str) -> Column:
        """Return the column called `name`, or else the only one that matches it ignoring case.

        Raises `UnknownColumnError` if there is no such column.
        """
        return self.columns[find_name_index(self.names, name)]

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """Return each column's values by name, in the form that `pandas.DataFrame` accepts."""
        return {column.name: column.values for column in self.columns}

    def to_frame(self) -> pd.DataFrame:
        """Return a copy as a DataFrame of float64, datetime64 and str columns."""
        return self[self.names]

    @overload
    def __getitem__(self, key: str) -> NDArray[Any]: ...
    @overload
    def __getitem__(self, key: list[str] | tuple[str, ...]) -> pd.DataFrame: ...
    def __getitem__(self, key: str | list[str] | tuple[str, ...]) -> Any:
        if not isinstance(key, list | tuple):
            return self.column(key).values
        return pd.DataFrame({column.name: column.to_series() for column in map(self.column, key)})

    def __contains__(self, name: object) -> bool:
        return len(_match_name(self.names, name)) == 1

    def __len__(self) -> int:
        return len(self.lines)

    def __repr__(self) -> str:
        size = (
            f"Table of {format_count(len(self), 'row')} and "
            f"{format_count(len(self.columns), 'column')}"
        )
        descriptions = []
        for column in self.columns:
            suffix = f", {format_count(column.gaps, 'gap')}" if column.gaps else ""
            descriptions.append(f"  {column.name}: {column.kind}{suffix}")
        return "\n".join([size, *descriptions, *self.notes])


def find_name_index(names: list[str], name: object) -> int:
    """Return the index of `name` in `names`, or raise `UnknownColumnError`. Case may differ."""
    matches = _match_name(names, name)
    if len(matches) != 1:
        raise UnknownColumnError(
            f"There is no column {quote_text(str(name))}. "
            f"The columns are {format_names(names, 50)}."
        )
    return matches[0]


def _match_name(names: list[str], name: object) -> list[int]:
    """Return the indices of the exact matches of `name`, or else of the case-insensitive ones."""
    folded_name = str(name).strip().casefold()
    exact_matches = [index for index, other in enumerate(names) if other == name]
    return exact_matches or [i for i, other in enumerate(names) if other.casefold() == folded_name]


def make_unique_names(headings: list[str]) -> tuple[list[str], dict[int, str]]:
    """Return a unique name for each of `headings`, and a note for each index that was renamed."""
    original_names = set(headings)
    unique_names: dict[str, None] = {}  # an ordered set
    notes = {}
    for index, heading in enumerate(headings):
        name = stem = heading or f"column {index + 1}"
        suffix_number = 1
        while name in unique_names or (name != heading and name in original_names):
            suffix_number += 1
            name = f"{stem} ({suffix_number})"
        if name != heading:
            reason = "repeats a name" if heading else "has no name"
            notes[index] = f"Column {index + 1} {reason}, and is called {quote_text(name)}."
        unique_names[name] = None
    return list(unique_names), notes


def reject_infinite(column: Column, lines: Lines, row_label: str = "line") -> None:
    """Raise `TableError` if `column` has an infinite value, citing `row_label` and its line."""
    if column.kind != "number":
        return
    is_infinite = np.isinf(column.values)
    if is_infinite.any():
        raise TableError(
            f"{quote_text(column.name)} has an infinite value on {row_label} "
            f"{lines[is_infinite.argmax()]}. Replace it with a number, or leave the cell empty."
        )


def _build_column(name: str, raw_values: Any) -> Column:
    """Return `raw_values` as a column, whose kind is inferred from the types of the values."""
    # numpy would turn a list of strings and NaN into the text "nan".
    values = np.asarray(raw_values, dtype=None if hasattr(raw_values, "dtype") else object)
    if values.ndim != 1:
        raise TableError(
            f"{quote_text(name)} must be one column of values, not shape {values.shape}."
        )
    if values.dtype.kind in "biuf":
        return Column(name, "number", values.astype(float))
    if values.dtype.kind == "M":
        return Column(name, "date", values.copy())
    is_missing = pd.isna(values.astype(object)).tolist()
    cells = [None if is_gap else value for value, is_gap in zip(values, is_missing, strict=True)]
    types = set(map(type, cells)) - {type(None)}
    if all(issubclass(cell_type, Real | Decimal | np.bool_) for cell_type in types):
        return Column(name, "number", np.array(cells, dtype=float))
    if all(issubclass(cell_type, date | np.datetime64) for cell_type in types):
        return Column(name, "date", np.array(list(map(_to_utc, cells)), dtype="datetime64[us]"))
    texts = ["" if cell is None else str(cell) for cell in cells]
    return Column(name, "text", np.array(texts, dtype=object))


def _to_utc(timestamp: Any) -> Any:
    """Convert a timezone-aware `timestamp` to naive UTC, and return any other value unchanged."""
    if getattr(timestamp, "tzinfo", None) is None:
        return timestamp
    return timestamp.replace(tzinfo=None) - timestamp.utcoffset()
