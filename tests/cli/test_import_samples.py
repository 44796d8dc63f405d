"""Every real sample gives the values that were worked out from it by other means."""

import json
import re

import pytest

from support.samples import SAMPLES, truths

TRUTHS = truths()
pytestmark = pytest.mark.skipif(not TRUTHS, reason=f"no sample traces in {SAMPLES}: set WARPGLASS_SAMPLE_TRACES")

# The answers have names as the files store them.
NAME = "coalesce(mangled_name, name)"
WORK = "(SELECT device FROM kernels UNION SELECT device FROM copies UNION SELECT device FROM memsets)"


def timeline(name):
    return {
        "kernel_launches": "SELECT count(*) FROM kernels",
        "distinct_kernel_names": f"SELECT count(DISTINCT {name}) FROM kernels",
        "total_kernel_ns": "SELECT coalesce(sum(end_ns - start_ns), 0) FROM kernels",
        "top_kernel": f"""SELECT json_object('name', {name}, 'ns', sum(end_ns - start_ns), 'launches', count(*))
            FROM kernels GROUP BY {name} ORDER BY sum(end_ns - start_ns) DESC LIMIT 1""",
        "zero_length_kernels": "SELECT count(*) FROM kernels WHERE start_ns = end_ns",
        "nccl_kernels": "SELECT count(*) FROM kernels WHERE name LIKE 'nccl%'",
        "processes_with_kernels": "SELECT count(DISTINCT process) FROM kernels",
        "memcpy": """SELECT json_group_object(direction, json_object('count', n, 'bytes', b))
            FROM (SELECT direction, count(*) AS n, sum(bytes) AS b FROM copies GROUP BY direction)""",
        "memsets": "SELECT count(*) FROM memsets",
        "api_calls": "SELECT count(*) FROM api_calls",
        "runtime_api_calls": "SELECT count(*) FROM api_calls WHERE api = 'runtime'",
        "driver_api_calls": "SELECT count(*) FROM api_calls WHERE api = 'driver'",
        "annotations": "SELECT count(*) + (SELECT count(*) FROM marks) FROM ranges WHERE kind = 'nvtx'",
        "gpu_annotations": "SELECT count(*) FROM gpu_annotations WHERE track = 'gpu_user_annotation'",
        "counter_ranges": "SELECT count(DISTINCT measurement) FROM launch_metrics",
        "derived_gpu_events": "SELECT count(*) FROM gpu_annotations",
        "devices": f"SELECT json_group_array(device) FROM {WORK}",
        "ranks": "SELECT nullif(json_group_array(rank), '[]') FROM processes WHERE rank IS NOT NULL",
        "world_size": "SELECT world_size FROM imports",
    }


NVPROF_TEXT = timeline("name") | {
    "devices": "SELECT json_group_array(printf('%s (%d)', name, device)) FROM devices",
}
NVPROF_METRICS = NVPROF_TEXT | {
    "kernel_launches": "SELECT sum(launches) FROM (SELECT DISTINCT name, launches FROM kernel_metrics)",
    "distinct_kernel_names": "SELECT count(DISTINCT name) FROM kernel_metrics",
    "metric_rows": "SELECT count(*) FROM kernel_metrics",
}
NCU = timeline("name") | {
    "kernel_rows": "SELECT count(DISTINCT measurement) FROM launch_metrics",
    "distinct_kernel_names": "SELECT count(DISTINCT name) FROM kernel_metrics",
    "metric_rows": "SELECT count(*) FROM printed_metrics WHERE rule_type IS NULL",
    "rule_rows": "SELECT count(rule_type) FROM printed_metrics",
    "compute_capability": "SELECT json_group_array(compute_major || '.' || compute_minor) FROM devices",
}
MESSAGES = "SELECT json_object('count', count(*), 'bytes', coalesce(sum(bytes), 0)) FROM messages"
OTF2 = {
    "processes": "SELECT count(*) FROM processes",
    "mpi_sent": MESSAGES,
    "mpi_received": MESSAGES,
    "collectives": "SELECT count(*) FROM collectives",
    "collectives_by_operation": """SELECT json_group_object(upper(operation), n)
        FROM (SELECT operation, count(*) AS n FROM collectives GROUP BY operation)""",
}
QUERIES = {
    "kineto/": timeline("name"),
    "xla/": timeline(NAME),
    "nsys/": timeline("name"),
    "nvprof-db/": timeline(NAME),
    "nvprof-text/gpu-trace": NVPROF_TEXT,
    "nvprof-text/metrics": NVPROF_METRICS,
    "ncu-csv/": NCU,
    "otf2/": OTF2,
}
# Checked by a test of their own, or facts of the file's encoding that a report has no place for.
OTHER_KEYS = {
    *("sha256", "samples", "events_by_kind", "events", "events_declared", "locations", "ticks_per_second"),
    *("distinct_short_names", "nvtx_rows"),
}


