"""Whether the name under which a server answers is the model that was asked for."""

import re
from dataclasses import dataclass

# What servers call whichever model they have loaded.
_NAMELESS = re.compile(r"(tgi|default|repository|data|(ggml-|local[-_]?)?models?(-\w+)?|(sha256-)?[0-9a-f]{32,})?")
_SIZE = re.compile(r"(?<![\d.])(?<![-_]a)(\d+(?:\.\d+)?[bm])(?![a-z])")
_PACKAGING = re.compile(r"(?<![a-z])(?:i?q\d\w*|(?:mx|nv)?fp\d+|b?f16|f32|int\d|\d+-?bit|w\da\d+|\d+k|v0\.\d)")
_VERSION = re.compile(r"(?<![\d.])\d(?:[.p_-]\d)?(?!\d)")
_VARIANTS = {"nano", "mini", "small", "medium", "large", "base", "distill", "reasoning", "thinking", "coder", "math"}
_VARIANTS |= {"guard", "safeguard", "vision", "vl", "nemo", "nemotron", "abliterated", "text", "pt"}
_TUNED = re.compile(r"[-_](instruct|it|chat)(?![a-z])", re.IGNORECASE)
_CLOSED_MODEL = re.compile(r"gpt-?\d|o\d|claude|gemini|grok")
_PACKAGERS = {"meta", "unsloth", "bartowski", "lmstudio", "community", "ggml", "org", "mlx", "hf", "databricks"}


@dataclass(frozen=True)
class _Name:
    sizes: set[str]
    version: str | None
    words: list[str]
    family: list[str]  # the words before the size

    @classmethod
    def of(cls, name: str) -> _Name:
        text = _PACKAGING.sub("-", _last_part(name))
        sizes = set(_SIZE.findall(text))
        rest = _SIZE.sub("-", text)
        version = _VERSION.search(rest)
        before_the_size = _TUNED.split(_SIZE.split(text)[0])[0]
        family = [word for word in _words(before_the_size) if word not in _PACKAGERS]
        return cls(sizes, version and re.sub(r"\D", ".", version[0]), _words(rest), family)


def _words(text: str) -> list[str]:
    return re.findall("[a-z]{2,}", text)


def _last_part(name: str) -> str:
    path = re.sub(r"[/\\]snapshots[/\\]\w+", "", name.lower().strip())  # a folder of the Hub's cache
    return re.split(r"[/\\]|--", path.rstrip("/\\"))[-1].removesuffix(".gguf")


def is_nameless(served: str) -> bool:
    return bool(_NAMELESS.fullmatch(_last_part(served)))


def may_be_a_providers_alias(served: str) -> bool:
    return not _Name.of(served).sizes and not _CLOSED_MODEL.match(_last_part(served))


def is_same_model(asked: str, served: str) -> bool:
    """By family, size, version and variant. Prefixes, punctuation, quantization and words like Turbo do not count."""
    ours = _Name.of(asked)
    theirs = _Name.of(served)
    if not ours.family or not set(ours.family) <= set(theirs.words):
        return _last_part(asked) == _last_part(served)
    # A name before the family's is the maker's, a packager's, or a fine-tune's.
    prefixes = theirs.words[: theirs.words.index(ours.family[0])]
    is_fine_tune = any(word not in _PACKAGERS and word not in asked.lower() for word in prefixes)
    other_size = ours.sizes and theirs.sizes and not ours.sizes & theirs.sizes
    other_version = ours.version and theirs.version and ours.version != theirs.version
    other_variant = _VARIANTS & (set(ours.words) ^ set(theirs.words))
    other_tuning = _is_base_of(served, asked) or _is_base_of(asked, served)
    return not (is_fine_tune or other_size or other_version or other_variant or other_tuning)


def _is_base_of(name: str, tuned: str) -> bool:
    """A provider's short alias leaves out "instruct". A repo's or a file's name does so only for the base model."""
    if _TUNED.search(name) or not _TUNED.search(tuned):
        return False
    stem = _TUNED.split(re.split(r"[/\\]", tuned)[-1])[0]
    is_spelt_as_a_repo = stem in name and not stem.islower()
    has_the_same_owner = "/" in tuned and name.lower().startswith(f"{tuned.lower().rpartition('/')[0]}/")
    return is_spelt_as_a_repo or has_the_same_owner or name.lower().endswith(".gguf")
