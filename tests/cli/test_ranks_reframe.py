"""The ReFrame library and its ready checks."""

import pytest

from support.exports import TRAINING, cut_short
from support.paths import BUILD, WARPGLASS
from support.reframe import READY_CHECKS, figures_of, needs_reframe, run_reframe

pytestmark = needs_reframe

ON_STORED_REPORTS = """
import reframe as rfm
import reframe.utility.sanity as sn
import warpglass.reframe as wg

@rfm.simple_test
class Stored(rfm.RunOnlyRegressionTest):
    case = parameter(["whole", "cut", "renamed", "slower"])
    valid_systems = valid_prog_environs = ["*"]

    @run_before("run")
    def read(self):
        report = {cut!r} if self.case == "cut" else {whole!r}
        self.executable = f"{warpglass} stats {{report}} --report {{wg.REPORTS}} --format json > {{wg.STATS}}"
        self.perf_variables = wg.gpu_figures("HtoD")
        if self.case == "slower":
            self.reference = {{"*": {{"top_kernel": (1, None, 0.1, "%")}}}}

    @sanity_function
    def check(self):
        return sn.all([wg.assert_complete(), wg.kernel_share("no such name" if self.case == "renamed" else ".") > 0])
"""


def test_figures_are_those_of_stats_and_faults_fail(warpglass, tmp_path):
    text = ON_STORED_REPORTS.format(warpglass=WARPGLASS, whole=str(TRAINING), cut=str(cut_short(tmp_path)))
    (tmp_path / "stored.py").write_text(text)
    cases = {name.split("=")[1]: case for name, case in run_reframe(warpglass, "stored.py", "local").items()}
    assert {name: case["fail_phase"] for name, case in cases.items()} == {
        "whole": None,
        "cut": "sanity",
        "renamed": "sanity",
        "slower": "performance",
    }
    assert "cut short" in cases["cut"]["fail_reason"]
    assert "no such name" in cases["renamed"]["fail_reason"]

    report = warpglass.report(TRAINING)
    total = "(SELECT total(end_ns - start_ns) FROM {})".format
    gpu_ns = report.value(f"SELECT {total('kernels')} + {total('copies')} + {total('memsets')}")
    top_ns = report.value("SELECT sum(end_ns - start_ns) FROM kernels GROUP BY name ORDER BY 1 DESC LIMIT 1")
    upload_ns = report.value("SELECT sum(end_ns - start_ns) FROM copies WHERE direction = 'HtoD'")
    figures = figures_of(cases["whole"])
    assert figures["top_kernel"] == pytest.approx(100 * top_ns / gpu_ns)
    assert figures["copy_HtoD"] == pytest.approx(100 * upload_ns / gpu_ns)


@pytest.mark.skipif(not (BUILD / "examples/acc_jacobi").exists(), reason="needs a build with MPI and OpenACC")
def test_the_ready_checks_pass(warpglass):
    cases = run_reframe(warpglass, READY_CHECKS, "mpirun", "--name", "%ranks=2", "--exclude", "%gpu=True")
    assert {name: case["result"] for name, case in cases.items()} == {
        "Halo %ranks=2 %gpu=False": "pass",
        "Jacobi %ranks=2 %gpu=False": "pass",
    }, [case["fail_reason"] for case in cases.values()]
    halo, jacobi = map(figures_of, (cases[name] for name in sorted(cases)))
    assert (halo["messages"], halo["message_bytes"], halo["collectives"]) == (200, 200 * 4096, 2 * 51)
    assert 0 < halo["load_balance"] <= 100
    assert halo["peak_memory"] > 1e6
    assert jacobi["openacc_calls"] > 0
    assert 0 < jacobi["acc_compute"] < 100
