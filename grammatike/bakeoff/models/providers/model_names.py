"""Whether the name under which a server answers is the model that was asked for."""

import re

# What servers call whichever model they have loaded.
_NAMELESS = re.compile(r"(tgi|default|repository|data|(ggml-|local[-_]?)?models?(-\w+)?|(sha256-)?[0-9a-f]{32,})?")
_SIZE = re.compile(r"(?<![\d.])(?<![-_]a)(\d+(?:\.\d+)?[bm])(?![a-z])")
_PACKAGING = re.compile(r"(?<![a-z])(?:i?q\d\w*|(?:mx|nv)?fp\d+|b?f16|f32|int\d|\d+-?bit|w\da\d+|\d+k|v0\.\d)")
_VERSION = re.compile(r"(?<![\d.])\d(?:[.p_-]\d)?(?!\d)")
_VARIANTS = {"nano", "mini", "small", "medium", "large", "base", "distill", "reasoning", "thinking", "coder", "math"}
_VARIANTS |= {"guard", "safeguard", "vision", "vl", "nemo", "nemotron", "abliterated"}
_PACKAGERS = {"meta", "unsloth", "bartowski", "lmstudio", "community", "ggml", "org", "mlx", "hf", "databricks"}


def sizes_in(name: str) -> set[str]:
    return set(_SIZE.findall(_PACKAGING.sub("-", _last_part(name))))


def _version_and_words(name: str) -> tuple[str | None, list[str]]:
    rest = _SIZE.sub("-", _PACKAGING.sub("-", _last_part(name)))
    version = _VERSION.search(rest)
    return version and re.sub(r"\D", ".", version[0]), re.findall("[a-z]{2,}", rest)


def _last_part(name: str) -> str:
    path = re.sub(r"[/\\]snapshots[/\\]\w+", "", name.lower().strip())  # a folder of the Hub's cache
    return re.split(r"[/\\]|--", path.rstrip("/\\"))[-1].removesuffix(".gguf")


def is_nameless(served: str) -> bool:
    return bool(_NAMELESS.fullmatch(_last_part(served)))


def is_same_model(asked: str, served: str) -> bool:
    """By family, size, version and variant. Prefixes, punctuation, quantization and words like Turbo do not count."""
    (our_version, ours), (their_version, theirs) = _version_and_words(asked), _version_and_words(served)
    family = next((word for word in ours if word not in _PACKAGERS), None)
    if family not in theirs:
        return _last_part(asked) == _last_part(served)
    # A name before the family's is the maker's, a packager's, or a fine-tune's.
    is_fine_tune = any(word not in _PACKAGERS and word not in asked.lower() for word in theirs[: theirs.index(family)])
    other_size = sizes_in(asked) and sizes_in(served) and sizes_in(asked).isdisjoint(sizes_in(served))
    other_version = our_version and their_version and our_version != their_version
    return not (is_fine_tune or other_size or other_version or _VARIANTS & (set(ours) ^ set(theirs)))
