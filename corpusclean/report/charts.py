"""The geometry of the page's charts. The template turns these shapes into SVG."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

WIDTH, HEIGHT = 440, 210
LEFT, RIGHT, TOP, BOTTOM = 44, WIDTH - 14, 20, HEIGHT - 36
_THINNEST_BAR = 1.5  # so that one pair shows beside a million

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


@dataclass
class Chart:
    title: str
    x_label: str
    boxes: list[Box] = field(default_factory=list)
    x_ticks: list[Mark] = field(default_factory=list)
    y_ticks: list[Mark] = field(default_factory=list)
    x_limits: list[Mark] = field(default_factory=list)
    y_limits: list[Mark] = field(default_factory=list)


class Bin(NamedTuple):
    start: float
    stop: float
    label: str
    measured: int
    kept: int


def _log_scale(low: float, high: float, first: float, last: float) -> Scale:
    span = math.log(high / low)
    return lambda value: first + (last - first) * math.log(min(max(value, low), high) / low) / span


def _short(count: int) -> str:
    for size, suffix in ((10**9, "G"), (10**6, "M"), (10**3, "k")):
        if count >= size:
            return f"{count / size:g}{suffix}"
    return str(count)


def _add_bars(chart: Chart, bins: Sequence[Bin], x: Scale) -> None:
    most = max((own.measured for own in bins), default=1)
    steps = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
    step = next(step for step in steps if 4 * step >= most)
    ticks = range(0, most + step, step)
    per_pair = (BOTTOM - TOP) / ticks[-1]
    chart.y_ticks = [Mark(BOTTOM - count * per_pair, _short(count)) for count in ticks]
    for own in bins:
        left, width = x(own.start), max(x(own.stop) - x(own.start) - 0.6, 1)
        rejected, top = own.measured - own.kept, float(BOTTOM)
        title = f"{own.label}: {own.kept:,} kept, {rejected:,} rejected"
        for count, kind in ((own.kept, "kept"), (rejected, "rejected")):
            if count:
                height = max(count * per_pair, _THINNEST_BAR)
                top -= height
                chart.boxes.append(Box(left, top, width, height, kind, title))


class _LengthAxis:
    def __init__(self, lengths: dict[str, Any]) -> None:
        starts = lengths["bin_starts"]
        self._stops = dict(zip(starts, [*starts[1:], 2 * starts[-1]], strict=True))
        self._last = starts[-1]
        sides = lengths["src"], lengths["tgt"]
        reached = [self._stops[start] for side in sides for start, *_ in side["histogram"]]
        self.high = 1.3 * max(8, *reached, *(min(side["max_len"], self._last) for side in sides))

    def scale(self, first: float, last: float) -> Scale:
        return _log_scale(1, self.high, first, last)

    def bin(self, start: int, measured: int, kept: int) -> Bin:
        stop = self._stops[start]
        label = f"{start} to {stop - 1}" if stop > start + 1 else str(start)
        return Bin(
            start, stop, f"{start} or more" if start == self._last else label, measured, kept
        )

    def ticks(self, scale: Scale) -> list[Mark]:
        values = (1, 3, 10, 30, 100, 300, 1000, 3000)
        return [Mark(scale(value), str(value)) for value in values if value < self.high]

    def limits(self, side: dict[str, Any], scale: Scale) -> list[Mark]:
        marks = [Mark(scale(side["max_len"] + 1), f"max {side['max_len']}")]
        if side["min_len"] > 1:
            marks.append(Mark(scale(side["min_len"]), f"min {side['min_len']}"))
        return marks


def _length_charts(lengths: dict[str, Any]) -> list[Chart]:
    axis, unit = _LengthAxis(lengths), lengths["unit"]
    x, y = axis.scale(LEFT, RIGHT), axis.scale(BOTTOM, TOP)
    charts = []
    for side, title in (("src", "Source length"), ("tgt", "Target length")):
        chart = Chart(title, unit, x_ticks=axis.ticks(x), x_limits=axis.limits(lengths[side], x))
        _add_bars(chart, [axis.bin(*entry) for entry in lengths[side]["histogram"]], x)
        charts.append(chart)

    joint = Chart("Target length against source length", f"source {unit}")
    joint.x_ticks, joint.y_ticks = axis.ticks(x), axis.ticks(y)
    joint.x_limits, joint.y_limits = axis.limits(lengths["src"], x), axis.limits(lengths["tgt"], y)
    most = max((cell[2] for cell in lengths["joint_histogram"]), default=1)
    for src_start, tgt_start, measured, kept in lengths["joint_histogram"]:
        src, tgt = axis.bin(src_start, measured, kept), axis.bin(tgt_start, measured, kept)
        left, top = x(src.start), y(tgt.stop)
        joint.boxes.append(
            Box(
                left,
                top,
                x(src.stop) - left,
                y(tgt.start) - top,
                "kept" if 2 * kept >= measured else "rejected",
                f"{src.label} against {tgt.label}: {kept:,} kept, {measured - kept:,} rejected",
                0.3 + 0.7 * math.log(measured) / math.log(most + 1),
            )
        )
    return [*charts, joint]


def _ratio_chart(ratio: dict[str, Any]) -> Chart:
    x, limit = _log_scale(1 / 72, 72, LEFT, RIGHT), ratio["max_ratio"]
    chart = Chart("Length ratio", "target words for each source word")
    chart.x_ticks = [Mark(x(4**n), str(4**n) if n >= 0 else f"1/{4**-n}") for n in range(-3, 4)]
    if limit <= 64:
        chart.x_limits = [Mark(x(1 / limit), f"1/{limit:g}"), Mark(x(limit), f"max {limit:g}")]
    half_bin = 2 ** (1 / 8)
    bins = [
        Bin(middle / half_bin, middle * half_bin, f"about {middle:.2g}", measured, kept)
        for middle, measured, kept in ratio["histogram"]
    ]
    _add_bars(chart, bins, x)
    return chart


def _score_chart(score: dict[str, Any]) -> Chart:
    def x(value: float) -> float:
        return LEFT + (RIGHT - LEFT) * value

    chart = Chart("Quality score", "score")
    chart.x_ticks = [Mark(x(step / 5), f"{step / 5:g}") for step in range(6)]
    chart.x_limits = [Mark(x(score["min_score"]), f"min {score['min_score']:g}")]
    width = score["bin_width"]
    bins = [
        Bin(start, start + width, f"{start:.2f} to {start + width:.2f}", measured, kept)
        for start, measured, kept in score["histogram"]
    ]
    _add_bars(chart, bins, x)
    return chart


def charts_of(statistics: dict[str, Any]) -> list[Chart]:
    charts = _length_charts(statistics["lengths"]) if "lengths" in statistics else []
    if "ratio" in statistics:
        charts.append(_ratio_chart(statistics["ratio"]))
    if "score" in statistics:
        charts.append(_score_chart(statistics["score"]))
    return [chart for chart in charts if chart.boxes]
