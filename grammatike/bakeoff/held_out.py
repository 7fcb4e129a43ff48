"""Which sentences are scored, and which may be trained on."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Any

from ..comparison import METRIC_VERSION
from ..gold import GOLD_EXAMPLES
from ..gold_file import read_gold, write_gold
from ..inputs import InputError, read_text
from ..signature import SyntaxAnalysis
from ..spelling import letters
from .digest import digest
from .records import Fingerprint

BUILT_IN = "built-in"
GOLD_FILE_LIMIT_MB = 50
SAMPLE_SEED = 1


@dataclass(frozen=True)
class HeldOut:
    examples: list[Any]
    training: list[Any]
    id: str  # of the sentences alone, so that mending an analysis keeps the results file
    name: str
    notes: list[str]

    @cached_property
    def gold_text(self) -> str:
        return write_gold(sorted(self.examples, key=lambda example: example.slug))

    @cached_property
    def fingerprint(self) -> Fingerprint:
        instructions = digest(SyntaxAnalysis.instructions, 12)
        return Fingerprint(held_out=digest(self.gold_text, 12), instructions=instructions, metric=METRIC_VERSION)

    @cached_property
    def longest(self) -> Any:
        return max(self.examples + self.training, key=lambda example: len(example.tokens))

    @property
    def answer_tokens(self) -> int:
        """A correct row takes under 64 tokens even where each byte of Greek is one; the rest is for the plan."""
        return 512 + 64 * len(self.longest.tokens)

    def default_out(self, usual: Path) -> Path:
        return (
            usual if self.id.startswith(BUILT_IN) else usual.with_stem(f"{usual.stem}_{len(self.examples)}_{self.id}")
        )


def load_held_out(slugs: Sequence[str], path: Path | None, limit: int | None) -> HeldOut:
    built_in = [example for example in GOLD_EXAMPLES if example.slug in slugs]
    training = [example for example in GOLD_EXAMPLES if example.slug not in slugs]
    if unknown := set(slugs) - {example.slug for example in built_in}:
        raise InputError(f"HELD_OUT_SLUGS names no gold example: {', '.join(sorted(unknown))}. Correct the list.")
    found, notes = _read(path) if path else (built_in, [])

    trained_on = set(map(_wording, training))
    unseen = [example for example in found if _wording(example) not in trained_on]
    examples = list({_wording(example): example for example in reversed(unseen)}.values())[::-1]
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
        return HeldOut(examples, training, set_id, f"the {len(examples)} built-in sentences", notes)
    source = re.sub(r"[^\w .-]", "_", path.resolve().name) if path else "the built-in set"
    return HeldOut(examples, training, digest(wordings, 8), f"{len(examples)} sentences of {source}", notes)


def _read(path: Path) -> tuple[list[Any], list[str]]:
    if not path.is_dir() and path.suffix.lower() != ".xml":
        return read_gold(read_text(path, GOLD_FILE_LIMIT_MB), str(path)), []
    from ..treebank import convert_treebank

    conversion = convert_treebank(path)
    kept, rejected = len(conversion.examples), conversion.rejected
    summary = f"Kept {kept} of the treebank's {kept + rejected.total()} sentences.{' Rejected:' if rejected else ''}"
    return conversion.examples, [summary, *(f"{count:>7}  {reason}" for reason, count in rejected.most_common())]


def _wording(example: Any) -> str:
    return letters(example.passage)


def _balanced_sample(examples: list[Any], size: int) -> list[Any]:
    """Takes from each construction in turn. The order comes from a hash, so a larger sample holds every smaller one."""
    by_construction = defaultdict(list)
    for example in sorted(examples, key=lambda example: digest([SAMPLE_SEED, _wording(example)])):
        by_construction[example.construction].append(example)
    return [example for turn in zip_longest(*by_construction.values()) for example in turn if example is not None][
        :size
    ]
