"""What the flags of nvprof, nsys and ncu come to. None may be dropped silently."""

import re
import signal

import pytest

from support.fronts import succeeded, translation
from support.nvtx import program
from support.paths import ROOT, built

TOOLS = ["nvprof", "nsys profile", "nsys stats", "nsys export", "ncu"]
NO_CUPTI = {"WARPGLASS_CUPTI": "/no/such/libcupti.so"}


def flags_under(warpglass, tool, heading):
    """Each flag that --help lists there, with a value that it takes."""
    part = succeeded(warpglass(*tool.split(), "--help")).stdout.split(f"\n{heading}:\n")[1].split("\n\n")[0]
    found = re.findall(r"^  (-[^ ,]+)\S* (\S*)", part, re.MULTILINE)
    return [[flag, values.split("|")[0]] if values else [flag] for flag, values in found]


@pytest.mark.parametrize("tool", TOOLS)
def test_every_refused_flag_is_named_and_nothing_runs(warpglass, tmp_path, tool):
    refused = flags_under(warpglass, tool, "Refused")
    assert refused
    for words in refused:
        result = warpglass(*tool.split(), *words, "touch", "started")
        assert result.status == 2 and f"{' '.join(words)} is refused: " in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("tool", ["nvprof", "nsys profile", "ncu"])
def test_every_ignored_flag_is_named_and_changes_nothing(warpglass, tool):
    ignored = flags_under(warpglass, tool, "Ignored, with a warning")
    plain = warpglass(*tool.split(), "--dry-run", "./app", env=NO_CUPTI)
    result = warpglass(
        *tool.split(), *(word for words in ignored for word in words), "--dry-run", "./app", env=NO_CUPTI
    )
    assert (result.status, result.stdout, plain.stderr) == (0, plain.stdout, "")
    assert re.findall(r"warning: (.*) is ignored: ", result.stderr) == [" ".join(words) for words in ignored] != []


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("nvprof", "--trace=all"),
        ("nvprof -f -o run.%p.nvvp --print-gpu-trace", "-o run.%p -f"),
        ("nvprof --print-gpu-summary --profile-from-start off", "--capture-api --max-windows=10000"),
        ("nvprof -m ipc --kernels a::b",
         "--metrics=ipc --tag=nvprof_metrics=ipc --kernel=a::b --tag=launch_selection=sample"),
        ("nvprof --kernels ::k\\d:2 --devices 1 -m ipc",
         "--metrics=ipc --tag=nvprof_metrics=ipc --nth=2 --kernel=k[0-9] --device=1 --tag=launch_selection=exact"),
        ("nsys profile", "-o report%i"),
        ("nsys profile -t=nvtx,cuda -ftrue -o r_%n_%%n.nsys-rep", "-o r_%i_%%n -f --trace=cuda,nvtx"),
        ("nsys profile --force-overwrite -y 2 -d 0.5 --cuda-graph-trace graph -o r",
         "-o r -f --delay=2 --duration=0.5 --graphs=whole"),
        ("nsys profile -o r -t mpi,openmp,openacc --mpi-impl mpich", "-o r --trace=cuda,mpi,openacc,openmp"),
        ("nsys profile -o r -t nccl", "-o r --trace=cuda,nvtx"),
        ("nsys profile -o r -t cuda,osrt -s none", "-o r --trace=cuda --cpu --cpu-rate=1 --wait-threshold=1000ns"),
        ("nsys profile -o r -c cudaProfilerApi --capture-range-end repeat:3", "-o r --capture-api --max-windows=3"),
        ("nsys profile -o r -t cuda -c nvtx -p step@*", "-o r --trace=cuda,nvtx --capture-range=step --max-windows=1"),
        ("nsys profile -o r --gpu-metrics-device=0 --gpu-metrics-frequency 1000 --cudabacktrace all",
         "-o r --gpu-metrics-interval=1000000ns --gpu-metrics --device=0 --stacks"),
    ],
)  # fmt: skip
def test_translation(warpglass, line, options):
    assert translation(warpglass, *line.split()) == options.split()


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("", "--cache=cold"),
        ("-fo one -c1 --cache-control none", "-o one -f --launch-count=1 --cache=warm"),
        ("-k a.b -s 2", "--kernel=function=^a\\.b$ --launch-skip=2 --every-launch --cache=cold"),
        ("--kernel-id ::regex:ns::f:6 --kernel-name-base demangled", "--kernel=ns::f --nth=6 --cache=cold"),
        ("--nvtx --nvtx-include a\\/b/ --device 0,1", "--device=0,1 --cache=cold --in-range=a/b"),
        ("--section SourceCounters --import-source no", "--cache=cold --source --no-embed-source"),
    ],
)
def test_translation_of_ncu(warpglass, line, options):
    words = translation(warpglass, "ncu", *line.split(), "--set", "none")
    assert [word for word in words if not word.startswith(("--tag", "--metrics"))] == options.split()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("nvprof --print-gpu-trac3", "did you mean --print-gpu-trace"),
        ("nvprof --print", "could be"),
        ("nvprof -u min", "s, ms, us, ns, col or auto"),
        ("nvprof --csv=1", "takes no value"),
        ("nvprof --events l1_global_load_hit", "use --metrics"),
        ("nvprof --kernels a -m ipc --kernels b -m ipc", "a second time"),
        ("nvprof --devices 1", "CUDA_VISIBLE_DEVICES"),
        ("nvprof --log-file no/such/log", "--log-file: cannot write"),
        ("nvprof --log-file %q{NOT_SET}", "--log-file: the environment variable NOT_SET"),
        ("nsys profile -t cudaa", "not a source"),
        ("nsys profile -c nvtx", "needs --nvtx-capture"),
        ("nsys profile -c cudaProfilerApi --capture-range-end none", "is refused"),
        ("nsys launch", "record --paused"),
        ("ncu -c 0", "at least 1"),
        ("ncu --kernel-id 1:7:a:1", "by context or stream"),
        ("ncu --kernel-id ::a:1|2", "one number"),
        ("ncu -k a --launch-skip-before-match 3", "use -s"),
        ("ncu -k regex:^(?!a)", "--exclude-kernel"),
        ("ncu --section SpeedOfLigth", "did you mean SpeedOfLight"),
        ("ncu --metrics breakdown:sm__throughput", "only regex:"),
        ("ncu --nvtx-include a/*/b", "only one range"),
        ("ncu @flags.txt", "not read from files"),
    ],
)
def test_what_would_change_the_result_is_refused_before_the_program_starts(warpglass, tmp_path, line, message):
    result = warpglass(*line.split(), "touch", "started")
    assert result.status == 2 and message in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("nvprof --kernels a", "--kernels a has no effect"),
        ("nvprof -f", "-f has no effect"),
        ("nsys profile -t cuda,cublas,ucx", "--trace cublas,ucx is ignored"),
        ("nsys profile --capture-range-end stop", "--capture-range-end stop has no effect"),
        ("ncu --set none -o a --csv", "--csv has no effect"),
        ("ncu --set none --clock-control base", "clocks are never changed"),
        ("ncu --set none --replay-mode application", "the program runs once"),
        ("ncu --section PmSampling", "--section PmSampling is ignored"),
    ],
)
def test_a_flag_that_does_less_than_asked_is_named(warpglass, line, named):
    assert named in succeeded(warpglass(*line.split(), "--dry-run", "./app")).stderr


