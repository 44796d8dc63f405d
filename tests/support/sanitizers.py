"""For a build with sanitizers: their reports, from whichever process, and the tests that cannot hold under them."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from support.paths import BUILD, ROOT


def _sanitizer() -> str | None:
    cache = BUILD / "CMakeCache.txt"
    found = re.search(r"^WARPGLASS_SANITIZE:\w+=(address|thread)$", cache.read_text() if cache.exists() else "", re.M)
    return found[1] if found else None


SANITIZER = _sanitizer()


def not_sanitized(why: str, only: str | None = None) -> pytest.MarkDecorator:
    """Skips a test under any sanitizer, or under `only`: "address" or "thread"."""
    return pytest.mark.skipif(SANITIZER is not None and only in (None, SANITIZER), reason=f"with a sanitizer, {why}")


class Reports:
    """Sends reports to files. On standard error they would go unseen wherever a test expects a failure."""

    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="warpglass-sanitizer-"))
        self._folder.chmod(0o1777)  # some tests change user
        options = f"log_path={self._folder}/report:print_stacktrace=1"
        for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
            os.environ[name] = f"{os.environ.get(name, '')}:{options}"
        os.environ["LSAN_OPTIONS"] = f"suppressions={ROOT}/tests/fuzz/leaks.txt:print_suppressions=0"

    def take(self) -> str:
        text = ""
        for path in sorted(self._folder.iterdir()):
            text += path.read_text(errors="replace")
            path.unlink()
        return text

    def close(self) -> None:
        shutil.rmtree(self._folder)
