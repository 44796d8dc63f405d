"""Long runs lose no launch, and take no more memory at their end than before. See README.md."""

import re
import time

import pytest
from soaking import REAL, TOY, Gpu, watch_memory

from support.cuda import workload

TIMEOUT_S = 560
SHORT_RUN = 64_000
FLAT_MB = 8
KERNELS_IN_GRAPH = 100


@pytest.fixture
def launches(pytestconfig):
    """Given the test's full size, the launches to make."""
    given, full = pytestconfig.getoption("soak_launches"), pytestconfig.getoption("soak")
    return lambda size: given or (size if full else SHORT_RUN)


@pytest.fixture
def soak(warpglass, pytestconfig):
    def run(gpu, command, launches_by_process):
        start = time.monotonic()
        record = warpglass.start_record(*command, options=["-q"], env=gpu.environment())
        own, others = watch_memory(record, TIMEOUT_S)
        result = record.wait(1)
        seconds = time.monotonic() - start
        assert (result.status, result.stderr) == (0, "")
        assert [int(count) for count in re.findall(r"check=(\d+)", result.stdout)] == launches_by_process

        report = warpglass.report()
        counts = report.column("SELECT count(*) FROM kernels GROUP BY process")
        assert counts == launches_by_process
        print(f"{sum(counts):,} launches in {seconds:.1f} s, none lost; {report.path.stat().st_size / 1e6:.1f} MB")
        if pytestconfig.getoption("soak"):
            launching = sorted(others, key=lambda memory: -max(memory.samples, default=0))[: len(counts)]
            for name, memory in [("record", own), *(("the program", memory) for memory in launching)]:
                print(f"{name}: {max(memory.samples):.0f} MB at most, {memory.growth():+.1f} MB in the second half")
            assert max(memory.growth() for memory in [own, *launching]) <= FLAT_MB
        return report

    return run


def calls_by_thread(report):
    return report.column("SELECT count(*) FROM api_calls WHERE name LIKE '%LaunchKernel' GROUP BY process, thread")


@pytest.mark.parametrize("kind", [REAL])
def test_graphs(warpglass, soak, launches, kind):
    replays = launches(100_000_000) // KERNELS_IN_GRAPH
    report = soak(Gpu(kind, warpglass), workload("graph", replays), [replays * KERNELS_IN_GRAPH])
    assert report.rows("SELECT nodes, count(*) FROM graph_launches GROUP BY 1") == [(KERNELS_IN_GRAPH, replays)]


@pytest.mark.parametrize("kind", [REAL, TOY])
def test_32_threads(warpglass, soak, launches, kind):
    gpu, each = Gpu(kind, warpglass), launches(10_000_000) // 32
    report = soak(gpu, gpu.program(32 * f"thread=ticks={each} " + "join check"), [32 * each])
    assert calls_by_thread(report) == [each] * 32


@pytest.mark.parametrize("kind", [REAL, TOY])
def test_8_processes(warpglass, soak, launches, kind):
    gpu, each = Gpu(kind, warpglass), launches(16_000_000) // 8
    command = ["sh", "-c", 8 * '"$@" & ' + "wait", "sh", *gpu.program(f"ticks={each} check")]
    assert calls_by_thread(soak(gpu, command, [each] * 8)) == [each] * 8
