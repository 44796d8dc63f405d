"""Reports, read through the `warpglass` program."""

import csv
import io
import json
import os
import re
import subprocess
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas

Row = dict[str, Any]
FilePath = str | os.PathLike[str]


class Error(Exception):
    """The program is missing, or it refused the files or the request."""


class ReportWarning(UserWarning):
    """Something that the reader of a report must know, such as that data is missing from it."""


def _data_frame(rows: list[Row], columns: list[str]) -> "pandas.DataFrame":
    try:
        import pandas
    except ImportError as error:
        raise Error("data frames need pandas: install it, or use Report.rows") from error

    def column(name: str) -> "pandas.Series[Any]":
        values = [row[name] for row in rows]
        kinds = set(map(type, values))
        # pandas would make floats of these, which do not hold every 64-bit id or time.
        has_gaps_in_integers = kinds == {int, type(None)}
        return pandas.Series(values, dtype="Int64" if has_gaps_in_integers else None if rows else object)

    return pandas.DataFrame({name: column(name) for name in columns})


class Report:
    """Reports, other profilers' files or folders of them, as one run.

    `program` is by default $WARPGLASS, or else `warpglass` on the PATH.
    """

    def __init__(self, *paths: FilePath, program: FilePath | None = None) -> None:
        self.paths = tuple(Path(path).absolute() for path in paths)
        self.program = program or os.environ.get("WARPGLASS") or "warpglass"

    def rows(self, sql: str) -> list[Row]:
        """The result of one SELECT. This needs no pandas."""
        rows: list[Row] = json.loads(self._run("query", "-", "--format=json", sql=sql))
        return rows

    def query(self, sql: str) -> "pandas.DataFrame":
        """The result of one SELECT."""
        rows = self.rows(sql)
        return _data_frame(rows, list(rows[0]) if rows else self._header("query", "-", sql=sql))

    def table(self, name: str) -> "pandas.DataFrame":
        """A whole table, such as `kernels`."""
        quoted = name.replace('"', '""')
        return self.query(f'SELECT * FROM "{quoted}"')

    def stats(self, name: str, *options: str) -> "pandas.DataFrame":
        """One report of `warpglass stats`, such as `kernels`, with any of that command's options."""
        arguments = (f"--report={name}", *options)
        rows = json.loads(self._run("stats", *arguments, "--format=json"))[name]
        return _data_frame(rows, list(rows[0]) if rows else self._header("stats", *arguments))

    def export(self, to: str, output: FilePath, *, schema: str | None = None, force: bool = False) -> None:
        """As `warpglass export`."""
        options = [f"--to={to}", f"--output={os.fspath(output)}"]
        self._run("export", *options, *([f"--schema={schema}"] if schema else []), *(["--force"] if force else []))

    def _header(self, command: str, *arguments: str, sql: str = "") -> list[str]:
        """JSON does not name the columns of an empty table."""
        lines = csv.reader(io.StringIO(self._run(command, *arguments, "--format=csv", sql=sql)))
        return next((line for line in lines if line and not line[0].startswith("# ")), [])

    def _run(self, command: str, *arguments: str, sql: str = "") -> str:
        try:
            result = subprocess.run(
                [self.program, command, *self.paths, *arguments], input=sql, capture_output=True, encoding="utf-8"
            )
        except OSError as error:
            raise Error(f"cannot run {self.program}: {error.strerror}; put it on the PATH, or set WARPGLASS") from error
        messages = [text.strip() for text in re.split(r"(?m)^warpglass: ", result.stderr) if text.strip()]
        if result.returncode != 0:
            raise Error("\n".join(messages) or f"{self.program} ended with status {result.returncode}")
        for message in messages:
            warnings.warn(message.removeprefix("warning: "), ReportWarning, stacklevel=3)
        return result.stdout