@pytest.mark.parametrize("name", ["nvprof", "nsys", "ncu", "nv-nsight-cu-cli"])
def test_a_link_of_the_tools_name_is_that_tool(warpglass, tmp_path, name):
    (tmp_path / name).symlink_to(built("bin/warpglass"))
    first = ["profile"] if name == "nsys" else []
    result = warpglass.start_program(tmp_path / name, *first, "-o", "run", program("puppet")).wait()
    assert result.status == 0, result.stderr
    assert warpglass.report().value("select count(*) from processes") == 1


@pytest.mark.parametrize("tool", ["nvprof", "nsys profile -o %q{TMPDIR}/../kept", "ncu --set none"])
@pytest.mark.parametrize(("script", "status"), [("exit 7", 7), ("kill -USR1 $$", -signal.SIGUSR1)])
def test_the_program_keeps_its_words_and_its_ending_and_no_file_is_left(warpglass, tmp_path, tool, script, status):
    (scratch := tmp_path / "100%").mkdir()
    result = warpglass(*tool.split(), "sh", "-c", f'echo "$0 $1"; {script}', "--csv", "-o", env={"TMPDIR": scratch})
    assert (result.status, result.stdout.splitlines()[0]) == (status, "--csv -o")
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(
    "words",
    [
        "nvprof -i in.csv --log-file ./in.csv",
        "ncu -i in.csv --log-file in.csv",
        "nvprof -i kept --log-file kept",
        "ncu -i in.csv --log-file run.wgr",
        "nvprof -o both --log-file both.wgr true",
        "ncu -o both --log-file both.wgr true",
        "nsys stats --sqlite run.wgr --force-export true in.csv",
        "nsys export -f true -o kept in.csv",
    ],
)
def test_a_log_or_an_export_replaces_no_input_and_no_report(warpglass, words):
    report = (ROOT / "tests" / "golden" / "v1.wgr").read_bytes()
    files = {"in.csv": (ROOT / "tests" / "foreign" / "ncu-raw.csv").read_bytes(), "run.wgr": report, "kept": report}
    for name, content in files.items():
        (warpglass.folder / name).write_bytes(content)
    result = warpglass(*words.split())
    assert result.status == 2
    assert "would be lost" in result.stderr or "is a name for a report" in result.stderr
    assert {name: (warpglass.folder / name).read_bytes() for name in files} == files
