"""The command line of `record`: where the report goes, and what is refused."""

import os
import socket

import pytest

from support.nvtx import NVTX_ONLY, Puppet, only_message, program, range_counts, record_cleanly


@pytest.fixture
def record_leaf(warpglass):
    return lambda *options, env=None: warpglass(
        "record", *NVTX_ONLY, *options, "--", program("habits"), "leaf", env=env
    )


def files_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_default_name_takes_the_first_free_number(record_leaf, tmp_path):
    (tmp_path / "report2.wgr").write_text("mine")
    assert [record_leaf().status, record_leaf("-f").status] == [0, 0]
    assert files_in(tmp_path) == ["report1.wgr", "report2.wgr", "report3.wgr"]
    assert (tmp_path / "report2.wgr").read_text() == "mine"


def test_placeholders(warpglass, record_leaf, tmp_path):
    record_leaf("-o", "%h_%p_%q{JOB}_%i_%%.wgr", env={"JOB": "%p"})
    (name,) = files_in(tmp_path)
    pid = warpglass.report(name).value("SELECT pid FROM processes")
    assert name == f"{socket.gethostname()}_{pid}_%p_1_%.wgr"


def test_nothing_is_overwritten_without_force(warpglass, record_leaf, tmp_path):
    (tmp_path / "run.wgr").write_text("mine")
    refused = record_leaf("-o", "run")
    assert refused.status == 2 and "-f" in only_message(refused)
    assert warpglass("record", "-f", "-o", "run", "--", "./absent").status == 127
    assert (tmp_path / "run.wgr").read_text() == "mine"
    assert record_leaf("-o", "run", "-f").status == 0
    assert range_counts(warpglass.report()) == {"leaf": 1}
    assert files_in(tmp_path) == ["run.wgr"]


@pytest.mark.parametrize("force", [[], ["-f"]])
def test_name_that_is_being_written_is_refused(warpglass, record_leaf, force):
    puppet = Puppet(warpglass)
    puppet.do("whole first")
    refused = record_leaf("-o", "run", *force)
    assert refused.status == 2 and "another recording" in only_message(refused)
    puppet.finish()
    assert range_counts(warpglass.report()) == {"first": 1}


@pytest.mark.parametrize(("name", "winners"), [("run", 1), ("run%i", 6)])
def test_ranks_given_one_name_overwrite_nothing(warpglass, tmp_path, name, winners):
    ranks = [warpglass.start_record(program("habits"), "leaf", output=name) for _ in range(6)]
    assert sorted(rank.wait().status for rank in ranks) == [0] * winners + [2] * (6 - winners)
    assert [range_counts(warpglass.report(file)) for file in files_in(tmp_path)] == [{"leaf": 1}] * winners


def test_file_that_appears_meanwhile_is_kept(warpglass, tmp_path):
    puppet = Puppet(warpglass)
    puppet.do("whole kept")
    (tmp_path / "run.wgr").write_text("mine")
    assert "run.wgr.partial" in only_message(puppet.finish())
    assert (tmp_path / "run.wgr").read_text() == "mine"
    assert range_counts(warpglass.report("run.wgr.partial")) == {"kept": 1}


def test_tags_and_facts(warpglass):
    tags = ["--tag", "lr=0.1", "--tag", "note=a=b, [c]", "--tag", "empty=", "--tag", "lr=0.2"]
    report = record_cleanly(warpglass, program("habits"), "leaf", options=tags)
    assert dict(report.rows("SELECT key, value FROM tags")) == {"lr": "0.2", "note": "a=b, [c]", "empty": ""}
    assert report.rows("SELECT host, sources, exit_code FROM recordings") == [(socket.gethostname(), "nvtx", 0)]
    assert report.rows("SELECT * FROM windows") == []


def test_summary_goes_to_standard_error(record):
    recording = record(program("habits"), "leaf")
    assert recording.stdout == ""
    assert "leaf" in recording.stderr and "warpglass stats run.wgr" in recording.stderr


def test_tracing_cuda_alone_leaves_nvtx_off(record):
    assert range_counts(record(program("habits"), "leaf", options=["--trace", "cuda"]).report) == {}


@pytest.mark.parametrize(("name", "status"), [("absent-program", 127), ("./text", 126), (".", 126)])
def test_program_that_cannot_run_leaves_no_report(warpglass, tmp_path, name, status):
    (tmp_path / "text").write_text("")
    result = warpglass("record", "--", name, env={"PATH": os.defpath})
    assert result.status == status and name in only_message(result)
    assert ("put it on PATH" in result.stderr) == (status == 127)
    assert files_in(tmp_path) == ["text"]


@pytest.mark.parametrize(
    ("options", "mentions"),
    [
        ("-o absent/run", "absent/run"),
        ("-o /proc/run", "/proc/run"),
        ("--first --second", "warpglass: not expected: --first --second; see"),
        ("-o ./", "file name"),
        ("-o run%x", "%x"),
        ("-o run%", "placeholder"),
        ("-o %q{WARPGLASS_UNSET}", "WARPGLASS_UNSET"),
        ("-o %qX", "%q{"),
        ("--tag novalue", "KEY=VALUE"),
        ("--tag =value", "KEY=VALUE"),
        ("--trace gpu", "gpu"),
        ("--trace cuda,", "source"),
        ("--graphs some", "some"),
        ("--delay soon", "--delay"),
        ("--delay=-1s", "--delay"),
        ("--duration 0", "--duration"),
        ("--sample-interval 1us", "1ms"),
        ("--duty-percent 100", "percentage"),
        ("--duty-percent nan", "percentage"),
        ("--paused --delay 1s", "give one"),
        ("--max-windows 2", "--capture-range"),
        ("--capture-range step --max-windows 0", "at least 1"),
        ("--capture-range step --duration 1s", "--duration"),
        ("--capture-range step --trace cuda", "nvtx"),
        ("--capture-api --trace nvtx", "cuda"),
        ("--session a/b", "letters"),
        ("--no-such-option", "--no-such-option"),
    ],
)
def test_bad_options_are_refused_before_the_program_starts(warpglass, tmp_path, options, mentions):
    result = warpglass("record", *options.split(), "--", "touch", "started")
    assert result.status == 2 and mentions in only_message(result)
    assert files_in(tmp_path) == []


def test_program_is_required(warpglass):
    result = warpglass("record")
    assert result.status == 2 and "no program" in only_message(result)
