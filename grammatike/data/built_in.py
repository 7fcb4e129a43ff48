"""The gold examples that come with the package."""

from importlib.resources import files

from .gold_file import read_gold

_FILE = files(__package__).joinpath("gold_examples.txt")
GOLD_EXAMPLES = read_gold(_FILE.read_text(encoding="utf-8-sig"), str(_FILE))
