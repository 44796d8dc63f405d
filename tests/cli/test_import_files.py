"""How files are known, unpacked, refused and put together into one run."""

import gzip
import io
import json
import lzma
import tarfile

import pytest

from support.foreign import FOREIGN, content, make_database, warning_codes
from support.paths import ROOT

KINETO = (FOREIGN / "kineto.json").read_bytes()
RECORDED = ROOT / "tests" / "golden" / "v1.wgr"


def zstd(data):
    """One frame with one block that is not compressed."""
    return b"\x28\xb5\x2f\xfd\x00\x58" + (len(data) << 3 | 1).to_bytes(3, "little") + data


def tar(files):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as opened:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            opened.addfile(entry, io.BytesIO(data))
    return archive.getvalue()


def rank(number, later_ns=0):
    trace = json.loads(KINETO)
    trace["distributedInfo"]["rank"] = number
    trace["baseTimeNanoseconds"] += later_ns
    return json.dumps(trace).encode()


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress, zstd])
def test_compression_is_known_by_content(warpglass, tmp_path, compress):
    clean = content(warpglass.report(FOREIGN / "kineto.json"))
    (tmp_path / "trace.wgr").write_bytes(compress(KINETO[:999]) + compress(KINETO[999:]))
    assert content(warpglass.report("trace.wgr")) == clean

    (tmp_path / "cut").write_bytes(compress(KINETO)[:-60])
    assert warning_codes(warpglass.report("cut")) == ["cut_short"]

    (tmp_path / "report").write_bytes(compress(RECORDED.read_bytes()))
    assert warpglass.report("report").stats("kernels") == warpglass.report(RECORDED).stats("kernels")


def test_a_folder_of_ranks_is_one_run(warpglass, tmp_path):
    folder = tmp_path / "logs" / "plugins" / "profile"
    folder.mkdir(parents=True)
    (folder / "rank10.json.gz").write_bytes(gzip.compress(rank(10)))
    (folder / "rank2.json").write_bytes(rank(2, later_ns=5001))
    (folder / "job.log").write_text("==12== a line from another tool\n")
    (folder / "config.json").write_text('{"lr": 0.1}')
    report = warpglass.report("logs")
    assert report.rows("""SELECT process, rank, device, k.start_ns, range_path
        FROM kernels k JOIN processes USING (process) WHERE grid_x = 4 ORDER BY process""") == [
        (0, 2, 0, 35124, "step/aten::mm"),
        (1, 10, 1, 30123, "step/aten::mm"),
    ]
    assert warning_codes(report) == ["not_imported"]


def test_files_of_any_kinds_go_together(warpglass, tmp_path):
    files = [RECORDED, FOREIGN / "kineto.json", make_database(tmp_path, "nsys")]
    sql = "SELECT count(DISTINCT id) FROM kernels"
    assert warpglass.report(*files).value(sql) == sum(warpglass.report(file).value(sql) for file in files)
    assert "separate_runs" in warning_codes(warpglass.report(*files[1:]))


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("my run", b"NVIDIA Tegra Profiler Report 2025", "nsys export --type sqlite --output 'my run.sqlite' 'my run'"),
        ("a.qdrep", b"\0" * 99, "nsys export --type sqlite --output a.sqlite a.qdrep"),
        ("a.ncu-rep", b"NVR\0\1", "ncu --import a.ncu-rep --csv"),
        ("a.csv", b"==ERROR== ERR_NVGPUCTRPERM - no permission\n", "only messages from the profiler, such as: ERR_NV"),
        ("a.txt", b"  scale (1, 1, 1)x(32, 1, 1)\n    Section: Occupancy\n", "run that again with --csv"),
        ("a.json", b'{"lr": 0.1}', "no `traceEvents`"),
        ("a.bin", bytes(range(256)), "not a Warpglass report, nor a file that can be imported"),
        ("a.gz", gzip.compress(KINETO)[:-8] + b"12345678", "gzip data is damaged"),
        ("a.tar", tar({"notes.txt": b"text"}), "no OTF2 trace"),
        ("a.tar", tar({"traces.otf2": b"x" * 999})[:600], "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(warpglass, tmp_path, name, data, words):
    (tmp_path / name).write_bytes(data)
    result = warpglass("stats", name)
    assert (result.status, result.stdout) == (2, "")
    assert words in result.stderr


def test_a_file_given_twice_is_refused_and_a_copy_is_pointed_out(warpglass, tmp_path):
    (tmp_path / "copy.gz").write_bytes(gzip.compress(KINETO))
    assert warning_codes(warpglass.report(FOREIGN / "kineto.json", "copy.gz")) == ["repeated_file"]
    assert "given twice" in warpglass("stats", FOREIGN / "xla.json", FOREIGN / ".." / "foreign" / "xla.json").stderr


def test_nothing_is_left_behind_or_unpacked_outside(warpglass, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    (tmp_path / "db.xz").write_bytes(lzma.compress(make_database(tmp_path, "nsys").read_bytes()))
    (tmp_path / "a.tar").write_bytes(tar({"../up.def": b"x", str(tmp_path / "root.def"): b"x", "a/b.otf2": b"x"}))
    before = sorted(tmp_path.rglob("*"))
    assert [warpglass("stats", name, env={"TMPDIR": str(scratch)}).status for name in ("db.xz", "a.tar")] == [0, 2]
    assert [path for path in sorted(tmp_path.rglob("*")) if path not in before] == []


def test_only_imports_need_a_temporary_folder(warpglass):
    assert warpglass("stats", RECORDED, env={"TMPDIR": "/absent"}).status == 0
    assert "set TMPDIR" in warpglass("stats", FOREIGN / "xla.json", env={"TMPDIR": "/absent"}).stderr
