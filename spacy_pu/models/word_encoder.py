"""One vector for each word, for texts of any length."""

from collections.abc import Sequence
from typing import Any

import torch

from spacy_pu.models.backends import TorchBackend
from spacy_pu.models.pieces import PieceEncoder, Row, fitting_window
from spacy_pu.models.windows import plan_windows
from spacy_pu.text import is_blank

Words = Sequence[str]

_MAX_WORD_PIECES = 24  # a longer token is junk or a formula, and its start represents it well
_MAX_WORD_CHARACTERS = 100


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
