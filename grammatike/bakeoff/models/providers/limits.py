"""Fitting a request to what a hosted server allows, and judging how its reply ended."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from grammatike.bakeoff.split import TOKENS_A_ROW

from ..failures import Overflow, Refusal, TransientError, Withheld
from ..route import Question, Reply, RouteOptions
from ..transcript import Transcript
from .caching import MARK, Caching
from .transport import quoted

type Body = dict[str, Any]
type Send = Callable[[Body, int], Reply | None]  # takes the output limit too, and gives None to be called again

SHORTEST_ANSWER_TOKENS = 1024
_TEACHERS_TOKENS_A_ROW = 400  # for its row, and for thinking about it
_FINISHED = {"stop", "eos", "eos_token", "end_turn", "stop_sequence", "complete"}
_AT_THE_LIMIT = {"length", "max_tokens"}
_NAMES_THE_LIMIT = re.compile(r"max[_ ](\w+[_ ])?tokens|(completion|output) tokens|in the (completion|output)", re.I)
_COUNTS_THE_PROMPT = re.compile(r"context[ _](length|size|limit)|tokens \+|total|sum of", re.I)
_NUMBER = re.compile(r"(requested (?:about |a total of )?)?(?<![\w.-])(\d{1,3}(?:,\d{3})+|\d{3,})(?![\w-])", re.I)


@dataclass
class Limits:
    """Learnt from the listing and from refusals, so that each is met only once."""

    max_tokens: int
    options: RouteOptions
    caching: Caching
    name: str = "max_tokens"
    may_rename: bool = True
    cap: int | None = None
    context: int | None = None
    listed_context: int | None = None
    unsupported: set[str] = field(default_factory=set)
    _prompt_margin: float = 1.25  # over our estimate of a prompt's tokens

    def wanted(self, question: Question) -> int:
        if not self.options.is_teacher:
            return self.max_tokens
        grown = self.max_tokens + _TEACHERS_TOKENS_A_ROW * question.sentence_tokens
        return max(self.max_tokens, min(grown, self.options.longest_reply or grown))

    def fit(self, question: Question, body: Body, send: Send, transcript: Transcript) -> Reply:
        """Send it again for as long as a refusal says how it would be accepted."""
        body = body | ({} if question.temperature is None else {"temperature": question.temperature})
        asks_for_caching = self.caching.is_worth_it_for(question)
        while True:
            limit = self._output_limit(question)
            sent = {name: value for name, value in body.items() if name not in self.unsupported} | {self.name: limit}
            if asks_for_caching and self.caching.is_wanted:
                sent[MARK] = {"type": "ephemeral"}
            try:
                if reply := send(sent, limit):
                    self.caching.was_accepted |= MARK in sent
                    return self._judged(reply, limit, question)
            except Refusal as refusal:
                if transcript.text or transcript.thinking:
                    raise
                may_be_the_mark = MARK in sent and refusal.said and not isinstance(refusal, Overflow)
                if not (
                    self._learn(refusal.said, sent, limit, question) or (may_be_the_mark and self.caching.give_up())
                ):
                    raise

    def _output_limit(self, question: Question) -> int:
        wanted = self.wanted(question)
        limit = min(wanted, self.cap or wanted)
        if context := self.context or self.listed_context:
            limit = min(limit, context - round(question.tokens * self._prompt_margin))
        if limit < min(wanted, max(SHORTEST_ANSWER_TOKENS, self.options.answer_tokens // 2)):
            bound = f"replies of {self.cap}" if limit == self.cap else f"a context of {context}"
            raise Overflow(f"the server allows only {bound} tokens", "another provider")
        return limit

    def _judged(self, reply: Reply, limit: int, question: Question) -> Reply:
        """A reply cut off by a cap that leaves no ample room for this sentence says nothing of the model."""
        if limit >= self.wanted(question):
            return reply
        if reply.cut_off and limit < TOKENS_A_ROW * question.sentence_tokens:
            raise Overflow(f"the server allows only {limit} tokens for a long sentence's answer", "another provider")
        return replace(reply, output_cap=limit)

    def _learn(self, said: str, sent: Body, limit: int, question: Question) -> bool:
        """True if the next attempt would differ in the way that the server asks."""
        optional = ["stream_options", "provider"]
        if question.temperature is not None:
            optional.append("temperature")
        if unsupported := [name for name in optional if name in said and name in sent]:
            self.unsupported.update(unsupported)
            return True
        if "max_tokens" in sent and re.search(r"use\W+max_completion_tokens|max_tokens\W+is not supported", said, re.I):
            self.name = "max_completion_tokens" if self.may_rename else self.name
            return self.may_rename
        return bool(_NAMES_THE_LIMIT.search(said)) and self._lower(said, limit, question)

    def _lower(self, said: str, limit: int, question: Question) -> bool:
        numbers = {int(digits.replace(",", "")) for requested, digits in _NUMBER.findall(said) if not requested}
        bounds = [number for number in numbers - {limit} if number > 500 and number - limit not in numbers]
        if _COUNTS_THE_PROMPT.search(said) and bounds:
            self.context = max(bounds)
            if self._output_limit(question) >= limit:
                self._prompt_margin *= 1.25  # this tokenizer is less thrifty than we allowed for
            return True
        if caps := [bound for bound in bounds if bound < limit]:
            self.cap = min(max(caps), self.cap or limit)
        return bool(caps)


def was_cut_off(finish_reason: str | None, output_tokens: int | None, limit: int, stop_details: Any = None) -> bool:
    """Whether a reply reached our output limit. Raises unless it did that or finished."""
    reason = (finish_reason or "").lower()
    if reason in ("content_filter", "refusal"):
        category = stop_details.get("category") if isinstance(stop_details, dict) else None
        raise Withheld(quoted(str(category))[:60] if category else None)
    if reason not in _FINISHED | _AT_THE_LIMIT:
        raise TransientError(
            "the provider broke off the reply" + (f", for the reason {reason[:40]!r}" if reason else "")
        )
    if reason in _AT_THE_LIMIT and output_tokens is not None and output_tokens < limit / 2:
        stopped = f"the provider stopped the reply at {output_tokens} tokens of the {limit} allowed"
        raise Overflow(stopped, f"another provider. To accept that limit, give --max-tokens {output_tokens}")
    return reason in _AT_THE_LIMIT
