"""`warpglass stats`, on synthetic reports."""

import csv
import io
import json
import subprocess

import pytest

from support.paths import built

LAUNCHES = 5000
DEFAULT_REPORTS = ["overview", "kernels", "graphs", "copies", "memsets", "ranges", "gpu_ranges", "api_calls"]


@pytest.fixture
def run(warpglass):
    made = warpglass.start_program(built("bench/make_report"), "--launches", LAUNCHES, "--processes", 2, "run.wgr")
    assert made.wait().status == 0
    return warpglass.report()


def test_json_has_the_default_reports_and_warnings(run):
    tables = run.stats()
    assert list(tables) == [*DEFAULT_REPORTS, "efficiency", "paradigms", "regions", "waits", "warnings"]  # two ranks
    assert [warning["code"] for warning in tables["warnings"]] == ["no_communication"]
    assert [row["scope"] for row in tables["overview"]] == ["all", "GPU 0", "GPU 1"]
    assert tables["overview"][0]["kernels"] == LAUNCHES
    assert sum(row["share"] for row in tables["kernels"]) == pytest.approx(1)


@pytest.mark.parametrize(
    ("options", "condition"),
    [
        ([], "1"),
        (["--name", "gemm|Gelu"], "instr(name, 'gemm') or instr(name, 'Gelu')"),
        (["--range", "^backward$"], "range_path like 'step/backward%'"),
        (["--from", "5ms", "--to", "0.02"], "end_ns > 5000000 and start_ns < 20000000"),
        (["--device", "1"], "device = 1"),
        (["--process", "0,7"], "process = 0"),
    ],
)
def test_kernels_equal_sql(run, options, condition):
    expected = run.query(
        f"""select name, count(*) as count, sum(end_ns - start_ns) as total_ns, max(end_ns - start_ns) as max_ns
            from kernels where {condition} group by name"""
    )
    rows = run.stats("kernels", options=options)["kernels"]
    assert {tuple(row[key] for key in expected[0]) for row in rows} == {tuple(row.values()) for row in expected}


def test_one_report_is_plain_csv_and_launches_are_in_order(warpglass, run):
    result = warpglass("stats", run.path, "--report", "launches", "--format", "csv")
    starts = [int(row["start_ns"]) for row in csv.DictReader(io.StringIO(result.stdout))]
    assert len(starts) == LAUNCHES
    assert starts == sorted(starts)


def test_reports_come_in_the_order_asked_for(warpglass, run):
    result = warpglass("stats", run.path, "--report", "tags,kernels", "-r", "run", "--top", 1, "--format", "csv")
    names = [line[2:] for line in result.stdout.splitlines() if line.startswith("# ")]
    assert names == ["tags", "kernels", "run", "warnings"]


@pytest.mark.parametrize("width", [80, 120])
def test_text_fits_the_terminal(warpglass, run, width):
    result = warpglass("stats", run.path, "--report", "all", "--top", 5, env={"COLUMNS": str(width)})
    assert "\x1b" not in result.stdout
    assert max(map(len, result.stdout.splitlines())) == width


def test_a_filter_that_matches_nothing_says_so(warpglass, run):
    result = warpglass("stats", run.path, "--name", "no such kernel")
    assert result.status == 0
    assert "match no event" in result.stderr


def test_a_cut_report_is_marked_in_every_format(warpglass, run):
    run.path.write_bytes(run.path.read_bytes()[:-3000])
    tables = json.loads(warpglass("stats", run.path, "--format", "json").stdout)
    assert "cut_short" in [row["code"] for row in tables["warnings"]]
    assert tables["overview"][0]["incomplete"] == 1
    assert "Data is missing" in warpglass("stats", run.path, "--report", "kernels").stdout
    assert "cut short" in warpglass("stats", run.path, "--report", "kernels", "--format", "csv").stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--report", "kernel"], "overview, kernels"),
        (["--format", "xml"], "text, csv or json"),
        (["--name", "("], "not a regular expression"),
        (["--from", "2s", "--to", "1s"], "later than --from"),
        (["--device", "first"], "not a number"),
        (["--top", "-1"], "0 gives them all"),
    ],
)
def test_wrong_use_is_refused_before_any_output(warpglass, run, options, message):
    result = warpglass("stats", run.path, *options)
    assert (result.status, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_name_without_its_ending_gets_a_hint(warpglass, run):
    assert f"did you mean {run.path}?" in warpglass("stats", run.path.with_suffix("")).stderr


def test_a_full_disk_is_an_error(run):
    with open("/dev/full", "wb") as full:
        command = [built("bin/warpglass"), "stats", run.path]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert result.returncode == 2
    assert "No space left" in result.stderr


@pytest.mark.parametrize("sigpipe_kills", [True, False])
def test_a_closed_pipe_ends_it_quietly(run, sigpipe_kills):
    command = [built("bin/warpglass"), "stats", run.path, "--report", "launches", "--format", "json"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, restore_signals=sigpipe_kills) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_copies_of_unknown_size_have_no_bytes(warpglass):
    copy = {"ph": "X", "cat": "gpu_memcpy", "name": "Memcpy HtoD", "pid": 0, "tid": 7, "ts": 1, "dur": 5, "args": {}}
    (warpglass.folder / "trace.json").write_text(json.dumps([copy]))
    rows = warpglass.report("trace.json").stats("copies")["copies"]
    assert [(row["bytes"], row["bytes_per_s"]) for row in rows] == [(None, None)]
