"""Makes the stand-in's captures. On a machine with a GPU: PYTHONPATH=tests python3 -m standin.capture FOLDER"""

import ctypes
import gzip
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from support.cuda import driver_program, find_cupti, scenario, workload
from support.paths import built
from support.process import Argument

LAST_DEVICE_ATTRIBUTE = 160

GRAPH = "push=build begin_capture push=a ticks=3 pop push=b tocks=2 pop end_capture pop"
GRAPH_IN_WINDOW = f"{GRAPH} instantiate replay=3 profiler_start push=step replay=10 pop profiler_stop replay=4"


def programs() -> dict[str, tuple[list[Argument], dict[str, str]]]:
    """The command of each capture, and the capture library's switches."""
    window = "push=outer hold=32 tocks=7 profiler_start push=inner ticks=20 pop profiler_stop tocks=9 pop check"
    return {
        "launches": (scenario(window), {}),
        "shapes": (scenario("shaped_launches cooperative_launch cluster_launch refused_launch reset ticks=2"), {}),
        "memory": (scenario("allocations copies memsets"), {}),
        "unified_memory": (scenario("unified_memory"), {"CAPTURE_UNIFIED_MEMORY": "1"}),
        "dependency": (scenario("dependency"), {}),
        "graph": (scenario(GRAPH_IN_WINDOW), {}),
        "whole_graph": (scenario(GRAPH_IN_WINDOW), {"CAPTURE_WHOLE_GRAPHS": "1"}),
        "child_graph": (scenario(f"{GRAPH} clone nest instantiate push=step replay=10 pop"), {}),
        "contexts": (driver_program("contexts"), {}),
        "mapped_memory": (driver_program("mapped_memory"), {}),
        "overlap": (workload("overlap", 4), {}),
    }


def capture(command: list[Argument], switches: dict[str, str]) -> bytes:
    cupti = find_cupti()
    if cupti is None:
        sys.exit("no libcupti was found: set CUDA_HOME")
    library = str(built("tests/standin/libcapture.so"))
    with tempfile.NamedTemporaryFile() as file:
        env = {
            "CUDA_INJECTION64_PATH": library,
            "NVTX_INJECTION64_PATH": library,
            "CAPTURE_FILE": file.name,
            "LD_LIBRARY_PATH": os.pathsep.join(filter(None, [str(cupti.parent), os.environ.get("LD_LIBRARY_PATH")])),
        }
        subprocess.run(list(map(str, command)), env=os.environ | env | switches, timeout=15, check=True)
        return file.read()


def describe_device() -> bytes:
    cuda = ctypes.CDLL("libcuda.so.1")
    cuda.cuInit(0)
    name, memory, value = ctypes.create_string_buffer(256), ctypes.c_size_t(), ctypes.c_int()
    cuda.cuDeviceGetName(name, len(name), 0)
    cuda.cuDeviceTotalMem_v2(ctypes.byref(memory), 0)
    cuda.cuDriverGetVersion(ctypes.byref(value))
    lines = [f"name {name.value.decode()}", f"memory {memory.value}", f"driver {value.value}"]
    for attribute in range(1, LAST_DEVICE_ATTRIBUTE + 1):
        if cuda.cuDeviceGetAttribute(ctypes.byref(value), attribute, 0) == 0:
            lines.append(f"attribute {attribute} {value.value}")
    return "".join(f"{line}\n" for line in lines).encode()


def main(folder: Path) -> int:
    def save(name: str, text: bytes) -> None:
        (folder / f"{name}.txt.gz").write_bytes(gzip.compress(text, mtime=0))
        print(f"{name}: {len(text.splitlines())} lines", flush=True)

    folder.mkdir(parents=True, exist_ok=True)
    failures = 0
    for name, (command, switches) in programs().items():
        try:
            save(name, capture(command, switches))
        except subprocess.SubprocessError as error:
            print(f"{name}: {error}", file=sys.stderr)
            failures += 1
    save("device", describe_device())
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
