"""DSPy's default prompt, with our reading of the reply."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import dspy
from dspy.utils import BaseCallback

from .replies import read_reply, without_thinking
from .tables import Tokens


@dataclass
class _Call(BaseCallback):
    """What DSPy does not tell an adapter's `parse`: the tokens that were asked, and how the reply ended."""

    tokens: Any
    response: Any = None

    def on_lm_end(self, call_id: str, outputs: Any, exception: BaseException | None = None) -> None:
        self.response = outputs


def _watching(inputs: dict[str, Any]) -> Any:
    return dspy.context(callbacks=[*dspy.settings.callbacks, _Call(inputs.get("tokens"))])


class TableAdapter(dspy.XMLAdapter):
    """Sends exactly what DSPy 3.5's default adapter, the XML one, sends. Reads tables in any layout, unless cut off."""

    def __init__(self) -> None:
        super().__init__(use_json_adapter_fallback=False)
        self.native_response_types: list[type] = []  # or a model that is known to reason would be asked for no plan
        self._layouts: dict[str, str] = {}

    def format_field_structure(self, signature: Any) -> str:
        return self._once(super().format_field_structure, signature)

    def user_message_output_requirements(self, signature: Any) -> str:
        return self._once(super().user_message_output_requirements, signature)

    def _once(self, describe: Callable[[Any], str], signature: Any) -> str:
        """DSPy would work out each field's schema again for every sentence."""
        fields = [(name, field.annotation, field.json_schema_extra) for name, field in signature.fields.items()]
        key = f"{describe.__name__} {fields}"
        if key not in self._layouts:
            self._layouts[key] = describe(signature)
        return self._layouts[key]

    def __call__(self, lm: Any, lm_kwargs: Any, signature: Any, demos: Any, inputs: Any) -> list[dict[str, Any]]:
        with _watching(inputs):
            return super().__call__(lm, lm_kwargs, signature, demos, inputs)

    async def acall(self, lm: Any, lm_kwargs: Any, signature: Any, demos: Any, inputs: Any) -> list[dict[str, Any]]:
        with _watching(inputs):
            return await super().acall(lm, lm_kwargs, signature, demos, inputs)

    def parse(self, signature: Any, completion: str) -> dict[str, Any]:
        call = next((it for it in reversed(dspy.settings.callbacks) if isinstance(it, _Call)), _Call(None))
        if call.response and call.response.finish_reason == "length":
            raise dspy.AdapterParseError("TableAdapter", signature, completion, "The reply was cut off.")
        if "tokengraph" not in signature.output_fields:  # an optimizer's own question
            return super().parse(signature, without_thinking(completion))
        answer = read_reply(completion, Tokens.model_validate(call.tokens or []))
        if answer is None:
            raise dspy.AdapterParseError("TableAdapter", signature, completion, "No row is for the tokens asked.")
        tables = {"verbalunits": answer.verbalunits, "tokengraph": answer.tokengraph}
        return {name: tables.get(name, dspy.Reasoning(content=answer.plan)) for name in signature.output_fields}
