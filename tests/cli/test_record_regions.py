"""--trace functions, openmp and openacc, and NCCL's operations."""

import ctypes.util
import re
import shutil
import subprocess

import pytest

from standin.replay import needs_standin, toy_nccl
from support.mpi import MPICH, OPEN_MPI
from support.paths import BUILD, ROOT, built
from support.sanitizers import not_sanitized

PROGRAMS = ROOT / "tests" / "cli" / "programs"
NESTING_FAULTS = """
    select count(*) from ranges inner_range join ranges outer_range on inner_range.parent = outer_range.id
    where inner_range.start_ns < outer_range.start_ns or inner_range.end_ns > outer_range.end_ns"""

needs_gcc = pytest.mark.skipif(not (BUILD / "tests/programs/with_openmp").exists(), reason="needs a build by GCC")
needs_libomp = pytest.mark.skipif(not ctypes.util.find_library("omp"), reason="needs LLVM's OpenMP runtime")


def line_of(source, comment):
    lines = (PROGRAMS / source).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if line.endswith(f"// {comment}")]
    return number


def functions(warpglass, scenario, *options):
    options = ["--trace", "functions,nvtx", *options]
    run = warpglass.record(built("tests/programs/instrumented"), scenario, options=options)
    assert run.status == 0, run.stderr
    return run


def paths(report, where="1"):
    """How many ranges there are by their whole path, without namespace or parameters."""
    rows = report.rows(f"""
        select coalesce(range_path || '/', '') || name as path, count(*) from ranges
        where name not like '%lambda%' and name not like '%$_0%' and {where} group by 1""")
    return {re.sub(r"app::|\(.*?\)", "", path): count for path, count in rows}


def codes(report):
    return report.column("select code from notes order by 1")


def test_functions_nest_with_ranges_and_have_their_lines(warpglass):
    report = functions(warpglass, "nested").report
    assert paths(report) == {
        "main": 1,
        "main/branch": 1,
        "main/branch/leaf": 2,
        "main/annotated": 1,
        "main/annotated/range": 1,
        "main/annotated/range/leaf": 1,
        "main/pause_briefly": 1,
    }
    leaf = report.row(
        "select distinct kind, site_file as file, site_line as line from ranges where name = 'app::leaf()'"
    )
    assert (leaf["kind"], leaf["line"]) == ("function", line_of("instrumented.cpp", "leaf"))
    assert leaf["file"].endswith("programs/instrumented.cpp")
    assert report.value("select end_ns - start_ns from ranges where name like '%pause%'") >= 20e6
    assert report.value(NESTING_FAULTS) == 0
    assert codes(report) == []


def test_functions_are_filtered(warpglass):
    options = ["--function", "leaf", "--function", "^app::(an|br)", "--exclude-function", "branch"]
    report = functions(warpglass, "nested", *options).report
    assert paths(report, "kind = 'function'") == {"leaf": 2, "annotated": 1, "annotated/range/leaf": 1}


def test_tiny_hot_functions_are_muted_and_named(warpglass):
    run = functions(warpglass, "hot", "--mute-below", "1ms")
    counts = {"main": 1, "main/branch": 1, "main/branch/leaf": 10_000, "main/spread": 1, "main/spread/spread": 10_000}
    assert paths(run.report) == counts
    assert run.report.column("select name from muted_functions order by 1") == ["app::leaf()", "app::spread(int, bool)"]
    assert "Muted: app::leaf(), app::spread(int, bool)" in run.stderr
    outermost = "select end_ns - start_ns from ranges where name like '%spread%' and depth = 1"
    assert run.report.value(outermost) >= 20e6, "a call that was open when it was muted ends at its own return"

    report = functions(warpglass, "hot", "--mute-below", "0").report
    assert paths(report) == counts | {"main/branch/leaf": 50_000, "main/spread/spread": 50_000}
    assert codes(report) == []


@not_sanitized("Clang builds the program, and does not tell of a function that an exception leaves")
def test_functions_left_by_an_exception_or_longjmp(warpglass):
    report = functions(warpglass, "escapes").report
    assert set(paths(report)) == {"main", "main/leaf", "main/escape"} | {
        f"main/escape/{name}" for name in ("thrower", "leaf", "jumper")
    }
    assert report.column("select name from ranges where unfinished") == ["app::jumper()"]


def test_recursion_past_the_limit_is_counted(warpglass):
    run = functions(warpglass, "deep")
    assert run.stdout == "1200\n"
    assert run.report.rows("select code, lost from notes") == [("ranges_too_deep", 202)]
    assert run.report.rows("select count(*), sum(unfinished) from ranges where name like '%count_down%'") == [(999, 0)]


