"""The geometry of the page's charts. The template turns these shapes into SVG.

Places are percentages of the plot, so that a chart fits any screen and its text keeps its size.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from corpusclean.ledger import SIDES, Side

LEFT, RIGHT, TOP, BOTTOM = 0, 100, 0, 100
_THINNEST_BAR = 1.2  # so that one pair shows beside a million

Scale = Callable[[float], float]


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    kind: str  # kept or rejected
    title: str
    opacity: float = 1


class Mark(NamedTuple):
    at: float
    label: str


class Bin(NamedTuple):
    start: float
    stop: float
    label: str
    measured: int
    kept: int


@dataclass
class Chart:
    title: str
    x_label: str
    y_label: str = "pairs"
    bins: Sequence[Bin] = ()  # for the table under a histogram
    boxes: list[Box] = field(default_factory=list)
    x_ticks: list[Mark] = field(default_factory=list)
    y_ticks: list[Mark] = field(default_factory=list)
    x_limits: list[Mark] = field(default_factory=list)
    y_limits: list[Mark] = field(default_factory=list)


def _log_scale(low: float, high: float, first: float, last: float) -> Scale:
    span = math.log(high / low)
    return lambda value: first + (last - first) * math.log(min(max(value, low), high) / low) / span


def _short(count: int) -> str:
    for size, suffix in ((10**9, "G"), (10**6, "M"), (10**3, "k")):
        if count >= size:
            return f"{count / size:g}{suffix}"
    return str(count)


def _add_bars(chart: Chart, bins: Sequence[Bin], x: Scale) -> None:
    chart.bins = bins
    most = max((bar.measured for bar in bins), default=1)
    steps = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
    step = next(step for step in steps if 4 * step >= most)
    ticks = range(0, most + step, step)
    per_pair = (BOTTOM - TOP) / ticks[-1]
    chart.y_ticks = [Mark(BOTTOM - count * per_pair, _short(count)) for count in ticks]
    for bar in bins:
        left, width = x(bar.start), max(x(bar.stop) - x(bar.start) - 0.2, 1)
        rejected, top = bar.measured - bar.kept, float(BOTTOM)
        title = f"{bar.label}: {bar.kept:,} kept, {rejected:,} rejected"
        for count, kind in ((bar.kept, "kept"), (rejected, "rejected")):
            if count:
                height = max(count * per_pair, _THINNEST_BAR)
                top -= height
                chart.boxes.append(Box(left, top, width, height, kind, title))


class _LengthAxis:
    """One side's lengths in the unit of --max-len, which counts a trainer's special tokens."""

    def __init__(self, lengths: dict[str, Any], side: Side) -> None:
        self._side, at = lengths[side], SIDES.index(side)
        self._added = lengths.get("special_tokens", (0, 0))[at]
        self._setting = lengths["setting"][at] if "setting" in lengths else self._side["max_len"]
        starts = lengths["bin_starts"]
        self._stops = dict(zip(starts, [*starts[1:], 2 * starts[-1]], strict=True))
        self._last = starts[-1]
        sides = lengths["src"], lengths["tgt"]
        reached = [self._stops[start] for side in sides for start, *_ in side["histogram"]]
        self.high = 1.3 * max(8, *reached, *(side["min_len"] for side in sides))
        # A limit far beyond all the pairs would only squeeze their bars.
        near = [side["max_len"] for side in sides if side["max_len"] < 3 * self.high]
        self.high = max(self.high, 1.15 * max(near, default=0)) + self._added

    def scale(self, first: float, last: float) -> Scale:
        return _log_scale(1, self.high, first, last)

    def bin(self, shortest: int, measured: int, kept: int) -> Bin:
        start, stop = shortest + self._added, self._stops[shortest] + self._added
        label = f"{start} to {stop - 1}" if stop > start + 1 else str(start)
        label = f"{start} or more" if shortest == self._last else label
        return Bin(start, stop, label, measured, kept)

    def ticks(self, scale: Scale) -> list[Mark]:
        values = (1, 3, 10, 30, 100, 300, 1000, 3000)
        return [Mark(scale(value), str(value)) for value in values if value < self.high]

    def limits(self, scale: Scale) -> list[Mark]:
        least, most = self._side["min_len"], self._side["max_len"] + self._added
        label = f"--max-len {most}" if most == self._setting else f"room for {most}"
        marks = [Mark(scale(most + 1), label + " →" * (most >= self.high))]
        return marks + [Mark(scale(least + self._added), f"--min-len {least}")] * (least > 1)


def _length_charts(lengths: dict[str, Any]) -> list[Chart]:
    axes, charts = [_LengthAxis(lengths, side) for side in SIDES], []
    unit = lengths["unit"] + " and special tokens" * ("special_tokens" in lengths)
    for side, axis, title in zip(SIDES, axes, ("Source length", "Target length"), strict=True):
        x = axis.scale(LEFT, RIGHT)
        chart = Chart(title, unit, x_ticks=axis.ticks(x), x_limits=axis.limits(x))
        _add_bars(chart, [axis.bin(*entry) for entry in lengths[side]["histogram"]], x)
        charts.append(chart)

    across, up = axes
    x, y = across.scale(LEFT, RIGHT), up.scale(BOTTOM, TOP)
    joint = Chart("Both lengths", f"source {unit}", f"target {unit}")
    joint.x_ticks, joint.y_ticks = across.ticks(x), up.ticks(y)
    joint.x_limits, joint.y_limits = across.limits(x), up.limits(y)
    most = max((cell[2] for cell in lengths["joint_histogram"]), default=1)
    for src_start, tgt_start, measured, kept in lengths["joint_histogram"]:
        src, tgt = across.bin(src_start, measured, kept), up.bin(tgt_start, measured, kept)
        left, top = x(src.start), y(tgt.stop)
        joint.boxes.append(
            Box(
                left,
                top,
                x(src.stop) - left,
                y(tgt.start) - top,
                "kept" if 2 * kept >= measured else "rejected",
                f"{src.label} against {tgt.label}: {kept:,} kept, {measured - kept:,} rejected",
                0.35 + 0.65 * math.log(measured) / math.log(most + 1),
            )
        )
    return [*charts, joint]


def _ratio_chart(ratio: dict[str, Any]) -> Chart:
    limit = ratio["max_ratio"]
    widest = max(
        4, min(limit, 64), *(max(middle, 1 / middle) for middle, _, _ in ratio["histogram"])
    )
    x = _log_scale(1 / (1.2 * widest), 1.2 * widest, LEFT, RIGHT)
    chart = Chart("Length ratio", "target words for each source word")
    base = 2 if widest < 16 else 4
    for tick in (base**power for power in range(4) if base**power <= widest):
        chart.x_ticks += [Mark(x(tick), str(tick))] + [Mark(x(1 / tick), f"1/{tick}")] * (tick > 1)
    if limit <= 64:
        chart.x_limits = [Mark(x(limit), f"--max-ratio {limit:g}"), Mark(x(1 / limit), "")]
    half_bin = 2 ** (1 / 8)
    bins = [
        Bin(middle / half_bin, middle * half_bin, f"about {middle:.2g}", measured, kept)
        for middle, measured, kept in ratio["histogram"]
    ]
    _add_bars(chart, bins, x)
    return chart


def _score_chart(score: dict[str, Any]) -> Chart:
    width, limit = score["bin_width"], score["limit"]
    bins = [
        Bin(start, start + width, f"{start:g} to {start + width:g}", measured, kept)
        for start, measured, kept in score["histogram"]
    ]
    low, high = 0.0, 1.0
    if bins and (bins[0].start < 0 or bins[-1].stop > 1.001):  # a score of the user's own
        low, high = bins[0].start, bins[-1].stop

    def x(value: float) -> float:
        return LEFT + (RIGHT - LEFT) * (min(max(value, low), high) - low) / (high - low)

    chart = Chart("Quality score", "score")
    ticks = (low + (high - low) * step / 4 for step in range(5))
    chart.x_ticks = [Mark(x(tick), f"{tick:.3g}") for tick in ticks]
    chart.x_limits = [Mark(x(limit), f"--min-score {limit:g}")]
    _add_bars(chart, bins, x)
    return chart


def charts_of(statistics: dict[str, Any], is_one_sided: bool) -> list[Chart]:
    charts = _length_charts(statistics["lengths"]) if "lengths" in statistics else []
    charts = charts[:1] if is_one_sided else charts
    if "ratio" in statistics:
        charts.append(_ratio_chart(statistics["ratio"]))
    if "score" in statistics:
        charts.append(_score_chart(statistics["score"]))
    return [chart for chart in charts if chart.boxes]
