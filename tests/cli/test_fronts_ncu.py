"""`warpglass ncu`: its pages, and that our importers read them back."""

import csv
import re

import pytest

from standin.replay import needs_standin, through
from support.cuda import printed
from support.foreign import FOREIGN, warning_codes
from support.fronts import NCU_KEYS, csv_rows, read_back, succeeded
from support.paths import ROOT

FULL = ROOT / "tests" / "fixtures" / "h100-full.wgr"
PLANTED = ROOT / "tests" / "fixtures" / "h100-planted.wgr"
INSTRUCTIONS = "smsp__inst_executed.sum"


def ncu(warpglass, flags, steps):
    return succeeded(through(warpglass, ["ncu", *flags.split()], "toy", steps))


def imported(warpglass, flags):
    return succeeded(warpglass("ncu", "-i", *flags.split()))


@pytest.fixture
def with_cupti(warpglass):
    if warpglass("ncu", "--list-chips").status != 0:
        pytest.skip("no CUPTI with a host API was found")


@needs_standin
def test_the_details_page_has_the_labels_that_scripts_look_for(warpglass):
    page = ncu(warpglass, "-c 1", "_Z5scalePf=3").stdout
    assert printed(page)["memory"] == 3
    assert re.search(r'==PROF== Profiling "scale" - 0: .* - 4 passes\n==PROF== Disconnected', page)
    assert re.search(
        r"\] toy@127.0.0.1\n  scale\(float\*\) \(1, 1, 1\)x\(1, 1, 1\), Context 1, Stream 1, Device 0, CC 9.0", page
    )
    assert re.findall(r"Section: (.*)", page)[:3] == ["GPU Speed Of Light Throughput", "Launch Statistics", "Occupancy"]
    for line in (
        r"Duration +us +20\.00",
        r"Compute \(SM\) Throughput +% +50",
        r"Registers Per Thread +register/thread +16",
        r"Block Limit Warps +block +64",
        r"Theoretical Occupancy +% +50",
    ):
        assert re.search(rf"\n    {line}\n", page), line
    assert "ampled" not in page


@needs_standin
def test_selection_is_exact_when_recording_and_when_reading(warpglass):
    steps = "_Z3addPf=2 growing=4 _Z4add2Pf=2"
    shown = f"--csv --print-kernel-base function --metrics {INSTRUCTIONS}"

    def measured(page):
        rows = csv_rows(page.stdout, "ID")
        assert ",".join(rows[0]) == f"{NCU_KEYS},Section Name,Metric Name,Metric Unit,Metric Value"
        assert "ampled" not in page.stdout + page.stderr
        return [f"{row['Kernel Name']} {row['Metric Value']}" for row in rows]

    chosen = {
        "-k regex:^(add\\d|grow) -s 3": ["growing 1003", "add2 1000", "add2 1000"],
        "--kernel-id :::2": ["add 1000", "growing 1001", "add2 1000"],
        "-s 1 -c 2": ["add 1000", "growing 1000"],
        "-k add": ["add 1000"] * 2,
        "--kernel-id ::growing:3": ["growing 1002"],
        "--kernel-name-base mangled -k _Z3addPf -c 5": ["add 1000"] * 2,
    }
    for flags in list(chosen)[:2]:
        assert measured(ncu(warpglass, f"{flags} {shown}", steps)) == chosen[flags]
    ncu(warpglass, f"-o all --every-launch --metrics {INSTRUCTIONS}", steps)
    assert {flags: measured(imported(warpglass, f"all.ncu-rep {flags} {shown}")) for flags in chosen} == chosen


@needs_standin
def test_kill_ends_the_program_once_its_launches_are_measured(warpglass):
    page = ncu(warpglass, f"-c 2 --kill yes --csv --metrics {INSTRUCTIONS}", "growing=1000000").stdout
    assert [row["Metric Value"] for row in csv_rows(page, "ID")] == ["1000", "1001"]
    assert "memory=" not in page


@needs_standin
def test_a_sample_is_marked_on_every_page_and_when_read_back(warpglass):
    live = ncu(warpglass, f"-o run --page details --csv --metrics {INSTRUCTIONS}", "steady=500")
    assert re.search(r"==WARNING== Sampled: \d+ of these kernels' 500 launches", live.stdout)
    pages = {
        flags: imported(warpglass, f"run.wgr {flags}").stdout
        for flags in ("", "--csv", "--csv --page raw", "--csv --print-summary per-kernel", "--print-summary per-kernel")
    }
    assert pages[""].startswith("==WARNING== Sampled: ")
    assert re.search(r"Invocations 500 \(estimated from \d+\)", pages["--print-summary per-kernel"])
    summary = csv_rows(pages["--csv --print-summary per-kernel"])[0]
    assert (summary["Invocations"], summary["Average"]) == ("500", "1000.00")
    raw = csv_rows(pages["--csv --page raw"])[1:]
    assert sum(float(row["Launches Represented"]) for row in raw) == pytest.approx(500, abs=1)
    for text in (live.stdout, *(page for flags, page in pages.items() if "--csv" in flags)):
        assert text.startswith('"') or text is live.stdout
        assert "sampled" in warning_codes(read_back(warpglass, text))


