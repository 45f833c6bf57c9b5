"""The flags that override the table reader's decisions."""

import argparse
import shlex
from typing import TYPE_CHECKING, Any

from biasvariance.api.progress import show_progress
from biasvariance.data.errors import AmbiguousError
from biasvariance.data.options import KINDS
from biasvariance.utils.validation import InputError

if TYPE_CHECKING:
    from biasvariance.data.table import Table

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "none": ""}


def add_table_arguments(parser: argparse.ArgumentParser) -> None:
    """Add a flag to `parser` for each option of `read_table`."""
    add = parser.add_argument_group("reading the file", "Each is detected by default.").add_argument
    add("--encoding", metavar="CODEC", help="of a text file, such as utf-8, gbk or shift-jis")
    add("--separator", metavar="CHARACTER", help="one character, or tab, space or none")
    add("--header", type=int, metavar="LINE", help="the line of the column names, from 1")
    add("--no-header", dest="header", action="store_const", const=False, help="there are no names")
    add("--sheet", help="the title of a workbook's sheet")
    add("--decimal", choices=(".", ","), metavar="MARK", help="'.' or ',', where 1,234 is in doubt")
    add("--day-first", action=argparse.BooleanOptionalAction, help="where 01/02/2024 is in doubt")
    add(
        "--kind",
        action="append",
        type=_parse_kind,
        metavar="COLUMN=KIND",
        help=f"{', '.join(KINDS)}; repeat it for more columns",
    )
    add(
        "--keep-rows",
        nargs="*",
        type=int,
        metavar="LINE",
        help="keep these rows, or all, though they look like totals, comments or footnotes",
    )


def read_table_argument(arguments: argparse.Namespace) -> "Table":
    """Read `arguments.file`. If its format is ambiguous, name the flags that resolve it."""
    from biasvariance.data.reader import parse_table, read_file_bytes  # slow: it loads pandas

    try:
        with show_progress(enabled=True) as on_progress:
            return parse_table(
                read_file_bytes(arguments.file),
                arguments.file.name,
                encoding=arguments.encoding,
                separator=_SEPARATOR_NAMES.get(arguments.separator, arguments.separator),
                header=arguments.header,
                sheet=arguments.sheet,
                decimal=arguments.decimal,
                day_first=arguments.day_first,
                kinds=dict(arguments.kind or ()),
                keep_rows=True if arguments.keep_rows == [] else arguments.keep_rows,
                on_progress=on_progress,
            )
    except AmbiguousError as error:
        fixes = (f"{_format_choice(value)} for {label}" for label, value in error.choices.items())
        raise InputError(f"{error.cause} Pass {', or '.join(fixes)}.") from None


def _parse_kind(text: str) -> tuple[str, str]:
    name, _, kind = text.rpartition("=")
    if not name or kind not in KINDS:
        raise argparse.ArgumentTypeError(f"expected COLUMN={'|'.join(KINDS)}, not {text!r}")
    return name, kind


def _format_choice(value: Any) -> str:
    """Return the flag for a value of `AmbiguousError.choices`."""
    if isinstance(value, bool):
        return "--day-first" if value else "--no-day-first"
    if isinstance(value, str):
        return f"--decimal {value!r}"
    return " ".join(f"--kind {shlex.quote(f'{name}={kind}')}" for name, kind in value.items())
