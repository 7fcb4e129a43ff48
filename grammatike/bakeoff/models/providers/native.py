"""A teacher at its provider's own address, reached by DSPy or, failing that, LiteLLM."""

import os
import re
from dataclasses import replace
from typing import Any

import dspy
from dspy import lm15

from grammatike.bakeoff.models.endpoints import Endpoint
from grammatike.bakeoff.models.failures import Hiccup, Refusal, Unreachable
from grammatike.bakeoff.models.route import Question, Reply, Route, Sampling, Settings
from grammatike.bakeoff.models.transcript import Transcript
from grammatike.inputs import InputError

from .limits import Limits, was_cut_off
from .transport import Complaints, quoted

TIMEOUT = 600


class NativeRoute(Route):
    def __init__(self, model: str, endpoint: Endpoint, sampling: Sampling, timeout: float | None) -> None:
        self.endpoint = replace(endpoint, url=_address_of(model, endpoint))
        remedy = "Check MODEL and REFLECTION_MODEL, which are written provider/name."
        self._complaints = Complaints(self.endpoint, if_no_model=remedy)
        self._settings = sampling.settings(model, may_think=False)
        self._limits = Limits(self._settings.max_tokens, sampling.answer_tokens)
        # Given the address outright, no library looks for another in the environment.
        access = {"api_key": endpoint.key, "api_base": self.endpoint.url} if endpoint.key else {}
        access = {name: value for name, value in access.items() if value}
        self._lm = dspy.LM(model, cache=False, num_retries=0, timeout=timeout or TIMEOUT, **access)

    def prepare(self) -> Settings:
        return self._settings

    def ask(self, question: Question, transcript: Transcript) -> Reply:
        while True:
            limit = self._limits.output_limit(question)
            body: dict[str, Any] = {"model": self._lm.model, "messages": question.messages, "max_tokens": limit}
            if question.temperature is not None and "temperature" not in self._limits.unsupported:
                body["temperature"] = question.temperature
            try:
                with dspy.context(callbacks=[]):  # those of the program that asked are for its own call
                    response = self._lm(lm15.request_from_openai_chat(body))
                break
            except dspy.LMError as error:
                failure = self._failure(error)
                learnt = isinstance(failure, Refusal) and self._limits.learn_from(failure, body, question)
                if not learnt or self._limits.name != "max_tokens":  # DSPy chooses the limit's name
                    raise failure from None
        transcript.add(response.text)
        reply = Reply(
            cut_off=was_cut_off(response.finish_reason, response.usage.output_tokens, limit),
            prompt_tokens=response.usage.input_tokens,
            output_tokens=response.usage.output_tokens,
            served_as=response.model,
        )
        return self._limits.judged(reply, limit, question)

    def _failure(self, error: Any) -> Exception:
        if error.status:
            return self._complaints.failure(error.status, error.message, error.retry_after)
        detail = quoted(error.message.strip().partition("\n")[0])
        if isinstance(error, dspy.LMTransportError) and "connect" in detail.lower():
            return Unreachable(f"{self.endpoint.address} cannot be reached ({detail}). Check the network.")
        if dspy.is_retryable_lm_error(error):
            return Hiccup(detail)
        remedy = self._complaints.if_no_model
        return Refusal(f"DSPy cannot call it ({detail}). {remedy}", said=error.message)


def _address_of(model: str, endpoint: Endpoint) -> str | None:
    """Where the requests will go. A variable such as ANTHROPIC_BASE_URL redirects only the provider's own key."""
    try:
        provider = lm15.LMRouter(lm15.RouterConfig(env={})).resolve_openai_chat(model).provider
    except lm15.UnknownModelError:
        return _address_by_litellm(model, endpoint)
    redirect = _redirect(model.partition("/")[0] if "/" in model else provider)
    if redirect and not endpoint.key:
        return os.environ[redirect]
    try:
        router = lm15.LMRouter(lm15.RouterConfig(env={}, api_keys={provider: "unused"}))
        return router.lm(f"{provider}:any").base_url
    except lm15.LM15Error:  # a cloud's, which depends on the account
        return _unredirected(None, redirect, provider, endpoint)


def _address_by_litellm(model: str, endpoint: Endpoint) -> str | None:
    import litellm  # five seconds

    try:
        _, provider, _, address = litellm.get_llm_provider(model)
    except litellm.BadRequestError:
        raise InputError(f"No provider is known for {model}. Write it as provider/name, or set API_BASE.") from None
    if not address and provider in (
        *litellm.openai_compatible_providers,
        "openai_like",
        "custom_openai",
    ):  # it would fall back on OpenAI's
        raise InputError(f"The teacher, {model}, has no address. Put its server's in .env, as {endpoint.url_setting}.")
    return _unredirected(address, _redirect(provider), provider, endpoint)


def _unredirected(address: str | None, redirect: str | None, provider: str, endpoint: Endpoint) -> str | None:
    if redirect and endpoint.key:
        raise InputError(
            f"{redirect} would take {endpoint.key_setting} to an address that it was not set for. Unset it, "
            f"set {endpoint.url_setting} instead, or give the key as {provider.upper()}_API_KEY."
        )
    return address or (redirect and os.environ[redirect])


def _redirect(provider: str) -> str | None:
    """The variable, if one is set, by which the libraries would reach this provider at another address."""
    pattern = rf"{re.split('[-_]', provider.upper())[0]}_(\w+_)?(API_BASE|BASE_URL|API_URL|ENDPOINT)"
    return next((name for name, value in sorted(os.environ.items()) if value and re.fullmatch(pattern, name)), None)
