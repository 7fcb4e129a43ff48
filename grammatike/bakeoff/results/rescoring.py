"""Stored replies, scored by today's gold, reader and metric."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import dspy

from grammatike import InputError, tokenize
from grammatike.spelling import letters

from ..split import Source, is_treebank, read_source
from .records import FORMAT_VERSION, RunRecord
from .scores import score_reply, scorer_version
from .store import Store, write_record


class Rescorer:
    def __init__(self, store: Store, source: Source) -> None:
        self._store, self._source = store, source
        self._by_passage = {example.passage: example for example in reversed(source.examples)}  # the first wins
        self._digests: dict[tuple[str, ...], str] = {}

    def records(self) -> list[RunRecord]:
        """Call it under the store's lock."""
        return list(map(self.rescore, self._store.scored_records()))

    def restore(self) -> None:
        """Keep for merging each record, and each confirmation, whose row is missing or differs from today's figures."""
        with self._store.locked():
            table = self._store.results()
            for record in self.records():
                row = table.find(record.key)
                if not (row and row["model"] in (record.model, "") and row.shows(record.row())):
                    self._store.keep(record)
        for record in confirmed_records(self._store.confirmed):
            self._store.confirmed.keep_if_new(record)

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
        return {_tokens(it.passage): it for it in [*self._store.all_gold(), *self._source.examples[::-1]]}

    def rescore(self, record: RunRecord) -> RunRecord:
        """The work is done once for each change, and kept beside the record."""
        gold = self.gold_of(record)
        if gold is None:
            return record
        sentences = tuple(example.passage for example in gold)
        if sentences not in self._digests:
            self._digests[sentences] = self._store.keep_gold(gold)
        today = record.fingerprint.model_copy(update={"held_out": self._digests[sentences], "scorer": scorer_version()})
        if record.fingerprint == today:
            return record
        if (kept := self._store.as_last_scored(record)).fingerprint == today:
            return kept
        rescored = record.model_copy(update={"format_version": FORMAT_VERSION, "fingerprint": today})
        rescored.examples = list(map(score_reply, gold, (result.reply for result in record.examples), strict=True))
        rescored.teacher_examples = [
            score_reply(example, result.reply) for example, result in zip(gold, record.teacher_examples, strict=False)
        ]
        write_record(self._store.record_path(record.key, "rescored"), rescored)
        return rescored


def _tokens(passage: str) -> tuple[str, ...]:
    """A reply fits any passage with these tokens, whatever their accents."""
    return tuple(letters(token.text) for token in tokenize(passage))


def confirmed_records(confirmed: Store) -> Iterator[RunRecord]:
    """A gold file is read again, for any corrections. A treebank is not: converting it is slow, and --confirm does."""
    rescorers: dict[Path, Rescorer] = {}
    for record in confirmed.scored_records():
        path = Path(record.confirmed_on or "")
        is_gold_file = path.is_file() and not is_treebank(path)
        if is_gold_file or record.fingerprint.scorer != scorer_version():
            if path not in rescorers:
                source = Source(path, [])
                with suppress(InputError):  # while a file is half corrected and will not open, the stored copy serves
                    source = read_source(path) if is_gold_file else source
                rescorers[path] = Rescorer(confirmed, source)
            with confirmed.locked():
                record = rescorers[path].rescore(record)
        yield record
