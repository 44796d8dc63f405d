"""Every command reads a report at each limit of docs/limits.md, and names the limit one past it."""

import pytest
from capped import MIB, NAME, capped, failures, read_with_each

from support.paths import built


def write(warpglass, kind, size):
    assert warpglass.start_program(built("tests/limit_report"), kind, size, "run.wgr").wait().status == 0
    return "run.wgr"


FRAMES = [
    ("name", NAME, "limit of 64 KiB"),
    ("text", 16 * MIB, "limit of 16 MiB"),
    ("columns_of_most_rows", 32, "limit of 16 MiB"),
    ("rows", 65_536, "limit of 65,536 rows"),
    ("columns", 64, "limit of 64 columns"),
    ("time", 2**61, "limit of 2^61 ns"),
    ("id", 2**44, "limit of 2^44"),
]


@pytest.mark.parametrize(("kind", "size"), [(kind, size) for kind, size, _ in FRAMES] + [("depth", 1000)])
def test_at_the_limit_all_is_read(warpglass, kind, size):
    results = read_with_each(warpglass, write(warpglass, kind, size))
    assert failures(results) == {}
    assert [reader for reader, result in results.items() if "damaged" in result.stderr] == []


@pytest.mark.parametrize(("kind", "size", "limit"), FRAMES)
def test_a_frame_past_the_limit_is_left_out_and_the_limit_named(warpglass, kind, size, limit):
    results = read_with_each(warpglass, write(warpglass, kind, size + 1))
    # One does not read kernels, and the other copies their frames as they are.
    unaware = {"source FILE", "export FILE -o exported --to wgr"} if kind in ("name", "text") else set()
    assert {reader for reader, result in results.items() if limit not in result.stderr} == unaware
    assert failures(results).keys() == {"gate FILE rules.toml"}


def test_deeper_ranges_than_any_writer_makes_are_read_too(warpglass):
    assert failures(read_with_each(warpglass, write(warpglass, "depth", 1001))) == {}


@pytest.mark.parametrize(("kind", "size"), [("devices", 20_000), ("windows", 2_000_000), ("tracks", 250_000)])
def test_what_stats_keeps_in_memory(warpglass, kind, size):
    assert capped(warpglass, "stats", write(warpglass, kind, size)).status == 0
    past = capped(warpglass, "stats", write(warpglass, kind, size + 1))
    assert past.status == 2 and f"limit of {size}" in past.stderr


def test_many_processes_are_each_summed_up_as_one_alone(warpglass):
    def overview(processes):
        command = [built("bench/make_report"), "--launches", 20_000 * processes, "--copies", processes, "run.wgr"]
        assert warpglass.start_program(*command).wait().status == 0
        return warpglass.report().stats("overview", options=["--top", 0])["overview"]

    (alone,), (_, *gpus) = overview(1), overview(200)
    assert [(gpu["kernels"], gpu["gpu_busy_ns"]) for gpu in gpus] == [(20_000, alone["gpu_busy_ns"])] * 200


def test_the_length_of_a_value_in_sql(warpglass):
    report = write(warpglass, "name", 1)
    at, past = (capped(warpglass, "query", report, f"SELECT length(zeroblob({16_000_000 + more}))") for more in (0, 1))
    assert (at.status, at.stdout.split()[-1].replace(",", "")) == (0, "16000000")
    assert past.status == 2 and "length limit of 16.0 MB" in past.stderr


def test_the_memory_of_sql(warpglass):
    def hold(megabytes):
        columns = ", ".join(f"length(max(zeroblob(10000000 + {i} + id) || ''))" for i in range(megabytes // 10))
        return capped(warpglass, "query", write(warpglass, "name", 1), f"SELECT {columns} FROM kernels")

    assert hold(220).status == 0
    past = hold(260)
    assert past.status == 2 and "memory limit of 256 MB" in past.stderr


def test_the_size_of_a_rules_file(warpglass, tmp_path):
    def gate(size):
        (tmp_path / "rules.toml").write_text('[[rule]]\nmeasure = "wall"\nmax = "1s"\n#'.ljust(size, "x"))
        return capped(warpglass, "gate", write(warpglass, "name", 1), "rules.toml")

    assert gate(MIB).status == 0
    past = gate(MIB + 1)
    assert past.status == 2 and "1 MiB" in past.stderr
