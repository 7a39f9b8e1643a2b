"""A terminology's graph, and choosing its branches."""

import json
import random

import pytest
import spacy

import spacy_pu
from spacy_pu import InputError, InputWarning
from spacy_pu.options import Options
from spacy_pu.terms.formats.patterns import term_from_pattern, term_to_pattern
from spacy_pu.terms.hierarchy import Hierarchy, parents_in_tree
from spacy_pu.terms.read import read_terminology, read_terms
from tests.terms.samples import obo

pytestmark = pytest.mark.filterwarnings("error::spacy_pu.InputWarning")


BODY = obo(
    ("X:0", "all"),
    ("X:1", "organ", "is_a: X:0 ! all", "alt_id: X:91"),
    ("X:2", "brain", "is_a: X:1", 'synonym: "encephalon" EXACT []'),
    ("X:3", "pons", "is_a: X:0", "relationship: part_of X:2 ! brain"),
    ("X:4", "gland", "is_a: X:1"),
    ("X:5", "pineal body", "is_a: X:4", "relationship: part_of X:2"),
    ("X:6", "course", "is_a: X:0"),
    ("X:7", "acute", "is_a: X:6", 'synonym: "Gland" EXACT []'),
)
DESCRIPTORS = """\
D900001\tFevers\t
D900002\tMarsh Fever\tAgue, Bog|Fen Flu
D900003\tMoods\t
D900004\tGloom\tDumps; The
D900005\tSalts\t
D900006\tZorbium\t
D900007\tFemale\t
D900008\tDelirium\t
D900009\tNight Sweat\t
"""
TREE = [(1, "C01"), (2, "C01.100"), (3, "F03"), (4, "F03.200"), (5, "D01"), (6, "D01.300")]
TREE += [(6, "C01.400"), (8, "C01.500"), (8, "F03.500"), (9, "C01.500.1")]


@pytest.fixture
def body(write):
    return f"PART={write('body.obo', BODY)}"


@pytest.fixture
def mesh(write):
    names = dict(line.split("\t")[:2] for line in DESCRIPTORS.splitlines())
    rows = [f"D90000{n}\t{names[f'D90000{n}']}\t{number}" for n, number in TREE]
    tree = "\n".join(["mesh_id\tmesh_name\tmesh_tree_number", *rows, "D900010\tNewer\tC02"])
    return [write("descriptors.tsv", DESCRIPTORS), write("tree-numbers.tsv", tree)]


def read(sources, *branches, skip=()):
    return read_terminology(sources, Options(branches=branches, skip_branches=skip))


def labels(sources, *branches, skip=()):
    return {term.text: term.label for term in read(sources, *branches, skip=skip).terms}


def test_a_branch_holds_kinds_and_parts(body):
    assert [*labels(body, "X:2")] == ["brain", "encephalon", "pons", "pineal body"]
    hierarchy = read(body, "X:2").hierarchy
    assert hierarchy.ancestors("X:5") == ["X:4", "X:1", "X:0"]
    assert hierarchy.ancestors("X:5", parts=True) == ["X:4", "X:2", "X:1", "X:0"]
    assert hierarchy.name("X:4") == "gland"
    assert hierarchy.roots == ["X:0"]


def test_the_first_branch_gives_the_label(body):
    found = labels(body, "G=X:4", "X:2")
    assert (found["pineal body"], found["pons"]) == ("G", "PART")
    assert labels(body, "B=X:2", "G=X:4")["pineal body"] == "B"


def test_skipping_wins_unless_a_branch_lies_inside(body):
    assert [*labels(body, skip=["X:1", "X:7"])] == ["all", "course"]
    assert [*labels(body, "X:1", skip=["X:2"])] == ["organ", "gland"]
    assert [*labels(body, "X:1", "X:3", skip=["X:2"])] == ["organ", "pons", "gland"]


@pytest.mark.parametrize(
    "key", ["x:1", "X_1", " X:1 ", "http://purl.obolibrary.org/obo/X_1", "X:91", "Organ"]
)
def test_an_id_however_it_is_written(body, key):
    assert labels(body, f"O={key}") == labels(body, "O=X:1")


@pytest.mark.parametrize(
    ("branches", "skip", "message"),
    [
        (["brian"], [], r"No concept has the id or name 'brian'. The nearest are: X:2 \(brain\)"),
        (["Y:1"], [], "No concept has the id or name 'Y:1'"),
        ([], ["X:404"], "No concept has the id or name 'X:404'"),
        (["A="], [], "has no id"),
        (["X:2"], ["X:2"], "skipped whole"),
        ([], ["X:0"], "No terms are left"),
    ],
)
def test_bad_branches(body, branches, skip, message):
    with pytest.raises(InputError, match=message):
        read(body, *branches, skip=skip)


def test_a_flat_list_has_no_branches(write):
    with pytest.raises(InputError, match="no hierarchy.*--parent-column"):
        read(write("t.csv", "term,label,id\noak,TREE,T1"), "T1")


