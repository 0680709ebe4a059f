"""Output files, open for writing."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from corpusclean.files.streams import open_output, writing
from corpusclean.formats.base import Sink, Writer


@contextmanager
def open_sink(place: str, path: str, writer: Writer) -> Iterator[Sink]:
    """A sink that writes to `place`, and whose errors name `path`."""
    stack = ExitStack()

    def write(data: bytes) -> None:
        with writing(path):
            sink(data)

    try:
        with writing(path):
            sink = stack.enter_context(writer.sink(stack.enter_context(open_output(place))))
        yield write
    except BaseException as error:
        # The first error is the one to report, though closing may well fail too.
        with suppress(Exception):
            stack.__exit__(type(error), error, error.__traceback__)
        raise
    with writing(path):
        stack.close()