@pytest.mark.parametrize("flags", ["--print-details all", "--page raw", "--page raw --print-units auto"])
def test_pages_read_back_as_the_values_that_were_measured(warpglass, flags):
    ours = warpglass.report(FULL)
    theirs = read_back(warpglass, imported(warpglass, f"{FULL} --csv -c 1 {flags}").stdout)
    sql = "select metric, value from launch_metrics where metric not regexp '^(launch|device)_|maximum_warps'"
    first = "(select kernel from measurements order by start_ns limit 1)"
    measured, values = dict(ours.rows(f"{sql} and kernel = {first}")), dict(theirs.rows(sql))
    assert len(values) > 10 and ("raw" not in flags or values.keys() == measured.keys())
    rounding = 0.0051 if "auto" in flags else 0
    assert values == pytest.approx({metric: measured[metric] for metric in values}, abs=0.0051, rel=rounding)
    shape = "select name, grid_x, grid_y, block_x, registers, stream from kernels"
    assert theirs.rows(shape) == ours.rows(f"{shape} where id = {first}")


@pytest.mark.parametrize("view", ["sass", "cuda", "ptx"])
def test_the_source_page_holds_every_sample(warpglass, view):
    page = imported(warpglass, f"{PLANTED} --page source --print-source {view} --csv").stdout
    lines = list(csv.reader(page.splitlines()))
    column = lines[1].index("Warp Stall Sampling (All Samples)")
    samples = sum(int(line[column]) for line in lines if line[0] != "Kernel Name" and line[column].isdigit())
    taken = warpglass.report(PLANTED).value("select sum(samples) from source_lines")
    assert lines[0][0] == "Kernel Name"
    assert samples == taken if view == "sass" else 0 < samples <= taken


@pytest.mark.parametrize("name", ["ncu-details.csv", "ncu-raw.csv"])
def test_an_imported_page_can_be_printed_again(warpglass, name):
    again = read_back(warpglass, imported(warpglass, f"{FOREIGN / name} --csv --page raw").stdout)
    sql = "select name, metric, value from launch_metrics where metric like '%\\_\\_%' escape '\\'"
    assert set(warpglass.report(FOREIGN / name).rows(sql)) <= set(again.rows(sql))


def test_sections_and_sets_are_listed(warpglass):
    sections = {
        row["Identifier"]: row["Enabled"] for row in csv_rows(warpglass("ncu", "--list-sections", "--csv").stdout)
    }
    assert (sections["SpeedOfLight"], sections["SourceCounters"]) == ("yes", "no")
    assert re.search(r"\nfull +SpeedOfLight, .*SourceCounters", warpglass("ncu", "--list-sets").stdout)


@pytest.mark.usefixtures("with_cupti")
def test_metrics_are_queried_and_every_one_in_a_section_exists(warpglass):
    listing = succeeded(warpglass("ncu", "--query-metrics", "--chip", "gh100")).stdout
    assert re.search(r"\ndram__bytes_read +Counter +byte +.*DRAM", listing)
    wanted = warpglass("ncu", "--list-metrics", "--set", "full").stdout.split()
    counters = {name for name in wanted if not name.startswith("launch__") and "maximum_warps" not in name}
    bases = ",".join({name.partition(".")[0] for name in counters})
    flags = ["--query-metrics-mode", "suffix", "--chips", "gh100", "--csv", "--metrics", bases]
    assert counters <= {row["Metric Name"] for row in csv_rows(warpglass("ncu", *flags).stdout)}


@pytest.mark.usefixtures("with_cupti")
def test_bare_names_and_patterns_stand_for_whole_ones(warpglass):
    flags = ["--list-metrics", "--set", "none", "--metrics", r"dram__bytes,regex:^dram__bytes_(read|write)\.sum$"]
    assert succeeded(warpglass("ncu", *flags)).stdout.split() == [
        *(f"dram__bytes.{ending}" for ending in ("avg", "max", "min", "sum")),
        "dram__bytes_read.sum",
        "dram__bytes_write.sum",
    ]


def test_an_imported_metric_of_a_sections_body_is_printed(warpglass):
    rows = csv_rows(succeeded(warpglass("ncu", "-i", FOREIGN / "ncu-details.csv", "--csv")).stdout)
    values = [row["Metric Value"] for row in rows if row["Metric Name"] == "dram__bytes_read.sum"]
    assert values == ["1024", "2050", "1234567"]
