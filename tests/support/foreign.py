"""The files in tests/foreign, and a way to compare all that two files import as."""

import contextlib
import sqlite3
import tempfile
from pathlib import Path
from typing import Any

from support.paths import ROOT
from support.warpglass import Report

FOREIGN = ROOT / "tests" / "foreign"
COMPARED_TABLES = ("kernels", "copies", "memsets", "api_calls", "ranges", "kernel_metrics", "launch_metrics")


def make_database(folder: Path, name: str, then: str = "") -> Path:
    """The database that NAME.sql describes, after the statements in `then`."""
    path = folder / f"{name}.db"
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(f"BEGIN; {(FOREIGN / f'{name}.sql').read_text()} {then}; COMMIT")
    return path


def content(report: Report, tables: tuple[str, ...] = COMPARED_TABLES) -> dict[str, Any]:
    """Through an export, which imports the file only once."""
    with tempfile.TemporaryDirectory() as folder:
        result = report.warpglass("export", *report.paths, "--to", "sqlite", "-o", f"{folder}/all")
        assert result.status == 0, result.stderr
        with contextlib.closing(sqlite3.connect(f"{folder}/all")) as database:
            database.row_factory = sqlite3.Row
            return {table: list(map(dict, database.execute(f"SELECT * FROM {table}"))) for table in tables}


def warning_codes(report: Report) -> list[str]:
    return sorted(warning["code"] for warning in report.stats("kernels")["warnings"])
