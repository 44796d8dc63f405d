"""Figures, their verdicts, and the table that shows them."""

from collections.abc import Iterable
from dataclasses import dataclass

from bench.intervals import Estimate

RATIO = "{:.3f}x"
SECONDS = "{:.3f} s"
MEGABYTES = "{:.1f} MB"


@dataclass(frozen=True)
class Figure:
    label: str
    estimate: Estimate | None  # None: not measured
    template: str = RATIO
    at_most: float | None = None  # None: shown only for comparison

    @property
    def verdict(self) -> str:
        if self.estimate is None:
            return "not measured"
        if self.at_most is None:
            return ""
        bounds = (self.estimate.value,) * 2 if self.estimate.exact else self.estimate.interval
        if bounds is not None and bounds[-1] <= self.at_most:
            return "met"
        if bounds is not None and bounds[0] > self.at_most:
            return "missed"
        return "unresolved"

    def cells(self) -> list[str]:
        show = self.template.format
        target = "" if self.at_most is None else f"at most {show(self.at_most)}"
        if self.estimate is None:
            return [self.label, "", "", "0", target, self.verdict]
        interval = " to ".join(map(show, self.estimate.interval or ()))
        return [self.label, show(self.estimate.value), interval, str(self.estimate.rounds), target, self.verdict]


def markdown_table(figures: Iterable[Figure]) -> str:
    heading = ["figure", "measured", "95% interval", "rounds", "target", "verdict"]
    lines = [heading, ["---"] * len(heading), *(figure.cells() for figure in figures)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
