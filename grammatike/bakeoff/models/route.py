"""What every way of reaching a model has in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from pydantic import BaseModel, SerializerFunctionWrapHandler, model_serializer

Messages = list[dict[str, str]]

SEED = 1
THINKING_TOKENS = 16_384
SHORTEST_ANSWER_TOKENS = 1024


@dataclass(frozen=True)
class Reply:
    text: str
    thinking: str = ""
    cut_off: bool = False  # at the output limit; running out of context is a Refusal
    prompt_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    seconds: float = 0.0


class Usage(BaseModel):
    calls: int = 0
    reused: int = 0
    prompt_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None

    @classmethod
    def of(cls, replies: Sequence[Reply], reused: int) -> "Usage":
        def total(name: str) -> Any:
            values = [getattr(reply, name) for reply in replies]
            return sum(values) if values and None not in values else None  # a partial sum would pass for the whole

        totals = {name: total(name) for name in ("prompt_tokens", "output_tokens", "cost")}
        return cls(calls=len(replies), reused=reused, **totals)


class Settings(BaseModel):
    """Everything besides the prompt that decides an answer. Each provider fills in what applies to it."""

    model: str
    max_tokens: int
    endpoint: str | None = None
    temperature: float | None = None
    seed: int | None = None
    repeat_penalty: float | None = None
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
class Sampling:
    temperature: float | None  # None: the provider's default, and no seed
    answer_tokens: int  # ample for a correct answer
    thinks: bool | None = None
    max_tokens: int | None = None  # the user's own limit

    def settings(self, model: str, may_think: bool) -> Settings:
        limit = self.max_tokens or self.answer_tokens + (THINKING_TOKENS if may_think else 0)
        if self.temperature is None:
            return Settings(model=model, max_tokens=limit)
        return Settings(model=model, max_tokens=limit, temperature=self.temperature, seed=SEED)


class Route(Protocol):
    def prepare(self, prompt_tokens: int) -> Settings:
        """Make the free checks."""

    def ask(self, messages: Messages) -> Reply:
        """Make one attempt. Raises Hiccup or Refusal."""


class Hiccup(Exception):
    """A failure that may pass."""

    def __init__(self, message: str, rate_limited: bool = False, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.rate_limited = rate_limited
        self.retry_after = retry_after


class Unreachable(Hiccup):
    """No connection at all: worth a retry only if the server has answered before."""


class Refusal(Exception):
    """A failure that asking again will not fix. If `lasting`, no other prompt would fare better."""

    def __init__(self, message: str, lasting: bool = True) -> None:
        super().__init__(message)
        self.lasting = lasting


class Overflow(Refusal):
    def __init__(self, detail: str) -> None:
        super().__init__(
            f"the model cannot hold this prompt and its answer ({detail}). "
            "Use fewer demos, a lower --max-tokens, or a model with a longer context.",
            lasting=False,
        )


def was_cut_off(finish_reason: str | None, output_tokens: int | None, limit: int) -> bool:
    """Whether a hosted reply reached our output limit. Raises if it was the provider that ended it."""
    if finish_reason in (None, "error", "abort"):
        raise Hiccup("the provider broke off the reply")
    if finish_reason == "content_filter":
        raise Refusal("the provider's content filter withheld the reply. Use another provider.", lasting=False)
    if finish_reason == "length" and output_tokens is not None and output_tokens < limit / 2:
        raise Refusal(
            f"the provider stopped the reply at {output_tokens} tokens of the {limit} allowed, by a limit or a context "
            f"of its own. Use another provider, or accept that limit with --max-tokens {output_tokens}.",
            lasting=False,
        )
    return finish_reason == "length"


def estimate_tokens(messages: Messages) -> int:
    """Rough, for lack of the model's tokenizer: English packs four letters into a token, polytonic Greek under one."""
    text = "".join(message["content"] for message in messages)
    plain = len(text.encode("ascii", "ignore"))
    return round(plain / 4 + (len(text) - plain) * 1.5)


def require_context(context: int, prompt_tokens: int) -> None:
    if context < prompt_tokens + SHORTEST_ANSWER_TOKENS:
        raise Refusal(
            f"the model's context of {context} tokens is too small for a prompt of about {prompt_tokens} "
            "and its answer. Use a model with a longer context."
        )
