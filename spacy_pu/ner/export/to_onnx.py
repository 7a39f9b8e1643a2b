"""The same weights on ONNX Runtime, in int8 if that finds the same entities."""

from collections.abc import Sequence

from spacy.language import Language
from spacy.tokens import Doc

from spacy_pu.errors import InputError, first_line
from spacy_pu.models.backends import TorchBackend
from spacy_pu.models.onnx_encoder import set_graph
from spacy_pu.models.onnx_graphs import float_graph, quantised
from spacy_pu.models.transformer import LAYER_NAME, word_encoder
from spacy_pu.ner.export.copies import agreement, with_new_pu_ner
from spacy_pu.pipeline.pu_ner import find_pu_ner
from spacy_pu.progress import say

MIN_AGREEMENT = 0.97
_MODEL = {
    "@architectures": "spacy_pu.TokenClassifier.v1",
    "tok2vec": {"@architectures": "spacy_pu.OnnxEncoder.v1"},
}


def check_has_own_transformer(nlp: Language) -> None:
    """Refuse a pipeline whose pu_ner has no transformer of its own."""
    if find_pu_ner(nlp).model.get_ref("tok2vec").name != LAYER_NAME:
        cause = "Only a pu_ner with a spacy_pu.TransformerEncoder can be exported to ONNX."
        raise InputError(cause, "Give a pipeline that spacy-pu train wrote, or use --format cnn.")


def to_onnx(nlp: Language, tagged: Sequence[Doc]) -> tuple[Language, dict[str, float]]:
    """The copy, and the agreement of each precision that was tried. The copy has the last."""
    tagger = find_pu_ner(nlp)
    encoder = word_encoder(tagger.model.get_ref("tok2vec"))
    say("Converting...")
    try:
        graph = float_graph(TorchBackend(encoder.module.eval()))
    except Exception as error:  # the tracer and protobuf raise all kinds
        cause = f"This encoder cannot be converted to ONNX ({first_line(error)})."
        raise InputError(cause, "Use --format cnn, or the pipeline as it is.") from error
    tried = {}
    for precision, convert in (("int8", quantised), ("float32", bytes)):
        copy = with_new_pu_ner(nlp, {"model": _MODEL})
        new = find_pu_ner(copy)
        set_graph(new.model.get_ref("tok2vec"), convert(graph), encoder)
        new.start_from({label: tagger.priors[label] for label in tagger.labels})
        new.model.get_ref("output").from_bytes(tagger.model.get_ref("output").to_bytes())
        new.cfg.update(tagger.cfg)
        say(f"Comparing {precision} with the original...")
        tried[precision] = agreement(copy, tagged)
        if tried[precision] >= MIN_AGREEMENT:
            break
    copy.meta["requirements"] = [*copy.meta.get("requirements", []), "onnxruntime>=1.22"]
    return copy, tried
