"""Runs commands with a cap on their memory and on their processor time, which a busy machine does not stretch."""

import functools
import shutil

from support.paths import built
from support.process import Argument, Result
from support.warpglass import Warpglass

ADDRESS_SPACE_KIB = 2 << 20
PROCESSOR_S = 20
NAME = 64 << 10
MIB = 1 << 20

EXPORTS = ("wgr", "html", "perfetto", "chrome", "sqlite", "sqlite --schema nsys", "parquet", "otf2")
READERS = (
    "stats FILE --report all",
    "advise FILE",
    "kernel FILE",
    "source FILE",
    "query FILE SQL",
    "diff FILE FILE",
    "gate FILE rules.toml",
    *(f"export FILE -o exported --to {target}" for target in EXPORTS),
)
_EVERY_NAME = "SELECT max(length(name)) FROM (SELECT name FROM kernels UNION ALL SELECT name FROM ranges)"


@functools.cache
def _caps() -> str:
    # Sanitizers reserve terabytes, and are many times slower. Each arena of malloc reserves 64 MiB.
    program = built("bin/warpglass").read_bytes()
    if b"__asan_init" in program or b"__tsan_init" in program:
        return "true"
    return f"export MALLOC_ARENA_MAX=2; ulimit -v {ADDRESS_SPACE_KIB} && ulimit -t {PROCESSOR_S}"


def capped(warpglass: Warpglass, *arguments: Argument) -> Result:
    script = f'{_caps()} && exec "$@"'
    return warpglass.start_program("sh", "-c", script, "sh", built("bin/warpglass"), *arguments).wait(300)


def read_with_each(warpglass: Warpglass, file: Argument) -> dict[str, Result]:
    """Leaves out the commands that this build lacks."""
    (warpglass.folder / "rules.toml").write_text('[[rule]]\nkernel = "."\nmeasure = "count"\nmin = 1\n')
    results = {}
    for reader in READERS:
        words = [{"FILE": file, "SQL": _EVERY_NAME}.get(word, word) for word in reader.split()]
        result = capped(warpglass, *words)
        if "built without" not in result.stderr:
            results[reader] = result
        for output in warpglass.folder.glob("exported*"):
            shutil.rmtree(output) if output.is_dir() else output.unlink()
    return results


def failures(results: dict[str, Result]) -> dict[str, str]:
    """`source` has nothing to show without samples, and says so."""
    return {
        reader: f"{result.status}: {result.stderr[:300]}"
        for reader, result in results.items()
        if result.status != 0 and not (reader.startswith("source") and "--source" in result.stderr)
    }
