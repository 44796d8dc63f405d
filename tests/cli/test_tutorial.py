"""The tutorial, with recordings from an H100 in place of its `record` commands."""

import shutil

from support.paths import ROOT
from support.tutorial import blocks, follow


def test_its_commands_print_what_it_shows(warpglass, tmp_path):
    def copy_recording(words):
        if words[0] == "check":
            return
        *_, output, _, _, pair, version = words
        shutil.copy(ROOT / "examples" / "pairs" / "h100" / f"{pair}-{version}.wgr", tmp_path / f"{output}.wgr")

    for result, shown in zip(follow(warpglass, copy_recording).values(), blocks("text")[1:], strict=True):
        printed = " ".join(result.stdout.split())
        for line in shown.splitlines():
            assert " ".join(line.split()) in printed, "docs/tutorial.md is stale"
