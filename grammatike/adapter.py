"""DSPy's default prompt, with our reading of the reply."""

from typing import Any

import dspy
from dspy.utils.exceptions import AdapterParseError

from .replies import read_reply, without_thinking


class TableAdapter(dspy.XMLAdapter):
    """Sends exactly what DSPy's default adapter sends, once. Reads tables in any dress, but never a cut-off reply."""

    def __init__(self) -> None:
        super().__init__(use_json_adapter_fallback=False)

    def parse(self, signature: Any, completion: str) -> dict[str, Any]:
        if "tokengraph" not in signature.output_fields:  # an optimizer's own question
            return super().parse(signature, without_thinking(completion))
        answer = read_reply(completion)
        if answer is None:
            raise AdapterParseError("TableAdapter", signature, completion, "The reply has no readable table.")
        tables = {"verbalunits": answer.verbalunits, "tokengraph": answer.tokengraph}
        return {name: tables.get(name, dspy.Reasoning(content=answer.plan)) for name in signature.output_fields}

    def _call_postprocess(self, processed_signature: Any, original_signature: Any, responses: list[Any]) -> Any:
        for response in responses:
            if response.finish_reason == "length":
                raise AdapterParseError(
                    "TableAdapter", original_signature, response.text or "", "The reply was cut off."
                )
        return super()._call_postprocess(processed_signature, original_signature, responses)
