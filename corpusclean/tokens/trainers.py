"""What each trainer adds to a line, and what it cannot take."""

from typing import Literal, NamedTuple

TrainerName = Literal[
    "fairseq-lua", "fairseq", "fairseq-fconv", "marian", "opennmt", "sockeye", "hf", "palm"
]


class Trainer(NamedTuple):
    name: str = ""
    setting: str = ""
    """The trainer's own name for `max_len`."""
    default: int | None = None
    """The value of that setting where the user leaves it alone."""
    added: tuple[int, int] | None = (0, 0)
    """Positions that special tokens and offsets take, by side. None if the tokenizer decides."""
    ceiling: tuple[int, int] | None = None
    """The most tokens that a table of fixed size holds, whatever the setting."""
    joins_sides: bool = False
    """Whether a pair is one sequence, under one limit."""
    refuses_long_validation: bool = False
    """Whether a held-out pair beyond the setting stops it, where a training pair is skipped."""
    reads_config: bool = False
    """Whether the model's config.json gives the size of the position table."""
    takes_decoder_only: bool = False
    """Whether it also trains decoder-only models, whose limit is on the whole example."""
    cuts_vocabulary: bool = False
    """Whether ids from the vocabulary size up become unknown, instead of crashing."""
    shares_size: bool = False
    """Whether two sides with one vocabulary file both get the larger size."""
    runs_sentencepiece: bool = False
    """Whether a SentencePiece model, given as the vocabulary, also splits the text."""
    writes_yaml: bool = False
    """Whether each token must fit in a YAML key."""
    reserved: tuple[str, str] = ("", "")
    """Characters that stop the trainer, by side."""
    compressions: tuple[str, ...] = ()
    """The suffixes of the compressed files that it reads."""
    tokenizer: str = "whitespace"
    text_format: str | None = None
    json_format: str | None = None
    special_pieces: tuple[str, ...] = ("<unk>", "<s>", "</s>")
    """What a vocabulary that is made for it starts with, in the order of their ids."""


NO_TRAINER = Trainer(compressions=(".gz", ".bz2", ".xz", ".zst"))

_FAIRSEQ = Trainer(
    "fairseq",
    "max positions of",
    1024,
    added=(1, 1),
    refuses_long_validation=True,
    text_format="fairseq",
    special_pieces=("<s>", "<pad>", "</s>", "<unk>"),
)
_PROFILES = (
    # Positions start at 3 in a table of 1024 rows, and </s> takes one.
    Trainer("fairseq-lua", "a position table of", 1024, added=(3, 3), ceiling=(1021, 1021)),
    _FAIRSEQ,
    # Unlike the transformer's, this position table is not enlarged for the padding offset.
    _FAIRSEQ._replace(name="fairseq-fconv", added=(3, 3)),
    Trainer(
        "marian",
        "--max-length",
        50,
        added=(1, 1),
        cuts_vocabulary=True,
        shares_size=True,
        runs_sentencepiece=True,
        writes_yaml=True,
        compressions=(".gz",),
        text_format="marian",
        json_format="marian",
        special_pieces=("</s>", "<unk>"),
    ),
    Trainer(
        "opennmt",
        "src_seq_length and tgt_seq_length",
        192,
        added=(0, 2),
        ceiling=(5000, 4999),  # sinusoidal positions
        cuts_vocabulary=True,
        reserved=("\uffe8", ""),  # separates word features
        text_format="opennmt",
        special_pieces=("<unk>", "<blank>", "<s>", "</s>"),
    ),
    Trainer(
        "sockeye",
        "--max-seq-len",
        95,
        compressions=(".gz",),
        json_format="sockeye",
        special_pieces=("<pad>", "<unk>", "<s>", "</s>"),
    ),
    Trainer(
        "hf",
        "max_length",
        added=None,
        reads_config=True,
        takes_decoder_only=True,
        compressions=NO_TRAINER.compressions,  # by way of datasets
        json_format="json",
        special_pieces=("<pad>", "</s>", "<unk>"),  # as T5 has them
    ),
    Trainer(
        "palm",
        "max_seq_len",
        512,
        added=(2, 1),  # [CLS] source [SEP] target [SEP]
        joins_sides=True,
        reads_config=True,
        tokenizer="wordpiece",
        text_format="ernie",
    ),
)
TRAINERS = {trainer.name: trainer for trainer in _PROFILES}
