"""`warpglass view` and the HTML export without a browser: who is let in, SQL's limits, and the routes' figures."""

import json
import os
import random
import re
import signal
import statistics
import time
from pathlib import Path

import pytest

from support.exports import GOLDEN, TRAINING, cut_short, write_awkward_run
from support.paths import ROOT
from support.viewer import Server, embedded_replies, needs_server

pytestmark = needs_server

FIXTURES = ROOT / "tests" / "fixtures"
PAIRS = ROOT / "examples" / "pairs" / "h100"
FOREVER = "with recursive n(i) as (select 1 union all select i + 1 from n)"
NO_DESKTOP = {"DISPLAY": None, "WAYLAND_DISPLAY": None}


@pytest.fixture
def server(warpglass):
    return Server(warpglass, GOLDEN, env=NO_DESKTOP)


def listening_addresses(port):
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    own = [row[1].split(":")[0] for row in rows if row[3] == "0A" and int(row[1].split(":")[1], 16) == port]
    return [".".join(map(str, reversed(bytes.fromhex(address)))) for address in own]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_it_listens_on_loopback_prints_the_tunnel_and_ends_cleanly(server, number):
    port = server.url.port
    assert re.fullmatch(rf"http://127\.0\.0\.1:{port}/[0-9a-f]{{32}}/\n", server.process.stdout)
    assert listening_addresses(port) == ["127.0.0.1"]
    server.process.signal(number)
    result = server.process.wait()
    assert result.status == 0
    assert re.search(rf"ssh -N -L {port}:127\.0\.0\.1:{port} \S+$", result.stderr, re.MULTILINE)


def test_listen_chooses_the_address(warpglass):
    server = Server(warpglass, GOLDEN, "--listen", "127.0.0.2")
    assert listening_addresses(server.url.port) == ["127.0.0.2"]
    assert server.answer("session")["reports"][0]["name"] == "v1.wgr"


def test_two_viewers_share_neither_port_nor_token(warpglass):
    first, second = Server(warpglass, GOLDEN, port=()), Server(warpglass, GOLDEN, port=())
    assert first.url.port != second.url.port
    assert first.get(second.url.path).status == 403
    taken = warpglass("view", GOLDEN, "--port", first.url.port)
    assert taken.status == 2
    assert "choose another with --port" in taken.stderr


def test_nothing_is_served_without_the_token(server):
    token = server.url.path.strip("/")
    for path in ["/", "/api/session", "/index.html", f"/{token[:-1]}/", f"/{token}0/api/session", f"/?token={token}"]:
        response = server.get(path)
        assert (response.status, token in response.text) == (403, False), path


def test_nothing_is_served_but_the_viewer(server, tmp_path):
    (tmp_path / "notes.txt").write_text("private")
    for path in ["notes.txt", "../notes.txt", "%2e%2e/notes.txt", str(tmp_path / "notes.txt")]:
        assert server.get(server.url.path + path).status == 404
    assert "no route" in server.reply("../notes.txt")["error"]
    page = server.get(server.url.path)
    assert "default-src 'none'" in page.text
    assert page.headers["Referrer-Policy"] == "no-referrer"


def test_host_and_origin_are_checked(server):
    def status(**headers):
        return server.get(server.url.path + "api/session", **headers).status

    assert status(Host="localhost:9000", Origin="http://localhost:9000") == 200  # a tunnel from another port
    assert status(Host="[::1]:9000") == 200
    assert status(Host="other.example") == status(Host="localhost.example") == status(Host="") == 403
    for origin in ["http://other.example", "null", "http://127.0.0.1:1", ""]:
        assert status(Origin=origin) == 403, origin


