"""The reports on ranks, for simulated runs and other profilers' traces, and their way through OTF2."""

import json
import re
import shutil
from collections import Counter

import pytest

from support.exports import export
from support.mpi import OPEN_MPI
from support.paths import built
from support.samples import SAMPLES, truths

needs_samples = pytest.mark.skipif(not truths(), reason=f"needs other profilers' traces in {SAMPLES}")
STENCIL = "otf2/stencil4d-32-ranks.tar.gz"


def simulated(warpglass, ranks, steps=20):
    """A halo exchange whose rank 1 is slow."""
    name = f"halo-{ranks}.wgr"
    assert (
        warpglass.start_program(built("bench/make_report"), "--ranks", ranks, "--steps", steps, name).wait().status == 0
    )
    return warpglass.report(name)


def imported(warpglass, name):
    if "built without libotf2" in warpglass("stats", SAMPLES / name).stderr:
        pytest.skip("needs a build with libotf2")
    return warpglass.report(SAMPLES / name)


def test_the_default_reports_name_the_slow_rank(warpglass):
    report = simulated(warpglass, 8)
    assert {"efficiency", "paradigms", "regions", "waits"} <= set(report.stats())
    assert re.search(r"Rank most to blame +1\n", warpglass("stats", report.path).stdout)
    assert re.search(
        r"1\. A straggling rank.*\n +Where +compute.*\n.*rank 1 only", warpglass("advise", report.path).stdout
    )


def test_every_report_has_its_columns_without_rows(warpglass, tmp_path):
    (tmp_path / "empty.json").write_text('{"traceEvents": []}')
    for name in ("efficiency", "ranks", "regions", "paradigms", "messages", "collectives", "matrix", "waits"):
        full, empty = (
            warpglass("stats", path, "--report", name, "--format", "csv").stdout.splitlines()
            for path in (simulated(warpglass, 2).path, "empty.json")
        )
        assert len(full) > 1
        assert empty == full[:1]


def test_scaling_reads_the_files_as_runs(warpglass):
    paths = [simulated(warpglass, ranks).path for ranks in (16, 1, 4, 2)]
    rows = warpglass.report(*paths).stats("scaling")["scaling"]
    assert [row["ranks"] for row in rows] == [1, 2, 4, 16]
    assert [row["load_balance"] > 0.99 for row in rows] == [True, False, False, False]
    assert "ask for it alone" in warpglass("stats", *paths, "--report", "scaling,ranks").stderr


def test_pytorch_ranks_are_matched_by_group_and_sequence(warpglass, tmp_path):
    for rank in (0, 1):
        # The second trace begins a step late, and its clock is a millisecond ahead.
        events = [
            {
                "ph": "X",
                "cat": "kernel",
                "name": "ncclDevKernel_AllReduce_Sum_f32",
                "pid": 0,
                "tid": 7,
                "ts": 5000 * step + 1300 * rank,
                "dur": 400 - 300 * rank,
                "args": {"Collective name": "allreduce", "Process Group Name": "0", "Seq": step},
            }
            for step in range(rank, 5)
        ]
        trace = {"distributedInfo": {"rank": rank, "world_size": 2}, "traceEvents": events}
        (tmp_path / f"{rank}.json").write_text(json.dumps(trace))
    (row,) = warpglass.report("0.json", "1.json").stats("waits")["waits"]
    assert (row["blamed_rank"], row["operation"], row["count"], row["wait_ns"]) == (1, "allreduce", 4, 1_200_000)


