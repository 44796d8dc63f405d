"""The bundle, read-only and with no privileges, under bubblewrap, podman and Apptainer."""

import os
import shutil
import signal

import pytest

from standin.replay import LIBRARIES, needs_standin, standin_environment
from support.away import HOSTILE_NAME, names_in
from support.cuda import launches_by_range
from support.engines import (
    BUNDLE,
    IS_ROOT,
    LIMITS,
    PROGRAMS,
    ROOTS,
    USER,
    Site,
    need,
    needs_bundle_and_roots,
    users_folder,
)
from support.nvtx import NVTX_ONLY, range_counts, wait_until
from support.paths import ROOT
from support.warpglass import Warpglass

pytestmark = needs_bundle_and_roots

RECIPES = ROOT / "packaging" / "containers"


@pytest.fixture(scope="module", params=ROOTS, ids=lambda root: root.name)
def site(request):
    with Site.made(request.param, [PROGRAMS / name for name in ("habits", "workers", "libplugin.so")]) as site:
        yield site


@pytest.fixture
def warpglass(site):
    runner = Warpglass(site.work_folder())
    yield runner
    runner.close()


@pytest.fixture(scope="module", params=["rootless", "root"])
def podman(request, site):
    with site.podman(request.param == "root", 'ENTRYPOINT ["/app/habits"]', 'CMD ["fork_inside_range"]') as podman:
        yield podman


def in_podman(warpglass, site, podman, *words, options=NVTX_ONLY):
    return warpglass.start_program(*podman.user, site.warpglass, "container", *options, "--", *podman.run, *words)


def assert_users_report(warpglass, ranges, owner=USER, name="report1.wgr"):
    assert names_in(warpglass.folder) == [name]
    assert (warpglass.folder / name).stat().st_uid == owner
    assert range_counts(warpglass.report(name)) == ranges


def bubblewrap(warpglass, site, *words):
    return warpglass.start_program(*site.bubblewrap(warpglass.folder), *words).wait()


def test_bubblewrap_records_and_reads(warpglass, site):
    script = "/opt/bin/warpglass record -- /app/habits fork_inside_range && /opt/bin/warpglass stats report1.wgr"
    result = bubblewrap(warpglass, site, "/bin/sh", "-c", script)
    assert result.status == 0 and "child" in result.stdout
    assert_users_report(warpglass, {"parent": 1, "child": 1})


def test_variables_alone_record_a_containers_first_process(warpglass, site):
    variables = ["--setenv", "WARPGLASS_RECORD", "--trace nvtx -q"]
    variables += ["--setenv", "NVTX_INJECTION64_PATH", "/opt/lib/libwarpglass_collect.so"]
    result = bubblewrap(warpglass, site, "--as-pid-1", *variables, "/app/habits", "fork_workers", 5)
    assert (result.status, result.stderr) == (0, "")
    assert_users_report(warpglass, {"parent": 1, "worker": 5})
    assert warpglass.report("report1.wgr").value("select min(pid) from processes") == 1


def test_podman_keeps_the_images_program_and_needs_nothing_writable(warpglass, site, podman):
    user = [] if podman.user else ["--user", "1234"]
    result = in_podman(warpglass, site, podman, "--read-only", "--cap-drop", "all", *user, "image").wait()
    assert (result.status, result.stdout, result.stderr) == (0, "", "")
    assert_users_report(warpglass, {"parent": 1, "child": 1}, USER if podman.user else 0)


def test_podman_streams_status_and_odd_paths(warpglass, site, podman):
    users_folder(warpglass.folder / HOSTILE_NAME)
    script = "/app/habits leaf; cat; echo problem >&2; touch /.warpglass/bin/x 2>/dev/null || exit 3"
    options = [*NVTX_ONLY, "-o", f"{HOSTILE_NAME}/run"]
    process = in_podman(warpglass, site, podman, "-i", "--entrypoint", "sh", "image", "-c", script, options=options)
    process.send("line")
    result = process.wait()
    assert (result.status, result.stdout, result.stderr) == (3, "line\n", "problem\n")
    assert names_in(warpglass.folder / HOSTILE_NAME) == ["run.wgr"]


def test_podman_passes_each_signal_once(warpglass, site, podman):
    process = in_podman(warpglass, site, podman, "image", "count_signals")
    process.expect("ready")
    process.signal(signal.SIGTERM)
    process.expect("got 15")
    process.signal(signal.SIGUSR2)
    result = process.wait()
    assert (result.status, result.stdout) == (0, "ready\ngot 15\n")


