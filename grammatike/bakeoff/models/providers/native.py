"""A teacher at its provider's own address, reached by DSPy or, failing that, LiteLLM."""

import os
import re
import ssl
from dataclasses import replace
from functools import partial
from typing import Any

import certifi
import dspy
from dspy import lm15

from grammatike import InputError

from ..endpoints import Endpoint
from ..failures import Refusal, TransientError, Unreachable
from ..route import Question, Reply, Route, RouteOptions, Settings
from ..transcript import Transcript
from .caching import MARK, Caching
from .limits import Body, Limits, was_cut_off
from .transport import Complaints, certificate_refusal, quoted

TIMEOUT = 3600
_CHECK_THE_NAME = "Check MODEL and REFLECTION_MODEL, which are written provider/name."


class NativeRoute(Route):
    def __init__(self, model: str, endpoint: Endpoint, options: RouteOptions) -> None:
        self.endpoint = replace(endpoint, url=_address_of(model, endpoint))
        self._settings = options.settings(model, may_think=False)
        self._limits = Limits(self._settings.max_tokens, options, Caching(True), may_rename=False)  # DSPy names it
        _trust_certifi_if_python_trusts_nobody()
        # Given the address outright, no library looks for another in the environment.
        access = {"api_key": endpoint.key, "api_base": self.endpoint.url} if endpoint.key else {}
        access = {name: value for name, value in access.items() if value}
        self._lm = dspy.LM(model, cache=False, num_retries=0, timeout=options.timeout or TIMEOUT, **access)

    def prepare(self) -> Settings:
        return self._settings

    def output_limit(self, question: Question) -> int:
        return self._limits.wanted(question)

    @property
    def gains_from_a_head_start(self) -> bool:
        return self._limits.caching.is_wanted

    def ask(self, question: Question, transcript: Transcript) -> Reply:
        body = {"model": self._lm.model, "messages": question.messages}
        return self._limits.fit(question, body, partial(self._send, transcript), transcript)

    def _send(self, transcript: Transcript, body: Body, limit: int) -> Reply:
        request = lm15.request_from_openai_chat({name: value for name, value in body.items() if name != MARK})
        if MARK in body:
            request = replace(request, config=replace(request.config, cache=lm15.CacheConfig(prefix="stable")))
        try:
            with dspy.context(callbacks=[]):  # those of the program that asked are for its own call
                response = self._lm(request)
        except dspy.LMError as error:
            raise self._failure(error) from None
        transcript.add(response.text)
        usage = response.usage
        stop_details = (response.provider_data or {}).get("stop_details")
        return Reply(
            cut_off=was_cut_off(response.finish_reason, usage.output_tokens, limit, stop_details),
            prompt_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cache_read_tokens or 0,
            cache_write_tokens=usage.cache_write_tokens or 0,
            served_as=response.model,
        )

    def _failure(self, error: Any) -> BaseException:
        if error.status:
            return Complaints(self.endpoint, _CHECK_THE_NAME).failure(error.status, error.message, error.retry_after)
        detail = quoted(error.message.strip().partition("\n")[0])
        if untrusted := certificate_refusal(detail, self.endpoint):
            return untrusted
        if isinstance(error, dspy.LMTransportError) and "connect" in detail.lower():
            return Unreachable(f"{self.endpoint.address} cannot be reached ({detail}). Check the network.")
        if dspy.is_retryable_lm_error(error):
            return TransientError(detail)
        return Refusal(f"DSPy cannot call it ({detail}). {_CHECK_THE_NAME}", said=error.message)


def _trust_certifi_if_python_trusts_nobody() -> None:
    """As python.org's Python does on a Mac. DSPy takes no certificates but from the environment."""
    has_none = not (ssl.get_default_verify_paths().capath or ssl.create_default_context().get_ca_certs())
    if has_none and not os.environ.get("SSL_CERT_FILE"):
        os.environ["SSL_CERT_FILE"] = certifi.where()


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
    falls_back_on_openai = provider in (*litellm.openai_compatible_providers, "openai_like", "custom_openai")
    if not address and falls_back_on_openai:
        raise InputError(f"The teacher, {model}, has no address. Put its server's in .env, as {endpoint.url_setting}.")
    return _unredirected(address, _redirect(provider), provider, endpoint)


def _unredirected(address: str | None, redirect: str | None, provider: str, endpoint: Endpoint) -> str | None:
    if redirect and endpoint.key:
        remedy = f"Unset it, set {endpoint.url_setting} instead, or give the key as {provider.upper()}_API_KEY."
        raise InputError(f"{redirect} would take {endpoint.key_setting} to an address it was not set for. {remedy}")
    return address or (redirect and os.environ[redirect])


def _redirect(provider: str) -> str | None:
    """The variable, if one is set, by which the libraries would reach this provider at another address."""
    pattern = rf"{re.split('[-_]', provider.upper())[0]}_(\w+_)?(API_BASE|BASE_URL|API_URL|ENDPOINT)"
    return next((name for name, value in sorted(os.environ.items()) if value and re.fullmatch(pattern, name)), None)
