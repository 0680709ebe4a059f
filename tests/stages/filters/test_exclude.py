import json

import pytest

from corpusclean import Entities, Exclude, InputError, Output, Pipeline, Prompt, preset
from corpusclean.files.streams import first_bytes
from tests.helpers import write, write_pairs


def test_exclude_sees_through_case_spacing_and_tokenisation(folder):
    write("test.en", "\ufeffIt's a well-known fact.\r\n\r\n***\r\n")
    write("test.tsv", 'x\t我很好。\n<seg id="2">Straße frei!</seg>\n')
    pairs = [
        ("eins", "it &apos;s a well @-@ known FACT ."),
        ("我 很 好", "two"),
        ("STRASSE frei", "three"),
        ("vier", "It's a well-known act."),
        ("?", "!"),
    ]
    stream = Pipeline([Exclude(["test.en", "test.tsv"])]).stream(pairs)
    assert list(stream) == pairs[3:]
    assert [(r.reason, r.side, *r.detail.values()) for r in stream.rejections] == [
        ("excluded", "tgt", "test.en", 1),
        ("excluded", "src", "test.tsv", 1),
        ("excluded", "src", "test.tsv", 2),
    ]


def test_an_unreadable_test_set_is_an_error(folder):
    with pytest.raises(InputError, match=r"test\.de, line 2: not UTF-8"):
        Pipeline([Exclude(write("test.de", b"gut\nsch\xf6n\n"))]).stream([])
    with pytest.raises(InputError, match="cannot read absent"):
        Pipeline([Exclude("absent")]).stream([])
    with pytest.raises(InputError, match=r"blank\.en is empty"):
        Pipeline([Exclude(write("blank.en", "\n"))]).stream([])
    with pytest.raises(InputError, match="line 2: malformed_row"):
        Pipeline([Exclude(write("t.jsonl", '{"de": "a", "en": "b"}\n{"de"\n'))]).stream([])


@pytest.mark.parametrize("in_corpus", ["Die Größe", "Die Gr&ouml;&szlig;e", "Die GrÃ¶ÃŸe"])
@pytest.mark.parametrize("in_test_set", ["Die Größe", "Die Gr&ouml;&szlig;e", "Die GrÃ¶ÃŸe"])
def test_fixers_hide_no_leak(folder, in_corpus, in_test_set):
    exclude = Exclude(write("test.de", f"anderes\n{in_test_set}\n"))
    stream = Pipeline([exclude, *preset("web")[:3]]).stream([(in_corpus, "The size")])
    assert list(stream) == []
    assert stream.rejections[0].detail == {"file": "test.de", "line": 2}


@pytest.mark.parametrize("kind", ["tsv", "csv", "jsonl", "parquet", "tmx"])
def test_a_test_set_in_any_format(folder, kind):
    held_out = [("Ja, gut.", 'He said "yes".'), ("Nein & doch", "No")]
    Pipeline().run(*write_pairs(held_out, "test"), output=Output(stem="test", format=kind))
    corpus = write_pairs([("Ja, gut.", "x"), ("bleibt", "stays"), ("y", "No")])
    report = Pipeline([Entities(), Exclude(f"test.{kind}")]).run(*corpus)
    assert report.rejected == {"excluded": 2}
    assert f"pairs found in test.{kind}: 2" in report.notes


def excluded(test_set, sentences):
    stream = Pipeline([Exclude(test_set)]).stream([(text, "other") for text in sentences])
    kept = [src for src, _ in stream]
    return [text for text in sentences if text not in kept]


@pytest.mark.parametrize(
    ("space", "sentences", "fragment"),
    [
        (
            " ",
            ["Dr. Lee met the U.S. team on 3. May.", '"Is it far to go?"', "It is not far at all"],
            "Yes.",
        ),
        (
            "",
            ["他们明天早上坐火车去上海。", "“你为什么不一起去呢？”", "我还有很多工作要做"],
            "好的。",
        ),
        (" ", ["वह कल सुबह दिल्ली जाएगा।", "क्या तुम भी साथ चलोगे?", "मुझे बहुत काम करना है"], "हाँ।"),
        (" ", ["พรุ่งนี้เช้าเขาจะไปเชียงใหม่", "คุณจะไปด้วยกันกับเขาไหม", "ฉันมีงานต้องทำอีกมากมาย"], "ใช่"),
    ],
)
def test_the_sentences_of_a_paragraph_count_but_not_its_fragments(
    folder, space, sentences, fragment
):
    write("test", space.join([*sentences[:2], fragment, sentences[2]]))
    leaks = [*sentences, space.join(sentences[:2])]
    assert excluded("test", [*leaks, fragment]) == leaks
    assert excluded(write("test", fragment), [fragment]) == [fragment]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.de.sgm", '<doc>\n<seg id="1">eins &amp; zwei</seg>\n<seg>drei</seg>'),
        ("t.txt", '{"de": "eins zwei"}\n{"de": "drei"}\n'),
        ("t.de", '{"src": "eins "zwei""}\n{"src": "drei"}\n'),
        ("t.json", '{\n "de": ["eins zwei",\n "drei"]\n}'),
        ("t.csv", 'eins zwei\n"drei"\n'),
        ("t.po", '#, fuzzy\nmsgid "eins, zwei"\nmsgstr "drei"\n'),
        ("t.jsonl", '{"de": "Ein Titel ohne einen Punkt\\nvier", "en": "drei", "n": "eins zwei"}'),
        ("t.jsonl", '{"src_text": "eins zwei"}\n\n{"refs": {"A": ["drei"]}}'),
        (
            "t.xml",
            '<dataset><doc><src lang="en"><seg>x</seg></src><ref lang="de"><seg>drei</seg></ref>'
            '<ref lang="de"><seg>eins zwei</seg></ref></doc></dataset>',
        ),
        (
            "t.tmx",
            '<tmx><tu><tuv lang="a"><seg>x</seg></tuv><tuv lang="b"><seg>drei</seg></tuv>'
            '<tuv lang="c"><seg>eins zwei</seg></tuv></tu></tmx>',
        ),
    ],
)
def test_every_text_of_a_test_set_counts(folder, name, content):
    assert excluded(write(name, content), ["eins zwei", "drei", "vier"]) == ["eins zwei", "drei"]


