"""Measuring, through the real collector, on the stand-in's toy GPU. Each of its launches adds one to its memory."""

import pytest

from standin.replay import needs_standin, toy
from support.cuda import assert_whole, launches, printed
from support.sanitizers import not_sanitized

pytestmark = needs_standin

INSTRUCTIONS = "smsp__inst_executed.sum"


def estimate(report, kernel):
    return report.row(f"select * from kernel_metrics where name = '{kernel}' and metric = '{INSTRUCTIONS}'")


def methods(report, where):
    return set(report.column(f"select method from measurements where {where}"))


def test_every_class_is_measured_untraced_and_stays_in_the_timeline_once(warpglass):
    run = toy(warpglass, "steady=500 once=1 growing=500", ["--counters"])
    assert printed(run.stdout)["memory"] == 1001
    assert launches(run.report) == {"steady": 500, "once": 1, "growing": 500}
    assert_whole(run)
    steady, once, growing = (estimate(run.report, name) for name in ("steady", "once", "growing"))
    assert (steady["total"], steady["launches"]) == (500_000, 500)
    assert 3 <= steady["measured"] < growing["measured"] < 60
    assert (once["total"], once["error"]) == (1000, 0)
    assert growing["total"] == pytest.approx(500 * 1249.5, rel=0.1)
    assert growing["error"] > 0
    assert run.report.value("""
        select count(*) from launch_metrics m join kernels k on k.id = m.kernel and k.class = m.class and k.measured
        """) == run.report.value("select count(*) from launch_metrics")
    assert run.report.value("select count(*) from overhead where cause = 'counters'") > 0


@pytest.mark.parametrize(
    ("steps", "options", "env", "method"),
    [
        ("", [], {}, "replay"),
        pytest.param("pin", [], {}, "replay", marks=not_sanitized("there is one more thread", only="thread")),
        ("thread", [], {}, "replay"),
        ("pin thread", [], {}, "spread"),
        ("pin thread", ["--replay", "always"], {}, "replay"),
        ("share", ["--replay", "always"], {}, "spread"),
        ("", ["--replay", "never"], {}, "spread"),
        ("", ["--cache", "warm"], {}, "spread"),
        ("", [], {"STANDIN_MEMORY_FULL": "1"}, "spread"),
    ],
)
def test_launches_are_replayed_only_where_that_is_safe(warpglass, steps, options, env, method):
    run = toy(warpglass, f"{steps} steady=50", ["--counters=sol", *options], env)
    assert printed(run.stdout)["memory"] == 50
    assert launches(run.report) == {"steady": 50}
    last = "(select id from kernels order by start_ns desc limit 1)"
    assert methods(run.report, f"kernel is not {last}") == {method}
    # If the draw falls on the last launch, none is left for a second spread pass.
    assert methods(run.report, f"kernel is {last}") <= {"single" if method == "spread" else method}
    assert estimate(run.report, "steady")["total"] == 50_000
    assert run.report.value("select count(*) > 0 from kernels where measured = 2") == (method == "spread")
    assert ("mean duration of their class" in run.stderr) == (method == "spread")


@pytest.mark.parametrize(("left", "method", "passes"), [(1, "single", 1), (2, "spread", 2), (5, "spread", 4)])
def test_spread_passes_that_the_end_of_the_run_cuts_short_are_told_as_taken(warpglass, left, method, passes):
    options = ["--counters=sol", "--replay", "never", "--launch-skip", 10 - left, "--launch-count", 1]
    run = toy(warpglass, "steady=10", options)
    assert launches(run.report) == {"steady": 10}
    assert dict(run.report.rows("select method, passes from measurements")) == {method: passes}
    assert estimate(run.report, "steady")["total"] == 10_000


def test_a_single_launch_that_cannot_be_replayed_gets_the_first_pass(warpglass):
    run = toy(warpglass, "once=1 steady=50", ["--counters=sol", "--replay", "never"])
    counts = dict(run.report.rows("select name, count(*) from kernel_metrics group by name"))
    assert 0 < counts["once"] < counts["steady"]
    assert estimate(run.report, "once")["total"] == 1000


def test_many_such_launches_take_one_pass_each_and_a_class_that_repeats_still_gets_all(warpglass):
    once = " ".join(f"once{number}=1" for number in range(60))
    run = toy(warpglass, f"{once} passes steady=50 last=1", ["--counters=sol", "--replay", "never"])
    assert printed(run.stdout) == {"memory": 111, "passes": 3 * 4 + 57}  # until 8 passes have been skipped
    assert_whole(run)
    counts = dict(run.report.rows("select name, count(*) from kernel_metrics group by name"))
    basic = toy(warpglass, "once=1", ["--counters"]).report.value("select count(*) from kernel_metrics")
    assert len(counts) == 62
    assert basic == counts["once58"] < counts["steady"]
    assert [estimate(run.report, name)["total"] for name in ("once58", "steady", "last")] == [1000, 50_000, 1000]


def test_a_counter_that_the_gpu_lacks_is_unavailable_and_never_zero(warpglass):
    report = toy(warpglass, "steady=3", ["--counters=sol"]).report
    assert (
        report.value("select count(*) from requested_metrics where metric like '%ops_path%' and unavailable > ''") > 0
    )
    assert report.value("select count(*) from launch_metrics where metric like '%ops_path%'") == 0


