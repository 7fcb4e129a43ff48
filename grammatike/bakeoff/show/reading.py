"""How a text was read, said before anything is paid for."""

import textwrap
from collections.abc import Iterator, Sequence

from grammatike import Edition
from grammatike.data.sentence import Sentence

from .screen import WIDTH
from .words import counted

_SENTENCES_SHOWN = 5
_PROBLEMS_SHOWN = 20
_SAMPLES = 6


def what_was_read(edition: Edition, name: str, chosen: Sequence[Sentence], shows_the_first: bool) -> Iterator[str]:
    yield f"Read {name} as {edition.format}: {counted(len(edition.sentences), 'sentence')}."
    if shows_the_first:
        yield from (f"  {sentence.slug}: {sentence.passage}" for sentence in chosen[:_SENTENCES_SHOWN])
    if edition.left_out:
        yield "Left out:"
    for kind, texts in edition.left_out.items():
        samples = " | ".join(text[:WIDTH] for text in list(dict.fromkeys(texts))[:_SAMPLES])
        yield f"  {textwrap.shorten(f'{kind} ({len(texts):,}): {samples}', WIDTH - 2, placeholder=' ...')}"
    if held_back := [sentence for sentence in chosen if sentence.problem]:
        yield f"{counted(len(held_back), 'sentence')} will not be sent:"
    yield from (f"  {name}, {sentence.problem}." for sentence in held_back[:_PROBLEMS_SHOWN])
    if len(held_back) > _PROBLEMS_SHOWN:
        yield f"  ... and {len(held_back) - _PROBLEMS_SHOWN} more."
