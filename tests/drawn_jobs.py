"""Jobs drawn at random: their files in every format, and the command that cleans them."""

import bz2
import csv
import gzip
import io
import json
import lzma
from dataclasses import dataclass, field
from itertools import count, groupby, pairwise
from pathlib import Path
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import pyarrow as pa
import pyarrow.parquet as pq

from tests.helpers import write
from tests.plain_model import Row

TABLES = ("tsv", "csv", "jsonl", "parquet")
EXTENSIONS = {"chat": "jsonl", "fast_align": "txt"}
COMPRESSIONS = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
PROMPTS = (">>{tgt_code}<<", "From {src_code} : {src} =")

_WORDS = (
    ["Haus", "Baum", "grün", "猫", "{src}", "Weg", "und"],
    ["house", "tree", "green", "cat", "{x}", "way", "and"],
)
_FLAGS = {
    "max_len": "--max-len",
    "test_sets": "--exclude",
    "patterns": "--reject-pattern",
    "min_score": "--min-score",
    "amount": "--keep-best",
}
_SWITCHES = {"entities": "--fix-entities", "lowercase": "--lowercase", "dedup": "--dedup"}


@dataclass
class Corpus:
    name: str | None
    format: str
    languages: tuple[str, str] | None  # None if each row names its own
    documents: str | None
    rows: list[Row] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    input: dict = field(default_factory=dict)
    stages: list[dict] = field(default_factory=list)
    without: list[str] = field(default_factory=list)
    mix: dict = field(default_factory=dict)


