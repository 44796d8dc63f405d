"""Ranges, recording windows and reports of the Warpglass GPU profiler. See docs/python.md."""

from ._annotations import annotate, end_range, mark, start_range
from ._collector import start, stop
from ._reports import Error, Report, ReportWarning

__all__ = [
    "Error",
    "Report",
    "ReportWarning",
    "annotate",
    "end_range",
    "mark",
    "start",
    "start_range",
    "stop",
]
