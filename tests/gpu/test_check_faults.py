"""Every planted fault is found, on its line: see programs/faults/README.md."""

import re

import pytest

from support.check import (
    GUARD_KINDS,
    TOOL_OF_FILE,
    assert_found,
    check,
    faults,
    lines_of,
    optional_program,
    planted,
    planted_fault,
    programs_in,
)
from support.paths import ROOT


def test_the_comments_cover_every_program_and_every_kind(warpglass):
    table = (ROOT / "docs/check-results.md").read_text().partition("## Kinds of finding")[2].partition("##")[0]
    kinds = re.findall(r"`(\w+)`", " ".join(row.split("|")[2] for row in table.splitlines() if row.startswith("|")))
    assert all("fault" in program.lines for program in planted())
    assert {kind for program in planted() for kind in program.kinds} == set(kinds)
    usage = warpglass.start_program(optional_program("faults", "a CUDA compiler")).wait().stderr
    assert usage.partition("names:")[2].split() == sorted(map(str, planted() + programs_in("correct.cu")))


@pytest.mark.gpu
@pytest.mark.parametrize("program", planted(), ids=str)
def test_its_own_tool_finds_the_fault_and_nothing_else(warpglass, program):
    leaks = ["--leaks"] if "leak" in program.kinds else []
    assert_found(check(warpglass, faults("faulty", program), "--tool", program.tool, *leaks), program)


@pytest.mark.gpu
@pytest.mark.parametrize("file", TOOL_OF_FILE)
def test_all_tools_together_find_every_fault_of_one_run(warpglass, file):
    survivable = [program for program in programs_in(file) if "gpu_fault" not in program.kinds]
    checked = check(warpglass, faults("faulty", *survivable), "--tool", "all", "--leaks")
    missed = [program.name for program in survivable if not any(map(program.is_its_fault, checked.findings))]
    assert not missed, str(checked)


# The thread, its block, the bytes from the object's start to the address, the object's size, and the count.
EXACT = {
    "write_past_end": ([232, 0, 0], [3, 0, 0], 4000, 4000, 1),
    "read_before_start": ([0, 0, 0], [0, 0, 0], -4, 4000, 1),
    "one_byte_past_end": ([0, 0, 0], [0, 0, 0], 13, 13, 1),
    "vector_across_the_end": ([250, 0, 0], [0, 0, 0], 4000, 4008, 1),
    "shared_past_end": ([0, 0, 0], [0, 0, 0], 512, 512, 1),
    "device_array_past_end": ([100, 0, 0], [0, 0, 0], 400, 400, 1),
    "past_end_in_a_graph": ([0, 0, 0], [0, 0, 0], 4000, 4000, 3),
    "copy_one_short": ([231, 0, 0], [3, 0, 0], 3996, 4000, 1),
}


@pytest.mark.gpu
def test_thread_block_address_and_count_are_exact(warpglass):
    findings = check(warpglass, faults("faulty", *EXACT), "--tool", "memory,init").findings
    found = {
        name: (one["use"]["thread"], one["block"], one["offset"], one["object"]["bytes"], one["count"])
        for name in EXACT
        for one in filter(planted_fault(name).is_its_fault, findings)
    }
    assert found == EXACT


@pytest.mark.gpu
def test_repeats_are_counted(warpglass):
    checked = check(warpglass, faults("faulty", "unguarded_last_block", "leak_in_a_loop"), "--leaks")
    counts = {one["kind"]: (one["count"], one["bytes"]) for one in checked.findings}
    assert counts == {"out_of_bounds": (1024 - 900, 8), "leak": (5, 5 * 4000)}


@pytest.mark.gpu
@pytest.mark.parametrize("program", [program for program in planted() if "launch" in program.lines], ids=str)
def test_guards_alone_blame_the_kernel_its_launch_and_its_line(warpglass, program):
    checked = check(warpglass, faults("faulty", program), "--guards-only")
    assert (checked.status, len(checked.findings), checked.levels) == (1, 1, {"guards"}), str(checked)
    (finding,) = checked.findings
    assert finding["kind"] in GUARD_KINDS
    assert f"{program.name}::" in finding["kernel"]
    assert finding["launch"] == (38 if program.name == "one_launch_of_many" else 1)
    assert program.lines["launch"] in lines_of(finding["stack"])
    if finding["kind"] != "gpu_fault":
        assert program.lines["allocated"] in lines_of(finding["object"]["allocated"])


@pytest.mark.gpu
def test_guards_alone_find_the_hosts_faults(warpglass):
    checked = check(warpglass, faults("faulty", *programs_in("host.cu")), "--guards-only", "--leaks")
    missed = [one.name for one in programs_in("host.cu") if not any(map(one.is_its_fault, checked.findings))]
    assert not missed, str(checked)
