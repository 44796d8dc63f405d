"""Fixtures and markers for the tests that drive the real program.

WARPGLASS_BUILD_DIR names the build folder (default: build/). If WARPGLASS_KEEP_REPORTS names a folder, each test's
reports are copied there.
"""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from support.gpu import gpu_lock, why_no_gpu
from support.sanitizers import SANITIZER, Reports
from support.warpglass import Recording, Warpglass


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--soak", action="store_true", help="run tests/soak at its full size, and all of tests/limits")
    parser.addoption("--soak-launches", type=int, metavar="N", help="launches in each test of tests/soak")
    parser.addoption("--soak-kills", type=int, metavar="N", help="kills in tests/soak")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "gpu: needs an NVIDIA GPU, and is skipped without one")
    config.addinivalue_line("markers", "exclusive: no other GPU test may run beside it")


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    # Exclusive tests go last, where waiting for the GPU holds up no other test.
    items.sort(key=_is_exclusive)
    for item in items:
        if item.get_closest_marker("gpu") and (reason := why_no_gpu()):
            item.add_marker(pytest.mark.skip(reason=f"needs an NVIDIA GPU: {reason}"))


def _is_exclusive(item: pytest.Item) -> bool:
    return item.get_closest_marker("exclusive") is not None


@pytest.fixture(scope="session", autouse=SANITIZER is not None)
def _sanitizer_reports() -> Iterator[Reports]:
    reports = Reports()
    yield reports
    late = reports.take()
    reports.close()
    if late:
        pytest.fail(late, pytrace=False)


@pytest.fixture(autouse=SANITIZER is not None)
def _no_sanitizer_report(_sanitizer_reports: Reports) -> Iterator[None]:
    yield
    if text := _sanitizer_reports.take():
        pytest.fail(text, pytrace=False)


@pytest.fixture(autouse=True)
def _share_gpu(request: pytest.FixtureRequest) -> Iterator[None]:
    if not request.node.get_closest_marker("gpu"):
        yield
        return
    with gpu_lock(exclusive=_is_exclusive(request.node)):
        yield


@pytest.fixture
def warpglass(tmp_path: Path, request: pytest.FixtureRequest) -> Iterator[Warpglass]:
    """Runs commands in the test's own folder, `tmp_path`, and ends those that are left running."""
    runner = Warpglass(tmp_path)
    yield runner
    runner.close()
    if keep := os.environ.get("WARPGLASS_KEEP_REPORTS"):
        _keep_reports(tmp_path, Path(keep) / re.sub(r"[^\w.-]+", "_", request.node.name))


@pytest.fixture
def record(warpglass: Warpglass) -> Callable[..., Recording]:
    """`record(program, argument..., options=[...], env={...})` gives `status`, `stdout`, `stderr` and `report`."""
    return warpglass.record


def _keep_reports(source: Path, destination: Path) -> None:
    for report in source.glob("*.wgr*"):
        if report.is_file():
            destination.mkdir(parents=True, exist_ok=True)
            shutil.copy(report, destination)
