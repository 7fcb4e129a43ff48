"""The chat-completions API: Hugging Face's router, a cluster of one's own, or a teacher behind a proxy."""

from typing import Any

from pydantic import BaseModel, Field, ValidationError

from grammatike.bakeoff.models.endpoints import Endpoint
from grammatike.bakeoff.models.route import Messages, Reply, Sampling, Settings, was_cut_off

from .transport import Server


class _Part(BaseModel):
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cost: Any = None  # no standard says what these hold
    estimated_cost: Any = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class HostedRoute:
    def __init__(
        self, model_id: str, endpoint: Endpoint, sampling: Sampling, timeout: float, limit_field: str = "max_tokens"
    ) -> None:
        self._server = Server(
            endpoint,
            timeout,
            if_down=f"Check the network and {endpoint.url_setting}.",
            if_no_model=f"Check that {endpoint.address} serves {model_id}, and that its provider is enabled.",
        )
        # Nothing tells whether a hosted model thinks, so it may unless the roster says otherwise.
        self._settings = sampling.settings(model_id, may_think=sampling.thinks is not False)
        self._body = self._settings.model_dump(exclude={"max_tokens"}) | {limit_field: self._settings.max_tokens}
        self._settings.endpoint = endpoint.address

    def prepare(self, prompt_tokens: int) -> Settings:
        return self._settings

    def ask(self, messages: Messages) -> Reply:
        data = self._server.call("/chat/completions", self._body | {"messages": messages})
        try:
            completion = _Completion.model_validate(data)
        except ValidationError:
            raise self._server.malformed(data) from None
        choice, usage = completion.choices[0], completion.usage or _Usage()
        content = choice.message.content
        text = "".join(part.text for part in content) if isinstance(content, list) else content or ""
        cost = usage.cost or usage.estimated_cost
        redact = self._server.endpoint.redact_reply
        return Reply(
            text=redact(text),
            thinking=redact(choice.message.reasoning_content or choice.message.reasoning or ""),
            cut_off=was_cut_off(choice.finish_reason, usage.completion_tokens, self._settings.max_tokens),
            prompt_tokens=usage.prompt_tokens,
            output_tokens=usage.completion_tokens,
            cost=cost if isinstance(cost, int | float) and cost > 0 else None,  # servers with no prices report 0
        )
