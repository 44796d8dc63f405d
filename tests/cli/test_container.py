"""`container`, by --dry-run and with a stand-in for the engine. test_container_engines.py has the real ones."""

import json
import os
import shlex
import signal
import sys
from pathlib import Path

import pytest

from support.away import ECHO_WORDS, HOSTILE_NAME, HOSTILE_WORDS, names_in
from support.nvtx import NVTX_ONLY, only_message, program, range_counts, run_after, wait_until
from support.paths import BUILD, built
from support.sanitizers import not_sanitized

FAR = "/.warpglass/bin/warpglass"
RECORD = "far-side record /.warpglass-reports"
IMAGE = {"Env": ["Cmd=[x]"], "Cmd": ["default"], "Entrypoint": ["entry", "a b<"], "Labels": {"Cmd": ["no"]}}


@pytest.fixture(scope="module")
def docker(tmp_path_factory):
    path = tmp_path_factory.mktemp("engine") / "docker"
    path.write_text(f"#!{sys.executable}\n{(Path(__file__).parent / 'programs' / 'engine.py').read_text()}")
    path.chmod(0o755)
    (path.parent / "podman").symlink_to(path)
    return path


def image(**config):
    return {"IMAGE": json.dumps(config).replace("<", "\\u003c")}


@pytest.fixture
def dry_run(warpglass, docker):
    """The command's words, and apart from them the mounts that were added, by their targets."""

    def run(line, options="", env=None):
        env = {"PATH": docker.parent, **image(**IMAGE), **(env or {})}
        result = warpglass("container", "--dry-run", *shlex.split(options), "--", *shlex.split(line), env=env)
        assert result.status == 0, result.stderr
        words, mounts = [], {}
        for word in shlex.split(result.stdout):
            if words and words[-1] in ("--volume", "--bind") and word.startswith("/"):
                source, target, *mode = word.split(":")
                mounts[target] = (source, *mode)
                words.pop()
            else:
                words.append(word)
        return shlex.join(words), mounts

    return run


@pytest.mark.parametrize(
    ("given", "engine", "inside"),
    [
        ("docker run image", "docker run", "entry 'a b<' default"),
        ("docker run --rm -it --gpus all image x -y", "docker run --rm -it --gpus all", "entry 'a b<' x -y"),
        (
            "docker run -ite A=B -v a:b -p80 -w=/ --rm=false -- image x",
            "docker run -ite A=B -v a:b -p80 -w=/ --rm=false",
            "entry 'a b<' x",
        ),
        ("docker run --name run --entrypoint sh -e --rm image", "docker run --name run -e --rm", "sh"),
        ("docker run --entrypoint= image x", "docker run", "x"),
        ("docker run image --entrypoint x", "docker run", "entry 'a b<' --entrypoint x"),
        ("""podman run --entrypoint '["a", "b"]' image c""", "podman run", "a b c"),
        (
            "sudo -E docker -D --context run container run --entrypoint a image",
            "sudo -E docker -D --context run container run",
            "a",
        ),
        ("podman --runtime runc run --rootfs image x", "podman --runtime runc run --rootfs", "x"),
    ],
)
def test_the_program_is_what_the_engine_would_have_run(dry_run, given, engine, inside):
    assert dry_run(given)[0] == f"{engine} --entrypoint {FAR} image {RECORD} -- {inside}"


@pytest.mark.parametrize(
    ("given", "engine", "inside"),
    [
        ("apptainer exec --nv -ce -B a:b --env A=B x.sif x -y", "apptainer exec --nv -ce -B a:b --env A=B", "x -y"),
        (
            "singularity -d -c own.conf run -c x.sif a",
            "singularity -d -c own.conf exec -c",
            "/.singularity.d/runscript a",
        ),
        ("apptainer run --app one x.sif", "apptainer exec --app one", "/scif/apps/one/scif/runscript"),
    ],
)
def test_apptainer(dry_run, given, engine, inside):
    assert dry_run(given, "--counters")[0] == f"{engine} x.sif {FAR} {RECORD} --counters -- {inside}"


def test_only_the_folder_for_reports_is_writable_and_nothing_is_made(warpglass, dry_run):
    _, mounts = dry_run("docker run image", "--trace nvtx")
    assert mounts.pop("/.warpglass-reports") == (f"{warpglass.folder}/warpglass-ID.container/reports",)
    assert all(mount == (str(BUILD) + target.removeprefix("/.warpglass"), "ro") for target, mount in mounts.items())
    assert {FAR, "/.warpglass/lib/libwarpglass_collect.so"} <= set(mounts)
    assert names_in(warpglass.folder) == []


