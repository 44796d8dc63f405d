"""Code that comes without PTX is still guarded."""

import sys

import pytest

from support.check import FAULTS, GUARD_KINDS, assert_clean, check, lines_of, optional_program, programs_in
from support.cuda import TRAIN, printed
from support.gpu import needs_package

pytestmark = pytest.mark.gpu

OVERRUN_KINDS = GUARD_KINDS | {"out_of_bounds"}  # some of a library's kernels may come with PTX
TORCH_TIMEOUT_S = 180


def test_cublas_overruns_too_small_a_matrix(warpglass):
    checked = check(warpglass, [optional_program("with_cublas", "cuBLAS"), "faulty"])
    assert (checked.status, len(checked.findings)) == (1, 1), str(checked)
    (finding,) = checked.findings
    assert finding["kind"] in OVERRUN_KINDS
    assert finding["kernel"] in [kernel["name"] for kernel in checked.results["kernels"]]
    assert programs_in("with_cublas.cu")[0].lines["launch"] in lines_of(finding["stack"])


@pytest.mark.parametrize("tool", ["memory", "all"])
def test_cublas_is_clean_with_the_right_size(warpglass, tool):
    checked = assert_clean(warpglass, [optional_program("with_cublas", "cuBLAS"), "fixed"], "--tool", tool)
    assert checked.results["kernels"]
    assert all(kernel["reason"] for kernel in checked.results["kernels"] if kernel["level"] != "precise")


@needs_package("torch")
def test_the_overrun_of_a_small_tensor_is_found(warpglass):
    checked = check(warpglass, [sys.executable, FAULTS / "tensor_overrun.py", 11], timeout=TORCH_TIMEOUT_S)
    assert (checked.status, len(checked.findings)) == (1, 1), str(checked)
    (finding,) = checked.findings
    assert finding["kind"] in OVERRUN_KINDS
    assert "FillFunctor" in finding["kernel"]
    assert finding["launch"] == 3
    assert (finding["offset"], finding["object"]["bytes"]) == (40, 40)
    assert any("torch" in (frame["binary"] or "") for frame in finding["stack"])
    assert "tensor_overrun.py" in {file for file, _ in lines_of(finding["stack"])}


@needs_package("torch")
def test_training_is_clean_and_reaches_the_same_loss(warpglass):
    command = [sys.executable, TRAIN, 2, "small"]
    plain = warpglass.start_program(*command)
    checked = check(warpglass, command, timeout=TORCH_TIMEOUT_S)
    assert (checked.status, len(checked.findings)) == (0, 0), str(checked)
    assert printed(checked.stdout)["check"] == pytest.approx(printed(plain.wait().stdout)["check"], abs=0.011)
    assert sum(kernel["launches"] for kernel in checked.results["kernels"]) > 1000
