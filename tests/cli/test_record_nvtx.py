"""NVTX in full, from programs that never touch CUDA."""

import os
import re
from pathlib import Path

import pytest

from support.nvtx import only_message, program, range_counts, record_cleanly, record_nvtx
from support.sanitizers import not_sanitized

MAX_NAME = 64 << 10


@pytest.fixture
def annotated(warpglass):
    return lambda *scenario: record_cleanly(warpglass, program("annotations"), *scenario)


def test_pushed_ranges_nest(annotated):
    report = annotated("nested")
    outer, middle, inner = report.query("SELECT * FROM ranges ORDER BY depth")
    assert [(r["name"], r["parent"], r["depth"], r["range_path"]) for r in (outer, middle, inner)] == [
        ("outer", None, 0, None),
        ("a/b", outer["id"], 1, "outer"),
        ("inner", middle["id"], 2, "outer/a\\/b"),
    ]
    assert (inner["style"], inner["unfinished"], inner["domain"]) == ("push_pop", 0, None)
    mark = report.row("SELECT * FROM marks")
    assert (mark["name"], mark["range"], mark["range_path"]) == ("here", middle["id"], "outer/a\\/b")
    times = [r["start_ns"] for r in (outer, middle, mark, inner)] + [r["end_ns"] for r in (inner, middle, outer)]
    assert times == sorted(times)
    assert times[0] > 0 and times[-1] <= report.value("SELECT end_ns FROM recordings")


def test_started_ranges_overlap_and_end_on_any_thread(annotated):
    report = annotated("started")
    sql = "SELECT name, style, end_thread <> thread, unfinished FROM ranges ORDER BY end_ns"
    assert report.rows(sql) == [("handed over", "start_end", 1, 0), ("overlapping", "start_end", None, 0)]
    assert report.value("SELECT range_path FROM marks") == "overlapping"


def test_each_domain_has_its_own_stack(annotated):
    report = annotated("domains")
    assert report.rows("SELECT name, domain, style, unfinished FROM ranges ORDER BY end_ns") == [
        ("first", "io", "push_pop", 0),
        ("second", "nét", "push_pop", 0),
        ("second", "io", "start_end", 0),
    ]
    assert report.rows("SELECT domain, range_path FROM marks") == [("io", "second")]


def test_registered_wide_and_missing_messages(annotated):
    report = annotated("strings")
    marks = ["registered", "registered 宽", "attribute 🚀", "mark é", "x\ufffd\ufffd", "", ""]
    assert report.column("SELECT name FROM marks ORDER BY start_ns") == marks
    assert range_counts(report) == {"push é": 1, "start é": 1}


def test_categories_and_colours(annotated):
    assert annotated("styles").rows("SELECT category, color FROM marks ORDER BY start_ns") == [
        (None, None),
        ("default one", 0xFF00FF80),
        ("domain one", 0xFF00FF80),
        (7, 0),
    ]


def test_every_type_of_numeric_payload(annotated):
    payloads = annotated("numbers").rows("SELECT payload, typeof(payload) FROM marks ORDER BY start_ns")
    integers = [(value, "integer") for value in (1 << 62, -5_000_000_000, 2**32 - 1, -7)]
    assert payloads[:6] == [*integers, (2.0, "real"), (0.1, "real")]
    assert float(payloads[6][0]) == float(2**64 - 1)
    assert payloads[7] == ("nan", "text")


def test_thread_names(annotated):
    rows = annotated("thread_names").rows(
        "SELECT r.name AS given, t.name FROM ranges r LEFT JOIN threads t USING (process, thread) ORDER BY start_ns"
    )
    assert rows == [(name, name) for name in ("by id", "by handle", "as resource", "as POSIX", "by system")]


def record_names(warpglass, names, options=("-q",)):
    (warpglass.folder / "names").write_bytes(b"".join(name + b"\0" for name in names))
    command = [program("annotations"), "names_from_file", "names"]
    recording = warpglass.record(*command, options=["--trace", "nvtx", *options])
    assert recording.status == 0
    return recording


def test_hostile_names_are_kept_and_reach_no_terminal(warpglass):
    names = [b"\"quoted\" 'twice'", b"two\nlines\r", b"\x1b[2J\x07", b"back\\slash", b"\xff\xfe\xc3", b"%s%n{}", b""]
    recording = record_names(warpglass, names, options=())
    for table in ("ranges", "marks"):
        stored = recording.report.column(f"SELECT hex(name) FROM {table} ORDER BY start_ns")
        assert [bytes.fromhex(name) for name in stored] == names
    assert not re.search("[\x1b\x07\r]", recording.stderr)


def test_long_names_are_whole_up_to_the_limit(warpglass):
    text = "".join(f"{number}," for number in range(20_000))
    names = [text[:size] for size in (3999, 4000, 4001, 8000, 8001, 16384, MAX_NAME)]
    recording = record_names(warpglass, [name.encode() for name in names])
    assert recording.stderr == ""
    assert recording.report.column("SELECT name FROM ranges ORDER BY start_ns") == names