@pytest.mark.parametrize(
    ("options", "counters"),
    [
        ("", False),
        ("--cpu --trace all", False),
        ("--counters", True),
        ("--source --source-root /inside", True),
        ("--gpu-metrics", True),
        ("--section-file=/inside.toml --section own", True),
    ],
)
def test_the_capability_and_the_hosts_libraries_come_only_with_counters(warpglass, dry_run, options, counters):
    toolkit = warpglass.folder / "cuda"
    libraries = ["libcupti.so.12", "libnvperf_host.so", "libnvperf_target.so", "libcheckpoint.so"]
    for file in ["bin/nvdisasm", *(f"lib64/{name}" for name in libraries)]:
        (toolkit / file).parent.mkdir(parents=True, exist_ok=True)
        (toolkit / file).touch(0o755)
    line, mounts = dry_run("docker run image", options, {"CUDA_HOME": toolkit, "LD_LIBRARY_PATH": None})
    assert ("--cap-add SYS_ADMIN" in line) == counters and f"{RECORD} {options}".strip() + " -- " in line
    wanted = {
        f"/usr/local/cuda-warpglass12/lib64/{name}": f"lib64/{name}" for name in libraries[: 4 if counters else 1]
    }
    if "--source" in options:
        wanted["/usr/local/cuda-warpglass/bin/nvdisasm"] = "bin/nvdisasm"
    found = {target: mount for target, mount in mounts.items() if mount[0].startswith(str(toolkit))}
    assert found == {target: (str(toolkit / file), "ro") for target, file in wanted.items()}


def test_a_chosen_cupti_is_chosen_inside_too(warpglass, dry_run):
    (warpglass.folder / "libcupti.so.13").touch()
    line, mounts = dry_run("docker run image", env={"WARPGLASS_CUPTI": "libcupti.so.13"})
    inside = "/usr/local/cuda-warpglass/lib64/libcupti.so.13"
    assert f"--env WARPGLASS_CUPTI={inside}" in line and mounts[inside] == (f"{warpglass.folder}/libcupti.so.13", "ro")


def test_a_dry_run_says_why_it_does_not_know_the_image(warpglass, docker):
    def messages(path):
        return warpglass("container", "--dry-run", "--", "docker", "run", "other", env={"PATH": path}).stderr

    assert "docker is not on PATH" in messages("/absent")
    assert "no such image\nwarpglass: docker could not inspect the image" in messages(docker.parent)


def test_a_dry_run_needs_no_engine_and_pulls_nothing(warpglass, dry_run):
    for env in ({"PATH": "/absent"}, {"NEEDS_PULL": "1"}):
        assert dry_run("docker run image", env=env)[0].endswith("-- ENTRYPOINT CMD")
    assert names_in(warpglass.folder) == []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("./app", "no docker, podman, apptainer or singularity"),
        ("docker compose up", "must be run, not 'compose'"),
        ("--dry-run", "write `warpglass container -- docker run"),
        ("docker", "must be run"),
        ("apptainer shell x.sif", "must be exec or run"),
        ("apptainer exec x.sif", "has no program"),
        ("docker run --rm", "names no image"),
        ("docker run -e", "names no image"),
        ("docker run --restart always image", "leave out --restart"),
        ("docker run --pull never other", "pull it first"),
        ("--duration 0 docker run image", "--duration must be"),
        ("-o absent/run docker run image", "cannot write absent/run.wgr"),
    ],
)
def test_wrong_use(warpglass, docker, line, cause):
    result = warpglass("container", *line.split(), env={"PATH": docker.parent, **image(**IMAGE)})
    assert result.status == 2 and cause in result.stderr
    assert names_in(warpglass.folder) == []


@pytest.fixture
def start(warpglass, docker):
    def run(*command, options=(), flags=(), env=None):
        words = [*NVTX_ONLY, *options, "--", docker, "run", *flags, "image", *command]
        return warpglass.start("container", *words, env={**image(Entrypoint=None), **(env or {})})

    return run


