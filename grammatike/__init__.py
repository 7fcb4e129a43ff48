"""Syntactic analysis of Ancient Greek: the scheme, its DSPy signature, gold examples and metric."""

from .adapter import TableAdapter
from .data.gold_file import GOLD_EXAMPLES
from .gepa_metric import syntax_metric
from .inputs import InputError
from .scheme import Token, TokenAnalysis, VerbalExpression
from .signature import SyntaxAnalysis
from .texts import Edition, read_edition, split_sentences
from .tokenizer import tokenize
from .validation import find_unanchored_coordinated_verbs, validate

__all__ = [
    "GOLD_EXAMPLES",
    "Edition",
    "InputError",
    "SyntaxAnalysis",
    "TableAdapter",
    "Token",
    "TokenAnalysis",
    "VerbalExpression",
    "find_unanchored_coordinated_verbs",
    "read_edition",
    "split_sentences",
    "syntax_metric",
    "tokenize",
    "validate",
]
