"""The command lines of nvprof, nsys and ncu on a real GPU, against known answers."""

import re
import socket

import pytest

from support.cuda import launches, printed, scenario, workload
from support.fronts import csv_rows, read_back, succeeded
from support.paths import built

pytestmark = [pytest.mark.gpu, pytest.mark.exclusive]

PRODUCTS = 4096**3


def matmul():
    return workload("matmul", 8)


def run(warpglass, line, program=None, check=2048):
    result = succeeded(warpglass(*line.split(), *(program or matmul()), timeout=120))
    assert printed(result.stdout)["check"] == check
    return result


def details(warpglass, *flags):
    rows = csv_rows(succeeded(warpglass("ncu", "--csv", "-i", *flags)).stdout)
    return rows, {row["Metric Name"]: row["Metric Value"] for row in reversed(rows)}


def test_nvprof_prints_a_summary(warpglass):
    log = run(warpglass, "nvprof").stderr
    assert re.search(r"GPU activities: +9\d\.\d\d% +\S+ms +8 .*  matmul_tiled\(", log)
    assert re.search(r"% +\S+ +10 .*  cudaLaunchKernel\n", log)
    assert 'Range "matmul"' in log


def test_nvprof_keeps_a_report_for_nsys_stats(warpglass, tmp_path):
    (link := tmp_path / "nvprof").symlink_to(built("bin/warpglass"))
    succeeded(warpglass.start_program(link, "-f", "-o", "run", *matmul()).wait())
    text = succeeded(warpglass("nsys", "stats", "--report", "cuda_gpu_kern_sum", "--format", "csv", "run.wgr")).stdout
    rows = csv_rows(text)
    assert [(row["Name"].partition("(")[0], row["Instances"]) for row in rows] == [("matmul_tiled", "8"), ("fill", "2")]
    total = warpglass.report().value("select sum(end_ns - start_ns) from kernels")
    assert sum(int(row["Total Time (ns)"]) for row in rows) == total


def test_nvprof_traces_each_launch(warpglass):
    trace = read_back(warpglass, run(warpglass, "nvprof --print-gpu-trace --csv").stderr)
    assert launches(trace, "grid_y = 128 and block_y = 32 and shared_bytes = 8192") == {"matmul_tiled": 8}
    assert trace.rows("select count(*), sum(bytes) from memsets") == [(3, 3 * 4 * 4096**2)]


def test_nvprof_counts_operations(warpglass, tmp_path):
    run(warpglass, "nvprof --log-file m.log --metrics inst_integer,inst_fp_32,flop_count_sp,dram_read_throughput")
    log = (tmp_path / "m.log").read_text()
    print(log)
    assert re.search("Sampled: |Launches are sampled", log)
    means = dict(warpglass.report("m.log").rows("select metric, mean from kernel_metrics where name like 'matmul%'"))
    assert (means["flop_count_sp"], means["inst_fp_32"]) == (2 * PRODUCTS, PRODUCTS)
    assert means["inst_integer"] > 0 and 1e9 < means["dram_read_throughput"] < 1e13
    assert re.search(r"Kernel: matmul_tiled.*\n +8 +inst_integer ", log)


def test_nsys_profiles_and_prints_stats(warpglass):
    result = run(warpglass, "nsys profile -t cuda,nvtx --stats=true -f true -o run_%h")
    assert re.search(r"\(cuda_gpu_kern_sum\):\n\n.*\n.*\n +\S+ +\d+ +8 .* matmul_tiled", result.stdout)
    assert re.search(r" 1 .* PushPop +:matmul\n", result.stdout)
    for ending in ("wgr", "sqlite"):
        assert launches(warpglass.report(f"run_{socket.gethostname()}.{ending}")) == {"fill": 2, "matmul_tiled": 8}


def test_ncu_measures_one_launch(warpglass):
    run(warpglass, "ncu -c 1 --section SpeedOfLight -f -o one")
    rows, values = details(warpglass, "one.ncu-rep")
    assert {(row["ID"], row["Kernel Name"].partition("(")[0], row["Grid Size"]) for row in rows} == {
        ("0", "fill", "(65536, 1, 1)")
    }
    assert len(values) == 10 and "n/a" not in values.values()
    assert 5e3 < float(values["Duration"]) < 1e6
    assert 10 < float(values["DRAM Throughput"]) <= float(values["Memory Throughput"]) <= 100


def test_ncu_measures_all_sections_of_the_sixth_launch(warpglass):
    run(warpglass, "ncu --kernel-id ::matmul_tiled:6 --section .* -o k_%h_%i")
    report = warpglass.report(f"k_{socket.gethostname()}_1.wgr")
    assert report.column("""
        select n from (select id, row_number() over (order by start_ns) as n from kernels)
        where id in (select kernel from measurements)""") == [2 + 6]
    rows, values = details(warpglass, report.path, "--print-details", "all")
    assert len({row["Section Name"] for row in rows}) == 13 and "n/a" not in values.values()
    assert (values["Block Size"], values["Static Shared Memory Per Block"]) == ("1024", "8192")
    assert float(values["Avg. Active Threads Per Warp"]) == 32
    assert float(values["Achieved Occupancy"]) == pytest.approx(float(values["Theoretical Occupancy"]), rel=0.05)
    raw = csv_rows(succeeded(warpglass("ncu", "-i", report.path, "--csv", "--page", "raw")).stdout)[1]
    assert int(raw["smsp__sass_thread_inst_executed_op_ffma_pred_on.sum"]) == PRODUCTS

    source = csv_rows(warpglass("ncu", "-i", report.path, "--csv", "--page", "source").stdout, "Address")
    assert sum(int(row["# Samples"] or 0) for row in source) > 0
    assert sum(int(row["Instructions Executed"] or 0) for row in source) == int(values["Executed Instructions"])


def test_ncu_samples_and_says_so(warpglass):
    line = "ncu --csv --print-summary per-kernel -k saxpy --metrics dram__bytes_read.sum"
    result = run(warpglass, line, workload("stream", 200), check=400)
    assert "==WARNING== Sampled: " in result.stdout
    (row,) = csv_rows(result.stdout, "Process ID")
    assert row["Invocations"] == "200"
    assert float(row["Average"]) / 2**26 == pytest.approx(8, rel=0.05)


def test_ncu_queries_the_gpus_metrics(warpglass):
    listing = succeeded(warpglass("ncu", "--devices", "0", "--query-metrics")).stdout
    assert listing.startswith("Device 0 (") and re.search(r"\nsm__throughput +Throughput ", listing)


def test_windows_that_the_program_opens_share_one_report(warpglass, tmp_path):
    steps = scenario("repeat=5,tocks=3,profiler_start,ticks=10,profiler_stop")
    succeeded(warpglass("nvprof", "--profile-from-start", "off", "-o", "run", *steps))
    assert [path.name for path in tmp_path.glob("*.wgr*")] == ["run.wgr"]
    assert launches(warpglass.report()) == {"tick": 50}
