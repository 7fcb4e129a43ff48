"""A piece of text without its editor's signs, and with one spelling for each letter and gap."""

import re
import unicodedata

from .pieces import GAP, GREEK_LETTERS, LETTER, LeftOut

_DOTS = r"\.{2,}|\.(?: \.){2,}|[…․‥]+|\*(?: ?\*){2,}|[-–—](?: [-–—]){2,}"
_LOST = r"(?=[^]⟩>]{0,80}[-–—.…․*?])(?:[-–—.…․*? \d±]|ca?\.|ca\b){1,80}"
GAPS = rf"[\[⟨<]{_LOST}[\]⟩>]|{_DOTS}|\bca?\. ?\d+|\b(?:vacat|vac\b\.?(?: \d+(?=\s*[]{GREEK_LETTERS}]))?|v{{1,3}}\b\.?)"
REFERENCE = rf"[(\[<{{](?=[^)\]>}}]{{0,80}}[A-Za-z\d])[^()\[\]<>{{}}{GREEK_LETTERS}]{{1,80}}[)\]>}}]"
SIGLUM = r"[⸀-⸅]\d?"  # of variants in the New Testament
_GAPS = re.compile(GAPS)
_REFERENCE = re.compile(REFERENCE)
_EDITORS_SIGNS = re.compile(f"{SIGLUM}|[][⟨⟩〈〉〈〉<>{{}}⟦⟧〚〛⌊⌋⌈⌉⸢-⸥†‡*|\u00ad\u200b-\u200f\u2060]")
_NUMBER = re.compile(r"\d+(?:[.:]\d+)*[a-e]?(?![A-Za-z])|[⁰¹²³⁴-⁹]+")
_OTHER_SIGN = re.compile(r"[^\w\s\u0300-\u036f.,;·:!?()…—–‐‑'’‘‛‚\"“”„‟«»‹›`´΄′᾽᾿῾͵\ue000-\uf8ff\ufffd-]|_")
_OTHER_SHAPES = str.maketrans("µ∆∙⋅•‧˙―", "μΔ·····—")
_LOOK_ALIKES = str.maketrans("ABEZHIKMNOPTYXoóò", "ΑΒΕΖΗΙΚΜΝΟΡΤΥΧοόὸ")
_MIXED_WORD = re.compile(rf"\b(?=\w*{LETTER})(?=\w*[A-Zoóò])[{GREEK_LETTERS}ABEZHIKMNOPTYXoóò]+\b")
_BEFORE_A_CAPITAL = re.compile(
    rf"(?<![{GREEK_LETTERS}\u0300-\u036f])(?P<quote>[‘'](?=[᾽᾿῾῍῎῏῝῞῟\u0313\u0314]))?"
    r"(?P<marks>[᾽᾿῾῍῎῏῝῞῟’ʼʽ‘'\u0313\u0314][´΄`\u0300\u0301\u0342\u0345]{0,2})"
    r"(?P<capital>[ΑΕΗΙΟΥΩΡΆΈΉΊΌΎΏ])(?![ιυ]?[ἰ-ἷὐ-ὗ])"
)
_AS_BREATHINGS = str.maketrans("’ʼ'ʽ‘`", "\u0313\u0313\u0313\u0314\u0314\u0300")


def without_signs(text: str, left_out: LeftOut) -> str:
    def leave_out(kind: str, pattern: re.Pattern[str], within: str, replacement: str = " ") -> str:
        for match in pattern.finditer(within):
            left_out.note(kind, match[0])
        return pattern.sub(replacement, within)

    text = _GAPS.sub(_as_gap, _regular_letters(text))
    text = leave_out("references", _REFERENCE, text)
    text = re.sub("[\u00ad¬]\\s*$", "-", text)
    text = leave_out("editors' signs", _EDITORS_SIGNS, text, "")
    text = re.sub(rf"(?<={LETTER})\(({LETTER}+)\)", r"\1", text)  # an abbreviation, filled out
    text = _MIXED_WORD.sub(lambda word: word[0].translate(_LOOK_ALIKES), text)
    text = _BEFORE_A_CAPITAL.sub(_with_breathing, text)
    text = leave_out("numbers", _NUMBER, text)
    text = leave_out("editors' signs", _OTHER_SIGN, text)
    return " ".join(unicodedata.normalize("NFC", re.sub("--+", "—", text)).split())


def _as_gap(match: re.Match[str]) -> str:
    """Where the stone was left blank, nothing is lost."""
    return " " if match[0].startswith("v") else f" {GAP} "


def _regular_letters(text: str) -> str:
    text = unicodedata.normalize("NFD", text.translate(_OTHER_SHAPES))
    text = re.sub("[\u0323\u0304\u0306]", "", text)  # underdots, and marks of length
    text = re.sub("([\u0300\u0301\u0342])\u0308", "\u0308\\1", text)  # the diaeresis comes first
    text = re.sub("(?<=[βγδζθκλμνξπστφχψ])\u0313", "’", text)
    return unicodedata.normalize("NFC", text)


def _with_breathing(match: re.Match[str]) -> str:
    """Older fonts and Beta Code set a capital's marks before it."""
    is_a_quotation_mark = match["marks"] in "‘'" and (match["capital"] == "Ρ" or match.string.isupper())
    if is_a_quotation_mark:
        return match[0]
    marks = unicodedata.normalize("NFKD", match["marks"].translate(_AS_BREATHINGS)).replace(" ", "")
    capital = unicodedata.normalize("NFD", match["capital"])
    return (match["quote"] or "") + unicodedata.normalize("NFC", capital[0] + marks + capital[1:])
