"""Random histories: PRISMA adds up, follows from the audit file, and claims no false stop."""

import csv
import io
import json
import random
import warnings
from collections import Counter, defaultdict
from contextlib import suppress
from zipfile import ZipFile

import pytest
from scipy.stats import hypergeom

from spacy_pu import InputError, Review
from tests.screening.made_up import MANY_CUES, TOPIC, records

POOL = records(200, 40, cues=MANY_CUES)
KEPT = {"include", "maybe"}


class Audit:
    """A reader of the archive that knows only its README."""

    def __init__(self, path):
        with ZipFile(path) as archive:
            self.texts = {
                name: archive.read(name).decode("utf-8-sig") for name in archive.namelist()
            }
        self.settings = {row["setting"]: row["value"] for row in self.table("settings")}
        self.publications = {row["publication"]: row for row in self.table("publications")}
        self.standing = defaultdict(list)
        for name in ("votes", "resolutions"):
            for row in (row for row in self.table(name) if row["stands"] == "true"):
                self.standing[name, row["stage"], row["publication"]].append(row)

    def table(self, name):
        return list(csv.DictReader(io.StringIO(self.texts[f"{name}.csv"])))

    def outcome(self, publication, stage="screening", needed=None):
        if stage == "screening" and self.publications[publication]["seed_position"]:
            return "include"
        votes = self.standing["votes", stage, publication]
        real = [vote for vote in votes if vote["choice"] != "not retrieved"]
        if not real:
            return "not retrieved" if votes else None
        rows = self.standing["resolutions", stage, publication] or real
        sides = {row["choice"] in KEPT or (stage == "full text" and row["reason"]) for row in rows}
        if len(sides) > 1 or len(real) < (needed or int(self.settings["votes"])):
            return "open"
        return "include" if sides == {True} else "exclude"

    def columns(self):
        identified, is_main, searched = Counter(), {}, set()
        for row in (row for row in self.table("records") if row["kind"] != "seeds"):
            searched.add(row["publication"])
            if row["is_current"] == "true":
                identified[side := row["kind"] in ("database", "register")] += 1
                is_main[row["publication"]] = is_main.get(row["publication"]) or side
        current = [p for p, row in self.publications.items() if not row["version"]]
        for publication in (p for p in current if p not in is_main and self.outcome(p)):
            is_main[publication] = publication in searched
            identified[publication in searched] += 1
        for side in (True, False):
            own = [p for p in current if is_main.get(p) is side]
            first = Counter(map(self.outcome, own))
            second = Counter(
                self.outcome(p, "full text") for p in own if self.outcome(p) == "include"
            )
            yield {
                "identified": identified[side],
                "duplicates": identified[side] - len(own),
                "not_screened": first[None],
                "excluded": first["exclude"],
                "awaiting": first["open"],
                "included": first["include"],
                "not_retrieved": second["not retrieved"],
                "not_assessed": second[None] + second["open"],
                "reports": second["include"],
            }

    def total(self):
        rows = [
            row
            for p, row in self.publications.items()
            if self.outcome(p) == self.outcome(p, "full text") == "include"
        ]
        return len({row["study"] or row["publication"] + "#" for row in rows}), len(rows)

    def check_the_stop(self):
        """Return whether a stop leaves records unread, and fail if the votes do not support it."""
        *_, stop = self.table("stops")
        assert stop["event"] == "stop"
        search_of = {}
        for row in (row for row in self.table("records") if row["search"] != "0"):
            search_of.setdefault(row["publication"], row["search"])
        unread = {row["publication"] for row in self.table("unread")}
        assert unread == {p for p in search_of if not self.outcome(p)}
        assert not any(self.publications[p]["must_read"] for p in unread)
        for publication in (p for p in search_of if not self.publications[p]["seed_position"]):
            votes = len(self.standing["votes", "screening", publication])
            assert votes == 0 or votes >= int(self.settings["votes"])
        for search in {search_of[p] for p in unread}:
            own, left = [p for p in search_of if search_of[p] == search], unread.copy()
            left.intersection_update(own)
            found = sum(self.outcome(p, needed=1) in ("include", "open") for p in own)
            missed = int(found / (float(self.settings["recall"]) - 0.15) + 1e-9) + 1 - found
            samples = defaultdict(list)
            for row in (row for row in self.table("sample") if row["search"] == search):
                samples[row["reader"]].append(row["publication"])
            lowest = min(float(self.publications[p]["sample_key"]) for p in left)
            assert any(self._rules_out(one, missed, len(left), lowest) for one in samples.values())
        return bool(unread)

    def _rules_out(self, sample, missed, unread, lowest):
        """Whether even a test of fixed size, which asks for less, would rule out so many misses."""
        hits = sum(self.outcome(p, needed=1) != "exclude" for p in sample)
        below = sum(float(self.publications[p]["sample_key"]) < lowest for p in sample)
        return missed > unread or hypergeom.cdf(hits, unread + below, missed + hits, below) < 0.05


