"""Runs the commands of docs/tutorial.md, and knows what they must show."""

import re
import shlex
from collections.abc import Callable

from support.paths import ROOT
from support.process import Result
from support.warpglass import Warpglass


def blocks(language: str) -> list[str]:
    """The tutorial's code blocks in that language."""
    found = re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / "docs" / "tutorial.md").read_text(), re.DOTALL | re.MULTILINE)
    return [text for named, text in found if named == language]


def follow(warpglass: Warpglass, on_gpu: Callable[[list[str]], None]) -> dict[str, Result]:
    """Gives the result of each command by its name. `on_gpu` gets the words of those that need a GPU."""
    (warpglass.folder / "limits.toml").write_text(blocks("toml")[0])
    results = {}
    for line in "".join(blocks("sh")).splitlines():
        program, *words = shlex.split(line)
        assert program == "warpglass"
        if words[0] in ("check", "record"):
            on_gpu(words)
        else:
            results[words[0]] = warpglass(*words)

    assert {name: result.status for name, result in results.items()} == {"stats": 0, "advise": 0, "diff": 0, "gate": 1}
    assert "\n1. Copies of pageable memory" in results["advise"].stdout
    assert re.search(r"HtoD .* faster\s+from pageable → pinned", results["diff"].stdout)
    assert "<failure" in (warpglass.folder / "gate.xml").read_text()
    return results
