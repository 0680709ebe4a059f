"""Run each stage and reader on hostile input at one and ten times the size, and print any whose CPU
time or memory grows faster than its input. A refusal is a fair answer, if it is quick."""

import argparse
import gzip
import json
import multiprocessing
import resource
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, suppress
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from corpusclean import CorpusCleanError, Input, Model, Output, Pipeline
from corpusclean.formats.catalog import FORMATS
from corpusclean.stages.registry import STAGES

TIMES = 10
TOO_FAST = 2.5 * TIMES  # growth that noise does not explain
LEAST_SECONDS, LEAST_MB = 0.25, 40  # below these, growth says nothing
MOST_SECONDS = 20

Job = Callable[[int], object]  # writes an input of about this many characters, and cleans it

# A shape is text in which what stands between « and » is repeated; # there counts the repeats.
LINES = """«a» «a·» «a·b·» «w#·» «Â»£ «Ã¢â‚¬» &«amp;» «&» «&#1» «<» «<a·» «[b» «{» «%» «%1$» «1,»
«1·» «.» «.·» «"» «(» «·»a «\xa0»a a«\u0301\u0323» «猫» «www.» «http://» «a@» «a.»@ «-» «A.·»
«@@» «a@@·» «·##a» «▁» ▁«<0xE2>» «\\N» «{\\» «AÃ”» «·,» «“·»"""
SETTINGS: dict[str, dict[str, Any]] = {
    "substitute": {"pattern": "a", "replacement": "b"},
    "exclude": {"test_sets": ["a.de"]},
    "pattern": {"patterns": ["b$"]},
    "dedup": {"near": True},
    "keep_best": {"amount": "50%"},
    "prompt": {"template": "Say: {src}"},
    "write": {"form": "tokens"},
}
_TU = '<tmx><body><tu><tuv xml:lang="de"><seg>%s</seg></tuv><tuv xml:lang="en"><seg>b</seg></tuv>'
_UNIT = '<xliff version="1.2"><file><body><trans-unit><source>%s</source><target>b</target>'
_INLINE = ["«a·»", "«&amp;»", "«<ph/>»", "«<g>»a«</g>»", "«<!--»", "«<![CDATA[»", '<g«·a#="b"»/>']
_INLINE += ["«a<x/>»", "<ph>«{{a»</ph>", "<ph>«%a»!</ph>", '<x·ctype="«x-»"/>', "<ph>«&lt;a:»</ph>"]
_IN_BODY = ["«<tu></tu>»</body></tmx>", "«<tu><!----></tu>»</body></tmx>", "«<tu>»"]
FILES = {
    "tsv": ["a\tb«\t»", "de\ten«\tc#»\na\tb«\tc»", "«\n»a\tb", 'a\t«"»', '«"a\tb\n»', "«a\r»"],
    "csv": ["a,b«,»", 'de,en\n"«""»",b', 'de,en\n"«\n»', "de,en\n-«|»,b", 'de,en\n«"a,b\n»'],
    "padded.csv": ['a,b\n«"a"·,»', 'a,b\n«,"·»', 'a,b\n"a"«·»b', '«"a"·,·"b"\n»'],
    "txt": ["«a||»", "«a#||b\n»", "«=»", "«c#\t»\n«a·b·c·d\t»\n«e·f·g·h\t»", "a«·(»\tb«)»\nc\td"],
    "jsonl": [
        *('{"de":"a","en":"b"' + more + "}" for more in ('«,"k#":1»', ',"k":«[»«]»', ',"k":«9»')),
        *('{"de":"«\\\\»","en":"b"}', '«{"de":"a","en":"b","k#":1}\n»', "«{»"),
    ],
    "json": ['[«{"de":"a","en":"b"},»{}]', "«[»", '[{"de":"«a·»","en":"b"}]', "[«·»]"],
    "whole.json": [
        '{\n"data":[«{"de":"a#","en":"b"},»{}]}',
        '{"de":{«"#":"a",»"x":""},"en":{«"#":"b",»"x":""}}',
        '{«"k#":{"de":"a","en":"b"},»"x":{}}',
        '{«"a·#.":"b",»"x":""}',
        '{«"k#":{"i#":"a"},»"x":{}}',
        '{«"k#":"a",»"data":[«{"de":"a","en":"b"},»{}]}',
        '{"title":"«a·»","data":[«{"de":"a","en":"b"},»{}]}',
        '{\n«"a":{»',
        '{«"k#":[{"a":[{"b":1}]}],»"x":1}',
    ],
    "chat": ['{"messages":[«{"role":"user","content":"a"},»{"role":"assistant","content":"b"}]}'],
    "fast_align": ["«a·|||·»", "«|»", "«·»|||·b"],
    "tmx": [
        *(_TU % inline + "</tu></body></tmx>" for inline in _INLINE),
        *(f"<tmx><body>{units}" for units in _IN_BODY),
        *("<tmx>«<a/>»</tmx>", "«<tu·»", _TU % "a" + "«<note/>»</tu></body></tmx>"),
    ],
    "xliff": [
        *(_UNIT % inline + "</trans-unit></body></file></xliff>" for inline in _INLINE),
        '<xliff·xmlns:m="memsource"><trans-unit><source>«{1}{b&gt;»</source></trans-unit></xliff>',
        '<xliff>«<tag·id="#"><ph>a</ph></tag>»</xliff>',
    ],
    "po": [
        'msgid·"a"\n«"a"\n»msgstr·"b"',
        'msgid·"«\\\\»"\nmsgstr·"b"',
        '«msgid·"a"\n»',
        '«msgid·"»',
        'msgid·"«a\\\n»"\nmsgstr·"b"',
        '«msgid·"a"·msgstr·"b"·»',
        "msgstr«·»[",
    ],
    "wmt": ['<dataset><doc><src·lang="de">«<p><seg·id="#">a</seg></p>»</src></doc></dataset>'],
}
_CELL = '<c·r="%s"·t="inlineStr"><is><t>%s</t></is></c>'
_PAIR = '<row·r="1">' + _CELL % ("A1", "a") + _CELL % ("B1", "b") + "</row>"
_ROW = "<row>" + _CELL.replace('·r="%s"', "") * 2 % ("a#", "b")
SHEETS = [
    f"«{_ROW}</row>»",
    f"«{_ROW}{_CELL % ('XFD1', 'c')}</row>»",
    f'{_PAIR}<row·r="1048576">{_CELL % ("XFD1048576", "«c»")}</row>',
    f'{_PAIR}<row·r="9999999999">{_CELL % ("A2", "«_x001F»")}</row>',
    f"{_PAIR}«<row/>»",
]
# Tables that are hard on the run as a whole: a shape, how it is read, and what is written.
_DOCUMENTS, _SCORES = {"documents": "x"}, {"score_col": "x"}
_TAGS = {"src_lang_col": "x", "tgt_lang_col": "y"}
CORPORA = [
    ("«a\tb\t1\t1\n»", _SCORES, {"shuffle": True}),
    ("«a\tb#\t#\t1\n»", _SCORES, {"split": "dev=10%", "shuffle": True}),
    ("«a#\tb#\t#\t1\n»", _DOCUMENTS, {"split": "dev=1", "shuffle": True, "shards": 3}),
    ("«a#\tb#\t1\t1\n»", _DOCUMENTS, {"shuffle": True}),
    ("«a\tb\tx#\ten\n»", _TAGS, {}),
]


