"""Which kernels take longest on the slowest rank, and by how much the ranks differ, from a Parquet export.

    warpglass export run.wgr --to parquet -o run.parquet
    python dask_summary.py run.parquet [SCHEDULER]

Without the address of a scheduler, it starts a cluster on this machine's loopback interface. It prints CSV.
"""

import re
import sys

import dask.dataframe
import pandas
from distributed import Client, LocalCluster


def summarise(export: str) -> pandas.DataFrame:
    for message in pandas.read_parquet(f"{export}/warnings")["message"]:
        print(f"warning: {message}", file=sys.stderr)
    kernels = dask.dataframe.read_parquet(f"{export}/kernels", columns=["process", "name", "start_ns", "end_ns"])
    kernels = kernels.assign(process=kernels.process.astype("int64"), ns=kernels.end_ns - kernels.start_ns)
    # The workers reduce the launches to a row for each kernel of each process, and only those come back.
    totals = kernels.groupby(["name", "process"]).ns.sum().compute().reset_index()

    ranks = pandas.read_parquet(f"{export}/processes", columns=["process", "rank"]).dropna().astype("int64")
    by_rank = totals.merge(ranks).pivot_table("ns", "name", "rank", aggfunc="sum", fill_value=0)
    summary = {"least_ns": by_rank.min(axis=1), "most_ns": by_rank.max(axis=1), "slowest_rank": by_rank.idxmax(axis=1)}
    return pandas.DataFrame(summary).sort_values("most_ns", ascending=False)


def print_csv(summary: pandas.DataFrame) -> None:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    summary.rename(lambda name: re.sub(r"^(?= *[-=+@\t\r\n])", "'", name)).to_csv(sys.stdout)


def main(export: str, scheduler: str | None = None) -> None:
    if scheduler is not None:
        with Client(scheduler):
            print_csv(summarise(export))
        return
    loopback = "127.0.0.1:0"
    with (
        LocalCluster(
            n_workers=2, host="127.0.0.1", dashboard_address=loopback, worker_dashboard_address=loopback
        ) as cluster,
        Client(cluster),
    ):
        print_csv(summarise(export))


if __name__ == "__main__":
    main(*sys.argv[1:])
