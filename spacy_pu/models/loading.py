"""Finding, loading and fingerprinting Hugging Face encoders."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import filterfalse
from pathlib import Path
from typing import Any

from thinc.api import get_torch_default_device

from spacy_pu.errors import InputError, first_line, warn
from spacy_pu.io.files import file_digest
from spacy_pu.models.cache import cache_folder

T5_MODEL_TYPES = ("t5", "mt5", "umt5")
_HUB_TIMEOUT_SECONDS = 5
# At the top, or in the folder of a sentence-transformers module such as 2_Dense.
_MODEL_FILE = re.compile(
    r"([1-9]_\w+/)?([^/]+\.(json|txt|model|codes|safetensors)|pytorch_model[^/]*\.bin)"
)
# Notes on how a model was trained. No loader reads them, and a mirror of the hub may lack them.
_TRAINING_RECORD = re.compile(r"(data_config|train\w*_(state|args)|\w*results\w*)\.(json|txt)")


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Hide loading bars and the report on unused weights, which reads like a fault."""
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
    """Report any failure to load an encoder as one InputError."""
    try:
        with quiet_transformers():
            yield
    except InputError:
        raise
    except Exception as error:  # the hub, its HTTP client and the loaders share no base class
        raise InputError(
            f"The encoder {name!r} cannot be loaded ({first_line(error)}).",
            "Give a model's name on huggingface.co, or a folder that holds one. "
            "The first use of a name needs the network.",
        ) from error


def model_folder(name: str, *, with_pooling: bool = False) -> Path:
    """Return an encoder's folder, using the network only if the hub's cache lacks files.

    with_pooling: whether its sentence-transformers configuration is needed too.
    """
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(name, "config.json")
    if not isinstance(config, str):
        return _download(name)
    folder = Path(config).parent
    files = " ".join(path.name for path in folder.iterdir())
    if not (re.search(r"\.safetensors|\.bin", files) and re.search(r"tokenizer|vocab", files)):
        return _download(name)
    is_whole = _download_marker(folder).exists() or (folder / "modules.json").exists()
    if with_pooling and not is_whole:  # transformers alone does not fetch these files
        try:
            return _download(name)
        except Exception:  # the hub and its HTTP client share no base class
            warn(f"The pooling settings of {name} are not cached, so mean pooling is assumed.")
    return folder


def _download(name: str) -> Path:
    import huggingface_hub as hub

    listed = hub.model_info(name, timeout=_HUB_TIMEOUT_SECONDS).siblings
    files = _needed(file.rfilename for file in listed)
    # modules.json and config.json come last, as they mark a whole download.
    for file in sorted(set(files) - {"config.json"}, key=lambda file: file == "modules.json"):
        hub.hf_hub_download(name, file)
    folder = Path(hub.hf_hub_download(name, "config.json")).parent
    with suppress(OSError):
        _download_marker(folder).mkdir(parents=True, exist_ok=True)
    return folder


def _download_marker(snapshot: Path) -> Path:
    return cache_folder() / "downloads" / snapshot.name


def model_files(folder: Path) -> list[Path]:
    """List the files that determine an encoder's vectors."""
    paths = (path for pattern in ("*", "*/*") for path in folder.glob(pattern) if path.is_file())
    return [folder / name for name in _needed(p.relative_to(folder).as_posix() for p in paths)]


def _needed(names: Iterable[str]) -> list[str]:
    """Select a model's files. Of two copies of the weights, only safetensors are read."""
    files = sorted(filterfalse(_TRAINING_RECORD.fullmatch, filter(_MODEL_FILE.fullmatch, names)))
    converted = {Path(name).parent for name in files if name.endswith(".safetensors")}
    return [
        name for name in files if not (name.endswith(".bin") and Path(name).parent in converted)
    ]


def load_encoder(name: str, dropped_share: float = 0.0) -> tuple[Any, Any]:
    """Load an encoder's tokenizer, and its torch module on the selected device.

    dropped_share: the share of its layers, from the top, to leave out.
    """
    with loading_encoder(name):
        import transformers as hf

        folder = model_folder(name)
        if "model_type" in hf.PreTrainedConfig.get_config_dict(folder)[0]:
            config = hf.AutoConfig.from_pretrained(folder)
        else:  # BioBERT and other early BERTs
            config = hf.BertConfig.from_json_file(folder / "config.json")
        if dropped := int(config.num_hidden_layers * dropped_share):
            _drop_top_layers(config, dropped)
        tokenizer = _load_tokenizer(folder, config)
        is_t5 = config.model_type in T5_MODEL_TYPES
        auto_class = hf.AutoModelForTextEncoding if is_t5 else hf.AutoModel
        module, report = auto_class.from_pretrained(
            folder, config=config, dtype="float32", output_loading_info=True
        )
    # transformers fills in missing weights at random. Only the pooler is never used.
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        cause = f"This encoder's checkpoint lacks {len(missing)} of its weights, like {missing[0]}."
        raise InputError(cause, "Download or save the whole model again, or give another.", name)
    module.config.name_or_path = name  # it is saved with a pipeline, where a cache path is no use
    return tokenizer, module.to(get_torch_default_device()).eval()


def _drop_top_layers(config: Any, count: int) -> None:
    depth = config.num_hidden_layers
    for name, value in config.to_dict().items():
        if isinstance(value, list) and len(value) == depth:  # a setting for each layer
            setattr(config, name, value[:-count])
    config.num_hidden_layers = depth - count


def _load_tokenizer(folder: Path, config: Any) -> Any:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder, config=config)
    # Without its files, a tokenizer still loads, and turns every word into [UNK].
    names = list(tokenizer.vocab_files_names.values())
    if names and not any((folder / name).is_file() for name in [*names, "tokenizer.json"]):
        cause = "This encoder has no tokenizer files."
        raise InputError(cause, "Add them with the tokenizer's save_pretrained.", folder)
    # A bare vocab.txt is assumed to be uncased, even where it holds capitals, as BioBERT's does.
    is_cased = any(piece.isalpha() and piece != piece.lower() for piece in tokenizer.get_vocab())
    if is_cased and not any(folder.glob("tokenizer*.json")):
        return AutoTokenizer.from_pretrained(folder, config=config, do_lower_case=False)
    return tokenizer


def fingerprint_files(paths: Iterable[Path]) -> str:
    """Hash a model on disk by its content, without loading it."""
    return hashlib.sha256("".join(map(file_digest, paths)).encode()).hexdigest()[:32]


def fingerprint(tokenizer: Any, module: Any) -> str:
    """Hash a model in memory by its content. Training changes it, so files would not do."""
    digest = hashlib.sha256(repr(sorted(tokenizer.get_vocab().items())).encode())
    digest.update(repr(tokenizer("Café au LAIT, 1.5")["input_ids"]).encode())
    for name, weights in module.named_parameters():
        # An unused pooler is initialised at random on each load.
        if not name.startswith("pooler."):
            digest.update(weights.detach().float().cpu().numpy().tobytes())
    return digest.hexdigest()[:32]
