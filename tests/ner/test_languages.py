import random

import pytest

import spacy_pu
from tests import toy

# Model-written frames. The names are made up, and can be told by their last part.
GERMAN = ["Wir fahren z.B. nach {}.", "In {} regnet es.", "Es regnet heute.", "Wir fahren heute."]
CHINESE = ["我们明天去{}。", "{}今天下雨。", "我们今天在家。", "明天下雨。"]
CASES = {
    "de": (GERMAN, toy.names("CITY")),
    "zh": (CHINESE, [a + b + "市" for a in "东西南北长新上中大永" for b in "山河湖江安平宁阳海川"]),
}


@pytest.mark.parametrize("lang", CASES)
def test_a_language_with_spaces_and_one_without(lang, write, tmp_path):
    frames, names = CASES[lang]
    chance = random.Random(0)
    text = "\n".join(chance.choice(frames).format(chance.choice(names)) for _ in range(500))
    encoder = toy.save_encoder(tmp_path / "encoder", extra_pieces=sorted(set(text) - {"\n", " "}))
    names = chance.sample(names, len(names))
    listed = write("CITY.txt", "\n".join(names[::2]))
    nlp = spacy_pu.train(write("c.txt", text), listed, lang=lang, encoder=encoder)
    found = [[e.text for e in nlp(frames[0].format(name)).ents] == [name] for name in names[1::2]]
    assert nlp.lang == lang
    assert sum(found) > 0.7 * len(found)


def test_an_unknown_language(cli, files, tmp_path):
    arguments = [files.corpus, "--terms", files.terms, "-o", tmp_path / "o.jsonl"]
    assert (
        "cannot tokenise the language 'elvish'" in cli("label", *arguments, "--lang", "elvish").err
    )
