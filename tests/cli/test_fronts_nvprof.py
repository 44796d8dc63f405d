"""`warpglass nvprof`: its layouts, and that our importers read them back."""

import re

import pytest

from standin.replay import needs_standin, through
from support.cuda import MIB, printed
from support.foreign import warning_codes
from support.fronts import csv_rows, read_back, succeeded
from support.paths import ROOT

TRAINING = ROOT / "examples" / "reports" / "h100-train.wgr"
SAXPY = "saxpy(float, float const*, float*, int)"
TRACE = (
    '"Start","Duration","Grid X","Grid Y","Grid Z","Block X","Block Y","Block Z","Registers Per Thread","Static SMem",'
    '"Dynamic SMem","Size","Throughput","Device","Context","Stream","Name"'
)


def nvprof(warpglass, flags, program, steps):
    return succeeded(through(warpglass, ["nvprof", *flags.split()], program, steps))


@needs_standin
def test_the_summary_goes_to_standard_error(warpglass):
    result = nvprof(warpglass, "", "replay", "play=overlap")
    lines = result.stderr.splitlines()
    assert re.fullmatch(r"==(\d+)== NVPROF is profiling process \1, command: .*replay play=overlap", lines[0])
    assert re.fullmatch(r"==\d+== Profiling result:", lines[2])
    assert lines[3] == "            Type  Time(%)      Time     Calls       Avg       Min       Max  Name"
    time = r" +[\d.]+[mun]s"
    assert re.fullmatch(rf" GPU activities: +\d+\.\d\d%{time} +8{time * 3}  \[CUDA memcpy .to.\]", lines[4])
    assert re.search(rf"%{time} +81{time * 3}  {re.escape(SAXPY)}\n", result.stderr)
    assert re.search(r"\n      API calls: ", result.stderr)
    assert re.search(r'Range "overlap"\n.*\n +Range: +100.00%', result.stderr)
    assert (result.stdout, list(warpglass.folder.glob("*.wgr"))) == ("", [])


@needs_standin
def test_a_kept_report_is_printed_later_under_its_old_name(warpglass):
    result = nvprof(warpglass, "-f -o run.nvvp", "replay", "play=unified_memory")
    assert result.stderr.splitlines()[1].endswith(f"Generated result file: {warpglass.folder / 'run.wgr'}")
    log = succeeded(warpglass("nvprof", "-i", "run.nvvp")).stderr
    assert re.search(r"8\.0000MB +\S+  Host To Device\n", log) and "Total CPU Page faults: " in log
    assert "exists" in warpglass("nvprof", "-o", "run", "true").stderr


@needs_standin
def test_the_trace_reads_back_to_the_nanosecond(warpglass):
    log = nvprof(
        warpglass, "-o run --print-gpu-trace --print-api-trace --csv -u ns", "replay", "play=shapes play=memory"
    )
    assert log.stderr.splitlines()[3:5] == [TRACE, "ns,ns,,,,,,,,B,KB,KB,GB/s,,,,"]
    ours, theirs = warpglass.report(), read_back(warpglass, log.stderr)
    for columns in (
        "name, grid_z, block_x, registers, shared_bytes, dynamic_shared_bytes, stream, correlation from kernels",
        "direction, bytes, stream from copies",
        "bytes from memsets",
        "name from api_calls where nested is not 1",
    ):
        sql = f"select start_ns, end_ns, {columns} order by start_ns"
        assert theirs.rows(sql) == ours.rows(sql) != []


@needs_standin
def test_the_trace_for_people_scales_each_number(warpglass):
    log = nvprof(warpglass, "--print-gpu-trace --log-file %1", "replay", "play=overlap").stdout
    assert re.search(r"32\.000MB +[\d.]+GB/s +Pinned +Device +NVIDIA H100.*\(0\) +1 +\d+  \[CUDA memcpy HtoD\]", log)
    assert len(re.findall(rf"\({32 * MIB // 4 // 256} 1 1\) +\(256 1 1\) +\d+ +0B +0B .* \[\d+\]\n", log)) == 80


@pytest.mark.parametrize("flags", ["", "--csv", "-u us", "--csv -u ns"])
def test_summaries_read_back_as_each_kernels_mean(warpglass, flags):
    theirs = read_back(warpglass, succeeded(warpglass("nvprof", "-i", TRAINING, *flags.split())).stderr)
    ours = warpglass.report(TRAINING).rows("select name, count(*), avg(end_ns - start_ns) from kernels group by 1")
    assert theirs.rows("select name, launches, mean from kernel_metrics order by 1") == [
        (name, count, pytest.approx(mean, rel=1e-3)) for name, count, mean in ours
    ]


