"""Fitting a request to what a hosted server allows, and judging how its reply ended."""

import re
from dataclasses import dataclass, field, replace

from grammatike.bakeoff.models.failures import Hiccup, Overflow, Refusal, Withheld
from grammatike.bakeoff.models.route import Question, Reply
from grammatike.bakeoff.split import TOKENS_A_ROW

SHORTEST_ANSWER_TOKENS = 1024
_FINISHED = {"stop", "eos", "eos_token", "end_turn", "stop_sequence", "complete"}
_AT_THE_LIMIT = {"length", "max_tokens"}
_NAMES_THE_LIMIT = re.compile(r"max[_ ](\w+[_ ])?tokens|(completion|output) tokens|in the (completion|output)", re.I)
_COUNTS_THE_PROMPT = re.compile(r"context[ _](length|size|limit)|tokens \+|total|sum of", re.I)
_NUMBER = re.compile(r"(requested (?:about |a total of )?)?(?<![\w.-])(\d{1,3}(?:,\d{3})+|\d{3,})(?![\w-])", re.I)
_MOST_LETTERS_IN_A_TOKEN = 6  # averaged over a prompt; ours have under four


@dataclass
class Limits:
    """Learnt from the listing and from refusals, so that each is met only once."""

    wanted: int
    answer_tokens: int  # ample for a correct answer
    name: str = "max_tokens"
    cap: int | None = None
    context: int | None = None
    listed_context: int | None = None
    unsupported: set[str] = field(default_factory=set)
    _prompt_margin: float = 1.25  # over our estimate of a prompt's tokens

    def output_limit(self, question: Question) -> int:
        limit = min(self.wanted, self.cap or self.wanted)
        if context := self.context or self.listed_context:
            limit = min(limit, context - round(question.tokens * self._prompt_margin))
        if limit < min(self.wanted, max(SHORTEST_ANSWER_TOKENS, self.answer_tokens // 2)):
            bound = f"replies of {self.cap}" if limit == self.cap else f"a context of {context}"
            raise Overflow(f"the server allows only {bound} tokens", "another provider")
        return limit

    def judged(self, reply: Reply, limit: int, question: Question) -> Reply:
        """A reply cut off by a cap that leaves no ample room for this sentence says nothing of the model."""
        if limit >= self.wanted:
            return reply
        if reply.cut_off and limit < TOKENS_A_ROW * len(re.findall(r"\nt\d+\|", question.messages[-1]["content"])):
            raise Overflow(f"the server allows only {limit} tokens for a long sentence's answer", "another provider")
        return replace(reply, output_cap=limit)

    def learn_from(self, refusal: Refusal, sent: dict[str, object], question: Question) -> bool:
        """True if the next attempt would differ in the way that the server asks."""
        said = refusal.said
        optional = ["stream_options", *(["temperature"] if question.temperature is not None else [])]
        if unsupported := [name for name in optional if name in said and name in sent]:
            self.unsupported.update(unsupported)
            return True
        if "max_tokens" in sent and re.search(r"use\W+max_completion_tokens|max_tokens\W+is not supported", said, re.I):
            self.name = "max_completion_tokens"
            return True
        limit = sent.get("max_tokens") or sent.get("max_completion_tokens")
        return isinstance(limit, int) and bool(_NAMES_THE_LIMIT.search(said)) and self._lower(said, limit, question)

    def _lower(self, said: str, limit: int, question: Question) -> bool:
        numbers = {int(digits.replace(",", "")) for requested, digits in _NUMBER.findall(said) if not requested}
        bounds = [number for number in numbers - {limit} if number > 500 and number - limit not in numbers]
        if _COUNTS_THE_PROMPT.search(said) and bounds:
            self.context = max(bounds)
            if self.output_limit(question) >= limit:
                self._prompt_margin *= 1.25  # this tokenizer is less thrifty than we allowed for
            return True
        if caps := [bound for bound in bounds if bound < limit]:
            self.cap = min(max(caps), self.cap or limit)
        return bool(caps)


def was_cut_off(finish_reason: str | None, output_tokens: int | None, limit: int) -> bool:
    """Whether a reply reached our output limit. Raises unless it did that or finished."""
    reason = (finish_reason or "").lower()
    if reason in ("content_filter", "refusal"):
        raise Withheld
    if reason not in _FINISHED | _AT_THE_LIMIT:
        raise Hiccup("the provider broke off the reply" + (f", for the reason {reason[:40]!r}" if reason else ""))
    if reason in _AT_THE_LIMIT and output_tokens is not None and output_tokens < limit / 2:
        stopped = f"the provider stopped the reply at {output_tokens} tokens of the {limit} allowed"
        raise Overflow(stopped, f"another provider. To accept that limit, give --max-tokens {output_tokens}")
    return reason in _AT_THE_LIMIT


def require_whole_prompt(question: Question, tokens_read: int) -> None:
    letters = sum(len(message["content"]) for message in question.messages)
    if letters > 1000 and 0 < tokens_read < letters / _MOST_LETTERS_IN_A_TOKEN:
        cut = f"the server cut the prompt to {tokens_read} tokens, of about {question.tokens}"
        raise Overflow(cut, "a longer context on the server")
