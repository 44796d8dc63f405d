"""--trace torch on the CPU. WARPGLASS_TORCH_PYTHON names a Python that has PyTorch, if the tests' own has none."""

import importlib.util
import os
import sys
from pathlib import Path

import pytest

from support.nvtx import NVTX_ONLY
from support.stacks import marked_line, note_codes
from support.warpglass import Warpglass

NETWORK = Path(__file__).parent / "programs" / "network.py"
PYTHON = os.environ.get("WARPGLASS_TORCH_PYTHON") or (sys.executable if importlib.util.find_spec("torch") else None)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    if PYTHON is None:
        pytest.skip("needs the Python package torch, or WARPGLASS_TORCH_PYTHON")
    run = Warpglass(tmp_path_factory.mktemp("torch")).record(PYTHON, NETWORK, options=[*NVTX_ONLY, "--trace", "torch"])
    assert (run.status, run.stderr) == (0, "")
    assert float(run.stdout) != 0
    return run.report


def own_line(report, stack):
    return report.value(f"""
        with recursive up(id, steps) as (
          select {stack}, 0 union all select parent, steps + 1 from up join stacks using (id))
        select line from up join stacks using (id) join locations using (location)
        where file = '{NETWORK}' order by steps limit 1""")


def test_operators_have_shapes_modules_and_lines(report):
    products = report.query("select * from ranges where name = 'aten::addmm' order by start_ns")
    assert [(row["kind"], row["module"], row["shapes"], row["range_path"]) for row in products] == [
        ("operator", "Net.blocks.0", "f32[32], f32[8,16], f32[16,32]", "step/aten::linear"),
        ("operator", "Net.blocks.1", "f32[4], f32[8,32], f32[32,4]", "step/aten::linear"),
    ]
    lines = [marked_line(NETWORK, "first"), marked_line(NETWORK, "second")]
    assert [own_line(report, row["stack"]) for row in products] == lines
    assert report.value("select module from ranges where name = 'aten::relu'") == "Net.ReLU"
    assert report.value("select shapes from ranges where name = 'aten::neg'") == "bf16[1,2,3,4,5,300]"
    assert report.value("select count(*) from ranges where unfinished") == 0


def test_the_backward_pass_has_the_forward_passes_modules_and_lines(report):
    products = report.query("select module, stack from ranges where name = 'aten::mm' order by start_ns")
    first = ("Net.blocks.0", marked_line(NETWORK, "first"))
    second = ("Net.blocks.1", marked_line(NETWORK, "second"))
    assert [(row["module"], own_line(report, row["stack"])) for row in products] == [second, second, first]


def test_a_program_without_torch_is_left_alone(record):
    run = record(sys.executable, "-c", "import json, zlib; print(1)", options=["--trace", "torch"])
    assert (run.status, run.stdout) == (0, "1\n")
    assert "no_operators" in note_codes(run.report)