def test_the_image_is_pulled_and_its_own_program_recorded(warpglass, docker):
    env = {"NEEDS_PULL": "1", **image(Entrypoint=[str(program("habits"))], Cmd=["leaf"])}
    result = warpglass("container", "--trace=nvtx", "-o", "run", docker, "run", "--platform", "p", "image", env=env)
    assert (result.status, result.stdout) == (0, "") and "the report is run.wgr" in result.stderr
    assert range_counts(warpglass.report()) == {"leaf": 1}
    assert names_in(warpglass.folder) == ["pulled", "run.wgr"]
    assert (warpglass.folder / "pulled").read_text() == "--platform=p image"


def test_words_and_paths_stay_text(warpglass, start):
    (warpglass.folder / HOSTILE_NAME).mkdir()
    result = start(*ECHO_WORDS, *HOSTILE_WORDS, options=["-o", f"{HOSTILE_NAME}/run"]).wait()
    assert (result.status, result.stdout) == (0, "|".join([*HOSTILE_WORDS, ""]))
    assert names_in(warpglass.folder / HOSTILE_NAME) == ["run.wgr"]


def test_the_program_keeps_its_mask_and_signals(warpglass, start):
    warpglass.start_program(program("habits"), "describe_self", "plain").wait()
    assert start(program("habits"), "describe_self", "recorded").wait().status == 7
    plain, recorded = ((warpglass.folder / name).read_text().splitlines() for name in ("plain", "recorded"))
    # Python, which the stand-in is written in, ignores two.
    assert [line for line in recorded if "SigIgn" not in line] == [line for line in plain if "SigIgn" not in line]

    process = start(program("habits"), "count_signals")
    process.expect("ready")
    process.signal_group(signal.SIGINT)
    process.expect("got 2")
    process.signal(signal.SIGTERM)
    process.expect("got 15")
    process.signal(signal.SIGUSR2)
    assert process.wait().stdout == "ready\ngot 2\ngot 15\n"


def test_a_window_arrives_while_the_program_runs(warpglass, start):
    process = start(program("puppet"), options=["--capture-range", "step", "-o", "run"])
    for name in ("run.wgr", "run.2.wgr"):
        process.send("whole step")
        wait_until((warpglass.folder / name).exists)
        assert range_counts(warpglass.report(name)) == {"step": 1}
    assert process.wait().stderr == "warpglass: wrote run.wgr\nwarpglass: wrote run.2.wgr\n"


def test_paused_says_where_to_start_it(start):
    result = start("true", options=["--paused", "--session", "inside"]).wait()
    program = built("bin/warpglass")
    assert f"`{program} start inside` and `{program} stop inside`, in the container or on the server" in result.stderr


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_detached_containers_report_comes_when_it_ends(warpglass, start, ending):
    process = start("sh", "-c", '"$0" leaf; sleep 0.8; touch ready; exec sleep 60', program("habits"), flags=["-d"])
    result = process.wait()
    assert result.status == 0 and "the container runs on" in only_message(result)
    wait_until((warpglass.folder / "ready").exists)
    (partial,) = warpglass.folder.glob("*.container/reports/*.partial")
    wait_until(lambda: "leaf" in warpglass("query", partial, "select name from ranges").stdout)
    os.killpg(process.pid, ending)
    wait_until(lambda: names_in(warpglass.folder) == ["ready", "report1.wgr"])
    report = warpglass.report("report1.wgr")
    assert range_counts(report) == {"leaf": 1}
    assert (report.value("select end_ns from recordings") is None) == (ending == signal.SIGKILL)


def test_an_engine_that_fails_leaves_nothing(warpglass, start):
    result = start("true", flags=["--fail=true"]).wait()
    assert result.status == 125 and "the program has not run" in only_message(result)
    result = warpglass("container", "./docker", "run", "--entrypoint", "true", "image")
    assert result.status == 127 and "cannot run ./docker" in only_message(result)
    assert names_in(warpglass.folder) == []


@not_sanitized("a file is written before `main`", only="thread")
def test_a_report_that_cannot_be_copied_stays(warpglass, docker):
    engine = ["sh", "-c", 'ulimit -S -f unlimited; exec "$@"', "sh", docker, "run", "--entrypoint", program("habits")]
    command = [built("bin/warpglass"), "container", *NVTX_ONLY, *engine, "image", "leaf"]
    result = run_after(warpglass, "ulimit -S -f 0", *command)
    (report,) = warpglass.folder.rglob("*.wgr*")
    assert result.status == 0 and f"the report stays in {report.parent}" in only_message(result)
    assert range_counts(warpglass.report(report)) == {"leaf": 1}
