"""Which models take part, and under what names."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from grammatike import InputError

type Entry = Mapping[str, Any]  # of CANDIDATES

TEACHER = "teacher"
PREFIXES = {"huggingface": ("huggingface/",), "ollama": ("ollama_chat/", "ollama/"), "embedded": ("embedded/",)}
MAX_LABEL_BYTES = 64
_ENTRY_TYPES: dict[str, Any] = {
    **dict.fromkeys(("label", "model", "ollama_model", "family", "tier", "api_key_env", "api_base_env"), str),
    "temperature": int | float,
    "thinks": bool,
    "price": tuple | list,
}


@dataclass(frozen=True)
class Candidate:
    label: str
    provider: str
    model: str  # with its provider's prefix, as the results file shows it
    family: str = ""
    tier: str = ""
    temperature: float | None = None
    thinks: bool | None = None  # None: not known
    api_key_env: str | None = None
    api_base_env: str | None = None
    price: tuple[float, float] | None = None  # dollars for a million tokens, read and written
    ollama_tag: str | None = None
    shares_its_server: bool = field(default=False, repr=False)  # with another model of the same command

    @property
    def model_id(self) -> str:
        """The name that the provider knows."""
        return self.model.partition("/")[2]

    @property
    def entry(self) -> dict[str, Any]:
        """What a run must keep, besides its row's cells, to reach this model again."""
        names = ("temperature", "thinks", "api_key_env", "api_base_env", "price", "ollama_tag")
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}


@dataclass(frozen=True)
class Selection:
    """The flags that name candidates."""

    provider: str
    labels: Sequence[str] = ()
    model: str | None = None
    label: str | None = None
    may_rename: bool = False  # then a label without a model renames the one candidate


def select_candidates(roster: Sequence[Entry], selection: Selection, recorded: Sequence[Candidate]) -> list[Candidate]:
    provider = selection.provider
    if selection.label is not None and selection.model is None and selection.may_rename and len(selection.labels) == 1:
        (candidate,) = _by_label(roster, provider, selection.labels, recorded)
        return [replace(candidate, label=_checked_label(selection.label))]
    if (selection.model is None) != (selection.label is None):
        raise InputError("--model and --label go together: give both or neither.")
    if selection.model is not None and selection.labels:
        raise InputError("--candidates picks from the roster and --model names a model outside it: give only one.")
    if selection.model is not None:
        return [outsider(roster, provider, selection.model, selection.label)]
    chosen = _by_label(roster, provider, selection.labels, recorded)
    if provider != "huggingface" and len(chosen) != 1:
        problem = f"--provider {provider} runs exactly one candidate at a time, and {len(chosen)} are selected"
        raise InputError(f"{problem}. Pick one with --candidates LABEL, or with --model and --label.")
    return together(chosen)


def _by_label(
    roster: Sequence[Entry], provider: str, labels: Sequence[str], recorded: Sequence[Candidate]
) -> list[Candidate]:
    """With no labels, the whole roster."""
    entries = {entry.get("label"): entry for entry in roster}
    if len(entries) != len(roster):
        raise InputError("Two entries of CANDIDATES share a label. Rename one.")
    others = {it.label: it for it in recorded if it.provider == provider and it.label not in entries}
    for name in labels:
        if name in entries or name in others:
            continue
        if elsewhere := next((it for it in recorded if it.label == name and it.provider != TEACHER), None):
            raise InputError(f"{name} is recorded under another provider. Add --provider {elsewhere.provider}.")
        raise InputError(f"Unknown label: {name}. The known labels are: {', '.join(map(str, [*entries, *others]))}.")
    listed = [candidate_of(entry, provider) for name, entry in entries.items() if not labels or name in labels]
    return listed + [candidate for name, candidate in others.items() if name in labels]


def listed_candidates(roster: Sequence[Entry], provider: str) -> list[Candidate]:
    """Those that this provider can run, passing over any entry that selecting it would refuse."""
    candidates = []
    for entry in roster if provider in PREFIXES else ():
        with suppress(InputError):
            candidates.append(candidate_of(entry, provider))
    return candidates


def together(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The candidates of one command, each knowing whether another model is asked at its address."""
    models = Counter(server for server, _ in {(it.api_base_env, it.model) for it in candidates})
    return [replace(it, shares_its_server=models[it.api_base_env] > 1) for it in candidates]


def outsider(roster: Sequence[Entry], provider: str, model: str, label: str | None) -> Candidate:
    """A model that the roster has under another label or provider suffix is still sampled as the roster says."""
    key = "ollama_model" if provider == "ollama" else "model"
    name = _model_string(model, provider).partition("/")[2]
    names = (name, f"huggingface/{name.partition(':')[0]}")
    entry: Entry = next((entry for entry in roster if entry.get(key) in names), {})
    known = {fact: entry[fact] for fact in ("family", "tier", "temperature", "thinks") if fact in entry}
    return candidate_of(known | {"label": label, key: model}, provider)


def candidate_of(entry: Entry, provider: str) -> Candidate:
    model_key = "ollama_model" if provider == "ollama" else "model"
    if missing := [key for key in ("label", model_key) if key not in entry]:
        raise InputError(f"An entry of CANDIDATES has no {' or '.join(missing)}. Add it to {dict(entry)}.")
    for key, value in entry.items():
        if key not in _ENTRY_TYPES:
            raise InputError(f"CANDIDATES has the unknown key {key}. The keys are: {', '.join(_ENTRY_TYPES)}.")
        if not isinstance(value, _ENTRY_TYPES[key]) and (value is not None or key in ("label", model_key)):
            raise InputError(f"In CANDIDATES, {key}={value!r} is the wrong kind of value. See docs/roster.md.")
    name = entry[model_key].removeprefix("huggingface/") if provider == "embedded" else entry[model_key]
    given = {key: value for key, value in entry.items() if value is not None and key != "ollama_model"}
    given |= {"label": _checked_label(entry["label"]), "model": _model_string(name, provider)}
    if (price := given.get("price")) is not None:
        if len(price) != 2 or not all(isinstance(dollars, int | float) and dollars >= 0 for dollars in price):
            raise InputError(f"In CANDIDATES, price={price!r} must be two numbers, like (0.2, 0.6).")
        given["price"] = tuple(price)
    return Candidate(provider=provider, ollama_tag=entry.get("ollama_model"), **given)


def _checked_label(label: str) -> str:
    label = unicodedata.normalize("NFC", label.strip())
    if not label or not label.isprintable() or len(label.encode()) > MAX_LABEL_BYTES:
        raise InputError(f"The label {label!r} cannot be used. Give one line of text, of 1 to {MAX_LABEL_BYTES} bytes.")
    return label


def _model_string(name: str, provider: str) -> str:
    name = name.strip()
    if owner := next((owner for owner, prefixes in PREFIXES.items() if name.startswith(prefixes)), None):
        if owner != provider:
            raise InputError(f"{name} is a model of --provider {owner}, not {provider}. Change one of them.")
        name = name.partition("/")[2]
    if not name or not name.isprintable():
        raise InputError(f"{name!r} is not a model's name. Give a repo id or an Ollama tag.")
    return PREFIXES[provider][0] + name
