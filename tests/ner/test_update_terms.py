import json
import random
import shutil
from pathlib import Path

import pytest
import spacy
import srsly

import spacy_pu
from spacy_pu import InputError, ModelReview
from spacy_pu.ner.review.decisions import Decisions
from spacy_pu.terms.read import read_terminology
from tests import toy

pytestmark = pytest.mark.filterwarnings("ignore::spacy_pu.InputWarning")


def obo(concepts):
    return "\n".join(
        f"[Term]\nid: X:{n}\n" + lines.replace("; ", "\n") + "\n" for n, lines in concepts.items()
    )


OLD = {
    1: "name: entity",
    2: "name: finding; is_a: X:1",
    3: "name: organ; is_a: X:1",
    4: "name: skin finding; is_a: X:2",
    10: "name: seizure; is_a: X:2",
    11: "name: convulsion; is_a: X:2",
    12: "name: dropsy; is_a: X:2",
    13: "name: mental retardation; is_a: X:2",
    14: "name: goitre; is_a: X:2",
    15: "name: eczema; is_a: X:4",
    16: "name: hepatitis; is_a: X:2",
    17: "name: tremor; is_a: X:2",
    18: "name: ataxia; is_a: X:3",
}
NEW = OLD | {
    2: "name: clinical finding; is_a: X:1",
    10: 'name: seizure; is_a: X:2; alt_id: X:11; synonym: "convulsion" EXACT []',
    11: "name: obsolete convulsion; is_obsolete: true; replaced_by: X:10",
    12: "name: obsolete dropsy; is_obsolete: true",
    13: "name: intellectual disability; is_a: X:2",
    14: "name: goitre; is_a: X:3",
    18: "name: ataxia; is_a: X:2",
    19: "name: shaking palsy; is_a: X:2; alt_id: X:17",
    20: "name: vitiligo; is_a: X:4",
}
del NEW[17]
TEXT = (
    "Seizures, a convulsion, dropsy, mental retardation, intellectual disability, goitre, eczema, "
    "hepatitis, tremor, ataxia, shaking palsy, vitiligo, the shakes, dropsical swelling, aspirin."
)


def build(folder, terms, texts=(TEXT,), **options):
    """A pipeline of the list alone, adapted as train adapts it."""
    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("distant_ruler")
    ruler.add_terms(terms, **options)
    ruler.adapt(texts)
    nlp.add_pipe("term_linker").add(ruler.matcher.terms)
    nlp.to_disk(folder)
    (folder / "sample.jsonl").write_text("".join(json.dumps({"text": t}) + "\n" for t in texts))
    return nlp


def hits(nlp, text=TEXT):
    doc = nlp(text)
    return [
        (
            s.text,
            s.label_,
            s.kb_id_,
            s._.concept_name,
            s._.concept_ancestors,
            s._.concept_candidates,
        )
        for s in (*doc.ents, *doc.spans.get("overlapping", ()))
    ]


def test_it_reports_the_changes_and_keeps_branches_labels_and_blocked_terms(write, tmp_path, cli):
    old, new = write("old.obo", obo(OLD)), write("new.obo", obo(NEW))
    kept = {"skip_branches": ["skin finding"], "block": write("block.txt", "hepatitis")}
    build(tmp_path / "model", old, branches=["F=finding"], **kept)
    update = spacy_pu.update_terms(tmp_path / "model", new, tmp_path / "next")
    assert [change[:2] for change in update.changes] == [
        *(("added", "X:19"), ("renamed", "X:13"), ("renamed", "X:2")),
        *(("merged", "X:11"), ("merged", "X:17"), ("withdrawn", "X:12")),
        *(("moved in", "X:18"), ("moved out", "X:14"), ("synonyms changed", "X:10")),
    ]
    found = hits(spacy.load(tmp_path / "next"))
    assert found == hits(build(tmp_path / "fresh", new, branches=["F=X:2"], **kept))
    assert [hit[2] for hit in found] == ["X:10", "X:10", "X:13", "X:18", "X:19"]
    result = cli("update-terms", tmp_path / "model", "--terms", new, "-o", tmp_path / "again")
    assert "Merged: 2 concept(s)" in result.out and "X:19 shaking palsy" in result.out


