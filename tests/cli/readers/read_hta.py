"""Prints what Holistic Trace Analysis makes of a folder of traces."""

import json
import os
import sys

from hta.trace_analysis import TraceAnalysis

if __name__ == "__main__":
    os.environ["HTA_DISABLE_NS_ROUNDING"] = "1"  # its rounding gives very short kernels a negative duration
    analysis = TraceAnalysis(trace_dir=sys.argv[1])
    ranks = sorted(analysis.t.traces)
    launches = analysis.get_cuda_kernel_launch_stats(ranks=ranks, visualize=False)
    breakdown = analysis.get_temporal_breakdown(visualize=False)
    print(
        json.dumps({"launches": [len(launches[rank]) for rank in ranks], "ranks": sorted(map(int, breakdown["rank"]))})
    )
