"""Python frameworks, recorded with no flags and no changes."""

import json
import socket
import sys
from collections import Counter

import pytest

from support.cuda import PROGRAMS, TRAIN, assert_consistent, assert_whole, printed
from support.gpu import needs_package

pytestmark = pytest.mark.gpu

CALLS = 25


@needs_package("torch")
def test_torch_compile(record, tmp_path):
    env = {"TORCHINDUCTOR_COMPILE_THREADS": "1", "TORCHINDUCTOR_CACHE_DIR": tmp_path / "cache"}
    run = record(sys.executable, PROGRAMS / "with_torch.py", "compile", env=env, timeout=100)
    assert printed(run.stdout) == {"check": CALLS}
    measured = "select name like 'triton%', count(*) from kernels where range_path = 'measured' group by name"
    assert run.report.rows(measured) == [(1, CALLS)]
    assert_whole(run)


@needs_package("torch")
def test_training_matches_torch_profiler(warpglass, tmp_path):
    peer = warpglass.start_program(sys.executable, TRAIN, 5, "small", "kineto")
    run = warpglass.record(sys.executable, TRAIN, 5, "small")
    assert printed(run.stdout).get("check") == printed(peer.wait().stdout)["check"]
    events = json.loads((tmp_path / "kineto.json").read_text())["traceEvents"]
    theirs = Counter((*e["args"]["grid"], *e["args"]["block"]) for e in events if e.get("cat") == "kernel")
    ours = run.report.rows("""
        select grid_x, grid_y, grid_z, block_x, block_y, block_z from kernels
        where start_ns > (select min(start_ns) from ranges where name = 'step')""")
    assert Counter(ours) == theirs
    assert len(ours) > 1000

    off_the_main_thread = run.report.column("""
        select distinct kernels.range_path from kernels
        join api_calls calls using (process, correlation) join processes using (process)
        where thread != pid order by 1""")
    assert off_the_main_thread == ["backward", "step/backward"]
    assert run.report.value("select count(*) from kernels where range_path like 'step/%'") == len(ours)
    assert_whole(run)


@needs_package("torch")
def test_torch_cuda_graph(record):
    run = record(sys.executable, PROGRAMS / "with_torch.py", "graph")
    assert printed(run.stdout) == {"check": CALLS}
    replayed = run.report.rows("select range_path, count(*) from kernels where graph is not null group by 1")
    assert replayed == [("measured/captured", CALLS)]
    assert_whole(run)


def free_loopback_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@needs_package("torch")
def test_torchrun_with_four_ranks(record):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=4"]
    rendezvous = ["--master-addr=127.0.0.1", f"--master-port={free_loopback_port()}", "--local-addr=127.0.0.1"]
    run = record(*torchrun, *rendezvous, PROGRAMS / "with_torchrun.py", env={"GLOO_SOCKET_IFNAME": "lo"}, timeout=90)
    assert (run.status, printed(run.stdout).get("check")) == (0, 100)
    by_rank = run.report.rows("""
        select rank, count(*) from kernels join processes using (process) where range_path = 'measured'
        group by process order by 1""")
    assert by_rank == [(0, 10), (1, 20), (2, 30), (3, 40)]
    assert run.report.value("select count(distinct device) from kernels") == 1
    assert_consistent(run.report)


@needs_package("jax")
def test_jax(record):
    run = record(sys.executable, PROGRAMS / "with_jax.py", env={"XLA_PYTHON_CLIENT_PREALLOCATE": "false"})
    assert printed(run.stdout) == {"check": CALLS}
    last = run.report.column(f"select name from kernels order by start_ns desc limit {CALLS}")
    assert list(Counter(last).values()) == [CALLS]
    assert_whole(run)


@pytest.mark.parametrize("name", [pytest.param(n, marks=needs_package(n)) for n in ("cupy", "triton", "numba")])
def test_kernels_compiled_at_run_time(record, tmp_path, name):
    caches = {"CUPY_CACHE_DIR": tmp_path / "cache", "TRITON_CACHE_DIR": tmp_path / "cache"}
    run = record(sys.executable, PROGRAMS / f"with_{name}.py", env=caches)
    assert printed(run.stdout) == {"check": CALLS}
    rows = run.report.rows("select block_x, count(*) from kernels where name like '%add_one%' group by class")
    assert rows == [(128, CALLS)]
    assert_whole(run)
