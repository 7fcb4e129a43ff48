"""DSPy's default prompt, with our reading of the reply."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import dspy
from dspy.utils.exceptions import AdapterParseError

from .replies import read_reply, without_thinking


class TableAdapter(dspy.XMLAdapter):
    """Sends exactly what DSPy's default adapter sends, once. Reads tables in any dress, but never a cut-off reply."""

    def __init__(self) -> None:
        super().__init__(use_json_adapter_fallback=False)
        # DSPy works these out again for every request, which takes longer than all the rest of a call.
        self._planned: dict[Hashable, Any] = {}
        self._format_blocks: dict[Hashable, str] = {}
        self._reminders: dict[Hashable, str] = {}

    def _call_preprocess(self, lm: Any, lm_kwargs: dict[str, Any], signature: Any, inputs: dict[str, Any]) -> Any:
        preprocess = partial(super()._call_preprocess, lm, lm_kwargs, signature, inputs)
        if lm_kwargs or lm.supports_reasoning:  # then it depends on more than the signature
            return preprocess()
        return _remembered(self._planned, (signature.instructions, _fields(signature)), preprocess)

    def format_field_structure(self, signature: Any) -> str:
        return _remembered(self._format_blocks, _fields(signature), partial(super().format_field_structure, signature))

    def user_message_output_requirements(self, signature: Any) -> str:
        reminder = partial(super().user_message_output_requirements, signature)
        return _remembered(self._reminders, _fields(signature), reminder)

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


def _fields(signature: Any) -> Hashable:
    fields = signature.model_fields.items()
    return tuple((name, field.annotation, str(field.json_schema_extra), str(field.metadata)) for name, field in fields)


def _remembered(memory: dict[Hashable, Any], key: Hashable, work_out: Callable[[], Any]) -> Any:
    if key not in memory:
        memory[key] = work_out()
    return memory[key]
