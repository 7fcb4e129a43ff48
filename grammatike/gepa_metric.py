"""The metric, in the shape that DSPy's evaluators and optimizers call."""

from typing import Any

import dspy

from .comparison import Comparison
from .scheme import Analysis
from .tables import TokenGraph, VerbalUnits

_MOST_MISTAKES_NAMED = 60  # a looping reply can invent hundreds of rows


def syntax_metric(gold: Any, pred: Any, trace: Any = None, pred_name: Any = None, pred_trace: Any = None) -> Any:
    """A dspy.Prediction with `score`, `field_score`, `relation_score`, `vu_score`, `feedback` and `mistakes`."""
    comparison = Comparison(_tables(gold), _tables(pred))
    messages = [mistake.message for mistake in comparison.mistakes]
    if len(messages) > _MOST_MISTAKES_NAMED:
        messages[_MOST_MISTAKES_NAMED:] = [f"... and {len(messages) - _MOST_MISTAKES_NAMED} more mistakes"]
    return dspy.Prediction(
        score=comparison.score,
        field_score=comparison.fields.score,
        relation_score=comparison.relations.score,
        vu_score=comparison.units.score,
        feedback="\n".join(messages) or "The analysis is fully correct.",
        mistakes=comparison.mistakes,
    )


def _tables(analysis: Any) -> Analysis:
    """Tables may come as rows or as text, and a failed prediction has none."""
    units, graph = (getattr(analysis, table, None) or [] for table in ("verbalunits", "tokengraph"))
    return Analysis(VerbalUnits.model_validate(units), TokenGraph.model_validate(graph))
