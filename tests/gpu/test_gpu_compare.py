"""`diff` on fresh recordings of a program whose versions differ in one known way."""

import pytest

from support.compare import assert_planted_slowdown_is_found, changed, diff
from support.paths import built

pytestmark = [pytest.mark.gpu, pytest.mark.exclusive]


def test_runs_agree_and_a_planted_slowdown_is_found(warpglass):
    versions = ["plain", "slower"] * 4
    paths = [warpglass.record(built("tests/programs/compared"), version).report.path for version in versions]
    plain, slower = paths[::2], paths[1::2]

    assert changed(diff(warpglass, plain[1], plain[2]), "kernels") == {}
    assert_planted_slowdown_is_found(diff(warpglass, plain[1], slower[1]))
    assert_planted_slowdown_is_found(diff(warpglass, *plain, "vs", *slower))
