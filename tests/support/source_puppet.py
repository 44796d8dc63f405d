"""Records tests/cli/programs/source_puppet.cpp, which sends the events of `--source` that it is told to."""

from collections.abc import Sequence

from support.paths import BUILD, built
from support.process import Argument, Environment, Process
from support.warpglass import Report, Warpglass

CUBINS = BUILD / "tests" / "programs"
STALLED = "smsp__pcsamp_warps_issue_stalled_"
NO_NVDISASM: Environment = {"WARPGLASS_NVDISASM": ""}  # it takes a second to start


def samples(symbol: str, offset: int, count: int = 1, reason: str = "long_scoreboard", crc: int = 1) -> str:
    return f"samples {crc} {symbol} {offset} {STALLED}{reason} {count}"


def counts(
    symbol: str,
    offset: int,
    executed: int,
    threads: int = -1,
    sectors: tuple[int, int] = (0, 0),
    wavefronts: tuple[int, int] = (0, 0),
    local: int = 0,
) -> str:
    return " ".join(map(str, ["counts", 1, symbol, offset, executed, threads, -1, *sectors, *wavefronts, local]))


def start(warpglass: Warpglass, env: Environment, options: Sequence[Argument] = (), output: str = "run") -> Process:
    program = built("tests/programs/source_puppet")
    return warpglass.start_record(program, options=["--source", *options], env=env, output=output)


def play(
    warpglass: Warpglass,
    *script: str,
    options: Sequence[Argument] = (),
    env: Environment = NO_NVDISASM,
    output: str = "run",
) -> Report:
    puppet = start(warpglass, env, options, output)
    puppet.send("\n".join(script))
    result = puppet.wait()
    assert result.status == 0, result.stderr
    return warpglass.report(f"{output}.wgr")