def test_longer_names_are_cut_with_a_warning(warpglass):
    recording = record_names(warpglass, [b"x" * (MAX_NAME + 1), b"y" * 1_000_000, b"short"])
    assert "64 KiB" in only_message(recording)
    assert recording.report.column("SELECT length(name) FROM ranges ORDER BY start_ns") == [MAX_NAME, MAX_NAME, 5]


def test_a_thousand_deep(annotated):
    report = annotated("deep", 1000)
    assert report.column("SELECT depth FROM ranges ORDER BY id") == [*range(1000), 0]
    assert report.value("SELECT range_path FROM ranges WHERE depth = 999") == "/".join(["level"] * 999)


def test_deeper_ranges_are_counted_as_lost(warpglass):
    recording = record_nvtx(warpglass, program("annotations"), "deep", 1200)
    assert "200 records lost" in only_message(recording)
    assert recording.report.rows("SELECT depth, unfinished FROM ranges ORDER BY id") == [
        (depth, 0) for depth in (*range(1000), 0)
    ]


def test_stray_pops_are_ignored_and_open_ranges_marked(annotated):
    rows = annotated("unbalanced").rows("SELECT name, unfinished, end_ns >= start_ns FROM ranges ORDER BY id")
    assert rows == [("whole", 0, 1), ("never popped", 1, 1), ("never ended", 1, 1)]


def test_libraries_with_their_own_nvtx_share_the_stack(annotated):
    report = annotated("with_library", program("libown_nvtx.so"))
    assert report.rows("SELECT name, range_path FROM ranges ORDER BY id") == [
        ("program", None),
        ("library", "program"),
        ("after unloading", "program"),
    ]


def test_hundreds_of_threads(annotated):
    rows = annotated("many_threads", 400).rows(
        """SELECT count(*), sum(w.thread = t.thread) FROM ranges w JOIN ranges t ON t.id = w.parent
           GROUP BY t.id"""
    )
    assert rows == [(500, 500)] * 400


def test_more_threads_in_turn_than_the_spool_has_chunks(annotated):
    assert range_counts(annotated("thread_churn", 10_000)) == {"brief": 10_000}


@not_sanitized("`record` takes more memory")
@pytest.mark.parametrize(
    ("scenario", "count"), [("distinct_names", 10_000_000), ("distinct_registered_names", 2_000_000)]
)
def test_millions_of_distinct_names_in_bounded_memory(warpglass, scenario, count):
    # The shell stays, to read the peak memory of `record`, its parent, once the window's report is finished.
    script = '"$@" && echo done && read && grep VmHWM /proc/$PPID/status'
    command = ["bash", "-c", script, "bash", program("annotations"), scenario, count]
    running = warpglass.start_record(*command, options=["--trace", "nvtx", "-q"])
    running.expect("done", timeout=300)
    assert warpglass("stop", running.pid).status == 0
    running.send()
    assert int(running.wait().stdout.split()[-2]) < 200 << 10

    report = warpglass.report()
    assert report.value("SELECT max(max_rss_bytes) FROM processes") < 64 << 20
    assert report.rows("SELECT * FROM notes") == []
    assert report.rows(f"SELECT count(*), sum(name = 'request ' || ({count + 1} - id)) FROM ranges") == [(count, count)]


def test_old_registered_strings_are_kept_if_in_use_and_else_said_to_be_forgotten(warpglass):
    recording = record_nvtx(warpglass, program("annotations"), "late_registered_names", 600_000)
    assert "(forgotten)" in only_message(recording)
    assert recording.report.column("SELECT name FROM marks ORDER BY start_ns") == ["steady"] * 3 + ["(forgotten)"]


def test_cpp_interface(warpglass):
    report = record_cleanly(warpglass, program("cpp_annotations"))
    assert report.rows("SELECT name, domain, category, color, payload, range_path FROM ranges ORDER BY id") == [
        ("whole", None, None, None, None, None),
        ("outer", None, None, None, None, "whole"),
        ("solve", "solver", None, None, None, "whole/outer"),
        ("sweep", "solver", "setup", 0xFF010203, 42, "whole/outer/solve"),
    ]
    assert report.rows("SELECT name, payload FROM marks") == [("converged", 0.5)]


@pytest.mark.skipif("WARPGLASS_NVTX_PYTHON" not in os.environ, reason="WARPGLASS_NVTX_PYTHON is not set")
def test_python_package(warpglass):
    script = Path(__file__).parent / "programs" / "with_nvtx.py"
    report = record_nvtx(warpglass, os.environ["WARPGLASS_NVTX_PYTHON"], script).report
    assert report.rows("SELECT name, domain, process, unfinished FROM ranges ORDER BY start_ns") == [
        ("outer", "app", 0, 0),
        ("pushed", None, 0, 0),
        ("started", None, 0, 0),
        ("decorated", None, 0, 0),
        ("fork", "workers", 1, 0),
        ("spawn", "workers", 2, 0),
    ]
    assert report.rows("SELECT category, color, payload FROM ranges WHERE name = 'outer'") == [("io", 0xFF112233, 7)]
    assert report.rows("SELECT name, payload, range_path FROM marks") == [("märk", 1.5, "outer")]
