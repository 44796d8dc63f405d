"""The package in python/."""

import sys
import textwrap

import pytest

from support.exports import GOLDEN, cut_short, python_with
from support.paths import ROOT, WARPGLASS

ENVIRONMENT = {"PYTHONPATH": ROOT / "python", "WARPGLASS": WARPGLASS}
PROGRAM = ROOT / "tests" / "cli" / "programs" / "with_package.py"
OUTPUT = "2 [1, 3] [0, 1, 2]\n"
WINDOWS = """
import warpglass
warpglass.mark("before")
for name in ("first", "second"):
    print(warpglass.start(), warpglass.start(), end=" ")
    warpglass.mark(name)
    print(warpglass.stop(), warpglass.stop())
    warpglass.mark("between")
"""


def run(warpglass, python, code, *arguments):
    result = warpglass.start_program(python, "-c", textwrap.dedent(code), *arguments, env=ENVIRONMENT).wait()
    assert (result.status, result.stderr) == (0, "")
    return result.stdout


def test_annotations_are_recorded_with_no_cuda_or_nvtx(record):
    recording = record(sys.executable, "-S", PROGRAM, env=ENVIRONMENT)
    assert (recording.status, recording.stdout) == (0, OUTPUT)
    report = recording.report
    assert report.rows("select name, style, depth, unfinished from ranges order by start_ns") == [
        ("step", "push_pop", 0, 0),
        *[("factorial", "push_pop", depth, 0) for depth in (1, 2, 3)],
        *[(name, "start_end", 1, 0) for name in ("request", "request", "batches")],
        ("fails", "push_pop", 0, 0),
        ("handed over", "start_end", 0, 0),
        ("child", "push_pop", 0, 0),
    ]
    assert report.rows(
        "select process, domain, color, category, payload from ranges where domain = 'train' order by 1"
    ) == [
        (0, "train", 0xFF112233, "loop", -7),
        (1, "train", None, None, None),
    ]
    assert report.rows("select name, category, payload, range is not null from marks order by start_ns") == [
        ('say "é"\n\\udcff', 5, 0.5, 1),
        ("after", None, None, 0),
    ]


@pytest.mark.parametrize("stale", [{}, {"WARPGLASS_SOCKET": "absent", "NVTX_INJECTION64_PATH": "./absent.so"}])
def test_without_a_recording_it_changes_nothing(warpglass, stale):
    result = warpglass.start_program(sys.executable, "-S", PROGRAM, env={**ENVIRONMENT, **stale}).wait()
    assert (result.status, result.stdout, result.stderr) == (0, OUTPUT, "")
    code = "import warpglass; print(warpglass.annotate()(len) is len, warpglass.start(), warpglass.stop())"
    assert run(warpglass, sys.executable, code) == "True False False\n"


@pytest.mark.parametrize("option", ["--capture-api", "--paused"])
def test_start_and_stop_make_windows(warpglass, record, option):
    assert (
        record(sys.executable, "-c", WINDOWS, options=[option], env=ENVIRONMENT).stdout == "True False True False\n" * 2
    )
    assert warpglass.report("run.wgr").column("select name from marks") == ["first"]
    assert warpglass.report("run.2.wgr").column("select name from marks") == ["second"]


def test_start_and_stop_leave_a_plain_recording_whole(record):
    recording = record(sys.executable, "-c", WINDOWS, env=ENVIRONMENT)
    assert recording.stdout == "False False False False\n" * 2
    assert recording.report.value("select count(*) from marks") == 5


def test_rows_errors_and_warnings(warpglass, tmp_path):
    code = """
        import sys, warnings, warpglass
        report = warpglass.Report(sys.argv[1])
        with warnings.catch_warnings(record=True) as caught:
            print(report.rows("select 'é' as a, null as b"))
            report.export("sqlite", "out.sqlite", schema="nsys")
        print(any(w.category is warpglass.ReportWarning and "cut short" in str(w.message) for w in caught))
        try:
            report.rows("select * from absent")
        except warpglass.Error as error:
            print("absent" in str(error))
    """
    assert run(warpglass, sys.executable, code, cut_short(tmp_path)) == "[{'a': 'é', 'b': None}]\nTrue\nTrue\n"
    assert (tmp_path / "out.sqlite").exists()


def test_data_frames_keep_integers_and_columns(warpglass):
    code = """
        import sys, warnings, warpglass
        warnings.simplefilter("ignore", warpglass.ReportWarning)
        report = warpglass.Report(sys.argv[1])
        kernels = report.table("kernels")
        print(len(kernels), (kernels.end_ns - kernels.start_ns).sum(), report.stats("kernels").total_ns.sum())
        print(report.query("select 1790000000000000001 as t union all select null").t[0])
        print(*report.query("select name, end_ns from kernels limit 0").columns)
        print("total_ns" in report.stats("kernels", "--name", "no such kernel").columns)
    """
    [(count, total)] = warpglass.report(GOLDEN).rows("select count(*), sum(end_ns - start_ns) from kernels")
    lines = run(warpglass, python_with("pandas"), code, GOLDEN).splitlines()
    assert lines == [f"{count} {total} {total}", "1790000000000000001", "name end_ns", "True"]
