"""What Nsight Compute and nvprof print, also as people have it after a locale, a shell or a spreadsheet."""

import csv
import io
import re

import pytest

from support.foreign import FOREIGN, content, warning_codes

TABLES = ["ncu-details.csv", "ncu-raw.csv", "nvprof-trace.csv", "nvprof-metrics.csv"]
COMPARED = ("kernels", "copies", "kernel_metrics")


@pytest.fixture
def imported(warpglass, tmp_path):
    def report_of(text):
        (tmp_path / "output").write_bytes(text if isinstance(text, bytes) else text.encode())
        return warpglass.report("output")

    return report_of


def means(report):
    rows = report.rows("SELECT metric, unit, mean, total, launches FROM kernel_metrics WHERE name LIKE '%scale%'")
    return {metric: tuple(others) for metric, *others in rows}


def test_ncu_details(warpglass):
    report = warpglass.report(FOREIGN / "ncu-details.csv")
    assert means(report) == {
        "gpu__time_duration.sum": ("ns", 2500, 5000, 2),
        "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed": ("%", 40, None, 2),
        "gpc__cycles_elapsed.avg.per_second": ("cycle/s", 1.98e9, None, 2),
        "dram__bytes.sum.per_second": ("byte/s", 345.14e9, None, 2),
        "dram__bytes_read.sum": ("byte", 1537, 3074, 2),
        "launch__registers_per_thread": ("register/thread", 16, None, 2),
    }
    assert report.rows("""SELECT k.name, end_ns - start_ns AS ns, grid_x, registers, value
        FROM kernels k JOIN launch_metrics ON kernel = id WHERE metric = 'dram__bytes_read.sum' ORDER BY id""") == [
        ("scale(float *, int)", 1250, 1024, 16, 1024),
        ("scale(float *, int)", 3750, 1024, 16, 2050),
        ("fill(int *)", 2500000, 1024, 16, 1234567),
    ]
    assert report.rows("SELECT label, text FROM printed_metrics WHERE metric IS NULL") == [
        ("Function Cache Configuration", "CachePreferNone"),
        ("SOLBottleneck", "The grid is small, so use more blocks."),
    ]
    assert warning_codes(report) == ["no_start_times"]


def test_ncu_raw(warpglass):
    report = warpglass.report(FOREIGN / "ncu-raw.csv")
    assert means(report)["dram__bytes_read.sum"] == ("byte", 2330000, 2330000, 1)
    assert report.column("SELECT end_ns - start_ns FROM kernels") == [1006750, 2500]
    assert report.column("SELECT value FROM launch_metrics WHERE metric LIKE '%hit_rate%'") == [87.5]
    assert report.rows("SELECT name, sm_count, compute_major FROM devices") == [("Test GPU", 132, 9)]


def test_ncu_summary_for_each_kernel(imported):
    report = imported(
        '"Kernel Name","Invocations","Metric Name","Metric Unit","Minimum","Maximum","Average"\n'
        '"scale","4","Duration","us","1.00","3.00","2.50"\n'
    )
    assert means(report) == {"gpu__time_duration.sum": ("ns", 2500, 10000, 4)}


def test_nvprof_trace(warpglass):
    report = warpglass.report(FOREIGN / "nvprof-trace.csv")
    assert report.rows("""SELECT k.name, k.start_ns, k.end_ns, device, grid_x, shared_bytes, c.name AS call
        FROM kernels k JOIN api_calls c USING (process, correlation)""") == [
        ("scale(float*, int)", 500200000, 500212345, 1, 1024, 1600, "cudaLaunchKernel")
    ]
    assert report.rows("SELECT direction, bytes, source_memory FROM copies") == [("HtoD", 2 << 20, "pageable")]
    assert report.column("SELECT bytes FROM memsets") == [1 << 18]
    assert report.rows("SELECT pid, command FROM processes") == [(77, "./app 4")]


@pytest.mark.parametrize("name", ["nvprof-metrics.csv", "nvprof-metrics.log"])
def test_nvprof_metrics(warpglass, name):
    assert means(warpglass.report(FOREIGN / name)) == {
        "flop_count_sp": ("", 2000, 8000, 4),
        "dram_utilization": ("", 2, None, 4),
        "gld_efficiency": ("%", 20.25, None, 4),
        "gld_throughput": ("byte/s", 1.5 * 2**30, None, 4),
    }


def test_nvprof_metrics_of_each_launch(imported):
    report = imported(
        '"Device","Context","Stream","Kernel","Correlation_ID","inst_integer","dram_read_throughput"\n,,,,,,MB/s\n'
        '"Test GPU (0)","1","7","scale",43,10,1.000000\n"Test GPU (0)","1","7","scale",49,30,3.000000\n'
    )
    assert means(report) == {"inst_integer": ("", 20, 40, 2), "dram_read_throughput": ("byte/s", 2 << 20, None, 2)}


def test_nvprof_summary_of_times(warpglass):
    report = warpglass.report(FOREIGN / "nvprof-summary.log")
    assert report.rows("SELECT name, mean, total, launches FROM kernel_metrics") == [
        ("ns::scale(float*, int)", 120000, 1200000, 10)
    ]


def rewritten(text, change=lambda cell: cell, **dialect):
    out = io.StringIO()
    for line in text.splitlines():
        if line.startswith("=="):
            out.write(line + "\n")
        else:
            csv.writer(out, **dialect).writerow(map(change, next(csv.reader([line]))))
    return out.getvalue()


