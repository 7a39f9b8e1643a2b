"""Running an encoder over windows of wordpieces, and averaging its output by word or by text."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import torch

from spacy_pu.models.backends import Backend, TorchBackend
from spacy_pu.text import is_blank

Words = Sequence[str]

_MAX_WORD_PIECES = 24  # a longer token is junk or a formula, and its start represents it well
_MAX_WORD_CHARACTERS = 100


class Row(NamedTuple):
    """One input of the encoder."""

    ids: list[int]
    targets: list[int]  # the output vector that each piece counts towards, or -1


def fitting_window(tokenizer: Any, module: Any, wanted: int) -> int:
    """Return `wanted`, or the most pieces that the encoder can read if that is fewer."""
    positions = getattr(module.config, "max_position_embeddings", wanted + 2)
    return min(wanted, positions - 2, tokenizer.model_max_length)  # RoBERTa reserves two


class PieceEncoder:
    """Encodes rows of `window` pieces: `prefix`, up to `limit` pieces of text, and `suffix`."""

    def __init__(self, tokenizer: Any, backend: Backend, window: int) -> None:
        self.tokenizer, self.backend, self.window = tokenizer, backend, window
        encoded = tokenizer("a", return_special_tokens_mask=True)
        ids, is_special = encoded["input_ids"], encoded["special_tokens_mask"]
        self.prefix: list[int] = ids[: is_special.index(0)]
        self.suffix: list[int] = ids[len(ids) - is_special[::-1].index(0) :]
        self.limit = window - len(self.prefix) - len(self.suffix)

    def piece_ids(self, texts: list[str]) -> list[list[int]]:
        """Tokenise the texts, without special tokens."""
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        return self.tokenizer(texts, **options)["input_ids"] if texts else []

    def tokenizer_json(self) -> str:
        """Serialise the tokenizer, without any truncation or padding that a call has left on it."""
        settings = json.loads(self.tokenizer.backend_tokenizer.to_str())
        return json.dumps(settings | {"truncation": None, "padding": None})

    def hidden_states(self, rows: list[list[int]]) -> Iterator[tuple[list[int], torch.Tensor]]:
        """Yield each batch's row numbers with its (rows, pieces, width) output."""
        with self.backend.precision():
            for batch in self.backend.batches(list(map(len, rows))):
                yield batch, self.backend(_padded([rows[i] for i in batch]).to(self.backend.device))

    def pool(self, rows: Sequence[Row], count: int) -> torch.Tensor:
        """(count, width): the mean of each target's pieces, or zeros if it has none."""
        device = self.backend.device
        sums = torch.zeros(count, self.backend.width, device=device)
        sizes = torch.zeros(count, device=device)
        for batch, states in self.hidden_states([row.ids for row in rows]):
            targets = _padded([rows[index].targets for index in batch]).to(device)
            kept = targets >= 0
            sums.index_add_(0, targets[kept], states[kept])
            sizes.index_add_(0, targets[kept], sizes.new_ones(int(kept.sum())))
        return sums.div_(sizes.clamp(min=1)[:, None])


def _padded(rows: list[list[int]]) -> torch.Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [-1] * (width - len(row)) for row in rows])


class Window(NamedTuple):
    """The encoder reads the words `seen`; the words `kept` take their vectors from it."""

    seen: range
    kept: range


def plan_windows(sizes: Sequence[int], limit: int, context: int) -> Iterator[Window]:
    """Windows of at most `limit` pieces, whose kept parts cover every word once.

    Each kept part has up to `context` pieces on either side. No word may be larger than
    `limit - 2 * context`.
    """
    before = [0, *accumulate(sizes)]
    start = 0
    while start < len(sizes):
        left = bisect_left(before, before[start] - context, hi=start)
        right = bisect_right(before, before[left] + limit) - 1
        stop = right
        if right < len(sizes):
            stop = bisect_right(before, before[left] + limit - context) - 1
        yield Window(range(left, right), range(start, stop))
        start = stop


class WordEncoder(PieceEncoder):
    """Encodes words, splitting each into pieces as if a space stood before it.

    So the input is the same whether or not a text was pre-tokenised, and words share no piece.
    """

    def pieces(self, texts: Sequence[Words]) -> list[list[list[int]]]:
        """The piece ids of each word of each text. Blank words have none."""
        distinct = [word for word in {w for text in texts for w in text} if not is_blank(word)]
        encoded = self.piece_ids([" " + word[:_MAX_WORD_CHARACTERS] for word in distinct])
        limit, unknown = min(_MAX_WORD_PIECES, self.limit // 2), self.tokenizer.unk_token_id or 0
        known = {w: ids[:limit] or [unknown] for w, ids in zip(distinct, encoded, strict=True)}
        return [[known.get(word, []) for word in text] for text in texts]

    def __call__(self, texts: Sequence[Words]) -> torch.Tensor:
        """(words, width): the mean of each word's pieces; zeros for blank words."""
        rows, offset = [], 0
        for pieces in self.pieces(texts):
            for window in plan_windows(list(map(len, pieces)), self.limit, self.limit // 8):
                ids = [piece for word in window.seen for piece in pieces[word]]
                words = [
                    offset + word if word in window.kept else -1
                    for word in window.seen
                    for _ in pieces[word]
                ]
                if ids:
                    words = [-1] * len(self.prefix) + words + [-1] * len(self.suffix)
                    rows.append(Row(self.prefix + ids + self.suffix, words))
            offset += len(pieces)
        return self.pool(rows, offset)


class TorchWordEncoder(WordEncoder):
    """A WordEncoder on torch, whose `module` can be trained."""

    def __init__(self, tokenizer: Any, module: Any, window: int) -> None:
        super().__init__(tokenizer, TorchBackend(module), fitting_window(tokenizer, module, window))
        self.module = module
