from spacy_pu.terms.branch_hits import hits_by_branch
from spacy_pu.terms.hierarchy import Hierarchy, parents_in_tree


def summary(hits, hierarchy):
    return [(b.depth, b.id, b.hits, b.concepts) for b in hits_by_branch(hits, hierarchy)]


def test_a_branch_with_nearly_all_hits_is_followed_by_its_own():
    parents = {"sign": ["root"], "mode": ["root"], "eye": ["sign"], "ear": ["sign"]}
    parents |= {"both": ["eye", "ear"], "mild": ["mode"]}
    hierarchy = Hierarchy(parents, {"lid": ["eye"]}, top_level=["mode", "sign"])
    hits = {("both", "Both"): 1, ("both", "both"): 2, ("lid", "LID"): 2, ("ear", "ear"): 1}
    hits |= {("mild", "mild"): 1, ("", "no id"): 50}
    assert summary(hits, hierarchy) == [
        (0, "sign", 6, 3),
        (1, "eye", 5, 2),
        (1, "ear", 4, 2),
        (0, "mode", 1, 1),
    ]
    assert hits_by_branch(hits, hierarchy)[0].terms == ["both", "LID", "ear"]
    assert summary(hits | {("mild", "mild"): 3}, hierarchy) == [
        (0, "sign", 6, 3),
        (0, "mode", 3, 1),
    ]


def test_a_letter_of_a_numbered_tree_has_branches_too():
    numbers = {"D1": ["C01"], "D2": ["C02"], "D3": ["C01.5"], "D4": ["F01"]}
    hierarchy = Hierarchy(parents_in_tree(numbers), tree_numbers=numbers, top_level=["C", "F"])
    hits = {("D3", "a"): 5, ("D2", "b"): 4, ("D4", "c"): 1}
    assert summary(hits, hierarchy) == [
        (0, "C", 9, 2),
        (1, "D1", 5, 1),
        (1, "D2", 4, 1),
        (0, "F", 1, 1),
    ]


def test_a_cycle_ends():
    hierarchy = Hierarchy({"a": ["b"], "b": ["a"]}, top_level=["a"])
    assert summary({("b", "x"): 1}, hierarchy) == [(0, "a", 1, 1), (1, "b", 1, 1)]
