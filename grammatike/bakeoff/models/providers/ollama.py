"""Ollama's native API, the only one of its two that can be told never to cut a prompt."""

from typing import Any

from grammatike.bakeoff.models.endpoints import Endpoint
from grammatike.bakeoff.models.route import (
    Messages,
    Overflow,
    Refusal,
    Reply,
    Sampling,
    Settings,
    estimate_tokens,
    require_context,
)

from .transport import Server

CONTEXT_STEP = 8192  # every change of context reloads the model, so it only grows, and in large steps
_CHECK_SECONDS = 15
_UNSTATED_CONTEXT = 131_072
_FIRST_VERSION_THAT_REFUSES = (0, 12, 6)


class OllamaRoute:
    def __init__(self, tag: str, endpoint: Endpoint, sampling: Sampling, timeout: float) -> None:
        self._tag, self._sampling = tag, sampling
        self._server = Server(
            endpoint,
            timeout,
            if_down=f"Start it with `ollama serve`, or correct {endpoint.url_setting}.",
            if_no_model=f"Run `ollama pull {tag}`, and check {endpoint.url_setting}.",
        )
        self._options: dict[str, Any] = {}
        self._context = self._trained_context = 0

    def prepare(self, prompt_tokens: int) -> Settings:
        version = self._checked_version()
        listed = self._listing()
        shown = self._server.call("/api/show", {"model": self._tag}, _CHECK_SECONDS)
        info = shown.get("model_info") or {}
        self._trained_context = info.get(f"{info.get('general.architecture')}.context_length", _UNSTATED_CONTEXT)
        require_context(self._trained_context, prompt_tokens)
        thinks = self._sampling.thinks or "thinking" in (shown.get("capabilities") or ())
        settings = self._sampling.settings(self._tag, thinks)
        settings.repeat_penalty = 1.0  # Ollama's default punishes the repeats of a table; hosted models have none
        self._options = settings.model_dump(exclude={"model", "max_tokens"}) | {"num_predict": settings.max_tokens}
        settings.endpoint, settings.ollama_version = self._server.endpoint.address, version
        settings.digest = listed.get("digest")
        settings.quantization = (listed.get("details") or {}).get("quantization_level")
        return settings

    def _checked_version(self) -> str:
        version = str(self._server.call("/api/version", timeout=_CHECK_SECONDS).get("version"))
        numbers = tuple(int(part) for part in version.partition("-")[0].split(".") if part.isdigit())
        if any(numbers) and numbers < _FIRST_VERSION_THAT_REFUSES:  # a build from source calls itself 0.0.0
            raise Refusal(f"Ollama {version} cuts long prompts without saying so. Upgrade it to 0.12.6 or later.")
        return version

    def _listing(self) -> dict[str, Any]:
        names = self._tag.lower(), f"{self._tag.lower()}:latest"
        for model in self._server.call("/api/tags", timeout=_CHECK_SECONDS).get("models") or ():
            if model.get("name", "").lower() in names:
                return model
        raise Refusal(f"Ollama does not have {self._tag}. Run `ollama pull {self._tag}`.")

    def ask(self, messages: Messages) -> Reply:
        self._grow_to(round(estimate_tokens(messages) * 1.25) + self._options["num_predict"])
        while True:
            try:
                return self._chat(messages)
            except Overflow:
                if self._context >= self._trained_context:
                    raise Overflow(f"its longest context is {self._trained_context} tokens") from None
                self._grow_to(self._context * 2)

    def _grow_to(self, tokens: int) -> None:
        stepped = -(-tokens // CONTEXT_STEP) * CONTEXT_STEP
        self._context = max(self._context, min(stepped, self._trained_context))

    def _chat(self, messages: Messages) -> Reply:
        options = self._options | {"num_ctx": self._context}
        body = {"model": self._tag, "messages": messages, "options": options}
        data = self._server.call("/api/chat", body | {"stream": False, "truncate": False, "shift": False})
        message = data.get("message")
        if not isinstance(message, dict) or data.get("done") is False:  # a runner that dies leaves half a reply
            raise self._server.malformed(data)
        prompt_tokens, output_tokens = data.get("prompt_eval_count"), data.get("eval_count")
        cut_off = data.get("done_reason") == "length"
        filled_context = (prompt_tokens or 0) + (output_tokens or 0) >= options["num_ctx"] - 1
        if cut_off and filled_context and (output_tokens or 0) < options["num_predict"]:
            raise Overflow("the answer reached the end of the context")
        return Reply(message.get("content") or "", message.get("thinking") or "", cut_off, prompt_tokens, output_tokens)
