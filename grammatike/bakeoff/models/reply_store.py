"""The one store of replies. Each is kept as it arrives, under its answerer, its prompt and its purpose.

The purpose says which replies may stand in for each other. A stage has its own, which ends with the stage, so that
running it again measures afresh. Analysing has another than confirming, or a model would be scored on the very
draft that became the gold.
"""

import json
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from ..database import Database
from ..digest import digest
from .answerer import Answerer, is_same
from .route import Question, Reply, Settings

# The purposes that never end.
TEACHING = "teaching"
CONFIRMING = "confirming"
ANALYSING = "analysing"
_DAY = 24 * 3600
_UNFINISHED_STAGE_KEEPS = 7 * _DAY  # after that, a model whose weights cannot be seen may have changed
_FINISHED_STAGE_KEEPS = 2 * _DAY  # after that, the same command is a new measurement
_SCHEMA = """
CREATE TABLE IF NOT EXISTS replies (
    purpose TEXT, prompt TEXT, received REAL, elapsed REAL, reply TEXT,
    model TEXT, answerer TEXT, preamble TEXT, passage TEXT, is_retired INTEGER DEFAULT 0
);
CREATE INDEX IF NOT EXISTS by_prompt ON replies (purpose, prompt);
CREATE INDEX IF NOT EXISTS by_answerer ON replies (model, answerer);
CREATE TABLE IF NOT EXISTS finished_stages (purpose TEXT PRIMARY KEY, command TEXT, finished REAL);
CREATE TABLE IF NOT EXISTS pins (subject TEXT PRIMARY KEY, provider TEXT);
"""


def stage_purpose(record_name: str, held_out_id: str) -> str:
    return f"{record_name} on {held_out_id}"


class Kept(NamedTuple):
    reply: Reply
    elapsed: float  # how long its stage had run when it came


class FormerReply(NamedTuple):
    """From a release before 0.3, which kept only one digest of a request's settings and prompt together."""

    purpose: str
    key: str
    received: float
    elapsed: float
    reply: str  # JSON
    is_retired: bool