def test_functions_of_threads_and_forked_children(warpglass):
    report = functions(warpglass, "children").report
    assert paths(report, "process = 0") == {
        "main": 1,
        "in_thread": 1,
        "in_thread/branch": 1,
        "in_thread/branch/leaf": 3,
    }
    assert paths(report, "process = 1") == {"branch": 1, "branch/leaf": 5}


def test_the_cycle_counter_keeps_order_with_the_real_clock(warpglass):
    report = functions(warpglass, "clocks", "--mute-below", "0", "--function", "marked").report
    inside = """
        select count(*) from marks join ranges on ranges.id = marks.range
        where marks.start_ns between ranges.start_ns and ranges.end_ns"""
    assert report.value(inside) == 100_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--function x", "need functions in --trace"),
        ("--trace functions --exclude-function (", "--exclude-function: '(' is not a regular expression"),
        ("--trace functions --mute-below soon", "--mute-below"),
        ("--llvm-openmp", "needs openmp in --trace"),
    ],
)
def test_wrong_flags_are_refused(warpglass, options, message):
    result = warpglass("record", *options.split(), "--", "true")
    assert (result.status, message in result.stderr) == (2, True), result.stderr


def test_sources_that_record_nothing_say_so(warpglass):
    run = warpglass.record("true", options=["--trace", "functions,openmp,openacc"])
    assert codes(run.report) == ["no_functions", "no_openacc", "no_openmp"]
    assert run.report.value("select sources from recordings") == "openmp,openacc,functions"


@needs_gcc
def test_gccs_openmp_runtime_is_named_with_the_fix(warpglass):
    run = warpglass.record(built("tests/programs/with_openmp"), options=["--trace", "openmp"])
    if run.report.value("select count(*) from ranges") > 0:
        pytest.skip("this libgomp is LLVM's runtime under another name")
    assert (run.stdout, codes(run.report)) == ("1740 55\n", ["openmp_runtime"])
    assert "--llvm-openmp" in run.stderr


@needs_gcc
@needs_libomp
def test_openmp_constructs(warpglass):
    run = warpglass.record(built("tests/programs/with_openmp"), options=["--trace", "openmp", "--llvm-openmp"])
    report = run.report
    assert (run.stdout, codes(report)) == ("1740 55\n", [])
    counts = dict(report.rows("select category, count(*) from ranges where kind = 'openmp' group by 1"))
    assert counts.pop("implicit_barrier") >= 15 and counts.pop("barrier") >= 12, "runtimes differ on which is which"
    assert counts == {"parallel": 15, "loop": 12, "single": 1, "task": 88, "taskwait": 88}
    regions = "select name, count(*), count(distinct thread) from ranges where category = 'parallel' group by 1"
    assert report.rows(regions) == [
        (f"omp parallel @with_openmp.c:{line_of('with_openmp.c', comment)}", count, 3)
        for comment, count in (("rounds", 12), ("tasks", 3))
    ]
    tasks = "select distinct site_line from ranges where category = 'task'"
    assert report.column(tasks) == [line_of("with_openmp.c", "recursive")]
    pause = """
        select (select min(start_ns) from ranges where site_line = last)
               - (select max(end_ns) from ranges where site_line = first)
        from (select min(site_line) as first, max(site_line) as last from ranges where category = 'parallel')"""
    assert report.value(pause) >= 200e6, "a worker's wait for the next region is not part of the last"
    assert report.value(NESTING_FAULTS) == report.value("select sum(unfinished) from ranges") == 0


@needs_libomp
@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", ["gcc", "clang", "gfortran"])
def test_openmp_directives_have_their_own_lines(warpglass, tmp_path, compiler, level):
    source = PROGRAMS / ("directives.f90" if compiler == "gfortran" else "directives.c")
    command = [compiler, level, "-g", "-fopenmp", source, "-o", "app"]
    if compiler == "clang":
        command.append("-fno-optimize-sibling-calls")
    if not shutil.which(compiler) or subprocess.run(command, cwd=tmp_path, check=False).returncode:
        pytest.skip(f"needs {compiler} with OpenMP")
    run = warpglass.record("./app", options=["--trace", "openmp", "--llvm-openmp"], env={"OMP_NUM_THREADS": "2"})
    assert (run.status, run.stdout.strip()) == (0, "ok")
    expected = {
        (category, number)
        for number, line in enumerate(source.read_text().splitlines(), 1)
        for category in line.partition(" is: ")[2].split()
    }
    found = set(run.report.rows("select distinct category, site_line from ranges where category not like '%barrier'"))
    assert found == expected


