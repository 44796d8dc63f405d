"""`warpglass export`: where it writes, and that what it writes comes back the same."""

import json
import os
import random
import signal
import time

import pytest

from standin.replay import needs_standin
from support.exports import GOLDEN, ODD_NAME_IN_UTF8, TRAINING, cut_short, export, record_everything, write_awkward_run
from support.paths import WARPGLASS
from support.viewer import needs_viewer

FORMATS = ["wgr", pytest.param("html", marks=needs_viewer), "perfetto", "chrome", "sqlite", "parquet", "otf2"]
IMPORTED_AGAIN = [
    ("wgr", "out.wgr", []),
    ("chrome", "out.json", []),
    ("chrome", "out.json.gz", []),
    ("chrome", "out/", []),
    ("sqlite", "out.sqlite", ["--schema", "nsys"]),
    ("otf2", "out.otf2", []),
]
KEPT = {
    "kernels": "name, device, stream, correlation",
    "copies": "direction, bytes, device, stream, correlation",
    "memsets": "bytes, device, stream, correlation",
    "api_calls": "name, correlation",
    "ranges": "name, kind",
}


def everything_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def events(report, table, columns):
    return sorted(report.rows(f"select start_ns, end_ns, {columns} from {table}"), key=repr)


@pytest.mark.parametrize(("to", "output", "options"), IMPORTED_AGAIN)
@pytest.mark.parametrize("source", ["awkward", "golden"])
def test_every_event_comes_back_to_the_nanosecond(warpglass, tmp_path, source, to, output, options):
    before = warpglass.report(write_awkward_run(tmp_path) if source == "awkward" else GOLDEN)
    after = warpglass.report(export(warpglass, before.path, to, output, *options))
    for table, columns in KEPT.items():
        assert events(after, table, columns) == events(before, table, columns) != [], table
    origin = "select min(origin_unix_ns) from recordings"
    assert after.value(origin) == before.value(origin) > 10**18
    if source == "awkward":
        assert after.column("select name from kernels").count(ODD_NAME_IN_UTF8) == 2


@pytest.mark.parametrize(("to", "output", "options"), IMPORTED_AGAIN[3:5])
def test_ranks_shapes_and_annotations_come_back(warpglass, tmp_path, to, output, options):
    before = warpglass.report(write_awkward_run(tmp_path))
    after = warpglass.report(export(warpglass, before.path, to, output, *options))
    rank = "(select rank from processes p where p.process = t.process)"
    for table, columns in {
        "kernels t": f"{rank}, grid_x, grid_y, block_x, registers, shared_bytes, range_path",
        "copies t": "source_memory, destination_memory",
        "ranges t": f"{rank}, thread, style, domain, category, payload, depth",
    }.items():
        assert events(after, table, columns) == events(before, table, columns)
    assert after.column("select name from marks") == ["checkpoint"] * 2
    assert to != "chrome" or after.column("select world_size from processes") == [2, 2]


def test_whole_microseconds_take_less_room_and_stay_exact(warpglass, tmp_path):
    draw = random.Random(1).randrange
    sizes = []
    for fractions in (1, 1000):
        spans = [((100 * n + draw(50) * (n > 0)) * 1000, draw(40) * 1000 + draw(fractions)) for n in range(2000)]
        trace = [{"ph": "X", "cat": "kernel", "pid": 0, "tid": 7, "ts": s / 1000, "dur": d / 1000} for s, d in spans]
        (tmp_path / "in.json").write_text(json.dumps(trace))
        report = warpglass.report(export(warpglass, "in.json", "wgr", "out.wgr", "-f"))
        assert report.rows("select start_ns, end_ns - start_ns from kernels order by 1") == spans
        sizes.append(report.path.stat().st_size)
    assert sizes[1] - sizes[0] > 2000


@pytest.mark.parametrize("to", FORMATS)
def test_only_force_replaces_an_export(warpglass, tmp_path, to):
    def inodes():
        return {path.stat().st_ino for path in tmp_path.rglob("*") if path.is_file()}

    export(warpglass, GOLDEN, to, "out")
    first, files = inodes(), everything_in(tmp_path)
    refused = warpglass("export", GOLDEN, "--to", to, "-o", "out")
    assert (refused.status, inodes()) == (2, first)
    assert "-f" in refused.stderr
    export(warpglass, GOLDEN, to, "out", "-f")
    assert not inodes() & first
    assert everything_in(tmp_path) == files


@pytest.mark.parametrize("to", ["chrome", "parquet", "otf2"])
def test_an_empty_folder_is_filled_in_place(warpglass, tmp_path, to):
    inode = tmp_path.stat().st_ino
    export(warpglass, GOLDEN, to, ".")
    assert tmp_path.stat().st_ino == inode
    assert {"rank-0.json", "kernels", "traces.otf2"} & set(os.listdir(tmp_path))


@pytest.mark.parametrize("mine", ["app", "app.def"])
def test_an_otf2_archive_takes_no_other_files_place(warpglass, tmp_path, mine):
    (tmp_path / mine).write_text("mine")
    assert warpglass("export", GOLDEN, "--to", "otf2", "-o", "app.otf2", "-f").status == 2
    assert (os.listdir(tmp_path), (tmp_path / mine).read_text()) == ([mine], "mine")


@pytest.mark.parametrize("to", ["chrome", "parquet", "otf2"])
def test_a_folder_with_other_files_is_never_replaced(warpglass, tmp_path, to):
    (export(warpglass, GOLDEN, to, "out/") / "notes.json").write_text("mine")
    result = warpglass("export", GOLDEN, "--to", to, "-o", "out", "-f")
    assert result.status == 2
    assert "notes.json" in result.stderr
    assert (tmp_path / "out" / "notes.json").read_text() == "mine"


