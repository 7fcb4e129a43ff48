"""Every model that has been run or could be, with its rows, in the terms that the policy weighs."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from ..results import Key
from ..roster import Candidate
from .policy import BOTH, Expense, Model, Row
from .standings import Standing

BOTH_SUFFIX = "+gepa"  # of the label under which demos follow gepa
_FEWEST_FOR_A_GAP = 20  # sentences of a confirmation that is still open


@dataclass
class Contender:
    label: str
    provider: str
    size: float | None  # billions of parameters
    standings: dict[str, Standing] = field(default_factory=dict)  # by stage
    failed: set[str] = field(default_factory=set)

    @property
    def is_hosted(self) -> bool:
        return self.provider == "huggingface"

    def price_of(self, standing: Standing) -> float | None:
        return standing.dollars if self.is_hosted else standing.hours

    @property
    def price(self) -> float | None:
        prices = [price for it in self.standings.values() if (price := self.price_of(it)) is not None]
        return min(prices, default=None)


def line_up(standings: Sequence[Standing], errors: Sequence[Key], listed: Sequence[Candidate]) -> list[Contender]:
    found = {(it.label, it.provider): Contender(it.label, it.provider, _size(it.tier, it.model)) for it in listed}

    def place(key: Key, size: float | None) -> tuple[Contender, str]:
        plain = key.label.removesuffix(BOTH_SUFFIX)
        if key.stage == "bootstrap" and plain != key.label and (plain, key.provider) in found:
            return found[plain, key.provider], BOTH
        return found.setdefault((key.label, key.provider), Contender(key.label, key.provider, size)), key.stage

    for standing in sorted(standings, key=lambda it: len(it.run.label)):  # so a label comes before its suffixed one
        contender, stage = place(standing.run.key, _size(standing.run.tier, standing.run.model))
        contender.standings[stage] = standing
    for key in errors:
        contender, stage = place(key, None)
        contender.failed.add(stage)
    return list(found.values())


def _size(tier: str, model: str) -> float | None:
    match = re.search(r"(?<![\d.])(\d+(?:\.\d+)?)([bm])\b", f"{tier} {model}".lower().replace("_", " "))
    return float(match[1]) / (1000 if match[2] == "m" else 1) or None if match else None


def likely_price(contender: Contender, others: Sequence[Contender]) -> float | None:
    """Its own, or else in proportion to that of the model nearest in size."""
    if contender.price is not None or not (size := contender.size):
        return contender.price
    known = [(it.size, it.price) for it in others if it.is_hosted == contender.is_hosted and it.size and it.price]
    if not known:
        return None
    nearest_size, price = min(known, key=lambda pair: abs(math.log(pair[0] / size)))
    return price * size / nearest_size


def as_model(contender: Contender, others: Sequence[Contender]) -> Model:
    price = likely_price(contender, others)
    expense = Expense(contender.is_hosted, contender.size or math.inf if price is None else price)
    model = Model(contender.label, contender.provider, expense, failed=contender.failed)
    for stage, standing in contender.standings.items():
        own_price = contender.price_of(standing)
        model.rows[stage] = Row(
            stage=stage,
            expense=expense if own_price is None else Expense(contender.is_hosted, own_price),
            gap=gap_of(standing),
            verdict=standing.verdict,
            ill_formed=max(standing.ill_formed, standing.failed / len(standing.scores)),
            confirmed_up_to=standing.confirmed.confirmation.tried if standing.confirmed else 0,
        )
    return model


def gap_of(standing: Standing) -> float | None:
    """On real prose, once there is enough of it to go by."""
    if confirmed := standing.deciding:
        differences = confirmed.confirmation.differences
        if confirmed.is_sure or len(differences) >= _FEWEST_FOR_A_GAP or not standing.against_teacher:
            return -fmean(differences)
    return -standing.against_teacher.mean if standing.against_teacher else None