@pytest.mark.parametrize(
    ("options", "measured"),
    [
        (["--launch-skip", 3, "--launch-count", 2], [4, 5]),
        (["--nth", 2], [2, 6]),
        (["--every-launch", "--kernel", "^b|nothing"], [5, 6, 7]),
        (["--every-launch", "--exclude-kernel", "a"], [5, 6, 7]),
        (["--every-launch", "--kernel", "nccl"], [9]),
        (["--every-launch", "--device", "1"], []),
        (["--budget", "0"], []),
    ],
)
def test_selection(warpglass, options, measured):
    report = toy(warpglass, "a=4 b=3 ncclAllReduce=2", ["--counters", *options]).report
    assert measured == report.column("""
        select n from (select id, row_number() over (order by start_ns) as n from kernels)
        where id in (select kernel from measurements) order by n""")


@pytest.mark.parametrize(("pattern", "count"), [("add", 3), ("function=^add$", 1), ("mangled=^_Z3addP", 1)])
def test_a_pattern_can_test_the_bare_name_or_the_symbol(warpglass, pattern, count):
    report = toy(warpglass, "_Z3addPf=1 _Z4add2Pf=1 _Z3mul3add=1", ["--counters", "--kernel", pattern]).report
    assert report.value("select count(*) from measurements") == count


def test_chosen_launches_claim_no_precision_for_the_rest(warpglass):
    run = toy(warpglass, "growing=500", ["--counters", "--launch-count", 3])
    assert estimate(run.report, "growing")["error"] is None
    assert "not drawn at random" in run.stderr


def test_a_selection_that_matches_nothing_is_told(warpglass):
    assert "no launch was measured" in toy(warpglass, "a=5", ["--counters", "--kernel", "nothing"]).stderr


def test_a_spent_budget_is_told(warpglass):
    run = toy(warpglass, " ".join(f"k{n}=1" for n in range(30)), ["--counters", "--budget", "1ms"])
    assert 0 < run.report.value("select count(*) from measurements") < 30
    assert "Raise --budget" in run.stderr


@pytest.mark.parametrize("counters", ["--counters", "--counters=sol"])
@pytest.mark.parametrize(
    ("error", "fix"),
    [(35, "NVreg_RestrictProfilingToAdminUsers=0"), (26, "dcgmi profile --pause")],
)
def test_refused_counters_leave_the_timeline_and_one_message(warpglass, counters, error, fix):
    run = toy(warpglass, "a=20 b=20", [counters], {"STANDIN_REFUSAL": str(error)})
    assert (run.status, printed(run.stdout)["memory"]) == (0, 40)
    assert launches(run.report) == {"a": 20, "b": 20}
    assert run.stderr.count(fix) == 1
    assert run.report.value("select count(*) from kernel_metrics") == 0


def test_a_kernel_that_waits_for_the_program_is_let_go(warpglass):
    run = toy(warpglass, "waiter a=3", ["--counters", "--watchdog", "500ms"])
    assert (run.status, printed(run.stdout)["memory"]) == (0, 4)
    assert "--exclude-kernel waiter" in run.stderr
    assert run.report.column("select distinct name from measurements") == ["a"]


def test_the_watchdog_saves_the_report_and_ends_a_program_that_measuring_has_hung(warpglass):
    run = toy(warpglass, "a=3 waiter", ["--counters", "--watchdog", "500ms", "--replay", "never"])
    assert run.status == -15
    assert "--exclude-kernel waiter" in run.stderr
    assert estimate(run.report, "a")["total"] == 3000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--counters=fast"], "sol"),
        (["--kernel", "a"], "add --counters"),
        (["--counters", "--kernel", "a("], "not a regular expression"),
        (["--counters", "--cache", "hot"], "neither cold nor warm"),
        (["--counters", "--device", "x"], "not a CUDA ordinal"),
        (["--counters", "--launch-count", "0"], "at least 1"),
        (["--counters", "--trace", "nvtx"], "need cuda"),
        (["--gpu-metrics-interval", "1ns"], "from 10us"),
        (["--counters", "sol"], "--counters=sol"),
    ],
)
def test_wrong_flags_are_refused_before_the_program_starts(warpglass, tmp_path, options, message):
    result = warpglass("record", *options, "touch", "started")
    assert result.status == 2
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("option", "loss"), [("--source", "samples_dropped"), ("--gpu-metrics", "gpu_metrics_lost")])
def test_a_sampler_whose_buffer_overflows_tells_of_the_loss_and_starts_again(warpglass, option, loss):
    out_of_memory = "8"
    run = toy(warpglass, "changes=3", [option], {"STANDIN_READING": out_of_memory})
    assert printed(run.stdout)["enabled"] == printed(run.stdout)["disabled"] == 2
    assert run.report.column("select code from notes where incomplete") == [loss]


@pytest.mark.parametrize("option", ["--source", "--gpu-metrics"])
def test_a_sampler_that_fails_frees_the_hardware(warpglass, option):
    run = toy(warpglass, "changes=2", [option], {"STANDIN_READING": "999"})
    assert printed(run.stdout)["enabled"] == printed(run.stdout)["disabled"] == 1
    assert run.report.column("select code from notes where incomplete") == ["counters_failed"]


def test_instructions_are_counted_in_a_devices_second_context(warpglass):
    run = toy(warpglass, "first=1 reset second=1", ["--source"], {"STANDIN_READING": "0"})
    assert run.report.column("select code from notes where incomplete") == []
    assert printed(run.stdout)["counted"] == 2


def test_gpu_metrics_are_configured_with_the_struct_of_cupti_12_6(warpglass):
    run = toy(warpglass, "changes=1", ["--gpu-metrics"], {"STANDIN_READING": "0", "STANDIN_VERSION": "24"})
    assert printed(run.stdout)["enabled"] == 1
    assert run.report.column("select code from notes where incomplete") == []