def test_files_that_are_not_replaced_stay_with_current_ids(write, tmp_path):
    rows = ["the shakes,X:17", "dropsical swelling,X:12"]
    drugs = write("d.obo", "[Term]\nid: D:1\nname: drug\n[Term]\nid: D:2\nname: aspirin\nis_a: D:1")
    others = [write("own.csv", "\n".join(["name,id", *rows])), drugs]
    build(tmp_path / "model", [write("old.obo", obo(OLD)), *others], branches=["F=X:2", "D=D:1"])
    nlp = spacy_pu.update_terms(
        tmp_path / "model", write("new.obo", obo(NEW)), tmp_path / "next"
    ).nlp
    found = {hit[0]: hit[1:5] for hit in hits(nlp)}
    assert found["the shakes"] == ("F", "X:19", "shaking palsy", ["X:2", "X:1"])
    assert found["aspirin"] == ("D", "D:2", "aspirin", ["D:1"])
    assert "dropsical swelling" not in found
    again = spacy_pu.update_terms(tmp_path / "next", write("new.obo", obo(NEW)), tmp_path / "third")
    assert not again.changes and hits(again.nlp) == hits(nlp)


@pytest.mark.parametrize("seed", range(8))
def test_after_random_changes_it_equals_a_fresh_pipeline(write, tmp_path, seed):
    rng, names = random.Random(seed), toy.names("DRUG")
    old = {n: f"name: {names[n]}; is_a: X:{rng.randrange(n)}" for n in range(3, 30)}
    old |= {0: "name: root", 1: "name: kept; is_a: X:0", 2: "name: other; is_a: X:0"}
    new = old | {n: f"name: {names[n]}; is_a: X:{rng.randrange(3)}" for n in range(30, 40)}
    for n in rng.sample(range(3, 30), 12):
        obsolete = f"name: {names[n]}; is_obsolete: true"
        moved = f"name: {names[n + 30]}; is_a: X:{rng.randrange(3)}"
        new[n] = rng.choice(
            [obsolete, f"{obsolete}; replaced_by: X:{rng.randrange(n + 1, 40)}", moved]
        )
    new |= {50: "name: zedmycin; is_a: X:1"}
    text, path = " , ".join(names), write("new.obo", obo(new))
    build(tmp_path / "model", f"L={write('old.obo', obo(old))}", [text], branches=["X:1"])
    found = hits(spacy_pu.update_terms(tmp_path / "model", path, tmp_path / "next").nlp, text)
    assert found == hits(build(tmp_path / "fresh", f"L={path}", [text], branches=["X:1"]), text)
    assert found and not any("obsolete" in new[int(hit[2][2:])] for hit in found)


def test_replacements_are_followed_to_the_end_and_a_split_is_not_guessed(write):
    obsolete = "name: gone; is_obsolete: true; replaced_by: X:"
    concepts = {1: "name: a", 2: "name: b", 3: f"{obsolete}4", 4: f"{obsolete}1"}
    concepts |= {5: f"{obsolete}1; replaced_by: X:2", 6: f"{obsolete}7", 7: f"{obsolete}6"}
    table = "id,name,Replaced by\nX:1,a,\nX:2,b,\nX:3,c,X:4\nX:4,d,X:1\nX:5,e,X:1|X:2"
    for path in (write("x.obo", obo(concepts)), write("x.csv", table)):
        terminology = read_terminology(path)
        assert terminology.hierarchy.current_ids == {"X:3": "X:1", "X:4": "X:1"}
        assert [term.text for term in terminology.terms] == ["a", "b"]


@pytest.mark.parametrize("has_corpus", [False, True])
def test_what_the_teacher_distrusted_stays_and_new_junk_is_distrusted(write, tmp_path, has_corpus):
    nlp = build(tmp_path / "model", f"F={write('old.obo', obo(OLD))}")
    nlp.get_pipe("distant_ruler").distrust({"F": {"eczema": "used unlike the other terms"}})
    nlp.to_disk(tmp_path / "model")
    new, corpus = (
        write("new.obo", obo(NEW | {21: "name: was"})),
        [write("c.txt", TEXT)] * has_corpus,
    )
    nlp = spacy_pu.update_terms(tmp_path / "model", new, tmp_path / "next", corpus=corpus).nlp
    assert [hit[0] for hit in hits(nlp, "It was eczema, and ataxia.")] == ["ataxia"]


def test_a_withdrawn_parent_is_no_ancestor(write, tmp_path):
    build(tmp_path / "model", write("old.obo", obo(OLD)))
    new = write("new.obo", obo(NEW | {18: "name: ataxia; is_a: X:2; is_a: X:12"}))
    nlp = spacy_pu.update_terms(tmp_path / "model", new, tmp_path / "next").nlp
    assert nlp("ataxia").ents[0]._.concept_ancestors == ["X:2", "X:1"]


