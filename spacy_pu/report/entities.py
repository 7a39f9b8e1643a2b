"""displaCy passages in which hits of the list and finds of the model look different."""

from collections.abc import Iterable

from markupsafe import Markup, escape
from spacy import displacy

_MOST_CHARACTERS = 600
_COLOURS = {"list": "#dfe4ea", "model": "#ffd37a", "ambiguous": "#f6c1c1"}


def render_entities(text: str, spans: Iterable[tuple[int, int, str, str]]) -> Markup:
    """Each span is a start, an end, a label and its origin: "list", "model" or "ambiguous"."""
    spans = sorted(spans)
    focus = next((span for span in spans if span[3] == "model"), spans[0])[0]
    first = max(0, focus - _MOST_CHARACTERS // 2) if len(text) > _MOST_CHARACTERS else 0
    shown = text[first : first + _MOST_CHARACTERS].replace("\n", " ")
    entities, colours = [], {}
    for start, end, label, origin in spans:
        name = str(escape(f"{label} · {origin}"))  # displaCy escapes the text, but not the labels
        colours[name] = _COLOURS[origin]
        if first <= start and end <= first + len(shown):
            entities.append({"start": start - first, "end": end - first, "label": name})
    passage = {"text": shown, "ents": entities}
    options = {"colors": colours}
    return Markup(displacy.render(passage, "ent", manual=True, jupyter=False, options=options))
