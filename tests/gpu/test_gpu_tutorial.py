"""The tutorial's commands, as they are written."""

import os

import pytest

from support.paths import built
from support.tutorial import blocks, follow

pytestmark = [pytest.mark.gpu, pytest.mark.exclusive]


def test_its_commands_find_the_fault_and_prove_the_fix(warpglass):
    def on_gpu(words):
        result = warpglass(*words, env={"PATH": f"{built('examples/pairs').parent}:{os.environ['PATH']}"})
        assert result.status == 0, result.stderr
        assert words[0] != "check" or blocks("text")[0] in result.stderr

    follow(warpglass, on_gpu)
