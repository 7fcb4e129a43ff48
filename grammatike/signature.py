"""What a model is asked."""

from importlib.resources import files

import dspy

from .tables import TokenGraph, Tokens, VerbalUnits


class SyntaxAnalysis(dspy.Signature):
    __doc__ = files(__package__).joinpath("instructions.txt").read_text(encoding="utf-8").strip()

    passage: str = dspy.InputField()
    tokens: Tokens = dspy.InputField(desc="id|text")
    verbalunits: VerbalUnits = dspy.OutputField()
    tokengraph: TokenGraph = dspy.OutputField()
