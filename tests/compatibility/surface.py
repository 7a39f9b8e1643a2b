"""The public surface as lines of text, one for each thing that a program may rely on."""

import dataclasses
import inspect

import spacy
import typer

import spacy_pu
from spacy_pu import rankers, risks
from spacy_pu.cli import app
from spacy_pu.ner.new_terms import NewTerm
from spacy_pu.ner.review import check, pool, term_queue
from spacy_pu.ner.sharded import Counts
from spacy_pu.rankers.cutoff import Estimate
from spacy_pu.rankers.expansion import Expansion
from spacy_pu.records.ranking import RankedReference
from spacy_pu.records.reference import Reference
from spacy_pu.screening.expand import Ranking
from spacy_pu.screening.project import results
from spacy_pu.screening.simulate import Simulation
from spacy_pu.terms.audit import Audit, TermUse
from spacy_pu.terms.near_misses import NearMiss
from spacy_pu.terms.term import Term

RESULTS = [
    Audit,
    TermUse,
    Term,
    NearMiss,
    NewTerm,
    Counts,
    Ranking,
    RankedReference,
    Reference,
    Estimate,
    Expansion,
    risks.TokenBatch,
    Simulation,
    *(value for value in vars(results).values() if dataclasses.is_dataclass(value)),
    *(check.Check, check.Scores, check.Share, check.Difference),
    *(pool.Entity, pool.Passage, pool.Sentence, term_queue.TermQuestion, term_queue.Occurrence),
]
MEMBERS = {
    "distant_ruler": "add_patterns add_terms remove clear initialize adapt distrust "
    "labels ent_ids patterns conflicts distrusted",
    "term_linker": "add_patterns add_terms initialize candidates",
    "pu_ner": "add_label initialize labels label_data priors threshold",
    "doc_expander": "fit initialize labels",
}


def signature(name, function):
    yield name
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else position
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        if parameter.name not in ("self", "workers"):
            yield f"{name} {place} {parameter.name}{default}"


def surface():
    for name in spacy_pu.__all__:
        value = getattr(spacy_pu, name)
        yield from signature(name, value) if inspect.isfunction(value) else [name]
    for kind in (spacy_pu.Review, spacy_pu.ModelReview):
        yield from signature(kind.__name__, kind)
        for member in (member for member in vars(kind) if not member.startswith("_")):
            name, value = f"{kind.__name__}.{member}", getattr(kind, member)
            yield from signature(name, value) if callable(value) else [name]
    for result in RESULTS:
        is_dataclass = dataclasses.is_dataclass(result)
        for field in result.__dataclass_fields__ if is_dataclass else result._fields:
            yield f"{result.__name__}.{field}"
    yield from (f"Audit.{name}" for name in ("ordinary",) if hasattr(Audit, name))
    yield from (f"{m.__name__}.{name}" for m in (risks, rankers) for name in m.__all__)
    for method in (risks.Risk.__call__, rankers.Ranker.fit, rankers.Ranker.score):
        yield from signature(method.__qualname__, method)
    for command in typer.main.get_command(app).commands.values():
        for parameter in command.params:
            yield from (f"spacy-pu {command.name} {option}" for option in parameter.opts)
    nlp = spacy.blank("en")
    for factory, members in MEMBERS.items():
        pipe = type(nlp.add_pipe(factory))
        yield from (
            f"{factory} setting {key}" for key in nlp.get_factory_meta(factory).default_config
        )
        for member in members.split():
            name, value = f"{factory}.{member}", getattr(pipe, member)
            yield from signature(name, value) if callable(value) else [name]
    for kind in ("architectures", "readers", "batchers", "optimizers", "misc"):
        for name, function in sorted(getattr(spacy.registry, kind).get_all().items()):
            yield from signature(name, function) if name.startswith("spacy_pu.") else ()
