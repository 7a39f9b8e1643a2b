"""The entry point. Every spaCy pipeline on the machine loads it, so it imports nothing optional."""

from typing import Any

from spacy.language import Language

import spacy_pu.methods  # noqa: F401 - registers the risks and the rankers
import spacy_pu.models.onnx_encoder  # noqa: F401 - registers its architecture
import spacy_pu.models.optimizers  # noqa: F401 - registers its optimizer
import spacy_pu.models.piece_embed  # noqa: F401 - registers its architecture
import spacy_pu.models.transformer  # noqa: F401 - registers its architecture
from spacy_pu.defaults import DOCUMENT_ENCODER
from spacy_pu.options import DEFAULTS
from spacy_pu.pipeline.distant_ruler import RULER_DEFAULTS, DistantRuler
from spacy_pu.pipeline.doc_expander import DocExpander
from spacy_pu.pipeline.entities import FLAG_ATTRIBUTES
from spacy_pu.pipeline.mention_context import CONTEXT_DEFAULTS, MentionContext
from spacy_pu.pipeline.pu_ner import PuNer
from spacy_pu.pipeline.term_linker import LINKER_DEFAULTS, TermLinker

# As in spaCy's own components, the default is small and needs no download.
_DEFAULT_MODEL = {
    "@architectures": "spacy_pu.TokenClassifier.v1",
    "tok2vec": {
        "@architectures": "spacy.HashEmbedCNN.v2",
        "pretrained_vectors": None,
        "width": 96,
        "depth": 4,
        "embed_size": 2000,
        "window_size": 1,
        "maxout_pieces": 3,
        "subword_features": True,
    },
}
_ENTITY_ATTRIBUTES = ["doc.ents", "token.ent_iob", "token.ent_type"]


make_distant_ruler = Language.factory(
    "distant_ruler",
    func=DistantRuler,
    assigns=[*_ENTITY_ATTRIBUTES, "doc.spans"],
    retokenizes=True,
    default_config=RULER_DEFAULTS,
)


make_pu_ner = Language.factory(
    "pu_ner",
    func=PuNer,
    assigns=_ENTITY_ATTRIBUTES,
    default_config={
        "model": _DEFAULT_MODEL,
        # With less weight on the matches, a deep model can settle on finding nothing.
        "risk": {"@misc": "spacy_pu.cmpu_risk.v1", "positive_weight": 5.0},
        "priors": None,
        "threshold": 0.5,
        "existing_ents": "extend",
        "abbreviations": DEFAULTS.abbreviations,
        "boundary_weight": 0.1,
        "scorer": {"@scorers": "spacy.ner_scorer.v1"},
    },
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)


@Language.factory(
    "doc_expander",
    assigns=["doc.cats", "doc._.pu_score"],
    default_config={
        "ranker": "fused",
        "encoder": DOCUMENT_ENCODER,
        "label": "RELEVANT",
        "seed": 0,
    },
)
def make_doc_expander(
    nlp: Language, name: str, ranker: Any, encoder: str, label: str, seed: int
) -> DocExpander:
    """Make the component from its config."""
    return DocExpander(name, ranker=ranker, encoder=encoder, label=label, seed=seed)


make_term_linker = Language.factory(
    "term_linker",
    func=TermLinker,
    requires=["doc.ents"],
    assigns=["token.ent_kb_id", "token.ent_id"],
    default_config=LINKER_DEFAULTS,
)


make_mention_context = Language.factory(
    "mention_context",
    func=MentionContext,
    requires=["doc.ents"],
    assigns=[f"span._.{name}" for name in (*FLAG_ATTRIBUTES, "context_cues")],
    default_config=CONTEXT_DEFAULTS,
)
