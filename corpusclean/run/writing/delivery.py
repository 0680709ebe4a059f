"""Gets the pieces that workers render into their files, in order."""

import os
import queue
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import accumulate, pairwise
from typing import Any, TypeVar

from corpusclean.files.compression import compressed, split_compression
from corpusclean.files.streams import is_stream, open_raw_output, writing
from corpusclean.formats.base import Sink, Writer
from corpusclean.outputs.commit import Commit
from corpusclean.outputs.targets import Target
from corpusclean.run.executors.base import Call, Executor, InWorker
from corpusclean.run.storage.spill import Frames, Scratch, SpillFile

T = TypeVar("T")
Pieces = dict[str, list[bytes]]
"""What one task rendered, by output path."""


def packed(rendered: list[bytes], path: str, writer: Writer) -> list[bytes]:
    """Rendered batches as their file will hold them."""
    if writer.concatenates and split_compression(path)[1] and any(rendered):
        return [compressed(b"".join(rendered), path)]
    return rendered


class Delivery:
    """On one machine each worker is told where in a file its piece goes, and writes it there.

    Network disks can corrupt a file that several machines write at once, so on a cluster one task
    joins the pieces of each. Pipes, and formats that are more than their pieces, go through here.
    """

    def __init__(
        self,
        targets: Sequence[Target],
        commit: Commit,
        executor: Executor,
        scratch: Scratch,
    ) -> None:
        self._executor, self._scratch, self._sync = executor, scratch, commit.sync
        self._writers = {path: target.writer for target in targets for path in target.paths}
        self._places = {path: commit.place(path) for path in self._writers}
        self._first_paths = {path: target.paths[0] for target in targets for path in target.paths}
        self._sizes: dict[str, int] = {}  # of the files that workers write to
        self._waiting: dict[str, list[tuple[SpillFile, int, int]]] = defaultdict(list)
        self._sinks: dict[str, tuple[str, Sink, ExitStack]] = {}  # the open shard of each target
        self._done: set[str] = set()
        self._pipes = [path for path in self._writers if is_stream(path) and path != os.devnull]

    def __enter__(self) -> "Delivery":
        for path in self._pipes:
            self._sink(path)
        return self

    def __exit__(self, *error: Any) -> None:
        with ExitStack() as stack:
            for _, _, opened in self._sinks.values():
                stack.push(opened)
            if error[1] is not None:
                with suppress(Exception):  # the first error is the one to report
                    stack.pop_all().__exit__(*error)
                return
            for path in self._pipes:
                self._sink(path)(b"")  # so that all of them end before any is waited for
        self._finish()

    def map(self, function: Callable[..., tuple[T, Pieces]], calls: Iterable[Call]) -> Iterator[T]:
        """Run tasks that each give a result and some pieces. The results come in order."""
        if self._executor.is_remote:
            tasks = ((function, call, self._scratch.new_file()) for call in calls)
            for result, file, spans in self._executor.map(_to_disk, tasks):
                for path, span in spans.items():
                    self._waiting[path].append((file, *span))
                yield result
            return
        here = frozenset(
            path
            for path, writer in self._writers.items()
            if is_stream(path) or not writer.concatenates
        )
        results: list[T] = []

        def placements() -> Iterator[Call]:
            tasks = ((function, call, here) for call in calls)
            for result, sent, held, sizes in self._executor.map(_to_hold, tasks):
                results.append(result)
                for path, pieces in sent.items():
                    for piece in filter(None, pieces):
                        self._sink(path)(piece)
                places = {path: self._reserve(path, size) for path, size in sizes.items()}
                yield held, places, self._sync

        for _ in self._executor.map(_write_held, placements()):
            yield results.pop(0)

    def _reserve(self, path: str, size: int) -> tuple[str, int]:
        if path not in self._sizes:
            header = b"".join(packed([self._writers[path].header()], path, self._writers[path]))
            with writing(path), open(self._places[path], "wb") as file:
                self._sizes[path] = file.write(header)
        self._sizes[path] += size
        return self._places[path], self._sizes[path] - size

    def _sink(self, path: str) -> Sink:
        target = self._first_paths[path]
        if target in self._sinks and self._sinks[target][0] != path:
            self._sinks.pop(target)[2].close()
        if target not in self._sinks:
            stack, sink = ExitStack(), _opened(self._places[path], path, self._writers[path])
            if len(self._pipes) > 1 and path in self._pipes:
                sink = _in_thread(sink)
            self._sinks[target] = path, stack.enter_context(sink), stack
            self._done.add(path)
        return self._sinks[target][1]

    def _finish(self) -> None:
        for path, size in self._sizes.items():
            footer = packed([self._writers[path].footer()], path, self._writers[path])
            _write_held(InWorker({path: footer}), {path: (self._places[path], size)}, False)
        done = self._sizes.keys() | self._done
        paths = [path for path in self._writers if path not in done]
        # Shard by shard, so that the pieces make room as fast as the outputs take it.
        paths.sort(
            key=lambda path: [int(os.path.basename(f.path)) for f, *_ in self._waiting[path]]
        )
        joins = [(self._places[p], p, self._writers[p], self._waiting[p]) for p in paths]
        readers = Counter(file for path in paths for file, *_ in self._waiting[path])
        executor = self._executor if self._executor.is_remote else Executor()
        for path, _ in zip(paths, executor.map(_join, joins), strict=True):
            for file, *_ in self._waiting[path]:
                readers[file] -= 1
                if not readers[file]:
                    file.remove()


