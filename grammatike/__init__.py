"""Syntactic analysis of Ancient Greek: the scheme, its DSPy signature, gold examples and metric."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .adapter import TableAdapter as TableAdapter
    from .gepa_metric import syntax_metric as syntax_metric
    from .gold import GOLD_EXAMPLES as GOLD_EXAMPLES
    from .scheme import Token as Token
    from .scheme import TokenAnalysis as TokenAnalysis
    from .scheme import VerbalExpression as VerbalExpression
    from .signature import SyntaxAnalysis as SyntaxAnalysis
    from .tokenizer import tokenize as tokenize
    from .validation import find_unanchored_coordinated_verbs as find_unanchored_coordinated_verbs
    from .validation import validate as validate

# Loaded on first use, so that `--help` does not wait for DSPy.
_MODULE_OF = {
    "GOLD_EXAMPLES": "gold",
    "SyntaxAnalysis": "signature",
    "TableAdapter": "adapter",
    "Token": "scheme",
    "TokenAnalysis": "scheme",
    "VerbalExpression": "scheme",
    "find_unanchored_coordinated_verbs": "validation",
    "syntax_metric": "gepa_metric",
    "tokenize": "tokenizer",
    "validate": "validation",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)
