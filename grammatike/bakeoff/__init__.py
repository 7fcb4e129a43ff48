"""The machinery behind model_bakeoff.py. Only `analyse_text`, and what that script documents, is a stable interface."""

from .commands import analyse_text

__all__ = ["analyse_text"]
