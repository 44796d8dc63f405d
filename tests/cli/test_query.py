"""`warpglass query` as its users meet it."""

import csv
import io
import json
import os
import pty
import re
import select
import subprocess

import pytest

from support.paths import ROOT, built
from support.process import TIMEOUT_S

LAUNCHES = 3000
EXAMPLES = re.findall(r"```sql\n(.*?)```", (ROOT / "docs" / "query.md").read_text(), re.DOTALL)


def make_report(warpglass, name, *options):
    result = warpglass.start_program(built("bench/make_report"), "--launches", LAUNCHES, *options, name).wait()
    assert result.status == 0


@pytest.fixture
def report(warpglass):
    make_report(warpglass, "run.wgr")
    return warpglass.report()


@pytest.mark.parametrize("sql", EXAMPLES, ids=range(len(EXAMPLES)))
def test_documented_example_gives_rows(report, sql):
    rows = report.rows(sql)
    assert rows
    assert None not in rows[0]


def test_formats_hold_the_same_values(warpglass, report):
    sql = "SELECT count(*) AS n, 'a,\"b\"' AS text, NULL AS missing, 0.5 AS real FROM kernels"
    assert report.query(sql) == [{"n": LAUNCHES, "text": 'a,"b"', "missing": None, "real": 0.5}]
    table = list(csv.reader(io.StringIO(warpglass("query", "--format", "csv", report.path, sql).stdout)))
    assert table == [["n", "text", "missing", "real"], [str(LAUNCHES), 'a,"b"', "", "0.5"]]
    assert warpglass("query", report.path, sql).stdout.splitlines()[1].split()[:2] == [str(LAUNCHES), 'a,"b"']


def test_repeated_column_names_lose_nothing_in_json(report):
    assert report.rows('SELECT 1 AS a, 2 AS a, 3 AS "a:1"') == [(1, 2, 3)]


def test_no_rows_is_an_empty_array(report):
    assert report.query("SELECT * FROM kernels WHERE start_ns < 0") == []


def test_terminal_escapes_stay_text(warpglass, report):
    assert "\\x1b[2J" in warpglass("query", report.path, "SELECT char(27) || '[2J'").stdout


def test_several_files_are_one_run(warpglass, report):
    make_report(warpglass, "other.wgr", "--seed", 2)
    sql = "SELECT count(*) FROM kernels JOIN api_calls USING (process, correlation) GROUP BY process"
    assert warpglass.report(report.path, "other.wgr").column(sql) == [LAUNCHES, LAUNCHES]


def test_a_cut_report_gives_rows_and_a_warning(warpglass, report):
    report.path.write_bytes(report.path.read_bytes()[:-1])
    result = warpglass("query", report.path, "SELECT count(*) AS n FROM kernels", "--format", "json")
    assert (result.status, json.loads(result.stdout)) == (0, [{"n": LAUNCHES}])
    assert "cut short" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run.wgr"], "then the SQL"),
        (["SELECT 1", "run.wgr"], "then the SQL"),
        (["gone.wgr", "SELECT 1"], "gone.wgr"),
        (["run.wgr", "SELECT nmae FROM kernels"], "kernels has: id, start_ns"),
        (["run.wgr", "DELETE FROM kernels"], "read-only"),
        (["run.wgr", "SELECT 1", "--format", "xml"], "xml"),
    ],
)
@pytest.mark.usefixtures("report")
def test_wrong_use_exits_with_2_and_prints_no_data(warpglass, arguments, message):
    result = warpglass("query", *arguments)
    assert (result.status, result.stdout) == (2, "")
    assert message in result.stderr


def test_help_lists_the_tables(warpglass):
    assert "api_calls" in warpglass("query", "--help").stdout


def test_sql_comes_from_standard_input(warpglass, report):
    query = warpglass.start("query", "--format", "json", report.path, "-")
    query.send("-- a comment\nSELECT count(*) AS n\nFROM kernels;")
    assert json.loads(query.wait().stdout) == [{"n": LAUNCHES}]
    binary = warpglass.start("query", report.path, "-")
    binary.send("SELECT 1\0 WHERE 0")
    assert binary.wait().status == 2


def test_long_work_shows_progress_on_a_terminal(report):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    screen, terminal = pty.openpty()
    with subprocess.Popen([built("bin/warpglass"), "query", report.path, endless], stderr=terminal) as query:
        shown = os.read(screen, 100) if select.select([screen], [], [], TIMEOUT_S)[0] else b""
        query.kill()
    os.close(screen)
    os.close(terminal)
    assert b"Working for" in shown
