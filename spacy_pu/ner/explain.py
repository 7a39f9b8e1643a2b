"""explain: why a pipeline tags what it does in a text, and why not the rest."""

from collections.abc import Iterator
from dataclasses import dataclass

from spacy.language import Language
from spacy.tokens import Doc, Span

from spacy_pu.errors import InputError
from spacy_pu.io.files import PathLike
from spacy_pu.ner.document import Document
from spacy_pu.ner.formats.corpus import within_limit
from spacy_pu.ner.pipelines import load_pipeline
from spacy_pu.pipeline.distant_ruler import DistantRuler
from spacy_pu.pipeline.entities import OVERLAPPING_KEY, UNLINKED_KEY
from spacy_pu.pipeline.mention_context import MentionContext
from spacy_pu.pipeline.proposals import Place, place_of
from spacy_pu.pipeline.term_linker import TermLinker
from spacy_pu.terms.explanations import MissFinder, matching_rule
from spacy_pu.terms.finder import Found
from spacy_pu.terms.linking.document import Link
from spacy_pu.terms.term import Term

MAX_CHARACTERS = 100_000
_CANDIDATES_SHOWN = 5


@dataclass
class RankedConcept:
    """A concept that a mention may name, its probability, and its closest name's similarity."""

    id: str
    name: str
    score: float
    similarity: float


@dataclass
class ExplainedMention:
    """A mention, with the `rule` that found it and the reason for its id or for having none.

    term: the listed name that it matches or extends, if any.
    candidates: the best first. Without an id, the first is the best guess.
    context: the cue of each flag that it has.
    """

    start: int
    end: int
    text: str
    label: str
    is_overlapping: bool
    source: str
    score: float | None
    term: str
    rule: str
    id: str
    name: str
    id_reason: str
    candidates: list[RankedConcept]
    context: dict[str, str]


@dataclass
class ExplainedMiss:
    """Text that is no hit of a term close to it, and why. A withheld prediction has no term."""

    start: int
    end: int
    text: str
    term: str
    label: str
    id: str
    reason: str


@dataclass
class Explanation:
    """The mentions of a text and its misses, each in order. Printing it gives them as prose."""

    text: str
    mentions: list[ExplainedMention]
    misses: list[ExplainedMiss]

    def __str__(self) -> str:
        lines = ["Tagged:" if self.mentions else "Nothing is tagged."]
        for one in self.mentions:
            kind = f"{one.label}{', overlapping' * one.is_overlapping}"
            lines += [
                f"  {one.text!r} at {one.start}-{one.end}: {kind} {one.id} {one.name}".rstrip()
            ]
            lines += [f"    {line}" for line in (one.rule, one.id_reason) if line]
            lines += [f"      {c.score:.2f}  {c.id} {c.name}" for c in one.candidates]
            lines += [f"    Marked {flag} by {cue!r}." for flag, cue in one.context.items()]
        lines += ["", "Not hits:"] if self.misses else []
        for miss in self.misses:
            term = " ".join(
                filter(None, (miss.term and f"the term {miss.term!r}", miss.label, miss.id))
            )
            lines += [f"  {miss.text!r} at {miss.start}-{miss.end}: {term}", f"    {miss.reason}"]
        return "\n".join(lines)


def explain(model: PathLike | Language, text: str) -> Explanation:
    """Tag a text as `tag` does, and give the reasons for its mentions, its ids and its misses."""
    if len(text) > MAX_CHARACTERS:
        cause = f"This text is over the limit of {MAX_CHARACTERS:,} characters."
        raise InputError(cause, "Give the passage that you wonder about.")
    list(within_limit([Document(text)]))
    return _Explainer(load_pipeline(model), text).explanation()


