"""The attributes that the components set, registered on import so that workers have them too."""

from spacy.tokens import Doc, Span

SPAN_ATTRIBUTES = (
    "pu_score",
    "pu_source",  # "list", "abbreviation", "extension" or "model"
    "concept_name",
    "concept_similarity",
    "concept_candidates",  # (id, preferred name, similarity) of each, best first
    "concept_ambiguous",  # true if several concepts fit equally, and the Doc does not settle it
)

if not Doc.has_extension("pu_score"):
    Doc.set_extension("pu_score", default=None)
for name in SPAN_ATTRIBUTES:
    if not Span.has_extension(name):
        Span.set_extension(name, default=None)
