"""Every importer takes a file at each limit of docs/limits.md, and refuses one past it by name."""

import json

import pytest
from capped import MIB, NAME, capped, failures, read_with_each

from support.exports import export
from support.foreign import FOREIGN, make_database
from support.paths import built


def as_json(folder, events):
    (folder / "trace.json").write_text(events if isinstance(events, str) else json.dumps(events))
    return "trace.json"


def span(start=1, duration=1, **more):
    return {"ph": "X", "name": "x", "pid": 9, "tid": 9, "ts": start, "dur": duration, **more}


def database(name, statements):
    def write(warpglass, size):
        (warpglass.folder / f"{name}.db").unlink(missing_ok=True)
        numbers = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {size})"
        return make_database(warpglass.folder, name, statements.format(name="x" * size, numbers=numbers))

    return write


def renamed(fixture, kernel):
    def write(warpglass, size):
        text = (FOREIGN / fixture).read_text()
        assert kernel in text
        (warpglass.folder / fixture).write_text(text.replace(kernel, "x" * size))
        return fixture

    return write


def trace(events):
    return lambda warpglass, size: as_json(warpglass.folder, events(size))


def deep_archive(warpglass, size):
    assert warpglass.start_program(built("tests/limit_report"), "depth", size, "deep.wgr").wait().status == 0
    return export(warpglass, "deep.wgr", "otf2", f"deep{size}")


def nested(depth):
    return '{"a":' * depth + "1" + "}" * depth


def padded(size):
    """An event of that many bytes."""
    return json.dumps(span(pad="")).replace('""', '"' + "x" * (size - len(json.dumps(span(pad="")))) + '"')


NAMES = {
    "range": trace(lambda size: [span(name="x" * size)]),
    "pair": trace(lambda size: [span(ph="B", name="x" * size), span(2, ph="E")]),
    "instant": trace(lambda size: [span(ph="i", name="x" * size)]),
    "thread": trace(lambda size: [span(), span(ph="M", name="thread_name", args={"name": "x" * size})]),
    "kineto": trace(lambda size: [span(cat="kernel", name="x" * size, args={"device": 0, "stream": 7})]),
    "nsys-kernel": database("nsys", "UPDATE StringIds SET value = '{name}' WHERE id = 1"),
    "nsys-range": database("nsys", "UPDATE NVTX_EVENTS SET text = '{name}' WHERE text = 'first step'"),
    "nvprof-kernel": database("nvprof", "UPDATE StringTable SET value = '{name}' WHERE _id_ = 3"),
    "nvprof-range": database("nvprof", "UPDATE StringTable SET value = '{name}' WHERE _id_ = 4"),
    "ncu-details": renamed("ncu-details.csv", "scale(float *, int)"),
    "ncu-raw": renamed("ncu-raw.csv", "scale(float *, int)"),
    "nvprof-trace": renamed("nvprof-trace.csv", "scale(float*, int)"),
    "nvprof-metrics": renamed("nvprof-metrics.csv", "scale(float*, int)"),
    "nvprof-metrics-log": renamed("nvprof-metrics.log", "scale(float*, int)"),
    "nvprof-summary": renamed("nvprof-summary.log", "ns::scale(float*, int)"),
}
DEPTHS = {
    "spans": trace(lambda size: [span(depth, 5000 - 2 * depth) for depth in range(size)]),
    "pairs": trace(lambda size: [span(ph="B")] * size + [span(2, ph="E")] * size),
    "nsys": database(
        "nsys",
        """{numbers} INSERT INTO NVTX_EVENTS (start, end, eventType, text, globalTid)
           SELECT 10000 + i, 20000 - i, 59, 'level', 100 << 24 | 150 FROM n""",
    ),
    "nvprof": database(
        "nvprof",
        """DELETE FROM CUPTI_ACTIVITY_KIND_MARKER;
           {numbers} INSERT INTO CUPTI_ACTIVITY_KIND_MARKER (flags, timestamp, id, objectKind, objectId, name, domain)
           SELECT flags, 1600000000000010000 + sign * (2000 - i), i, 2, x'4d000000feffffff00000000', 4, 0
           FROM n, (SELECT 2 AS flags, -1 AS sign UNION SELECT 4, 1) ORDER BY 2""",
    ),
    "otf2": deep_archive,
}
NESTINGS = {
    "args": trace(lambda size: json.dumps([span(args=0)]).replace('"args": 0', f'"args": {nested(size)}')),
    "property": trace(lambda size: f'{{"other": {nested(size)}, "traceEvents": [{json.dumps(span())}]}}'),
}
OTHERS = [
    pytest.param(trace(lambda size: f"[{padded(size)}]"), 64 * MIB, "limit of 64 MiB", id="event"),
    pytest.param(trace(lambda size: [span(pid=pid) for pid in range(size)]), 200_000, "200000 processes", id="pids"),
]


def cases(kind, writers, size, limit):
    return [pytest.param(write, size, limit, id=f"{kind}-{name}") for name, write in writers.items()]


@pytest.mark.parametrize(
    ("write", "size", "limit"),
    [
        *cases("name", NAMES, NAME, "limit of 64 KiB"),
        *cases("depth", DEPTHS, 1000, "limit of 1000 deep"),
        *cases("json", NESTINGS, 256, "limit of 256 deep"),
        *OTHERS,
    ],
)
def test_at_the_limit_and_one_past(warpglass, pytestconfig, write, size, limit):
    if "processes" in limit and not pytestconfig.getoption("soak"):
        pytest.skip("takes 10 s: give --soak")
    at = capped(warpglass, "stats", write(warpglass, size))
    assert at.status == 0 and limit not in at.stderr
    past = capped(warpglass, "stats", write(warpglass, size + 1))
    assert (past.status, past.stdout) == (2, "")
    assert limit in past.stderr and len(past.stderr) < 500


def test_every_command_refuses_alike(warpglass):
    results = read_with_each(warpglass, NAMES["kineto"](warpglass, NAME + 1))
    assert {(result.status, "limit of 64 KiB" in result.stderr) for result in results.values()} == {(2, True)}


def test_every_command_takes_the_longest_names_at_the_greatest_depth(warpglass, tmp_path):
    events = [span(depth, 5000 - 2 * depth, cat="user_annotation", name="x" * 64) for depth in range(1000)]
    events[0]["name"] = "y" * NAME
    events.append(span(2000, cat="cuda_runtime", name="cudaLaunchKernel", args={"correlation": 1}))
    events.append(span(2100, cat="kernel", name="k" * NAME, pid=0, args={"device": 0, "stream": 7, "correlation": 1}))
    assert failures(read_with_each(warpglass, as_json(tmp_path, events))) == {}
