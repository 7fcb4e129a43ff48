"""What every way of reaching a model has in common: the question, the settings and the reply."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, Literal, NamedTuple, Protocol

from pydantic import BaseModel, SerializerFunctionWrapHandler, model_serializer

from grammatike.cells import GREEK

from ..digest import digest
from .transcript import Transcript

type Messages = list[dict[str, str]]
type Fault = Literal["loop", "garbled", "refused", "too long"]

SEED = 1
THINKING_TOKENS = 16_384
_LONGEST_NOTICE = 1000  # characters


@dataclass(frozen=True)
class Question:
    messages: Messages
    temperature: float | None = None  # an optimizer's own, for the teacher
    rollout: int | None = None  # an optimizer's way to get another answer to the same messages

    @property
    def tokens(self) -> int:
        return estimate_tokens("".join(message["content"] for message in self.messages))

    @property
    def own_choices(self) -> list[float]:
        return [choice for choice in (self.temperature, self.rollout) if choice is not None]

    @cached_property
    def key(self) -> str:
        return digest([self.messages, *self.own_choices])

    @property
    def preamble(self) -> str:
        """A digest of the instructions and demos, which one program sends with every sentence."""
        return digest(self.messages[:-1])

    @property
    def passage(self) -> str | None:
        """The sentence to be analysed, if that is what is asked."""
        match = re.match(r"<passage>\n(.*)\n</passage>", self.messages[-1]["content"])
        return match[1] if match else None

    @property
    def sentence_tokens(self) -> int:
        return len(re.findall(r"\nt\d+\|", self.messages[-1]["content"])) if self.passage else 0


SIMPLEST_QUESTION = Question([{"role": "user", "content": "Reply with the word OK."}])


@dataclass(frozen=True)
class Reply:
    text: str = ""
    thinking: str = ""
    cut_off: bool = False  # at the output limit; running out of context is a Refusal
    prompt_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None  # as the provider reported it
    seconds: float = 0.0
    fault: Fault | None = None
    served_by: str | None = None  # the provider behind a router
    served_as: str | None = None  # the server's own name for the model
    output_limit: int | None = None
    output_cap: int | None = None  # where the server allows less than that
    cache_read_tokens: int = 0  # these two are among the prompt's
    cache_write_tokens: int = 0
    refusal_category: str | None = None
    spoilt_usage: tuple[int | None, int | None, float | None] | None = None  # of a first try: tokens, and cost

    @property
    def answer_text(self) -> str:
        """If a model never closes its thought, a server takes the whole answer for reasoning."""
        return self.text if self.text.strip() else self.thinking

    @property
    def is_whole(self) -> bool:
        return not self.cut_off and not self.fault

    def could_be_a_notice(self, question: Question) -> bool:
        """A gateway may answer in a model's place, with a few words that have nothing of the sentence in them."""
        is_brief = self.is_whole and not self.thinking and 0 < len(self.text.strip()) < _LONGEST_NOTICE
        return bool(is_brief and question.passage and not GREEK.search(self.text) and "|" not in self.text)


class TokenCounts(NamedTuple):
    prompt: float
    output: float
    cache_read: float = 0  # these two are among the prompt's
    cache_write: float = 0


class Price(BaseModel, frozen=True):
    """Dollars for a million tokens."""

    input: float
    output: float
    source: str
    cache_read: float | None = None  # None: as other input
    cache_write: float | None = None

    def of(self, tokens: TokenCounts) -> float:
        uncached = tokens.prompt - tokens.cache_read - tokens.cache_write
        cached = tokens.cache_read * (self.cache_read or self.input)
        cached += tokens.cache_write * (self.cache_write or self.input)
        return (uncached * self.input + cached + tokens.output * self.output) / 1e6


class Usage(BaseModel):
    calls: int = 0
    reused: int = 0
    prompt_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    estimated_cost: float | None = None


class Serving(BaseModel):
    """What the server made of the settings."""

    provider: str | None = None
    model: str | None = None
    output_cap: int | None = None
    price: Price | None = None


