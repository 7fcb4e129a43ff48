"""Ollama's native API, the only one of its two that can be told never to cut a prompt."""

from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from ..endpoints import Endpoint
from ..failures import ModelFault, OutOfMemory, Overflow, Refusal, TransientError
from ..route import Question, Reply, Route, RouteOptions, Settings
from ..transcript import Transcript
from .limits import Body, was_cut_off
from .transport import Server

TIMEOUT = 3600
CONTEXT_STEP = 8192  # every change of context reloads the model, so it only grows, and in large steps
_CHECK_SECONDS = 15
_UNSTATED_CONTEXT = 131_072
_FIRST_VERSION_THAT_REFUSES = (0, 12, 6)


class _Message(BaseModel):
    content: str | None = None
    thinking: str | None = None


class _Line(BaseModel):
    message: _Message = _Message()
    done: bool = False
    done_reason: str | None = None
    prompt_eval_count: int | None = None
    eval_count: int | None = None


class OllamaRoute(Route):
    context: int
    can_stream = True

    def __init__(self, tag: str, endpoint: Endpoint, options: RouteOptions) -> None:
        if_down = f"Start it with `ollama serve`, or correct {endpoint.url_setting}."
        if_no_model = f"Run `ollama pull {tag}`, and check {endpoint.url_setting}."
        self._server = Server(endpoint, if_no_model, if_down, options.timeout or TIMEOUT)
        self._check = replace(self._server, timeout=min(self._server.timeout, _CHECK_SECONDS)).call
        self._tag = tag
        self._wanted = options
        self._loaded_context = 0  # the last that worked

    def prepare(self) -> Settings:
        version = self._checked_version()
        listed = self._listing()
        shown = self._check("/api/show", {"model": self._tag})
        info = shown.get("model_info") or {}
        trained = info.get(f"{info.get('general.architecture')}.context_length")
        self.context = trained if isinstance(trained, int) and trained > 0 else _UNSTATED_CONTEXT
        thinks = self._wanted.thinks or "thinking" in (shown.get("capabilities") or ())
        settings = self._wanted.settings(self._tag, thinks)
        # Hosted models run with none of these three. The penalty would punish a table, which is mostly repeats.
        settings.repeat_penalty = 1.0
        if settings.temperature:
            settings.top_k = 0
            settings.top_p = 1.0
        self._options = settings.model_dump(exclude={"model", "max_tokens"}) | {"num_predict": settings.max_tokens}
        settings.endpoint = self._server.endpoint.address
        settings.ollama_version = version
        is_remote = listed.get("remote_host") or self._tag.endswith("cloud")  # then the digest is only a pointer's
        settings.digest = None if is_remote else listed.get("digest")
        settings.quantization = (listed.get("details") or {}).get("quantization_level")
        return settings

    def _checked_version(self) -> str:
        version = str(self._check("/api/version").get("version"))
        numbers = tuple(int(part) for part in version.partition("-")[0].split(".") if part.isdigit())
        if any(numbers) and numbers < _FIRST_VERSION_THAT_REFUSES:  # a build from source calls itself 0.0.0
            raise Refusal(f"Ollama {version} cuts long prompts without saying so. Upgrade it to 0.12.6 or later.")
        return version

    def _listing(self) -> dict[str, Any]:
        for model in self._check("/api/tags").get("models") or ():
            if model.get("name", "").lower() in (self._tag.lower(), f"{self._tag.lower()}:latest"):
                return model
        raise Refusal(f"Ollama does not have {self._tag}. Run `ollama pull {self._tag}`.")

    def ask(self, question: Question, transcript: Transcript) -> Reply:
        needed = round(question.tokens * 1.25) + self._options["num_predict"]
        while True:
            context = max(self._loaded_context, min(-(-needed // CONTEXT_STEP) * CONTEXT_STEP, self.context))
            try:
                return self._chat(question, context, transcript)
            except OutOfMemory as failure:
                if 0 < self._loaded_context < context:  # shorter prompts still fit
                    raise Overflow(str(failure).rstrip("."), "more memory") from None
                raise
            except Overflow:
                if context >= self.context:
                    raise Overflow(f"its longest context is {self.context} tokens") from None
                needed = context * 2
                transcript.clear()

    def _chat(self, question: Question, context: int, transcript: Transcript) -> Reply:
        options = self._options | {"num_ctx": context}
        limit = self._options["num_predict"]
        line = _Line()
        if question.temperature is not None:
            options["temperature"] = question.temperature
        body: Body = {"model": self._tag, "messages": question.messages, "options": options}
        body |= {"stream": transcript.is_streamed, "truncate": False, "shift": False}
        with self._server.stream("/api/chat", body, _Line.model_validate) as (_, lines):
            for line in lines:
                self._loaded_context = context
                transcript.add(line.message.content, line.message.thinking)
        if not line.done:  # its guard against repeats ends a reply so, and so does a runner that dies
            raise (
                ModelFault("loop")
                if transcript.ends_in_one_token_repeated
                else TransientError("Ollama broke off the reply")
            )
        read = line.prompt_eval_count or 0
        written = line.eval_count or 0
        if line.done_reason == "length" and read + written >= context - 1 and written < limit:
            raise Overflow("the answer reached the end of the context")
        cut_off = was_cut_off(line.done_reason, None, limit)
        return Reply(cut_off=cut_off, prompt_tokens=line.prompt_eval_count, output_tokens=line.eval_count)
