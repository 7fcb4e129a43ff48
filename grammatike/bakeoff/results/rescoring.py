"""Stored replies, scored by today's gold, reader and metric."""

from functools import cached_property

import dspy

from grammatike.bakeoff.digest import digest
from grammatike.bakeoff.split import Source
from grammatike.spelling import letters
from grammatike.tokenizer import tokenize

from .records import FORMAT_VERSION, RunRecord
from .scores import gold_text, score_reply, scorer_version
from .store import Store


class Rescorer:
    def __init__(self, store: Store, source: Source) -> None:
        self._store, self._source = store, source
        self._by_passage = {example.passage: example for example in reversed(source.examples)}  # the first wins
        self._digests: dict[tuple[str, ...], str] = {}

    def records(self) -> list[RunRecord]:
        """Call it under the store's lock."""
        return list(map(self.rescore, self._store.scored_records()))

    def restore(self) -> None:
        """Keep for merging each record whose row is missing, or differs from today's figures."""
        with self._store.locked():
            table = self._store.results()
            for record in self.records():
                row = table.find(record.key)
                if not (row and row["model"] in (record.model, "") and row.shows(record.row())):
                    self._store.keep(record)

    def gold_of(self, record: RunRecord) -> list[dspy.Example] | None:
        """Today's gold for each sentence of the record, or failing that the latest stored. None if one is lost."""
        passages = [result.passage for result in record.examples]
        if not all(passages):  # format 1 has only slugs
            as_scored = {example.slug: example.passage for example in self._store.gold(record.fingerprint.held_out)}
            passages = [as_scored.get(result.slug, "") for result in record.examples]
        gold = [self._by_passage.get(passage) or self._by_tokens.get(_tokens(passage)) for passage in passages]
        return None if any(example is None for example in gold) else gold

    @cached_property
    def _by_tokens(self) -> dict[tuple[str, ...], dspy.Example]:
        return {
            _tokens(example.passage): example for example in [*self._store.all_gold(), *self._source.examples[::-1]]
        }

    def rescore(self, record: RunRecord) -> RunRecord:
        """The work is done once for each change, and kept beside the record."""
        gold = self.gold_of(record)
        if gold is None:
            return record
        sentences = tuple(example.passage for example in gold)
        if sentences not in self._digests:
            self._digests[sentences] = self._store.keep_gold(gold_text(gold))
        today = record.fingerprint.model_copy(update={"held_out": self._digests[sentences], "scorer": scorer_version()})
        if record.fingerprint == today:
            return record
        kept = self._store.rescored(record)
        if kept and (kept.fingerprint, kept.finished_at) == (today, record.finished_at):
            return kept
        results, teachers = (
            [score_reply(example, result.reply) for example, result in zip(gold, side, strict=False)]
            for side in (record.examples, record.teacher_examples)
        )
        rescored = record.model_copy(update={"examples": results, "teacher_examples": teachers})
        rescored.format_version, rescored.fingerprint = FORMAT_VERSION, today
        self._store.keep_rescored(rescored)
        return rescored


def read_only_records(store: Store) -> list[RunRecord]:
    """As they were last scored, for a command that is not to write."""
    return [
        kept if (kept := store.rescored(record)) and kept.finished_at == record.finished_at else record
        for record in store.scored_records()
    ]


def _tokens(passage: str) -> tuple[str, ...]:
    """A reply fits any passage with these tokens, whatever their accents."""
    return tuple(letters(token.text) for token in tokenize(passage))


def sentences_of(record: RunRecord) -> str:
    """The same for records that answered the same sentences."""
    return digest(
        sorted(result.passage or f"{result.slug} {record.fingerprint.held_out}" for result in record.examples)
    )
