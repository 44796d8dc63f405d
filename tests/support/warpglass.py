"""Drives the real `warpglass` program, and reads reports back through it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.paths import built
from support.process import TIMEOUT_S, Argument, Environment, Process, Result

Row = dict[str, Any]


class Warpglass:
    """Runs commands in one folder. Calling it runs `warpglass` with those arguments."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._started: list[Process] = []
        self._recordings = 0

    def __call__(self, *arguments: Argument, env: Environment | None = None, timeout: float = TIMEOUT_S) -> Result:
        return self.start(*arguments, env=env).wait(timeout)

    def start(self, *arguments: Argument, env: Environment | None = None) -> Process:
        """Starts `warpglass` and does not wait for it."""
        return self.start_program(built("bin/warpglass"), *arguments, env=env)

    def start_program(self, *command: Argument, env: Environment | None = None) -> Process:
        """Starts any command, unprofiled."""
        self._started.append(Process(command, self.folder, env))
        return self._started[-1]

    def start_record(
        self, *program: Argument, options: Sequence[Argument] = (), env: Environment | None = None, output: str = "run"
    ) -> Process:
        """Starts recording into `output`.wgr and does not wait."""
        return self.start("record", "-o", output, *options, "--", *program, env=env)

    def record(
        self,
        *program: Argument,
        options: Sequence[Argument] = (),
        env: Environment | None = None,
        timeout: float = TIMEOUT_S,
    ) -> "Recording":
        """Records a program to its end: into run.wgr the first time, then run-2.wgr and so on."""
        self._recordings += 1
        output = "run" if self._recordings == 1 else f"run-{self._recordings}"
        result = self.start_record(*program, options=options, env=env, output=output).wait(timeout)
        return Recording(result.status, result.stdout, result.stderr, self.report(f"{output}.wgr"))

    def report(self, *paths: str | Path) -> "Report":
        """The given files as one run; by default, run.wgr."""
        return Report(self, tuple(self.folder / path for path in paths or ["run.wgr"]))

    def close(self) -> None:
        for process in self._started:
            process.kill()


@dataclass(frozen=True)
class Report:
    warpglass: Warpglass
    paths: tuple[Path, ...]

    @property
    def path(self) -> Path:
        return self.paths[0]

    def query(self, sql: str) -> list[Row]:
        rows: list[Row] = self._json("query", *self.paths, " ".join(line.strip() for line in sql.splitlines()))
        return rows

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        """The result as tuples. Its columns must have distinct names."""
        return [tuple(row.values()) for row in self.query(sql)]

    def row(self, sql: str) -> Row:
        rows = self.query(sql)
        assert len(rows) == 1, f"expected one row from {sql}, got {rows}"
        return rows[0]

    def column(self, sql: str) -> list[Any]:
        return [value for (value,) in self.rows(sql)]

    def value(self, sql: str) -> Any:
        (value,) = self.row(sql).values()
        return value

    def stats(self, *reports: str, options: Sequence[Argument] = ()) -> dict[str, list[Row]]:
        """The named reports of `stats`, or its default ones."""
        names = [word for name in reports for word in ("--report", name)]
        tables: dict[str, list[Row]] = self._json("stats", *self.paths, *names, *options)
        return tables

    def _json(self, *arguments: Argument) -> Any:
        result = self.warpglass(*arguments, "--format", "json")
        assert result.status == 0, result.stderr
        return json.loads(result.stdout)


@dataclass(frozen=True)
class Recording(Result):
    report: Report
