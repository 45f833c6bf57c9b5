"""The keywords that override the reader's decisions."""

import codecs
from collections.abc import Collection, Mapping
from numbers import Integral
from typing import TypedDict

from biasvariance.utils.validation import check_choice

KINDS = ("number", "percent", "date", "text")


class ReadOptions(TypedDict, total=False):
    """The options of `read_table`, which documents them. None means that the reader decides."""

    encoding: str | None
    separator: str | None
    header: int | None
    sheet: str | int | None
    decimal: str | None
    day_first: bool | None
    kinds: Mapping[str, str] | None
    keep_rows: bool | Collection[int] | None


def check_options(options: ReadOptions) -> None:
    """Raise a ValueError that names the first invalid option, or a TypeError for an unknown one."""
    requirements = {
        "encoding": (_is_text_encoding, "the name of a text encoding, such as 'gbk'"),
        "separator": (_is_separator, "one character other than a quote, or '' for one column"),
        "header": (_is_header, "a line number from 1, True for the first row, or False for none"),
        "sheet": (lambda value: isinstance(value, str | Integral), "a title or an index"),
        "decimal": (lambda value: value in (".", ","), "one of '.', ','"),
        "day_first": (lambda value: value in (True, False), "True, False or None"),
        "kinds": (lambda value: isinstance(value, Mapping), "a mapping of column names to kinds"),
        "keep_rows": (_is_line_selection, "True, False or a list of line numbers"),
    }
    for name, value in options.items():
        if name not in requirements:
            raise TypeError(f"unknown option {name!r}; the options are {', '.join(requirements)}")
        is_valid, requirement = requirements[name]
        if value is not None and not is_valid(value):
            raise ValueError(f"{name} must be {requirement}, not {value!r}")
    for name, kind in (options.get("kinds") or {}).items():
        check_choice(f"kinds[{name!r}]", kind, KINDS)


def _is_text_encoding(value: object) -> bool:
    try:
        b"\xff".decode(codecs.lookup(str(value)).name, "replace")
    except (LookupError, ValueError):
        return False
    return isinstance(value, str)


def _is_separator(value: object) -> bool:
    return isinstance(value, str) and len(value) <= 1 and value not in ('"', "\n", "\r", "\0")


def _is_header(value: object) -> bool:
    return isinstance(value, bool) or (isinstance(value, Integral) and int(value) >= 1)


def _is_line_selection(value: object) -> bool:
    return isinstance(value, bool) or (
        isinstance(value, Collection) and all(isinstance(line, Integral) for line in value)
    )
