"""Settings from the environment and .env: where each model is, and which key may go there."""

import io
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from dotenv import load_dotenv

from grammatike import InputError
from grammatike.inputs import read_text

from ..roster import PREFIXES, Candidate
from .answerer import Answerer
from .secrets import remember_secret, without_login

ROUTER = "https://router.huggingface.co/v1"
LOCAL_OLLAMA = "http://localhost:11434"
_HUGGING_FACE_HOSTS = (".huggingface.co", ".huggingface.cloud")
_NAMES_A_SECRET = re.compile(r"(KEY|KEY_ID|TOKEN|SECRET|PASSWORD)$")
_PROVIDERS_WITH_A_KEY = ("anthropic", "openai", "gemini", "groq", "openrouter", "deepseek", "xai", "mistral")


@dataclass(frozen=True)
class Endpoint:
    url: str | None = field(repr=False)  # None: the provider's own address, which DSPy knows
    url_setting: str  # the names under which the user sets these, for remedies
    key: str | None = field(default=None, repr=False)
    key_setting: str = ""
    bill_to: str | None = None

    def __post_init__(self) -> None:
        remember_secret(self.key, self.url)
        for value, setting in (self.key, self.key_setting), (self.bill_to, "HF_BILL_TO"):
            if value and not re.fullmatch(r"[!-~]+", value):
                raise InputError(f"{setting} holds a space or a character that cannot be sent. Paste it again.")

    @property
    def address(self) -> str:
        """The URL without any password, fit to be shown and stored."""
        return without_login(self.url or "the provider's own address")


def load_environment(script_folder: Path) -> None:
    """The real environment wins over .env, which is taken from the working folder or else from beside the script."""
    for path in Path(".env"), script_folder / ".env":
        if path.is_file():
            text = read_text(path, limit_mb=1, errors="surrogateescape")  # a comment may be in any code page
            if "\0" in text:
                raise InputError(f"{path} is not plain text. Save it again as UTF-8.")
            load_dotenv(stream=io.StringIO(text))
            break
    for name, value in os.environ.items():  # DSPy, LiteLLM and httpx2 take keys and proxies from there by themselves
        remember_secret(value.strip() if _NAMES_A_SECRET.search(name.upper()) else None, value)
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")  # or DSPy and LiteLLM fetch a price list
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")  # or LiteLLM loads a .env of its own choosing


def _setting(name: str) -> str | None:
    return os.environ.get(name, "").strip() or None


