"""The chat-completions API: Hugging Face's router, a server of one's own, or a teacher behind a proxy."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from grammatike.bakeoff.models.endpoints import Endpoint
from grammatike.bakeoff.models.failures import Hiccup, ModelFault, Refusal
from grammatike.bakeoff.models.pins import Pin
from grammatike.bakeoff.models.route import Price, Question, Reply, Route, Sampling, Settings
from grammatike.bakeoff.models.transcript import Transcript
from grammatike.bakeoff.roster import TEACHER, Candidate

from .limits import Limits, require_whole_prompt, was_cut_off
from .listing import Offer, live_offers
from .model_names import is_nameless, is_same_model, states_a_size
from .transport import Server, quoted

TIMEOUT, LONGEST_SILENCE = 3600, 600
_POLICIES = ("fastest", "cheapest", "preferred")  # suffixes that leave the choice of provider to the router


class _Part(BaseModel):
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    reasoning_text: str | None = None


class _Choice(BaseModel):
    message: _Message | None = Field(None, validation_alias=AliasChoices("message", "delta"))
    finish_reason: str | None = None


class _Cached(BaseModel):
    cached_tokens: int | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _Cached | None = None
    cost: Any = None  # no standard says what these hold
    estimated_cost: Any = None


class _Chunk(BaseModel):
    """A piece of a stream, or a whole reply."""

    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    model: str | None = None
    provider: str | None = None  # OpenRouter's


class HostedRoute(Route):
    def __init__(
        self,
        candidate: Candidate,
        endpoint: Endpoint,
        sampling: Sampling,
        timeout: float | None,
        pins: Path,
        shares_the_server: bool = False,
    ) -> None:
        """`shares_the_server`: other models of this run are asked at the same address."""
        model_id = candidate.model_id or candidate.model
        self._candidate, self._shares_the_server, self._timeout = candidate, shares_the_server, timeout or TIMEOUT
        if_down = f"Check the network and {endpoint.url_setting}."
        if_no_model = f"Check that {endpoint.address} serves {model_id}."
        self._server = Server(endpoint, self._timeout, if_down, if_no_model, timeout or LONGEST_SILENCE)
        # Nothing tells whether a hosted model thinks, so it may unless the roster says otherwise.
        self._settings = sampling.settings(model_id, may_think=sampling.thinks is not False)
        self._settings.endpoint = endpoint.address
        self._limits = Limits(self._settings.max_tokens, sampling.answer_tokens)
        self._repo, _, suffix = model_id.partition(":")
        self._chosen = None if suffix in _POLICIES else suffix or None
        self._pin = Pin(pins, f"{model_id} at {endpoint.address}")
        self.offers: dict[str, Offer] | None = None

    @property
    def provider(self) -> str | None:
        return self._chosen or self._pin.provider

    def prefer(self, provider: str) -> None:
        """The one that served a recorded row, whatever has been pinned since."""
        if self._pin.provider or live_offers(self._server.endpoint, self._repo, self._timeout) is not None:
            self._pin.provider = None if self._chosen else provider

    def prepare(self) -> Settings:
        self.offers = live_offers(self._server.endpoint, self._repo, self._timeout)
        if self.offers is not None or self._server.endpoint.is_hugging_face or self._pin.provider:
            self._server.if_no_model = self.ways_out()
        self._heed_the_listing()
        return self._settings

    def _heed_the_listing(self) -> None:
        offer = self._offer_of(None)
        self._limits.listed_context = offer.context_length if offer else None
        self.context = self._limits.listed_context if self.provider else None

    def _offer_of(self, provider: str | None) -> Offer | None:
        """Before a provider is known, that of the one that the router would choose."""
        offers = self.offers or {}
        return offers.get(provider or self.provider or next(iter(offers), ""))

    def ways_out(self) -> str:
        """What to do if the router will not serve this model as it was asked."""
        candidate, live = self._candidate, list(self.offers or ())
        suffix = next((provider for provider in live if provider != self.provider), "featherless-ai")
        pinned = f"{candidate.model.partition(':')[0]}:{suffix}"
        how = f"MODEL={pinned}" if candidate.provider == TEACHER else f"--model {pinned} --label {candidate.label}"
        ways = [f"{self._pin.path} pins it to {self._pin.provider}."] if self._pin.provider else []
        if self.offers is not None:
            ways.append(f"The router's live providers for it: {', '.join(live) or 'none is listed'}.")
        ways.append(f"Enable one at huggingface.co/settings/inference-providers, and name it, as in {how}.")
        if tag := candidate.ollama_tag:
            ways.append(f"Or run `ollama pull {tag}`, then --provider ollama --candidates {candidate.label}.")
        return " ".join(ways)

    def price(self, provider: str | None) -> Price | None:
        offer = self._offer_of(provider)
        return offer.price if offer else None

    def still_serves(self, reply: Reply) -> bool:
        return self._pin.provider is None or reply.served_by == self._pin.provider

    def ask(self, question: Question, transcript: Transcript) -> Reply:
        while True:
            limit = self._limits.output_limit(question)
            body = self._body(question, limit)
            try:
                if reply := self._attempt(body, limit, question, transcript):
                    return self._limits.judged(reply, limit, question)
            except Refusal as refusal:
                if transcript.text or transcript.thinking or not self._limits.learn_from(refusal, body, question):
                    raise

    def _body(self, question: Question, limit: int) -> dict[str, Any]:
        body = self._settings.model_dump(include={"model", "temperature", "seed"})
        body |= {self._limits.name: limit, "messages": question.messages}
        body |= {"stream": True, "stream_options": {"include_usage": True}}  # the router ends a silent reply at 120 s
        if self._pin.provider:
            body["model"] = f"{self._repo}:{self._pin.provider}"
        if question.temperature is not None:
            body["temperature"] = question.temperature
        return {name: value for name, value in body.items() if name not in self._limits.unsupported}

    def _attempt(self, body: dict[str, Any], limit: int, question: Question, transcript: Transcript) -> Reply | None:
        """None if the router chose another provider than it did for the first request."""
        with self._server.stream("/chat/completions", body) as (headers, objects):
            routed_to = re.sub(r"[^\w.-]", "", headers.get("x-inference-provider", "")) or None
            if routed_to and routed_to != (self._chosen or self._pin.settle_on(routed_to)):
                if body["model"] == f"{self._repo}:{self.provider}":
                    raise Hiccup(f"the router sent it to {routed_to}, not to {self.provider}")
                return None
            self._heed_the_listing()
            reply, usage, finish_reason = Reply(served_by=routed_to or self._pin.provider), _Usage(), None
            for chunk in self._chunks(objects):
                if chunk.model and not reply.served_as:
                    self._require_the_model(chunk.model, bool(routed_to))
                    name = quoted(chunk.model).removesuffix(f":{reply.served_by}")
                    reply = replace(reply, served_as=name, served_by=reply.served_by or chunk.provider)
                usage = chunk.usage or usage
                for choice in (chunk.choices or ())[:1]:
                    finish_reason = choice.finish_reason or finish_reason
                    try:
                        transcript.add(*_texts(choice.message or _Message()))
                    except ModelFault as fault:
                        return replace(reply, fault=fault.kind)
        cached = usage.prompt_tokens_details and usage.prompt_tokens_details.cached_tokens  # some count these apart
        require_whole_prompt(question, max(usage.prompt_tokens or 0, cached or 0))
        return replace(
            reply,
            cut_off=was_cut_off(finish_reason, usage.completion_tokens, limit),
            prompt_tokens=usage.prompt_tokens,
            output_tokens=usage.completion_tokens,
            cost=_dollars(usage.cost or usage.estimated_cost or headers.get("x-litellm-response-cost")),
        )

    def _chunks(self, objects: Iterator[dict[str, Any]]) -> Iterator[_Chunk]:
        for data in objects:
            try:
                yield _Chunk.model_validate(data)
            except ValidationError:
                raise self._server.malformed(data) from None

    def _require_the_model(self, served: str, was_routed: bool) -> None:
        """A one-model server answers whatever name it is asked for. A teacher's proxy may call it anything."""
        candidate = self._candidate
        if candidate.provider == TEACHER or any(is_same_model(it, served) for it in (self._repo, self._settings.model)):
            return
        if (was_routed and not states_a_size(served)) or (is_nameless(served) and not self._shares_the_server):
            return
        if is_nameless(served):
            problem = f"calls its model {quoted(served)}, whichever is asked for. Name the one that it has loaded"
            raise Refusal(f"{self._settings.endpoint} {problem}, with --candidates LABEL.")
        raise Refusal(
            f"another model answered: {self._settings.endpoint} serves {quoted(served)}, not {self._repo}. "
            f"Load that model, or score this one with --model {quoted(served)} and a --label."
        )


def _texts(message: _Message) -> tuple[str | None, str | None]:
    content = message.content
    text = "".join(part.text for part in content) if isinstance(content, list) else content
    return text, message.reasoning_content or message.reasoning or message.reasoning_text


def _dollars(reported: Any) -> float | None:
    """Servers with no prices report 0."""
    try:
        return float(reported) if 0 < float(reported) < math.inf else None
    except (TypeError, ValueError):
        return None
