"""Which models take part, and under what names."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from grammatike import InputError

type Entry = Mapping[str, Any]  # of CANDIDATES

STAGES = ("baseline", "gepa", "bootstrap")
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


def select_candidates(
    roster: Sequence[Entry], provider: str, labels: list[str], model: str | None, label: str | None, may_rename: bool
) -> list[Candidate]:
    """With `may_rename`, a label without a model renames one candidate of the roster."""
    if label is not None and model is None and may_rename and len(labels) == 1:
        return [replace(select_candidates(roster, provider, labels, None, None, False)[0], label=_checked_label(label))]
    if (model is None) != (label is None):
        raise InputError("--model and --label go together: give both or neither.")
    if model is not None and labels:
        raise InputError("--candidates picks from the roster and --model names a model outside it: give only one.")
    if model is not None:
        return [_outsider(roster, provider, model, label)]
    entries = {entry.get("label"): entry for entry in roster}
    if len(entries) != len(roster):
        raise InputError("Two entries of CANDIDATES share a label. Rename one.")
    if unknown := [name for name in labels if name not in entries]:
        raise InputError(f"Unknown label: {', '.join(unknown)}. The known labels are: {', '.join(map(str, entries))}.")
    chosen = [_candidate(entry, provider) for name, entry in entries.items() if not labels or name in labels]
    if provider != "huggingface" and len(chosen) != 1:
        problem = f"--provider {provider} runs exactly one candidate at a time, and {len(chosen)} are selected"
        raise InputError(f"{problem}. Pick one with --candidates LABEL, or with --model and --label.")
    return together(chosen)


def together(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The candidates of one command, each knowing whether another model is asked at its address."""
    models = Counter(server for server, _ in {(it.api_base_env, it.model) for it in candidates})
    return [replace(it, shares_its_server=models[it.api_base_env] > 1) for it in candidates]


def _outsider(roster: Sequence[Entry], provider: str, model: str, label: str | None) -> Candidate:
    """A model that the roster has under another label or provider suffix is still sampled as the roster says."""
    key = "ollama_model" if provider == "ollama" else "model"
    name = _model_string(model, provider).partition("/")[2]
    names = (name, f"huggingface/{name.partition(':')[0]}")
    entry: Entry = next((entry for entry in roster if entry.get(key) in names), {})
    known = {fact: entry[fact] for fact in ("family", "tier", "temperature", "thinks") if fact in entry}
    return _candidate(known | {"label": label, key: model}, provider)


def _candidate(entry: Entry, provider: str) -> Candidate:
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