def _to_hold(
    function: Callable[..., tuple[T, Pieces]], call: Call, sent_back: frozenset[str]
) -> tuple[T, Pieces, InWorker[Pieces], dict[str, int]]:
    result, pieces = function(*call)
    sent = {path: pieces.pop(path) for path in list(pieces) if path in sent_back}
    sizes = {path: size for path, parts in pieces.items() if (size := sum(map(len, parts)))}
    return result, sent, InWorker(pieces), sizes


def _write_held(held: InWorker[Pieces], places: Mapping[str, tuple[str, int]], sync: bool) -> None:
    pieces = held.take()
    for path, (place, offset) in places.items():
        with writing(path), open(place, "r+b") as file:
            file.seek(offset)
            file.writelines(pieces[path])
            if sync and hasattr(os, "posix_fadvise"):
                # This starts writing back and does not wait, which leaves little for the end.
                file.flush()
                with suppress(OSError):
                    size = file.tell() - offset
                    os.posix_fadvise(file.fileno(), offset, size, os.POSIX_FADV_DONTNEED)


def _to_disk(
    function: Callable[..., tuple[T, Pieces]], call: Call, file: SpillFile
) -> tuple[T, SpillFile, dict[str, tuple[int, int]]]:
    result, pieces = function(*call)
    ends = accumulate(map(len, pieces.values()), initial=0)
    spans = dict(zip(pieces, pairwise(ends), strict=True))
    return result, file.put(sum(map(len, pieces.values())), map(Frames.of, pieces.values())), spans


def _join(place: str, path: str, writer: Writer, spans: list[tuple[SpillFile, int, int]]) -> None:
    # A worker that is cut off from its cluster goes on writing while another does its task again.
    temporary = place if is_stream(place) else f"{place}.{os.urandom(4).hex()}"
    with _opened(temporary, path, writer) as write:
        if temporary != place and os.path.isfile(place):  # as private as the file it replaces
            os.chmod(temporary, os.stat(place).st_mode)
        for file, start, stop in spans:
            for piece in file.get((start, stop))[0].each():
                write(piece)
    if temporary != place:
        with writing(path):
            os.replace(temporary, place)


def write_whole(place: str, path: str, data: bytes) -> None:
    with _opened(place, path, Writer()) as write:
        write(compressed(data, path))


@contextmanager
def _opened(place: str, path: str, writer: Writer) -> Iterator[Sink]:
    """A sink for packed pieces, which writes to `place` and whose errors name `path`."""
    stack, is_empty = ExitStack(), True

    def write(data: bytes) -> None:
        nonlocal is_empty
        if data:
            is_empty = False
            with writing(path):
                sink(data)
                file.flush()

    try:
        with writing(path):
            file = stack.enter_context(open_raw_output(place))
            sink: Sink = (
                file.write if writer.concatenates else stack.enter_context(writer.sink(file))
            )
        if writer.concatenates:
            write(b"".join(packed([writer.header()], path, writer)))
        yield write
        if writer.concatenates and (is_empty or writer.footer()):
            write(compressed(writer.footer(), path))
    except BaseException as error:
        # The first error is the one to report, though closing may well fail too.
        with suppress(Exception):
            stack.__exit__(type(error), error, error.__traceback__)
        raise
    with writing(path):
        stack.close()


@contextmanager
def _in_thread(opening: Any) -> Iterator[Sink]:
    """One program may read several of our pipes in turn, so a full one must not hold up the rest.

    An empty piece ends the file.
    """
    pieces: queue.Queue[bytes] = queue.Queue(2)
    errors: list[Exception] = []

    def drain() -> None:
        remaining = iter(pieces.get, b"")
        try:
            with opening as write:
                for piece in remaining:
                    write(piece)
        except Exception as error:
            errors.append(error)
            for _ in remaining:
                pass

    def put(piece: bytes) -> None:
        if errors:
            raise errors[0]
        pieces.put(piece)

    thread = threading.Thread(target=drain, daemon=True)
    thread.start()
    yield put
    thread.join()
    if errors:
        raise errors[0]
