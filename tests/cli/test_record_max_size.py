"""`record --max-size`: the report stays under the size, and every reader says that its start is gone."""

import signal

import pytest

from support.mpi import OPEN_MPI, environment, recorder, remote_shell
from support.nvtx import NVTX_ONLY, Puppet, only_message, program, range_counts, record_cleanly, record_nvtx, wait_until

LIMIT = 1_000_000
SMALL = ("--max-size", "1MB")
MANY = 3_000_000  # ranges, which take several times the limit


def warnings_of(report):
    return {warning["code"]: warning for warning in report.stats("overview").get("warnings", [])}


def accounted_for(report):
    return report.value("SELECT (SELECT count(*) FROM ranges) + sum(lost) FROM notes WHERE code = 'oldest_dropped'")


def burst_until_dropped(warpglass, puppet):
    """Returns how many ranges that took."""
    bursts = []

    def has_dropped():
        bursts.append(puppet.do("burst 200000"))
        return "--max-size" in warpglass("query", "run.wgr.partial", "SELECT 1").stderr

    wait_until(has_dropped)
    return 200_000 * len(bursts)


def test_the_newest_data_is_kept_and_every_reader_says_so(warpglass, tmp_path):
    puppet = Puppet(warpglass, *SMALL)
    puppet.do("push outer", "whole first")
    bursts = burst_until_dropped(warpglass, puppet)
    assert warpglass("record", "-f", "-o", "run", "--", "true").status == 2  # the copy is locked too
    puppet.do("whole last", "pop")
    assert "oldest data was dropped" in only_message(puppet.finish())

    report = warpglass.report()
    assert [file.name for file in tmp_path.iterdir()] == ["run.wgr"]
    assert report.path.stat().st_size <= LIMIT
    assert range_counts(report).keys() == {"outer", "burst", "last"}
    assert accounted_for(report) == bursts + 3
    assert report.value("SELECT max(id) - min(id) + 1 - count(*) FROM ranges WHERE name <> 'outer'") == 0
    assert report.rows("SELECT start_ns, end_ns FROM windows") == report.rows("SELECT start_ns, end_ns FROM recordings")
    assert report.stats("overview")["overview"][0]["incomplete"]

    assert warpglass("export", "run.wgr", "--to", "wgr", "-o", "copy.wgr").status == 0
    for command in (["stats"], ["advise"], ["diff", "run.wgr"]):
        assert "not for the whole run. It now starts at" in warpglass(*command, "copy.wgr").stderr
    (tmp_path / "rules.toml").write_text('[[rule]]\nmeasure = "wall"\nmax = "1h"\n')
    gate = warpglass("gate", "run.wgr", "rules.toml")
    assert gate.status == 2 and "data is missing" in gate.stderr


def test_a_report_that_fits_is_whole(warpglass):
    report = record_cleanly(warpglass, program("annotations"), "tight_loop", 1000, options=SMALL)
    assert range_counts(report) == {"step": 1000}


def test_a_killed_recording_opens(warpglass, tmp_path):
    puppet = Puppet(warpglass, *SMALL)
    burst_until_dropped(warpglass, puppet)
    puppet.record.signal_group(signal.SIGKILL)
    puppet.finish()
    assert warnings_of(warpglass.report()).keys() == {"cut_short", "oldest_dropped"}
    assert (tmp_path / "run.wgr.partial").stat().st_size <= LIMIT
    (tmp_path / "run.wgr.partial.shorter").touch()
    assert warpglass("record", "-f", "-o", "run", "--", "true").status == 0
    assert [file.name for file in tmp_path.iterdir()] == ["run.wgr"]


def test_each_window_has_the_size_to_itself(warpglass):
    puppet = Puppet(warpglass, "--paused", *SMALL)
    puppet.start()
    bursts = burst_until_dropped(warpglass, puppet)
    first = puppet.stop()
    puppet.start()
    puppet.do("burst 10")
    second = puppet.stop()
    assert (first.path.stat().st_size <= LIMIT, accounted_for(first)) == (True, bursts)
    assert first.value("SELECT start_ns FROM windows") == first.value("SELECT start_ns FROM recordings")
    assert (warnings_of(second), range_counts(second)) == ({}, {"burst": 10})


