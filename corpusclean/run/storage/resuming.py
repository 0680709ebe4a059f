"""What becomes of a cache when its run ends, and what the user is told of it."""

import glob
import os
from contextlib import suppress

from corpusclean.errors import OutputError
from corpusclean.files.streams import is_stream
from corpusclean.outputs.naming import Name
from corpusclean.outputs.targets import Targets
from corpusclean.run.driver import Driver
from corpusclean.run.storage.cache import Cache
from corpusclean.run.storage.key import Versions

_PARTS = ".parts"


def folder_for(targets: Targets) -> str:
    """Where a cluster keeps its finished ranges, for a run that has no cache of its own."""
    return next((path for path in targets.streamed if not is_stream(path)), "corpusclean") + _PARTS


def close_cache(driver: Driver, targets: Targets, is_for_resuming: bool) -> list[str]:
    """Remove the work that is of no more use. Gives notes on what was reused."""
    if not (cache := driver.cache):
        return []
    notes = [f"{why}, so its work is never reused" for why in dict.fromkeys(driver.uncached)]
    if is_for_resuming:
        done, total = map(sum, zip((0, 0), *cache.reused.values(), strict=True))
        cache.clear()
        if done:
            notes.append(f"resumed from {cache.root}, where {done} of {total} ranges were done")
        elif cache.had_work:
            notes.append(f"{cache.root} had nothing that this run could use, so it was not resumed")
        return notes
    cache.prune(targets.artifacts.get("report"))
    reused = [
        (name or "the corpus") + ("" if done == total else f" ({done} of {total} ranges)")
        for name, (done, total) in cache.reused.items()
        if done
    ]
    return [
        *notes,
        f"reused {', '.join(reused) or 'nothing'} from the cache in {cache.root} "
        f"({cache.size() / 1e6:,.1f} MB); --no-cache turns it off, and it is safe to delete",
    ]


def remove_abandoned(targets: Targets) -> None:
    """Remove what a cluster's killed run under this stem had kept for resuming."""
    for folder in glob.glob(f"{glob.escape(targets.stem)}.*{_PARTS}"):
        # Between the stem and the ending stand at most the training split and the first shard.
        between = Name.of(folder.removesuffix(_PARTS), targets.stem).middle
        if between.removeprefix(".train").strip(".0") or not os.path.isdir(folder):
            continue
        with suppress(OutputError), (cache := Cache(folder, Versions(()))).opened():
            cache.clear()
