"""Which sentences are scored, and which may be trained on."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest
from pathlib import Path

import dspy

from grammatike import GOLD_EXAMPLES, InputError
from grammatike.data.gold_file import labelling_of, read_gold
from grammatike.inputs import read_text
from grammatike.spelling import letters
from grammatike.treebank.cache import converted

from .digest import digest

BUILT_IN = "built-in"
GOLD_FILE_LIMIT_MB = 50
TOKENS_A_ROW = 64  # ample for a correct row, even where each byte of Greek is a token
SAMPLE_SEED = 1
FEWEST_FOR_TRAINING = 3


@dataclass(frozen=True)
class Source:
    """The built-in set, a gold file or a treebank."""

    path: Path | None
    examples: list[dspy.Example]
    notes: list[str] = field(default_factory=list)
    labelling: str = ""

    @property
    def name(self) -> str:
        name = re.sub(r"[^\w .-]", "_", self.path.resolve().name) if self.path else "the built-in set"
        return f"{name} ({self.labelling})" if self.labelling else name


@dataclass(frozen=True)
class Split:
    held_out: list[dspy.Example]
    id: str  # of the sentences alone, so that correcting an analysis keeps the results file
    name: str
    source: Source
    training: list[dspy.Example]  # in an order of which every beginning is spread over the constructions
    training_name: str
    training_path: Path | None
    notes: list[str]

    @cached_property
    def longest(self) -> dspy.Example:
        return max(self.held_out + self.training, key=lambda example: len(example.tokens))

    @property
    def answer_tokens(self) -> int:
        return answer_tokens(len(self.longest.tokens))

    def default_out(self, usual: Path) -> Path:
        own = usual.with_stem(f"{usual.stem}_{len(self.held_out)}_{self.id}")
        return usual if self.id.startswith(BUILT_IN) else own


def answer_tokens(sentence_tokens: int) -> int:
    """With room for the plan."""
    return 512 + TOKENS_A_ROW * sentence_tokens


def is_treebank(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in (".xml", ".conllu")


def read_source(path: Path | None) -> Source:
    if path is None:
        return Source(None, GOLD_EXAMPLES)
    if not is_treebank(path):
        text = read_text(path, GOLD_FILE_LIMIT_MB)
        return Source(path, read_gold(text, str(path)), labelling=labelling_of(text))
    conversion = converted(path)
    kept = len(conversion.examples)
    notes = [f"Kept {kept} of the treebank's {kept + conversion.rejected.total()} sentences."]
    if not kept:
        notes += [f"{count:>7}  {why}" for why, count in conversion.rejected.most_common()]
    return Source(path, conversion.examples, notes + [f"Skipped: {message}" for message in conversion.skipped])


def load_split(slugs: Sequence[str], path: Path | None, limit: int | None, training_path: Path | None = None) -> Split:
    built_in = [example for example in GOLD_EXAMPLES if example.slug in slugs]
    training = [example for example in GOLD_EXAMPLES if example.slug not in slugs]
    if unknown := set(slugs) - {example.slug for example in built_in}:
        raise InputError(f"HELD_OUT_SLUGS names no gold example: {', '.join(sorted(unknown))}. Correct the list.")
    source = read_source(path)
    notes = list(source.notes)
    # Whatever this run trains on, other rows of its results file may have trained on the built-in sentences.
    held_out = leave_out(source.examples if path else built_in, training, "also in training", notes)
    if not held_out:
        raise InputError("\n".join([f"{path} has no sentence that can be scored. Give another --held-out.", *notes]))
    if limit and limit < len(held_out):
        notes.append(f"Sampled {limit} of {len(held_out)}, balanced by construction.")
        held_out = spread(held_out)[:limit]

    training_name = f"the {len(training)} built-in sentences"
    if training_path:
        lessons = source if training_path == path else read_source(training_path)
        notes += lessons.notes if lessons is not source else []
        training = leave_out(lessons.examples, held_out, "of the training sentences, as also held out", notes)
        training_name = f"{len(training)} sentences of {lessons.name}"
        if len(training) < FEWEST_FOR_TRAINING:
            remedy = "\n".join([f"Give at least {FEWEST_FOR_TRAINING} that are not held out.", *notes])
            raise InputError(f"{training_path} leaves {len(training)} sentences to train on. {remedy}")
        notes.append(f"Training on {training_name}.")

    wordings = sorted(map(wording, held_out))
    if wordings == sorted(map(wording, built_in)):
        set_id = f"{BUILT_IN}-{digest(sorted(slugs), 8)}"
        name = f"the {len(held_out)} built-in sentences"
    else:
        set_id = digest(wordings, 8)
        name = f"{len(held_out)} sentences of {source.name}"
    return Split(held_out, set_id, name, source, spread(training), training_name, training_path, notes)


def wording(example: dspy.Example) -> str:
    """What makes two sentences the same."""
    return letters(example.passage)


def sentence_digest(example: dspy.Example) -> str:
    """As a run record lists what its program was trained on."""
    return digest(wording(example), 10)


def leave_out(
    examples: list[dspy.Example], others: Iterable[dspy.Example], reason: str, notes: list[str]
) -> list[dspy.Example]:
    """The examples without repeats, and without those among the others. `notes` gains how many that was."""
    taken = set(map(wording, others))
    unseen = [example for example in examples if wording(example) not in taken]
    first_of_each: dict[str, dspy.Example] = {}
    for example in unseen:
        first_of_each.setdefault(wording(example), example)
    counts = {reason: len(examples) - len(unseen), "repeated": len(unseen) - len(first_of_each)}
    notes += [f"Left out {count} {why}." for why, count in counts.items() if count]
    return list(first_of_each.values())


def shuffled(examples: Iterable[dspy.Example]) -> list[dspy.Example]:
    """The order comes from a hash, so it is the same whichever other sentences there are."""
    return sorted(examples, key=lambda example: digest([SAMPLE_SEED, wording(example)]))


def spread(examples: list[dspy.Example]) -> list[dspy.Example]:
    """One of each construction in turn."""
    by_construction = defaultdict(list)
    for example in shuffled(examples):
        by_construction[example.construction].append(example)
    return [example for turn in zip_longest(*by_construction.values()) for example in turn if example is not None]
