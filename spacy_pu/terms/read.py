"""Reading term lists of every kind, from one file or many."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, replace
from pathlib import Path
from typing import get_args

from spacy_pu.errors import InputError, InputWarning, warn
from spacy_pu.io import limits
from spacy_pu.io.files import PathLike, Paths, as_paths, files_with_suffixes
from spacy_pu.io.tables import column_key
from spacy_pu.options import COLUMNS, DEFAULTS, Options, Synonyms
from spacy_pu.terms.facts import Facts
from spacy_pu.terms.formats.columns import TermColumns
from spacy_pu.terms.formats.concepts import EDGE_RELATIONS, Fact, Selection
from spacy_pu.terms.formats.detect import FORMS, has_own_reader, open_source, read_source
from spacy_pu.terms.formats.headers import table_with_known_header, table_with_named_columns
from spacy_pu.terms.formats.lists import is_bar_dictionary, separator_of
from spacy_pu.terms.origin import BLOCKED
from spacy_pu.terms.rejections import unblocked
from spacy_pu.terms.term import Term
from spacy_pu.terms.terminology import Terminology, TermList, assemble

__all__ = ["TermColumns", "read_terminology", "read_terms", "term_files"]

# The kinds of file that given columns can be meant for, the likeliest first.
_UNKNOWN_TABLE, _KNOWN_TABLE, _PLAIN_LIST, _REVIEWED_TABLE = range(4)


def term_files(sources: Paths) -> list[Path]:
    """The paths of the sources, without any LABEL= before them."""
    return [path for _, path in map(_label_and_path, as_paths(sources))]


def read_terms(
    sources: Paths,
    block: PathLike | None = None,
    columns: TermColumns | None = None,
    *,
    branches: Sequence[str] | None = None,
    skip_branches: Sequence[str] | None = None,
    synonyms: Synonyms = "safe",
    lang: str | None = None,
    encoding: str | None = None,
) -> list[Term]:
    """Read term lists, without the terms in the file `block`, in any of their variants.

    The first term with an id is that concept's preferred name. `lang` chooses among the
    languages of an OWL or SKOS file.
    """
    given = dict(zip(COLUMNS, astuple(columns or TermColumns()), strict=True))
    given |= {"branches": branches, "skip_branches": skip_branches, "synonyms": synonyms}
    options = Options(block=block, encoding=encoding, **given)
    return read_terminology(sources, options, Selection(lang)).terms


def read_terminology(
    sources: Paths, options: Options = DEFAULTS, wanted: Selection | None = None
) -> Terminology:
    """Read term lists as one terminology. One written as LABEL=PATH gives its terms that label."""
    wanted = wanted or Selection()
    lists, facts = read_lists(labelled_files(sources), options, wanted)
    terminology = assemble(lists, facts, options, wanted.lang or options.lang)
    _warn_of_similar_labels({term.label for term in terminology.terms})
    blocked = read_block(options, wanted.lang)
    rest = with_blocked(terminology, blocked, wanted.lang or "xx")
    if not rest.terms:
        remedy = "List only the terms to leave out."
        raise InputError("Every term is blocked.", remedy, Path(options.block or ""))
    if blocked and rest.terms == terminology.terms:
        warn("None of these is in the term list, so nothing is blocked.", Path(options.block or ""))
    return rest


def labelled_files(sources: Paths) -> list[tuple[str, Path]]:
    """Each file of the sources, with the label that LABEL=PATH gives it, or ""."""
    return [
        (label, path)
        for label, source in map(_label_and_path, as_paths(sources))
        for path in (files_with_suffixes(source, [".txt"], FORMS) if source.is_dir() else [source])
    ]


def read_lists(
    files: list[tuple[str, Path]], options: Options, wanted: Selection
) -> tuple[list[TermList], Facts]:
    """Read each file's terms, and what they all say of their concepts."""
    if options.synonyms not in get_args(Synonyms):
        cause = f"There is no choice of synonyms {options.synonyms!r}."
        raise InputError(cause, "Give exact, safe or all.")
    columns = TermColumns(*options.select(*COLUMNS).values())
    columns_of = _assign_columns([path for _, path in files], columns, options.encoding)
    facts, lists = Facts(), []
    for label, path in files:
        source, given = open_source(path, options.encoding), columns_of.get(path, TermColumns())
        lists.append(term_list := TermList(path, label=label))
        for line, item in read_source(source, label, wanted, given):
            if isinstance(item, Fact):
                if len(item.value) > limits.MAX_TERM_CHARACTERS:
                    raise limits.over_limit(item.relation, limits.MAX_TERM_CHARACTERS, path, line)
                facts.add(item)
                term_list.has_edges |= item.relation in EDGE_RELATIONS
                if item.relation == "ontology":
                    term_list.ontology = item.value
            elif isinstance(item, Counter):
                term_list.left_out += item
            elif len(item.text) > limits.MAX_TERM_CHARACTERS:
                raise limits.over_limit("term", limits.MAX_TERM_CHARACTERS, path, line)
            elif label and not item.excluded and not (wanted.umls_types and item.label):
                term_list.terms.append(Term(item.text, label, *item[2:]))
            else:
                term_list.terms.append(item)
        if not term_list.terms:
            remedy = f"{FORMS} In a table with decisions, only marked rows count."
            lost = "".join(f" Left out {n} {what}." for what, n in term_list.left_out.items())
            raise InputError(f"There are no terms here.{lost}", remedy, path)
    return lists, facts