def test_the_first_file_and_line_are_named(folder):
    write("one", "".join(f"line {n % 9000}\n" for n in range(12_000)))
    write("two", "\nline 7\nmore\n")
    pairs = [("line 7", "x"), ("y", "line 8999"), ("more", "z")]
    stream = Pipeline([Exclude(["one", "two"])]).stream(pairs)
    assert list(stream) == []
    origins = [tuple(rejection.detail.values()) for rejection in stream.rejections]
    assert origins == [("one", 8), ("one", 9000), ("two", 3)]


@pytest.mark.parametrize("language", ["en", "de", "ar", "am", "hi", "ja", "km", "th", "zh"])
def test_most_sentences_of_real_paragraphs_are_found(folder, shared_data, language):
    english, own = (
        first_bytes(f"{shared_data}/ntrex/ntrex.{tag}.gz", 1 << 20)
        .decode(errors="ignore")
        .split("\r\n")
        for tag in ("en", language)
    )
    sentences = [text for text, en in zip(own[:500], english, strict=False) if en.endswith(".")]
    write("test", "".join(" ".join(sentences[at : at + 5]) + "\n" for at in range(0, 500, 5)))
    assert len(excluded("test", sentences)) > 0.8 * len(sentences)


def test_a_pattern_names_each_of_its_files(folder):
    write("t1.en", "one\n"), write("t2.en", "nothing\n"), write("t10.en", "ten\n")
    exclude = Exclude("t*.en")
    assert exclude.files() == ["t1.en", "t2.en", "t10.en"]
    report = Pipeline([exclude]).run(*write_pairs([("a", "one"), ("b", "two"), ("c", "ten")], "c"))
    notes = [note for note in report.notes if "pairs found" in note]
    assert notes == ["pairs found in t1.en: 1", "pairs found in t10.en: 1"]
    with pytest.raises(InputError, match="no file matches"):
        Pipeline([Exclude("absent*")]).stream([])


@pytest.mark.parametrize("kind", ["text", "tsv", "csv", "jsonl", "chat"])
def test_a_test_set_that_was_written_with_a_prompt(folder, kind):
    held_out = [("Ja.", "a"), ("Nein danke", "b"), ("Wo denn?", "c")]
    prompt = Prompt("Put {src} into English", system="You translate" if kind == "chat" else None)
    Pipeline([prompt]).run(*write_pairs(held_out, "h"), output=Output(stem="test", format=kind))
    (path,) = {"text": ["test.de"], "chat": ["test.jsonl"]}.get(kind, [f"test.{kind}"])
    others = ["Ja, gut.", "User", "You translate", "Put it into English"]
    assert excluded(path, ["Ja.", "Nein danke", *others]) == ["Ja.", "Nein danke"]


def test_every_turn_of_a_chat_is_compared(folder):
    def chat(*texts):
        roles = ["system", "user", "assistant", "user", "assistant"]
        turns = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=True)]
        return json.dumps({"messages": turns}) + "\n"

    leak = "The bridge was built in 1898."
    chats = [[f"{leak} So." if at == n else f"text {at}" for at in range(5)] for n in range(6)]
    write("chats.jsonl", "".join(chat(*texts) for texts in chats))
    report = Pipeline([Exclude(write("test.en", leak))]).run("chats.jsonl")
    assert (report.kept, report.rejected) == (1, {"excluded": 5})


def test_two_translations_into_one_language_both_count(folder):
    texts = [("en", "one"), ("de", "eins"), ("de", "eine")]
    unit = "".join(f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in texts)
    write("t.tmx", f"<tmx><body><tu>{unit}</tu></body></tmx>")
    assert excluded("t.tmx", ["eins", "eine", "zwei"]) == ["eins", "eine"]