def test_podman_finds_symbols_in_the_image_and_keeps_its_preload(warpglass, site, podman):
    script = "echo $LD_PRELOAD; exec /app/workers threads"
    words = ["-e", "LD_PRELOAD=/app/libplugin.so", "--entrypoint", "sh", "image", "-c", script]
    result = in_podman(warpglass, site, podman, *words, options=[*NVTX_ONLY, "--cpu"]).wait()
    assert result.status == 0 and result.stdout.endswith(":/app/libplugin.so\n")
    assert ";threads;heavy" in str(warpglass.report("report1.wgr").stats("cpu_stacks"))


def test_podman_leaves_no_zombies(warpglass, site, podman):
    script = '(sleep 0.1 & echo $! >/tmp/pid); while test -e "/proc/$(cat /tmp/pid)"; do sleep 0.05; done'
    assert in_podman(warpglass, site, podman, "--entrypoint", "sh", "image", "-c", script).wait().status == 0


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_podman_detached(warpglass, site, podman, ending):
    script = "/app/habits leaf; exec sleep 600"
    result = in_podman(warpglass, site, podman, "-d", "--entrypoint", "sh", "image", "-c", script).wait()
    assert result.status == 0 and "runs on" in result.stderr
    wait_until(
        lambda: any(
            b"leaf" in warpglass("query", path, "select name from ranges").stdout.encode()
            for path in warpglass.folder.glob("*/reports/*.partial")
        )
    )
    podman(ending, result.stdout.strip())
    wait_until(lambda: names_in(warpglass.folder) == ["report1.wgr"])
    assert_users_report(warpglass, {"leaf": 1}, USER if podman.user else 0)
    signalled = warpglass.report("report1.wgr").value("select signal from recordings")
    assert signalled == (signal.SIGTERM if ending == "stop" else None)


@pytest.mark.skipif(not IS_ROOT, reason="needs root")
def test_a_report_that_root_wrote_becomes_the_users(warpglass, site, podman):
    """As with Docker's daemon: the engine is root, and the user is not."""
    if podman.user:
        pytest.skip("needs an engine that runs as root")
    os.mkfifo(orders := warpglass.folder.with_suffix(".orders"))
    os.mkfifo(done := warpglass.folder.with_suffix(".done"))
    for fifo in (orders, done):
        fifo.chmod(0o666)
    client = ["sh", "-c", f'printf "%s\\0" "$@" >{orders}; cat {done}', "sh"]
    words = [*podman.run, "--umask", "077", "--entrypoint", "/app/habits", "image", "leaf"]
    process = warpglass.start_program(*site.user, site.warpglass, "container", *NVTX_ONLY, "--", *client, *words)
    assert warpglass.start_program(*orders.read_text().split("\0")[:-1]).wait().status == 0
    done.write_text("")
    assert process.wait().stderr == ""
    assert_users_report(warpglass, {"leaf": 1})


@needs_standin
def test_podman_traces_with_the_hosts_cupti(warpglass, site, podman):
    if not (site.root / "etc/debian_version").exists():
        pytest.skip("the stand-in for the driver needs Debian's libraries")
    standin_environment(warpglass, "play=overlap")
    for folder, names in {
        "driver": ["libcuda.so.1", "libcheckpoint.so", "replay"],
        "lib64": ["libcupti.so.13"],
    }.items():
        (warpglass.folder / folder).mkdir()
        for name in names:
            shutil.copy(LIBRARIES / name, warpglass.folder / folder)
    hosts = ["env", f"WARPGLASS_CUPTI={warpglass.folder}/lib64/libcupti.so.13"]
    mounts = [f"--volume={warpglass.folder}/{name}:/mnt/{name}:ro" for name in ("driver", "device", "overlap")]
    words = [
        *mounts,
        "-w/mnt",
        "-eLD_LIBRARY_PATH=/mnt/driver",
        "-eSTANDIN_DEVICE=device",
        "--entrypoint=driver/replay",
    ]
    command = [site.warpglass, "container", "-q", "--", *podman.run, *words, "image", "play=overlap"]
    assert warpglass.start_program(*podman.user, *hosts, *command).wait().status == 0
    assert launches_by_range(warpglass.report("report1.wgr")) == {None: 1, "overlap": 80}


