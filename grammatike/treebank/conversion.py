"""A file or folder of trees, converted sentence by sentence."""

import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import dspy

from ..inputs import InputError
from ..spelling import letters
from .assembly import build_example
from .lemmas import Evidence
from .rejection import Reason, Rejected, require
from .tree import printed
from .xml_files import Sentence, find_files, read_sentences


@dataclass
class Conversion:
    examples: list[dspy.Example] = field(default_factory=list)
    rejected: Counter[str] = field(default_factory=Counter)  # sentences, by the first reason found
    skipped: list[str] = field(default_factory=list)  # a line for each file of a folder that cannot be used


def convert_treebank(path: Path) -> Conversion:
    """The sentences of a treebank file, or of a folder of them, with an open cell wherever the rules are in doubt."""
    conversion = Conversion()
    passages: set[str] = set()
    slugs: Counter[str] = Counter()
    files = _read(path, conversion.skipped)
    evidence = Evidence(
        (printed(node.form), node)
        for _, sentences in files
        for sentence in sentences
        for node in sentence.nodes
        if not (sentence.is_machine_parsed or node.artificial or node.insertion_id)
    )
    for name, sentences in files:
        for sentence in sentences:
            slug = _one_line(f"{name}:{sentence.id}")
            slugs[slug] += 1
            try:
                require(not sentence.is_machine_parsed, Reason.MACHINE)
                unique = slug if slugs[slug] == 1 else f"{slug}#{slugs[slug]}"
                example = build_example(unique, sentence.nodes, evidence)
                require(letters(example.passage) not in passages, Reason.DUPLICATE)
            except Rejected as rejection:
                conversion.rejected[str(rejection)] += 1
            else:
                passages.add(letters(example.passage))
                conversion.examples.append(example)
    return conversion


def _read(path: Path, skipped: list[str]) -> list[tuple[str, list[Sentence]]]:
    files = []
    for name, file in find_files(path):
        try:
            files.append((name, read_sentences(file)))
        except InputError as error:
            if file == path:
                raise
            skipped.append(" ".join(str(error).split()))
    if not files:
        raise InputError(f"{path} holds no usable treebank file ({len(skipped)} tried). {skipped[0]}")
    return files


def _one_line(slug: str) -> str:
    """As a gold file keeps it. # is reserved for numbering repeats."""
    printable = "".join(char if char.isprintable() and char != "#" else " " for char in slug)
    return " ".join(unicodedata.normalize("NFC", printable).split())
