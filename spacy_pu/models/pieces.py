"""Running a Hugging Face encoder over rows of wordpieces, and averaging its output."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from spacy_pu.models.windows import batch_by_length

_CPU_BATCH_PIECES = 1024
_GPU_BATCH_PIECES = 16384


class Row(NamedTuple):
    ids: list[int]
    targets: list[int]  # the output vector that each piece counts towards, or -1


class PieceEncoder:
    """A row holds `prefix`, up to `limit` pieces of text, and `suffix`."""

    def __init__(self, tokenizer: Any, module: Any, window: int) -> None:
        self.tokenizer = tokenizer
        self.module = module
        encoded = tokenizer("a", return_special_tokens_mask=True)
        ids, is_special = encoded["input_ids"], encoded["special_tokens_mask"]
        self.prefix: list[int] = ids[: is_special.index(0)]
        self.suffix: list[int] = ids[len(ids) - is_special[::-1].index(0) :]
        # RoBERTa reserves two positions.
        positions = getattr(module.config, "max_position_embeddings", window + 2) - 2
        length = min(window, positions, tokenizer.model_max_length)
        self.limit: int = length - len(self.prefix) - len(self.suffix)

    @property
    def width(self) -> int:
        return int(self.module.config.hidden_size)

    def piece_ids(self, texts: list[str]) -> list[list[int]]:
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        return self.tokenizer(texts, **options)["input_ids"] if texts else []

    def pool(self, rows: Sequence[Row], count: int, layers: Sequence[int] = ()) -> torch.Tensor:
        """(count, width): the mean of each target's pieces, or zeros if it has none.

        With `layers`, the mean output of those layers is used instead of the last one's.
        """
        device = self.module.device
        budget = _CPU_BATCH_PIECES if device.type == "cpu" else _GPU_BATCH_PIECES
        sums = torch.zeros(count, self.width, device=device)
        sizes = torch.zeros(count, device=device)
        for batch in batch_by_length([len(row.ids) for row in rows], budget):
            ids = _padded([rows[index].ids for index in batch]).to(device)
            targets = _padded([rows[index].targets for index in batch]).to(device)
            output = self.module(
                input_ids=ids.where(ids >= 0, self.tokenizer.pad_token_id or 0),
                attention_mask=(ids >= 0).long(),
                output_hidden_states=bool(layers),
            )
            states = [output.hidden_states[at] for at in layers] or [output.last_hidden_state]
            kept = targets >= 0
            sums.index_add_(0, targets[kept], torch.stack(states).mean(dim=0)[kept].float())
            sizes += torch.bincount(targets[kept], minlength=count)
        return sums / sizes.clamp(min=1)[:, None]


def _padded(rows: list[list[int]]) -> torch.Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [-1] * (width - len(row)) for row in rows])
