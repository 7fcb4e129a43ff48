"""Editions made into cited sentences. A module for each format gives pieces of text, and the rest is shared."""

from .edition import Edition, read_edition, split_sentences

__all__ = ["Edition", "read_edition", "split_sentences"]
