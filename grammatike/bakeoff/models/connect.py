"""From a candidate, or the teacher's settings, to a client that can ask it. Nothing here sends a request."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from grammatike.bakeoff.plan import HOSTED_CONCURRENCY, RequestOptions
from grammatike.bakeoff.roster import PREFIXES, TEACHER, Candidate
from grammatike.inputs import InputError

from .client import Client
from .endpoints import hosted_endpoint, ollama_endpoint, teacher_settings
from .providers.embedded import EmbeddedRoute
from .providers.hosted import HostedRoute
from .providers.native import NativeRoute
from .providers.ollama import OllamaRoute
from .route import Route, Sampling

TEACHER_MAX_TOKENS = 16_000  # room to think and to rewrite the instructions


def connect_candidate(
    candidate: Candidate,
    options: RequestOptions,
    answer_tokens: int,
    pins: Path,
    others: Sequence[Candidate] = (),
    needs_key: bool = True,
) -> Client:
    """Raises InputError if a setting is missing. `others` are the candidates of the same run."""
    temperature = (candidate.temperature or 0.0) if options.temperature is None else options.temperature
    sampling = Sampling(temperature, answer_tokens, candidate.thinks, options.max_tokens)
    route: Route
    if candidate.provider == "huggingface":
        endpoint = hosted_endpoint(candidate, needs_key)
        is_shared = any(it.api_base_env == candidate.api_base_env and it.model != candidate.model for it in others)
        route = HostedRoute(candidate, endpoint, sampling, options.timeout, pins, is_shared)
        return Client(candidate, route, endpoint.address, options.concurrency or HOSTED_CONCURRENCY, options.retries)
    if candidate.provider == "ollama":
        endpoint = ollama_endpoint(options.ollama_api_base)
        route = OllamaRoute(candidate.model_id, endpoint, sampling, options.timeout)
        return Client(candidate, route, endpoint.address, options.concurrency or 1, options.retries)
    if not find_spec("mistralrs"):
        raise InputError('The embedded engine is missing. In the project\'s folder, run: pip install ".[embedded]"')
    return Client(candidate, EmbeddedRoute(candidate.model_id, sampling), "this machine", 1, options.retries)


def connect_teacher(options: RequestOptions, pins: Path) -> Client:
    """Raises InputError if a setting is missing."""
    name, endpoint = teacher_settings(options.ollama_api_base)
    teacher = Candidate(label=name.rpartition("/")[2][:60], provider=TEACHER, model=name)
    sampling = Sampling(temperature=None, answer_tokens=0, max_tokens=max(TEACHER_MAX_TOKENS, options.max_tokens or 0))
    concurrency = options.concurrency or HOSTED_CONCURRENCY
    route: Route
    if name.startswith(PREFIXES["ollama"]):
        route, concurrency = OllamaRoute(teacher.model_id, endpoint, sampling, options.timeout), 1
    elif endpoint.url:
        route = HostedRoute(teacher, endpoint, sampling, options.timeout, pins)
    else:
        route = NativeRoute(name, endpoint, sampling, options.timeout)
        endpoint = route.endpoint
    return Client(teacher, route, endpoint.address, concurrency, options.retries)
