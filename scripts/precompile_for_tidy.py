"""Compiles a build's precompiled headers again with clang, which clang-tidy then takes in place of GCC's.

Usage: precompile_for_tidy.py CLANG BUILD_FOLDER
"""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def precompile(clang: str, entry: dict[str, str]) -> None:
    header = Path(entry["file"]).with_suffix("")
    output = Path(f"{header}.pch")
    words = shlex.split(entry["command"])
    flags = words[1 : words.index("-Winvalid-pch")]
    stamp, wanted = Path(f"{output}.flags"), f"{clang} {flags} {header.stat().st_mtime_ns}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    command = [clang, *flags, "-w", "-fpch-instantiate-templates", "-x", "c++-header", str(header), "-o", str(output)]
    subprocess.run(command, cwd=entry["directory"], check=True)
    stamp.write_text(wanted)


def main(clang: str, build: Path) -> None:
    entries = json.loads((build / "compile_commands.json").read_text())
    headers = [entry for entry in entries if entry["file"].endswith("cmake_pch.hxx.cxx")]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda entry: precompile(clang, entry), headers))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
