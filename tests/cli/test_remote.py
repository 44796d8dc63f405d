"""`record --host` and `view SERVER:FILE`, against a real sshd."""

import os
import random
import shutil
import signal
import socket
from pathlib import Path

import pytest

from support.away import ECHO_WORDS, HOSTILE_NAME, HOSTILE_WORDS, names_in
from support.nvtx import NVTX_ONLY, only_message, program, range_counts, run_after, wait_until
from support.paths import built
from support.sshd import needs_sshd, running_sshd
from support.viewer import Server, needs_server

pytestmark = needs_sshd


@pytest.fixture(scope="module")
def shared_sshd(tmp_path_factory):
    with running_sshd(tmp_path_factory.mktemp("sshd")) as running:
        yield running


class Remote:
    def __init__(self, warpglass, sshd):
        self.warpglass, self.sshd = warpglass, sshd
        self.cache = sshd.home / ".cache" / "warpglass"

    def start(self, *command, options=(), where="", env=None):
        options = ["--host", self.sshd.destination + where, *NVTX_ONLY, *options]
        return self.warpglass.start("record", *options, "--", *command, env={**self.sshd.env, **(env or {})})

    def record(self, *command, **how):
        return self.start(*command, **how).wait()

    def puppet(self, **how):
        process = self.start(program("puppet"), **how)
        process.send("whole first")
        process.send("pid")
        process.expect("ok\n", 2)
        return process, int(process.stdout.split()[2])

    def runs(self):
        return list((self.cache / "runs").iterdir())

    def at_login(self, script):
        (self.sshd.home / "profile").write_text(script)


@pytest.fixture
def remote(warpglass, shared_sshd):
    """Warpglass has been copied to it."""
    remote = Remote(warpglass, shared_sshd)
    if not remote.cache.exists():
        assert remote.record("true", options=["-o", "/dev/null"]).status == 0
    yield remote
    remote.at_login("")
    for run in remote.runs():
        shutil.rmtree(run)


def test_the_report_comes_back_over_one_login(warpglass, remote):
    logins = remote.sshd.logins()
    result = remote.record(program("habits"), "fork_inside_range", options=["-o", "on-%h", "--tag", "a=b c"])
    assert (result.status, result.stdout, result.stderr) == (0, "", "")
    report = warpglass.report("on-server.wgr")
    assert range_counts(report) == {"parent": 1, "child": 1}
    assert report.rows("select key, value from tags") == [("a", "b c")]
    assert (names_in(warpglass.folder), remote.runs(), remote.sshd.logins()) == (["on-server.wgr"], [], logins + 1)


def test_first_runs_at_once_leave_one_whole_copy(warpglass, remote):
    folder = remote.sshd.home / HOSTILE_NAME
    env = {"WARPGLASS_REMOTE_DIR": f"~/{HOSTILE_NAME}"}
    results = [run.wait() for run in [remote.start(program("habits"), "leaf", env=env) for _ in range(3)]]
    assert [result.status for result in results] == [0, 0, 0]
    assert any("copying Warpglass" in result.stderr for result in results)
    assert [range_counts(warpglass.report(f"report{i}.wgr")) for i in (1, 2, 3)] == [{"leaf": 1}] * 3
    copy, _ = names_in(folder)
    for file in ("bin/warpglass", "lib/libwarpglass_collect.so"):
        assert (folder / copy / file).read_bytes() == built(file).read_bytes()
    assert remote.record(program("habits"), "leaf", env=env).stderr == ""


def test_a_copy_that_breaks_off_leaves_nothing(warpglass, remote):
    remote.at_login("ulimit -f 100")
    result = remote.record("true", env={"WARPGLASS_REMOTE_DIR": "full"})
    assert result.status == 2 and "make room there, or name another folder in WARPGLASS_REMOTE_DIR" in result.stderr
    assert names_in(remote.sshd.home / "full") == names_in(warpglass.folder) == []


def test_words_and_paths_stay_text(warpglass, remote):
    folder = remote.sshd.home / f"in {HOSTILE_NAME}"
    folder.mkdir()
    result = remote.record(*ECHO_WORDS, *HOSTILE_WORDS, options=["-o", HOSTILE_NAME], where=f":{folder.name}")
    assert (result.status, result.stdout) == (0, "|".join([*HOSTILE_WORDS, ""]))
    assert names_in(warpglass.folder) == [f"{HOSTILE_NAME}.wgr"]
    assert remote.record("pwd", where=f":{folder}").stdout == f"{folder}\n"
    assert not list(remote.sshd.home.rglob("hit"))


def test_any_bytes_arrive_as_they_were_given(remote):
    chance = random.Random(1)
    words = [bytes(chance.choices(range(1, 256), k=chance.randrange(12))) for _ in range(300)]
    result = remote.record("sh", "-c", 'printf "%s\\0" "$@" >words', "sh", *map(os.fsdecode, words), options=["-f"])
    assert result.status == 0 and (remote.sshd.home / "words").read_bytes().split(b"\0")[:-1] == words


