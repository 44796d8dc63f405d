"""The library that `warpglass record` injects, and the recording windows that it opens."""

import ctypes
import os

NVTX_VARIABLE = "NVTX_INJECTION64_PATH"
CUDA_VARIABLE = "CUDA_INJECTION64_PATH"


def load(*variables: str) -> ctypes.CDLL | None:
    """The collector, if this process is being recorded and one of the variables names it."""
    if "WARPGLASS_SOCKET" not in os.environ and not os.environ.get("WARPGLASS_RECORD"):
        return None
    for path in filter(None, map(os.environ.get, variables)):
        try:
            library = ctypes.CDLL(path)
        except OSError:  # as in a container that has the variables but not the file
            continue
        if hasattr(library, "warpglass_set_recording"):
            return library
    return None


def _set_recording(on: bool) -> bool:
    library = load(NVTX_VARIABLE, CUDA_VARIABLE)
    return library is not None and bool(library.warpglass_set_recording(on))


def start() -> bool:
    """Opens a recording window under `record --capture-api` or `--paused`. Returns whether it did."""
    return _set_recording(True)


def stop() -> bool:
    """Closes that window. Returns whether it did."""
    return _set_recording(False)
