"""Each way in which a request can fail, and whose fault it is."""

from typing import Literal


class ModelFault(Exception):
    """The model's own doing, which costs it that sentence and nothing more."""

    def __init__(self, kind: Literal["loop", "garbled"]) -> None:
        self.kind = kind


class TransientError(Exception):
    """A failure that may pass."""

    def __init__(self, message: str, rate_limited: bool = False, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.rate_limited = rate_limited
        self.retry_after = retry_after


class EmptyReply(TransientError):
    def __init__(self) -> None:
        super().__init__("the reply was empty")


class Unreachable(TransientError):
    """No connection at all: worth a retry only if the server has answered before."""


class ColdStart(TransientError):
    """The model is being loaded, which can take minutes."""


class StageFailed(BaseException):
    """The stage can have no true score. Not an Exception, because DSPy's optimizers score those 0 and carry on."""


class NotAsked(StageFailed):
    """Another request's failure has already stopped the stage. The engine gives this one its words."""


class AnswererChanged(StageFailed):
    """A reply came from someone else than those before it did. The two must not be mixed."""


class Refusal(StageFailed):
    """Asking again will not help, so it ends the stage. If `lasting`, no other prompt would fare better."""

    def __init__(self, message: str, lasting: bool = True, said: str = "") -> None:
        super().__init__(message)
        self.lasting = lasting
        self.said = said  # the server's words, if it was the request that it objected to


class GaveUp(Refusal):
    """One request failed at every attempt, which is news about its own sentence."""


class Withheld(Refusal):
    def __init__(self, category: str | None = None) -> None:
        why = f" ({category})" if category else ""
        super().__init__(f"the provider's content filter withheld the reply{why}. Use another provider.", lasting=False)
        self.category = category


class Overflow(Refusal):
    def __init__(self, detail: str, remedy: str = "a model with a longer context", said: str = "") -> None:
        problem = f"the model cannot hold this prompt and its answer ({detail})"
        super().__init__(f"{problem}. Use fewer demos, a lower --max-tokens, or {remedy}.", lasting=False, said=said)


class OutOfMemory(Refusal):
    """The server has no room for the model, or for a context as long as this."""
