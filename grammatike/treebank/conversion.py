"""A file or folder of trees, converted sentence by sentence."""

import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import dspy

from grammatike.spelling import letters

from .assembly import build_example
from .rejection import Reason, Rejected, require
from .xml_files import find_files, read_sentences


@dataclass
class Conversion:
    examples: list[dspy.Example] = field(default_factory=list)
    rejected: Counter[str] = field(default_factory=Counter)  # sentences, by the first reason found


def convert_treebank(path: Path) -> Conversion:
    """The sentences of a treebank file, or of a folder of them, that the rules convert with certainty."""
    conversion = Conversion()
    passages: set[str] = set()
    slugs: Counter[str] = Counter()
    for name, file in find_files(path):
        for sentence in read_sentences(file):
            slug = _one_line(f"{name}:{sentence.id}")
            slugs[slug] += 1
            try:
                example = build_example(slug if slugs[slug] == 1 else f"{slug}#{slugs[slug]}", sentence.nodes)
                require(letters(example.passage) not in passages, Reason.DUPLICATE)
            except Rejected as rejection:
                conversion.rejected[str(rejection)] += 1
            else:
                passages.add(letters(example.passage))
                conversion.examples.append(example)
    return conversion


def _one_line(slug: str) -> str:
    """As a gold file keeps it. # is reserved for numbering repeats."""
    printable = "".join(char if char.isprintable() and char != "#" else " " for char in slug)
    return " ".join(unicodedata.normalize("NFC", printable).split())