def test_a_shared_pipeline_keeps_blocking_without_the_text(write, tmp_path):
    nlp = build(
        tmp_path / "model", write("secret.obo", obo(OLD)), block=write("b.txt", "hepatitis")
    )
    nlp.get_pipe("distant_ruler").hash_rejections()
    nlp.to_disk(tmp_path / "shared")
    saved = (tmp_path / "shared/distant_ruler/origin.json").read_text()
    assert "hepatitis" not in saved and "secret.obo" not in saved
    update = spacy_pu.update_terms(
        tmp_path / "shared", write("new.obo", obo(NEW)), tmp_path / "next"
    )
    assert {"hepatitis", "ataxia"} & {hit[0] for hit in hits(update.nlp)} == {"ataxia"}


def test_a_reviewed_pipeline_keeps_its_decisions_with_current_ids(model, files, write, tmp_path):
    header, *rows = files.terms.read_text().splitlines()
    header, rows = f"{header},id", [f"{row},ID{number}" for number, row in enumerate(rows)]
    old, own_model = write("old.csv", "\n".join([header, *rows])), tmp_path / "model"
    assert not spacy_pu.update_terms(model, old, own_model).decisions  # the terms gain their ids
    (merged, _, merged_id), (gone, _, gone_id), (_, _, target) = (r.split(",") for r in rows[:3])
    with ModelReview(own_model) as review:
        review.decide_term("alphamycin", "DRUG", "accept", id=merged_id)
        review.decide_term("betamycin", "DRUG", "accept", id=gone_id)
        review.decide_term("gammamycin", "DRUG", "reject")
        review.decide_term("deltamycin", "DRUG", "accept", id=target)
        review.judge(0, [(0, len(review.sample[0].text.split()[0]), "DRUG", merged_id)])
    before = (tmp_path / "model.decisions").read_bytes()
    lines = [f"{header},replaced by", f"{rows[0]},{target}", *rows[2:], "gammamycin,DRUG,NEW"]
    update = spacy_pu.update_terms(own_model, write("new.csv", "\n".join(lines)), tmp_path / "next")
    assert [(one.term, one.problem.split()[3].rstrip(",")) for one in update.unfit_decisions] == [
        ("alphamycin", "merged"),
        ("betamycin", "withdrawn"),
        ("gammamycin", "lists"),
    ]
    assert (tmp_path / "next/pu_ner/model").read_bytes() == (
        own_model / "pu_ner/model"
    ).read_bytes()
    assert (tmp_path / "model.decisions").read_bytes() == before
    with ModelReview(tmp_path / "next") as review:
        assert (review.path, len(review.terms()), review.count("check")) == (update.decisions, 4, 1)
    assert Decisions(update.decisions).checked()[0][0].id == target
    names = ["alphamycin", "betamycin", "gammamycin", "deltamycin", merged, gone]
    corpus = write("c.txt", "\n".join(f"The patient took {name} for a week ." for name in names))
    spacy_pu.tag(tmp_path / "next", corpus, tmp_path / "m.jsonl")
    output = (tmp_path / "m.jsonl").read_text()
    ids = [[s.get("id") for s in json.loads(line)["spans"]] for line in output.splitlines()]
    assert ids[:4] == [[target], [None], [], [target]]
    assert f'"{merged_id}"' not in output and f'"{gone_id}"' not in output
    with ModelReview(tmp_path / "next", decisions=tmp_path / "model.decisions") as review:
        assert [term.id for term in review.terms()] == [target, "", "", target]


def test_a_pipeline_of_an_earlier_format_is_updated(tmp_path, write):
    shutil.unpack_archive(Path(__file__).parents[1] / "compatibility/format_2.zip", tmp_path)
    first, *rest = srsly.read_jsonl(tmp_path / "cnn/distant_ruler/patterns.jsonl")
    rows = [f"{p['pattern']},{p.get('id', '')}" for p in rest if p["label"] == first["label"]]
    new = write("new.csv", "\n".join(["name,id", *rows, "newmycin,N1"]))
    update = spacy_pu.update_terms(tmp_path / "cnn", new, tmp_path / "next")
    assert update.counts == {"added": 1, "withdrawn": 1}
    old, new = (spacy.load(tmp_path / name).get_pipe("distant_ruler") for name in ("cnn", "next"))
    before, after = ({term[:3] for term in ruler.store.terms} for ruler in (old, new))
    assert after - before == {("newmycin", first["label"], "N1")}
    assert before - after == {(first["pattern"], first["label"], first["id"])}
    assert new.rejected == old.rejected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("birds.csv", "name,id\nrobin,B1", "no id or name in common"),
        ("new.obo", obo({n: NEW[n] for n in (1, 3, 14)}), "Name the branches of this release"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(write, tmp_path, name, content, message):
    build(tmp_path / "model", write("old.obo", obo(OLD)), branches=["F=X:2"])
    with pytest.raises(InputError, match=message):
        spacy_pu.update_terms(tmp_path / "model", write(name, content), tmp_path / "next")
    assert not (tmp_path / "next").exists()
