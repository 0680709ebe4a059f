import gzip
import pickle
import random

import numpy as np
import pytest

from corpusclean.batch import Batch
from corpusclean.leaks.index import NO_MATCH, HeldOutText, texts_of
from corpusclean.text.lines import Lines
from corpusclean.text.turns import OTHER_TURNS, packed, turn

BRIDGE = "The bridge was built in 1898."


def index_of(texts):
    return HeldOutText([(Lines.of_texts(texts), np.arange(len(texts)))])


def found(held_out, texts):
    numbers = pickle.loads(pickle.dumps(index_of(held_out))).find(Lines.of_texts(texts))
    return [text for text, number in zip(texts, numbers, strict=True) if number != NO_MATCH]


@pytest.mark.usefixtures("either_scan")
@pytest.mark.parametrize(
    ("held_out", "leaks", "others"),
    [
        (BRIDGE, [f"BERLIN - {BRIDGE} (AP)", "so THE bridge was built in 1898 , or"], ["built"]),
        (
            BRIDGE,
            [f"A:{BRIDGE}B"],
            ["The bridge was built in 18980", "Bathe bridge was built in 1898"],
        ),
        ("It is so to me", ["Well, it is so to me."], ["It is so to many"]),
        ("Yes.", ["yes", ">>de<< Yes!"], ["Yes, we can."]),
        ("It is a big cat.", ["It is a big cat"], ["It is a big cat, I say."]),
        (
            "他们明天早上坐火车。",
            ["新华社说他们明天早上坐火车去", "他们 明天 早上 坐 火车"],
            ["他们明天"],
        ),
        ("他们明天走", ["他们明天走。"], ["我想他们明天走"]),
        ("พรุ่งนี้เช้าเขาจะไปเชียงใหม่", ["ข่าวพรุ่งนี้เช้าเขาจะไปเชียงใหม่แล้ว"], ["พรุ่งนี้เช้า"]),
        (f"Is it old? {BRIDGE} Yes.", [f"Look: {BRIDGE} (AP)"], ["Is it old?", "Yes."]),
        (f"Is it old?\\n{BRIDGE}", [f"Look: {BRIDGE} (AP)"], []),
        ("Go on now. Do it well. No.", ["Go on now. Do it well. Yes."], ["Go on now."]),
        (
            f"The Prime Minister said: {BRIDGE}",
            ["The Prime Minister said", BRIDGE],
            ["The Prime Minister said no."],
        ),
        ("* * *", ["***"], ["---", ""]),
        ("word " * 2000, ["WORD " * 2000], ["word " * 1999]),
        ("", [], ["", "a"]),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_is_a_leak(held_out, leaks, others):
    assert found([held_out], [*others, *leaks]) == leaks


def test_nothing_held_out_and_nothing_asked():
    assert HeldOutText([]).find(Lines.of_texts([BRIDGE])).tolist() == [NO_MATCH]
    assert found([], [BRIDGE]) == found([BRIDGE], []) == []


@pytest.mark.usefixtures("either_scan")
def test_against_a_plain_search():
    rng = random.Random(0)
    words = ["aa", "bb", "aabb", "слово", "cccccccccccc"]
    held_out, texts = (
        [" ".join(rng.choices(words, k=rng.randrange(1, most))) for _ in range(count)]
        for most, count in ((12, 100), (25, 400))
    )
    # One at a time, as lines of so few words would look like prompts.
    batches = [(Lines.of_texts([text]), np.array([at])) for at, text in enumerate(held_out)]
    numbers = HeldOutText(batches).find(Lines.of_texts(texts)).tolist()
    for text, number in zip(texts, numbers, strict=True):
        parts = text.split()
        spans = {"".join(parts[i:j]) for j in range(len(parts) + 1) for i in range(j)}
        matches = [
            at
            for at, line in enumerate(held_out)
            if (letters := line.replace(" ", "")) == "".join(parts)
            or (letters in spans and (len(letters) >= 20 or line.count(" ") >= 4))
        ]
        assert number in (matches or [NO_MATCH])
    assert 50 < numbers.count(NO_MATCH) < 350


def test_lines_of_one_template_are_told_apart():
    texts = [f"This is the sentence with the number {n}" for n in range(20_000)]
    numbers = index_of(texts[::2]).find(Lines.of_texts([f"{text} again" for text in texts]))
    assert numbers.tolist() == [NO_MATCH if n % 2 else n // 2 for n in range(len(texts))]


SOURCES = ["Ja.", "„Wirklich?“", "Der Zug fährt um acht Uhr ab.", "Nein danke", "Gut!", "Wo denn?"]


@pytest.mark.parametrize(
    "prompt",
    [
        ">>{language}<< {src}",
        "<BT> <2{language}> {src}",
        "__{language}__ {src}",
        "{src} <2{language}>",
        "Translate from German to {language}: {src}",
        "translate to {language} {src}",
        'Put "{src}" into {language}, and say nothing else.',
        "You are a careful translator.\nGerman: {src}\n{language}:",
        "[INST] {src} [/INST]",
        "翻译成{language}：{src}",
    ],
)
@pytest.mark.parametrize("languages", [["English"], ["English", "French"]])
def test_the_bare_text_counts_and_its_prompt_does_not(prompt, languages):
    held_out = [
        prompt.format(src=text, language=languages[at % len(languages)])
        for at, text in enumerate(SOURCES)
    ]
    other = prompt.format(src="Etwas ganz anderes.", language="English")
    assert found(held_out, [*SOURCES, *held_out, other, "English"]) == [*SOURCES, *held_out]


def test_a_prompt_that_only_some_lines_have():
    held_out = [*(f"Translate this law: {text}" for text in SOURCES), "Eins", "<BT> Zwei", BRIDGE]
    assert found(held_out, [*SOURCES, "Eins", "Zwei", "Drei"]) == [*SOURCES, "Eins", "Zwei"]


def test_words_that_a_few_lines_share_are_no_prompt():
    assert found(["Good morning", "Good night", "Good luck"], ["Night", "Luck"]) == []


def test_a_sentence_that_lines_start_with_is_no_less_held_out():
    assert found([f"{BRIDGE} {text}" for text in SOURCES], [BRIDGE]) == [BRIDGE]


def chats(*earlier_turns):
    batch = Batch.of_pairs([(f"{n}", f"{n}.{n}") for n in range(len(earlier_turns))])
    turns = [[*(turn("user", text) for text in texts), None, None] for texts in earlier_turns]
    batch.ledger.fields[OTHER_TURNS] = Lines.of_texts(list(map(packed, turns)))
    return batch


def test_every_turn_counts_but_an_example_that_all_chats_have():
    example = "The example that opens every chat."
    index = HeldOutText(texts_of(chats([example, "Yes"], [example, BRIDGE]), np.array([7, 8])))
    matches = dict(index.matches(chats([example], [], [example, "yes"], [f"So:\n{BRIDGE}"])))
    assert matches["src"].tolist() == [7, 8, NO_MATCH, NO_MATCH]
    assert matches["both"].tolist() == [NO_MATCH, NO_MATCH, 7, 8]


def test_every_text_of_a_turn_in_parts_counts():
    parts = [{"type": "text", "text": "Look"}, {"type": "image"}, {"type": "text", "text": BRIDGE}]
    assert dict(index_of([BRIDGE]).matches(chats([None], [parts])))["both"].tolist() == [
        NO_MATCH,
        0,
    ]


@pytest.mark.parametrize("language", ["en", "ar", "am", "hi", "ja", "km", "th", "zh"])
def test_real_sentences_are_found_inside_lines_and_others_are_not(shared_data, language):
    with gzip.open(shared_data / "ntrex" / f"ntrex.{language}.gz", "rt") as file:
        texts = file.read().split("\n")
    longer = [f"BERLIN - {text} (AP)" for text in texts[:500] if len(text) > 35]
    assert found(texts[:500], longer) == longer
    assert len(found(texts[:500], texts[1200:])) <= 2