def samples(having, without=None):
    names = [name for name, truth in TRUTHS.items() if having in truth and without not in truth]
    return pytest.mark.parametrize("name", names or ["absent"])


def decoded(value):
    return json.loads(value) if isinstance(value, str) else value


@samples("sha256", without="expect_error")
def test_totals(warpglass, name):
    (queries,) = [queries for prefix, queries in QUERIES.items() if name.startswith(prefix)]
    # Where an answer is null the file cannot tell, or it was not worked out.
    expected = {
        key: value
        for key, value in TRUTHS[name].items()
        if key not in OTHER_KEYS and (value is not None or key in ("ranks", "world_size", "top_kernel"))
    }
    row = warpglass.report(SAMPLES / name).row("SELECT " + ", ".join(f"({queries[key]}) AS {key}" for key in expected))
    assert {key: decoded(value) for key, value in row.items()} == expected


@samples("expect_error")
def test_refusals(warpglass, name):
    result = warpglass("stats", SAMPLES / name)
    assert result.status == 2
    assert TRUTHS[name]["expect_error"] in result.stderr


@samples("samples")
def test_metrics_are_in_base_units(warpglass, name):
    rows = warpglass.report(SAMPLES / name).query("""
        SELECT p.name, section, label, p.unit, text, mean FROM printed_metrics p
        JOIN kernel_metrics k ON k.name = p.name AND k.metric = p.metric""")
    for sample in TRUTHS[name]["samples"]:
        if "avg" in sample:
            (row,) = [row for row in rows if (row["name"], row["label"]) == (sample["kernel"], sample["metric"])]
            number, unit = re.fullmatch(r"([\d.]+)(.*)", sample["avg"]).groups()
            expected = float(number) * (2**30 if unit == "GB/s" else 1)
        else:
            row = next(row for row in rows if (row["section"], row["label"]) == (sample["section"], sample["metric"]))
            expected = sample["value"] * {"M": 1e6, "G": 1e9}.get(sample["unit"][:1], 1)
        assert row["text"] == sample.get("avg", sample.get("text"))
        assert row["mean"] == pytest.approx(expected, rel=1e-12)


@samples("events_by_kind")
def test_each_region_entered_is_a_row(warpglass, name):
    events = TRUTHS[name]["events_by_kind"]
    row = warpglass.report(SAMPLES / name).row("""SELECT
        (SELECT count(*) FROM ranges) + (SELECT count(*) FROM api_calls) + (SELECT count(*) FROM kernels) AS entered,
        (SELECT count(*) FROM ranges WHERE unfinished) AS unfinished,
        (SELECT count(*) FROM counter_samples) AS samples""")
    assert (row["entered"], row["unfinished"]) == (events["ENTER"], events["ENTER"] - events["LEAVE"])
    assert row["samples"] == events.get("METRIC", 0) * (3 if "papi" in name else 1)
