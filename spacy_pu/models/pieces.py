"""Running an encoder over rows of wordpieces, and averaging its output."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch

from spacy_pu.models.backends import Backend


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
