"""Measures Warpglass against its targets, and prints a Markdown table.

Variants run interleaved, in shuffled order. A ratio is the median over rounds, with a 95% bootstrap interval; it is
unresolved where the interval spans the target, or where there are too few rounds for an interval.
"""

import argparse
import contextlib
import json
import math
import signal
import sys
from pathlib import Path

from bench import (
    advise_rows,
    check_rows,
    counter_rows,
    import_rows,
    limit_rows,
    query_rows,
    rank_file_rows,
    rank_rows,
    region_rows,
    source_rows,
    stack_rows,
    stats_rows,
    timeline_rows,
    training_rows,
    workload_rows,
)
from bench.figures import markdown_table
from bench.row import BUILD, Row
from bench.runner import Runner, Samples, why_skipped

# Quick rows come first, so that a run which is cut short has most of the table.
ROWS = [
    workload_rows.START,
    workload_rows.MEMORY,
    training_rows.SIZE,
    workload_rows.GRAPH,
    workload_rows.STORM,
    training_rows.LARGE,
    training_rows.SMALL,
    *counter_rows.ROWS,
    *source_rows.ROWS,
    stack_rows.ROW,
    *check_rows.ROWS,
    *region_rows.ROWS,
    query_rows.JOIN_ROW,
    *stats_rows.ROWS,
    advise_rows.ROW,
    rank_rows.ROW,
    rank_file_rows.ROW,
    *import_rows.ROWS,
    timeline_rows.ROW,
]
ONLY_BY_NAME = [limit_rows.ROW]  # too long to run with the others
SELECTIONS = {row.name: [row] for row in ROWS + ONLY_BY_NAME} | {
    "check": check_rows.ROWS,
    "gpu": [row for row in ROWS if row.needs_gpu],
    "reader": [row for row in ROWS if not row.needs_gpu],
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument(
        "rows", nargs="*", metavar="ROW", help=f"any of: {', '.join(SELECTIONS)} (default: all but billion)"
    )
    parser.add_argument("--rounds", type=int, help="rounds of each row (default: as many as fit the budget)")
    parser.add_argument("--budget", type=float, metavar="SECONDS", help="time for all the rows (default: their own)")
    parser.add_argument("--output", type=Path, default=BUILD / "bench-samples.json", help="where the samples go")
    parser.add_argument("--show", type=Path, nargs="+", metavar="FILE", help="run nothing: pool saved samples")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.rows if name not in SELECTIONS]:
        parser.error(f"no such row: {', '.join(unknown)}")
    if not arguments.show and not arguments.output.parent.is_dir():
        parser.error(f"{arguments.output.parent} does not exist")
    return arguments


def pooled_samples(files: list[Path]) -> Samples:
    pooled: Samples = {}
    for file in files:
        for name, rounds in json.loads(file.read_text()).items():
            pooled.setdefault(name, []).extend(rounds)
    return pooled


def print_table(rows: list[Row], samples: Samples) -> None:
    print(markdown_table(figure for row in rows for figure in row.figures(samples.get(row.name, []))))


def main() -> int:
    arguments = parse_arguments()
    chosen = [row for row in ROWS if not arguments.rows or any(row in SELECTIONS[name] for name in arguments.rows)]
    chosen += [row for row in ONLY_BY_NAME if row.name in arguments.rows or (arguments.show and not arguments.rows)]
    if arguments.show:
        samples = pooled_samples(arguments.show)
        print_table([row for row in chosen if row.name in samples], samples)
        return 0

    skipped = {row.name: reason for row in chosen if (reason := why_skipped(row))}
    rows = [row for row in chosen if row.name not in skipped]
    runner = Runner(arguments.output, arguments.rounds)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):  # print what there is
        runner.run(rows, arguments.budget or (math.inf if arguments.rounds else sum(row.seconds for row in rows)))
    print_table(rows, runner.samples)
    notes = [f"- `{name}` was skipped: it {reason}." for name, reason in skipped.items()]
    notes += [f"- `{name}` failed: {reason}" for name, reason in runner.failures.items()]
    print("", *notes, sep="\n")
    return 1 if runner.failures else 0


if __name__ == "__main__":
    sys.exit(main())
