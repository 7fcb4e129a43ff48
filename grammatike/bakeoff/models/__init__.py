"""Getting one answer from a model: keys and addresses, providers, retries, kept answers, the DSPy engine."""

from .client import Client, ShowProgress, Watcher
from .connect import connect_candidate, connect_teacher
from .endpoints import load_environment
from .engine import Engine, messages_of, response_of
from .failures import GaveUp, NotAsked, StageFailed
from .journal import Journal, SharedJournal
from .providers.hosted import HostedRoute
from .route import Messages, Price, Question, Reply, Serving, Settings, Usage, estimate_tokens, mean_tokens
from .secrets import redact