class ReplyStore:
    def __init__(self, folder: Path) -> None:
        self.database = Database(folder / "replies.sqlite", _SCHEMA)

    def find(self, purpose: str, answerer: Answerer, question: Question, settings: Settings, limit: int) -> Kept | None:
        """A reply is reused only for the same answerer and prompt."""
        former_key = digest([settings.model_dump(), question.messages, *question.own_choices])
        rows = self.database.read(
            "SELECT answerer, reply, received, elapsed FROM replies WHERE purpose = ? AND prompt IN (?, ?)"
            " AND (model = ? OR model IS NULL) AND NOT is_retired ORDER BY rowid DESC",
            *(purpose, question.key, former_key, answerer.model),
        )
        for who, text, received, elapsed in rows:
            reply = Reply(**json.loads(text))
            author = Answerer.model_validate_json(who) if who else answerer.served(reply.served_by, reply.served_as)
            if is_same(author, answerer) and _may_be_reused(reply, question, limit, time.time() - received):
                return Kept(reply, elapsed)
        return None

    def add(self, purpose: str, answerer: Answerer, question: Question, kept: Kept) -> None:
        self.database.write(
            "INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
            *(purpose, question.key, time.time(), kept.elapsed, json.dumps(asdict(kept.reply), ensure_ascii=False)),
            *(answerer.model, answerer.model_dump_json(), question.preamble, question.passage),
        )

    def add_former(self, replies: Iterable[FormerReply]) -> None:
        """Adding the same ones again changes nothing."""
        self.database.write_all(
            "INSERT INTO replies (purpose, prompt, received, elapsed, reply, is_retired) SELECT ?1, ?2, ?3, ?4, ?5, ?6"
            " WHERE NOT EXISTS (SELECT 1 FROM replies WHERE purpose = ?1 AND prompt = ?2 AND reply = ?5)",
            replies,
        )

    @contextmanager
    def alone_with(self, purpose: str, answerer: Answerer, question: Question) -> Iterator[None]:
        """Another command that wants the same reply waits, and then finds it. A kill frees the lock."""
        request = [str(self.database.path.resolve()), purpose, answerer.model, answerer.address, question.key]
        path = Path(tempfile.gettempdir(), f"grammatike-{digest(request)}.lock")  # a synced folder would copy it
        try:
            with FileLock(path):
                yield
        finally:
            with suppress(OSError):  # Windows keeps it while another waits
                path.unlink()

    def as_last_seen(self, answerer: Answerer) -> Answerer:
        """With what its latest reply showed."""
        query = "SELECT answerer FROM replies WHERE model = ? GROUP BY answerer ORDER BY max(rowid) DESC"
        seen = (Answerer.model_validate_json(who) for (who,) in self.database.read(query, answerer.model))
        return next((it for it in seen if is_same(it, answerer)), answerer)

    def kept_passages(self, purpose: str, answerer: Answerer, preamble: str | None = None) -> list[str]:
        """The sentence of each reply that could be reused, for a dry run."""
        rows = self.database.read(
            "SELECT answerer, passage FROM replies WHERE purpose = ?1 AND model = ?2 AND NOT is_retired"
            " AND passage IS NOT NULL AND (?3 IS NULL OR preamble = ?3)"
            " AND NOT reply ->> 'cut_off' AND reply ->> 'fault' IS NULL GROUP BY answerer, prompt",
            *(purpose, answerer.model, preamble),
        )
        same = {who for who in {who for who, _ in rows} if is_same(Answerer.model_validate_json(who), answerer)}
        return [passage for who, passage in rows if who in same]

    # A retired reply is still kept, but is never used again.

    def retire(self, purpose: str, model: str, question: Question) -> None:
        statement = "UPDATE replies SET is_retired = 1 WHERE purpose = ? AND prompt = ? AND model = ?"
        self.database.write(statement, purpose, question.key, model)

    def resumes_stage(self, purpose: str, command: str) -> bool:
        """A finished stage's replies serve only the same command, cut short before its end."""
        rows = self.database.read("SELECT command, finished FROM finished_stages WHERE purpose = ?", purpose)
        return all(by == command and time.time() - finished < _FINISHED_STAGE_KEEPS for by, finished in rows)

    def begin_stage(self, purpose: str, command: str, answerer: Answerer) -> None:
        if not self.resumes_stage(purpose, command):
            self.end_stage(purpose)
        if not answerer.digest:
            expired = time.time() - _UNFINISHED_STAGE_KEEPS
            self.database.write(
                "UPDATE replies SET is_retired = 1 WHERE purpose = ? AND received < ?", purpose, expired
            )

    def note_finished_stage(self, purpose: str, command: str) -> None:
        self.database.write("REPLACE INTO finished_stages VALUES (?, ?, ?)", purpose, command, time.time())

    def end_stage(self, purpose: str) -> None:
        self.database.write("UPDATE replies SET is_retired = 1 WHERE purpose = ? AND NOT is_retired", purpose)
        self.database.write("DELETE FROM finished_stages WHERE purpose = ?", purpose)

    # The provider that a router is asked to keep to, for a model at an address.

    def pinned(self, subject: str) -> str | None:
        rows = self.database.read("SELECT provider FROM pins WHERE subject = ?", subject)
        return rows[0][0] if rows else None

    def pin(self, subject: str, provider: str) -> None:
        """Unless another was there first."""
        self.database.write("INSERT OR IGNORE INTO pins VALUES (?, ?)", subject, provider)


def _may_be_reused(reply: Reply, question: Question, limit: int, age: float) -> bool:
    if reply.cut_off:
        return reply.output_limit in (None, limit)  # a former key has the limit in it
    if reply.fault == "refused":
        return age < _DAY  # a filter may judge otherwise on another day
    return not reply.could_be_a_notice(question)
