"""A Hub repo or a local folder, run in this process by mistral.rs."""

import json
import os
import sys
from contextlib import redirect_stderr
from importlib.metadata import version
from pathlib import Path
from typing import Any

from grammatike.bakeoff.models.route import Messages, Overflow, Refusal, Reply, Sampling, Settings, require_context

# Half precision is the quickest on a CPU, but some families overflow in it. Those get the engine's own choice.
_SAFE_IN_HALF_PRECISION = ("llama", "mistral")
# Tiny models can repeat the first tag up to the output limit, which takes minutes and scores the same 0.
_STUCK = "<plan>\n" * 10


class EmbeddedRoute:
    def __init__(self, source: str, sampling: Sampling) -> None:
        self._source, self._sampling = source, sampling
        self._runner: Any = None
        self._settings: Settings
        self._context = 0

    def prepare(self, prompt_tokens: int) -> Settings:
        os.environ.setdefault("RUST_LOG", "error")
        from mistralrs import ModelDType, Runner, Which

        folder = self._folder()
        try:
            config = json.loads((folder / "config.json").read_bytes())
            self._context = config.get("text_config", config).get("max_position_embeddings", sys.maxsize)
            require_context(self._context, prompt_tokens)
            precision = "F16" if config.get("model_type") in _SAFE_IN_HALF_PRECISION else "Auto"
            model: Any = Which.Plain(model_id=str(folder), dtype=getattr(ModelDType, precision))
            self._runner = Runner(which=model, token_source="none")
        except (OSError, ValueError, RuntimeError) as error:
            remedy = "It must be a chat model with config.json, tokenizer.json and safetensors weights."
            raise Refusal(f"{self._source} cannot be loaded ({_first_line(error)}). {remedy}") from error
        weights = folder.glob("*.safetensors")
        templates = [*folder.glob("tokenizer_config.json"), *folder.glob("chat_template.*")]
        thinks = self._sampling.thinks or any(b"think" in template.read_bytes() for template in templates)
        settings = self._settings = self._sampling.settings(self._source, thinks)
        settings.seed = None  # mistral.rs takes none on a CPU
        settings.precision, settings.mistralrs_version = precision, version("mistralrs")
        settings.weights = {file.name: (file.stat().st_size, file.stat().st_mtime) for file in weights}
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
            remedy = "Check its name and the network; a gated repo needs HF_TOKEN."
            raise Refusal(
                f"{self._source} is not a folder and cannot be downloaded ({_first_line(error)}). {remedy}"
            ) from error

    def ask(self, messages: Messages) -> Reply:
        from mistralrs import ChatCompletionRequest

        limit = self._settings.max_tokens
        request = ChatCompletionRequest(
            model="default",
            messages=messages,
            max_tokens=limit,
            temperature=self._settings.temperature,
            stop_seqs=[_STUCK],
        )
        try:
            response = self._runner.send_chat_completion_request(request)
        except (ValueError, RuntimeError) as error:
            if "length" in _first_line(error):
                raise Overflow(_first_line(error)) from error
            raise Refusal(
                f"the engine failed ({_first_line(error)}). Try the model under Ollama.", lasting=False
            ) from error
        choice, usage = response.choices[0], response.usage
        cut_off = choice.finish_reason == "length"
        if cut_off and usage.completion_tokens < limit:
            raise Overflow(f"its longest context is {self._context} tokens")
        thinking = choice.message.reasoning_content or ""
        return Reply(choice.message.content or "", thinking, cut_off, usage.prompt_tokens, usage.completion_tokens)


def _first_line(error: Exception) -> str:
    """The engine's errors can end in a Rust backtrace."""
    return str(error).strip().partition("\n")[0]