def _checked_url(url: str, setting: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or re.search(r"[\s?#]", url):
        raise InputError(f"{setting} is not a server's address. Write it like https://host:port/v1, with no query.")
    return url.rstrip("/")


def _chat_url(url: str, setting: str) -> str:
    base = _checked_url(url, setting).removesuffix("/chat/completions")
    return base if re.search(r"/v\d", urlsplit(base).path) else f"{base}/v1"


def ollama_endpoint(flag: str | None) -> Endpoint:
    url = flag or _setting("OLLAMA_API_BASE")
    if not url and (host := _setting("OLLAMA_HOST")):
        return _ollama_at(_url_of_ollama_host(host.strip("'\"")), "OLLAMA_HOST")
    return _ollama_at(url or LOCAL_OLLAMA, "--ollama-api-base" if flag else "OLLAMA_API_BASE")


def _url_of_ollama_host(host: str) -> str:
    """As Ollama's own client reads it. It is often the address that the server listens on, such as 0.0.0.0."""
    scheme, _, rest = host.rpartition("://")
    place, slash, path = rest.partition("/")
    if place.count(":") > 1 and not re.search(r"[\[@]", place):
        place = f"[{place}]"
    place = re.sub(r"^(0\.0\.0\.0|\[::\]|)(?=:\d+$|$)", "127.0.0.1", place, count=1)
    port = "" if scheme or re.search(r":\d+$", place) else ":11434"
    return f"{scheme or 'http'}://{place}{port}{slash}{path}"


def _ollama_at(url: str, setting: str) -> Endpoint:
    url = _checked_url(url if "://" in url else f"http://{url}", setting)
    return Endpoint(url.removesuffix("/v1").removesuffix("/api"), setting)


def hosted_endpoint(candidate: Candidate, needs_key: bool = True) -> Endpoint:
    url_setting = candidate.api_base_env or "HUGGINGFACE_API_BASE"
    key_setting = candidate.api_key_env or "HUGGINGFACE_API_KEY"
    if candidate.api_base_env and not _setting(url_setting):
        raise InputError(f"{url_setting} is not set. Put the address of this candidate's endpoint in .env.")
    url = _chat_url(_setting(url_setting) or ROUTER, url_setting)
    shared_url = _setting("HUGGINGFACE_API_BASE")
    shares_the_key = url == _chat_url(shared_url, "HUGGINGFACE_API_BASE") if shared_url else is_hugging_face(url)
    if not candidate.api_key_env and not shares_the_key:
        return Endpoint(url, url_setting, None, "an api_key_env for this entry of CANDIDATES")
    key = _setting(key_setting)
    bill_to = _setting("HF_BILL_TO") if shares_the_key else None
    if not key and not candidate.api_key_env and is_hugging_face(url):
        from huggingface_hub import get_token  # it reads HF_HOME as it is imported, which must be after .env

        if key := get_token():
            key_setting = "HF_TOKEN" if _setting("HF_TOKEN") else "the login saved by `hf auth login`"
    if not key and needs_key:
        remedy = "a token with Inference Providers access in .env, or run `hf auth login`"
        if not is_hugging_face(url):
            remedy = "the server's key (or any word) in .env; HF_TOKEN and a saved login go only to Hugging Face"
        raise InputError(f"{key_setting} is not set. Put {remedy}.")
    return Endpoint(url, url_setting, key, key_setting, bill_to)


def is_hugging_face(url: str | None) -> bool:
    return (url or "").startswith("https://") and str(urlsplit(url).hostname).endswith(_HUGGING_FACE_HOSTS)


def teacher_settings(ollama_flag: str | None) -> tuple[str, Endpoint]:
    """The teacher's model string and endpoint."""
    main_model = _setting("MODEL") or ""
    main_url = _setting("API_BASE")
    model = _setting("REFLECTION_MODEL") or main_model
    if not model:
        remedy = "Put MODEL and API_KEY (and API_BASE, behind a proxy) in .env, or run with --stages baseline."
        raise InputError(f"No teacher is set, and gepa, bootstrap and --score-teacher need one. {remedy}")
    own_url = _setting("REFLECTION_API_BASE")
    url_setting = "REFLECTION_API_BASE" if own_url else "API_BASE"
    is_ollama = model.startswith(PREFIXES["ollama"])
    main_is_ollama = main_model.startswith(PREFIXES["ollama"])
    url = own_url or (main_url if not main_model or is_ollama == main_is_ollama else None)
    if is_ollama:
        return model, _ollama_at(url, url_setting) if url else ollama_endpoint(ollama_flag)

    # API_KEY was set for API_BASE, or else for MODEL's provider. It goes nowhere else.
    provider = _provider_of(model)
    if not url and provider == "litellm_proxy":  # LiteLLM would send the proxy's key to OpenAI
        raise InputError(f"The teacher, {model}, is behind a proxy. Put the proxy's address in .env, as {url_setting}.")
    if url:
        url = _chat_url(url, url_setting)
        same_place = main_url is not None and url == _chat_url(main_url, "API_BASE")
    else:
        same_place = not main_url and (not main_model or provider == _provider_of(main_model))
    key_setting = "API_KEY" if same_place and not _setting("REFLECTION_API_KEY") else "REFLECTION_API_KEY"
    key = _setting(key_setting)
    if not url and provider == "huggingface":
        if key:
            return model, Endpoint(ROUTER, url_setting, key, key_setting, _setting("HF_BILL_TO"))
        return model, hosted_endpoint(Candidate("", provider, model))
    if not url and not key and provider in _PROVIDERS_WITH_A_KEY and not _setting(f"{provider.upper()}_API_KEY"):
        raise InputError(f"The teacher, {model}, has no key. Put {key_setting} in .env, or run with --stages baseline.")
    return model, Endpoint(url, url_setting, key, key_setting)


def _provider_of(model: str) -> str:
    """For a bare name such as claude-opus-5, its first word stands for the provider."""
    return re.split(r"/" if "/" in model else r"-", model)[0]


def configured_teacher(ollama_flag: str | None) -> Answerer | None:
    """As far as the settings alone tell, with or without a key."""
    try:
        model, endpoint = teacher_settings(ollama_flag)
    except InputError:
        name = _setting("REFLECTION_MODEL") or _setting("MODEL")
        return Answerer(model=name) if name else None
    return Answerer(model=model, address=endpoint.address if endpoint.url else None)
