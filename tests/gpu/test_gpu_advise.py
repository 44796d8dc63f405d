"""Advice on fresh recordings. tests/cli/test_advise.py checks every pair on stored ones."""

import json

import pytest

from support.paths import built

pytestmark = [pytest.mark.gpu, pytest.mark.exclusive]


@pytest.mark.parametrize(
    ("pair", "title"),
    [
        ("needless_sync", "Needless synchronisation"),
        ("default_stream", "The default stream serialises the others"),
        ("small_grid", "Too small a grid"),
    ],
)
def test_the_summary_puts_the_planted_fault_first_and_the_fix_removes_it(record, warpglass, pair, title):
    slow, fixed = (record(built("examples/pairs"), pair, version) for version in ("slow", "fixed"))
    assert (slow.status, fixed.status) == (0, 0)
    assert f"1. {title}: would save ~" in slow.stderr
    findings = json.loads(warpglass("advise", fixed.report.path, "--format", "json").stdout)["findings"]
    assert pair not in [row["finding"] for row in findings]