class Settings(BaseModel):
    """Everything of ours, besides the prompt, that decides an answer. Each provider fills in what applies to it."""

    model: str
    max_tokens: int
    endpoint: str | None = None
    temperature: float | None = None
    seed: int | None = None
    repeat_penalty: float | None = None
    top_k: int | None = None
    top_p: float | None = None
    digest: str | None = None
    quantization: str | None = None
    ollama_version: str | None = None
    weights: dict[str, tuple[int, float]] | None = None  # each file's size and time of change
    precision: str | None = None
    mistralrs_version: str | None = None

    @model_serializer(mode="wrap")
    def _only_what_applies(self, serialize: SerializerFunctionWrapHandler) -> Any:
        return {name: value for name, value in serialize(self).items() if name in self.model_fields_set}


@dataclass(frozen=True)
class RouteOptions:
    temperature: float | None  # None: the provider's default, and no seed
    answer_tokens: int  # ample for a correct answer
    thinks: bool | None = None
    max_tokens: int | None = None  # the user's own limit
    timeout: float | None = None
    is_teacher: bool = False  # its prompt is cached, and its output limit grows with the sentence
    longest_reply: int | None = None  # that the model allows, where that is listed

    def settings(self, model: str, may_think: bool) -> Settings:
        limit = self.max_tokens or self.answer_tokens + (THINKING_TOKENS if may_think else 0)
        if self.temperature is None:
            return Settings(model=model, max_tokens=limit)
        return Settings(model=model, max_tokens=limit, temperature=self.temperature, seed=SEED)


class Route(Protocol):
    context: int | None = None  # the most tokens of prompt and answer together, where that is known
    can_stream: bool = False

    def prepare(self) -> Settings:
        """Make the free checks."""

    def ask(self, question: Question, transcript: Transcript) -> Reply:
        """Make one attempt. The text goes to the transcript as it arrives, and the reply has the rest."""

    def price(self, provider: str | None) -> Price | None:
        return None

    def output_limit(self, question: Question) -> int | None:
        """If it is known before `prepare`, or is not that of the settings."""
        return None

    @property
    def gains_from_a_head_start(self) -> bool:
        """Whether the first request settles something that makes the others cheaper."""
        return False

    @property
    def provider(self) -> str | None:
        """The one behind a router that requests are sent to, if that is settled."""
        return None

    def keep_to(self, provider: str) -> None:
        """Ask only this provider, if the route has a choice."""
        return


def estimate_tokens(text: str) -> int:
    """Rough, for lack of the model's tokenizer: English packs four letters into a token, polytonic Greek under one."""
    plain = len(text.encode("ascii", "ignore"))
    return round(plain / 4 + (len(text) - plain) * 1.5)


def mean_tokens(replies: Sequence[Reply]) -> TokenCounts | None:
    """Of one reply. A reply that we ended has no counts, so its length stands in."""
    if not (counted := [reply for reply in replies if reply.prompt_tokens]):
        return None
    return TokenCounts(
        prompt=fmean(reply.prompt_tokens or 0 for reply in counted),
        output=fmean(reply.output_tokens or estimate_tokens(reply.text + reply.thinking) for reply in replies),
        cache_read=fmean(reply.cache_read_tokens for reply in counted),
        cache_write=fmean(reply.cache_write_tokens for reply in counted),
    )


def usage_of(replies: Sequence[Reply], price: Price | None) -> Usage:
    spoilt = filter(None, (reply.spoilt_usage for reply in replies))
    replies = [
        *replies,
        *(Reply(prompt_tokens=read, output_tokens=written, cost=cost) for read, written, cost in spoilt),
    ]
    usage = Usage(calls=len(replies))
    for name in "prompt_tokens", "output_tokens", "cost":
        values = [getattr(reply, name) for reply in replies]
        if values and None not in values:  # a partial sum would pass for the whole
            setattr(usage, name, sum(values))
    if price and (counts := mean_tokens(replies)):
        usage.estimated_cost = len(replies) * price.of(counts)
    return usage