@pytest.mark.parametrize("to", FORMATS)
def test_a_failed_write_leaves_what_was_there(warpglass, tmp_path, to):
    export(warpglass, GOLDEN, to, "out")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    limited = 'trap "" XFSZ; ulimit -f 16; exec "$@"'
    command = [WARPGLASS, "export", TRAINING, "--to", to, "-o", "out", "-f"]
    result = warpglass.start_program("bash", "-c", limited, "-", *command).wait()
    assert result.status == 2
    assert "out was not written" in result.stderr
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
    assert not list(tmp_path.rglob(".*"))


def test_an_interrupted_export_leaves_nothing(warpglass, tmp_path):
    process = warpglass.start("export", TRAINING, "--to", "chrome", "-o", "out.json.gz")
    deadline = time.monotonic() + 30
    while not os.listdir(tmp_path) and time.monotonic() < deadline:
        time.sleep(0.001)
    os.kill(process.pid, signal.SIGTERM)
    assert process.wait().status == -signal.SIGTERM
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run.wgr -o out", "--to"),
        ("run.wgr --to csv -o out", "parquet or otf2, not 'csv'"),
        ("run.wgr --to chrome", "-o"),
        ("--to chrome -o out", "give a report"),
        ("run.wgr --to chrome --schema nsys -o out", "only with --to sqlite"),
        ("run.wgr --to sqlite --schema ncu -o out", "warpglass or nsys"),
        ("run.wgr --to sqlite -o absent/out", "No such file"),
        ("run.wgr --to sqlite -f -o .", "is a folder"),
        ("run.wgr --to sqlite -f -o pipe", "pipe or socket"),
        ("run.wgr --to sqlite -f -o run.wgr", "is an input"),
        ("run.wgr --to parquet -f -o .", "is an input, or holds one"),
        (". --to sqlite -f -o run.wgr", "is an input"),
        ("absent.wgr --to sqlite -o out", "absent.wgr"),
    ],
)
def test_wrong_use_is_named_and_changes_nothing(warpglass, tmp_path, arguments, cause):
    (tmp_path / "run.wgr").write_bytes(GOLDEN.read_bytes())
    if "pipe" in arguments:
        os.mkfifo(tmp_path / "pipe")
    before = everything_in(tmp_path)
    result = warpglass("export", *arguments.split())
    assert result.status == 2
    assert cause in result.stderr
    assert everything_in(tmp_path) == before
    assert (tmp_path / "run.wgr").read_bytes() == GOLDEN.read_bytes()


@pytest.mark.parametrize(("to", "output", "options"), IMPORTED_AGAIN)
def test_warnings_are_printed_and_come_back(warpglass, tmp_path, to, output, options):
    exported = export(warpglass, cut_short(tmp_path), to, output, *options)
    assert "cut short" in warpglass("export", "cut.wgr", "--to", to, "-o", output, "-f", *options).stderr
    warnings = warpglass.report(exported).stats()["warnings"]
    assert any("cut short" in warning["message"] and warning["incomplete"] for warning in warnings)


@pytest.mark.parametrize(("to", "output", "options"), IMPORTED_AGAIN[3:])
def test_lost_records_and_ends_that_were_not_seen_stay_marked(warpglass, tmp_path, to, output, options):
    for rank in (0, 1):
        kinds = {"user_annotation": {}, "cpu_op": {}, "other": {"range kind": "os"}}
        events = [{"ph": "B", "cat": c, "name": c, "pid": 5, "tid": 5, "ts": 1, "args": a} for c, a in kinds.items()]
        events += [{"ph": "X", "cat": "kernel", "name": "k", "pid": 0, "tid": 7, "ts": 2, "dur": d} for d in (1, -1)]
        warnings = [{"code": "same", "message": message, "incomplete": 0} for message in ("one: a", "another")]
        trace = {"distributedInfo": {"rank": rank}, "traceEvents": events, "warnings": warnings}
        (tmp_path / f"{rank}.json").write_text(json.dumps(trace))
    before = warpglass.report(export(warpglass, "0.json", "wgr", "both.wgr", "1.json"))
    after = warpglass.report(export(warpglass, before.path, to, output, *options))
    was, now = before.stats("overview"), after.stats("overview")
    assert sorted(now["warnings"], key=repr) == sorted(was["warnings"], key=repr)
    assert (len(now["warnings"]), now["overview"][0]["lost_records"], now["overview"][0]["incomplete"]) == (3, 2, True)
    assert after.column("select unfinished from ranges") == [1] * 6
    assert after.value("select count(*) from ranges where kind = 'os'") == 2


@needs_standin
def test_measured_launches_and_our_own_cost_stay_marked(warpglass):
    before = record_everything(warpglass)
    measured = "select start_ns from kernels where measured order by 1"
    for to, output, options in IMPORTED_AGAIN[3:]:
        after = warpglass.report(export(warpglass, before.path, to, f"{to}-{output}", *options))
        assert after.column(measured) == before.column(measured) != []
        if to != "otf2":
            assert events(after, "overhead", "cause, blocking") == events(before, "overhead", "cause, blocking") != []


@pytest.mark.parametrize("to", FORMATS)
def test_a_run_without_events_is_exported(warpglass, record, to):
    assert export(warpglass, record("true").report.path, to, "out").exists()
