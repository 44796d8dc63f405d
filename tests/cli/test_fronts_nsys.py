"""`warpglass nsys`: profile, stats and export."""

import contextlib
import json
import socket
import sqlite3
import statistics

import pytest

from standin.replay import needs_standin, through
from support.fronts import csv_rows, succeeded
from support.nvtx import program, wait_until
from support.paths import ROOT
from support.samples import SAMPLES

TRAINING = ROOT / "examples" / "reports" / "h100-train.wgr"
T = "Time (%),Total Time (ns)"
S = "Avg (ns),Med (ns),Min (ns),Max (ns),StdDev (ns)"
TRACE = (
    "Start (ns),Duration (ns),CorrId,GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Reg/Trd,StcSMem (MB),DymSMem (MB),Bytes (MB),"
    "Throughput (MB/s),SrcMemKd,DstMemKd,Device,Ctx,GreenCtx,Strm,Name"
)
HEADERS = {
    "cuda_gpu_kern_sum": f"{T},Instances,{S},Name",
    "gpukernsum": f"{T},Instances,{S},Name",
    "cuda_api_sum": f"{T},Num Calls,{S},Name",
    "cuda_gpu_mem_time_sum": f"{T},Count,{S},Operation",
    "cuda_gpu_mem_size_sum": "Total (MB),Count,Avg (MB),Med (MB),Min (MB),Max (MB),StdDev (MB),Operation",
    "cuda_gpu_sum": f"{T},Instances,{S},Category,Operation",
    "nvtx_sum": f"{T},Instances,{S},Style,Range",
    "nvtx_pushpop_sum": f"{T},Instances,{S},Range",
    "nvtx_gpu_proj_sum": "Range,Style,Total Proj Time (ns),Total Range Time (ns),Range Instances,Proj Avg (ns),"
    "Proj Med (ns),Proj Min (ns),Proj Max (ns),Proj StdDev (ns),Total GPU Ops,Avg GPU Ops,Avg Range Lvl,Avg Num Child",
    "nvtx_kern_sum": f"NVTX Range,Style,PID,TID,NVTX Inst,Kern Inst,Total Time (ns),{S},Kernel Name",
    "cuda_gpu_trace": TRACE,
    "gputrace": TRACE.replace("MB/s", "MBps").replace("GreenCtx,", ""),
    "cuda_api_trace": "Start (ns),Duration (ns),Name,Result,CorrID,Pid,Tid,T-Pri,Thread Name",
}


def stats(warpglass, report, path=TRAINING, *flags):
    return csv_rows(succeeded(warpglass("nsys", "stats", "--report", report, "--format", "csv", *flags, path)).stdout)


@needs_standin
def test_every_report_has_its_header_and_its_own_file(warpglass, tmp_path):
    succeeded(through(warpglass, ["nsys", "profile", "-o", "run"], "replay", "play=overlap"))
    flags = ["nsys", "stats", "-r", ",".join([*HEADERS, "osrt_sum"]), "-o", ".", "run.nsys-rep"]
    assert succeeded(warpglass(*flags)).stdout == "SKIPPED: run.nsys-rep does not contain OS Runtime trace data.\n"
    for name, header in HEADERS.items():
        text = (tmp_path / f"run_{name}.csv").read_text()
        assert text.splitlines()[0] == header
        assert all(None not in row and None not in row.values() for row in csv_rows(text)) and csv_rows(text)
    (kept := tmp_path / "run_nvtx_sum.csv").write_text("mine")
    assert "run_nvtx_sum.csv exists" in warpglass(*flags).stderr and kept.read_text() == "mine"
    succeeded(warpglass(*flags, "--force-overwrite=true"))
    assert kept.read_text().endswith("PushPop,:overlap\n")


@needs_standin
def test_profile_prints_stats_and_writes_the_export(warpglass, tmp_path):
    overlap = succeeded(through(warpglass, ["nsys", "profile", "--stats=true", "-o", "run"], "replay", "play=overlap"))
    assert (
        "\n ** CUDA GPU Kernel Summary (cuda_gpu_kern_sum):\n\n Time (%)  Total Time (ns)  Instances" in overlap.stdout
    )
    assert overlap.stdout.endswith(f"Generated:\n    {tmp_path}/run.wgr\n    {tmp_path}/run.sqlite\n")
    with contextlib.closing(sqlite3.connect(tmp_path / "run.sqlite")) as database:
        assert database.execute("select count(*) from CUPTI_ACTIVITY_KIND_KERNEL").fetchall() == [(81,)]
    sizes = {
        row["Operation"]: (row["Total (MB)"], row["Count"]) for row in stats(warpglass, "cuda_gpu_mem_size_sum", "run")
    }
    assert sizes["[CUDA memcpy Host-to-Device]"] == ("268.435", "8") and sizes["[CUDA memset]"] == ("536.871", "2")
    assert "[CUDA memcpy DtoH]" in [row["Operation"] for row in stats(warpglass, "gpumemtimesum", "run")]
    (projected,) = stats(warpglass, "nvtx_gpu_proj_sum", "run")
    assert (projected["Range"], projected["Total GPU Ops"]) == (":overlap", "96")
    for name in ("cuda_gpu_kern_sum", "cuda_api_sum", "nvtx_kern_sum", "cuda_gpu_trace"):
        assert stats(warpglass, name, "run.sqlite") == stats(warpglass, name, "run.wgr")

    (tmp_path / "run.wgr").unlink()
    again = warpglass("nsys", "profile", "--export=sqlite", "-o", "run", "touch", "started")
    assert again.status == 2 and "run.sqlite" in again.stderr and not (tmp_path / "started").exists()


