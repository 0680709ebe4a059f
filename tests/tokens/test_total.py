import json

import pytest
from jinja2 import Environment
from sentencepiece import SentencePieceProcessor

from corpusclean import InputError, Length, Model, SettingsError
from corpusclean.stages.forms.prompt import Prompt
from tests.helpers import cli, read_rejections, write
from tests.tokens.support import (
    byte_tokenizer,
    clean,
    reasons,
    saved,
    sentencepiece_proto,
    sentences,
    word_tokenizer,
    words,
)

pytest.importorskip("tokenizers")

PAIRS = list(zip(sentences(40, seed=1), sentences(40, seed=2), strict=True))
TEMPLATE = """{% for message in messages %}
    {% if not message.content %}{% continue %}{% endif %}
<|start|>{{ message.role }}
{% generation %}{{ message.content + eos_token }}{% endgeneration %}
{% endfor %}"""


def chat_model(folder, template=TEMPLATE, **settings):
    saved(folder / "tokenizer.json", byte_tokenizer().to_str())
    config = {"chat_template": template, "eos_token": {"content": "<|end|>"}}
    saved(folder / "tokenizer_config.json", json.dumps(config))
    return Model(tokenizer=f"hf:{folder}", **settings)


def chat_lengths(examples):
    tokenizer = byte_tokenizer()
    texts = ("".join(f"<|start|>{r}\n{text}<|end|>" for r, text in e.items()) for e in examples)
    return [len(tokenizer.encode(text)) for text in texts]


