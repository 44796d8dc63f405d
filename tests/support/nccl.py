"""What a recording of tests/gpu/programs/with_nccl.py must say."""

from support.warpglass import Report

BYTES = 4096


def assert_collectives_of_two_ranks(report: Report) -> None:
    measured = """
        select operation, input_bytes, output_bytes, root, sequence from collectives join processes using (process)
        where range_path like 'measured/%' and rank = {} order by input_bytes = 0, collectives.start_ns"""
    for rank in (0, 1):
        assert report.rows(measured.format(rank)) == [
            ("allreduce", BYTES, BYTES, None, 1),
            ("allgather", BYTES, 2 * BYTES, None, 2),
            ("reducescatter", 2 * BYTES, BYTES, None, 3),
            *([("broadcast", BYTES, BYTES, 1, 4)] if rank == 1 else []),
            ("send", BYTES, 0, None, None),
            *([("broadcast", 0, BYTES, 1, 4)] if rank == 0 else []),
            ("recv", 0, BYTES, None, None),
        ]
    replayed = (
        "select operation, input_bytes, count(*) from collectives where range_path like 'replayed%' group by 1, 2"
    )
    assert report.rows(replayed) == [("allreduce", BYTES, 6)]
    assert report.rows("select library, group_size, count(*) from collectives group by communicator") == [
        ("nccl", 2, 20)
    ]
    joined = """
        select count(*) from collectives c join kernels k using (process, correlation, device, stream, start_ns, end_ns)
        where k.name like 'nccl%'"""
    assert report.value(joined) == 20
