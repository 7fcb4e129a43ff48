"""A Hub repo or a local folder, run in this process by mistral.rs."""

import json
import os
import sys
from contextlib import redirect_stderr
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..failures import Overflow, Refusal
from ..route import Question, Reply, Route, RouteOptions, Settings
from ..transcript import Transcript
from .limits import was_cut_off

# Half precision is the quickest on a CPU, but some families overflow in it. Those get the engine's own choice.
_SAFE_IN_HALF_PRECISION = ("llama", "mistral")


class EmbeddedRoute(Route):
    def __init__(self, source: str, options: RouteOptions) -> None:
        self._source = source
        self._options = options

    def prepare(self) -> Settings:
        os.environ.setdefault("RUST_LOG", "error")
        from mistralrs import ModelDType, Runner, Which

        folder = self._folder()
        try:
            config = json.loads((folder / "config.json").read_bytes())
            self.context = config.get("text_config", config).get("max_position_embeddings")
            precision = "F16" if config.get("model_type") in _SAFE_IN_HALF_PRECISION else "Auto"
            model: Any = Which.Plain(model_id=str(folder), dtype=getattr(ModelDType, precision))
            self._runner: Any = Runner(which=model, token_source="none")
        except (OSError, ValueError, RuntimeError) as error:
            remedy = "It must be a chat model with config.json, tokenizer.json and safetensors weights."
            raise Refusal(f"{self._source} cannot be loaded ({_first_line(error)}). {remedy}") from error
        templates = [*folder.glob("tokenizer_config.json"), *folder.glob("chat_template.*")]
        thinks = self._options.thinks or any(b"think" in template.read_bytes() for template in templates)
        settings = self._settings = self._options.settings(self._source, thinks)
        settings.seed = None  # mistral.rs takes none on a CPU
        settings.precision = precision
        settings.mistralrs_version = version("mistralrs")
        settings.weights = {it.name: (it.stat().st_size, it.stat().st_mtime) for it in folder.glob("*.safetensors")}
        return settings

    def _folder(self) -> Path:
        folder = Path(os.path.expanduser(self._source))  # noqa: PTH111  (Path.expanduser raises for ~unknown)
        if folder.is_dir():
            return folder.resolve()
        from huggingface_hub import snapshot_download

        try:
            with redirect_stderr(sys.__stderr__):  # the download's progress bar is worth seeing
                wanted = ["*.json", "*.jinja", "model*.safetensors"]
                return Path(snapshot_download(self._source, allow_patterns=wanted, ignore_patterns=["*/*"]))
        except Exception as error:  # the Hub's client raises errors of many unrelated kinds
            problem = f"{self._source} is not a folder and cannot be downloaded ({_first_line(error)})"
            raise Refusal(f"{problem}. Check its name and the network; a gated repo needs HF_TOKEN.") from error

    def ask(self, question: Question, transcript: Transcript) -> Reply:
        from mistralrs import ChatCompletionRequest

        limit = self._settings.max_tokens
        finish_reason = None
        usage = None
        request = ChatCompletionRequest(
            model="default",
            messages=question.messages,
            max_tokens=limit,
            temperature=self._settings.temperature,
            stream=True,
        )
        try:
            for chunk in self._runner.send_chat_completion_request(request):  # dropping the stream stops the model
                (choice,), usage = chunk.choices, chunk.usage or usage
                finish_reason = choice.finish_reason or finish_reason
                transcript.add(choice.delta.content, choice.delta.reasoning_content)
        except (ValueError, RuntimeError) as error:
            if "length" in _first_line(error):
                raise Overflow(_first_line(error)) from error
            raise Refusal(f"the engine failed ({_first_line(error)}). Try it under Ollama.", lasting=False) from error
        read, written = (usage.prompt_tokens, usage.completion_tokens) if usage else (None, None)
        cut_off = was_cut_off(finish_reason, None, limit)
        if cut_off and written and written < limit:
            raise Overflow(f"its longest context is {self.context} tokens")
        return Reply(cut_off=cut_off, prompt_tokens=read, output_tokens=written)


def _first_line(error: Exception) -> str:
    """The engine's errors can end in a Rust backtrace."""
    return str(error).strip().partition("\n")[0]