class Job:
    """Making one writes its inputs to the working folder."""

    def __init__(self, rng):
        self._rng, self._documents = rng, count()
        self._earlier = [("Haus", "house")]
        self.is_recipe, self.mono = self._chance(0.4), self._chance(0.12)
        self.has_scores, self.has_side_file = self._chance(0.5), self._chance(0.3)
        self._has_documents = self._chance(0.3)
        self.stages = self._stages()
        names = ["news", "crawl", "terms"][: rng.randint(1, 3)] if self.is_recipe else [None]
        self.corpora = list(map(self._corpus, names))
        self.rows = [row for corpus in self.corpora for row in corpus.rows]
        self.has_documents = any(corpus.documents for corpus in self.corpora)
        self.broken = rng.choice(["keep", "split", "drop"]) if self.has_documents else None
        self.prompt = rng.choice(PROMPTS) if self._chance(0.2) and not self.mono else None
        formats = ["text", *TABLES, "tmx", "chat", "fast_align"]
        self.format = "text" if self._chance(0.9 if self.mono else 0.3) else rng.choice(formats)
        self.compression = rng.choice(["", "", *COMPRESSIONS]) * (self.format != "parquet")
        self.shards, self.shuffle = rng.choice([None, None, None, 1, 2, 5]), self._chance(0.3)
        splits = [{"dev": 2}, {"test": "20%"}, {"dev": "10%", "test": "15%"}]
        splits += [{"dev": 3, "test": "10%"}, {"dev": 1, "test": 4}]
        self.split = rng.choice(splits) if self._chance(0.35) else {}
        self.seed = rng.choice([0, 1, 2**40])

    def arguments(self):
        """The command's arguments, but for the output's stem."""
        options = {
            "out_format": self.format,
            "shards": self.shards,
            "shuffle": self.shuffle,
            "split": ",".join(f"{name}={size}" for name, size in self.split.items()),
            "seed": self.seed,
            "prompt": self.prompt,
            "broken_documents": self.broken,
        }
        if self.is_recipe:
            return ["--config", write("build.toml", self._recipe()), *_options(options)]
        (corpus,) = self.corpora
        arguments = [*corpus.files, *_options(options | corpus.input | _languages(corpus))]
        for stage in self.stages:
            arguments += [_SWITCHES[stage["name"]]] if stage["name"] in _SWITCHES else []
            settings = {key: value for key, value in stage.items() if key != "name"}
            arguments += _options({_FLAGS.get(k, f"dedup_{k}"): v for k, v in settings.items()})
        return [*arguments, "--without", "ratio"]

    def _recipe(self):
        corpora = [
            {"name": own.name, "files": own.files, "input": own.input, **_languages(own)}
            | {"stage": own.stages, "without": own.without, **own.mix}
            for own in self.corpora
        ]
        return f"format = 2\nstage = {_toml(self.stages)}\ncorpus = {_toml(corpora)}\n"

    def _chance(self, share):
        return self._rng.random() < share

    def _stages(self):
        rng = self._rng
        write("held.txt", "Haus und Baum\ntree\nWAY, green!\n")
        amount = rng.choice(["1", "9", "1000", "1%", "50%", "100%", "40words"])
        stages = [
            (0.3, {"name": "entities"}),
            (0.3, {"name": "lowercase"}),
            (0.5, {"name": "length", "max_len": rng.randint(5, 9)}),
            (0.2, {"name": "exclude", "test_sets": ["held.txt"]}),
            (0.3, {"name": "pattern", "patterns": [rng.choice(["cat", "^Weg", "7", "7", "."])]}),
            (0.3 * self.has_scores, {"name": "score", "min_score": 0.25}),
            (0.6, self._dedup()),
            (0.4 * self.has_scores, {"name": "keep_best", "amount": amount}),
        ]
        return [stage for share, stage in stages if self._chance(share)]

    def _dedup(self):
        rng = self._rng
        return {
            "name": "dedup",
            "by": rng.choice(["pair", "pair", "src", "src" if self.mono else "tgt"]),
            "loose": self._chance(0.3),
            "near": self._chance(0.2),
            "keep": "best" if self.has_scores and self._chance(0.4) else "first",
            "max": rng.choice([1, 1, 1, 2, 3]),
        }

    def _corpus(self, name):
        rng = self._rng
        kind = "text" if self.mono else rng.choice(["text", "text", *TABLES, "tmx", "fast_align"])
        languages = ("de", "en") if self.mono or self._chance(0.8) else ("fr", "en")
        if kind in TABLES and self._chance(0.3):
            languages = None
        documents = None
        if self._has_documents and self._chance(0.85):
            can_be_blank = kind == "text" or (kind in ("tsv", "jsonl") and languages)
            documents = "blank" if can_be_blank and self._chance(0.5) else "doc"
        corpus = Corpus(name, kind, languages, documents)
        size, parts = rng.choice([0, 1, 2, 12, 40, 40, 90, 90, 200]), rng.choice([1, 1, 1, 2, 3])
        borders = sorted([0, size, *rng.choices(range(size + 1), k=parts - 1)])
        if kind == "tmx":  # which is refused if it has no units
            borders = sorted({1, *borders})
            parts = len(borders) - 1
        compression = rng.choice(["", "", "", *COMPRESSIONS]) * (kind != "parquet")
        stem = name or "a"
        for number, (start, stop) in enumerate(pairwise(borders)):
            # In their natural order, which is not that of the alphabet.
            own = f"{stem}{9 + number}" if parts > 1 else stem
            self._write(corpus, own, compression, self._rows(corpus, stop - start))
        stem += "*" * (parts > 1)
        corpus.files = [f"{stem}.{end}{compression}" for end in self._endings(corpus)]
        self._describe(corpus, stem)
        if name and self._chance(0.4):
            corpus.stages = [rng.choice([{"name": "length", "max_len": 6}, self._dedup()])]
        if name and self.stages and self._chance(0.3):
            corpus.without = [rng.choice(self.stages)["name"]]
            corpus.stages = [own for own in corpus.stages if own["name"] not in corpus.without]
        return corpus

    def _rows(self, corpus, size):
        rng, rows, document = self._rng, [], next(self._documents)
        for _ in range(size):
            if not corpus.documents or self._chance(0.3):
                document = next(self._documents)
            languages = corpus.languages or rng.choice([("de", "en"), ("fr", "en"), ("en", "de")])
            src, tgt = self._pair(can_hold_controls=corpus.format != "tmx")
            if self.mono:
                src = tgt = src if src.strip() or corpus.documents != "blank" else "Baum"
            score = rng.choice(["0", "-0.0", "0.25", "0.5", "0.5", "-3", f"{rng.random():.3f}"])
            rows.append(Row(src, tgt, languages, score, document, corpus.name))
        return rows

    def _pair(self, can_hold_controls):
        rng = self._rng
        words = rng.choices(list(zip(*_WORDS, strict=True)), k=rng.randint(1, 7))
        src, tgt = map(" ".join, zip(*words, strict=True))
        old_src, old_tgt = rng.choice(self._earlier)
        odd = [
            (old_src, old_tgt),
            (old_src, old_tgt),
            (old_src, tgt),
            (src, old_tgt),
            (old_tgt, old_src),
            (f"{old_src.upper()} !", old_tgt),
            (f"{old_src} {rng.randint(5, 9)}", f"{old_tgt} {rng.randint(5, 9)}"),
            (f" {old_src}  ", old_tgt.replace(" ", "\u2028")),
            (f"{src} &lt; Weg", f'{tgt}, "way"'),
            (src, " "),
            (" ", tgt),
            (src + "\x07" * can_hold_controls, tgt),
        ]
        self._earlier.append((src, tgt))
        return rng.choice(odd) if self._chance(0.4) else (src, tgt)

    def _endings(self, corpus):
        if corpus.format == "text":
            return corpus.languages[: 2 - self.mono]
        return [EXTENSIONS.get(corpus.format, corpus.format)]

    def _side_files(self, corpus):
        is_table = corpus.format in TABLES
        wanted = {
            "ids": self.has_side_file,
            "score": self.has_scores and not is_table,
            "doc": corpus.documents == "doc" and not is_table,
        }
        return [name for name, is_wanted in wanted.items() if is_wanted]

    def _describe(self, corpus, stem):
        def column(name):
            return name if corpus.format in TABLES else f"{stem}.{name}"

        corpus.input = {
            "format": "fast_align" if corpus.format == "fast_align" else None,
            "mono": self.mono,
            "side_files": [f"{stem}.{name}" for name in self._side_files(corpus)],
            "score_col": column("score") if self.has_scores else None,
            "documents": column("doc") if corpus.documents == "doc" else corpus.documents,
        }
        if corpus.format in TABLES:
            corpus.input |= {"src_col": "source", "tgt_col": "target"}
        if not corpus.languages:
            corpus.input |= {"src_lang_col": "src_lang", "tgt_lang_col": "tgt_lang"}

    def _write(self, corpus, stem, compression, rows):
        paths = [f"{stem}.{ending}{compression}" for ending in self._endings(corpus)]
        first_line, records = 1 + (corpus.format in ("tsv", "csv")), []
        columns = ["source", "target", "score", "doc", "ids"]
        columns += [] if corpus.languages else ["src_lang", "tgt_lang"]
        for _, members in groupby(rows, lambda row: row.document):
            for row in members:
                row.file, row.line = paths[0], first_line + len(records)
                cells = row.src, row.tgt, row.score, f"d{row.document}", name_of(row)
                records.append(dict(zip(columns, (*cells, *row.languages), strict=False)))
            if corpus.documents == "blank":
                records += [dict.fromkeys(columns, "")] * self._rng.choice([1, 1, 2])
        for path, data in zip(paths, _rendered(corpus, columns, records), strict=False):
            write(path, COMPRESSIONS[compression].compress(data) if compression else data)
        for name in self._side_files(corpus):
            write(f"{stem}.{name}", "".join(f"{record[name]}\n" for record in records))
        corpus.rows += rows


