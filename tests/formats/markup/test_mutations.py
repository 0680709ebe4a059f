"""Whatever the bytes, markup is read or refused with one of our errors."""

import random

import pytest
from lxml import etree

from corpusclean import CorpusCleanError, Input
from corpusclean.formats.catalog import open_writer
from corpusclean.inputs.corpus import Corpus
from tests.helpers import write

SEEDS = {
    "tmx": '<?xml version="1.0" encoding="UTF-8"?><tmx xmlns:x="u"><header srclang="de"><note>n'
    '</note></header><body><tu x:a="1"><prop type="p">q</prop><tuv lang="de"><seg>A  <hi>ä</hi>'
    '<ph type="lb">b</ph>C</seg></tuv><tuv xml:lang="en"><seg>c &amp; d</seg></tuv></tu>'
    "</body></tmx>",
    "xlf": '<xliff srcLang="en" trgLang="de"><file><trans-unit><source>a<x/></source><seg-source>'
    '<mrk mtype="seg" mid="1">a</mrk></seg-source><target><mrk mtype="seg" mid="1">b</mrk></target>'
    '</trans-unit><unit><segment><source>c<cp hex="B"/></source><target>d</target></segment></unit>'
    "</file></xliff>",
    "xml": '<dataset><doc id="1"><src lang="de"><seg id="1">a</seg></src><ref lang="en">'
    '<seg id="1">b</seg></ref></doc></dataset>',
    "po": 'msgid ""\nmsgstr "Language: de\\nContent-Type: text/plain; charset=UTF-8\\n"\n'
    '"Plural-Forms: plural=n!=1;"\n#, fuzzy\nmsgid "a"\nmsgid_plural "\\x41"\nmsgstr[0] "b"\n',
    "sgm": '<doc docid="a">\n<seg id="1">a &amp; b</seg>\n<seg id="2">c\nd</seg>\n</doc>\n',
}
SPLINTERS = [bytes([byte]) for byte in b"\0\v\n\r \"'\\<>&/=:#1\xc3\xff"]
SPLINTERS += b"&#0; &#xD800; &#99999999; &e; &nbsp; <!-- --> <![CDATA[ ]]> <? <tu/> <seg/>".split()


def mutated(rng, data):
    for _ in range(rng.randint(1, 3)):
        at = rng.choice([rng.randrange(len(data) + 1), data.find(b">", rng.randrange(300)) + 1])
        splinter = rng.choice([*SPLINTERS, data[rng.randrange(len(data) + 1) :][:40]])
        data = data[:at] + splinter + data[at + rng.choice([0, 0, 0, 1, 20]) :]
    return data


def read_mutation(rng, kind):
    """Whether it could be read. If so, it can be written as well-formed TMX, a unit to a line."""
    path = write(f"a.{kind}", mutated(rng, SEEDS[kind].encode()))
    try:
        corpus = Corpus(path, path if kind == "sgm" else None, Input(), ("de", "en"))
        batches = [chunk.parse().survivors() for chunk in corpus.chunks()]
    except CorpusCleanError:
        return False
    writer = open_writer("tmx", corpus.readers[0])
    for batch in batches:
        fixed = batch.with_text(*(side.rewrite(str.lower) for side in batch.sides))
        units = writer.render(fixed)
        assert units.count(b"\n") == len(batch)
        assert len(etree.fromstring(writer.header() + units + writer.footer())[1]) == len(batch)
    return True


@pytest.mark.parametrize("kind", SEEDS)
def test_mutated_files(folder, kind):
    rng = random.Random(0)
    assert sum(read_mutation(rng, kind) for _ in range(200)) > 10
