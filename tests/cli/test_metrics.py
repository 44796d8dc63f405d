"""`warpglass metrics`, which needs CUPTI but no GPU."""

import json
import re

import pytest

from support.paths import ROOT

NO_CUPTI = {"WARPGLASS_CUPTI": "/no/such/libcupti.so"}


@pytest.fixture
def metrics(warpglass):
    if warpglass("metrics", "--chip", "GH100", "^dram__bytes$").status != 0:
        pytest.skip("no CUPTI with a host API was found")

    def run(*arguments):
        result = warpglass("metrics", *arguments, "--format", "json")
        assert result.status == 0, result.stderr
        return {row["name"]: row for row in json.loads(result.stdout)}

    return run


def test_lists_a_chips_counters_with_unit_and_meaning(metrics):
    found = metrics("--chip", "gh100")
    assert len(found) > 3000
    assert found["dram__bytes_read"]["unit"] == "byte"
    assert "read from DRAM" in found["dram__bytes_read"]["meaning"]
    assert found["achieved_occupancy"]["meaning"] == "sm__warps_active.avg.pct_of_peak_sustained_active / 100"
    assert found["flop_count_sp_special"]["available"] == 0


def test_a_pattern_finds_names_and_meanings_in_any_case(metrics):
    assert "l1tex__data_bank_conflicts_pipe_lsu" in metrics("--chip", "TU102", "Bank Conflicts")
    assert "dram_read_throughput" in metrics("--chip", "GA100", "dram__bytes_read.sum")


def test_what_a_chip_lacks_is_unavailable(metrics):
    assert metrics("--chip", "GB10B", "^dram_read_bytes$")["dram_read_bytes"]["available"] == 0


@pytest.mark.usefixtures("metrics")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--chip", "H100"], "GH100"),
        (["--chip", "GH100", "dram__byte_read"], "did you mean dram__bytes_read"),
        (["--chip", "GH100", "("], "PATTERN"),
        (["--device", "99"], "--chip GH100"),
        (["--chip", "GH100", "--device", "0"], "not both"),
    ],
)
def test_wrong_use_names_the_fix(warpglass, arguments, message):
    result = warpglass("metrics", *arguments)
    assert (result.status, result.stdout) == (2, "")
    assert message in result.stderr


def test_the_manual_has_the_sections_and_a_working_example(metrics, tmp_path):
    manual = (ROOT / "docs/metrics.md").read_text()
    (tmp_path / "l2.toml").write_text(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
    sections = metrics("--chip", "GH100", "--section-file", "l2.toml")
    assert sections.pop("l2_traffic")["passes"] == 1
    documented = dict(re.findall(r"^\| `(\w+)` \| (basic|sol|full) \|", manual, re.MULTILINE))
    assert documented == {name: row["sets"].partition(",")[0] for name, row in sections.items()}


def test_without_cupti_only_sections_can_be_listed(warpglass):
    assert "roofline" in warpglass("metrics", "--list-sections", env=NO_CUPTI).stdout
    result = warpglass("metrics", env=NO_CUPTI)
    assert result.status == 2
    assert "CUPTI" in result.stderr