def test_podman_gets_the_hosts_libraries_for_counters(warpglass, site, podman):
    listing = ["metrics", "--chip", "gh100"]
    on_host = warpglass.start_program(site.warpglass, *listing).wait()
    if on_host.status != 0:
        pytest.skip("needs CUPTI's libraries for counters on this machine")
    words = ["--entrypoint", "/.warpglass/bin/warpglass", "image", *listing]
    assert in_podman(warpglass, site, podman, *words).wait().status != 0
    assert in_podman(warpglass, site, podman, *words, options=["--counters"]).wait().stdout == on_host.stdout


def apptainer(warpglass, site, *words):
    need("apptainer")
    return warpglass.start_program(*site.user, site.warpglass, "container", *NVTX_ONLY, "--", "apptainer", *words)


@pytest.mark.parametrize("isolation", ["--no-home", "--containall"])
def test_apptainer(warpglass, site, isolation):
    process = apptainer(warpglass, site, "-s", "exec", isolation, site.root, "/app/habits", "count_signals")
    process.expect("ready")
    process.signal(signal.SIGTERM)
    process.expect("got 15")
    process.signal(signal.SIGUSR2)
    result = process.wait()
    assert (result.status, result.stdout, result.stderr) == (0, "ready\ngot 15\n", "")
    assert_users_report(warpglass, {"counting": 1})


def test_apptainer_runs_the_images_script(warpglass, site):
    script = site.root / ".singularity.d" / "runscript"
    script.parent.mkdir(exist_ok=True)
    script.write_text('#!/bin/sh\n/app/habits "$@"; exit 4\n')
    script.chmod(0o755)
    result = apptainer(warpglass, site, "-s", "run", "--no-home", site.root, "leaf").wait()
    assert (result.status, result.stderr) == (4, "")
    assert_users_report(warpglass, {"leaf": 1})
    shutil.rmtree(script.parent)


def build(warpglass, podman, recipe):
    if podman.user:
        pytest.skip("once is enough")
    context = warpglass.folder.with_suffix(".context")
    context.mkdir()
    shutil.copy(BUNDLE, context)
    options = ["--isolation", "chroot", *LIMITS, "--pull=never", "--build-arg", "BASE=localhost/image"]
    podman("build", *options, "-f", RECIPES / f"{recipe}.Dockerfile", "-t", recipe, context)


def test_the_recipe_for_an_image(warpglass, site, podman):
    recipe = "debian" if (site.root / "etc/debian_version").exists() else "rhel"
    build(warpglass, podman, recipe)
    words = ["-u", USER, "-v", f"{warpglass.folder}:/mnt", "-w", "/mnt", "--entrypoint", "warpglass", recipe]
    podman(*podman.run[len(podman.engine) :], *words, "record", "/app/habits", "leaf")
    assert_users_report(warpglass, {"leaf": 1})


def test_the_recipe_for_kubernetes(warpglass, site, podman, monkeypatch):
    build(warpglass, podman, "init")
    pod = (RECIPES / "kubernetes.yaml").read_text()
    for theirs, ours in {
        "registry.example.org/warpglass-init": "localhost/init\n      imagePullPolicy: Never",
        "registry.example.org/my-image": "localhost/image\n      imagePullPolicy: Never",
        "limits: {nvidia.com/gpu: 1}": "limits: {}",
        "persistentVolumeClaim: {claimName: reports}": f"hostPath: {{path: {warpglass.folder}}}",
    }.items():
        assert theirs in pod
        pod = pod.replace(theirs, ours)
    settings = warpglass.folder.with_suffix(".conf")
    settings.write_text('[containers]\ndefault_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]\n')
    monkeypatch.setenv("CONTAINERS_CONF", str(settings))
    podman("kube", "play", "--network", "none", "-", stdin=pod.encode())
    assert podman("wait", "recorded-app") == "0\n"
    podman("pod", "rm", "--force", "recorded")
    assert_users_report(warpglass, {"parent": 1, "child": 1}, 0, "recorded.1.wgr")


def test_the_recipe_for_apptainer(warpglass, site):
    need("apptainer")
    image = warpglass.folder.with_suffix(".image")
    arguments = ["--build-arg", f"BASE={site.root}", "--build-arg", f"BUNDLE={site.bundle}"]
    assert (
        warpglass.start_program("apptainer", "build", "--sandbox", *arguments, image, RECIPES / "apptainer.def")
        .wait()
        .status
        == 0
    )
    command = ["apptainer", "exec", "--no-home", image, "warpglass", "record", "/app/habits", "leaf"]
    assert warpglass.start_program(*site.user, *command).wait().status == 0
    assert_users_report(warpglass, {"leaf": 1})
