"""Copies, fills, allocations and unified memory."""

import pytest

from support.cuda import MIB, assert_whole, driver_program, printed, scenario

pytestmark = pytest.mark.gpu


def test_copies_have_direction_size_and_kind_of_memory(record):
    run = record(*scenario("copies"))
    assert run.report.rows("select bytes, direction, source_memory, destination_memory from copies order by bytes") == [
        (1000, "HtoD", "pageable", "device"),
        (2000, "DtoH", "device", "pageable"),
        (300_000, "HtoD", "pinned", "device"),
        (400_000, "DtoH", "device", "pinned"),
        (500_000, "DtoD", "device", "device"),
        (600_000, "HtoD", "pinned", "device"),
        (700_000, "HtoD", "pinned", "array"),
    ]
    assert_whole(run)


def test_memsets_have_size_and_value(record):
    run = record(*scenario("memsets"))
    rows = run.report.rows("select bytes, value, memory from memsets order by bytes")
    assert rows == [(7000, 0x5A, "device"), (8000, 0, "device"), (9000, 1, "device")]
    assert_whole(run)


def test_allocations_give_live_memory_over_time(record):
    run = record(*scenario("allocations"))
    rows = run.report.rows(f"""
        select calls.name, operation, memory, bytes / {MIB},
               iif(memory = 'device', live_bytes / {MIB}, null) as live, stream is not null as in_stream
        from allocations left join api_calls calls
          on calls.process = allocations.process and calls.correlation = allocations.correlation and nested is not 1
        where bytes >= {MIB} order by allocations.start_ns""")
    assert rows == [
        ("cudaMalloc", "allocate", "device", 16, 16, 0),
        ("cudaMalloc", "allocate", "device", 32, 48, 0),
        ("cudaFree", "free", "device", 16, 32, 0),
        ("cudaMallocAsync", "allocate", "device", 8, 40, 1),
        ("cudaFreeAsync", "free", "device", 8, 32, 1),
        ("cudaMallocHost", "allocate", "pinned", 4, None, 0),
        ("cudaFreeHost", "free", "pinned", 4, None, 0),
        ("cudaFree", "free", "device", 32, 0, 0),
    ]
    assert run.report.stats("overview")["overview"][0]["peak_memory_bytes"] // MIB == 48
    assert_whole(run)


def test_memory_made_with_cumemcreate_counts_as_live(record):
    run = record(*driver_program("mapped_memory"))
    rows = run.report.rows(f"""
        select operation, memory, bytes / {MIB}, live_bytes / {MIB} from allocations
        where bytes >= {MIB} order by start_ns""")
    assert rows == [("allocate", "device", 64, 64), ("free", "device", 64, 0)]
    assert_whole(run)


def test_a_device_reset_frees_what_was_live(record):
    run = record(*scenario("hold=32 reset hold=8"))
    assert run.report.value(f"select live_bytes / {MIB} from allocations where bytes = 8 * {MIB} limit 1") == 8


def test_unified_memory_migrations_and_faults(record):
    run = record(*scenario("unified_memory"))
    assert printed(run.stdout) == {"check": 2 * MIB}
    moved = run.report.rows("""
        select direction, cause = 'user' as asked_for, sum(bytes) from migrations group by 1, 2 order by 1, 2""")
    assert moved == [("DtoH", 0, 4 * MIB), ("HtoD", 0, 4 * MIB), ("HtoD", 1, 4 * MIB)]
    base = run.report.value("select address from allocations where memory = 'managed' and operation = 'allocate'")
    sides = run.report.column(f"""
        select distinct side from page_faults where faults > 0 and address - {base} between 0 and {4 * MIB - 1}
        order by 1""")
    assert sides == ["cpu", "gpu"]
    assert_whole(run)
