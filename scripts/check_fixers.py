"""Show what the fixers change in correct text, and how much garbled text they restore.

The text is NTREX and Pontoon: as it is, in capitals, and inside each kind of quotation mark.
"""

import gzip
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import ftfy.bad_codecs  # noqa: F401 (it adds the codecs that pass every byte)
from measuring import argument_parser

import corpusclean as cc
from corpusclean.inputs.every_record import every_segment

QUOTES = ("«»", "»«", "“”", "„“", "””", "„”", "‘’", "‚‘", "‹›", "›‹", "「」", ("«\xa0", "\xa0»"))
FIXERS = ("mojibake", "entities", "nfc", "punctuation", "subword_marks", "detokenize")


def sound_texts(data: Path) -> Iterator[tuple[str, list[str]]]:
    for path in sorted((data / "ntrex").iterdir()):
        yield path.suffixes[0][1:], gzip.decompress(path.read_bytes()).decode().split("\r\n")[:-1]
    for path in sorted((data / "tmx" / "pontoon").iterdir()):
        segments = every_segment(str(path), "tmx")
        texts = {text for _, segment in segments for text in segment.other_texts}
        yield path.name.partition("_")[0], sorted(texts)


def variants(texts: list[str]) -> list[str]:
    """Each word is quoted too, as the letter before a closing mark is what misleads."""
    words = sorted({word for text in texts for word in re.findall(r"\w*[^\W\0-\x7f]\b", text)})
    bare = [*texts, *map(str.upper, texts), *words, *map(str.upper, words)]
    return bare + [f"{start}{text}{end}" for text in bare for start, end in QUOTES]


def fixed(stages: list[cc.Stage], texts: list[str], language: str) -> list[str]:
    pipeline = cc.Pipeline(stages, src_lang=language, tgt_lang=language)
    result = texts.copy()
    for text, number in pipeline.stream((text, str(n)) for n, text in enumerate(texts)):
        result[int(number)] = text
    return result


def difference(old: str, new: str) -> str:
    """The words that went, and those that came."""
    olds, news = Counter(old.split()), Counter(new.split())
    return f"{' '.join(olds - news)[:60]!r} -> {' '.join(news - olds)[:60]!r}"


def main() -> None:
    from corpusclean.stages.registry import stage_named

    parser = argument_parser(__doc__)
    parser.add_argument("fixer", choices=FIXERS)
    parser.add_argument("--examples", type=int, default=5, help="for each language")
    parser.add_argument("--plain", action="store_true", help="only the text as it is")
    arguments = parser.parse_args()
    stages = [stage_named(arguments.fixer)()]
    for language, plain in sound_texts(arguments.data):
        texts = plain if arguments.plain else variants(plain)
        pairs = zip(fixed([], texts, language), fixed(stages, texts, language), strict=True)
        changes = Counter(difference(old, new) for old, new in pairs if old != new)
        print(f"{language}: {changes.total():,} of {len(texts):,} lines changed")
        for change, count in changes.most_common(arguments.examples):
            print(f"    {count:6,} {change}")
        if arguments.fixer == "mojibake":
            wide = [text for text in fixed([], plain, language) if not text.isascii()]
            garbled = [text.encode().decode("sloppy-windows-1252") for text in wide]
            restored = sum(map(str.__eq__, wide, fixed(stages, garbled, language)))
            print(f"    after being read as Windows-1252: {restored:,} of {len(wide):,} restored")


if __name__ == "__main__":
    main()