def test_a_proxy_may_keep_its_name_and_its_prefix(warpglass):
    server = Server(warpglass, GOLDEN, "--allow-host", "https://Hub.example:8443/lab")
    path = f"/user/me/proxy/7420{server.url.path}"
    assert server.get(path + "api/session", Host="hub.example:8443", Origin="https://hub.example:8443").status == 200
    assert server.get(path + "api/session", Origin="https://hub.example").status == 200
    assert server.get(path, Host="other.example").status == 403
    assert server.get(path.rstrip("/")).headers["Location"] == server.url.path.lstrip("/")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "no report was given"),
        (["absent.wgr"], "absent.wgr"),
        ([GOLDEN, "--port", "70000"], "is not a port"),
        ([GOLDEN, "--listen", ""], "--listen needs an address"),
        ([GOLDEN, "--allow-host", "*"], "is not one host's name"),
        ([GOLDEN, "--sql-limit", "soon"], "is not a time"),
        ([GOLDEN, "--source-root", "absent"], "absent"),
    ],
)
def test_wrong_use_is_named(warpglass, arguments, cause):
    result = warpglass("view", *arguments)
    assert (result.status, result.stdout) == (2, "")
    assert cause in result.stderr


def test_every_route_answers_bad_parameters_with_words(server):
    for route in ["kernel", "kernel_durations", "kernel_caveats", "source", "flame", "diff", "sql", "sql_csv"]:
        for value in ["-1", "999999", "x", "", "1e999", "9" * 30]:
            parameters = dict.fromkeys(["index", "of", "before", "after", "sql"], value)
            assert server.reply(route, **parameters)["error"], (route, value)
    assert "only 1 are open" in server.reply("overview", report=1)["error"]


def test_sql_is_read_only(server, tmp_path):
    for sql in ["attach 'made.db' as other", "vacuum into 'made.db'", "delete from kernels", "create table t(a)"]:
        assert server.reply("sql", sql=sql)["error"], sql
    assert not (tmp_path / "made.db").exists()


def test_sql_stops_at_its_limits(warpglass):
    server = Server(warpglass, GOLDEN, "--sql-limit", "100ms")
    for endless in ["select count(*) from n", "select sum(length(hex(randomblob(4000000)))) from n"]:
        assert "stopped after 100 ms" in server.reply("sql", sql=f"{FOREVER} {endless}")["error"]


def test_sql_results_are_bounded_and_exact(server):
    rows = server.answer("sql", sql=f"{FOREVER} select i from n")
    assert (len(rows["rows"]), rows["whole"]) == (10_000, False)
    wide = ", ".join(f"zeroblob(15000000 + {i}) || 'x'" for i in range(30))
    assert "memory" in server.reply("sql", sql=f"select {wide}")["error"]
    assert "warpglass query" in server.reply("sql_csv", sql=f"{FOREVER} select printf('%900000d', i) from n")["error"]
    assert server.answer("sql", sql="select 9007199254740993, 0.5, null")["rows"] == [["9007199254740993", 0.5, None]]


def test_a_query_ends_when_its_client_leaves(server):
    def cpu_seconds_in_a_moment():
        def used():
            fields = Path(f"/proc/{server.process.pid}/stat").read_text().rsplit(")")[1].split()
            return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

        before = used()
        time.sleep(0.2)
        return used() - before

    connection = server.connect()
    connection.request("POST", server.url.path + "api/sql", f"sql={FOREVER} select count(*) from n".replace("+", "%2B"))
    assert any(cpu_seconds_in_a_moment() > 0.02 for _ in range(25))
    connection.close()
    assert any(cpu_seconds_in_a_moment() == 0 for _ in range(25))


def test_files_are_told_into_runs_in_the_order_given(warpglass, tmp_path):
    def names(*arguments):
        return [report["name"] for report in Server(warpglass, *arguments).answer("session")["reports"]]

    pair = [PAIRS / "spills-slow.wgr", PAIRS / "spills-fixed.wgr"]
    assert names(*pair) == ["spills-slow.wgr", "spills-fixed.wgr"]
    assert names(*reversed(pair)) == ["spills-fixed.wgr", "spills-slow.wgr"]
    assert names("--one-run", *pair) == ["spills-slow.wgr and 1 more"]
    assert len(names(write_awkward_run(tmp_path))) == 1  # two ranks


def test_missing_data_is_told(warpglass, tmp_path):
    (report,) = Server(warpglass, cut_short(tmp_path)).answer("session")["reports"]
    assert any(warning["incomplete"] for warning in report["warnings"])


