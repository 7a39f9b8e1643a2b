"""The attributes that the components set, registered on import so that workers have them too."""

from spacy.tokens import Span

if not Span.has_extension("pu_score"):
    Span.set_extension("pu_score", default=None)
