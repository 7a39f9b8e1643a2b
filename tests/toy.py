"""A generated corpus in which names can be told by their endings, and an encoder to read it."""

import json
import random
import string
from types import SimpleNamespace

ENDINGS = {"DRUG": "mycin", "CITY": "burg"}
_FRAMES = [
    "The patient took {DRUG} for a week .",
    "We flew to {CITY} in the spring .",
    "Doctors in {CITY} gave {DRUG} to them .",
    "A dose of {DRUG} was enough .",
    "They live near {CITY} now .",
    "Nothing much happened that day .",
    "It was a long week for the doctors .",
]
_STEMS = [a + b + c for a in "bdklmz" for b in "aiou" for c in "rnx"]


def names(label):
    stems = random.Random(label).sample(_STEMS, 60)
    return [stem + ENDINGS[label] for stem in stems]


def listed(label):
    return names(label)[:30]


def rare_names(label):
    """So many that most occur once at most, and a model cannot get by on remembering a list."""
    return [one + other + ENDINGS[label] for one in _STEMS for other in _STEMS[::2]]


def sentences(count, seed=0, names=names):
    """(text, [(start, end, label)]) pairs."""
    chance, made = random.Random(seed), []
    for _ in range(count):
        text, spans = "", []
        for word in chance.choice(_FRAMES).split():
            if word.startswith("{"):
                label, word = word[1:-1], chance.choice(names(word[1:-1]))
                spans.append((len(text), len(text) + len(word), label))
            text += word + " "
        made.append((text.strip(), spans))
    return made


def save_encoder(folder, seed=0, extra_pieces=(), width=128):
    """A small BERT with random weights."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    words = sorted({word.lower() for frame in _FRAMES for word in frame.split()} | set(_STEMS))
    letters = [prefix + c for c in string.ascii_lowercase + string.digits for prefix in ("", "##")]
    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    pieces = dict.fromkeys([*specials, *words, *letters, *("##" + e for e in ENDINGS.values())])
    pieces |= dict.fromkeys(extra_pieces)
    vocab = {piece: number for number, piece in enumerate(pieces)}
    BertTokenizer(vocab=vocab, model_max_length=512).save_pretrained(folder)
    torch.manual_seed(seed)
    config = BertConfig(
        vocab_size=len(vocab),
        hidden_size=width,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
    )
    model = BertModel(config)
    with torch.no_grad():
        model.embeddings.position_embeddings.weight *= 0.1
    model.save_pretrained(folder)
    return str(folder)


def write_files(folder, names=names, is_listed=lambda label, name: name in listed(label)):
    """A corpus, a list of about half its names, and gold labels for other sentences."""
    corpus, terms, gold = folder / "corpus.txt", folder / "terms.csv", folder / "gold.jsonl"
    corpus.write_text("\n".join(text for text, _ in sentences(600, names=names)))
    rows = [f"{n},{label}" for label in ENDINGS for n in names(label) if is_listed(label, n)]
    terms.write_text("\n".join(["term,label", *rows]))
    keys = ("start", "end", "label")
    lines = [
        json.dumps({"text": text, "spans": [dict(zip(keys, span, strict=True)) for span in spans]})
        for text, spans in sentences(100, seed=1, names=names)
    ]
    gold.write_text("\n".join(lines))
    return SimpleNamespace(corpus=corpus, terms=terms, gold=gold)
