"""What --cpu, --stacks and --trace torch cost, on the training loop that is bound by launches."""

from collections.abc import Sequence
from pathlib import Path

from bench.figures import Figure
from bench.intervals import Round, ratio
from bench.profilers import RECORD, UNPROFILED, Profiler, Warpglass
from bench.row import Row
from bench.training_rows import in_turns

CPU = Warpglass("cpu", ("--cpu",), fills="cpu_samples")
STACKS = Warpglass("stacks", ("--stacks",), fills="stacks")
TORCH = Warpglass("torch", ("--trace", "torch"), fills="gpu_operators")

# torch.profiler with the same information, as train_in_turns.py knows it by name.
PEERS = {STACKS: Profiler("kineto_stacks"), TORCH: Profiler("kineto_shapes")}


def _round(folder: Path) -> Round:
    profilers = (UNPROFILED, RECORD, CPU, *PEERS, *PEERS.values())
    return in_turns(profilers, "small", steps=6, turns=12, folder=folder)


def _added(rounds: Sequence[Round], **differences: tuple[Profiler, Profiler]) -> list[Round]:
    """Rounds of the time by which one variant exceeds another, under the names given."""
    return [
        {
            name: [slow - fast for slow, fast in zip(measured[more.name], measured[less.name], strict=True)]
            for name, (more, less) in differences.items()
            if more.name in measured and less.name in measured
        }
        for measured in rounds
    ]


def _figures(rounds: Sequence[Round]) -> list[Figure]:
    label = "`train.py small`"
    figures = [Figure(f"{label}: `--cpu` / tracing alone", ratio(rounds, CPU.name, RECORD.name), at_most=1.03)]
    for ours, peer in PEERS.items():
        flags = f"`{' '.join(ours.options)}`"
        added = _added(rounds, ours=(ours, RECORD), theirs=(peer, UNPROFILED))
        figures += [
            Figure(f"{label}: {flags} / unprofiled", ratio(rounds, ours.name, UNPROFILED.name)),
            Figure(f"{label}: `torch.profiler` for {flags} / unprofiled", ratio(rounds, peer.name, UNPROFILED.name)),
            Figure(
                f"{label}: what {flags} adds to tracing / what that adds", ratio(added, "ours", "theirs"), at_most=0.5
            ),
        ]
    return figures


ROW = Row("stacks", _round, _figures, seconds=150, needs_package="torch")
