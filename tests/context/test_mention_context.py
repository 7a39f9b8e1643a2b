import re
from pathlib import Path

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_pu import InputError
from spacy_pu.context.rules import FLAGS
from spacy_pu.pipeline.docs import split_tokens_at

LINES = Path(__file__).with_name("sentences.txt").read_text(encoding="utf-8").splitlines()[2:]
LETTERS = dict(zip("NUHCF", FLAGS, strict=True))
MENTION = re.compile(r"\[([^|\]]+)\|?(\w*)\]")


def pipeline(lang="en", **config):
    nlp = spacy.blank(lang)
    nlp.add_pipe("mention_context", config=config)
    return nlp


@pytest.fixture(scope="module")
def nlp():
    return pipeline()


def marked(nlp, line):
    """Run the component on a line's mentions, with no NER."""
    parts = MENTION.split(line.replace("\\n", "\n"))
    text, places = parts[0], []
    for mention, after in zip(parts[1::3], parts[3::3], strict=True):
        places.append((len(text), len(text) + len(mention)))
        text += mention + after
    doc = split_tokens_at(nlp.make_doc(text), (at for place in places for at in place))
    doc.ents = [doc.char_span(*place, "X") for place in places]
    return nlp(doc)


def flags(span):
    return "".join(letter for letter, flag in LETTERS.items() if span._.get(f"is_{flag}"))


def check(nlp, line):
    assert [(entity.text, flags(entity)) for entity in marked(nlp, line).ents] == MENTION.findall(
        line
    )


@pytest.mark.parametrize("line", LINES)
def test_worked_sentences(nlp, line):
    check(nlp, line)
    if "\\n" in line:
        check(nlp, line.replace("\\n", "\r\n"))


def test_each_flag_has_its_cue_as_written(nlp):
    doc = marked(nlp, "Family history: Negative for [gout].\n\n[Fever].")
    assert [entity._.context_cues for entity in doc.ents] == [
        {"family": "Family history", "historical": "Family history", "negated": "Negative for"},
        None,
    ]


def test_overlapping_mentions_are_marked_and_a_cue_in_a_name_stays_in_it():
    nlp = spacy.blank("en")
    names = ["breast cancer", "ovarian cancer", "migraine without aura", "aura", "nausea"]
    nlp.add_pipe("distant_ruler").add_patterns([{"label": "X", "pattern": n} for n in names])
    nlp.add_pipe("mention_context")
    doc = nlp("No breast or ovarian cancer. She has migraine without aura and nausea.")
    assert {span.text: flags(span) for span in (*doc.ents, *doc.spans["overlapping"])} == {
        "breast or ovarian cancer": "N",
        "ovarian cancer": "N",
        "migraine without aura": "",
        "aura": "N",
        "nausea": "",
    }


def test_a_cue_that_the_terminology_lists_is_still_a_cue(nlp):
    check(nlp, "A [family history] of [gout|HF].")


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        ("Abnormal palate morphology", "model", "N"),
        ("Abnormal palate morphology", "list", ""),
        ("Normal palate", "model", ""),
        (None, "model", ""),
    ],
)
def test_normal_inside_a_mention_negates_only_another_concept(nlp, name, source, expected):
    doc = nlp.make_doc("Normal palate")
    doc.ents = [doc.char_span(0, 13, "X")]
    doc.ents[0]._.concept_name, doc.ents[0]._.pu_source = name, source
    assert flags(nlp(doc).ents[0]) == expected


def test_it_follows_the_stock_ruler_and_keeps_the_flags_of_others():
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "X", "pattern": "gout"}])
    context = nlp.add_pipe("mention_context")
    doc = nlp("No gout.")
    doc.ents[0]._.is_uncertain = True
    assert flags(context(doc).ents[0]) == "NU"
    context.add_rules([{"cue": "no", "scope": "ignore"}])
    assert flags(context(doc).ents[0]) == "U"


GERMAN = "cue,flag,scope\nkein|keine,negated,forward\naber,,stop\nFamilienanamnese,family,heading\n"


@pytest.mark.parametrize(
    "table",
    [
        GERMAN,
        "Regeln\n\n" + GERMAN.replace(",", ";").upper(),
        GERMAN.replace("cue,flag,scope", "literal,category,direction")
        .replace("negated", "NEGATED_EXISTENCE")
        .replace("stop", "TERMINATE"),
    ],
)
def test_a_users_rules_serve_another_language_and_are_saved(tmp_path, table):
    (tmp_path / "rules.csv").write_text(table, encoding="utf-8")
    nlp = pipeline("de")
    check(nlp, "Kein [Fieber]. No [Husten].")
    nlp.get_pipe("mention_context").add_rules(tmp_path / "rules.csv")
    nlp.to_disk(tmp_path / "saved")
    for one in (nlp, spacy.load(tmp_path / "saved"), pipeline("de").from_bytes(nlp.to_bytes())):
        check(one, "Kein [Fieber|N], aber [Husten].\nFamilienanamnese: [Gicht|F]")


def test_rules_serve_a_script_without_spaces():
    nlp = pipeline("zh")
    nlp.get_pipe("mention_context").add_rules([{"cue": "否认", "flag": "negated"}])
    check(nlp, "否认[发热|N]。有[咳嗽]。")


def test_the_built_in_rules_can_be_left_out():
    nlp = pipeline(built_in=False)
    nlp.get_pipe("mention_context").add_rules([{"cue": "sans", "flag": "is_negated"}])
    check(nlp, "No [gout]. Sans [gout|N].")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("cue,flag\nno,negated\nnie,verneint\n", "line 3: There is no flag 'verneint'"),
        ("cue,flag,scope\nno,negated,sideways\n", "line 2: There is no scope 'sideways'"),
        ("cue,flag\nno,\n", "line 2: The cue 'no' has no flag"),
        ("cue,flag\n,negated\n", "line 2: This rule has no cue"),
        ("word,kind\nno,negated\n", "no columns named cue and flag"),
        ("cue,flag\n", "no rules"),
        ("cue,flag\nno <thing>,negated\n", "<thing> is not defined"),
        ("cue,flag\n" + "a|b|c|d " * 40 + ",negated\n", "over 100,000 phrases"),
    ],
)
def test_bad_rules_are_refused_and_change_nothing(tmp_path, nlp, table, message):
    (tmp_path / "rules.csv").write_text(table)
    with pytest.raises(InputError, match=message):
        nlp.get_pipe("mention_context").add_rules(tmp_path / "rules.csv")
    assert nlp.get_pipe("mention_context").rules == []


WORDS = ["no", "[gout]", "[no]", "normal", "and", "mother", "is", "family", "history", "\n\n"]
WORDS += ",.:\n-()?éİ"


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(WORDS), max_size=14).map(" ".join))
def test_a_paragraph_does_not_depend_on_the_next(nlp, line):
    alone = list(map(flags, marked(nlp, f"{line} x.").ents))
    both = marked(nlp, f"{line} x.\n\nExam: no [fever]. [Cough].")
    assert list(map(flags, both.ents)) == [*alone, "N", ""]
