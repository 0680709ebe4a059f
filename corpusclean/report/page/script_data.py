"""The JSON that the page's script reads."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from corpusclean.parameters import alternatives
from corpusclean.report.page.pairs import Text
from corpusclean.report.page.tuning import Limit, Rerun, Tuning
from corpusclean.report.report import Report
from corpusclean.text.lines import Array

_STOPS = 100  # of a slider
_SHORT_SIZES, _LONG_SIZE = (240, 120, 60), 3000  # characters of a side, closed and opened
_MOST_BYTES_OF_RERUN = 300_000


def script_data(
    report: Report, tuning: Tuning, rerun: Rerun, texts: Sequence[Sequence[Text]], room: int
) -> str:
    """At most `room` bytes. Text is cut shorter first, and then pairs are left out."""
    attempts = [(len(texts), size) for size in _SHORT_SIZES]
    attempts += [(len(texts) >> halvings, _SHORT_SIZES[-1]) for halvings in range(1, 14)]
    for count, size in attempts:
        data = _data(report, tuning, texts[:count], size)
        data["rerun"] = _rerun(rerun) if _bytes(_rerun(rerun)) < _MOST_BYTES_OF_RERUN else None
        if (left := room - _bytes(data)) >= 0:
            break
    for pair, sides in zip(data["pairs"], texts, strict=False):
        if any(len(own.text) > size for own in sides):
            whole = [own.pieces(_LONG_SIZE) for own in sides]
            if (cost := _bytes({"whole": whole})) <= left:
                pair["whole"], left = whole, left - cost
    return _json(data)


def _json(value: Any) -> str:
    """Without a `<`, nothing in it can end the element that holds it."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return text.replace("<", "\\u003c")


def _bytes(value: Any) -> int:
    return len(_json(value).encode(errors="backslashreplace"))


def _rerun(rerun: Rerun) -> dict[str, Any]:
    typed, with_toml = (own and own._asdict() for own in (rerun.typed, rerun.with_toml))
    return {"typed": typed, "withToml": with_toml, "toml": rerun.toml}


def _data(
    report: Report, tuning: Tuning, texts: Sequence[Sequence[Text]], size: int
) -> dict[str, Any]:
    """What many pairs have in common is listed once, as a stratum or a source."""
    strata: dict[tuple[str | None, str | None], int] = {}
    sources: dict[tuple[Any, ...], int] = {}
    pairs = []
    for pair, barred, sides in zip(tuning.pairs, tuning.barred, texts, strict=False):
        origin = pair.origin
        source = origin.file, origin.language_pair, tuple(own.language for own in sides)
        entry = {
            "line": origin.line,
            "stratum": strata.setdefault(pair.stratum, len(strata)),
            "source": sources.setdefault(source, len(sources)),
            "text": [own.pieces(size) for own in sides],
        }
        pairs.append(entry | ({"barred": barred} if barred else {}))
    return {
        "read": report.read,
        "kept": report.kept,
        "selected": sum(report.rejected.get(reason, 0) for reason in tuning.selector_reasons),
        "strata": [
            {"corpus": corpus, "reason": reason, "size": _size(report, corpus, reason)}
            for corpus, reason in strata
        ],
        "sources": [dict(zip(("file", "pair", "languages"), own, strict=True)) for own in sources],
        "limits": [_limit(limit, len(pairs), len(report.corpora) or 1) for limit in tuning.limits],
        "pairs": pairs,
    }


def _size(report: Report, corpus: str | None, reason: str | None) -> int:
    counts = report.corpora[corpus] if corpus else vars(report)
    return int(counts["kept"] if reason is None else counts["rejected"][reason])


def _limit(limit: Limit, count: int, corpora: int) -> dict[str, Any]:
    parameter, settings = limit.parameter, Counter(limit.settings.values())
    ((setting, _),) = settings.most_common(1)
    is_whole = int in alternatives(parameter.type) and float not in alternatives(parameter.type)
    stops = _stops(limit, setting, is_whole)
    return {
        "name": limit.name,
        "key": parameter.name,
        "help": parameter.help,
        "side": limit.side,
        "reasons": limit.reasons,
        "isMaximum": limit.is_maximum,
        "isWhole": is_whole,
        # An option would add the stage to the corpora that lack it.
        "hasOption": bool(limit.flag) and len(limit.settings) == corpora,
        "isUniform": len(settings) == 1 and math.isfinite(setting),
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
