"""Gold examples from Ancient Greek Dependency Treebank XML (docs/treebank.md)."""

from .conversion import Conversion, convert_treebank

__all__ = ["Conversion", "convert_treebank"]
