import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from grammatike.bakeoff.decision.sequential import SequentialTest
from grammatike.bakeoff.decision.stats import Difference, compare, mean_interval

from .simulation import MODELS, rates, sequential_rates

score = st.integers(0, 1000).map(lambda value: value / 1000)


@given(st.lists(score, min_size=6, max_size=30))
def test_intervals_agree_with_scipy(scores):
    assume(len(set(scores)) > 1)
    low = stats.ttest_1samp([*scores, 0], 0).confidence_interval().low
    high = stats.ttest_1samp([*scores, 1], 0).confidence_interval().high
    assert mean_interval(scores) == pytest.approx((max(0, low), min(1, high)), abs=1e-4)


@given(st.lists(st.tuples(score, score), min_size=6, max_size=30), st.floats(0.3, 1))
def test_ranking_agrees_with_scipys_paired_test(pairs, scale):
    first, second = [a for a, _ in pairs], [b * scale for _, b in pairs]
    assume(len({round(a - b, 6) for a, b in zip(first, second, strict=True)}) > 1)
    p = stats.ttest_rel(first, second).pvalue
    assume(abs(p - 0.05) > 1e-3)
    assert (compare(first, second).verdict != "open") == (p < 0.05)


def test_verdicts():
    hard_and_easy = [0.2, 0.9] * 5
    assert compare([score + 0.05 for score in hard_and_easy], hard_and_easy).verdict == "ahead", (
        "pairing sees through the spread"
    )
    assert compare([0.7, 0.8] * 5, [1] * 10, margin=0.05) == Difference("behind", pytest.approx(-0.25))
    assert compare([1] * 10, [1] * 10, margin=0.05) == Difference("open", 0)
    assert compare([0.98] * 300, [1] * 300, margin=0.05).verdict == "as good"
    assert compare([0.5] * 10, [0.5] * 10) == Difference("open", 0)
    assert (compare([0] * 5, [1] * 5).verdict, mean_interval([1] * 5)) == ("open", None)


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_at_ten_sentences_intervals_cover_and_verdicts_seldom_err(model):
    coverage, called_different, called_as_good = rates(model, size=10, trials=1000)
    assert coverage >= 0.95
    assert called_different <= 0.07
    assert called_as_good <= 0.035


def test_a_model_that_wins_nine_sentences_of_ten_is_ahead():
    assert compare([0.9] * 9 + [0.78], [0.8] * 10, margin=0.05).verdict == "ahead"


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_a_sequential_verdict_seldom_errs_wherever_it_stops(model):
    assert max(sequential_rates(model, trials=200, limit=150)) <= 0.07  # 5%, and the noise of so few trials


@given(st.lists(st.floats(-1, 1), min_size=1, max_size=60), st.floats(0, 1))
def test_a_sequential_verdict_needs_four_sentences_and_has_an_interval(differences, margin):
    test = SequentialTest(margin, differences)
    low, high = test.interval()
    assert -1 <= low <= high <= 1
    assert {"ahead": low >= 0, "as good": low >= -margin, "behind": high <= -margin, "open": True}[test.verdict]
    assert test.verdict == "open" or len(differences) >= 4 or margin > 0.1
