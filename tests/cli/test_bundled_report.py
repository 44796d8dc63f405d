"""The demo's report: 205 steps of examples/workloads/train.py, 5 of them warm-up, recorded on an H100."""

from pathlib import Path

import pytest

REPORT = Path(__file__).parents[2] / "examples" / "reports" / "h100-train.wgr"


@pytest.fixture
def report(warpglass):
    return warpglass.report(REPORT)


def test_stats_agrees_with_sql(report):
    stats = report.stats()
    by_sql = report.rows("select name, count(*), sum(end_ns - start_ns) from kernels group by name order by 3 desc")
    assert [(row["name"], row["count"], row["total_ns"]) for row in stats["kernels"]] == by_sql
    assert stats["overview"][0]["kernels"] == 55_772
    assert stats["warnings"] == []


def test_every_kernel_has_one_call(report):
    assert report.value("select count(*) from kernels join api_calls using (process, correlation)") == 55_772


def test_the_backward_threads_work_is_in_the_callers_ranges(report):
    paths = report.column("""
        select distinct range_path from api_calls join threads using (process, thread)
        where threads.name like 'pt_autograd%' order by 1""")
    assert paths == ["backward", "step/backward"]
    assert report.column("select distinct operations from gpu_ranges where name = 'step'") == [327]


def test_it_takes_at_most_eight_bytes_a_launch():
    assert REPORT.stat().st_size <= 8 * 55_772


def test_occupancy_is_readable_in_80_columns(warpglass):
    text = warpglass("stats", REPORT, "-r", "occupancy", env={"COLUMNS": "80"}).stdout
    assert max(map(len, text.splitlines())) <= 80
    assert "registers+shared_memory" in text
    assert "……" not in text


def test_filters_that_disappoint_say_what_to_do(warpglass):
    assert "shortened" in warpglass("stats", REPORT, "--name", "elementwise_kernel<…copy>").stderr
    assert "api_calls" in warpglass("stats", REPORT, "-r", "memory", "--range", "step").stdout
