"""NCCL's operations, as PyTorch calls them."""

import sys

import pytest

from support.cuda import PROGRAMS, assert_whole, printed
from support.gpu import needs_package
from support.nccl import assert_collectives_of_two_ranks

pytestmark = pytest.mark.gpu


@needs_package("torch")
def test_operations_carry_their_size_and_communicator(warpglass):
    run = warpglass.record(sys.executable, PROGRAMS / "with_nccl.py", timeout=60)
    assert printed(run.stdout) == {"check": 64}
    assert_collectives_of_two_ranks(run.report)
    assert_whole(run)
