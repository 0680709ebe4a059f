"""Reading and writing tables directly, with no stage in between."""

import io
import json
import pickle

from corpusclean.formats.catalog import open_writer
from corpusclean.formats.input import Input
from corpusclean.inputs.corpus import Corpus
from tests.helpers import write


def opened(name, content=None, languages=(None, None), **options):
    if content is not None:
        write(name, content)
    return Corpus(name, None, Input(**options), languages)


def batches(corpus):
    return [pickle.loads(pickle.dumps(chunk)).parse().survivors() for chunk in corpus.chunks()]


def pairs(corpus):
    return [pair for batch in batches(corpus) for pair in batch]


def findings(corpus):
    return [
        (chunk.first_line + row, finding.reason)
        for chunk in corpus.chunks()
        for row, finding in chunk.parse().ledger.findings_by_row().items()
    ]


def field(corpus, role):
    return [text for batch in batches(corpus) for text in batch.field(role).texts]


def shouted(batch):
    return batch.with_text(batch.src.rewrite(str.upper), batch.tgt)


def written(corpus, kind, change=lambda batch: batch):
    writer, stream = open_writer(kind, corpus.readers[0]), io.BytesIO()
    pieces = [writer.render(change(batch)) for batch in batches(corpus)]
    if writer.concatenates:
        return b"".join([writer.header(), *pieces, writer.footer()]).decode()
    with writer.sink(stream) as sink:
        for piece in pieces:
            sink(piece)
    return io.BytesIO(stream.getvalue())


def jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
