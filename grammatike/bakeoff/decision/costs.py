"""What sentences of another length would cost, estimated from a run's tokens, times and prices."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from ..models import Price, mean_tokens
from ..results import ExampleResult, Run

REAL_SENTENCE_WORDS = 19  # the mean of Gorman's Attic prose, without punctuation
_PROMPT_TOKENS_A_WORD = 16  # each word stands in the passage and in the list of tokens
_USUAL_RATIOS = Price(input=1, output=4, cache_read=0.1, cache_write=1.25, source="")


class Cost(NamedTuple):
    """Of one request. None is unknown."""

    dollars: float | None = None
    seconds: float | None = None

    def times(self, requests: float) -> Cost:
        return Cost(self.dollars and self.dollars * requests, self.seconds and self.seconds * requests)


def cost_of(results: Sequence[ExampleResult], price: Price | None, words: float | None = None) -> Cost:
    """For a sentence of so many words. A reply's length and time grow in step with them."""
    recorded = fmean([result.words for result in results] or [0])
    if not recorded:
        return Cost()
    replies = [result.reply for result in results]
    scale = (words or recorded) / recorded
    seconds = fmean(reply.seconds for reply in replies) * scale
    reported = [reply.cost for reply in replies if reply.cost]
    if not (counts := mean_tokens(replies)):
        return Cost(fmean(reported) * scale if reported else None, seconds)
    prompt = counts.prompt + _PROMPT_TOKENS_A_WORD * recorded * (scale - 1)
    scaled = counts._replace(prompt=prompt, output=counts.output * scale)
    if counts.cache_read:  # over many sentences, writing the cache is next to nothing
        scaled = scaled._replace(cache_read=counts.cache_read + counts.cache_write, cache_write=0)
    if reported:  # what was really charged, scaled as the price would scale it
        rates = price or _USUAL_RATIOS
        return Cost(fmean(reported) * rates.of(scaled) / (rates.of(counts) or 1), seconds)
    return Cost(price.of(scaled) if price else None, seconds)


def sentence_cost(run: Run, words: float | None = REAL_SENTENCE_WORDS) -> Cost:
    cost = cost_of(run.examples, run.serving.price, words)
    return Cost(0, cost.seconds) if cost.dollars is None and run.is_local else cost
