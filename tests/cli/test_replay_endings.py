"""A CUDA process that ends suddenly or very soon keeps its records, and ends as it would unprofiled."""

import signal

import pytest

from standin.replay import needs_standin, replay, toy
from support.cuda import launches
from support.sanitizers import not_sanitized

pytestmark = needs_standin

LAUNCHES = {"tock": 16, "tick": 20}
REDIRECTS = not_sanitized("the program has its own `_exit` and `sigaction`, which cannot be redirected")


@pytest.mark.parametrize(
    ("step", "status"),
    [
        pytest.param("_exit=3", 3, marks=REDIRECTS),
        (f"raise={signal.SIGINT:d}", -signal.SIGINT),
        (f"raise={signal.SIGTERM:d}", -signal.SIGTERM),
        (f"sigsuspend={signal.SIGTERM:d}", -signal.SIGTERM),
    ],
)
def test_the_report_is_whole(warpglass, step, status):
    run = replay(warpglass, f"play=launches {step}")
    assert run.status == status
    assert launches(run.report) == LAUNCHES
    assert run.report.stats("overview")["warnings"] == []


@REDIRECTS
def test_the_program_and_later_libraries_see_the_default_action(warpglass):
    run = replay(warpglass, f"play=launches disposition={signal.SIGTERM:d}")
    assert run.stdout.split() == ["default", "default"]


def test_a_process_that_became_another_program_holds_up_no_window(warpglass):
    run = replay(warpglass, "play=launches sleep=600 become_sleep=2", ["--duty-percent", "50"])
    assert run.status == 0
    assert run.report.column("select ending from processes") == ["exec"]
    assert run.report.value("select count(*) from windows where start_ns > (select end_ns from processes)") >= 1
    assert run.report.value("select count(*) from notes where incomplete") == 0


def test_a_process_that_exits_at_once_has_its_gpu_described(warpglass):
    run = toy(warpglass, "steady=1", [], {"STANDIN_SLOW_DRIVER": "1"})
    assert run.report.rows("select compute_major, compute_minor from kernels join devices using (device)") == [(9, 0)]