@needs_samples
@pytest.mark.parametrize("name", [STENCIL, "otf2/ping-pong.tar.gz"])
def test_score_p_traces_have_their_known_counts(warpglass, name):
    truth, report = truths()[name], imported(warpglass, name)
    tables = report.stats("efficiency", "matrix")
    (found,) = tables["efficiency"]
    assert (found["ranks"], found["collectives"]) == (truth["processes"], truth["collectives"])
    assert {"count": found["messages"], "bytes": found["message_bytes"]} == truth["mpi_sent"]
    assert sum(row["bytes"] for row in tables["matrix"]) == truth["mpi_sent"]["bytes"]
    late = "SELECT max(min(send_ns, receive_ns)) - wait_ns AS ns FROM messages GROUP BY receiver, wait_ns"
    assert found["late_sender_ns"] == report.value(f"SELECT sum(ns) FROM ({late}) WHERE ns > 0") > 0
    waits = (
        "SELECT sum(last - start_ns) FROM (SELECT *, max(start_ns) OVER (PARTITION BY sequence) last FROM collectives)"
    )
    assert found["collective_wait_ns"] == pytest.approx(report.value(waits) or 0, rel=0.05)


@needs_samples
def test_two_ranks_of_a_pytorch_job_wait_in_nccl(warpglass):
    report = warpglass.report(*(SAMPLES / f"kineto/nccl-128-rank{rank}.json.gz" for rank in (0, 1)))
    numbered = """SELECT end_ns - start_ns AS ns, row_number() OVER (PARTITION BY process ORDER BY start_ns) AS call
                  FROM kernels WHERE name LIKE 'nccl%'"""
    expected = report.value(f"SELECT sum(ns) FROM (SELECT max(ns) - min(ns) AS ns FROM ({numbered}) GROUP BY call)")
    assert report.stats("efficiency")["efficiency"][0]["collective_wait_ns"] == expected > 0


@pytest.mark.parametrize("source", ["simulated", pytest.param(STENCIL, marks=needs_samples)])
def test_otf2_keeps_every_figure(warpglass, source):
    before = simulated(warpglass, 5) if source == "simulated" else imported(warpglass, source)
    anchor = export(warpglass, before.path, "otf2", "out.otf2")
    names = ("efficiency", "regions", "paradigms", "waits", "matrix", "collectives")
    assert warpglass.report(anchor).stats(*names) == before.stats(*names)
    if not shutil.which("otf2-print"):
        pytest.skip("needs otf2-print")
    result = warpglass.start_program("otf2-print", "--warnings-as-errors", "--show-all", anchor).wait()
    assert (result.status, result.stderr) == (0, "")
    assert "INVALID" not in result.stdout
    printed = Counter(re.findall(r"(?m)^MPI_\w+", result.stdout))
    assert printed["MPI_SEND"] == printed["MPI_RECV"] == before.value("SELECT count(*) FROM messages")
    assert printed["MPI_COLLECTIVE_END"] == before.value("SELECT count(*) FROM collectives")


def test_a_planted_slow_rank_is_named_in_a_real_job(warpglass):
    program = [OPEN_MPI.example(), "--size", 64, "--steps", 10, "--slow-rank", 2, "--slow-ms", 30]
    recording = OPEN_MPI.record(warpglass, 4, *program, options=["--trace", "mpi,nvtx"])
    assert re.search(r"Rank most to blame +2\n", recording.stderr)
    assert re.search(r"1\. A straggling rank(.*\n){2}.*rank 2 only", recording.stderr)
    (found,) = recording.report.stats("efficiency")["efficiency"]
    assert (found["busiest_rank"], found["messages"], found["message_bytes"]) == (2, 80, 80 * 8 * 64)

    back = warpglass.report(export(warpglass, recording.report.path, "otf2", "out.otf2"))
    of_rank = "(SELECT rank FROM processes p WHERE p.process = t.process) AS rank"
    for query in (
        "SELECT * FROM messages",
        "SELECT * FROM communicators",
        f"SELECT {of_rank}, start_ns, end_ns, operation, thread, input_bytes, root, sequence FROM collectives t",
        "SELECT rank, max_rss_bytes, user_ns, system_ns FROM processes WHERE rank IS NOT NULL",
    ):
        assert Counter(back.rows(query)) == Counter(recording.report.rows(query)), query
