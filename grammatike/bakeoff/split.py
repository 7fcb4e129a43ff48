"""Which sentences are scored, and which may be trained on."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from pathlib import Path

import dspy
from pydantic import BaseModel

from grammatike.comparison import METRIC_VERSION
from grammatike.data.built_in import GOLD_EXAMPLES
from grammatike.data.gold_file import read_gold, write_gold
from grammatike.inputs import InputError, read_text
from grammatike.signature import SyntaxAnalysis
from grammatike.spelling import letters
from grammatike.treebank import convert_treebank

from .digest import digest

BUILT_IN = "built-in"
GOLD_FILE_LIMIT_MB = 50
SAMPLE_SEED = 1


class Fingerprint(BaseModel, frozen=True):
    """Rows can be compared only where all three agree."""

    held_out: str
    instructions: str
    metric: int


@dataclass(frozen=True)
class Split:
    held_out: list[dspy.Example]
    training: list[dspy.Example]
    id: str  # of the sentences alone, so that correcting an analysis keeps the results file
    name: str
    notes: list[str]

    @cached_property
    def gold_text(self) -> str:
        return write_gold(sorted(self.held_out, key=lambda example: example.slug))

    @cached_property
    def fingerprint(self) -> Fingerprint:
        instructions = digest(SyntaxAnalysis.instructions, 12)
        return Fingerprint(held_out=digest(self.gold_text, 12), instructions=instructions, metric=METRIC_VERSION)

    @cached_property
    def longest(self) -> dspy.Example:
        return max(self.held_out + self.training, key=lambda example: len(example.tokens))

    @property
    def answer_tokens(self) -> int:
        """A correct row takes under 64 tokens even where each byte of Greek is one; the rest is for the plan."""
        return 512 + 64 * len(self.longest.tokens)

    def default_out(self, usual: Path) -> Path:
        return (
            usual if self.id.startswith(BUILT_IN) else usual.with_stem(f"{usual.stem}_{len(self.held_out)}_{self.id}")
        )


def load_split(slugs: Sequence[str], path: Path | None, limit: int | None) -> Split:
    built_in = [example for example in GOLD_EXAMPLES if example.slug in slugs]
    training = [example for example in GOLD_EXAMPLES if example.slug not in slugs]
    if unknown := set(slugs) - {example.slug for example in built_in}:
        raise InputError(f"HELD_OUT_SLUGS names no gold example: {', '.join(sorted(unknown))}. Correct the list.")
    found, notes = _read(path) if path else (built_in, [])

    trained_on = set(map(_wording, training))
    unseen = [example for example in found if _wording(example) not in trained_on]
    examples = _first_of_each(unseen)
    for count, reason in (len(found) - len(unseen), "also in training"), (len(unseen) - len(examples), "repeated"):
        if count:
            notes.append(f"Left out {count} {reason}.")
    if not examples:
        raise InputError("\n".join([f"{path} has no sentence that can be scored. Give another --held-out.", *notes]))
    if limit and limit < len(examples):
        notes.append(f"Sampled {limit} of {len(examples)}, balanced by construction.")
        examples = _balanced_sample(examples, limit)

    wordings = sorted(map(_wording, examples))
    if wordings == sorted(map(_wording, built_in)):
        set_id = f"{BUILT_IN}-{digest(sorted(slugs), 8)}"
        return Split(examples, training, set_id, f"the {len(examples)} built-in sentences", notes)
    source = re.sub(r"[^\w .-]", "_", path.resolve().name) if path else "the built-in set"
    return Split(examples, training, digest(wordings, 8), f"{len(examples)} sentences of {source}", notes)


def _read(path: Path) -> tuple[list[dspy.Example], list[str]]:
    if not path.is_dir() and path.suffix.lower() != ".xml":
        return read_gold(read_text(path, GOLD_FILE_LIMIT_MB), str(path)), []
    conversion = convert_treebank(path)
    kept, rejected = len(conversion.examples), conversion.rejected
    summary = f"Kept {kept} of the treebank's {kept + rejected.total()} sentences.{' Rejected:' if rejected else ''}"
    return conversion.examples, [summary, *(f"{count:>7}  {reason}" for reason, count in rejected.most_common())]


def _wording(example: dspy.Example) -> str:
    return letters(example.passage)


def _first_of_each(examples: list[dspy.Example]) -> list[dspy.Example]:
    first_of_each: dict[str, dspy.Example] = {}
    for example in examples:
        first_of_each.setdefault(_wording(example), example)
    return list(first_of_each.values())


def _balanced_sample(examples: list[dspy.Example], size: int) -> list[dspy.Example]:
    """Takes from each construction in turn. The order comes from a hash, so a larger sample holds every smaller one."""
    by_construction = defaultdict(list)
    for example in sorted(examples, key=lambda example: digest([SAMPLE_SEED, _wording(example)])):
        by_construction[example.construction].append(example)
    in_turns = [example for turn in zip_longest(*by_construction.values()) for example in turn if example is not None]
    return in_turns[:size]
