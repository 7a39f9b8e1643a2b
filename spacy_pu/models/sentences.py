"""Sentence embeddings: one unit vector for each text."""

import math
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy
import torch
from thinc.api import get_torch_default_device

from spacy_pu.io.files import PathLike
from spacy_pu.models.acceleration import cache_suffix, fastest_backend
from spacy_pu.models.backends import TorchBackend
from spacy_pu.models.cache import cached_vectors, fill_cache
from spacy_pu.models.devices import use_device
from spacy_pu.models.loading import (
    fingerprint_files,
    load_encoder,
    loading_encoder,
    model_files,
    model_folder,
    quiet_transformers,
)
from spacy_pu.models.pieces import PieceEncoder, Row, fitting_window
from spacy_pu.models.pooling import Pooling
from spacy_pu.scale.workers import ThisProcess, Workers

_MAX_WINDOW_PIECES = 256  # sentence encoders are rarely trained on more


class SentenceEncoder:
    """Embeds texts through the cache. The model is loaded only when the cache lacks a text."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, texts: Sequence[str], namespace: str | None = None) -> numpy.ndarray:
        rows = cached_vectors(namespace or self.cache_namespace, texts, self.encode)
        return numpy.array(list(rows), dtype="float32")

    @torch.no_grad()
    def encode(self, texts: Sequence[str]) -> numpy.ndarray:
        """Embed texts without the cache, but rounded as it would round them."""
        layers = self._pooling.layers.to(self._encoder.backend.device)
        vectors = torch.nn.functional.normalize(layers(self._pooled(texts)))
        return vectors.cpu().numpy().astype("float16").astype("float32")

    def for_collection(
        self, collection: Sequence[str], workers: Workers
    ) -> Callable[[Sequence[str]], numpy.ndarray]:
        """Return an embedding function whose first call has the workers embed the collection."""

        @cache
        def fill() -> str:
            namespace, encode = self.cache_namespace, self.encode
            if not isinstance(workers, ThisProcess):
                name = str(Path(self.name).resolve()) if Path(self.name).is_dir() else self.name
                encode = partial(_encode_in_worker, SentenceEncoder(name), workers.gpu_id)
            if workers.gpu_id >= 0 and get_torch_default_device().type == "cpu":
                namespace += "-cluster-gpu"  # its precision is not this machine's
            fill_cache(namespace, collection, encode, workers, "Embedding")
            return namespace

        return lambda texts: self(texts, fill())

    def load(self) -> Self:
        """Read everything now, so that the encoder's folder is no longer needed."""
        _ = self.cache_namespace, self._pooling, self._loaded
        return self

    def copy_to(self, folder: Path) -> None:
        """Save the model, its tokenizer and its pooling in a folder."""
        with quiet_transformers():
            for part in self._loaded:
                part.save_pretrained(folder)
        self._pooling.save(folder)

    @cached_property
    def cache_namespace(self) -> str:
        """The name of the cache for these weights at this precision."""
        digest = fingerprint_files(model_files(self._folder))
        return f"texts-v3-{digest}{cache_suffix(get_torch_default_device())}"

    @cached_property
    def _folder(self) -> Path:
        with loading_encoder(self.name):
            return model_folder(self.name, with_pooling=True)

    @cached_property
    def _pooling(self) -> Pooling:
        with loading_encoder(self.name):
            return Pooling(self._folder)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        return load_encoder(self.name)

    @cached_property
    def _encoder(self) -> PieceEncoder:
        wanted = min(self._pooling.max_pieces or _MAX_WINDOW_PIECES, _MAX_WINDOW_PIECES)
        tokenizer, module = self._loaded
        window = fitting_window(tokenizer, module, wanted)
        backend = fastest_backend(TorchBackend(module), tokenizer, window)
        return PieceEncoder(tokenizer, backend, window)

    def _pooled(self, texts: Sequence[str]) -> torch.Tensor:
        """Pool each text. A long one is read in equal windows, whose vectors are averaged."""
        encoder, pooling, rows = self._encoder, self._pooling, []
        inputs = [pooling.prompt.rstrip(), *(pooling.prompt + text for text in texts)]
        prompt, *pieces = encoder.piece_ids([t.lower() if pooling.lowercase else t for t in inputs])
        limit = max(1, encoder.limit - len(prompt))
        skipped = len(encoder.prefix + prompt) if prompt and not pooling.include_prompt else 0
        for number, whole in enumerate(pieces):
            opening, ids = encoder.prefix + whole[: len(prompt)], whole[len(prompt) :]
            for part in numpy.array_split(ids, max(1, math.ceil(len(ids) / limit))):
                window = [*opening, *part.tolist(), *encoder.suffix]
                rows.append(Row(window, [-1] * skipped + [number] * (len(window) - skipped)))
        if pooling.modes == ["mean"]:
            return encoder.pool(rows, len(texts))
        windows: list[list[torch.Tensor]] = [[] for _ in texts]
        for batch, states in encoder.hidden_states([row.ids for row in rows]):
            for row, output in zip(map(rows.__getitem__, batch), states, strict=True):
                windows[row.targets[-1]].append(pooling(output[: len(row.ids)], skipped))
        return torch.stack([torch.stack(vectors).float().mean(0) for vectors in windows])


def sentence_encoder(name: PathLike | None) -> SentenceEncoder | None:
    """Return the encoder of this name or folder. None and "none" ask for no encoder."""
    return None if str(name).lower() == "none" else SentenceEncoder(str(name))


def _encode_in_worker(encoder: SentenceEncoder, gpu_id: int, texts: Sequence[str]) -> numpy.ndarray:
    use_device(gpu_id)
    return encoder.encode(texts)