def test_left_out_names_are_negatives_unless_a_kept_concept_has_them(body):
    excluded = read(body, "X:1").excluded
    assert [(term.text, term.id) for term in excluded] == [
        ("all", "X:0"),
        ("course", "X:6"),
        ("acute", "X:7"),
    ]
    patterns = list(map(term_to_pattern, excluded))
    assert list(map(term_from_pattern, patterns)) == excluded
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([*patterns, {"label": "A", "pattern": "oak"}])
    assert [entity.text for entity in nlp("an acute oak").ents] == ["oak"]


def test_other_files_stay_beside_a_branch(body, write):
    marked = write("new.csv", "decision,term,label,id\nyes,sudden,PART,X:7")
    own = write("own.csv", "term,label,id\nnoggin,PART,X:2\nrun,PART,X:6")
    found = labels([body, write("DRUG.txt", "tea"), marked, own], "B=X:2")
    assert [found.get(name) for name in ("tea", "sudden", "noggin", "run")] == [
        *("DRUG", "PART", "B", None)
    ]
    other = write("y.obo", obo(("Y:1", "salt"), ("Y:2", "zorbium", "is_a: Y:1")))
    with pytest.warns(InputWarning, match="y.obo: No --branch is in this file"):
        assert labels([body, f"SALT={other}"], "X:2")["zorbium"] == "SALT"


def test_row_numbers_that_two_tables_share_are_not_one_concept(write):
    birds = write("b.csv", "id,name,label,parent\n1,bird,B,\n2,wren,B,1\n3,moth,B,")
    trees = write("t.csv", "id,name,label\n2,oak,T\n3,ash,T")
    assert labels([trees, birds], "X=1") == {"oak": "T", "ash": "T", "bird": "X", "wren": "X"}


@pytest.mark.parametrize("order", [1, -1])
def test_the_two_tables_of_mesh(mesh, order):
    terms = read(mesh[::order], "Chemical=D", "Disease=C", "Disease=F03").terms
    diseases = "Fevers/Marsh Fever/Ague, Bog/Fen Flu/Moods/Gloom/Dumps; The/Delirium/Night Sweat"
    expected = [(name, "Disease") for name in diseases.split("/")]
    expected += [("Newer", "Disease"), ("Salts", "Chemical"), ("Zorbium", "Chemical")]
    assert sorted(term[:2] for term in terms) == sorted(expected)
    whole = read([f"M={mesh[0]}", mesh[1]][::order])
    assert [term.label for term in whole.terms] == ["M"] * 13


@pytest.mark.parametrize("third", [("Ill", "Ill"), ("C01", "C02.1")])
def test_a_third_column_that_is_not_synonyms_is_not_guessed(write, third):
    path = write("t.tsv", "D900001\tFevers\t{}\nD900002\tAgue\t{}".format(*third))
    with pytest.raises(InputError, match="--term-column"):
        read(path)


def test_descriptors_as_a_spreadsheet_saves_them(write, mesh):
    rows = (";".join(f'"{cell}"' for cell in row.split("\t")) for row in DESCRIPTORS.splitlines())
    path = write("d.csv", ";\r\n".join(rows), "utf-8-sig")
    assert read([path, mesh[1]], "M=C")[:3] == read(mesh, "M=C")[:3]


def test_tree_numbers_decide_what_is_below(mesh):
    moods = {"Moods", "Gloom", "Dumps; The", "Delirium"}
    assert set(labels(mesh, "M=f03")) == set(labels(mesh, "M=MESH:D900003")) == moods
    assert set(labels(mesh, "M=F03.500")) == {"Delirium"}
    assert set(labels(mesh, "M=Delirium")) == {"Delirium", "Night Sweat"}
    assert "Zorbium" not in labels(mesh, "M=C", skip=["D01.300"])
    assert read(mesh, "M=C").hierarchy.ancestors("D900009") == ["D900008", "D900001"]


def test_top_level_branches(body, mesh):
    assert read(body).hierarchy.top_level == ["X:1", "X:3", "X:6"]
    assert read(body, "X:1").hierarchy.top_branches("X:5") == ["X:4", "X:2"]
    hierarchy = read([f"M={path}" for path in mesh]).hierarchy
    names = map(hierarchy.name, hierarchy.top_branches("D900006"))
    assert sorted(names) == ["Chemicals and Drugs", "Diseases"]
    assert read(mesh, "M=F03").hierarchy.top_level == ["D900004", "D900008"]


def test_the_graph_is_saved_as_json(body):
    hierarchy = read(body, "X:1").hierarchy
    assert Hierarchy.from_json(json.loads(json.dumps(hierarchy.to_json()))) == hierarchy


@pytest.mark.parametrize("seed", range(5))
def test_ancestors_and_descendants_agree_with_a_transitive_closure(seed):
    choose, ids = random.Random(seed), list("abcdefghij")
    parents = {one: choose.sample(ids, choose.randint(1, 2)) for one in ids[2:]}
    pairs = {(child, parent) for child in parents for parent in parents[child]}
    for _ in ids:
        pairs |= {(a, d) for a, b in pairs for c, d in pairs if b == c}
    hierarchy = Hierarchy(parents)
    for one in ids:
        below = sorted(a for a, b in pairs if b == one != a)
        assert sorted(hierarchy.ancestors(one)) == sorted(b for a, b in pairs if a == one != b)
        assert sorted(hierarchy.descendants(one)) == below
        assert hierarchy.descendant_count(one) == len(below)
        assert hierarchy.descendant_count(one, 2) == min(len(below), 2)


