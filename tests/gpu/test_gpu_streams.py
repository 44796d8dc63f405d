"""Streams, and the events and waits that tie them together."""

import pytest

from support.cuda import assert_whole, launches, scenario

pytestmark = pytest.mark.gpu


def test_waits_join_up_with_event_records_and_calls(record):
    run = record(*scenario("dependency"))
    spin, tick = run.report.query("select name, stream, start_ns, end_ns from kernels order by name")
    assert spin["stream"] != tick["stream"]
    assert tick["start_ns"] >= spin["end_ns"]
    waits = run.report.rows("""
        select calls.name, kind, iif(kind = 'event', null, syncs.stream) as stream, event_records.stream as recorded_in
        from syncs
        left join api_calls calls
          on calls.process = syncs.process and calls.correlation = syncs.correlation and nested is not 1
        left join event_records
          on event_records.process = syncs.process and event_records.event_record = syncs.event_record
        order by syncs.start_ns""")
    assert waits == [
        ("cudaStreamWaitEvent", "stream_wait", tick["stream"], spin["stream"]),
        ("cudaEventSynchronize", "event", None, tick["stream"]),
        ("cudaStreamSynchronize", "stream", tick["stream"], None),
        ("cudaDeviceSynchronize", "context", None, None),
    ]
    recording_calls = run.report.column("""
        select calls.name from event_records join api_calls calls using (process, correlation, start_ns)""")
    assert recording_calls == ["cudaEventRecord"] * 2
    assert_whole(run)


def test_streams_and_devices_take_their_nvtx_names(record):
    run = record(*scenario("named_stream=upload named_stream=compute name_device=first"))
    names = run.report.column("""
        select names.name from kernels left join resource_names names
          on names.process = kernels.process and names.kind = 'stream' and names.id = kernels.stream
        order by start_ns""")
    assert names == ["upload", "compute"]
    assert run.report.rows("select id, name from resource_names where kind = 'device'") == [(0, "first")]
    assert_whole(run)


def test_per_thread_default_streams(record):
    run = record(*scenario("per_thread_work=10 thread=per_thread_work=20 join"))
    assert launches(run.report) == {"own_stream": 30}
    assert run.report.column("select count(*) from kernels group by stream order by 1") == [10, 20]
    assert run.report.value("select count(*) from copies join memsets using (stream)") == 2
    assert run.report.value("select count(*) from api_calls where name like 'cudaStreamSynchronize%'") == 2
    assert_whole(run)
