"""The chat-completions API: Hugging Face's router, a server of one's own, or a teacher behind a proxy."""

import math
import re
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from grammatike.bakeoff.roster import TEACHER, Candidate

from ..endpoints import Endpoint, is_hugging_face
from ..failures import ModelFault, Overflow, Refusal, TransientError
from ..reply_store import ReplyStore
from ..route import Price, Question, Reply, Route, RouteOptions, Settings
from ..transcript import Transcript
from .caching import MARK, Caching
from .limits import Body, Limits, was_cut_off
from .model_names import is_nameless, is_same_model, may_be_a_providers_alias
from .router import Offer, live_offers
from .transport import Server, quoted

TIMEOUT = 3600
LONGEST_SILENCE = 600
_POLICIES = ("fastest", "cheapest", "preferred")  # suffixes that leave the choice of provider to the router
_MOST_LETTERS_IN_A_TOKEN = 6  # averaged over a prompt; ours have under four
_STOP_DETAILS = AliasChoices(  # where a proxy may pass them on
    "stop_details",
    AliasPath("provider_specific_fields", "stop_details"),
    *(AliasPath(part, "provider_specific_fields", "stop_details") for part in ("message", "delta")),
)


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
    stop_details: Any = Field(None, validation_alias=_STOP_DETAILS)


def _under_any(*names: str) -> Any:
    places = [place for name in names for place in (name, AliasPath("prompt_tokens_details", name))]
    return Field(None, validation_alias=AliasChoices(*places))


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cache_read_tokens: int | None = _under_any("cached_tokens", "cache_read_input_tokens")
    cache_write_tokens: int | None = _under_any("cache_creation_input_tokens", "cache_write_tokens")
    cost: Any = None  # no standard says what these hold
    estimated_cost: Any = None

    def counts(self) -> dict[str, Any]:
        cached = {"cache_read_tokens": self.cache_read_tokens or 0, "cache_write_tokens": self.cache_write_tokens or 0}
        prompt = self.prompt_tokens
        if prompt is not None and sum(cached.values()) > prompt:  # some servers count them apart
            prompt += sum(cached.values())
        return {"prompt_tokens": prompt, "output_tokens": self.completion_tokens, **cached}


class _Chunk(BaseModel):
    """A piece of a stream, or a whole reply."""

    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    model: str | None = None
    provider: str | None = None  # OpenRouter's
    done: bool = False  # the stream's [DONE]


