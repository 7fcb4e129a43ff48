"""A teacher at its provider's own address, reached by DSPy or, failing that, LiteLLM."""

from typing import Any

import dspy
from dspy import lm15
from dspy.clients.call_result import response_text
from dspy.clients.execution import execute, prepare
from dspy.utils.exceptions import LMError, LMTransportError, is_retryable_lm_error

from ..environment import Endpoint
from .route import Hiccup, Messages, Refusal, Reply, Sampling, Unreachable, was_cut_off
from .transport import Server


class NativeRoute:
    def __init__(self, model: str, endpoint: Endpoint, sampling: Sampling, timeout: float) -> None:
        remedy = "Check MODEL and REFLECTION_MODEL, which are written provider/name."
        self._server = Server(endpoint, timeout, if_down="Check the network.", if_no_model=remedy)
        self._settings = sampling.settings(may_think=False)
        key = {"api_key": endpoint.key} if endpoint.key else {}
        self._lm = dspy.LM(model, cache=False, num_retries=0, timeout=timeout, **key)

    def prepare(self, prompt_tokens: int) -> dict[str, Any]:
        return {"model": self._lm.model} | self._settings

    def ask(self, messages: Messages) -> Reply:
        request = lm15.request_from_openai_chat({"model": self._lm.model, "messages": messages} | self._settings)
        try:
            result = execute(self._lm, prepare(self._lm, request, {}))  # lm(request) would not return the cost
        except LMError as error:
            raise self._failure(error) from None
        response = result.responses[0]
        return Reply(
            text=self._server.endpoint.redact_reply(response_text(response) or ""),
            cut_off=was_cut_off(response.finish_reason, response.usage.output_tokens, self._settings["max_tokens"]),
            prompt_tokens=response.usage.input_tokens,
            output_tokens=response.usage.output_tokens,
            cost=result.cost or None,
        )

    def _failure(self, error: Any) -> Exception:
        if error.status:
            return self._server.failure(error.status, error.message, error.retry_after)
        detail = self._server.endpoint.redact(error.message).strip().partition("\n")[0]
        if isinstance(error, LMTransportError) and "connect" in detail.lower():
            return Unreachable(f"the provider cannot be reached ({detail}). {self._server.if_down}")
        if is_retryable_lm_error(error):
            return Hiccup(detail)
        return Refusal(f"DSPy cannot call it ({detail}). {self._server.if_no_model}")