def name_of(row):
    return f"{row.file}:{row.line}"


def _languages(corpus):
    return dict(zip(("src_lang", "tgt_lang"), corpus.languages or (), strict=False))


def _options(settings):
    options = []
    for key, value in settings.items():
        flag = "--" + key.removeprefix("--").replace("_", "-").replace("side-files", "side-file")
        for item in filter(None, value if isinstance(value, list) else [value]):
            options += [flag] if item is True else [flag, item]
    return options


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{k} = {_toml(v)}" for k, v in value.items() if v is not None) + "}"
    return f"[{', '.join(map(_toml, value))}]" if isinstance(value, list) else json.dumps(value)


def _rendered(corpus, columns, records):
    def each(render):
        return "".join(f"{render(record)}\n" for record in records).encode()

    def unit(record):
        sides = zip(corpus.languages, (record["source"], record["target"]), strict=True)
        tuvs = (f'<tuv xml:lang="{tag}"><seg>{escape(text)}</seg></tuv>' for tag, text in sides)
        return f"<tu>{''.join(tuvs)}</tu>"

    match corpus.format:
        case "text":
            return [each(lambda record: record["source"]), each(lambda record: record["target"])]
        case "fast_align":
            return [each("{source} ||| {target}".format_map)]
        case "jsonl":
            return [each(json.dumps)]
        case "tsv":
            return ["\t".join(columns).encode() + b"\n" + each(lambda r: "\t".join(r.values()))]
        case "tmx":
            return [b'<tmx version="1.4"><header/><body>' + each(unit) + b"</body></tmx>"]
        case "csv":
            csv.writer(text := io.StringIO()).writerows([columns, *map(dict.values, records)])
            return [text.getvalue().encode()]
    table = {name: pa.array([record[name] for record in records], pa.string()) for name in columns}
    pq.write_table(pa.table(table), data := io.BytesIO(), row_group_size=25)
    return [data.getvalue()]


def content(path):
    data, module = Path(path).read_bytes(), COMPRESSIONS.get(Path(path).suffix)
    return module.decompress(data) if module else data


def text_lines(path):
    *complete, rest = content(path).decode().split("\n")
    assert rest == ""
    return complete


def read_back(kind, paths):
    """The rows of an output, each as its texts and other fields; [] for a blank line."""
    if kind == "parquet":
        return list(map(_strings, pq.read_table(paths[0]).to_pylist()))
    if kind == "tmx":
        units = ElementTree.fromstring(content(paths[0])).iter("tu")
        return [[part.text for part in (*unit.iter("seg"), *unit.iter("prop"))] for unit in units]
    if kind == "text":
        return [list(row) * any(row) for row in zip(*map(text_lines, paths), strict=True)]
    parse = {
        "tsv": lambda line: line.split("\t"),
        "csv": lambda line: next(csv.reader([line])),
        "fast_align": lambda line: line.split(" ||| "),
    }.get(kind, lambda line: _strings(json.loads(line)))
    rows = [parse(line) if line else [] for line in text_lines(paths[0])]
    # A table's header is the one row whose cells are all names.
    names = {"source", "target", "src", "tgt", "de", "fr", "en"}
    return rows[1:] if rows and rows[0] and names.issuperset(rows[0][:2]) else rows


def _strings(value):
    if isinstance(value, dict):
        places = dict.fromkeys(["src", "tgt", "source", "target"], -1)
        places |= {"src_lang": 1, "tgt_lang": 1}
        keys = sorted((key for key in value if key != "role"), key=lambda key: places.get(key, 0))
        value = [value[key] for key in keys]
    return [text for own in value for text in _strings(own)] if isinstance(value, list) else [value]
