"""Runs `warpglass check`, and reads what the comments in tests/gpu/programs/faults expect of it."""

import functools
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest

from support.cuda import PROGRAMS
from support.paths import built
from support.process import TIMEOUT_S, Argument
from support.warpglass import Warpglass

FAULTS = PROGRAMS / "faults"
TOOLS = ("memory", "race", "init", "sync")
TOOL_OF_FILE = {"memory.cu": "memory", "host.cu": "memory", "race.cu": "race", "init.cu": "init", "sync.cu": "sync"}
# What guards can make of a stray write.
GUARD_KINDS = {"overwritten_guard", "gpu_fault", "use_after_free"}

Finding = dict[str, Any]
Line = tuple[str, int]  # a file's name, and a line in it


@dataclass
class Program:
    name: str
    file: str
    kinds: set[str] = field(default_factory=set)
    space: str | None = None
    action: str | None = None
    lines: dict[str, Line] = field(default_factory=dict)  # fault, other, allocated, freed, launch

    def __str__(self) -> str:
        return self.name

    @property
    def tool(self) -> str:
        return TOOL_OF_FILE.get(self.file, "memory")

    def is_its_fault(self, finding: Finding) -> bool:
        if finding["kind"] not in self.kinds:
            return False
        fault = self.lines["fault"]
        if self.tool == "race" or finding["kind"] == "divergent_barrier":
            return lines_of([finding["use"], finding["other"]]) == {fault, self.lines.get("other", fault)}
        if self.space or self.tool == "sync":
            return lines_of([finding["use"]]) == {fault}
        is_of_an_allocation = finding["kind"] in ("leak", "overwritten_guard")
        return fault in lines_of(finding["object"]["allocated"] if is_of_an_allocation else finding["stack"])


def lines_of(places: Sequence[dict[str, Any] | None]) -> set[Line]:
    return {(Path(place["file"]).name, place["line"]) for place in places if place and place["file"]}


@functools.cache
def programs_in(file: str) -> list[Program]:
    """One for each named namespace; or the whole file, if it has none."""
    programs = [Program(Path(file).stem, file)]
    for number, text in enumerate((FAULTS / file).read_text().splitlines(), 1):
        if opened := re.fullmatch(r"namespace (\w+) \{", text):
            programs.append(Program(opened[1], file))
        elif comment := re.search(r"// expect: (.+)", text):
            program, (word, space, action, *_) = programs[-1], [*comment[1].split(), None, None]
            role = word if word in ("other", "allocated", "freed", "launch") else "fault"
            assert role not in program.lines, f"{file}:{number}: a second {role}"
            program.lines[role] = (file, number)
            if role == "fault":
                program.kinds, program.space, program.action = set(word.split("|")), space, action
    return programs[1:] or programs


def planted() -> list[Program]:
    return [program for file in TOOL_OF_FILE for program in programs_in(file)]


def planted_fault(name: str) -> Program:
    return next(program for program in planted() if program.name == name)


def faults(version: str, *programs: Program | str) -> list[Argument]:
    return [built("tests/programs/faults"), *map(str, programs), version]


def optional_program(name: str, needs: str) -> Path:
    path = built("tests/programs") / name
    if not path.exists():
        pytest.skip(f"{name} is built only with {needs}")
    return path


@dataclass(frozen=True)
class Checked:
    status: int
    stdout: str
    results: dict[str, Any]

    @property
    def findings(self) -> list[Finding]:
        return self.results["findings"]

    @property
    def levels(self) -> set[str]:
        return {kernel["level"] for kernel in self.results["kernels"]}

    @property
    def unfollowed(self) -> list[dict[str, Any]]:
        return [one for kernel in self.results["kernels"] for one in kernel["unfollowed"]]

    def __str__(self) -> str:
        """Short enough for a failed test to show whole."""
        lines = [
            f"{one['kind']} x{one['count']}: {one['message']} at {sorted(lines_of([one, one['other']]))} "
            f"in {(one['kernel'] or 'the host')[:80]}, offset {one['offset']}: {one['detail']}"
            for one in self.findings[:30]
        ]
        lines += [
            f"{kernel['level']}: {kernel['name'][:80]}: {kernel['reason']} {kernel['unfollowed'][:3]}"
            for kernel in self.results["kernels"]
            if kernel["level"] != "precise" or kernel["unfollowed"]
        ][:10]
        return "\n".join([f"status {self.status}: {self.results['verdict']}", *lines, *self.results["gaps"]])


def check(
    warpglass: Warpglass, program: Sequence[Argument], *options: Argument, timeout: float = TIMEOUT_S / 2
) -> Checked:
    log = warpglass.folder / "check.json"
    run = warpglass("check", "--format", "json", "--log", log, *options, "--", *program, timeout=timeout)
    assert log.exists(), run.stderr
    assert log.stat().st_size > 0, run.stderr
    return Checked(run.status, run.stdout, json.loads(log.read_text()))


def _results(stdout: str) -> str:
    return re.sub(r"loop_s=\S+", "", stdout)


def assert_clean(
    warpglass: Warpglass, program: Sequence[Argument], *options: Argument, timeout: float = TIMEOUT_S
) -> Checked:
    """The check finds nothing, and the program prints what it does without it."""
    plain = warpglass.start_program(*program).wait(timeout)
    assert plain.status == 0, plain.stderr
    assert "check=" in plain.stdout
    assert "check=-1\n" not in plain.stdout, "it fails even without the check"
    checked = check(warpglass, program, *options, timeout=timeout)
    assert (checked.status, len(checked.findings)) == (0, 0), str(checked)
    assert _results(checked.stdout) == _results(plain.stdout)
    return checked


def assert_found(checked: Checked, program: Program) -> None:
    """The planted fault is found, with all that its comments say, and nothing else is."""
    assert checked.status == 1, str(checked)
    assert checked.findings, str(checked)
    for finding in checked.findings:
        assert program.is_its_fault(finding), f"expected {program.kinds} at {program.lines}\n{checked}"
        assert program.space in (None, finding["space"])
        if program.action:
            assert finding["use"]["action"] == program.action
        if program.space or program.tool == "sync":
            assert len(finding["use"]["thread"]) == len(finding["block"]) == 3
            assert finding["kernel"]
        if program.space:
            assert finding["address"] is not None
        for role in program.lines.keys() & {"allocated", "freed"}:
            assert finding["object"], f"it names no allocation\n{checked}"
            assert program.lines[role] in lines_of(finding["object"][role]), role
        if "launch" in program.lines:
            assert program.lines["launch"] in lines_of(finding["stack"])
