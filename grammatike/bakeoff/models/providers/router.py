"""Hugging Face's router: who serves each model, how and at what price, and which of them we keep to."""

import threading
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any

from filelock import FileLock
from pydantic import BaseModel, OnErrorOmit, TypeAdapter, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from ..endpoints import Endpoint
from ..failures import Hiccup, ModelFault, Refusal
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
    except Hiccup, Refusal, ModelFault:
        return {}
    data = body.get("data", body)
    entries = TypeAdapter(list[OnErrorOmit[_Entry]]).validate_python(data if isinstance(data, list) else [data])
    return {entry.id.lower(): entry.providers for entry in entries}


class Pin:
    """So that every stage and rerun gets one provider. A line of a file: the model and its address, a tab, and who."""

    def __init__(self, path: Path, subject: str) -> None:
        self.path, self._prefix = path, f"{subject}\t"
        self.provider = self._read()

    def settle_on(self, provider: str) -> str:
        """The pinned provider: this one, unless another was there first."""
        if self.provider is None:
            with FileLock(f"{self.path}.lock"), self.path.open("a", encoding="utf-8") as file:
                if (earlier := self._read()) is None:
                    file.write(f"\n{self._prefix}{provider}")
            self.provider = earlier or provider
        return self.provider

    def _read(self) -> str | None:
        lines = self.path.read_text(encoding="utf-8-sig", errors="replace").splitlines() if self.path.is_file() else []
        return next((line.removeprefix(self._prefix).strip() for line in lines if line.startswith(self._prefix)), None)