def test_histograms_and_drift_hold_every_launch(warpglass, tmp_path):
    draw = random.Random(7)
    spreads = {"one": [0], "same": [4096] * 9, "short": range(40), "tail": [1000] * 99 + [10**9]}
    spreads |= {f"k{i}": [draw.randrange(10**i, 10 ** draw.randint(i + 1, 9)) for _ in range(200)] for i in range(8)}
    events = [
        {"ph": "X", "cat": "kernel", "name": name, "pid": 0, "tid": 7, "ts": draw.randrange(10**6), "dur": ns / 1000}
        | {"args": {"device": 0, "stream": 7}}
        for name, durations in spreads.items()
        for ns in durations
    ]
    (tmp_path / "trace.json").write_text(json.dumps({"schemaVersion": 1, "traceEvents": events}))
    server = Server(warpglass, "trace.json")
    classes = server.answer("kernels")["classes"]
    assert {one["name"] for one in classes} == set(spreads)
    for index, one in enumerate(classes):
        durations, found = spreads[one["name"]], server.answer("kernel_durations", index=index)
        bins = zip(found["edges"], found["edges"][1:], strict=False)
        assert found["counts"] == [sum(low <= ns < high for ns in durations) for low, high in bins]
        assert sum(found["counts"]) == sum(stretch[2] for stretch in found["drift"]) == len(durations)
        assert found["median_ns"] == statistics.median(durations)
        assert max(stretch[5] for stretch in found["drift"]) == found["max_ns"] == max(durations)


@pytest.mark.parametrize(
    ("file", "kind"),
    [("h100-train-stacks.wgr", "gpu_stacks"), ("h100-sites.wgr", "cpu_stacks"), ("h100-sites.wgr", "wait_stacks")],
)
def test_a_flame_graph_adds_up_whatever_frames_it_shows(warpglass, file, kind):
    total = sum(row["total_ns"] for row in warpglass.report(FIXTURES / file).stats(kind)[kind])
    server = Server(warpglass, FIXTURES / file)
    sizes = []
    for frames in ["all", "no_native", "own"]:
        boxes = server.answer("flame", of=kind, frames=frames)["boxes"]
        assert boxes[0][3] == sum(box[4] for box in boxes) == total > 0
        around = []
        for _, depth, left, width, _, _ in boxes:
            around[depth:] = [(left, left + width)]
            assert around[max(0, depth - 1)][0] <= left and left + width <= around[max(0, depth - 1)][1]
        sizes.append(len(boxes))
    assert sizes[0] > sizes[1] >= sizes[2]


def test_an_export_holds_what_the_server_answers(warpglass, tmp_path):
    files = [FIXTURES / "h100-saxpy-source.wgr", FIXTURES / "h100-saxpy-basic.wgr"]
    assert warpglass("export", *files, "--to", "html", "-o", "both.html").status == 0
    server = Server(warpglass, *files)
    shared = {"session", "overview", "advice", "kernels", "kernel", "kernel_durations", "source", "flame", "diff"}
    embedded = [one for one in embedded_replies(tmp_path / "both.html") if one[0] in shared]
    assert {route for route, _, _ in embedded} == shared
    for route, parameters, reply in embedded:
        assert reply == {"answer": server.answer(route, **parameters)}, route
    assert str(ROOT) not in json.dumps(embedded)


def test_an_export_never_replaces_one_of_its_runs(warpglass, tmp_path):
    (tmp_path / "second.wgr").write_bytes(GOLDEN.read_bytes())
    assert warpglass("export", TRAINING, "second.wgr", "--to", "html", "-f", "-o", "second.wgr").status == 2
    assert (tmp_path / "second.wgr").read_bytes() == GOLDEN.read_bytes()


def test_record_writes_html_and_keeps_the_exit_status(record, tmp_path):
    assert record("sh", "-c", "exit 3", options=["--html"]).status == 3
    replies = {route: reply for route, _, reply in embedded_replies(tmp_path / "run.html")}
    assert replies["session"]["answer"]["reports"][0]["name"] == "run.wgr"
    assert "exit 3" in json.dumps(replies["overview"])

    (tmp_path / "run-2.html").write_text("mine")
    second = record("sh", "-c", "exit 4", options=["--html"])
    assert (second.status, (tmp_path / "run-2.html").read_text()) == (4, "mine")
    assert "--html: " in second.stderr