def test_an_outline_number_does_not_hold_a_longer_one():
    numbers = {"a": ["1"], "b": ["1.1"], "c": ["10"], "d": ["10.1.1"]}
    assert parents_in_tree(numbers) == {"b": ["a"], "d": ["c"]}
    assert Hierarchy(tree_numbers=numbers).under_tree_number("1") == ["a", "b"]


def test_a_deep_chain_that_closes_in_a_cycle(write):
    rows = (f"K{n},name {n},X,K{(n + 1) % 5000}" for n in range(5000))
    path = write("t.csv", "\n".join(["id,name,label,parent", *rows]))
    assert len(read_terms(path, branches="K7")) == len(read_terms(path)) == 5000


def test_a_config_chooses_branches_and_the_pipeline_keeps_the_graph(body, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("distant_ruler")
    settings = {"terms": body, "branches": ["B=X:2"], "skip_branches": ["X:4"]}
    nlp.config["initialize"]["components"]["distant_ruler"] = settings
    nlp.initialize()
    nlp.to_disk(tmp_path / "saved")
    loaded = spacy.load(tmp_path / "saved")
    assert [entity.text for entity in loaded("acute pons, pineal body").ents] == ["pons"]
    assert loaded.get_pipe("distant_ruler").hierarchy.ancestors("X:7") == ["X:6", "X:0"]


def test_the_commands_take_branches(cli, body, write, tmp_path):
    corpus, output = write("c.txt", "An acute lesion of the pons and pineal body."), tmp_path / "o"
    options = ["--branch", "B=brain", "--skip-branch", "X:4"]
    assert cli("label", corpus, "--terms", body, *options, "-o", f"{output}.jsonl").code == 0
    spans = json.loads(output.with_suffix(".jsonl").read_text())["spans"]
    assert [(span["label"], span["id"]) for span in spans] == [("B", "X:3")]
    assert cli("convert-terms", body, *options, "-o", f"{output}.csv").code == 0
    assert [term.text for term in read_terms(f"{output}.csv")] == ["brain", "encephalon", "pons"]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_converted_table_reads_back_to_the_same_terminology(mesh, write, tmp_path, suffix):
    more = obo(("X:8", "lobe", "is_a: X:1", 'synonym: "side piece" BROAD []', "xref: Z:a;b"))
    sources = [f"PART={write('body.obo', BODY + more[19:])}", *(f"M={path}" for path in mesh)]
    spacy_pu.convert_terms(sources, output := tmp_path / f"t{suffix}")
    assert read(output)[:3] == read(sources)[:3]
    assert read(output).hierarchy.xrefs == {"X:8": ["Z:a;b"]}


def ids(path, *branches):
    return [term.id for term in read(f"X={path}", *branches).terms]


BORROWED = [("NCBITaxon:1", "root"), ("BFO:15", "process"), ("BFO:1", "entity")]


def test_borrowed_classes_are_not_terms_unless_they_are_asked_for(write):
    path = write("a.obo", obo(("MARSH:1", "marsh fever", "is_a: BFO:15"), *BORROWED))
    with pytest.warns(
        InputWarning, match=r"3 class\(es\) it borrows from BFO, NCBITaxon.*--branch"
    ):
        terms, excluded, hierarchy, _ = read(f"X={path}")
    assert [term.text for term in terms] == ["marsh fever"]
    assert [term.text for term in excluded] == ["root", "process", "entity"]
    assert list(map(hierarchy.name, hierarchy.ancestors("MARSH:1"))) == ["process"]
    assert ids(path, "MARSH", "ncbitaxon") == ["MARSH:1", "NCBITaxon:1"]
    assert ids(path, "BFO:15") == ["MARSH:1", "BFO:15"]


@pytest.mark.parametrize(
    ("header", "stanzas", "kept"),
    [
        ("ontology: cl", [("CL:1", "a"), ("FEN:1", "b"), ("FEN:2", "c")], ["CL:1"]),
        (
            "ontology: fen/basic",
            [("FEN:1", "a"), ("BOG:1", "b", "is_a: FEN:1")],
            ["FEN:1", "BOG:1"],
        ),
        ("ontology: merged", [("FEN:1", "a"), ("BOG:1", "b")], ["FEN:1", "BOG:1"]),
        ("", [("GO:1", "a"), ("BFO:1", "b"), ("BFO:2", "c")], ["GO:1"]),
    ],
)
def test_which_ontology_a_file_is(write, header, stanzas, kept):
    with pytest.warns(InputWarning, match="2 ontologies"):
        assert ids(write("a.obo", obo(*stanzas, header=header))) == kept
