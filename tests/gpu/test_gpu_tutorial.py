"""The tutorial's commands, as they are written."""

import os

import pytest

from support.paths import built
from support.tutorial import follow

pytestmark = [pytest.mark.gpu, pytest.mark.exclusive]


def test_its_commands_find_the_fault_and_prove_the_fix(warpglass):
    def record(words):
        result = warpglass(*words, env={"PATH": f"{built('examples/pairs').parent}:{os.environ['PATH']}"})
        assert result.status == 0, result.stderr

    follow(warpglass, record)
