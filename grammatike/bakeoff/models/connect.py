"""From a candidate, or the teacher's settings, to a model that can be asked."""

from importlib.util import find_spec

from grammatike.bakeoff.plan import RequestOptions
from grammatike.bakeoff.roster import PREFIXES, TEACHER, Candidate
from grammatike.inputs import InputError

from .client import Client
from .endpoints import hosted_endpoint, ollama_endpoint, teacher_settings
from .providers.embedded import EmbeddedRoute
from .providers.hosted import HostedRoute
from .providers.native import NativeRoute
from .providers.ollama import OllamaRoute
from .route import Route, Sampling

HOSTED_CONCURRENCY = 24
HOSTED_TIMEOUT, LOCAL_TIMEOUT = 600, 3600
TEACHER_MAX_TOKENS = 16_000  # room to think and to rewrite the instructions, and within every large model's limit


def connect_candidate(candidate: Candidate, options: RequestOptions, answer_tokens: int) -> Client:
    """Raises InputError if a setting is missing. Sends nothing."""
    temperature = (candidate.temperature or 0.0) if options.temperature is None else options.temperature
    sampling = Sampling(temperature, answer_tokens, candidate.thinks, options.max_tokens)
    route: Route
    if candidate.provider == "huggingface":
        route = HostedRoute(candidate.model_id, hosted_endpoint(candidate), sampling, options.timeout or HOSTED_TIMEOUT)
        concurrency = options.concurrency or HOSTED_CONCURRENCY
    elif candidate.provider == "ollama":
        endpoint = ollama_endpoint(options.ollama_api_base)
        route = OllamaRoute(candidate.model_id, endpoint, sampling, options.timeout or LOCAL_TIMEOUT)
        concurrency = options.concurrency or 1
    elif find_spec("mistralrs"):
        route, concurrency = EmbeddedRoute(candidate.model_id, sampling), 1
    else:
        raise InputError(
            'The embedded engine is not installed. In the project\'s folder, run: pip install ".[embedded]"'
        )
    return Client(candidate, route, concurrency, options.retries)


def connect_teacher(options: RequestOptions) -> Client:
    """Raises InputError if a setting is missing. Sends nothing."""
    name, endpoint = teacher_settings(options.ollama_api_base)
    teacher = Candidate(label=name.rpartition("/")[2][:60], provider=TEACHER, model=name)
    sampling = Sampling(temperature=None, answer_tokens=0, max_tokens=max(TEACHER_MAX_TOKENS, options.max_tokens or 0))
    timeout = options.timeout or HOSTED_TIMEOUT
    route: Route
    if name.startswith(PREFIXES["ollama"]):
        route = OllamaRoute(teacher.model_id, endpoint, sampling, options.timeout or LOCAL_TIMEOUT)
        return Client(teacher, route, 1, options.retries)
    if endpoint.url:
        # OpenAI's reasoning models refuse the older name of the limit.
        limit_field = "max_completion_tokens" if endpoint.url.startswith("https://api.openai.com/") else "max_tokens"
        route = HostedRoute(teacher.model_id or name, endpoint, sampling, timeout, limit_field)
    else:
        route = NativeRoute(name, endpoint, sampling, timeout)
    return Client(teacher, route, options.concurrency or HOSTED_CONCURRENCY, options.retries)