def test_the_turns_of_duty_go_with_their_events(warpglass):
    puppet = Puppet(warpglass, "--duty-percent", "90", *SMALL)
    burst_until_dropped(warpglass, puppet)
    assert puppet.finish().status == 0
    report = warpglass.report()
    assert report.path.stat().st_size <= LIMIT
    assert report.value("SELECT min(start_ns) FROM windows") >= report.value("SELECT start_ns FROM recordings")
    inside = "SELECT count(*) FROM windows w JOIN ranges r ON r.start_ns <= w.end_ns AND r.end_ns >= w.start_ns"
    assert report.value(inside) >= report.value("SELECT count(*) FROM ranges") > 0


@pytest.mark.parametrize("output", ["run", "run%q{RANK}"])
def test_ranks(warpglass, tmp_path, output):
    def start(rank):
        place = {"RANK": str(rank), "WORLD_SIZE": "2", "TORCHELASTIC_RUN_ID": "none", "MASTER_PORT": "7"}
        return warpglass.start_program(*recorder(*NVTX_ONLY, *SMALL, output=output), program("puppet"), env=place)

    busy, quiet = start(0), start(1)
    for count, (rank, order) in enumerate([(quiet, "whole early"), (busy, f"heavy {MANY}"), (quiet, "whole late")]):
        rank.send(order)
        rank.expect("ok", 1 + count // 2)
    assert [rank.wait().status for rank in (busy, quiet)] == [0, 0]
    report = warpglass.report(".")
    assert all(file.stat().st_size <= LIMIT for file in tmp_path.iterdir())
    assert accounted_for(report) == MANY + 2
    if output == "run":
        assert (warnings_of(report).keys(), range_counts(report).keys()) == ({"oldest_dropped"}, {"burst", "late"})
    else:
        assert warnings_of(report).keys() == {"oldest_dropped", "uneven_starts"}


def test_names_that_never_repeat(warpglass):
    report = record_nvtx(warpglass, program("annotations"), "distinct_names", 1_000_000, options=SMALL).report
    assert report.path.stat().st_size <= LIMIT
    assert accounted_for(report) == 1_000_000


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        (["--max-size", "999999"], "1MB or more"),
        (["--max-size", "big"], "is not a size"),
        ([*SMALL, "-o", "/dev/null"], "regular file"),
        ([*SMALL, "--counters"], "--duration"),
        ([*SMALL, "--source"], "--duration"),
    ],
)
def test_wrong_use(warpglass, options, fix):
    result = warpglass("record", *options, "--", "echo", "ran")
    assert (result.status, result.stdout) == (2, "")
    assert fix in only_message(result)


@pytest.mark.parametrize("around", [False, True], ids=["under_mpirun", "around_other_hosts"])
def test_an_mpi_job(warpglass, tmp_path, around):
    options, halo = ["--trace", "mpi,nvtx", "-q", *SMALL], [OPEN_MPI.example(), "--size", 8, "--steps", 30_000]
    if around:
        launcher = OPEN_MPI.launcher(2, hosts="localhost,127.0.0.2")
        launcher += ["--mca", "plm_rsh_agent", remote_shell(tmp_path)]
        launcher += ["--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo"]
        recording = warpglass.record(*launcher, *halo, options=options, env=environment())
    else:
        recording = OPEN_MPI.record(warpglass, 2, *halo, options=options)
    report = recording.report
    assert (recording.status, report.path.stat().st_size <= LIMIT) == (0, True)
    assert warnings_of(report).keys() - {"messages_unmatched"} == {"oldest_dropped"}
    first, second = report.column("SELECT count(*) FROM ranges WHERE name = 'step' GROUP BY process")
    assert abs(first - second) < 0.05 * first
    assert report.stats("efficiency")["efficiency"][0]["ranks"] == 2
