"""Correct programs give no finding, and the same results as without the check."""

import pytest

from support.check import TOOL_OF_FILE, TOOLS, assert_clean, faults, optional_program, programs_in
from support.cuda import workload
from support.paths import built

pytestmark = pytest.mark.gpu

WAYS = {tool: ["--tool", tool] for tool in (*TOOLS, "all")} | {"guards": ["--guards-only"]}
PAIR_BATCHES = 4


@pytest.fixture(params=WAYS)
def way(request):
    return request.param


def assert_level(checked, way):
    assert checked.levels == {"guards" if way == "guards" else "precise"}, str(checked)


# A file's programs share a process, since starting CUDA takes longer than they do.
@pytest.mark.parametrize("file", TOOL_OF_FILE)
def test_fixed_twins(warpglass, file, way):
    assert_level(assert_clean(warpglass, faults("fixed", *programs_in(file)), *WAYS[way], "--leaks"), way)


def test_programs_that_only_look_wrong(warpglass, way):
    assert_level(assert_clean(warpglass, faults("fixed", *programs_in("correct.cu")), *WAYS[way]), way)


@pytest.mark.parametrize(
    ("name", "size"), [("storm", 2000), ("graph", 20), ("matmul", 1), ("stream", 3), ("bfs", 64), ("overlap", 4)]
)
def test_workloads(warpglass, name, size, way):
    checked = assert_clean(warpglass, workload(name, size), *WAYS[way])
    assert_level(checked, way)
    assert checked.results["complete"] == (way != "guards"), str(checked)


@pytest.mark.parametrize("batch", range(PAIR_BATCHES))
def test_example_pairs(warpglass, batch, way):
    pairs = built("examples/pairs")
    names = warpglass.start_program(pairs).wait().stderr.partition("names:")[2].split()[batch::PAIR_BATCHES]
    words = [word for name in names for word in (name, "slow", name, "fixed")]
    assert_level(assert_clean(warpglass, [pairs, *words], *WAYS[way], timeout=180), way)


def test_cub(warpglass, way):
    checked = assert_clean(warpglass, [built("tests/programs/with_cub")], *WAYS[way], "--leaks", timeout=300)
    assert_level(checked, way)
    for algorithm in ("DeviceReduce", "DeviceScan", "DeviceRadixSort"):
        assert any(algorithm in kernel["name"] for kernel in checked.results["kernels"])


def test_a_product_pipelined_with_cp_async_and_mbarrier(warpglass, way):
    checked = assert_clean(warpglass, [optional_program("pipelined_product", "CUDA 12")], *WAYS[way])
    assert_level(checked, way)
    on_the_gpu, on_the_host = checked.stdout.split()
    assert on_the_gpu == on_the_host


@pytest.mark.parametrize("tool", ["memory", "race", "init", "all"])
def test_a_bulk_copy_is_listed_as_not_followed(warpglass, tool):
    checked = assert_clean(warpglass, [optional_program("bulk_copy", "CUDA 12")], "--tool", tool)
    (copy,) = [one for one in checked.unfollowed if one["instruction"].startswith("cp.async.bulk")]
    assert copy["file"].endswith("bulk_copy.cu")
    assert not checked.results["complete"]


def test_ipc_keeps_working(warpglass, way):
    checked = assert_clean(warpglass, [built("tests/programs/with_ipc")], *WAYS[way], "--leaks")
    assert checked.results["cuda_processes"] == 2
    assert [kernel["launches"] for kernel in checked.results["kernels"]] == [2]
