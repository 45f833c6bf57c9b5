"""Tests of the `diagnose` command."""

import csv
import re
import subprocess
import sys

import pandas as pd
import pytest

from biasvariance.cli.main import main
from biasvariance.data.samples import SAMPLES
from tests.diagnosis.simulated import TUNING_PROBLEMS

SINE_COLUMNS = TUNING_PROBLEMS["sine"].draw_columns(120)


def test_command_imports_model_and_splitter(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "t.csv").write_bytes(SAMPLES["homes"].content)
    (tmp_path / "my_models.py").write_text(
        "from sklearn.tree import DecisionTreeRegressor\nstump = DecisionTreeRegressor(max_depth=1)"
    )
    flags = "--folds sklearn.model_selection:KFold --task regression --scoring r2 --script m.py"
    main(["diagnose", "t.csv", "--model", "my_models:stump", *flags.split()])
    output = capsys.readouterr().out
    assert "DecisionTreeRegressor (max_depth = 1)" in output
    assert "Its r2 for" in output
    assert "Your KFold gives 5 splits" in output
    assert "pd.read_csv('t.csv')" in (tmp_path / "m.py").read_text()


def test_command_escapes_column_names_in_report_and_csv(tmp_path, capsys):
    table, report, results = (tmp_path / name for name in ("t.csv", "r.html", "r.csv"))
    target, feature = "=SUM(1) $a^$ 价格", "<script>alert(1)</script>"
    pd.DataFrame({feature: SINE_COLUMNS["x0"], target: SINE_COLUMNS["y"]}).to_csv(
        table, index=False
    )
    options = ["--model", "knn", "--k", "1", "--report", str(report), "--csv", str(results)]
    main(["diagnose", str(table), "--target", target, *options])
    assert "Overfitting." in capsys.readouterr().out
    html = report.read_text("utf-8")
    assert "<script" not in html
    assert "from sklearn.pipeline import" in html
    assert 'data-value="overfitting"' in html
    assert [source[:14] for source in re.findall('src="([^"]*)"', html)] == ["data:image/png"] * 32
    rows = list(csv.DictReader(results.read_text("utf-8-sig").splitlines()))
    assert rows[0]["remark"] == "overfitting"
    assert [row["remark"] for row in rows if row["part"] == "target"] == [f"'{target}"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", [], "empty"),
        ("a\tb\nx\t1,234\n", [], "Pass --decimal '.' for 1234"),
        ("a,b\n1,2\n", ["--degree", "2"], "--degree needs a --model"),
        ("a,b\n1,2\n", ["--model", "trees"], "--model must be one of polynomial"),
        (
            "a,b\n1,2\n",
            ["--model", "sklearn.tree:Oak"],
            "--model sklearn.tree:Oak cannot be loaded",
        ),
        ("a,b\n1,2\n", ["--model", "math:pi"], "is a float, which has no fit method"),
        ("a,b\n1,2\n", ["--folds", "random"], "--folds must be one of auto"),
    ],
)
def test_command_exits_with_message_on_invalid_input(content, options, message, tmp_path):
    (tmp_path / "t.csv").write_text(content)
    with pytest.raises(SystemExit, match=message):
        main(["diagnose", str(tmp_path / "t.csv"), *options])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--report", "out", "--csv", "./out"], "--csv out is the same file as --report out"),
        (["--csv", "missing/a.csv"], "Cannot write --csv missing/a.csv"),
        (["--report", "t.csv"], "--report t.csv is the table itself"),
    ],
)
def test_command_checks_output_paths_before_reading(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").touch()  # reading it would give another message
    with pytest.raises(SystemExit, match=message):
        main(["diagnose", "t.csv", *options])
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_command_keeps_old_report_and_writes_csv_when_report_write_fails(tmp_path, monkeypatch):
    resource = pytest.importorskip("resource")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_bytes(SAMPLES["homes"].content)
    (tmp_path / "r.html").write_text("old")
    script = f"""
import resource
from biasvariance.cli.main import main
resource.setrlimit({resource.RLIMIT_FSIZE}, (200_000, 200_000))
main(["diagnose", "t.csv", "--report", "r.html", "--csv", "r.csv"])
"""
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert process.returncode == 1
    assert process.stderr.endswith("biasvariance: Cannot write --report r.html: File too large.\n")
    assert (tmp_path / "r.html").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["r.csv", "r.html", "t.csv"]


def test_interrupt_exits_quietly(monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("biasvariance.cli.diagnose.run_diagnose", interrupt)
    with pytest.raises(SystemExit) as exit_info:
        main(["diagnose", "table.csv"])
    assert exit_info.value.code == 130
    assert not capsys.readouterr().err


def test_help_loads_no_library_heavier_than_numpy():
    script = """
import contextlib, sys
from biasvariance.cli.main import main
with contextlib.suppress(SystemExit):
    main(["diagnose", "--help"])
assert not {"matplotlib", "pandas", "scipy", "sklearn"} & set(sys.modules)
"""
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert "--kind" in process.stdout
