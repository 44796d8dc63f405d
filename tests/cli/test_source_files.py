"""Source files that are embedded, left out, moved, edited, deleted, oddly encoded or outside the roots."""

import os
import shutil
import subprocess

import pytest

from support.source import source, warnings_of
from support.source_puppet import play, samples

PTXAS = shutil.which("ptxas", path=f"{os.environ['PATH']}:{os.environ.get('CUDA_HOME', '/usr/local/cuda')}/bin")
pytestmark = pytest.mark.skipif(PTXAS is None, reason="needs the CUDA compiler's ptxas")

TEXT = b"// first\n\tsecret = 1;\n// last\n"
PTX = """.version 7.8
.target sm_90
.address_size 64
.file 1 "{path}"
.visible .entry kernel() {{
  .loc 1 2 0
  ret;
}}
"""


@pytest.fixture
def original(tmp_path):
    path = tmp_path / "old tree" / "src" / "kernel.cu"
    path.parent.mkdir(parents=True)
    path.write_bytes(TEXT)
    os.utime(path, (1e9, 1e9))
    return path


@pytest.fixture
def compiled(warpglass, tmp_path):
    """Compiles a kernel that claims to be on line 2 of a file, and returns a function that records it."""

    def compile_now(path):
        (tmp_path / "kernel.ptx").write_text(PTX.format(path=path))
        subprocess.run([PTXAS, "-arch=sm_90", "-lineinfo", "kernel.ptx", "-o", "k.cubin"], cwd=tmp_path, check=True)
        return lambda *options: play(warpglass, "cubin 1 k.cubin", samples("kernel", 0), options=options)

    return compile_now


def shown(report, *options):
    """The text of the hot line, and the warnings about it."""
    tables = source(report, *options)
    (line,) = tables["lines"]
    assert line["line"] == 2
    return line["source"], [code for code in warnings_of(tables) if code.startswith("source")]


def test_the_report_needs_no_source_tree(compiled, original):
    report = compiled(original)()
    original.unlink()
    assert shown(report) == ("secret = 1;", [])
    listing = source(report, "kernel")["source"]
    assert [row["source"] for row in listing] == ["// first", "    secret = 1;", "// last"]


def test_text_that_was_left_out_is_read_only_from_a_root(compiled, original, tmp_path):
    report = compiled(original)("--no-embed-source")
    assert report.value("select count(*) from source_text") == 0
    assert shown(report) == (None, ["source_left_out"])

    moved = (tmp_path / "old tree").rename(tmp_path / "new")
    os.utime(moved / "src" / "kernel.cu")
    for root in (moved, moved / "src"):
        assert shown(report, "--source-root", root) == ("secret = 1;", [])

    (moved / "src" / "kernel.cu").write_bytes(TEXT.replace(b"1", b"2"))
    assert shown(report, "--source-root", moved) == ("secret = 2;", ["source_differs"])


def test_the_reports_copy_is_preferred_to_one_that_differs(compiled, original):
    report = compiled(original)()
    original.write_bytes(b"\n" + TEXT)
    assert shown(report, "--source-root", original.parent) == ("secret = 1;", ["source_differs"])


def test_a_file_edited_before_recording_is_marked_and_a_true_copy_replaces_it(compiled, original, tmp_path):
    record = compiled(original)
    shutil.copytree(original.parent, tmp_path / "kept")
    original.write_bytes(b"\n" + TEXT)
    report = record()
    assert shown(report) == ("// first", ["source_differs"])
    assert shown(report, "--source-root", tmp_path / "kept") == ("secret = 1;", [])


def test_a_file_of_the_same_size_and_another_time_is_doubted(compiled, original):
    record = compiled(original)
    original.write_bytes(TEXT.replace(b"1", b"2"))
    assert shown(record()) == ("secret = 2;", ["source_touched"])


def test_a_deleted_file_leaves_its_line_numbers(compiled, original):
    record = compiled(original)
    original.unlink()
    assert shown(record()) == (None, ["source_missing"])


def test_record_finds_a_moved_file_below_a_root(compiled, original, tmp_path):
    record = compiled(original)
    moved = (tmp_path / "old tree").rename(tmp_path / "new")
    assert shown(record("--source-root", moved)) == ("secret = 1;", [])


def test_source_that_the_compiler_never_saw_on_disk_is_unchecked(compiled, original):
    report = compiled("kernel.cu")()
    assert shown(report, "--source-root", original.parent) == ("secret = 1;", ["source_unchecked"])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"\xef\xbb\xbfa\r\nb\r\n", ("b", [])),
        (b"a\rb", ("b", [])),
        (b"a\ncaf\xe9\n", ("caf\ufffd", ["source_not_utf8"])),
        (b"a\n\x1b[2J\n", ("\x1b[2J", [])),
    ],
)
def test_encodings_and_line_ends(warpglass, compiled, original, content, expected):
    original.write_bytes(content)
    report = compiled(original)()
    assert shown(report) == expected
    assert "\x1b" not in warpglass("source", report.path, "kernel").stdout


@pytest.mark.parametrize("way", ["absolute", "dots", "file_link", "folder_link", "like_the_root", "pipe"])
def test_no_file_outside_the_roots_is_read(compiled, original, tmp_path, way):
    root = tmp_path / "old"  # a prefix of the original's folder
    root.mkdir()
    if way in ("file_link", "like_the_root"):
        (root / "kernel.cu").symlink_to(original if way == "file_link" else "../old tree/src/kernel.cu")
    elif way == "folder_link":
        (root / "src").symlink_to(original.parent)
    elif way == "pipe":
        os.mkfifo(root / "kernel.cu")
    report = compiled(f"{root}/../old tree/src/kernel.cu" if way == "dots" else original)("--no-embed-source")
    assert shown(report, "--source-root", root) == (None, ["source_left_out"])