class HostedRoute(Route):
    can_stream = True

    def __init__(self, candidate: Candidate, endpoint: Endpoint, options: RouteOptions, replies: ReplyStore) -> None:
        self.endpoint = endpoint
        self.offers: dict[str, Offer] | None = None
        self._candidate = candidate
        self._replies = replies
        model_id = candidate.model_id or candidate.model
        self._server = Server(
            endpoint,
            if_no_model=f"Check that {endpoint.address} serves {model_id}.",
            if_down=f"Check the network and {endpoint.url_setting}.",
            timeout=options.timeout or TIMEOUT,
            longest_silence=options.timeout or LONGEST_SILENCE,
        )
        # Nothing tells whether a hosted model thinks, so it may unless the roster says otherwise.
        self._settings = options.settings(model_id, may_think=options.thinks is not False)
        self._settings.endpoint = endpoint.address
        caching = Caching(options.is_teacher and not is_hugging_face(endpoint.url))
        self._limits = Limits(self._settings.max_tokens, options, caching)
        self._repo, _, suffix = model_id.partition(":")
        self._chosen = None if suffix in _POLICIES else suffix or None
        # Providers quantize differently, so every stage and rerun keeps to the one that answered first.
        self._pin_subject = f"{model_id} at {endpoint.address}"
        self._pinned = replies.pinned(self._pin_subject)
        self._named_in_replies: str | None = None  # OpenRouter's, which is asked for in the body

    @property
    def provider(self) -> str | None:
        return self._pinned or (self._chosen if self.offers is not None else None)

    @property
    def gains_from_a_head_start(self) -> bool:
        is_a_router = (
            self.offers is not None or is_hugging_face(self.endpoint.url) or "openrouter" in self.endpoint.address
        )
        is_pinned = self._pinned or self._chosen or self._named_in_replies
        return self._limits.caching.is_wanted or (is_a_router and not is_pinned)

    def output_limit(self, question: Question) -> int:
        return self._limits.wanted(question)

    def keep_to(self, provider: str) -> None:
        if not self._pinned and live_offers(self._server, self._repo) is None:
            self._named_in_replies = provider
        elif not self._chosen:
            self._pinned = provider

    def prepare(self) -> Settings:
        self.offers = live_offers(self._server, self._repo)
        if self.offers is not None or is_hugging_face(self.endpoint.url) or self._pinned:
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
        candidate = self._candidate
        live = list(self.offers or ())
        suffix = next((provider for provider in live if provider != self.provider), "featherless-ai")
        pinned = f"{candidate.model.partition(':')[0]}:{suffix}"
        how = f"MODEL={pinned}" if candidate.provider == TEACHER else f"--model {pinned} --label {candidate.label}"
        ways = [f"It is pinned to {self._pinned}, which answered first."] if self._pinned else []
        if self.offers is not None:
            ways.append(f"The router's live providers for it: {', '.join(live) or 'none is listed'}.")
        ways.append(f"Enable one at huggingface.co/settings/inference-providers, and name it, as in {how}.")
        if tag := candidate.ollama_tag:
            ways.append(f"Or run `ollama pull {tag}`, then --provider ollama --candidates {candidate.label}.")
        return " ".join(ways)

    def price(self, provider: str | None) -> Price | None:
        offer = self._offer_of(provider)
        return offer.price if offer else None

    def ask(self, question: Question, transcript: Transcript) -> Reply:
        body = self._settings.model_dump(include={"temperature", "seed"}) | {"messages": question.messages}
        if transcript.is_streamed:  # as a rule, since the router ends a silent reply at 120 s
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        if self._named_in_replies:
            body["provider"] = {"order": [self._named_in_replies], "allow_fallbacks": False}
        return self._limits.fit(question, body, partial(self._send, question, transcript), transcript)

    def _send(self, question: Question, transcript: Transcript, body: Body, limit: int) -> Reply | None:
        """The text goes to the transcript. None if the router chose another provider than for the first request."""
        body = body | {"model": f"{self._repo}:{self._pinned}" if self._pinned else self._settings.model}
        if mark := body.pop(MARK, None):
            first, *rest = body["messages"]
            body["messages"] = [first | {"content": [{"type": "text", "text": first["content"], MARK: mark}]}, *rest]
        with self._server.stream("/chat/completions", body, _Chunk.model_validate) as (headers, chunks):
            routed_to = re.sub(r"[^\w.-]", "", headers.get("x-inference-provider", "")) or None
            if routed_to and routed_to != (wanted := self._chosen or self._settle_on(routed_to)):
                if body["model"] == f"{self._repo}:{wanted}":
                    raise TransientError(f"the router sent it to {routed_to}, not to {wanted}")
                return None
            self._heed_the_listing()
            reply = Reply(served_by=routed_to or self._pinned)
            usage = _Usage()
            finish_reason = None
            stop_details = None
            has_ended = "event-stream" not in headers.get("content-type", "")
            for chunk in chunks:
                if chunk.model and not reply.served_as:
                    self._require_the_model(chunk.model, bool(routed_to))
                    name = quoted(chunk.model).removesuffix(f":{reply.served_by}")
                    reply = replace(reply, served_as=name)
                if chunk.provider and not reply.served_by:
                    reply = replace(reply, served_by=quoted(chunk.provider))
                    self._named_in_replies = self._named_in_replies or reply.served_by
                usage = chunk.usage or usage
                has_ended |= chunk.done
                for choice in (chunk.choices or ())[:1]:
                    finish_reason = choice.finish_reason or finish_reason
                    stop_details = choice.stop_details or stop_details
                    try:
                        transcript.add(*_texts(choice.message or _Message()))
                    except ModelFault as fault:
                        return replace(reply, fault=fault.kind)
        reply = replace(reply, **usage.counts())
        _require_whole_prompt(question, reply.prompt_tokens or 0)
        if not finish_reason and has_ended and reply.output_tokens:  # some gateways never give one
            finish_reason = "length" if reply.output_tokens >= limit else "stop"
        cost = _dollars(usage.cost or usage.estimated_cost or headers.get("x-litellm-response-cost"))
        return replace(reply, cut_off=was_cut_off(finish_reason, reply.output_tokens, limit, stop_details), cost=cost)

    def _settle_on(self, provider: str) -> str | None:
        """The pinned provider: this one, unless another was there first."""
        if self._pinned is None:
            self._replies.pin(self._pin_subject, provider)
            self._pinned = self._replies.pinned(self._pin_subject)
        return self._pinned

    def _require_the_model(self, served: str, was_routed: bool) -> None:
        """A one-model server answers whatever name it is asked for. A teacher's proxy may call it anything."""
        candidate = self._candidate
        if candidate.provider == TEACHER or any(is_same_model(it, served) for it in (self._repo, self._settings.model)):
            return
        if (was_routed and may_be_a_providers_alias(served)) or (
            is_nameless(served) and not candidate.shares_its_server
        ):
            return
        address = self._settings.endpoint
        name = quoted(served)
        if is_nameless(served):
            remedy = "Name the one that it has loaded, with --candidates LABEL."
            raise Refusal(f"{address} calls its model {name}, whichever is asked for. {remedy}")
        remedy = f"Load that model, or score this one with --model {name} and a --label."
        raise Refusal(f"another model answered: {address} serves {name}, not {self._repo}. {remedy}")


def _texts(message: _Message) -> tuple[str | None, str | None]:
    content = message.content
    text = "".join(part.text for part in content) if isinstance(content, list) else content
    return text, message.reasoning_content or message.reasoning or message.reasoning_text


def _require_whole_prompt(question: Question, tokens_read: int) -> None:
    letters = sum(len(message["content"]) for message in question.messages)
    if letters > 1000 and 0 < tokens_read < letters / _MOST_LETTERS_IN_A_TOKEN:
        cut = f"the server cut the prompt to {tokens_read} tokens, of about {question.tokens}"
        raise Overflow(cut, "a longer context on the server")


def _dollars(reported: Any) -> float | None:
    """Servers with no prices report 0."""
    try:
        return float(reported) if 0 < float(reported) < math.inf else None
    except TypeError, ValueError:
        return None