def test_statistics_are_those_of_the_launches(warpglass):
    times = {}
    for name, time in warpglass.report(TRAINING).rows("select name, end_ns - start_ns from kernels"):
        times.setdefault(name, []).append(time)
    rows = stats(warpglass, "cuda_gpu_kern_sum")
    assert [int(row["Total Time (ns)"]) for row in rows] == sorted(map(sum, times.values()), reverse=True)
    for row in rows:
        own = times[row["Name"]]
        expected = [100 * sum(own) / sum(map(sum, times.values())), sum(own), len(own), statistics.mean(own)]
        expected += [statistics.median(own), min(own), max(own), statistics.stdev(own) if len(own) > 1 else 0]
        assert [float(cell) for cell in list(row.values())[:-1]] == pytest.approx(expected, abs=0.051)
    in_ms = stats(warpglass, "cuda_gpu_kern_sum", TRAINING, "--timeunit", "msec")
    assert round(float(in_ms[0]["Total Time (ms)"]) * 1e6) == int(rows[0]["Total Time (ns)"])
    by_function = stats(warpglass, "cuda_gpu_kern_sum:base")
    assert len(by_function) < len(rows) and not [row for row in by_function if "<" in row["Name"]]


def test_a_kernel_counts_in_every_range_around_it(warpglass):
    counted = {}
    for row in stats(warpglass, "nvtx_kern_sum"):
        counted[row["NVTX Range"]] = counted.get(row["NVTX Range"], 0) + int(row["Kern Inst"])
    paths = warpglass.report(TRAINING).column("select range_path from kernels where range_path is not null")
    assert counted == {name: sum(name[1:] in path.split("/") for path in paths) for name in counted}
    assert len(counted) > 2


def test_mpi_calls_and_messages_of_an_imported_trace(warpglass):
    trace = SAMPLES / "otf2" / "ping-pong.tar.gz"
    if warpglass("stats", trace).status != 0:
        pytest.skip(f"needs {trace}, and a build with libotf2")
    report = warpglass.report(trace)
    calls = {row["Name"]: int(row["Instances"]) for row in stats(warpglass, "mpi_event_sum", trace)}
    assert calls == dict(report.rows("select name, count(*) from ranges where kind = 'mpi' group by 1")) != {}
    (sent,) = stats(warpglass, "mpi_msg_size_sum", trace)
    assert (sent["Source"], int(sent["Total Message Volume"])) == (
        "p2p",
        report.value("select sum(bytes) from messages"),
    )


def test_names_stay_text_in_every_format(warpglass, tmp_path):
    name = '=cmd|"a,b"\t\x1b[2J'
    (tmp_path / "trace.json").write_text(json.dumps([{"ph": "X", "cat": "kernel", "name": name, "ts": 1, "dur": 2}]))
    printed = {
        form: succeeded(warpglass("nsys", "stats", "-q", "-r", "gpukernsum", "-f", form, "trace.json")).stdout
        for form in ("csv", "json", "tsv:nohdr", "column", "table")
    }
    assert csv_rows(printed["csv"])[0]["Name"] == f"'{name}"
    assert [(row["Name"], row["Max (ns)"]) for row in json.loads(printed["json"])] == [(name, 2000)]
    assert printed["tsv:nohdr"].count("\t") == 8 and "\t'=cmd" in printed["tsv:nohdr"]
    assert "\x1b" not in printed["column"] + printed["table"]
    assert len({len(line) for line in printed["table"].splitlines() if line}) == 1


def test_export_takes_the_name_that_profile_was_given(warpglass, tmp_path):
    flags = ["-o", "r_%h_%q{TRIAL}_%n", "-e", "A=1,B=x=y", "sh", "-c", "echo $A $B"]
    assert succeeded(warpglass("nsys", "profile", *flags, env={"TRIAL": "t"})).stdout.startswith("1 x=y\n")
    stem = f"r_{socket.gethostname()}_t_1"
    succeeded(warpglass("nsys", "export", "--type", "sqlite", f"{stem}.nsys-rep"))
    assert sorted(path.name for path in tmp_path.iterdir()) == [f"{stem}.sqlite", f"{stem}.wgr"]
    assert warpglass("nsys", "export", f"{stem}.wgr").status == 2
    succeeded(warpglass("nsys", "export", "-f", "true", f"{stem}.wgr"))


@pytest.mark.parametrize("flags", ["-d 0.2", "-c nvtx -p step"])
def test_the_program_is_ended_after_its_window_unless_told_not_to(warpglass, flags):
    ended = warpglass.start("nsys", "profile", "-o", "run", *flags.split(), program("puppet"))
    ended.send("whole step")
    ended.expect("Generated:")
    assert ended.wait().status == 0 and "gets signal 15" in ended.stderr

    spared = warpglass.start("nsys", "profile", "-o", "on", "--kill=none", *flags.split(), program("puppet"))
    spared.send("whole step")
    wait_until(lambda: "wrote on.wgr" in spared.stderr)
    spared.send("leave 5")
    assert spared.wait().status == 5


@pytest.mark.parametrize("lazy", ["true", "false"])
def test_empty_tables_are_written_and_lazy_says_so(warpglass, lazy):
    result = succeeded(warpglass("nsys", "export", f"--lazy={lazy}", "-o", "run.sqlite", TRAINING))
    assert ("tables without rows are written too" in result.stderr) == (lazy == "true")
    with contextlib.closing(sqlite3.connect(warpglass.folder / "run.sqlite")) as database:
        assert database.execute("SELECT count(*) FROM OSRT_API").fetchall() == [(0,)]
