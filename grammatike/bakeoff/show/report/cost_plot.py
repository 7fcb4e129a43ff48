"""Where each row goes in the plot of score against cost, and where its number goes so as to cover nothing."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from grammatike.bakeoff.decision import Standing

_LEFT = 55
_WIDTH = 335
_BOTTOM = 225
_HEIGHT = 200
_ROOM_ACROSS = 15
_ROOM_DOWN = 12  # that a sign or a number takes


class Point(NamedTuple):
    number: int
    standing: Standing
    x: float
    y: float
    label_x: float
    label_y: float


class CostPlot:
    """Costs differ a thousandfold, so the scale is of powers of ten, with a place of its own for nothing."""

    def __init__(self, standings: Sequence[Standing], unit: str) -> None:
        known = [(number, it) for number, it in enumerate(standings, start=1) if getattr(it, unit) is not None]
        costs = [getattr(standing, unit) for _, standing in known]
        powers = [math.log10(cost) for cost in costs if cost > 0] or [0]
        self._low = math.floor(min(powers))
        self._high = max(self._low + 1, math.ceil(max(powers)))
        self._start = 0.15 if 0 in costs else 0
        self.ticks = [10.0**power for power in range(self._low, self._high + 1)]
        if 0 in costs:
            self.ticks.insert(0, 0)
        places = [(self.x(cost), self.y(standing.mean)) for cost, (_, standing) in zip(costs, known, strict=True)]
        taken = list(places)
        self.points = []
        for (number, standing), place in zip(known, places, strict=True):
            taken.append(_free_place_near(*place, taken))
            self.points.append(Point(number, standing, *place, *taken[-1]))

    def x(self, cost: float) -> float:
        if not cost:
            return _LEFT
        share = (math.log10(cost) - self._low) / (self._high - self._low)
        return round(_LEFT + _WIDTH * (self._start + (1 - self._start) * share), 1)

    def y(self, score: float) -> float:
        return round(_BOTTOM - _HEIGHT * score, 1)


def _free_place_near(x: float, y: float, taken: Sequence[tuple[float, float]]) -> tuple[float, float]:
    steps = sorted(((across, down) for across in range(-6, 7) for down in range(-6, 7)), key=lambda it: math.hypot(*it))
    places = ((x + across * _ROOM_ACROSS, y + down * _ROOM_DOWN) for across, down in steps)

    def is_free(place: tuple[float, float]) -> bool:
        is_inside = _LEFT - 15 <= place[0] <= _LEFT + _WIDTH + 20 and 10 <= place[1] <= _BOTTOM
        covers = (abs(place[0] - a) < _ROOM_ACROSS - 0.5 and abs(place[1] - b) < _ROOM_DOWN - 0.5 for a, b in taken)
        return is_inside and not any(covers)

    return next(filter(is_free, places), (x, y))