@needs_standin
@pytest.mark.parametrize("flags", ["", "--csv"])
def test_metrics_are_sampled_say_so_and_read_back(warpglass, flags):
    result = nvprof(
        warpglass,
        f"{flags} --log-file m_%p.log -m inst_executed,achieved_occupancy,cf_issued",
        "toy",
        "steady=500 once=1",
    )
    assert printed(result.stdout)["memory"] == 501
    (path,) = warpglass.folder.glob("m_[1-9]*.log")
    log = path.read_text()
    assert re.search(r"Warning: Sampled: \d+ of these kernels' 501 launches", log) and "Sampled" in result.stderr
    assert 'Metric "cf_issued" is left out' in log
    assert re.findall("inst_executed|achieved_occupancy", log) == ["inst_executed", "achieved_occupancy"] * 2
    assert log.count("(estimated from ") == 2
    theirs = warpglass.report(path)
    assert theirs.rows("select name, metric, launches, mean from kernel_metrics order by 1, 2") == [
        ("once", "achieved_occupancy", 1, 0.5),
        ("once", "inst_executed", 1, 1000),
        ("steady", "achieved_occupancy", 500, 0.5),
        ("steady", "inst_executed", 500, 1000),
    ]
    assert "sampled" in warning_codes(theirs)
    assert "only averages" in warpglass("nvprof", "-i", path).stderr


@needs_standin
def test_chosen_launches_are_exact_and_the_table_starts_where_nvprofs_did(warpglass):
    log = nvprof(warpglass, "--csv --kernels grow --every-launch -m inst_executed", "toy", "a=3 growing=5").stderr
    assert "Sampled" not in log
    assert log.splitlines()[5] == '"Device","Kernel","Invocations","Metric Name","Metric Description","Min","Max","Avg"'
    (row,) = csv_rows(log, "Device")
    assert [row[key] for key in ("Kernel", "Invocations", "Min", "Max", "Avg")] == [
        "growing",
        "5",
        "1000",
        "1004",
        "1002",
    ]

    log = nvprof(warpglass, "--csv --print-gpu-trace --kernels :::2 -e inst_executed", "toy", "a=3 growing=5").stderr
    assert [(row["Kernel"], row["inst_executed"]) for row in csv_rows(log, "Device")[1:]] == [
        ("a", "1000"),
        ("growing", "1001"),
    ]


@needs_standin
@pytest.mark.parametrize("form", ["", "--csv"])
def test_an_estimate_is_read_back_as_one(warpglass, form):
    log = nvprof(warpglass, f"{form} --metrics inst_integer", "toy", "growing=200").stderr
    sampled = int(re.findall(r"estimated from (\d+)", log)[0])
    rows = read_back(warpglass, log).rows("SELECT launches, measured, error FROM kernel_metrics")
    assert rows == [(200, sampled, None)] and sampled < 200


@needs_standin
def test_events_have_totals(warpglass):
    log = nvprof(warpglass, "--events warps_launched", "toy", "steady=200").stderr
    assert re.search(r"Kernel: steady\n +200 +warps_launched +1000 +1000 +1000 +200000\n", log)


def test_query_metrics_lists_nvprofs_names(warpglass):
    result = warpglass("nvprof", "--query-metrics")
    if "CUPTI" in result.stderr:
        pytest.skip("no CUPTI with a host API was found")
    names = re.findall(r"^ +(\w+):  ", result.stdout, re.MULTILINE)
    assert {"inst_integer", "dram_read_throughput"} < set(names) and "flop_count_sp_special" not in names


def test_an_imported_list_of_measured_launches_is_printed(warpglass):
    rows = "".join(f'"Tesla K20m (0)","1","7","scale(float*)",{count}\n' for count in (10, 30))
    (warpglass.folder / "m.csv").write_text(f'"Device","Context","Stream","Kernel","inst_integer"\n,,,,\n{rows}')
    log = succeeded(warpglass("nvprof", "-i", "m.csv")).stderr
    assert re.search(r"Kernel: scale\(float\*\)\n +2 +inst_integer .* 10 +30 +20\n", log)
    assert "No kernels" not in log
