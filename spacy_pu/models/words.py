"""One vector for each word from a Hugging Face encoder, for texts of any length."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from spacy_pu.matching.words import is_blank
from spacy_pu.models.windows import batch_by_length, plan_windows

Words = Sequence[str]

WINDOW_PIECES = 128
_PIECES_PER_WORD = 24  # a longer token is junk or a formula, and its start represents it well
_CHARACTERS_PER_WORD = 100
_CPU_BATCH_PIECES = 1024
_GPU_BATCH_PIECES = 16384


class _Row(NamedTuple):
    ids: list[int]
    words: list[int]  # the output row that each piece goes to, or -1 for context and specials


class WordEncoder:
    """Each word is cut into pieces as if a space stood before it.

    So a model sees the same input whether its text was tokenised beforehand or not, and no
    piece is shared by two words.
    """

    def __init__(self, tokenizer: Any, module: Any, window: int = WINDOW_PIECES) -> None:
        self.tokenizer = tokenizer
        self.module = module
        self._prefix, self._suffix = _special_pieces(tokenizer)
        # RoBERTa reserves two positions.
        positions = getattr(module.config, "max_position_embeddings", window + 2) - 2
        length = min(window, positions, tokenizer.model_max_length)
        self._limit = length - len(self._prefix) - len(self._suffix)

    @property
    def width(self) -> int:
        return int(self.module.config.hidden_size)

    def pieces(self, texts: Sequence[Words]) -> list[list[list[int]]]:
        """The piece ids of each word of each text. Blank words have none."""
        distinct = [word for word in {w for text in texts for w in text} if not is_blank(word)]
        spaced = [" " + word[:_CHARACTERS_PER_WORD] for word in distinct]
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        encoded = self.tokenizer(spaced, **options)["input_ids"] if spaced else []
        most, unknown = min(_PIECES_PER_WORD, self._limit // 2), self.tokenizer.unk_token_id or 0
        known = {word: ids[:most] or [unknown] for word, ids in zip(distinct, encoded, strict=True)}
        return [[known.get(word, []) for word in text] for text in texts]

    def __call__(self, texts: Sequence[Words], layers: Sequence[int] = ()) -> torch.Tensor:
        """(words, width): the mean of each word's pieces; zeros for blank words.

        With `layers`, the mean output of those layers instead of the last one's.
        """
        rows = self._rows(texts)
        device = self.module.device
        total = sum(map(len, texts))
        budget = _CPU_BATCH_PIECES if device.type == "cpu" else _GPU_BATCH_PIECES
        sums = torch.zeros(total, self.width, device=device)
        counts = torch.zeros(total, device=device)
        for batch in batch_by_length([len(row.ids) for row in rows], budget):
            ids = _padded([rows[index].ids for index in batch], -1).to(device)
            words = _padded([rows[index].words for index in batch], -1).to(device)
            output = self.module(
                input_ids=ids.where(ids >= 0, self.tokenizer.pad_token_id or 0),
                attention_mask=(ids >= 0).long(),
                output_hidden_states=bool(layers),
            )
            states = [output.hidden_states[at] for at in layers] or [output.last_hidden_state]
            kept = words >= 0
            sums.index_add_(0, words[kept], torch.stack(states).mean(dim=0)[kept].float())
            counts += torch.bincount(words[kept], minlength=total)
        return sums / counts.clamp(min=1)[:, None]

    def _rows(self, texts: Sequence[Words]) -> list[_Row]:
        rows, offset = [], 0
        for pieces in self.pieces(texts):
            for window in plan_windows(list(map(len, pieces)), self._limit, self._limit // 8):
                ids = [piece for word in window.seen for piece in pieces[word]]
                words = [
                    offset + word if word in window.kept else -1
                    for word in window.seen
                    for _ in pieces[word]
                ]
                if ids:
                    words = [-1] * len(self._prefix) + words + [-1] * len(self._suffix)
                    rows.append(_Row(self._prefix + ids + self._suffix, words))
            offset += len(pieces)
        return rows


def _special_pieces(tokenizer: Any) -> tuple[list[int], list[int]]:
    encoded = tokenizer("a", return_special_tokens_mask=True)
    ids, is_special = encoded["input_ids"], encoded["special_tokens_mask"]
    return ids[: is_special.index(0)], ids[len(ids) - is_special[::-1].index(0) :]


def _padded(rows: list[list[int]], filler: int) -> torch.Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [filler] * (width - len(row)) for row in rows])
