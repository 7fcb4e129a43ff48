"""Vanessa Gorman's Attic prose treebanks, fetched once into the user's cache."""

import os
from collections.abc import Callable
from pathlib import Path

from ..inputs import InputError

URL = "https://raw.githubusercontent.com/perseids-publications/gorman-trees/4c3fdc8b1512b99d0a8df9482bf76973382639f3/public/xml/"
CREDIT = (
    "Sentences and trees: Vanessa B. Gorman, Greek Dependency Trees 1.0.1 (doi:10.5281/zenodo.3596076), "
    "published by the Perseids Project under CC BY-SA 4.0."
)
SHA256 = {
    "demosthenes-18-1-50-bu2.xml": "784f575a4275dfbda55d6a53ae9b3ddf53bdc82104e9d9bc339d62c577658c6a",
    "demosthenes-18-101-150-bu2.xml": "61adc98f6ef4a227880d14ebee96bdfd64b6dc2903311d5a8578eaa2acad1134",
    "demosthenes-18-151-200-bu2.xml": "b51fd3e2f06098dc02af54b14c6c5a9a4a8bc92304b2a96c4fb573b5e21b7ad6",
    "demosthenes-18-201-275-bu1.xml": "5ad309b1556428a7b35d0478193c46e74c4b29e6dde3ef0cdf1142c9e229d1b2",
    "demosthenes-18-276-324-bu1.xml": "0a67c184d2f6e04c16b05867fb50fb91065f4645cb7be6cb536398e03120f436",
    "demosthenes-18-51-100-bu1.xml": "6e1361bc97cc7034c3bf7cc96a0622d4cda1570c317a376ce6e9a6115c8a8162",
    "lysias-1-bu1.xml": "733fe7cce531b4efc207aed5c5d0158af56d1a545efeccc664ec8f16404a541e",
    "lysias-12-bu1.xml": "469d4d082e9a0c927d16af3a6c4a8e77a3fd378bbb9da1b9c21130c91016709c",
    "lysias-13-bu1.xml": "ef0aae6fa73a593e34d9ffd64ec375d05428eb2b087d7c5a6ff97b239cb4ff9c",
    "lysias-14-bu1.xml": "e7d4faa0bbb67c0d9c4774d4c61569e25514921613d028dd114c728a8a436de0",
    "lysias-15.xml": "64b40b18aa934a3aea72b27c5fc717494f2f9299c52b2ba184f4ffe2b3dcc4db",
    "lysias-19-bu1.xml": "39208cecb6540a52d842dc1c3e32321499719acadcd3c280400d9554afa6dbd9",
    "lysias-23-bu1.xml": "942dce038e4ae830fec52e2ae435cb7f74bda4c7dcb81254330efa813bc618af",
    "thuc-1-1-20-bu5.xml": "9156412f23ba55916ea82ea22a06f7488a42b6bb710fd5f1735db1798796b296",
    "thuc-1-101-120-bu2.xml": "f3fed97d9ad40e7039434f14ac83274bd55f46097af893c1e1404a5c6e0e2024",
    "thuc-1-121-146-bu3.xml": "f92fc57959e4f2d8e1dad2f7849e985664fef32f873471edb09d4589ed2aa911",
    "thuc-1-21-40-bu4.xml": "18ae404398e134c5e501e144c0a632a87625fd54bb7f46f66f4ada386b47d1ea",
    "thuc-1-41-60-bu3.xml": "cbff0530048dde7ca8e9764a44034244a384d2511688d3d130ab2439c9db95f0",
    "thuc-1-61-80-bu3.xml": "4438140752c9db8b36d9bd802e8633cfaed4b97e760b2aaff660bbed9830899c",
    "thuc-1-81-100-bu2.xml": "c49182c047d22f21b05c466db1770207f8fb17efbe695fabbe530cb77456d55a",
    "xen-hell-1-1-4-bu2.xml": "196e1345f141a562c6aa19b829846c25fca2ae67ec8b141273e3a5409992b48b",
    "xen-hell-1-5-7-bu1.xml": "8ae41276e3a592fd40524b81c882c460f8cca4ecf50d9d594fa111fee44def2d",
    "xen-hell-2-bu1.xml": "57b6b01f5a83dcfa36438b051cb4d6428f2cbbb169f1282b45240a27e8bef89b",
    "xen-hell-3-bu1.xml": "0e8b02ae352f2e8c0b684e8357c53e7225d4042885e8aa41ac1868299fe093ad",
}


def cache_folder() -> Path:
    import pooch  # a fifth of a second, which only --confirm needs

    return Path(pooch.os_cache("grammatike"), "gorman-trees")


def is_fetched() -> bool:
    return all((cache_folder() / name).is_file() for name in SHA256)


def fetch(on_file: Callable[[], None] = lambda: None) -> Path:
    """The folder of her files. Each is checked against its checksum, and downloaded if it is missing or differs."""
    import pooch

    url = (os.environ.get("GORMAN_TREES_URL") or URL).rstrip("/") + "/"
    files = pooch.create(cache_folder(), url, registry=SHA256)
    for name in SHA256:
        try:
            files.fetch(name)
        except (OSError, ValueError) as error:
            problem = "is not the file that was expected" if "SHA256" in str(error) else "could not be fetched"
            missing = [other for other in SHA256 if other == name or not (cache_folder() / other).is_file()]
            raise InputError(
                f"{url}{name} {problem} ({type(error).__name__}). Run this again online, or give --confirm a path, "
                f"or download these from {url} into {cache_folder()}: {', '.join(missing)}"
            ) from None
        on_file()
    return cache_folder()
