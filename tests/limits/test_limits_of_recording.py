"""At each limit of docs/limits.md the collector keeps all; one past it, it cuts and counts."""

import pytest
from capped import NAME, capped

from standin.replay import needs_standin, toy
from support.nvtx import NVTX_ONLY, program


def record(warpglass, *command):
    assert capped(warpglass, "record", *NVTX_ONLY, "-o", "run", "--", *command).status == 0
    return warpglass.report()


def notes(report):
    return report.rows("SELECT code, lost FROM notes")


@pytest.mark.parametrize("more", [0, 1])
def test_the_name_of_a_range_or_mark(warpglass, tmp_path, more):
    (tmp_path / "names").write_bytes(b"x" * (NAME + more) + b"\0")
    report = record(warpglass, program("annotations"), "names_from_file", "names")
    assert report.rows("SELECT length(r.name) AS a, length(m.name) FROM ranges r, marks m") == [(NAME, NAME)]
    assert [code for code, _ in notes(report)] == ["name_truncated"] * more


@needs_standin
@pytest.mark.parametrize("more", [0, 1])
def test_the_name_of_a_kernel(warpglass, more):
    report = toy(warpglass, "x" * (NAME + more) + "=2", ["-q"]).report
    assert report.column("SELECT length(name) FROM kernels") == [NAME, NAME]
    assert [code for code, _ in notes(report)] == ["name_truncated"] * more


@pytest.mark.parametrize("more", [0, 1])
def test_the_depth_of_ranges(warpglass, more):
    report = record(warpglass, program("annotations"), "deep", 1000 + more)
    assert report.rows("SELECT count(*), max(depth), sum(unfinished) FROM ranges") == [(1001, 999, 0)]
    assert notes(report) == [("ranges_too_deep", 1)] * more


@pytest.mark.parametrize("threads", [2000, 2100])
def test_live_threads(warpglass, threads):
    report = record(warpglass, program("annotations"), "crowd", threads)
    lost = report.value("SELECT coalesce(sum(lost), 0) FROM notes")
    assert report.value("SELECT count(*) FROM marks") + lost == threads
    assert (lost > 0) == (threads > 2000)
