"""From the collector's events and real cubins to lines and instructions. The samples and counts are made up."""

import re
import shutil
import subprocess

import pytest

from support.paths import ROOT
from support.source import PLANTED, source, tagged, warnings_of
from support.source_puppet import CUBINS, NO_NVDISASM, STALLED, counts, play, samples, start

pytestmark = pytest.mark.skipif(not (CUBINS / "planted.cubin").exists(), reason="needs nvcc 12 or later")
needs_nvdisasm = pytest.mark.skipif(not shutil.which("nvdisasm"), reason="needs nvdisasm on the PATH")

LOAD = f"cubin 1 {CUBINS / 'planted.cubin'}"
DIVERGENT, INLINING, CALLING, SPILLING = "_Z9divergentPfi", "_Z8inliningPfi", "_Z7callingPfi", "_Z8spillingPfi"
LOCATION = "replace(file, rtrim(file, replace(file, '/', '')), '') || ':' || line"


def offsets_at(warpglass, symbol, tag):
    """Offsets depend on the compiler, and so are read from a first recording."""
    report = play(warpglass, LOAD, samples(symbol, 0), output="layout")
    return report.column(f"select pc from instructions where {LOCATION} = '{tagged(tag)}' order by pc")


def test_samples_add_up_by_line_and_only_functions_that_ran_are_kept(warpglass):
    first, second, *_ = offsets_at(warpglass, DIVERGENT, "divergence")
    report = play(
        warpglass,
        LOAD,
        *[samples(DIVERGENT, first, 20)] * 2,
        samples(DIVERGENT, first, 15, "long_scoreboard_not_issued"),
        samples(DIVERGENT, second, 10, "wait"),
        samples(DIVERGENT, second, 45, "selected"),
        samples(DIVERGENT, 0, 5, "selected"),
        samples(DIVERGENT, 0, 99).replace(f"{STALLED}long_scoreboard", "smsp__pcsamp_sample_count"),
    )
    lines = report.rows(f"select name, {LOCATION}, samples, top_stall from source_lines order by samples desc")
    assert lines[0] == ("divergent(float*, int)", tagged("divergence"), 95, "long_scoreboard")
    assert [line[2:] for line in lines[1:]] == [(5, "selected")]
    assert report.rows("select mangled_name, architecture, build from gpu_functions") == [
        (DIVERGENT, "sm_90", "lineinfo")
    ]
    assert report.column("select text from ptx_lines where text like '%.entry%'") == [f".visible .entry {DIVERGENT}("]

    tables = source(report)
    assert [(row["stall"], row["samples"], row["not_issued"]) for row in tables["stalls"]] == [
        ("selected", 50, 0),
        ("long_scoreboard", 40, 15),
        ("wait", 10, 0),
    ]
    top = tables["lines"][0]
    assert (top["share"], top["top_stall_label"], top["executed"]) == (0.95, "wait for global memory", None)
    assert top["source"].endswith("// line: divergence")
    assert "nvdisasm was not found" in warnings_of(tables)["no_sass"]


def test_inlined_code_names_its_callers_and_counts_towards_their_lines(warpglass):
    offset = offsets_at(warpglass, INLINING, "polynomial")[-1]
    report = play(warpglass, LOAD, samples(INLINING, offset, 7))
    tables = source(report, "inlining")
    callers = f"polynomial at {tagged('inner call')} < twice_polynomial at {tagged('outer call')}"
    assert [(row["location"], row["inlined_at"]) for row in tables["lines"]] == [(tagged("polynomial"), callers)]
    totals = {row["location"]: (row["samples"] or 0, row["total_samples"]) for row in tables["source"]}
    assert {place: sums for place, sums in totals.items() if any(sums)} == {
        tagged("outer call"): (0, 7),
        tagged("inner call"): (0, 7),
        tagged("polynomial"): (7, 7),
    }
    assert offset in [row["pc"] for row in source(report, "--line", tagged("outer call"))["sass"]]


