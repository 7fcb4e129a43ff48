"""From a candidate, or the teacher's settings, to a client that can ask it. Nothing here sends a request."""

from importlib.util import find_spec

from grammatike import InputError

from ..plan import HOSTED_CONCURRENCY, RequestOptions
from ..roster import PREFIXES, TEACHER, Candidate
from .client import Client
from .endpoints import hosted_endpoint, ollama_endpoint, teacher_settings
from .prices import listed_output_limit
from .providers.embedded import EmbeddedRoute
from .providers.hosted import HostedRoute
from .providers.native import NativeRoute
from .providers.ollama import OllamaRoute
from .reply_store import ReplyStore
from .route import RouteOptions

TEACHER_MAX_TOKENS = 16_000  # room to think and to rewrite the instructions


def connect_candidate(candidate: Candidate, flags: RequestOptions, answer_tokens: int, replies: ReplyStore) -> Client:
    """Raises InputError if a setting is missing."""
    temperature = (candidate.temperature or 0.0) if flags.temperature is None else flags.temperature
    options = RouteOptions(temperature, answer_tokens, candidate.thinks, flags.max_tokens, flags.timeout)
    if candidate.provider == "huggingface":
        endpoint = hosted_endpoint(candidate, flags.needs_key)
        hosted = HostedRoute(candidate, endpoint, options, replies)
        return Client(candidate, hosted, endpoint.address, flags.concurrency or HOSTED_CONCURRENCY, flags.retries)
    if candidate.provider == "ollama":
        endpoint = ollama_endpoint(flags.ollama_api_base)
        ollama = OllamaRoute(candidate.model_id, endpoint, options)
        return Client(candidate, ollama, endpoint.address, flags.concurrency or 1, flags.retries)
    if not find_spec("mistralrs"):
        raise InputError('The embedded engine is missing. In the project\'s folder, run: pip install ".[embedded]"')
    return Client(candidate, EmbeddedRoute(candidate.model_id, options), "this machine", 1, flags.retries)


def connect_teacher(flags: RequestOptions, replies: ReplyStore) -> Client:
    """Raises InputError if a setting is missing."""
    name, endpoint = teacher_settings(flags.ollama_api_base)
    teacher = Candidate(label=name.rpartition("/")[2][:60], provider=TEACHER, model=name)
    options = RouteOptions(
        temperature=None,
        answer_tokens=0,
        max_tokens=max(TEACHER_MAX_TOKENS, flags.max_tokens or 0),
        timeout=flags.timeout,
        is_teacher=True,
        longest_reply=listed_output_limit(name),
    )
    if name.startswith(PREFIXES["ollama"]):
        return Client(teacher, OllamaRoute(teacher.model_id, endpoint, options), endpoint.address, 1, flags.retries)
    route = HostedRoute(teacher, endpoint, options, replies) if endpoint.url else NativeRoute(name, endpoint, options)
    return Client(teacher, route, route.endpoint.address, flags.concurrency or HOSTED_CONCURRENCY, flags.retries)
