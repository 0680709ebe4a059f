"""The JSON that the page's script reads."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from corpusclean.page.pairs import Shown
from corpusclean.page.tuning import Limit, Tuning
from corpusclean.parameters import alternatives
from corpusclean.report.report import Report
from corpusclean.text.lines import Array

_STOPS = 100  # of a slider
_SHORT_SIZES, _LONG_SIZE = (240, 120, 60), 3000  # characters of a side, closed and opened
_MOST_BYTES_OF_RERUN = 300_000


def script_data(
    report: Report, tuning: Tuning, sample: Sequence[Shown], rerun: object, fewest: int, room: int
) -> str:
    """At most `room` bytes. Text is cut shorter first, and then pairs are left out.

    `fewest` is the number of kept pairs that the held-out sets and the shards need.
    """
    rerun = rerun if _bytes(rerun) < _MOST_BYTES_OF_RERUN else None
    attempts = [(len(sample), size) for size in _SHORT_SIZES]
    attempts += [(len(sample) >> halvings, _SHORT_SIZES[-1]) for halvings in range(1, 14)]
    for count, size in attempts:
        data = _data(report, tuning, sample[:count], size)
        data.update(fewest=fewest, rerun=rerun)
        if (left := room - _bytes(data)) >= 0:
            break
    for pair, (_, sides, _) in zip(data["pairs"], sample, strict=False):
        if any(len(side.text) > size for side in sides):
            whole = [side.pieces(_LONG_SIZE) for side in sides]
            if (cost := _bytes({"whole": whole})) <= left:
                pair["whole"], left = whole, left - cost
    return _json(data)


def _json(value: Any) -> str:
    """Without a `<`, nothing in it can end the element that holds it."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return text.replace("<", "\\u003c")


def _bytes(value: Any) -> int:
    return len(_json(value).encode(errors="backslashreplace"))


def _data(report: Report, tuning: Tuning, sample: Sequence[Shown], size: int) -> dict[str, Any]:
    """What many pairs have in common is listed once, as a stratum or a source."""
    strata: dict[tuple[str | None, str | None], int] = {}
    sources: dict[tuple[Any, ...], int] = {}
    pairs = []
    for (pair, sides, original), barred in zip(sample, tuning.barred, strict=False):
        origin = pair.origin
        source = origin.file, origin.language_pair, tuple(side.language for side in sides)
        entry = {
            "line": origin.line,
            "stratum": strata.setdefault(pair.stratum, len(strata)),
            "source": sources.setdefault(source, len(sources)),
            "text": [side.pieces(size) for side in sides],
        }
        if pair.original:
            entry["original"] = pair.original, [side.pieces(size) for side in original]
        pairs.append(entry | ({"barred": barred} if barred else {}))
    return {
        "read": report.read,
        "kept": report.kept,
        "strata": [_stratum(report, tuning, *stratum) for stratum in strata],
        "sources": [dict(zip(("file", "pair", "languages"), key, strict=True)) for key in sources],
        "quotas": [
            {"size": size, "isShare": is_share, "reasons": reasons}
            | {"entries": [(row, cost) for _, row, cost in sorted(entries) if row < len(pairs)]}
            for size, is_share, reasons, entries in tuning.rankings
        ],
        "lateReasons": sorted(tuning.late_reasons),
        "limits": [_limit(limit, len(pairs), len(report.corpora) or 1) for limit in tuning.limits],
        "pairs": pairs,
    }


def _stratum(
    report: Report, tuning: Tuning, corpus: str | None, reason: str | None
) -> dict[str, Any]:
    counts = report.corpora[corpus] if corpus else vars(report)
    sizes = Counter({None: counts["kept"], **counts["rejected"]})
    outranked = {other for ranking in tuning.rankings for other in ranking.reasons}
    passed = sizes[None] + sum(sizes[other] for other in outranked)
    selected = sum(sizes[other] for other in tuning.selector_reasons)
    survival = passed / (passed + selected) if selected else 1
    return {"corpus": corpus, "reason": reason, "size": sizes[reason], "survival": survival}


def _limit(limit: Limit, count: int, corpora: int) -> dict[str, Any]:
    parameter, settings = limit.parameter, Counter(limit.settings.values())
    ((setting, _),) = settings.most_common(1)
    is_whole = int in alternatives(parameter.type) and float not in alternatives(parameter.type)
    stops = _stops(limit, setting, is_whole)
    return {
        "name": limit.name,
        "stage": limit.stage,
        "key": parameter.name,
        "help": parameter.help,
        "side": limit.side,
        "reasons": limit.reasons,
        "isMaximum": limit.is_maximum,
        "isWhole": is_whole,
        # An option would add the stage to the corpora that lack it.
        "hasOption": bool(limit.flag) and len(limit.settings) == corpora,
        "isUniform": len({*settings, *limit.found}) == 1 and math.isfinite(setting),
        "isFound": bool(limit.found),
        "teaches": limit.teaches,
        "added": max(limit.added.values(), default=0),
        "settings": {name or "": _value(float(value)) for name, value in limit.settings.items()},
        "setting": setting if math.isfinite(setting) else stops[-1 if setting > 0 else 0],
        "low": parameter.low,
        "high": parameter.high,
        "stops": stops,
        "values": list(map(_value, limit.values[:count].tolist())),
        "failed": np.flatnonzero(limit.failed[:count]).tolist(),
    }


def _value(value: float) -> float | str | None:
    if not math.isfinite(value):
        return None if math.isnan(value) else str(value).replace("inf", "Infinity")
    return int(value) if value.is_integer() else float(f"{value:.9g}")


def _stops(limit: Limit, setting: float, is_whole: bool) -> list[float]:
    """Round values for a slider to rest on, from the lowest that was measured to the highest."""
    seen = np.append(limit.values, setting)
    seen = seen[np.isfinite(seen)] if np.isfinite(seen).any() else np.zeros(1)
    low, high = seen.min(), seen.max()
    stops: Array
    if low >= 0 and high <= 1 and not is_whole and not limit.parameter.low:
        stops = np.arange(_STOPS + 1) / _STOPS
    elif low >= 1 or (is_whole and low >= 0):
        stops = np.geomspace(1, max(high * 1.1, 2), _STOPS)
        stops = np.array([float(f"{stop:.2g}") for stop in stops])
    else:
        digits = 1 - math.floor(math.log10((high - low) or 1) - 0.5)
        stops = np.linspace(low, high, _STOPS).round(digits)
    stops = np.append(stops.round() if is_whole else stops, [setting] * math.isfinite(setting))
    return sorted(set(np.clip(stops, limit.parameter.low, limit.parameter.high).tolist()))
