"""From runs and confirmations to each row's verdict, the choice and the next step. Nothing here reads or asks."""

from .costs import REAL_SENTENCE_WORDS, Cost, cost_of, sentence_cost
from .decide import Decision, Evidence, decide
from .lineup import BOTH_SUFFIX, Contender, gap_of, likely_price
from .policy import BOTH, Step
from .sequential import SequentialTest
from .standings import Board, Confirmed, Standing, words_to_correct
from .stats import GOOD, Difference
