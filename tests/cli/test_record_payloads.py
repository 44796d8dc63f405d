"""NVTX's structured payloads."""

import json

import pytest

from support.nvtx import program, record_cleanly
from support.paths import BUILD

pytestmark = pytest.mark.skipif(
    not (BUILD / "tests/programs/payloads").exists(), reason="this build's NVTX headers lack structured payloads"
)


def payloads_of_marks(warpglass, scenario):
    report = record_cleanly(warpglass, program("payloads"), scenario)
    return [text and json.loads(text) for text in report.column("SELECT payload FROM marks ORDER BY start_ns")]


def test_every_call_gives_its_range_or_mark(warpglass):
    report = record_cleanly(warpglass, program("payloads"), "calls")
    assert report.rows("SELECT name, domain, style, color, category, payload FROM ranges ORDER BY id") == [
        ("pushed", "library", "push_pop", 5, 6, '{"step":1,"loss":0.25}'),
        ("started", "library", "start_end", 5, 6, '{"step":2}'),
        ("attributes", "library", "start_end", None, None, '{"loss":0.25}'),
        ("attributes", "library", "push_pop", None, None, '{"loss":0.25}'),
    ]
    assert report.value("SELECT sum(unfinished) FROM ranges") == 0
    marks = report.rows("SELECT name, json_extract(payload, '$.step'), range_path FROM marks")
    assert marks == [("mark", 3, "pushed/started")]


def test_types_of_fields(warpglass):
    assert payloads_of_marks(warpglass, "types") == [
        {
            "small": -3,
            "large": 2**64 - 1,
            "shape": [1, -2, 3],
            "nan": None,
            "full": "ab",
            'a "pointer"': 'x\n"\\',
            "registered": "text",
            "wide": "éz",
            "points": [{"x": 0.1, "y": 1}, {"x": 2, "y": 255}],
            "operations": ["sum", "none", 7],
        }
    ]


def test_packing_offsets_and_payloads_without_a_schema(warpglass):
    assert payloads_of_marks(warpglass, "layouts") == [{"a": 1, "b": 2, "c": 4, "1": "text", "2": [7, 8]}]


def test_rare_types_do_not_displace_later_fields(warpglass):
    assert payloads_of_marks(warpglass, "rarities") == [{"scope": 5, "text": "a\U0001f600\ufffd", "last": 7}]


def test_what_cannot_be_understood_is_left_out(warpglass):
    expected = [{"length": 1, "placed": 4}, {"length": 1}, {"last": 0}, None, None, None, None]
    assert payloads_of_marks(warpglass, "unsupported") == expected