def in_locale(mark, spacer):
    def change(cell):
        is_number = re.fullmatch(r"[\d,]+(\.\d+)?(%|\w+/s)?", cell) and cell != "9.0"
        return cell.translate({ord("."): mark, ord(","): spacer}) if is_number else cell

    return change


HABITS = {
    "crlf and a byte-order mark": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "output above": lambda text: '{"loss": 1}\n[Vector "addition, of 5]\n 10%\r 90%\r\x1b[0mKernel, done\n' + text,
    "output below": lambda text: text + '\n\nTest "passed, 3 of 3\nuser@host:~$ ',
    "no last line end": str.rstrip,
    "decimal commas": lambda text: rewritten(text, in_locale(",", ".")),
    "semicolons and spaces": lambda text: rewritten(text, in_locale(",", "\u202f"), delimiter=";"),
    "colours": lambda text: text.replace("Name", "\x1b[1;32mName\x1b[0m"),
    "a web page": lambda text: text.replace(" ", "\u00a0"),
    "tabs": lambda text: rewritten(text, delimiter="\t"),
}


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("habit", HABITS)
def test_files_as_people_have_them(warpglass, imported, name, habit):
    report = imported(HABITS[habit]((FOREIGN / name).read_text()))
    assert content(report, COMPARED) == content(warpglass.report(FOREIGN / name), COMPARED)
    assert set(warning_codes(report)) <= {"no_start_times"}


def test_rows_that_a_spreadsheet_has_sorted(warpglass, imported):
    lines = (FOREIGN / "ncu-details.csv").read_text().splitlines()
    report = imported("\n".join([lines[2], *sorted(lines[3:], key=lambda line: line.split('"9.0"')[1])]))
    assert content(report, COMPARED) == content(warpglass.report(FOREIGN / "ncu-details.csv"), COMPARED)


@pytest.mark.parametrize(
    ("name", "last_words"),
    [("ncu-details.csv", '"1,234,'), ("ncu-raw.csv", '"2.5'), ("nvprof-trace.csv", "0.500300,1.0"),
     ("nvprof-metrics.csv", "GB/s,1.5"), ("nvprof-metrics.log", "GB/s  1.5")],
)  # fmt: skip
def test_a_cut_row_is_left_out(imported, name, last_words):
    text = (FOREIGN / name).read_text()
    cut = text[: text.rindex(last_words) + len(last_words)]
    whole_rows = content(imported(cut[: cut.rindex("\n") + 1]), COMPARED)
    assert content(imported(cut), COMPARED) == whole_rows
    assert "cut_short" in warning_codes(imported(cut))


def test_rows_that_are_absent_or_have_no_kernel_are_pointed_out(imported):
    text = (FOREIGN / "ncu-details.csv").read_text()
    assert warning_codes(imported("\n".join(text.splitlines()[:3]) + "\n")) == ["no_rows"]
    assert "unreadable_events" in warning_codes(imported(text.replace('"fill(int *)"', '""')))


def test_names_stay_text(warpglass, imported):
    text = (FOREIGN / "ncu-raw.csv").read_bytes()
    report = imported(text.replace(b"fill(int *)", b'=cmd("x") \xe9'))
    assert report.column("SELECT hex(name) FROM kernels WHERE registers = 8") == [b'=cmd("x") \xe9'.hex().upper()]
    rows = csv.reader(io.StringIO(warpglass("stats", "output", "-r", "kernels", "--format", "csv").stdout))
    assert not any(cell.startswith("=") for row in rows for cell in row)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("nvprof-trace.csv", "12.345000", "12,345000", "line 8 has 21 cells"),
        ("nvprof-trace.csv", "s,us,,,,,,,,KB,B,MB,GB/s,,,,,,,\n", "", "has no unit"),
        ("nvprof-trace.csv", '"Name"', '"What"', "needs `Start`, `Duration` and `Name`"),
        ("nvprof-metrics.csv", '"Avg"', '"Mean"', "need `Kernel`, `Metric Name` and `Avg`"),
        ("ncu-details.csv", '"Kernel Name"', '"Function"', "needs `Kernel Name`"),
        ("ncu-details.csv", '"Duration","us"', '"Duration","fortnight"', "unit of Duration is 'fortnight'"),
        ("ncu-details.csv", '"1.50"', '"1,50"', "'1,024' could be either of two numbers"),
    ],
)
def test_what_cannot_be_known_is_refused(warpglass, tmp_path, name, old, new, cause):
    (tmp_path / name).write_text((FOREIGN / name).read_text().replace(old, new))
    result = warpglass("stats", name)
    assert result.status == 2
    assert cause in result.stderr


@pytest.mark.parametrize(("name", "lead"), [("nvprof-trace.csv", "==7== Warning:"), ("ncu-raw.csv", "==WARNING==")])
def test_the_profilers_warnings_are_passed_on(imported, name, lead):
    said = {"20 records lost: no memory": True, "a.wgr is cut short": True, "some durations are means": False}
    report = imported((FOREIGN / name).read_text() + "".join(f"{lead} {message}\n" for message in said))
    warnings = report.stats("kernels")["warnings"]
    assert {each["message"]: each["incomplete"] for each in warnings if each["code"] == "profiler_warning"} == said
    assert report.rows("SELECT sum(lost) FROM notes") == [(20,)]
