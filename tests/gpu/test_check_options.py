"""Filters, suppressions, formats and the compiler wrapper, on real faults."""

import json
import shutil

import pytest

from support.check import FAULTS, GUARD_KINDS, assert_clean, assert_found, check, faults, planted_fault, programs_in
from support.paths import built

pytestmark = pytest.mark.gpu

needs_nvcc = pytest.mark.skipif(shutil.which("nvcc") is None, reason="needs nvcc on the PATH")

TWO_READS = ("read_past_end", "shared_past_end")  # which guards cannot find
(ALONE,) = programs_in("alone.cu")
CUBIN_ONLY = ["nvcc", "-arch=native", "-g", "-lineinfo", FAULTS / "alone.cu", "-o", "alone"]


def blamed(checked):
    return [name for name in TWO_READS if any(map(planted_fault(name).is_its_fault, checked.findings))]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], ["read_past_end", "shared_past_end"]),
        (["--kernel", "differences"], ["read_past_end"]),
        (["--skip-kernel", "differences"], ["shared_past_end"]),
        (["--kernel", "past_end::", "--skip-kernel", "reverse<"], ["read_past_end"]),
    ],
)
def test_filters_choose_the_kernels_and_the_rest_are_named(warpglass, options, expected):
    checked = check(warpglass, faults("faulty", *TWO_READS), *options)
    assert blamed(checked) == expected, str(checked)
    passed_over = [kernel for kernel in checked.results["kernels"] if kernel["level"] != "precise"]
    assert len(passed_over) == len(TWO_READS) - len(expected)
    assert all(kernel["reason"] for kernel in passed_over)
    assert checked.results["complete"] == (not passed_over)


def test_a_tool_finds_only_its_own_faults_and_has_a_familiar_name(warpglass):
    command = faults("faulty", "missing_barrier", "copy_one_short")
    for familiar, tool in {"racecheck": "race", "initcheck": "init"}.items():
        checked = check(warpglass, command, "--tool", familiar)
        assert checked.results["tools"] == [tool]
        assert checked.findings
        assert {finding["tool"] for finding in checked.findings} == {tool}


def test_leaks_are_findings_only_if_asked_for(warpglass):
    checked = assert_clean(warpglass, faults("faulty", "leak_in_a_loop"))
    assert checked.results["unfreed"] == {"allocations": 5, "bytes": 20_000}


def test_suppressed_findings_are_counted_and_do_not_fail_the_check(warpglass, tmp_path):
    file, line = planted_fault("shared_past_end").lines["fault"]
    rules = ["kind = 'memory'\nkernel = 'differences'", f"file = '{file}'\nline = {line}", "kind = 'leak'"]
    (tmp_path / "known.toml").write_text("".join(f"[[suppress]]\n{rule}\n" for rule in rules))
    checked = check(warpglass, faults("faulty", *TWO_READS), "--suppress", "known.toml")
    assert (checked.status, len(checked.findings)) == (0, 0), str(checked)
    assert [rule["findings"] for rule in checked.results["suppressions"]] == [1, 1, 0]


def test_text_and_the_report_agree(warpglass):
    _, line = planted_fault("write_past_end").lines["fault"]
    run = warpglass("check", "-o", "run", "--", *faults("faulty", "write_past_end"))
    assert run.status == 1
    assert f"memory.cu:{line}, by thread (232, 0, 0) of block (3, 0, 0)" in run.stderr
    assert "just past the end of an allocation of 4,000 bytes" in run.stderr
    assert "Out-of-bounds" not in run.stdout
    assert warpglass.report().rows("select kind, line, thread_x from check_findings") == [("out_of_bounds", line, 232)]
    assert warpglass.report().stats()["check"][0]["complete"] == 1


def test_sarif_has_both_lines_of_a_race(warpglass, tmp_path):
    race = planted_fault("late_readers")
    run = warpglass("check", "--tool", "race", "--format", "sarif", "--log", "log", "--", *faults("faulty", race))
    assert run.status == 1
    (result,) = json.loads((tmp_path / "log").read_text())["runs"][0]["results"]
    lines = [result[key][0]["physicalLocation"]["region"]["startLine"] for key in ("locations", "relatedLocations")]
    assert lines == [race.lines["fault"][1], race.lines["other"][1]]


def succeed(process):
    result = process.wait()
    assert result.status == 0, result.stdout + result.stderr
    return result


@needs_nvcc
@pytest.mark.parametrize("library", ["static", "shared"])
def test_an_error_that_never_reaches_the_driver_is_found_unless_it_is_fetched(warpglass, tmp_path, library):
    (tmp_path / "app.cu").write_text(
        "int main(int n, char**) { void* p; cudaMalloc(&p, 1); cudaSetDevice(99); if (n > 1) cudaGetLastError(); }"
    )
    succeed(warpglass.start_program("nvcc", "-cudart", library, "app.cu", "-o", "app"))
    (finding,) = check(warpglass, ["./app"]).findings
    assert (finding["kind"], "cudaErrorInvalidDevice" in finding["detail"]) == ("failed_call", True)
    assert check(warpglass, ["./app", "fetch"]).findings == []


@needs_nvcc
@pytest.mark.parametrize("flag", ["-G", "-rdc=true", "--default-stream=per-thread", "-arch=compute_75"])
def test_other_ways_to_build_are_checked_precisely(warpglass, flag):
    wrapper = [built("bin/warpglass"), "check", "--compile", "--tool", "all"] if "rdc" in flag else []
    architecture = [] if "arch" in flag else ["-arch=native" if wrapper else "-arch=sm_90"]
    lines = [] if flag == "-G" else ["-lineinfo"]
    succeed(
        warpglass.start_program(*wrapper, "nvcc", flag, *architecture, *lines, "-g", FAULTS / "alone.cu", "-o", "alone")
    )
    assert_found(check(warpglass, ["./alone", "faulty"], "--tool", "all"), ALONE)


@needs_nvcc
def test_a_binary_without_ptx_is_guarded_and_says_what_to_do(warpglass):
    succeed(warpglass.start_program(*CUBIN_ONLY))
    checked = check(warpglass, ["./alone", "faulty"])
    assert [finding["kind"] in GUARD_KINDS for finding in checked.findings] == [True], str(checked)
    (kernel,) = checked.results["kernels"]
    assert kernel["level"] == "guards"
    assert "--compile" in kernel["reason"]


@needs_nvcc
def test_the_compiler_wrapper_makes_such_a_binary_precise(warpglass):
    succeed(warpglass.start("check", "--compile", "--tool", "all", *CUBIN_ONLY))
    assert_found(check(warpglass, ["./alone", "faulty"]), ALONE)
    assert assert_clean(warpglass, ["./alone"], "--tool", "all").levels == {"precise"}


@needs_nvcc
@pytest.mark.skipif(shutil.which("cmake") is None, reason="needs cmake")
def test_the_wrapper_works_as_cmakes_launcher(warpglass, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        f'cmake_minimum_required(VERSION 3.18)\nproject(alone CUDA)\nadd_executable(alone "{FAULTS / "alone.cu"}")\n'
    )
    launcher = f"-DCMAKE_CUDA_COMPILER_LAUNCHER={built('bin/warpglass')};check;--compile"
    flags = ["-DCMAKE_CUDA_ARCHITECTURES=OFF", "-DCMAKE_CUDA_FLAGS=-arch=native -g -lineinfo"]
    succeed(warpglass.start_program("cmake", "-S", ".", "-B", "build", launcher, *flags))
    succeed(warpglass.start_program("cmake", "--build", "build"))
    assert_found(check(warpglass, ["build/alone", "faulty"]), ALONE)