def expanded(shape: str, size: int) -> str:
    pieces = shape.replace("·", " ").replace("»", "«").split("«")
    repeats = range(size // len("".join(pieces[1::2])))
    pieces[1::2] = ["".join(piece.replace("#", str(n)) for n in repeats) for piece in pieces[1::2]]
    return "".join(pieces) + "\n"


def stage_job(kind: Any, shape: str, size: int) -> None:
    for name in "a.de", "a.en":
        Path(name).write_text(f"{name} {expanded(shape, size)}ein Satz\n")
    stages = [kind.from_settings(SETTINGS.get(kind.name, {}))]
    model = Model(tokenizer="moses") if kind.name == "write" else None
    documents = "blank" if kind.name == "documents" else None
    output = Output(format="jsonl" if kind.name == "keep_newlines" else None)
    input = Input(documents=documents)
    Pipeline(stages, model=model).run("a.de", "a.en", input=input, output=output)


def reader_job(kind: Any, shape: str, size: int) -> None:
    Path(f"a.{kind}").write_text(expanded(shape, size))
    input = Input(format=kind if kind in FORMATS else None)
    Pipeline([], src_lang="de", tgt_lang="en").run(f"a.{kind}", input=input)


def workbook_job(shape: str, size: int) -> None:
    import openpyxl

    openpyxl.Workbook().save("empty.xlsx")
    namespace = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    sheet = f'<worksheet xmlns="{namespace}"><sheetData>{expanded(shape, size * 5)}</sheetData>'
    with ZipFile("empty.xlsx") as empty, ZipFile("a.xlsx", "w", ZIP_DEFLATED) as book:
        for name in empty.namelist():
            book.writestr(name, f"{sheet}</worksheet>" if "sheet1" in name else empty.read(name))
    Pipeline([]).run("a.xlsx")


def archive_job(shape: str, size: int) -> None:
    """A tar of many members, of one that claims to be enormous, or with zeros after its end."""
    member, count = tarfile.TarInfo(), size // 400 if shape == "members" else 1
    member.size = 1 << 40 if shape == "claim" else 4
    with gzip.open("a.tgz", "wb") as file:
        for number in range(count):
            member.name = f"{number}.tsv"
            file.write(member.tobuf(tarfile.GNU_FORMAT) + b"a\tb\n".ljust(512, b"\0"))
        file.write(bytes(size * 100 if shape == "zeros" else 1024))
    Pipeline([]).run("a.tgz/*.tsv")


def corpus_job(shape: str, input: Any, output: Any, size: int) -> None:
    Path("a.tsv").write_text("src\ttgt\tx\ty\n" + expanded(shape, size))
    names = ["dedup", "keep_best"] if "score_col" in input else []
    stages = [kind.from_settings(SETTINGS[kind.name]) for kind in STAGES if kind.name in names]
    input = Input(src_col=1, tgt_col=2, header="yes", **input)
    Pipeline(stages).run("a.tsv", input=input, output=Output(**output))


def jobs() -> Iterator[tuple[str, str, Job]]:
    for kind, shape in product(STAGES, LINES.replace("\n", " ").split(" ")):
        yield kind.name, shape, partial(stage_job, kind, shape)
    for name, shapes in FILES.items():
        yield from ((name, shape, partial(reader_job, name, shape)) for shape in shapes)
    yield from (("xlsx", shape, partial(workbook_job, shape)) for shape in SHEETS)
    yield from (("tar", s, partial(archive_job, s)) for s in ("members", "claim", "zeros"))
    for shape, input, output in CORPORA:
        yield "run", f"{shape} {input | output}", partial(corpus_job, shape, input, output)


def cost(job: Job, size: int) -> tuple[float, float]:
    """CPU seconds, and the megabytes by which this process's peak has risen."""
    began, peak = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # In a new folder, as a run refuses to replace another job's files.
    with suppress(CorpusCleanError), tempfile.TemporaryDirectory() as folder, chdir(folder):
        job(size)
    risen = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak
    return time.process_time() - began, risen / 1024


def measure(job: Job, size: int) -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    Path("costs").write_text(json.dumps([cost(job, size), cost(job, size * TIMES)]))


def fault(job: Job, size: int) -> str | None:
    process = multiprocessing.get_context("fork").Process(target=measure, args=(job, size))
    process.start()
    process.join()
    if process.exitcode:
        return "a traceback" if process.exitcode > 0 else f"over {MOST_SECONDS} s, or a crash"
    (seconds, mb), (more_seconds, more_mb) = json.loads(Path("costs").read_text())
    is_slow = more_seconds > max(seconds * TOO_FAST, LEAST_SECONDS)
    if is_slow or mb + more_mb > max(mb * TOO_FAST, LEAST_MB):
        return f"{seconds:.2f} to {more_seconds:.2f} s, {mb:.0f} to {mb + more_mb:.0f} MB"
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these stages or formats, or run")
    parser.add_argument("--size", type=int, default=20_000, help="characters in the smaller input")
    arguments = parser.parse_args()
    chosen = [job for job in jobs() if job[0] in (arguments.names or job[:1])]
    faults, loaded = 0, set()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, shape, job in chosen:
            if name not in loaded:  # imports and models are no part of the cost
                loaded.add(name)
                cost(job, 100)
            if found := fault(job, arguments.size):
                faults += 1
                print(f"{name:16} {found:40} {shape!r}", flush=True)
    print(f"{faults} of {len(chosen)} cases grow faster than their input")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
