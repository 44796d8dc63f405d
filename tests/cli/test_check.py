"""`warpglass check` without a GPU: the rewriter against the real ptxas, the compiler wrapper, and the command line."""

import json
import shlex
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.check import FAULTS, TOOLS
from support.paths import BUILD, ROOT, built

pytestmark = pytest.mark.skipif(
    shutil.which("nvcc") is None or shutil.which("ptxas") is None, reason="`check` is built only with a CUDA compiler"
)

FORMS = ROOT / "tests/ptx/forms.ptx"
CHECKED = b"warpglass_about_"


def assemble(ptx, output, *options, tool="all"):
    command = [built("bin/warpglass"), "check", "--compile", "--tool", tool, "ptxas", "-arch=sm_90", *options]
    return subprocess.run([*command, ptx, "-o", output], capture_output=True, text=True, timeout=600, check=False)


def assert_checked(ptx, output, *options, tool="all"):
    result = assemble(ptx, output, *options, tool=tool)
    assert result.returncode == 0, result.stderr
    assert "without checks" not in result.stderr
    assert CHECKED in output.read_bytes()


@pytest.mark.parametrize("tool", [*TOOLS, "all"])
def test_ptxas_accepts_every_form_with_each_tool(tmp_path, tool):
    assert_checked(FORMS, tmp_path / "out.cubin", tool=tool)
    assert (b"cp.async.bulk.global.shared::cta.bulk_group\t" in (tmp_path / "out.cubin").read_bytes()) == (
        tool != "sync"
    )


@pytest.mark.parametrize(
    "program",
    [
        "examples/workloads",
        "examples/pairs",
        *(f"tests/programs/{name}" for name in ("faults", "with_cub", "with_ipc", "pipelined_product", "bulk_copy")),
    ],
)
def test_ptxas_accepts_the_ptx_of_every_program(tmp_path, program):
    if not (path := BUILD / program).exists():
        pytest.skip("needs a build with the CUDA examples, and CUDA 12")
    subprocess.run([built("tests/ptx_in"), path], cwd=tmp_path, check=True, timeout=60)
    modules = [module for module in tmp_path.glob("*.ptx") if ".entry" in module.read_text()]
    assert modules
    # Optimising takes many times as long, and the GPU tests do that.
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda module: assert_checked(module, module.with_suffix(".cubin"), "-O0", "-c"), modules))


def test_ptx_that_is_not_understood_is_compiled_unchanged_with_a_note(tmp_path):
    (tmp_path / "odd.ptx").write_text(FORMS.read_text().replace("ld.global.u8", "ld.global .u8"))
    result = assemble(tmp_path / "odd.ptx", tmp_path / "out.cubin")
    assert result.returncode == 0
    assert "odd.ptx is compiled without checks, because line 45 of the PTX is not understood" in result.stderr
    assert CHECKED not in (tmp_path / "out.cubin").read_bytes()


def test_the_wrapper_builds_the_checks_into_machine_code(warpglass, tmp_path):
    nvcc = ["nvcc", "-arch=sm_90", "-cubin", FAULTS / "alone.cu", "-MD", "-MF", "alone.d", "-o", "alone.cubin"]
    assert warpglass("check", "--compile", *nvcc).status == 0
    assert CHECKED in (tmp_path / "alone.cubin").read_bytes()
    assert "harness.cuh" in (tmp_path / "alone.d").read_text()


def test_the_wrapper_finds_the_compiler_behind_a_script(warpglass, tmp_path):
    script = tmp_path / "nvcc"
    script.write_text(f'#!/bin/sh\nexec {shlex.quote(shutil.which("nvcc"))} "$@"\n')
    script.chmod(0o755)
    command = ["check", "--compile", script, "-arch=sm_90", "-cubin", FAULTS / "alone.cu", "-o", "alone.cubin"]
    assert warpglass(*command).status == 0
    assert CHECKED in (tmp_path / "alone.cubin").read_bytes()

    script.write_text("#!/bin/sh\nexit 1\n")
    result = warpglass(*command)
    assert result.status == 2
    assert "give the path of the CUDA toolkit's own nvcc" in result.stderr


def test_the_wrapper_passes_a_compilers_error_on(warpglass, tmp_path):
    (tmp_path / "bad.cu").write_text("#error on purpose\n")
    result = warpglass("check", "--compile", "nvcc", "-c", "bad.cu")
    assert result.status == 1
    assert "on purpose" in result.stderr


def test_a_program_without_cuda_keeps_its_output_and_status_and_is_not_called_checked(warpglass):
    result = warpglass("check", "--format", "json", "--", "sh", "-c", "echo out; exit 7")
    assert (result.status, result.stdout) == (7, "out\n")
    results = json.loads(result.stderr)
    assert (results["cuda_processes"], results["complete"]) == (0, False)
    assert warpglass("check", "--", "sh", "-c", "kill -TERM $$").status == 128 + signal.SIGTERM


def test_dlsym_still_answers_for_its_caller(warpglass, tmp_path):
    (tmp_path / "next.c").write_text(
        "#define _GNU_SOURCE\n#include <dlfcn.h>\n"
        'int getpagesize(void) { return ((int (*)(void))dlsym(RTLD_NEXT, "getpagesize"))() + 1; }\n'
    )
    subprocess.run(["cc", "-shared", "-fPIC", "next.c", "-o", "next.so", "-ldl"], cwd=tmp_path, check=True, timeout=60)
    program = [sys.executable, "-c", "import ctypes; print(ctypes.CDLL(None).getpagesize() % 2)"]
    assert warpglass("check", "--", *program, env={"LD_PRELOAD": str(tmp_path / "next.so")}).stdout == "1\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "give a program to check"),
        (["--tool", "rac", "--", "true"], "choose from memory, race, init, sync and all"),
        (["--kernel", "a(", "--", "true"], "no regular expression"),
        (["--guards-only", "--tool", "race", "--", "true"], "leave out --guards-only"),
        (["--", "./absent"], "cannot run ./absent"),
        (["--compile", "g++", "a.cpp"], "wraps nvcc or ptxas"),
        (["--compile", "--leaks", "nvcc"], "takes only --tool"),
    ],
)
def test_wrong_use_names_the_fix(warpglass, words, message):
    result = warpglass("check", *words)
    assert result.status == 2
    assert message in result.stderr
