"""A server's list of models: on Hugging Face's router, who serves each one, how, and at what price."""

import threading
from contextlib import suppress
from functools import cache
from typing import Annotated, Any

from pydantic import BaseModel, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from grammatike.bakeoff.models.endpoints import Endpoint
from grammatike.bakeoff.models.failures import Hiccup, ModelFault, Refusal
from grammatike.bakeoff.models.route import Price

from .transport import Server

_SECONDS = 10
_FETCHING = threading.Lock()  # so that candidates that start together share one request


def _none_if_invalid(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        return None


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
    providers: list[Annotated[Offer | None, _IF_VALID]]


def live_offers(endpoint: Endpoint, repo: str, timeout: float) -> dict[str, Offer] | None:
    """By provider, the fastest first. None if this is no router or its listing is out of reach: it is only advice."""
    with _FETCHING:
        entries = _entries(endpoint, "/models", timeout)
    if not entries:
        return None
    entry = entries.get(repo.lower()) or _entries(endpoint, f"/models/{repo}", timeout).get(repo.lower())
    live = [offer for offer in (entry.providers if entry else ()) if offer and offer.status == "live"]
    return {offer.provider: offer for offer in sorted(live, key=lambda offer: -(offer.throughput or 0))}


@cache
def _entries(endpoint: Endpoint, path: str, timeout: float) -> dict[str, _Entry]:
    try:
        body = Server(endpoint, min(timeout, _SECONDS), if_down="", if_no_model="").call(path)
    except (Hiccup, Refusal, ModelFault):
        return {}
    data, entries = body.get("data", body), {}
    for listed in data if isinstance(data, list) else [data]:
        with suppress(ValidationError):
            entry = _Entry.model_validate(listed)
            entries[entry.id.lower()] = entry
    return entries
