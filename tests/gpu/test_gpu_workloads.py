"""The reference workloads, whose launches, copies and results follow from their source."""

import pytest

from support.cuda import MIB, assert_kernels_follow_their_calls, assert_whole, launches, printed, workload

pytestmark = pytest.mark.gpu

ONE_INT_BACK = [("DtoH", 1, 4)]
CHUNKS_BOTH_WAYS = [("DtoH", 8, 256 * MIB), ("HtoD", 8, 256 * MIB)]

# name, size, check=, launches, (direction, copies, bytes)
KNOWN_ANSWERS = [
    ("storm", 500_000, 500_000, {"tick": 500_000}, ONE_INT_BACK),
    ("graph", 5000, 500_000, {"tick": 500_000}, ONE_INT_BACK),
    ("matmul", 5, 2048, {"fill": 2, "matmul_tiled": 5}, ONE_INT_BACK),
    ("stream", 200, 400, {"fill": 1, "saxpy": 200}, ONE_INT_BACK),
    ("bfs", 256, 510, {"bfs_expand": 511}, [("DtoH", 512, 2048)]),
    ("overlap", 4, 10, {"saxpy": 81}, CHUNKS_BOTH_WAYS),
]


@pytest.mark.parametrize("answer", KNOWN_ANSWERS, ids=lambda answer: answer[0])
def test_counts_bytes_and_results_are_exact(record, answer):
    name, size, check, kernels, copies = answer
    run = record(*workload(name, size))
    assert printed(run.stdout).get("check") == check
    assert launches(run.report) == kernels
    assert run.report.rows("select direction, count(*), sum(bytes) from copies group by 1 order by 1") == copies
    assert max(kernels, key=kernels.get) in run.stderr, "the summary must name the main kernel"
    assert_whole(run)
    assert_kernels_follow_their_calls(run.report)


def test_three_million_replayed_kernels_are_all_there_with_valid_times(record):
    run = record(*workload("graph", 30_000), timeout=90)
    assert printed(run.stdout).get("check") == 3_000_000
    facts = run.report.row("""
        select count(*) as kernels,
               count(*) filter (where (start_ns < end_ns and start_ns between opened and closed) is not 1) as bad_times,
               max(correlation) = (select max(correlation) from api_calls where name = 'cudaGraphLaunch') as has_last
        from (select start_ns as opened, end_ns as closed from ranges where name = 'graph') cross join kernels""")
    assert facts == {"kernels": 3_000_000, "bad_times": 0, "has_last": 1}
    assert run.report.rows("select nodes, count(*) from graph_launches group by nodes") == [(100, 30_000)]


@pytest.mark.exclusive
@pytest.mark.parametrize(("name", "size", "kernel"), [("matmul", 30, "matmul_tiled"), ("stream", 2000, "saxpy")])
def test_kernel_time_agrees_with_cuda_events(record, name, size, kernel):
    run = record(*workload(name, size), env={"WORKLOADS_EVENTS": "1"})
    kernel_s = run.report.value(f"select sum(end_ns - start_ns) / 1e9 from kernels where name like '{kernel}%'")
    assert kernel_s == pytest.approx(printed(run.stdout)["event_s"], rel=0.02)


@pytest.mark.exclusive
@pytest.mark.parametrize("streams", [1, 4])
def test_copies_overlap_kernels_only_with_several_streams(record, streams):
    run = record(*workload("overlap", streams))
    overlap_ns = run.report.value("""
        select total(max(0, min(kernels.end_ns, copies.end_ns) - max(kernels.start_ns, copies.start_ns)))
        from kernels, copies""")
    assert overlap_ns > 100_000 if streams > 1 else overlap_ns == 0
    assert (run.report.stats("overview")["overview"][0]["copy_overlap_ns"] > 0) == (streams > 1)
    assert run.report.value("select count(distinct stream) from copies") == streams
