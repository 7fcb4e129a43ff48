"""The treebank's lemma, mended, and the other headwords that are fair answers."""

import re
import unicodedata
from collections.abc import Iterator

from grammatike.spelling import letters

from . import headwords, lexicon
from .rejection import Reason, require
from .word import Word

_GRAVE, _ACUTE, _CIRCUMFLEX, _MACRON, _BREVE = "\u0300\u0301\u0342\u0304\u0306"
_CITED = str.maketrans({_GRAVE: _ACUTE, _MACRON: None, _BREVE: None})
_UNACCENTED = str.maketrans(dict.fromkeys(_GRAVE + _ACUTE + _CIRCUMFLEX))
_GREEK = re.compile("[α-ω][α-ω\u0300-\u0345]{0,60}")
_LACKS_BREATHING = re.compile("[αεηιουω](?![ιυ]?[\u0313\u0314])")
_VERB_ENDING = re.compile("(ω|μι|μαι|α|ον|^δει|^χρη|εστι)$")
_REGULAR_DEGREE = re.compile("(.*[οωευαι])(σ?)(τερ|τατ)[αεηιουωνσς\u0345]{1,3}’?")


def clean_lemma(lemma: str, form: str) -> str:
    """The one spelling under which the rules know a word."""
    lemma = _cited(lemma.rstrip("0123456789").removeprefix("-"))
    lemma = headwords.MENDED.get(lemma, lemma)
    if lemma in ("τις", "τίς"):  # only the interrogative is accented on its first syllable
        return "τίς" if form.lower().startswith("τί") else "τις"
    return lemma if lemma[:1].isupper() else lemma.replace("ττ", "σσ")


def accepted_lemmas(word: Word, is_passive: bool) -> list[str]:
    """The normal headword first."""
    require(_is_well_spelt(word.lemma) and _fits_form(word), Reason.LEMMA)
    form = letters(word.form)
    by_form = (group for start, group in headwords.VARIANTS_BY_FORM if word.lemma in group and start.match(form))
    listed = next(by_form, None) or headwords.VARIANTS.get(word.lemma)
    lemmas = listed or [word.lemma]
    if word.is_verb and word.voice != "a" and not is_passive:
        lemmas = _with_middle(word, lemmas)
    elif word.kind == "adverb":
        lemmas = _with_own_form(word, lemmas)
    elif word.kind == "adjective":
        lemmas = [*lemmas, *_other_nominatives(word)]
    elif word.kind == "noun" and form == letters(word.lemma) and (word.case, word.number) == ("nominative", "s"):
        lemmas = [*lemmas, _own_accent(word.form)]  # editions differ on the accents of rare words and names
    spellings = (spelling for lemma in lemmas for spelling in _spellings(lemma, word))
    return list(dict.fromkeys(spellings))


def _is_well_spelt(lemma: str) -> bool:
    decomposed = unicodedata.normalize("NFD", lemma.lower())
    accents = len(decomposed) - len(decomposed.translate(_UNACCENTED))
    is_accented = accents == 1 or lemma in headwords.UNACCENTED
    return bool(is_accented and _GREEK.fullmatch(decomposed) and not _LACKS_BREATHING.match(decomposed))


def _fits_form(word: Word) -> bool:
    form = letters(word.form)
    is_misfiled = any(lemma.search(word.lemma) and forms.search(form) for lemma, forms in headwords.MISFILED)
    if is_misfiled or word.lemma in headwords.UNRELIABLE:
        return False
    if word.lemma == "τίς" and form in ("τισ", "τι") and word.position:
        # An enclitic after it gives the indefinite the same accent.
        return not headwords.ENCLITICS.fullmatch(letters(word.sentence[word.position + 1].form))
    return not word.is_verb or bool(_VERB_ENDING.search(letters(word.lemma)))


def _cited(text: str) -> str:
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).translate(_CITED))


def _own_accent(form: str) -> str:
    """Without the second accent that an enclitic adds."""
    decomposed = unicodedata.normalize("NFD", _cited(form))
    return unicodedata.normalize("NFC", re.sub(f"([{_ACUTE}{_CIRCUMFLEX}].*){_ACUTE}", r"\1", decomposed))


def _with_middle(verb: Word, lemmas: list[str]) -> list[str]:
    """The treebank files many deponents under an active form."""
    middles = [
        lemma.removesuffix(active) + middle
        for lemma in lemmas
        for active, middle in headwords.MIDDLE_ENDINGS
        if lemma.endswith(active)
    ]
    return middles + lemmas if verb.lemma in lexicon.DEPONENTS else lemmas + middles


def _with_own_form(adverb: Word, lemmas: list[str]) -> list[str]:
    """An adverb that is filed under its adjective is also a headword itself."""
    is_whole = not adverb.form.endswith("’") and not adverb.form.startswith(("κἀ", "κἄ", "κἂ"))
    if not is_whole or letters(adverb.form) in map(letters, lemmas):
        return lemmas
    return [_own_accent(adverb.form if adverb.is_name else adverb.form.lower()), *lemmas]


def _other_nominatives(adjective: Word) -> Iterator[str]:
    degree = _REGULAR_DEGREE.fullmatch(unicodedata.normalize("NFD", adjective.form).translate(_UNACCENTED))
    if degree and degree[3] not in letters(adjective.lemma):
        yield unicodedata.normalize("NFC", f"{degree[1]}{_ACUTE}{degree[2]}{degree[3]}ος")
    is_neuter_noun = adjective.gender == "n" and adjective.articles and adjective.lemma not in lexicon.DETERMINERS
    if is_neuter_noun and adjective.lemma.endswith(("ος", "ός")):
        yield f"{adjective.lemma[:-1]}ν"  # τὸ ναυτικόν has an entry of its own


def _spellings(lemma: str, word: Word) -> list[str]:
    spellings = [lemma]
    if not word.is_name and ("σσ" in lemma or "ττ" in lemma):
        spellings = [lemma.replace("σσ", "ττ"), lemma.replace("ττ", "σσ")][:: -1 if "σσ" in word.form else 1]
    for usual, other in headwords.SPELLINGS:
        spellings += [spelling.replace(usual, other) for spelling in spellings]
    for usual, other in ("σ", "ξ"), ("εἰσ", "ἐσ"):
        if word.form.startswith(other):
            spellings += [other + spelling.removeprefix(usual) for spelling in spellings if spelling.startswith(usual)]
    return spellings
