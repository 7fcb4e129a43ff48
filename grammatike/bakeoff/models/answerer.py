"""Who really answered. One function says whether two are the same, for candidates and teachers alike."""

from pydantic import BaseModel

from ..digest import digest
from .providers.model_names import is_nameless
from .route import Settings

_SAMPLING = {"temperature", "seed", "repeat_penalty", "top_k", "top_p", "precision"}


class Answerer(BaseModel, frozen=True):
    """None is not known. An output limit is no part of it."""

    model: str  # as it was asked for
    address: str | None = None
    digest: str | None = None  # of the weights, where they can be seen
    provider: str | None = None  # behind a router
    served_name: str | None = None
    sampling: dict[str, float | str | None] | None = None

    @classmethod
    def of(cls, model: str, address: str | None, settings: Settings | None) -> Answerer:
        """All that is known before a reply."""
        if settings is None:
            return cls(model=model, address=address)
        weights = digest(settings.weights, 12) if settings.weights else None
        sampling = settings.model_dump(include=_SAMPLING)
        return cls(
            model=model, address=address or settings.endpoint, digest=settings.digest or weights, sampling=sampling
        )

    def served(self, provider: str | None, name: str | None) -> Answerer:
        """With what a server has said of itself."""
        return self.model_copy(update={"provider": provider or self.provider, "served_name": name or self.served_name})

    @property
    def is_identified(self) -> bool:
        """If not, the same address may have another model tomorrow, and nothing would show it."""
        return bool(self.digest or (self.served_name and not is_nameless(self.served_name)))


def what_changed(before: Answerer, now: Answerer) -> str | None:
    """In words; None if they are the same, as far as both are known."""
    facts = ["model", "digest", "provider", "served_name"]
    if not (before.digest and now.digest):  # the same weights are the same model anywhere
        facts.insert(1, "address")
    pairs = {fact: (getattr(before, fact), getattr(now, fact)) for fact in facts}
    pairs = {fact: pair for fact, pair in pairs.items() if None not in pair}
    if before.sampling is not None and now.sampling is not None:
        pairs |= {name: (before.sampling.get(name), now.sampling.get(name)) for name in sorted(_SAMPLING)}
    for fact, pair in pairs.items():
        if pair[0] != pair[1]:
            old, new = ("not set" if value is None else str(value)[-80:] for value in pair)
            return f"its {fact.replace('_', ' ')} was {old}, and is now {new}"
    return None


def is_same(one: Answerer, other: Answerer) -> bool:
    return what_changed(one, other) is None
