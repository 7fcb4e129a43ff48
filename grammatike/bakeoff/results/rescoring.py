"""Stored replies, scored by today's gold, reader and metric."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

import dspy

from grammatike import InputError, tokenize
from grammatike.data.gold_file import read_gold, write_gold
from grammatike.spelling import letters

from ..experiment import Metric
from ..split import is_treebank, read_source
from .confirmations import Confirmation, Pair
from .folder import ResultsFolder, write_run
from .runs import FORMAT_VERSION, Run
from .scores import score_stored_reply, scorer_version


class Gold:
    """Examples by their sentence. Of two with one sentence, the first counts."""

    def __init__(self, examples: Sequence[dspy.Example]) -> None:
        self._by_passage = {example.passage: example for example in reversed(examples)}

    def find(self, passage: str) -> dspy.Example | None:
        if passage in self._by_passage or not self._by_passage:
            return self._by_passage.get(passage)
        return self._by_tokens.get(_tokens(passage))

    @cached_property
    def _by_tokens(self) -> dict[tuple[str, ...], dspy.Example]:
        return {_tokens(passage): example for passage, example in self._by_passage.items()}


def _tokens(passage: str) -> tuple[str, ...]:
    """A reply fits any passage with these tokens, whatever their accents."""
    return tuple(letters(token.text) for token in tokenize(passage))


class Rescorer:
    """Unless it is a dry run, the work is done once for each change, and kept. Then call it under the folder's lock."""

    def __init__(self, folder: ResultsFolder, todays_gold: Sequence[dspy.Example], is_dry_run: bool = False) -> None:
        self._folder = folder
        self._metric = folder.experiment.metric
        self._today = Gold(todays_gold)
        self._is_dry_run = is_dry_run
        self._digests: dict[tuple[int, ...], str] = {}
        self._gold_file = cache(_gold_file)

    def runs(self) -> list[Run]:
        return list(map(self._rescored, self._folder.scored_runs()))

    def gold_of(self, run: Run) -> list[dspy.Example]:
        """Today's for each of its sentences, or else that by which it was last scored. Empty if one is lost."""
        gold = [self._today.find(result.passage) for result in run.examples]
        if any(example is None for example in gold):
            kept = {example.slug: example for example in self._folder.gold(run.fingerprint.held_out)}
            if any(result.slug not in kept for result in run.examples):
                return []
            gold = [self._today.find(kept[result.slug].passage) or kept[result.slug] for result in run.examples]
        return gold

    def _rescored(self, run: Run) -> Run:
        if not (gold := self.gold_of(run)):
            return run
        sentences = tuple(map(id, gold))
        if sentences not in self._digests:
            self._digests[sentences] = self._folder.keep_gold(gold, self._is_dry_run)
        today = {"held_out": self._digests[sentences], "scorer": scorer_version(self._metric)}
        fingerprint = run.fingerprint.model_copy(update=today)
        if fingerprint == run.fingerprint:
            return run
        results = [
            score_stored_reply(it, result.reply, self._metric) for it, result in zip(gold, run.examples, strict=True)
        ]
        run = run.model_copy(update={"format_version": FORMAT_VERSION, "fingerprint": fingerprint, "examples": results})
        if not self._is_dry_run:
            write_run(self._folder.record_path(run.key), run)
        return run

    def confirmations(self) -> list[Confirmation]:
        found = []
        for stored in self._folder.ledger.confirmations():
            confirmation = rescored(stored, self._gold_file(self._folder.locate(stored.source)), self._metric)
            if confirmation is not stored and not self._is_dry_run:
                self._folder.ledger.keep_confirmation(confirmation)
            found.append(confirmation)
        return found


def _gold_file(path: Path | None) -> Gold:
    """A treebank's corrections wait for the next --confirm, which reads it anyway."""
    with suppress(InputError):  # while a file is half corrected and will not open, the kept gold serves
        if path and not is_treebank(path):
            return Gold(read_source(path).examples)
    return Gold([])


def rescored(confirmation: Confirmation, gold: Gold, metric: Metric) -> Confirmation:
    """The same one, if nothing has changed."""
    has_todays_scorer = confirmation.scorer == scorer_version(metric)

    def up_to_date(pair: Pair) -> Pair:
        example = gold.find(pair.ours.passage)
        text = pair.gold if example is None else write_gold([example])
        if has_todays_scorer and text == pair.gold:
            return pair
        example = example or gold_of_pair(pair)
        ours, teachers = (score_stored_reply(example, result.reply, metric) for result in (pair.ours, pair.teachers))
        return Pair(gold=text, ours=ours, teachers=teachers)

    pairs = list(map(up_to_date, confirmation.pairs))
    if all(new is old for new, old in zip(pairs, confirmation.pairs, strict=True)):
        return confirmation
    return confirmation.model_copy(update={"pairs": pairs, "scorer": scorer_version(metric)})


def gold_of_pair(pair: Pair) -> dspy.Example:
    return read_gold(pair.gold, "a confirmation", check=False)[0]
