"""The same job as a competent DSPy user would write it: nested lists, the default adapter, our concurrency.

Usage: plain_dspy.py evaluate|gepa MODELS THREADS. The servers' addresses come from the environment.
"""

import os
import sys

import dspy

from grammatike import GOLD_EXAMPLES, SyntaxAnalysis, Token, TokenAnalysis, VerbalExpression, syntax_metric

HELD_OUT, TRAINING = (
    GOLD_EXAMPLES[:10],
    GOLD_EXAMPLES[10:],
)  # a peer need not pay for the script's imports


class NestedAnalysis(dspy.Signature):
    __doc__ = SyntaxAnalysis.instructions

    passage: str = dspy.InputField()
    tokens: list[Token] = dspy.InputField()
    verbalunits: list[VerbalExpression] = dspy.OutputField()
    tokengraph: list[TokenAnalysis] = dspy.OutputField()


def nested(examples):
    return [example.copy(tokens=list(example.tokens)).with_inputs("passage", "tokens") for example in examples]


def lm(name, url):
    return dspy.LM(f"openai/{name}", model_type="chat", api_base=f"{url}/v1", api_key="none")


def main(mode, models, threads):
    for number in range(models):
        dspy.configure(lm=lm(f"model-{number}", os.environ["HUGGINGFACE_API_BASE"]), num_threads=threads)
        program = dspy.ChainOfThought(NestedAnalysis)
        if mode == "gepa":
            optimizer = dspy.GEPA(
                metric=syntax_metric, auto="light", reflection_lm=lm("teacher", os.environ["API_BASE"])
            )
            program = optimizer.compile(program, trainset=nested(TRAINING))
        mean = dspy.Evaluate(devset=nested(HELD_OUT), metric=syntax_metric)(program).score / 100
        assert mean > 0.5, "the stand-in's answers were not understood"


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
