"""SIGKILL at seeded moments, of the program, of `record` or of both: what is left opens, and is true."""

import contextlib
import os
import random
import signal
import time

import pytest
from soaking import REAL, TOY, Gpu, processes_under, status_of

from support.nvtx import program, wait_until

ENDLESS = 2_000_000_000
VICTIMS = ("program", "record", "both", "both in turn")
OPTIONS = ("", "--max-size 1MB", "--duty-percent 50", "--max-size 1MB --duty-percent 80", "--delay 300ms")

# Launches without their kernel, in the time that the report vouches for.
LACKING = """
    SELECT count(*) FROM api_calls c WHERE name LIKE '%LaunchKernel'
    AND start_ns >= (SELECT start_ns FROM recordings)
    AND end_ns < coalesce((SELECT min(complete_ns) FROM processes), (SELECT max(complete_ns) FROM clocks))
    AND NOT EXISTS (SELECT 1 FROM kernels k WHERE k.process = c.process AND k.correlation = c.correlation)"""


def pytest_generate_tests(metafunc):
    count = metafunc.config.getoption("soak_kills") or (100 if metafunc.config.getoption("soak") else len(VICTIMS))
    metafunc.parametrize("seed", range(count))


def moment(chance):
    """Seconds after the report is claimed. The start has more phases than the rest, and so gets more of them."""
    return 10 ** chance.uniform(-4, 0) if chance.random() < 0.35 else chance.uniform(0, 3)


def kill(pid):
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


@pytest.mark.parametrize("kind", [REAL, TOY])
def test_report_opens_after_a_kill(warpglass, tmp_path, kind, seed):
    chance, gpu = random.Random(seed), Gpu(kind, warpglass)
    victim, options, delay = VICTIMS[seed % len(VICTIMS)], chance.choice(OPTIONS).split(), moment(chance)
    command = gpu.program(f"thread=ticks={ENDLESS} ticks={ENDLESS}")
    if kind == "toy" and chance.random() < 0.5:  # ranges fill a report far sooner
        command, options = [program("annotations"), "tight_loop", ENDLESS], [*options, "--trace", "nvtx"]
    print(f"killing {victim} after {delay:.4f} s")

    record = warpglass.start_record(*command, options=["-q", *options], env=gpu.environment())
    while record.is_running() and not (tmp_path / "run.wgr.partial").exists():
        time.sleep(0.0001)
    child = processes_under(record)[0]  # the next only watches for signals
    time.sleep(delay)
    started = "Name:\twarpglass" not in status_of(child)
    if victim == "both":
        record.signal_group(signal.SIGKILL)
    if victim in ("program", "both in turn"):
        kill(child)
        time.sleep(10 ** chance.uniform(-3, -1))
    if victim in ("record", "both in turn"):
        record.signal(signal.SIGKILL)
    if victim == "record" and started:
        wait_until(lambda: not record.is_running())
        time.sleep(0.2)
        assert status_of(child), "the program did not run on"
    if victim == "record":
        record.signal_group(signal.SIGKILL)
    assert record.wait().status == -signal.SIGKILL

    report, finished = warpglass.report(), (tmp_path / "run.wgr").exists()
    assert finished or victim != "program"
    codes = {warning["code"] for warning in report.stats().get("warnings", [])}
    print(f"warnings: {sorted(codes)}")
    assert "damaged" not in codes
    if report.value("SELECT count(*) FROM (SELECT 1 FROM api_calls UNION ALL SELECT 1 FROM ranges LIMIT 1)"):
        assert codes & {"cut_short", "process_cut_short", "no_window"} or "--duty-percent" in options
    assert "cut_short" not in codes or not finished
    assert report.value(LACKING) == 0 or "spool_full" in codes
    if "--max-size" in options:
        assert all(file.stat().st_size <= 1_000_000 for file in tmp_path.glob("run.wgr*"))
    assert warpglass("advise", "run.wgr").status == 0
