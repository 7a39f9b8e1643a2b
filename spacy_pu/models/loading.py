"""Loading encoders by name, with one clear error when that fails."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from spacy_pu.errors import InputError, first_line


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Hides the report on unused pre-training weights, which reads like a fault, and the bars for
    work that takes a moment. Downloads keep theirs."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(
        lambda bar, args, options: bar(*args, **options | {"disable": True})
    )
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


@contextmanager
def loading_encoder(name: str) -> Iterator[None]:
    try:
        with quiet_transformers():
            yield
    except Exception as error:  # the hub, its HTTP client and the loaders share no base class
        raise InputError(
            f"The encoder {name!r} cannot be loaded ({first_line(error)}).",
            "Give a model's name on huggingface.co, or a folder that holds one. "
            "The first use of a name needs the network.",
        ) from error


def fingerprint(tokenizer: Any, module: Any) -> str:
    """Identifies an encoder by content, since a name or a folder can come to hold another."""
    digest = hashlib.sha256(repr(sorted(tokenizer.get_vocab().items())).encode())
    digest.update(repr(tokenizer("Café au LAIT, 1.5")["input_ids"]).encode())
    for name, weights in module.named_parameters():
        # An unused pooler is initialised at random on each load.
        if not name.startswith("pooler."):
            digest.update(weights.detach().float().cpu().numpy().tobytes())
    return digest.hexdigest()[:32]
