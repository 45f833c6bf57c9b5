"""The `biasvariance diagnose` subcommand."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from biasvariance.cli.imports import load_object
from biasvariance.cli.table_flags import add_table_arguments, read_table_argument
from biasvariance.diagnosis.options import FOLD_SCHEMES, TASKS
from biasvariance.models.registry import DIAGNOSIS_MODELS, DIAGNOSIS_PARAMETERS
from biasvariance.utils.files import check_output_paths, format_write_error
from biasvariance.utils.validation import InputError

if TYPE_CHECKING:
    from biasvariance.api.diagnosis_result import Diagnosis


def _format_flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags and the action of `diagnose` to `parser`."""
    parser.set_defaults(action=run_diagnose)
    add = parser.add_argument
    add("file", type=Path, help="a CSV or TSV file, or a workbook")
    add("--target", metavar="COLUMN", help="default: the last usable column")
    add("--features", nargs="+", metavar="COLUMN", help="default: all others but ids")
    add("--task", choices=TASKS, help="default: inferred from the model and the target")
    add("--scoring", metavar="NAME", help="a scikit-learn scorer; default: squared error or Brier")
    add(
        "--model",
        metavar="MODEL",
        help=f"{', '.join(DIAGNOSIS_MODELS)}, or an estimator as package.module:name; "
        "default: the recommended one",
    )
    for name, parameter_spec in DIAGNOSIS_PARAMETERS.items():
        keys = [key for key, spec in DIAGNOSIS_MODELS.items() if name in spec.diagnosis_parameters]
        add(
            _format_flag(name), type=parameter_spec.type, metavar="N", help=f"for {', '.join(keys)}"
        )
    add("--noise", type=float, help="a known noise floor, in the target's units")
    add(
        "--folds",
        default="auto",
        help=f"{', '.join(FOLD_SCHEMES)}, or a splitter as package.module:name; default: auto",
    )
    add("--by", metavar="COLUMN", help="the time or the group; time defaults to the file's order")
    add("--seed", type=int, default=1, help="default: 1")
    add("--max-rows", type=int, metavar="N", help="the size of the sample of a large table")
    add_table_arguments(parser)
    add("--report", type=Path, metavar="FILE", help="write a report as one HTML file")
    add("--csv", type=Path, metavar="FILE", help="write the results as CSV")
    add("--script", type=Path, metavar="FILE", help="write the strongest reference as Python")


def _build_model(arguments: argparse.Namespace) -> Any:
    """Return the model that `--model` and its parameter flags describe, or None without one."""
    flag_values = {name: getattr(arguments, name) for name in DIAGNOSIS_PARAMETERS}
    params = {name: value for name, value in flag_values.items() if value is not None}
    spec = DIAGNOSIS_MODELS.get(arguments.model)
    for name in params:
        if spec is None or name not in spec.parameters:
            raise InputError(f"{_format_flag(name)} needs a --model that has this setting.")
    if spec is not None:
        return spec.load_class()(**params)
    if arguments.model is None:
        return None
    return load_object("--model", arguments.model, "fit", DIAGNOSIS_MODELS)


def run_diagnose(arguments: argparse.Namespace) -> None:
    """Diagnose the table, print the result and write the requested output files."""
    # These load pandas and scikit-learn, which `--help` and the other subcommands do not need.
    from biasvariance.api.diagnose import diagnose
    from biasvariance.data.reader import expand_path

    option_names = ("features", "task", "scoring", "noise", "folds", "by", "seed", "max_rows")
    requested_paths = {
        "--report": arguments.report,
        "--csv": arguments.csv,
        "--script": arguments.script,
    }
    output_paths = {flag: path for flag, path in requested_paths.items() if path is not None}
    try:
        check_output_paths(output_paths, expand_path(arguments.file))
        model = _build_model(arguments)
        options = {name: getattr(arguments, name) for name in option_names}
        if arguments.folds not in FOLD_SCHEMES:
            options["folds"] = load_object("--folds", arguments.folds, "split", FOLD_SCHEMES)
        result = diagnose(read_table_argument(arguments), arguments.target, model, **options)
    except ValueError as error:
        sys.exit(f"biasvariance: {error}")
    # A terminal may lack "²" or a column's script, and would interpret a header's control codes.
    text = "".join(char for char in repr(result) if char.isprintable() or char == "\n")
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding))
    _write_outputs(result, output_paths)


def _write_outputs(result: "Diagnosis", output_paths: dict[str, Path]) -> None:
    """Write each output, by flag. If any fails, exit with its cause after writing the others."""
    writers = {"--report": result.report, "--csv": result.to_csv, "--script": result.to_script}
    errors = []
    for flag, path in output_paths.items():
        try:
            writers[flag](path)
        except OSError as error:
            errors.append(format_write_error(flag, path, error))
        else:
            print(f"Wrote {path}")
    if errors:
        sys.exit(f"biasvariance: {' '.join(errors)}")