def test_openmp_runtime_that_reports_less(warpglass):
    run = warpglass.record(built("tests/programs/omp_runtime"), options=["--trace", "openmp"])
    assert run.report.rows("select name, depth, unfinished from ranges") == [("omp taskwait", 0, 0)] * 2
    assert (codes(run.report), "reports no loops, so" in run.stderr) == (["openmp_partial"], True)


@needs_gcc
def test_gccs_openacc_constructs_have_their_lines(warpglass):
    run = warpglass.record(built("tests/programs/with_openacc"), options=["--trace", "openacc"])
    assert (run.stdout, codes(run.report)) == ("2997\n", [])
    outermost = """
        select category, site_line, count(*) from ranges where kind = 'openacc' and depth = 0 and category != 'init'
        group by 1, 2 order by 2"""
    assert run.report.rows(outermost) == [
        (category, line_of("with_openacc.c", category.removesuffix("_data")), count)
        for category, count in (("enter_data", 1), ("compute", 3), ("update", 1), ("exit_data", 1))
    ]


@pytest.mark.skipif(not (BUILD / "examples/acc_jacobi").exists(), reason="needs a build with MPI and OpenACC")
def test_the_example_has_mpi_and_openacc_together(warpglass):
    usual = OPEN_MPI if b"libmpi.so" in built("examples/acc_jacobi").read_bytes() else MPICH
    report = usual.record(warpglass, 2, built("examples/acc_jacobi"), 32, 5, options=["--trace", "mpi,openacc"]).report
    counts = "select coalesce(category, name), count(*) from ranges where depth = 0 group by 1"
    assert dict(report.rows(counts)).items() >= {"compute": 20, "update": 40, "MPI_Sendrecv": 20}.items()
    assert report.rows("select count(*), sum(bytes) from messages") == [(10, 10 * 32 * 8)]


def test_all_of_openaccs_events(warpglass):
    run = warpglass.record(built("tests/programs/acc_runtime"), options=["--trace", "openacc"])
    if run.status == 77:
        pytest.skip("needs acc_prof.h")
    assert run.report.rows(
        "select name, depth, site_line, moved_bytes from ranges where not unfinished order by id"
    ) == [
        ("acc init", 0, None, None),
        ("acc enter data @solver.f90:10", 0, 10, None),
        ("acc upload @solver.f90:10", 1, 10, 4000),
        ("acc upload @solver.f90:10", 1, 10, 5_000_000_000),
        ("acc compute @solver.f90:20", 0, 20, None),
        ("acc launch relax_20_gpu @solver.f90:20", 1, 20, None),
        ("acc wait @solver.f90:20", 1, 20, None),
        ("acc exit data @solver.f90:40", 0, 40, None),
        ("acc download @solver.f90:40", 1, 40, 800),
        ("acc wait @solver.f90:40", 1, 40, None),
        ("acc shutdown", 0, None, None),
    ]
    assert run.report.column("select distinct site_file from ranges where site_line") == ["/src/solver.f90"]


@needs_standin
@pytest.mark.skipif(not (BUILD / "tests/standin/toy_nccl").exists(), reason="needs NVTX's payloads")
@pytest.mark.parametrize("sources", ["cuda,nvtx", "nvtx"])
def test_nccl_operations_are_sized_numbered_and_joined_to_their_kernels(warpglass, sources):
    report = toy_nccl(warpglass, ["--trace", sources]).report
    rows = report.rows("""
        select operation, input_bytes, output_bytes, group_size, root, sequence, kernels.name
        from collectives left join kernels using (process, correlation, start_ns, end_ns)""")
    expected = [
        ("allreduce", 100, 100, 4, None, 0, "ncclDevKernel_AllReduce"),
        ("send", 300, 0, 4, None, None, "ncclDevKernel_Generic"),
        ("recv", 0, 400, 4, None, None, "ncclDevKernel_Generic"),
        ("broadcast", 0, 600, 4, 0, 3, "ncclDevKernel_Broadcast"),
        ("reduce", 700, 700, 4, 1, 4, None),
        ("allgather", 200, 800, 4, None, 1, "ncclDevKernel_Generic"),
        ("allgather", 800, None, None, None, 0, "ncclDevKernel_AllGather"),
        ("reducescatter", 2000, 500, 4, None, 2, "ncclDevKernel_Generic"),
    ]
    assert sorted(rows) == sorted((*row[:-1], row[-1] if "cuda" in sources else None) for row in expected)
    groups = "select library, group_name, count(*) from collectives group by communicator order by 3"
    assert report.rows(groups) == [("nccl", "0x123456789abcdef0", 1), ("nccl", "0xfedcba9876543210", 7)]
    assert report.value("select count(*) from collectives where (thread is null) = (device is null)") == 0
