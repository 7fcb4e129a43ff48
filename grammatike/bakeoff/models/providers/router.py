"""Hugging Face's router: who serves each model, how, and at what price."""

import threading
from contextlib import suppress
from functools import cache, partial
from typing import Annotated, Any

from pydantic import BaseModel, OnErrorOmit, TypeAdapter, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from ..endpoints import Endpoint
from ..failures import ModelFault, Refusal, TransientError
from ..route import Price
from .transport import Server

_SECONDS = 10
_FETCHING = threading.Lock()  # so that candidates that start together share one request


def _none_if_invalid(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    with suppress(ValidationError):
        return validate(value)


_IF_VALID = WrapValidator(_none_if_invalid)


class _Pricing(BaseModel):
    input: float
    output: float


class Offer(BaseModel):
    provider: str
    status: str = ""
    context_length: Annotated[int | None, _IF_VALID] = None
    pricing: Annotated[_Pricing | None, _IF_VALID] = None
    throughput: Annotated[float | None, _IF_VALID] = None

    @property
    def price(self) -> Price | None:
        return Price(**dict(self.pricing), source="the router's listing") if self.pricing else None


class _Entry(BaseModel):
    id: str
    providers: list[OnErrorOmit[Offer]]


def live_offers(server: Server, repo: str) -> dict[str, Offer] | None:
    """By provider, the fastest first. None if this is no router or its listing is out of reach: it is only advice."""
    listed = partial(_listed, server.endpoint, min(server.timeout, _SECONDS))
    with _FETCHING:
        models = listed("/models")
    if not models:
        return None
    if repo.lower() not in models:
        models = listed(f"/models/{repo}")
    live = [offer for offer in models.get(repo.lower(), ()) if offer.status == "live"]
    return {offer.provider: offer for offer in sorted(live, key=lambda offer: -(offer.throughput or 0))}


@cache
def _listed(endpoint: Endpoint, timeout: float, path: str) -> dict[str, list[Offer]]:
    try:
        body = Server(endpoint, if_no_model="", if_down="", timeout=timeout).call(path)
    except TransientError, Refusal, ModelFault:
        return {}
    data = body.get("data", body)
    entries = TypeAdapter(list[OnErrorOmit[_Entry]]).validate_python(data if isinstance(data, list) else [data])
    return {entry.id.lower(): entry.providers for entry in entries}
