"""What one range, function or MPI call costs the program, and how large their reports are."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from bench.figures import Figure
from bench.intervals import Round, difference, median
from bench.row import BUILD, WARPGLASS, BenchError, Command, Row, query_number, run, shuffled

PROGRAM = BUILD / "bench" / "region_cost"
MPI_PROGRAM = BUILD / "bench" / "mpi_cost"
# Some twenty times what the spool holds, so that the program goes no faster than `record` can follow.
REGIONS = 12_000_000
MPI_CALLS = 6_000_000
UNEVEN_REGIONS = 400_000
NANOSECONDS = "{:.1f} ns"
OPTIONS = {"nvtx": ["--trace", "nvtx"], "functions": ["--trace", "functions", "--mute-below", "0"]}
_COUNT = "select count(*) from ranges where name not in ('MPI_Init', 'MPI_Finalize', 'MPI_Wtime')"


def _time(command: Command, folder: Path) -> float:
    return float(run(command, folder)[0])


def _recorded(program: Command, options: Command, ranges: int, folder: Path) -> float:
    """Fails unless the report has every range."""
    time = _time([WARPGLASS, "record", "-q", "-f", "-o", "run", *options, "--", *program], folder)
    if (found := query_number(folder / "run.wgr", _COUNT)) != ranges:
        raise BenchError(f"{' '.join(map(str, program))} has {found:.0f} ranges of {ranges}")
    return time


def _bare_otf2(folder: Path) -> float:
    time = _time([PROGRAM, "otf2", REGIONS], folder)
    shutil.rmtree(folder / "bare")
    return time


def _two_reads(folder: Path) -> float:
    return _time([PROGRAM, "cycles", REGIONS // 4], folder) - _time([PROGRAM, "nothing", REGIONS], folder)


def _cost_round(folder: Path) -> Round:
    def added(mode: str) -> Callable[[], float]:
        program: Command = [PROGRAM, mode, REGIONS]
        return lambda: _recorded(program, OPTIONS[mode], REGIONS, folder) - _time(program, folder)

    variants: dict[str, Callable[[], float]] = {
        "nvtx": added("nvtx"),
        "functions": added("functions"),
        "otf2": lambda: _bare_otf2(folder) - _time([PROGRAM, "nothing", REGIONS], folder),
        "reads": lambda: _two_reads(folder),
    }
    return {name: [variants[name]()] for name in shuffled(variants)}


def _cost_figures(rounds: Sequence[Round]) -> list[Figure]:
    beyond = "added time beyond those"
    return [
        Figure("two reads of the cycle counter", median(rounds, "reads"), NANOSECONDS),
        Figure(f"an NVTX range: {beyond}", difference(rounds, "nvtx", "reads"), NANOSECONDS, at_most=30),
        Figure(f"a function: {beyond}", difference(rounds, "functions", "reads"), NANOSECONDS, at_most=30),
        Figure(f"a region of a bare libotf2 writer: {beyond}", difference(rounds, "otf2", "reads"), NANOSECONDS),
    ]


def _mpi_round(folder: Path) -> Round:
    program: Command = [MPI_PROGRAM, MPI_CALLS]
    variants: dict[str, Callable[[], float]] = {
        "mpi": lambda: _recorded(program, ["--trace", "mpi"], MPI_CALLS, folder) - _time(program, folder),
        "reads": lambda: _two_reads(folder),
    }
    return {name: [variants[name]()] for name in shuffled(variants)}


def _mpi_figures(rounds: Sequence[Round]) -> list[Figure]:
    label = "an MPI call: added time beyond two reads of the cycle counter"
    return [Figure(label, difference(rounds, "mpi", "reads"), NANOSECONDS, at_most=60)]


def _size_round(folder: Path) -> Round:
    _recorded([PROGRAM, "functions", UNEVEN_REGIONS, "uneven"], OPTIONS["functions"], UNEVEN_REGIONS, folder)
    run([WARPGLASS, "export", "run.wgr", "--to", "otf2", "-o", "exported"], folder)
    theirs = sum(file.stat().st_size for file in (folder / "exported").rglob("*") if file.is_file())
    shutil.rmtree(folder / "exported")
    ours = (folder / "run.wgr").stat().st_size
    return {"ours": [ours / UNEVEN_REGIONS], "otf2": [theirs / UNEVEN_REGIONS], "share": [ours / theirs]}


def _size_figures(rounds: Sequence[Round]) -> list[Figure]:
    label = "functions of random lengths"
    return [
        Figure(f"{label}: report, for each", median(rounds, "ours"), "{:.2f} bytes"),
        Figure(f"{label}: the same run as OTF2, for each", median(rounds, "otf2"), "{:.2f} bytes"),
        Figure(f"{label}: report / OTF2", median(rounds, "share"), at_most=0.25),
    ]


ROWS = [
    Row("regions", _cost_round, _cost_figures, seconds=60, most_rounds=15, needs_gpu=False),
    Row("regions-mpi", _mpi_round, _mpi_figures, seconds=30, most_rounds=15, needs_gpu=False, needs_built=MPI_PROGRAM),
    Row("regions-size", _size_round, _size_figures, seconds=5, most_rounds=3, needs_gpu=False),
]
