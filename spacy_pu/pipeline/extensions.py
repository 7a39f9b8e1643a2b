"""The attributes that the components set, registered on import so that workers have them too."""

from spacy.tokens import Doc, Span

for container in (Doc, Span):
    if not container.has_extension("pu_score"):
        container.set_extension("pu_score", default=None)
