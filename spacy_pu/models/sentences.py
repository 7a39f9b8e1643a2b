"""One unit vector for each text, from a sentence encoder."""

import hashlib
import math
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

import numpy
import torch
from thinc.api import get_torch_default_device, require_gpu

from spacy_pu.models.acceleration import cache_suffix, fastest_backend
from spacy_pu.models.backends import TorchBackend
from spacy_pu.models.cache import cached_vectors, fill_cache
from spacy_pu.models.loading import loading_encoder, quiet_transformers
from spacy_pu.models.pieces import PieceEncoder, Row, fitting_window
from spacy_pu.scale.workers import ThisProcess, Workers

_WINDOW_PIECES = 256  # sentence encoders are rarely trained on more
_FILE_PATTERNS = ("*.json", "*.txt", "*.model", "*.safetensors", "pytorch_model*.bin")


class SentenceEncoder:
    """The model is loaded only if the cache lacks a text, so a cached run starts quickly."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, texts: Sequence[str]) -> numpy.ndarray:
        rows = cached_vectors(self.cache_namespace, texts, self._encode)
        return numpy.array(list(rows), dtype="float32")

    def encode(self, texts: Sequence[str]) -> numpy.ndarray:
        """The same vectors, leaving the cache alone, as suits a deployed pipeline."""
        return numpy.array(self._encode(list(texts)), dtype="float16").astype("float32")

    def for_collection(
        self, collection: Sequence[str], workers: Workers
    ) -> Callable[[Sequence[str]], numpy.ndarray]:
        """This encoder, but on its first call the workers embed all of the collection."""

        @cache
        def fill() -> None:
            encode = self._encode if isinstance(workers, ThisProcess) else _InWorker(self.name)
            fill_cache(self.cache_namespace, collection, encode, workers, "Embedding")

        def embed(texts: Sequence[str]) -> numpy.ndarray:
            fill()
            return self(texts)

        return embed

    def load(self) -> Self:
        """Read everything now, so that the encoder's folder is no longer needed."""
        _ = self.cache_namespace, self._loaded
        return self

    def copy_to(self, folder: Path) -> None:
        with quiet_transformers():
            for part in self._loaded:
                part.save_pretrained(folder)

    @cached_property
    def cache_namespace(self) -> str:
        """From the files, since a name or a folder can come to hold another model."""
        folder = self._local_folder()
        if folder is None or not any(folder.glob("*.safetensors")):
            _ = self._loaded  # loading downloads the files, or says why it cannot
            folder = self._local_folder()
        assert folder is not None
        digest = hashlib.sha256()
        for path in sorted(file for pattern in _FILE_PATTERNS for file in folder.glob(pattern)):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return f"texts-v1-{digest.hexdigest()[:32]}{cache_suffix(get_torch_default_device())}"

    def _local_folder(self) -> Path | None:
        if Path(self.name).is_dir():
            return Path(self.name)
        from huggingface_hub import try_to_load_from_cache

        try:
            config = try_to_load_from_cache(self.name, "config.json")
        except ValueError:  # not a hub name
            return None
        return Path(config).parent if isinstance(config, str) else None

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        with loading_encoder(self.name):
            from transformers import AutoModel, AutoTokenizer

            tokenizer: Any = AutoTokenizer.from_pretrained(self.name)
            module = AutoModel.from_pretrained(self.name, dtype="float32")
        return tokenizer, module.to(get_torch_default_device()).eval()

    @cached_property
    def _encoder(self) -> PieceEncoder:
        tokenizer, module = self._loaded
        backend = fastest_backend(TorchBackend(module), tokenizer, self.cache_namespace)
        return PieceEncoder(tokenizer, backend, fitting_window(tokenizer, module, _WINDOW_PIECES))

    def _encode(self, texts: list[str]) -> list[numpy.ndarray]:
        """The mean over all pieces. A long text is read in equal windows, and none is dropped."""
        encoder, rows = self._encoder, []
        for number, ids in enumerate(encoder.piece_ids(texts)):
            for part in numpy.array_split(ids, max(1, math.ceil(len(ids) / encoder.limit))):
                window = [*encoder.prefix, *part.tolist(), *encoder.suffix]
                rows.append(Row(window, [number] * len(window)))
        with torch.no_grad():
            vectors = torch.nn.functional.normalize(encoder.pool(rows, len(texts)))
        return list(vectors.cpu().numpy())


class _InWorker:
    """Only the encoder's name travels. Each worker loads it, on the same kind of device."""

    def __init__(self, name: str) -> None:
        self._encoder = SentenceEncoder(str(Path(name).resolve()) if Path(name).is_dir() else name)
        self._gpu_id = get_torch_default_device().index

    def __call__(self, texts: list[str]) -> Sequence[numpy.ndarray]:
        if self._gpu_id is not None:
            require_gpu(self._gpu_id)
        return list(self._encoder.encode(texts))