def act(chance, team):
    """Do one thing that a team might, which may well be refused."""
    review = chance.choice(team)
    records_ = [record for one in review.search().records for record in one.record_ids]
    one, other = chance.sample(records_, 2)
    choice, reason = chance.choice(["include", "exclude", "exclude", "maybe"]), chance.choice("AB")
    conflicts, reports = review.conflicts(), review.reports()
    kind = chance.choice(["database", "register", "citation search", "other"])

    def read_on():
        for reader in team[: review.protocol().votes]:
            for _ in range(chance.choice([10, 400, 400])):
                if not reader.status().to_screen or not (record := reader.next(marks=False)):
                    break
                reader.decide(
                    record.id, "include" if TOPIC in record.reference.abstract else "exclude"
                )

    def assess():
        for report in reports[:12]:
            vote = chance.choice(["include", "include", "exclude", "not retrieved"])
            review.assess(report.record.id, vote, reason=chance.choice("AB"))

    def resolve_report():
        for conflict in review.conflicts(full_text=True)[:2]:
            review.resolve_report(
                conflict.record.id, chance.choice(["include", "exclude"]), reason=reason
            )

    def contradict():
        for record in team[0].search(show="exclude", limit=1).records:
            team[1].decide(record.id, "include")

    actions = [
        *[read_on] * 5,
        *(assess, assess, resolve_report, contradict),
        *(review.undo, review.undo_assessment, review.undo_duplicates),
        lambda: review.decide(one, choice, reason=reason),
        lambda: conflicts and review.resolve(chance.choice(conflicts).record.id, choice),
        lambda: review.judge_duplicates(one, other, same=True),
        lambda: [
            review.judge_duplicates(p.first.id, p.second.id, False)
            for p in review.merged_duplicates(0, 1)
        ],
        lambda: review.add(chance.sample(POOL, 6), kind=kind, is_update=chance.random() < 0.4),
        lambda: review.remove_source(review.sources()[-1].id) if review.sources()[2:] else None,
        lambda: review.set_seed(one, chance.random() < 0.7),
        lambda: reports and review.set_study(chance.choice(reports).record.id, reason),
        lambda: review.configure(votes=chance.choice([1, 1, 2]), recall=chance.choice([0.8, 0.9])),
    ]
    with suppress(InputError), warnings.catch_warnings(action="ignore"):
        chance.choice(actions)()


@pytest.mark.parametrize("seed", range(6))
def test_the_report_follows_from_the_audit_file(seed, tmp_path):
    chance, stops = random.Random(seed), Counter()
    with Review(None, reviewer="Ada", encoder=None, ranker="bm25", batch=50, seed=seed) as review:
        bare = [{"title": row["title"]} for row in POOL[150:155]]
        review.add(POOL[:30] + POOL[40:120] + bare)
        review.add_seeds(POOL[:2])
        review.configure(recall=0.9, share_work=bool(seed % 2))
        team = [review, review.as_reviewer("Bo")]
        for _ in range(30):
            act(chance, team)
            review.export_audit(path := tmp_path / "audit.zip", overwrite=True)
            audit, counts = Audit(path), review.prisma()
            for flow, expected in zip((counts, counts.other), audit.columns(), strict=True):
                assert {name: getattr(flow, name) for name in expected} == expected
                assert flow.identified == flow.duplicates + flow.not_screened + flow.screened
                assert flow.screened == flow.excluded + flow.awaiting + flow.included
                assert flow.included == flow.not_retrieved + flow.not_assessed + flow.assessed
                assert flow.assessed == sum(dict(flow.reports_excluded).values()) + flow.reports
                assert flow.excluded == sum(dict(flow.reasons).values())
                assert flow.identified == sum(dict(flow.sources).values())
            assert counts.total == audit.total()
            assert json.loads(audit.texts["prisma.json"])["stopped"] == counts.stopped
            is_claimed = "Screening was stopped" in audit.texts["methods.txt"]
            assert is_claimed == (counts.stopped and audit.check_the_stop())
            assert counts.stopped or not any(one.stopping().may_stop for one in team)
            stops[is_claimed] += 1
    assert stops[True] and stops[False]


def observed(review):
    records_ = [(r.record_ids, r.is_seed, r.decision) for r in review.search().records]
    return records_, review.prisma(), review.protocol(), review.stopping()


@pytest.mark.filterwarnings("ignore::spacy_pu.InputWarning")
@pytest.mark.parametrize("seed", [7, 18, 24])
def test_a_preview_and_an_undone_merge_leave_two_copies_as_they_were(seed, tmp_path):
    chance, options = random.Random(seed), {"encoder": None, "ranker": "bm25", "batch": 50}
    with Review(tmp_path / "a.review", reviewer="Ada", **options) as ada:
        ada.add(POOL[:20] + POOL[40:70] + POOL[:4])
        ada.add_seeds(POOL[:2])
        ada.configure(recall=0.8)
        ada.backup(tmp_path / "b.review")
        with Review(tmp_path / "b.review", reviewer="Bo", **options) as bo:
            for _ in range(24):
                one, other = chance.sample([ada, bo], 2)
                act(chance, [one, one])
                if chance.random() >= 0.35:
                    continue
                before, preview = observed(one), one.preview_merge(other.path)
                assert observed(one) == before
                assert one.merge(other.path) == sum(preview.votes.values())
                assert not one.preview_merge(other.path).votes
                if observed(one) != before and chance.random() < 0.4:
                    one.undo_merge()
                    assert observed(one) == before
                with Review(one.path, reviewer=one.reviewer, **options) as reopened:
                    assert observed(reopened) == observed(one)
