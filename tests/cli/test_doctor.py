"""`warpglass doctor` against the stand-in for the GPU, and against a real one where there is one."""

import csv
import io
import json

import pytest

from standin.replay import CUPTI_12, CUPTI_13, LIBRARIES, capture_text, needs_standin


def doctor(warpglass, **env):
    result = warpglass("doctor", "--format", "json", env=env)
    return result.status, {row["check"]: row for row in json.loads(result.stdout)}


@pytest.fixture
def standin(tmp_path):
    (tmp_path / "device").write_text(capture_text("device"))
    return {"LD_LIBRARY_PATH": LIBRARIES, "WARPGLASS_CUPTI": CUPTI_13, "STANDIN_DEVICE": tmp_path / "device"}


@needs_standin
@pytest.mark.parametrize(("cupti", "release"), [(CUPTI_13, "13.0"), (CUPTI_12, "12.6")])
def test_passes_where_recording_works(warpglass, standin, cupti, release):
    status, checks = doctor(warpglass, **standin | {"WARPGLASS_CUPTI": cupti, "STANDIN_DEVICES": "2"})
    assert status == 0, checks
    assert checks["gpus"]["detail"].startswith("2 x NVIDIA H100")
    assert checks["cupti"]["detail"] == f"{release} ({cupti}) starts tracing"
    assert checks["collector"]["status"] == "ok"


@needs_standin
def test_fails_without_cupti(warpglass, standin):
    status, checks = doctor(warpglass, **standin | {"WARPGLASS_CUPTI": "/nowhere/libcupti.so.13"})
    assert status == 1
    assert [name for name, row in checks.items() if row["status"] == "error"] == ["cupti"]
    assert "unset WARPGLASS_CUPTI" in checks["cupti"]["fix"]


def test_names_another_tool_safely(warpglass):
    result = warpglass("doctor", env={"CUDA_INJECTION64_PATH": "/other/\x1b[31mtool.so"})
    assert "CUDA_INJECTION64_PATH is /other/\\x1b[31mtool.so" in result.stdout


def test_csv_has_the_same_checks_as_json(warpglass):
    status, checks = doctor(warpglass)
    result = warpglass("doctor", "--format", "csv")
    assert result.status == status
    assert list(csv.DictReader(io.StringIO(result.stdout))) == [
        row | {"fix": row["fix"] or ""} for row in checks.values()
    ]


@pytest.mark.parametrize("arguments", [("--format", "xml"), ("--timeout", "0"), ("--timeout", "soon")])
def test_wrong_use(warpglass, arguments):
    result = warpglass("doctor", *arguments)
    assert (result.status, result.stdout) == (2, "")


@pytest.mark.gpu
def test_a_real_gpu_passes_until_it_is_hidden(warpglass):
    status, checks = doctor(warpglass)
    assert status == 0, checks
    status, checks = doctor(warpglass, CUDA_VISIBLE_DEVICES="")
    assert (status, checks["gpus"]["status"]) == (1, "error")
