"""Which of the teacher's new instructions are fit to be tried. One that is not is dropped, and the search goes on."""

import json
import re
from collections import Counter
from contextlib import suppress
from typing import Any

import dspy

from grammatike.replies import without_thinking
from grammatike.spelling import letters

from ..models import StageFailed, estimate_tokens
from .runner import Stage

TOO_LONG = "too long for the candidate"
_MOST_ANSWERS_QUOTED = 1  # as a worked answer; more would win on the validation sentences by rote
_GREEK_WORD = re.compile("[\u0300-\u03ff\u1f00-\u1fff]+")


class WholeJSONAdapter(dspy.JSONAdapter):
    """DSPy repairs broken JSON, which silently cuts a text at its first bare quotation mark."""

    def parse(self, signature: Any, completion: str) -> dict[str, Any]:
        text = without_thinking(completion)
        decoder = json.JSONDecoder(strict=False)  # allows raw line breaks
        for opening in reversed(list(re.finditer(r'\{\s*"', text))):
            with suppress(ValueError):
                fields, end = decoder.raw_decode(text, opening.start())
                is_whole = not re.search(r'"\s*\}', text[end:])  # or the object only seemed to end there
                if is_whole and all(isinstance(fields.get(name), str) for name in signature.output_fields):
                    return {name: fields[name] for name in signature.output_fields}
        raise dspy.AdapterParseError("WholeJSONAdapter", signature, completion, "The reply is not whole JSON.")


class Proposals:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.dropped = Counter[str]()
        self.dropped_in_a_row = 0
        self.accepted: list[str] = []

    def accept(self, text: str) -> bool:
        """`text` is what could be read of the teacher's latest reply."""
        if reason := self._objection(text):
            self.dropped[reason] += 1
        else:
            self.accepted.append(text)
        self.dropped_in_a_row = self.dropped_in_a_row + 1 if reason else 0
        return not reason

    def _objection(self, text: str) -> str | None:
        stage = self._stage
        starting = stage.plan.instructions.text
        if stage.adviser.last_reply.fault == "refused":
            category = stage.adviser.last_reply.refusal_category
            return f"withheld by its filter ({category})" if category else "withheld by its filter"
        if not text.strip() or not stage.adviser.last_reply.is_whole:
            return "cut off or unreadable"
        if len(_quoted(text, stage.training) - _quoted(starting, stage.training)) > _MOST_ANSWERS_QUOTED:
            return "quoting several training answers"
        if not stage.candidate.client.can_hold(stage.prompt_tokens + estimate_tokens(text) - estimate_tokens(starting)):
            return TOO_LONG
        return None

    def drop_those_that_overflowed(self) -> list[str]:
        """Those that proved too long only when they were tried."""
        prompts = ["".join(prompt[0]["content"].split()) for prompt in self._stage.candidate.too_long]
        overflowed = [text for text in self.accepted if any(it.endswith("".join(text.split())) for it in prompts)]
        self.accepted = [text for text in self.accepted if text not in overflowed]
        self.dropped.update([TOO_LONG] * len(overflowed))
        return overflowed

    @property
    def blames_the_teacher(self) -> bool:
        return bool(self.dropped.keys() - {TOO_LONG})

    def failure(self) -> StageFailed:
        count = self.dropped.total()
        reasons = " or as ".join(self.dropped)
        self._stage.adviser.retire_advice(latest=self.dropped_in_a_row or count)
        remedy = "Run the stage again, or set a stronger REFLECTION_MODEL."
        return StageFailed(f"teacher: {count} of its proposals were dropped, as {reasons}, and no other won. {remedy}")


def _quoted(text: str, examples: list[dspy.Example]) -> set[str]:
    """The sentences of which the text has a row for most words, in any layout. Citing a phrase is not that."""
    rows = set()
    for line in re.split(r"\n|\\n|(?<=[\s{])(?=\W{0,8}t\d+\W{1,14}[\u0370-\u1fff])", text.lower()):
        if row_id := re.search(r"t\d+", line):
            rows |= {(row_id[0], letters(word)) for word in _GREEK_WORD.findall(line)}
    whole = letters(text)
    return {
        example.slug
        for example in examples
        if letters(example.passage) in whole
        or 2 * sum((token.id, letters(token.text)) in rows for token in example.tokens) > len(example.tokens)
    }