def read_block(options: Options, lang: str | None) -> list[Term]:
    """Read the terms that the option `block` names."""
    if options.block is None:
        return []
    source = open_source(Path(options.block), options.encoding)
    listed = (item for _, item in read_source(source, "", Selection(lang), TermColumns()))
    return [term for term in listed if isinstance(term, Term)]


def with_blocked(terminology: Terminology, blocked: list[Term], lang: str) -> Terminology:
    """Return a terminology without the blocked terms, which its origin then records."""
    if not blocked:
        return terminology
    kept, origin = unblocked(terminology.terms, blocked, lang), terminology.origin
    dropped = [(term, BLOCKED) for term in sorted(set(terminology.terms).difference(kept))]
    origin = replace(origin, blocked=blocked, unused=[*origin.unused, *dropped])
    return terminology._replace(terms=kept, origin=origin)


def _assign_columns(
    paths: list[Path], columns: TermColumns, encoding: str | None
) -> dict[Path, TermColumns]:
    """Give the columns to the files that they are meant for, so that the others read as ever."""
    if not columns.given:
        return {}
    kinds, named = {}, []
    with warnings.catch_warnings(action="ignore", category=InputWarning):  # reading repeats them
        for path in paths:
            if has_own_reader(source := open_source(path, encoding)):
                continue
            if table := table_with_known_header(source):
                has_decisions = table.column(["decision"]) is not None
                kinds[path] = _REVIEWED_TABLE if has_decisions else _KNOWN_TABLE
            elif isinstance(source, Path):
                kinds[path] = _UNKNOWN_TABLE
            else:
                is_list = is_bar_dictionary(source) or not separator_of(source)
                kinds[path] = _PLAIN_LIST if is_list else _UNKNOWN_TABLE
            if kinds[path] != _REVIEWED_TABLE and table_with_named_columns(source, columns):
                named.append(path)
    if not kinds:
        warn("No term file is a table, so the columns that were given are not used.")
    likeliest = _UNKNOWN_TABLE if named else min(kinds.values(), default=None)
    return {path: columns for path, kind in kinds.items() if kind == likeliest or path in named}


def _warn_of_similar_labels(labels: set[str]) -> None:
    spellings: dict[str, str] = {}
    for label in sorted(labels):
        if (other := spellings.setdefault(column_key(label), label)) != label:
            warn(f"{other!r} and {label!r} are taken as two labels. Respell one if they are not.")


def _label_and_path(source: Path) -> tuple[str, Path]:
    match = re.fullmatch(r"([^=/\\]+)=(.+)", str(source))
    return (match[1], Path(match[2])) if match and not source.exists() else ("", source)