class _Explainer:
    def __init__(self, nlp: Language, text: str) -> None:
        self._text, self._links = text, dict[Place, tuple[TermLinker, Link]]()
        rulers = (pipe for _, pipe in nlp.pipeline if isinstance(pipe, DistantRuler))
        self._found: list[tuple[DistantRuler, Found]] = [(one, one.find(text)) for one in rulers]
        self._doc = self._run(nlp)

    def _run(self, nlp: Language) -> Doc:
        doc = nlp.make_doc(self._text)
        for _, pipe in nlp.pipeline:
            if isinstance(pipe, TermLinker):
                self._links |= {place_of(span): (pipe, link) for span, link in pipe.link(doc)}
            else:
                doc = pipe(doc)
        if not any(isinstance(pipe, MentionContext) for _, pipe in nlp.components):
            doc = MentionContext(nlp, "mention_context", built_in=True)(doc)
        return doc

    def explanation(self) -> Explanation:
        doc = self._doc
        mentions = [self._mention(span, is_overlapping=False) for span in doc.ents]
        mentions += [
            self._mention(s, is_overlapping=True) for s in doc.spans.get(OVERLAPPING_KEY, ())
        ]
        mentions.sort(key=lambda one: (one.start, -one.end))
        return Explanation(self._text, mentions, sorted(self._misses(), key=lambda one: one.start))

    def _mention(self, span: Span, *, is_overlapping: bool) -> ExplainedMention:
        (term, rule), (reason, candidates) = self._rule(span), self._concept(span)
        return ExplainedMention(
            *(span.start_char, span.end_char, span.text, span.label_, is_overlapping),
            *(span._.pu_source or "model", span._.pu_score, term, rule),
            *(span.id_ or span.kb_id_, span._.concept_name or "", reason, candidates),
            dict(span._.context_cues or {}),
        )

    def _rule(self, span: Span) -> tuple[str, str]:
        """The term behind a mention, if any, and how it was found."""
        start, end, label = place_of(span)
        inside = [
            (ruler, found, hit, term)
            for ruler, found in self._found
            for hit in (*found.hits, *found.overlapping)
            for term in hit.terms
            if term.label == label and start <= hit.start and hit.end <= end
        ]
        source, score = span._.pu_source, span._.pu_score
        scored = "" if score is None else f", with a score of {score:.2f}"
        if not inside:
            if source == "abbreviation":
                return (
                    "",
                    "It is a short form that the text defines, of a name that the model found.",
                )
            return "", f"The model found it{scored}. It is no hit of the list."
        ruler, found, hit, term = max(inside, key=lambda one: one[2].end - one[2].start)
        described = _described(term, ruler)
        if hit[:2] != (start, end):
            return term.text, f"The model extended a hit of {described}{scored}."
        if hit.is_ambiguous:
            return term.text, f"It matches {described}. The model chose among its labels{scored}."
        if hit[:2] in found.abbreviated:
            return (
                term.text,
                f"It is a short form, which the text or the corpus ties to {described}.",
            )
        return (
            term.text,
            f"It matches {described}, {matching_rule(term, span.text, ruler.matcher)}.",
        )

    def _concept(self, span: Span) -> tuple[str, list[RankedConcept]]:
        """Why a mention has its id or none, and its candidates."""
        if place_of(span) not in self._links:
            return "", []
        linker, link = self._links[place_of(span)]
        names = {concept: name for concept, name, _ in span._.concept_candidates or ()}
        ranked = [
            RankedConcept(
                one.id, names.get(one.id) or "", round(one.score, 4), round(one.similarity, 4)
            )
            for one in link.candidates[:_CANDIDATES_SHOWN]
        ]
        if not ranked:
            return "It has no id: no concept has a name like it, or you chose none.", []
        score, bar = ranked[0].score, linker.bar
        if len(link.best) > 1:
            return (
                "It has no id: several concepts fit equally, and the text does not choose.",
                ranked,
            )
        if not link.best and score < bar:
            return (
                f"It has no id: the best guess scores {score:.2f}, and the bar is {bar:.2f}.",
                ranked,
            )
        if not link.best:
            return "It has no id: its words do not safely name the best guess.", ranked
        if ranked[0].similarity == 1:
            return (
                f"Its id is that of a listed or accepted name, with a score of {score:.2f}.",
                ranked,
            )
        return f"Its id is the nearest concept's, with a score of {score:.2f}.", ranked

    def _misses(self) -> Iterator[ExplainedMiss]:
        text = self._text
        for ruler, found in self._found:
            finder = MissFinder(ruler.store, ruler.hierarchy, ruler.origin)
            for start, end, term, reason in finder.misses(text, found):
                yield ExplainedMiss(start, end, text[start:end], *term[:3], reason)
        for span in self._doc.spans.get(UNLINKED_KEY, ()):
            reason = (
                "The model found it, but it gets no safe id, and the terminology seems nearly "
                "complete. A --threshold below 0.5 tags it."
            )
            yield ExplainedMiss(
                span.start_char, span.end_char, span.text, "", span.label_, "", reason
            )


def _described(term: Term, ruler: DistantRuler) -> str:
    if term in ruler.store.reviewed:
        return f"the term {term.text!r}, which a review accepted"
    kind = f"{term.kind} synonym" if term.kind else "term"
    return f"the {kind} {term.text!r}" + ", which is marked yes" * term.confirmed
