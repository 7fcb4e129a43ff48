"""Getting one reply: keys and addresses, who answers, providers, retries, the store of replies, the DSPy engine."""

from .answerer import Answerer, is_same, what_changed
from .client import Client, ShowProgress, Watcher
from .connect import TEACHER_MAX_TOKENS, connect_candidate, connect_teacher
from .endpoints import configured_teacher, load_environment
from .engine import Engine, messages_of, response_of
from .failures import AnswererChanged, GaveUp, NotAsked, StageFailed
from .providers.hosted import HostedRoute
from .reply_store import ANALYSING, CONFIRMING, TEACHING, FormerReply, ReplyStore, stage_purpose
from .route import (
    SIMPLEST_QUESTION,
    Messages,
    Price,
    Question,
    Reply,
    Serving,
    Settings,
    TokenCounts,
    Usage,
    estimate_tokens,
    mean_tokens,
    usage_of,
)
from .secrets import redact, without_login
