"""DSPy's default prompt, with our reading of the reply."""

from typing import Any

import dspy
from dspy.utils import BaseCallback

from .replies import read_reply, without_thinking


class _Ending(BaseCallback):
    """Notes how a reply ended, which DSPy does not tell an adapter's `parse`."""

    cut_off_text: str | None = None

    def on_lm_end(self, call_id: str, outputs: Any, exception: BaseException | None = None) -> None:
        if outputs is not None and outputs.finish_reason == "length":
            self.cut_off_text = outputs.text or ""


class TableAdapter(dspy.XMLAdapter):
    """Sends exactly what DSPy's default adapter sends, once. Reads tables in any layout, but never a cut-off reply."""

    def __init__(self) -> None:
        super().__init__(use_json_adapter_fallback=False)

    def __call__(self, lm: Any, lm_kwargs: Any, signature: Any, demos: Any, inputs: Any) -> list[dict[str, Any]]:
        ending = _Ending()
        with dspy.context(callbacks=[*dspy.settings.callbacks, ending]):
            answers = super().__call__(lm, lm_kwargs, signature, demos, inputs)
        if ending.cut_off_text is not None:
            raise dspy.AdapterParseError("TableAdapter", signature, ending.cut_off_text, "The reply was cut off.")
        return answers

    def parse(self, signature: Any, completion: str) -> dict[str, Any]:
        if "tokengraph" not in signature.output_fields:  # an optimizer's own question
            return super().parse(signature, without_thinking(completion))
        answer = read_reply(completion)
        if answer is None:
            raise dspy.AdapterParseError("TableAdapter", signature, completion, "The reply has no readable table.")
        tables = {"verbalunits": answer.verbalunits, "tokengraph": answer.tokengraph}
        return {name: tables.get(name, dspy.Reasoning(content=answer.plan)) for name in signature.output_fields}
