"""A teacher at its provider's own address, reached by DSPy or, failing that, LiteLLM."""

from typing import Any

import dspy
from dspy import lm15

from grammatike.bakeoff.models.endpoints import Endpoint
from grammatike.bakeoff.models.route import (
    Hiccup,
    Messages,
    Refusal,
    Reply,
    Sampling,
    Settings,
    Unreachable,
    was_cut_off,
)

from .transport import Server


class NativeRoute:
    def __init__(self, model: str, endpoint: Endpoint, sampling: Sampling, timeout: float) -> None:
        remedy = "Check MODEL and REFLECTION_MODEL, which are written provider/name."
        self._server = Server(endpoint, timeout, if_down="Check the network.", if_no_model=remedy)
        self._settings = sampling.settings(model, may_think=False)
        key = {"api_key": endpoint.key} if endpoint.key else {}
        self._lm = dspy.LM(model, cache=False, num_retries=0, timeout=timeout, **key)

    def prepare(self, prompt_tokens: int) -> Settings:
        return self._settings

    def ask(self, messages: Messages) -> Reply:
        request = lm15.request_from_openai_chat(self._settings.model_dump() | {"messages": messages})
        lm = self._lm.copy()  # with a history of its own, which is where DSPy puts the cost
        try:
            with dspy.context(disable_history=False, callbacks=[]):
                response = lm(request)
        except dspy.LMError as error:
            raise self._failure(error) from None
        return Reply(
            text=self._server.endpoint.redact_reply(response.text or ""),
            cut_off=was_cut_off(response.finish_reason, response.usage.output_tokens, self._settings.max_tokens),
            prompt_tokens=response.usage.input_tokens,
            output_tokens=response.usage.output_tokens,
            cost=lm.history[-1]["cost"] or None,
        )

    def _failure(self, error: Any) -> Exception:
        if error.status:
            return self._server.failure(error.status, error.message, error.retry_after)
        detail = self._server.endpoint.redact(error.message).strip().partition("\n")[0]
        if isinstance(error, dspy.LMTransportError) and "connect" in detail.lower():
            return Unreachable(f"the provider cannot be reached ({detail}). {self._server.if_down}")
        if dspy.is_retryable_lm_error(error):
            return Hiccup(detail)
        return Refusal(f"DSPy cannot call it ({detail}). {self._server.if_no_model}")