@pytest.mark.parametrize("shell", ["dash", "tcsh", "zsh", "fish"])
def test_other_login_shells_and_their_chatter(warpglass, remote, shell):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    remote.at_login(f'printf welcome; exec {shell} -c "$SSH_ORIGINAL_COMMAND"')
    result = remote.record(*ECHO_WORDS, *HOSTILE_WORDS)
    assert (result.status, result.stdout) == (0, "welcome" + "|".join([*HOSTILE_WORDS, ""]))
    assert warpglass.report("report1.wgr").value("select exit_code from recordings") == 0


@pytest.mark.parametrize(("ending", "status"), [("exit 3", 3), ("exit 255", 255), ("kill -TERM $$", -signal.SIGTERM)])
def test_streams_and_status_are_the_programs(warpglass, remote, ending, status):
    process = remote.start("sh", "-c", f'cat; echo problem >&2; "$0" leaf; {ending}', program("habits"))
    process.send("~.\r\nline")
    result = process.wait()
    assert (result.status, result.stdout, result.stderr) == (status, "~.\r\nline\n", "problem\n")
    assert range_counts(warpglass.report("report1.wgr")) == {"leaf": 1}


def test_a_program_or_folder_that_is_not_there(warpglass, remote):
    result = remote.record("./absent")
    assert result.status == 127 and "cannot run ./absent" in only_message(result)
    result = remote.record("true", where=":absent $(touch x) '%s")
    assert result.status == 2 and "cannot enter the folder 'absent $(touch x) '%s'" in only_message(result)
    assert names_in(warpglass.folder) == remote.runs() == []


def test_each_signal_reaches_the_program_once(warpglass, remote):
    process = remote.start(program("habits"), "count_signals")
    process.expect("ready")
    process.signal_group(signal.SIGINT)
    process.expect("got 2")
    process.signal(signal.SIGTERM)
    process.expect("got 15")
    process.signal(signal.SIGUSR2)
    result = process.wait()
    assert (result.status, result.stdout, result.stderr) == (0, "ready\ngot 2\ngot 15\n", "")


def test_ctrl_c_brings_a_whole_report(warpglass, remote):
    process, _ = remote.puppet()
    process.signal_group(signal.SIGINT)
    assert process.wait(close_stdin=False).status == -signal.SIGINT
    assert warpglass.report("report1.wgr").rows("select name, signal from ranges, recordings") == [("first", 2)]


def test_each_window_comes_back(warpglass, remote):
    process = remote.start(program("puppet"), options=["--capture-range", "step", "-o", "run"])
    for count in range(1, 12):
        process.send("whole step")
        process.expect("ok\n", count)
    assert process.wait().status == 0
    starts = [
        warpglass.report(name).value("select start_ns from ranges") for name in ("run.wgr", "run.2.wgr", "run.11.wgr")
    ]
    assert starts == sorted(starts) and len(names_in(warpglass.folder)) == 11


@pytest.mark.parametrize("fault", ["no room here", "cut short"])
def test_a_report_that_cannot_be_brought_stays_there(warpglass, remote, fault):
    command = ["record", "--host", remote.sshd.destination, *NVTX_ONLY, program("habits"), "describe_self", "/dev/null"]
    setup = f"export WARPGLASS_SSH='{remote.sshd.env['WARPGLASS_SSH']}'"
    if fault == "cut short":
        remote.at_login(
            'case $SSH_ORIGINAL_COMMAND in *" send "*) eval "$SSH_ORIGINAL_COMMAND" | head -c 200; exit;; esac'
        )
    else:
        setup += "; trap '' XFSZ; ulimit -f 0"
    result = run_after(warpglass, setup, built("bin/warpglass"), *command)
    (run,) = remote.runs()
    assert result.status == 7 and f"It stays in {remote.sshd.destination}:{run};" in only_message(result)
    assert range_counts(warpglass.report(*run.glob("*.wgr"))) == {"described": 1}
    assert names_in(warpglass.folder) == []


def test_a_lost_connection_loses_no_report(warpglass, remote):
    process = remote.start(
        "sh", "-c", '"$0" leaf; echo ready; until test -e go; do sleep 0.05; done; rm go', program("habits")
    )
    process.expect("ready")
    (ssh,) = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    os.kill(int(ssh), signal.SIGKILL)
    wait_until(lambda: not process.is_running())
    (remote.sshd.home / "go").touch()
    result = process.wait()
    (run,) = remote.runs()
    assert result.status == 255 and "still running" in result.stderr and str(run) in result.stderr
    wait_until((run / "ended").exists)
    assert range_counts(warpglass.report(*run.glob("*.wgr"))) == {"leaf": 1}


