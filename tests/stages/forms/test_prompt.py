import copy
import re

import pytest

from corpusclean import Model, SettingsError
from corpusclean.batch import Batch
from corpusclean.stage import Context
from corpusclean.stages.forms.prompt import Prompt
from tests.helpers import read_pairs, succeeds


def prepared(prompt, languages=("de", "pt-BR")):
    prompt = copy.copy(prompt)
    prompt.prepare(Context(languages, Model()))
    return prompt


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{src_lang} to {tgt_lang}: {src}", "German to Portuguese (Brazil): #"),
        (">>{tgt_code}<<", ">>pt-BR<< #"),
        ("{src_code}: ", "de: #"),
        (r"Translate:\n", "Translate:\r#"),
        ("a\r\nb\n{src}\\\\n", "a\rb\r#\\n"),
        ('{"text": {src}} {} {0} {{name}}', '{"text": #} {} {0} {name}'),
        ("{src} | {src}", "# | #"),
        ("", "#"),
    ],
)
def test_the_source_is_wrapped_and_its_own_braces_stay_text(template, expected):
    sources = ["Größe {src} {tgt_lang} {", r"C:\new %s"]
    batch = Batch.of_pairs([("left out", "x"), *((src, "{src}") for src in sources)])
    prompt = prepared(Prompt(template))
    shaped = prompt.shape(batch.take(batch.rows[1:]))
    assert list(shaped) == [(expected.replace("#", src), "{src}") for src in sources]
    assert ("line breaks" in prompt.needs()) == ("\r" in expected)
    assert list(prompt.shape(batch.take(batch.rows[:0]))) == []


def test_each_language_pair_fills_its_own_rows_of_the_system_turn():
    prompt, batch = Prompt(system=r"Use {tgt_lang}.\nBe brief."), Batch.of_pairs([("a", "b")] * 4)
    prepared(prompt, ("en", "de")).shape(batch.take(batch.rows[[0, 3]]))
    prepared(prompt, ("en", "fra_Latn")).shape(batch.take(batch.rows[[1]]))
    german, french = "Use German.\rBe brief.", "Use French.\rBe brief."
    assert batch.field("system").texts == [german, french, "", german]


@pytest.mark.parametrize(
    ("settings", "languages", "message"),
    [
        ({"template": "{src_lng}: {src}"}, ("de", "en"), "did you mean '{src_lang}'"),
        ({"template": "{{ src }}"}, ("de", "en"), "write {src}"),
        ({"template": "a\tb"}, ("de", "en"), "U+0009"),
        ({"template": "a\rb"}, ("de", "en"), "U+000D"),
        ({"system": "a\u2028b"}, ("de", "en"), "(--system-prompt) has U+2028"),
        ({"system": "{src}"}, ("de", "en"), "belongs in --prompt"),
        ({"template": ">>{tgt_code}<<"}, ("de", None), "needs --tgt-lang"),
        ({"template": "{src_lang}"}, ("l1", "l2"), "'l1' is no known language"),
    ],
)
def test_a_template_that_cannot_work_is_refused(settings, languages, message):
    with pytest.raises(SettingsError, match=re.escape(message)):
        prepared(Prompt(**settings), languages)


def test_a_prompt_is_written_once_and_the_noise_filters_do_not_see_it(pairs):
    succeeds("a.de", "a.en", "--prompt", "Say:", "--reject-pattern", "Say", "--max-len", 6)
    assert read_pairs() == [(f"Say: {src}", tgt) for src, tgt in pairs]


def test_a_tag_that_some_lines_have_already_is_written_once():
    batch = Batch.of_pairs([("Ja", "Yes"), (">>pt-BR<< Nein", "No"), (">> Weiter", "Next")])
    shaped = prepared(Prompt(">>{tgt_code}<<")).shape(batch)
    assert shaped.src.texts == [f">>pt-BR<< {text}" for text in ("Ja", "Nein", ">> Weiter")]
