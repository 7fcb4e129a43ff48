"""Vanessa Gorman's Attic prose treebanks, fetched once into the user's cache."""

import os
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

from ..inputs import InputError
from .cache import cache_home

URL = "https://raw.githubusercontent.com/perseids-publications/gorman-trees/4c3fdc8b1512b99d0a8df9482bf76973382639f3/public/xml/"
CREDIT = (
    "Sentences and trees: Vanessa B. Gorman, Greek Dependency Trees 1.0.1 (doi:10.5281/zenodo.3596076), "
    "published by the Perseids Project under CC BY-SA 4.0."
)
SHA256 = dict(map(str.split, files(__package__).joinpath("gorman_sha256.txt").read_text().splitlines()))


def cache_folder() -> Path:
    return cache_home() / "gorman-trees"


def is_fetched() -> bool:
    return all((cache_folder() / name).is_file() for name in SHA256)


def fetch(on_file: Callable[[], None] = lambda: None) -> Path:
    """The folder of her files. Each is checked against its checksum, and downloaded if it is missing or differs."""
    import pooch

    url = (os.environ.get("GORMAN_TREES_URL") or URL).rstrip("/") + "/"
    cache = pooch.create(cache_folder(), url, registry=SHA256)
    for name in SHA256:
        try:
            cache.fetch(name)
        except (OSError, ValueError) as error:
            problem = "is not the file that was expected" if "SHA256" in str(error) else "could not be fetched"
            missing = [other for other in SHA256 if other == name or not (cache_folder() / other).is_file()]
            by_hand = f"download these from {url} into {cache_folder()}: {', '.join(missing)}"
            remedy = f"Run this again online, or give --confirm a path, or {by_hand}"
            raise InputError(f"{url}{name} {problem} ({type(error).__name__}). {remedy}") from None
        on_file()
    return cache_folder()
