import random

from spacy_pu.models.backends import batch_by_length
from spacy_pu.models.pieces import plan_windows


def test_windows_keep_every_word_once_and_fit():
    chance = random.Random(0)
    for _ in range(500):
        sizes = chance.choices([0, 0, 1, 1, 2, 12], k=chance.randint(0, 60))
        windows = list(plan_windows(sizes, limit=20, context=4))
        assert [word for window in windows for word in window.kept] == list(range(len(sizes)))
        for seen, kept in windows:
            assert set(kept) <= set(seen)
            assert sum(sizes[word] for word in seen) <= 20


def test_batches_hold_every_row_once_within_the_budget():
    lengths = random.Random(0).choices(range(1, 100), k=300)
    batches = list(batch_by_length(lengths, 256))
    assert sorted(index for batch in batches for index in batch) == list(range(300))
    assert all(len(batch) * max(lengths[i] for i in batch) <= 256 for batch in batches)
