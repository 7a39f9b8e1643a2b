import random

import pytest

from spacy_pu.records.languages import in_other_language
from spacy_pu.records.references import read_references
from tests.screening.made_up import records
from tests.web.person import SAMPLE

SHORT = [record.abstract for record in read_references(SAMPLE / "records.csv")]
ENGLISH = [" ".join(random.Random(n).sample(SHORT, 4)) for n in range(100)]
_SENTENCES = [  # model-written
    "Der Verkehrslärm verändert den Gesang der Amseln. Männchen nahe der Autobahn sangen höher, "
    "und ihre Bruten waren kleiner als die im stillen Wald.",
    "Le bruit routier modifie le chant des merles, et les nichées y sont plus petites.",
    "交通噪声改变了乌鸫的鸣唱，靠近公路的雄鸟音调更高。",
]
OTHERS = [" ".join([text] * 4) for text in _SENTENCES]


def test_the_odd_ones_are_flagged_in_any_order():
    abstracts = [*ENGLISH, *OTHERS, ""]
    flagged = {
        text for text, flag in zip(abstracts, in_other_language(abstracts), strict=True) if flag
    }
    assert flagged == set(OTHERS)
    random.Random(0).shuffle(abstracts)
    assert [text in flagged for text in abstracts] == in_other_language(abstracts).tolist()


def test_english_is_the_odd_one_among_others():
    reversed_ = [" ".join(word[::-1] for word in text.split()) for text in ENGLISH]
    assert in_other_language([ENGLISH[0], *reversed_]).nonzero()[0].tolist() == [0]


def test_a_short_abstract_may_lack_the_common_words_by_chance():
    assert not in_other_language(SHORT).any()


@pytest.mark.parametrize("abstracts", [[], [""], OTHERS, [r["abstract"] for r in records(200, 20)]])
def test_with_no_main_language_nothing_is_flagged(abstracts):
    assert not in_other_language(abstracts).any()