def test_a_subroutine_belongs_to_its_kernel_and_a_compilers_helper_has_no_line(warpglass):
    symbols = re.findall(rb"\$[\w$]+", (CUBINS / "planted.cubin").read_bytes())
    called, helper = (next(s.decode() for s in symbols if word in s) for word in (b"called", b"__cuda_"))
    report = play(warpglass, LOAD, samples(called, 16, 3), samples(helper, 16, 2))
    assert report.column("select mangled_name from gpu_functions") == [CALLING]
    in_called, in_helper = source(report)["instructions"]
    assert ("called(float, int)" in in_called["subroutine"], in_called["file"]) == (True, str(PLANTED / "planted.cu"))
    assert (in_helper["subroutine"].startswith("__cuda_"), in_helper["file"]) == (True, None)


def test_counts_show_waste_and_are_scaled_by_the_threads_launched(warpglass):
    first, second, third, *_ = offsets_at(warpglass, DIVERGENT, "divergence")
    report = play(
        warpglass,
        LOAD,
        f"launch {DIVERGENT} 10 1",
        f"launch {DIVERGENT} 30 0",
        counts(DIVERGENT, 0, 10, threads=320),
        *[counts(DIVERGENT, first, 50, threads=400, sectors=(800, 100))] * 2,
        counts(DIVERGENT, second, 100, threads=800, sectors=(900, 900)),
        counts(DIVERGENT, third, 100, threads=800, wavefronts=(400, 100)),
    )
    tables = source(report)
    assert {row["kind"]: (row["location"], row["actual"], row["ideal"]) for row in tables["waste"]} == {
        "divergence": (tagged("divergence"), 8, 32),
        "uncoalesced": (tagged("divergence"), 1600, 200),
        "bank_conflicts": (tagged("divergence"), 400, 100),
    }
    line = tables["lines"][0]
    assert (line["executed"], line["executed_all_launches"], line["executed_all_launches_estimated"]) == (300, 1200, 1)
    assert line["threads_predicated_on_per_warp"] is None
    text = warpglass("source", report.path).stdout
    assert "~1,200" in text
    assert "exact for 1 of 2 launches" in text


def test_spills_are_told_from_other_local_memory(warpglass):
    layout = play(warpglass, LOAD, samples(SPILLING, 0), output="layout")
    spills = layout.column(f"select pc from instructions where spill and {LOCATION} = '{tagged('spills')}'")
    if not spills:
        pytest.skip("this compiler does not mark spills")
    report = play(warpglass, LOAD, counts(SPILLING, spills[0], 9, local=36), counts(SPILLING, 0, 1, local=4))
    tables = source(report)
    assert [(row["kind"], row["actual"]) for row in tables["waste"]] == [("spills", 36), ("local_memory", 4)]
    assert (tables["lines"][0]["location"], tables["lines"][0]["spills"]) == (tagged("spills"), 9)


def test_builds_without_lineinfo_and_with_debugging_are_named(warpglass):
    report = play(
        warpglass,
        f"cubin 2 {CUBINS / 'plain.cubin'}",
        f"cubin 3 {CUBINS / 'debug.cubin'}",
        samples("_Z16without_lineinfoPfi", 32, 9, crc=2),
        samples("_Z11debug_buildPfi", 0, 1, crc=3),
    )
    tables = source(report)
    assert [row["build"] for row in tables["kernels"]] == ["plain", "debug"]
    assert [(row["pc"], row["line"] is None) for row in tables["instructions"]] == [(32, True), (0, False)]
    assert re.search("without_lineinfo.*Add -lineinfo", warnings_of(tables)["no_lineinfo"])
    assert re.search("debug_build.*-G.*timings mislead", warnings_of(report.stats())["debug_build"])
    assert "0x0020" in warpglass("source", report.path).stdout


def test_code_that_is_lost_or_unreadable_leaves_offsets(warpglass):
    report = play(
        warpglass, f"cubin 2 {__file__}", samples("lost", 48, 2), samples("garbled", 64, crc=2), "totals 10 7"
    )
    tables = source(report)
    assert [(row["name"], row["pc"]) for row in tables["instructions"]] == [("lost", 48), ("garbled", 64)]
    assert set(warnings_of(tables)) == {"no_code", "code_unreadable", "samples_dropped", "kernels_not_counted"}
    assert warnings_of(tables)["samples_dropped"].startswith("7 records lost")
    assert "Data is missing (samples_dropped)" in warpglass("source", report.path).stdout


