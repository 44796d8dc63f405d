"""What `record` makes of NVML's answers, also of the failures that its header lists."""

import pytest

from standin.replay import needs_standin, replay

pytestmark = needs_standin


def sampled(warpglass, state):
    run = replay(warpglass, "play=launches sleep=300", ["--sample-interval", "10ms"], {"STANDIN_NVML": state})
    readings = run.report.rows("""
        select distinct device, sm_clock_mhz, memory_clock_mhz, power_mw, temperature_c, throttle, memory_used_bytes
        from gpu_samples""")
    return readings, run.report.rows("select message, incomplete from notes")


@pytest.mark.parametrize(("state", "memory"), [("", 3000), ("mig", 400), ("old_memory", 3500)])
def test_readings_land_in_their_columns(warpglass, state, memory):
    assert sampled(warpglass, state) == ([(0, 1980, 2619, 350_000, 55, "power", memory)], [])


@pytest.mark.parametrize(("state", "cause"), [("unloaded", "Driver Not Loaded"), ("lost", "GPU is lost")])
def test_without_readings_there_are_no_samples_and_the_cause_is_named(warpglass, state, cause):
    readings, [(message, incomplete)] = sampled(warpglass, state)
    assert (readings, incomplete) == ([], 0)
    assert cause in message


def test_unknown_throttling_does_not_pass_for_none(warpglass):
    readings, [(message, incomplete)] = sampled(warpglass, "no_reasons")
    assert (readings, incomplete) == ([(0, 1980, 2619, 350_000, 55, None, 3000)], 0)
    assert "throttled is not known" in message
