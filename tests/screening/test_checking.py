"""The random sample's bound, against simulated readers and worked examples."""

import numpy
import pytest

from spacy_pu.screening.checking import UNREAD, Reading, Target, check, sample_size

TARGET = Target("biased-urn", 0.95, 0.95)


def read_to_the_stop(random, found, hidden, size):
    """A ranking that puts `found` relevant records first and `hidden` ones last of all."""
    relevant = numpy.isin(numpy.arange(size), [*range(found), *range(size - hidden, size)])
    times, keys, never = numpy.full(size, UNREAD), random.random(size), numpy.zeros(size, bool)
    is_sampled, clock = never.copy(), 0
    while True:
        is_read = times != UNREAD
        hits, last = relevant & is_read, times[relevant & is_read].max(initial=0)
        reading = Reading(
            times, is_read & ~is_sampled, is_sampled, hits, hits, never, never, keys, last
        )
        if (result := check(reading, TARGET)).has_passed:
            return result, (relevant & ~is_read).sum()
        rows = numpy.flatnonzero(~is_read)[:40]
        if result.is_due and len(result.sample_left):
            is_sampled[rows := result.sample_left] = True
        times[rows] = clock + numpy.arange(len(rows))
        clock += len(rows)


@pytest.mark.parametrize("hidden", [16, 17, 20])
def test_the_bound_holds_though_the_ranking_hides_records(hidden):
    random = numpy.random.default_rng(hidden)
    runs = [read_to_the_stop(random, 60, hidden, 600) for _ in range(100)]
    assert sum(missed > result.most_missed for result, missed in runs) <= 5
    assert all(r.history.found / (r.history.found + r.most_missed) >= 0.8 for r, _ in runs)


@pytest.mark.parametrize(("missed", "hits"), [(1, 0), (10, 0), (10, 2), (40, 1)])
def test_the_sample_is_large_enough_for_the_exact_likelihood_ratio(missed, hits):
    size = sample_size(2000, missed, 0.95, hits, 0)
    chances = missed / (2000 - numpy.arange(size))
    ratios = 0.15**hits * numpy.cumprod((1 - 0.15 * chances) / (1 - chances))
    assert 20 <= ratios[-1] < 22


def test_a_sample_that_is_half_read_asks_for_just_the_rest():
    whole = sample_size(1000, 10, 0.95, 0, 0)
    assert sample_size(900, 10, 0.95, 0, numpy.log(1000 / 900)) == whole - 100