def test_each_window_gets_its_own_samples_while_a_slow_disassembler_holds_up_no_other(warpglass, tmp_path):
    held = tmp_path / "nvdisasm"
    held.write_text(f"#!/bin/sh\nuntil [ -e {tmp_path}/go ]; do sleep 0.02; done\necho too old >&2\nexit 1\n")
    held.chmod(0o755)
    puppet = start(warpglass, options=["--capture-api"], env={"WARPGLASS_NVDISASM": held})
    script = [LOAD, samples(DIVERGENT, 0, 100), "window 1", samples(DIVERGENT, 0, 1), "window 0"]
    script += [samples(DIVERGENT, 0, 100), "window 1", samples(DIVERGENT, 0, 2), samples(INLINING, 0, 4), "window 0"]
    puppet.send("\n".join(script))
    puppet.expect("ok", len(script))
    (tmp_path / "go").touch()
    assert puppet.wait().status == 0

    paths = sorted(tmp_path.glob("run*.wgr"), key=lambda path: len(path.name))
    assert [warpglass.report(path).value("select sum(samples) from source_lines") for path in paths] == [1, 6]
    both = source(warpglass.report(*paths))
    assert [row["samples"] for row in both["kernels"]] == [4, 3]
    assert "nvdisasm failed: too old" in warnings_of(both)["no_sass"]


@needs_nvdisasm
def test_lines_callers_and_ptx_lines_agree_with_nvdisasm(warpglass):
    report = play(warpglass, LOAD, samples(INLINING, 0), env={"WARPGLASS_NVDISASM": None})
    listing = subprocess.check_output(["nvdisasm", "-c", "-gi", "-gp", CUBINS / "planted.cubin"], text=True)
    listing = listing.split(f".text.{INLINING}:")[1].split("//-----")[0]
    expected, places, ptx_line = {}, [], None
    for before, offset, sass in re.findall(r"(.*?)/\*([0-9a-f]{4})\*/\s*(.*?)\s*;", listing, re.DOTALL):
        named = re.findall(r'## File "(?:[^"]*/)?([^"]*)", line (\d+)', before)
        places = [f"{file}:{line}" for file, line in named if "ptx" not in file] or places
        ptx_line = next((int(line) for file, line in named if "ptx" in file), ptx_line)
        expected[int(offset, 16)] = (places, ptx_line, sass.split("`")[0])

    rows = source(report, "--view", "sass")["sass"]
    assert len(rows) > 30
    for row in rows:
        callers = re.findall(r"\S+:\d+", row["inlined_at"] or "")
        assert ([row["location"], *callers], row["ptx_line"], row["sass"].split("`")[0]) == expected[row["pc"]]
    assert all(row["ptx"] and row["source"] and row["live_registers"] >= 0 for row in rows)
    assert max(row["live_registers"] for row in rows) > 3


def test_record_ends_with_the_hot_lines(warpglass):
    puppet = start(warpglass, env=NO_NVDISASM)
    puppet.send(f"{LOAD}\n{samples(DIVERGENT, 0)}")
    summary = puppet.wait().stderr
    assert "__global__ void divergent" in summary
    assert "`warpglass source run.wgr`" in summary


def test_no_waste_is_not_taken_for_a_clean_kernel_if_it_was_not_counted(warpglass):
    report = play(warpglass, samples("uncounted", 48, 2))
    tables = source(report, "--view", "waste")
    assert tables["waste"] == []
    assert "no launch of uncounted was counted" in warnings_of(tables)["kernels_not_counted"]
    assert "no launch of uncounted was counted" in warpglass("source", report.path, "--view", "waste").stderr
    assert "kernels_not_counted" not in warnings_of(source(report, "--view", "stalls"))
    counted = warpglass.report(ROOT / "tests/fixtures/h100-planted.wgr")
    assert "kernels_not_counted" not in warnings_of(source(counted, "--view", "waste"))
