"""Whether the name under which a server answers is the model that was asked for."""

import re
from dataclasses import dataclass

# What servers call whichever model they have loaded.
_NAMELESS = re.compile(r"(tgi|default|repository|data|(ggml-|local[-_]?)?models?(-\w+)?|(sha256-)?[0-9a-f]{32,})?")
_SIZE = re.compile(r"(?<![\d.])(?<![-_]a)(\d+(?:\.\d+)?[bm])(?![a-z])")
_PACKAGING = re.compile(r"(?<![a-z])(?:i?q\d\w*|(?:mx|nv)?fp\d+|b?f16|f32|int\d|\d+-?bit|w\da\d+|\d+k|v0\.\d)")
_VERSION = re.compile(r"(?<![\d.])\d(?:[.p_-]\d)?(?!\d)")
_VARIANTS = {"nano", "mini", "small", "medium", "large", "base", "distill", "reasoning", "thinking", "coder", "math"}
_VARIANTS |= {"guard", "safeguard", "vision", "vl", "nemo", "nemotron", "abliterated"}
_PACKAGERS = {"meta", "unsloth", "bartowski", "lmstudio", "community", "ggml", "org", "mlx", "hf", "databricks"}


@dataclass(frozen=True)
class _Name:
    sizes: set[str]
    version: str | None
    words: list[str]

    @classmethod
    def of(cls, name: str) -> _Name:
        text = _PACKAGING.sub("-", _last_part(name))
        sizes, rest = set(_SIZE.findall(text)), _SIZE.sub("-", text)
        version = _VERSION.search(rest)
        return cls(sizes, version and re.sub(r"\D", ".", version[0]), re.findall("[a-z]{2,}", rest))


def _last_part(name: str) -> str:
    path = re.sub(r"[/\\]snapshots[/\\]\w+", "", name.lower().strip())  # a folder of the Hub's cache
    return re.split(r"[/\\]|--", path.rstrip("/\\"))[-1].removesuffix(".gguf")


def is_nameless(served: str) -> bool:
    return bool(_NAMELESS.fullmatch(_last_part(served)))


def states_a_size(served: str) -> bool:
    return bool(_Name.of(served).sizes)


def is_same_model(asked: str, served: str) -> bool:
    """By family, size, version and variant. Prefixes, punctuation, quantization and words like Turbo do not count."""
    ours, theirs = _Name.of(asked), _Name.of(served)
    family = next((word for word in ours.words if word not in _PACKAGERS), None)
    if family not in theirs.words:
        return _last_part(asked) == _last_part(served)
    # A name before the family's is the maker's, a packager's, or a fine-tune's.
    is_fine_tune = any(
        word not in _PACKAGERS and word not in asked.lower() for word in theirs.words[: theirs.words.index(family)]
    )
    other_size = ours.sizes and theirs.sizes and not ours.sizes & theirs.sizes
    other_version = ours.version and theirs.version and ours.version != theirs.version
    other_variant = _VARIANTS & (set(ours.words) ^ set(theirs.words))
    return not (is_fine_tune or other_size or other_version or other_variant)