@pytest.mark.parametrize(
    ("tool", "answer", "words"),
    [
        ("uname", "Linux riscv64", ["is Linux riscv64", "bundle for that machine"]),
        ("getconf", "glibc 2.9", ["has glibc 2.9", "needs 2."]),
    ],
)
def test_a_server_that_cannot_run_it(warpglass, remote, tool, answer, words):
    tools = remote.sshd.home / tool
    tools.mkdir()
    (tools / tool).write_text(f"#!/bin/sh\necho {answer}\n")
    (tools / tool).chmod(0o755)
    remote.at_login(f"PATH={tools}:$PATH")
    result = remote.record("touch", "ran")
    assert result.status == 2 and all(word in only_message(result) for word in words)
    assert not (remote.sshd.home / "ran").exists() and names_in(warpglass.folder) == []


def test_wrong_use_is_refused_before_logging_in(warpglass, remote):
    logins = remote.sshd.logins()
    (warpglass.folder / "taken.wgr").touch()
    assert "exists; replace it with -f" in only_message(remote.record("true", options=["-o", "taken"]))
    assert "--duration" in only_message(remote.record("true", options=["--duration", "0"]))
    for host in ("-oProxyCommand=touch", "", "a b", "$(touch hit)", "user@-x", "ssh://server"):
        result = warpglass("record", "--host", host, "true", env=remote.sshd.env)
        assert result.status == 2 and "is not a server" in only_message(result)
    assert remote.sshd.logins() == logins and names_in(warpglass.folder) == ["taken.wgr"]
    assert remote.record("true", options=["-o", "taken", "-f"]).status == 0
    assert warpglass.report("taken.wgr").value("select command from recordings") == "true"


def test_a_login_that_fails(warpglass, remote):
    result = remote.record(
        "true", env={"WARPGLASS_SSH": remote.sshd.env["WARPGLASS_SSH"] + " -o PubkeyAuthentication=no"}
    )
    assert result.status == 2 and "Permission denied" in result.stderr and "true` works" in result.stderr
    result = remote.record("true", env={"WARPGLASS_SSH": "absent-ssh"})
    assert result.status == 2 and "cannot run absent-ssh" in only_message(result)
    assert names_in(warpglass.folder) == []


def viewers(remote):
    def is_viewer(process):
        try:
            return (process / "exe").readlink().is_relative_to(remote.cache)
        except OSError:
            return False

    return [process for process in Path("/proc").glob("[0-9]*") if is_viewer(process)]


@needs_server
@pytest.mark.parametrize(("ending", "status"), [(signal.SIGINT, 0), (signal.SIGKILL, -9)])
def test_view_tunnels_and_leaves_no_viewer_behind(warpglass, remote, ending, status):
    name = f"-{HOSTILE_NAME}"
    warpglass.start_record(program("habits"), "leaf", options=["-f"], output=remote.sshd.home / name).wait()
    server = Server(warpglass, f"{remote.sshd.destination}:{name}.wgr", env=remote.sshd.env)
    assert server.get(server.url.path).status == 200 and server.get("/").status == 403
    assert "leaf" in str(server.answer("sql", sql="select name from ranges"))
    assert len(viewers(remote)) == 1
    server.process.signal_group(ending)
    result = server.process.wait()
    assert result.status == status and "ssh -N" not in result.stderr
    wait_until(lambda: not viewers(remote))


@needs_server
def test_view_says_what_is_wrong(warpglass, remote, tmp_path_factory):
    def refusal(*arguments, env=remote.sshd.env):
        result = warpglass("view", *arguments, env=env)
        assert (result.status, result.stdout) == (2, "")
        return result.stderr

    there = f"{remote.sshd.destination}:"
    warpglass.record("true")
    assert "absent.wgr" in refusal("--port", 0, there + "absent.wgr")
    assert "there is no job 2" in refusal("--port", 0, "--job", 2, f"{there}{warpglass.folder}/run.wgr")
    assert "all on one server" in refusal("run.wgr", there + "run.wgr")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "choose another with --port" in refusal("--port", taken.getsockname()[1], there + "run.wgr")
    with running_sshd(tmp_path_factory.mktemp("closed"), "AllowTcpForwarding no") as closed:
        env = {**closed.env, "WARPGLASS_REMOTE_DIR": remote.cache}
        assert "does not let ssh forward" in refusal("--port", 0, f"{there}{warpglass.folder}/run.wgr", env=env)


@needs_server
def test_a_file_here_may_have_a_colon(warpglass):
    warpglass.start_record("true", output="12:30").wait()
    server = Server(warpglass, "12:30.wgr", env={"WARPGLASS_SSH": "false"})
    assert server.get(server.url.path).status == 200