def assert_counted(lengths, pairs, *stages, model):
    """The limit parts the pairs at exactly these lengths."""
    limit = sorted(lengths)[len(lengths) // 4]
    rejections = clean(pairs, *stages, Length(max_total_len=limit), model=model)[1]
    assert rejections
    assert [rejection[:5] for rejection in rejections] == [
        (line, "too_long_total", "both", length, limit)
        for line, length in enumerate(lengths, 1)
        if length > limit
    ]


@pytest.mark.parametrize(("trainer", "special"), [(None, 0), ("marian", 2)])
def test_in_words_it_is_both_sides_the_prompts_and_the_special_tokens(trainer, special):
    prompt = Prompt(" To  {tgt_lang}:\n\n{src}\nAnswer: ", system="Be\nbrief.")
    lengths = [len(f"{src} {tgt}".split()) + 5 + special for src, tgt in PAIRS]
    assert_counted(lengths, PAIRS, prompt, model=Model(trainer=trainer))


def test_one_sided_text_counts_once(folder):
    write("a.de", f"{words(4)}\n{words(5)}\n")
    cli("--mono", "a.de", "--trainer", "marian", "--max-total-len", 5)
    assert [(found["line"], found["value"]) for found in read_rejections()] == [(2, 6)]


def test_without_a_template_the_tokenizers_special_tokens_count(tmp_path):
    model = Model(tokenizer=saved(tmp_path / "tokenizer.json", word_tokenizer().to_str()))
    assert_counted([len(f"{src} {tgt}".split()) + 2 for src, tgt in PAIRS], PAIRS, model=model)


def test_the_template_the_system_turn_and_line_breaks_count(tmp_path):
    prompt = Prompt(r"{tgt_lang}\n\n\n{src}", system="Be brief.")
    lengths = chat_lengths(
        {"system": "Be brief.", "user": f"English\n\n\n{src}", "assistant": tgt}
        for src, tgt in PAIRS
    )
    assert_counted(lengths, PAIRS, prompt, model=chat_model(tmp_path))


def test_a_template_in_its_own_file_comes_first_and_then_the_default(tmp_path):
    lengths = chat_lengths({"user": src, "assistant": tgt} for src, tgt in PAIRS)
    named = [{"name": "tool_use", "template": "x"}, {"name": "default", "template": TEMPLATE}]
    assert_counted(lengths, PAIRS, model=chat_model(tmp_path, named))
    saved(tmp_path / "chat_template.jinja", TEMPLATE)
    assert_counted(lengths, PAIRS, model=chat_model(tmp_path, "x"))


@pytest.mark.parametrize(
    ("positions", "length"),
    [
        (32, Length()),
        (99, Length(max_len=32)),
        (99, Length(max_total_len=32)),
        (32, Length(max_total_len=99)),
        (32, Length(max_len=(28, 29))),
    ],
)
def test_hf_limits_the_whole_example_of_a_decoder_only_model(tmp_path, positions, length):
    config = {"model_type": "llama", "max_position_embeddings": positions}
    saved(tmp_path / "config.json", json.dumps(config))
    lengths = chat_lengths({"user": src, "assistant": tgt} for src, tgt in PAIRS)
    expected = ["too_long_total" if n > 32 else None for n in lengths]
    assert len(set(expected)) == 2
    assert reasons(PAIRS, length, model=chat_model(tmp_path, trainer="hf")) == expected


def test_hf_limits_only_the_sides_of_a_model_with_an_encoder(tmp_path):
    config = {"is_encoder_decoder": True, "max_position_embeddings": 20}
    saved(tmp_path / "config.json", json.dumps(config))
    assert set(reasons(PAIRS, model=chat_model(tmp_path, trainer="hf"))) == {None}


@pytest.mark.parametrize(
    ("template", "error", "message"),
    [
        ("{% for %}", InputError, "tokenizer_config.json: the chat template fails"),
        ("{{ messages.append(1) }}", InputError, "unsafe"),
        (
            "{{ raise_exception('No system role') if messages[0].role == 'system' }}",
            InputError,
            "No system role.*--system-prompt",
        ),
        (words(99), SettingsError, "a letter on each side takes"),
    ],
)
def test_a_template_that_cannot_work_is_named(tmp_path, template, error, message):
    stages = Prompt(system="Be brief."), Length(max_total_len=50)
    with pytest.raises(error, match=message):
        clean(PAIRS, *stages, model=chat_model(tmp_path, template))


@pytest.mark.parametrize("template", ["   the     {src}", "{src}\n\nthe"])
def test_a_prompts_white_space_does_not_mislead_the_bounds(tmp_path, template):
    model = Model(tokenizer=saved(tmp_path / "m.model", sentencepiece_proto()))
    texts = sentences(9000, longest=4)
    written = [template.format(src=text) for text in texts]
    lengths = map(len, SentencePieceProcessor(model_file=model.tokenizer).encode(written))
    expected = ["too_short" if length < 4 else None for length in lengths]
    assert len(set(expected)) == 2
    stages = Prompt(template), Length(min_len=(4, 1))
    assert reasons([(text, "a") for text in texts], *stages, model=model) == expected


@pytest.mark.parametrize("has_template", [False, True])
def test_a_chat_counts_with_all_its_turns(folder, has_template):
    turns = [("system", "Be brief."), ("user", "Es regnet.\nJa."), ("assistant", "It rains.")]
    turns += [("user", "Danke."), ("assistant", "Thanks."), ("user", "Gut so.")]
    write("a.jsonl", json.dumps({"messages": [{"role": r, "content": c} for r, c in turns]}))
    options, length = [], 11
    if has_template:
        options = ["--tokenizer", chat_model(folder).tokenizer]
        length = len(
            byte_tokenizer().encode("".join(f"<|start|>{r}\n{c}<|end|>" for r, c in turns))
        )
    cli("a.jsonl", *options, "--max-total-len", length - 1)
    assert [(r["reason"], r["value"]) for r in read_rejections()] == [("too_long_total", length)]


TOOLS = [{"type": "function", "function": {"name": "look_up", "description": words(20)}}]
FULL_TEMPLATE = """{{ tools | tojson if tools }}{{ note }}{% for m in messages %}
<|start|>{{ m.role }} {{ m.reasoning_content }} {{ m.content + eos_token }}{% endfor %}"""


def chat_rows():
    for number, (src, tgt) in enumerate(PAIRS[:12]):
        answer = {"role": "assistant", "content": tgt, "reasoning_content": words(number % 3)}
        turns = [{"role": "user", "content": src}, answer]
        yield {
            "messages": [{"role": "system", "content": "Be brief."}] * (number % 2) + turns,
            "tools": json.dumps(TOOLS[: number % 4]),
            "chat_template_kwargs": {"note": words(number % 5)},
        }


def counted_totals(rows, model, limit):
    """The count of each row that is over the limit, by its line."""
    write("a.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows))
    cli("a.jsonl", "--trainer", "hf", "--tokenizer", model.tokenizer, "--max-total-len", limit)
    return {found["line"]: found["value"] for found in read_rejections()}


def test_tools_and_reasoning_count(folder):
    rows = list(chat_rows())[:4]
    environment = Environment(trim_blocks=True)
    environment.filters["tojson"] = json.dumps
    template = environment.from_string(FULL_TEMPLATE)
    texts = (
        template.render(
            row | row["chat_template_kwargs"], tools=json.loads(row["tools"]), eos_token="<|end|>"
        )
        for row in rows
    )
    lengths = dict(enumerate((len(byte_tokenizer().encode(text)) for text in texts), 1))
    limit = lengths.pop(1)
    assert counted_totals(rows, chat_model(folder, FULL_TEMPLATE), limit) == lengths


def test_without_a_template_trl_joins_the_sides_and_adds_an_end_token(tmp_path):
    tokenizer = byte_tokenizer()
    lengths = [len(tokenizer.encode(f"{src}{tgt}<|end|>")) for src, tgt in PAIRS]
    assert_counted(lengths, PAIRS, model=chat_model(tmp_path, None, trainer="hf"))


@pytest.mark.parametrize("template", [FULL_TEMPLATE, None])
@pytest.mark.slow
def test_equals_what_trl_trains_on(folder, template):
    from datasets import Dataset
    from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast
    from trl import SFTConfig, SFTTrainer

    rows = list(chat_rows()) if template else [{"prompt": s, "completion": t} for s, t in PAIRS]
    theirs = PreTrainedTokenizerFast(
        tokenizer_object=byte_tokenizer(), eos_token="<|end|>", chat_template=template
    )
    trainer = SFTTrainer(
        GPT2LMHeadModel(GPT2Config(vocab_size=400, n_embd=4, n_layer=1, n_head=1)),
        SFTConfig("trained", use_cpu=True, bf16=False, max_length=None, report_to="none"),
        train_dataset=Dataset.from_list(rows),
        processing_class=theirs,
    )
    lengths = dict(enumerate(map(len, trainer.train_dataset["input_ids"]), 1))
    limit = sorted(lengths.values())[2]
    expected = {line: length for line, length in lengths.items() if length > limit}
    assert counted_totals(rows, chat_model(folder, template), limit) == expected


@pytest.mark.heavy
@pytest.mark.parametrize("system", [None, "You translate.\n\nKeep {these: 1} as they are. "])
def test_equals_apply_chat_template(system):
    from transformers import AutoTokenizer

    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    pairs = [
        *PAIRS,
        (words(9, "漢字 <|im_end|> 12345 {{ x }}"), "ﷺ 🙂 3.14"),
        (words(30, "2024"), "'s"),
    ]
    theirs, lengths = AutoTokenizer.from_pretrained(name), []
    for src, tgt in pairs:
        turns = {"system": system, "user": f"Into English:\n\n{src}\n", "assistant": tgt}
        messages = [{"role": role, "content": text} for role, text in turns.items() if text]
        lengths.append(len(theirs.apply_chat_template(messages)["input_ids"]))
    prompt = Prompt(r"Into {tgt_lang}:\n\n{src}\n", system)
    assert_counted(lengths, pairs, prompt, model=Model(tokenizer=f"hf:{name}"))
    found = reasons(
        pairs, prompt, Length(max_len=60), model=Model(tokenizer=f"hf:{name}", trainer="hf")
    )
    assert [reason is None for reason in found] == [length <= 60 for length in lengths]
