"""The treebank's lemma, mended, and the other headwords that are fair answers."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from ..accents import is_well_formed, syllables_before_accent
from ..scheme import OPEN
from ..spelling import letters, spelling_key
from . import headwords, lexicon
from .word import Word
from .xml_files import Node

_GRAVE, _ACUTE, _CIRCUMFLEX, _MACRON, _BREVE = "\u0300\u0301\u0342\u0304\u0306"
_CITED = str.maketrans({_GRAVE: _ACUTE, _MACRON: None, _BREVE: None})
_UNACCENTED = str.maketrans(dict.fromkeys(_GRAVE + _ACUTE + _CIRCUMFLEX))
_VERB_ENDING = re.compile("(ω|μι|μαι|α|ον|^δει|^χρη|εστι)$")
_REGULAR_DEGREE = re.compile("(.*[οωευαι])(σ?)(τερ|τατ)[αεηιουωνσς\u0345]{1,3}’?")
_ENDING = re.compile("(ομαι|μαι|ν?νυμι|μι|ευσ|[αεηιουω][σνρ]?|σ)$")
_CHANGING_END = re.compile("(σσ|ττ|[τδθζσ])$|(?<=λ)λ$")  # πείθω, ἔπεισα; ἀγγέλλω, ἤγγειλα
_SOUNDS = str.maketrans(dict(zip("βφγχθ", "ππκκτ", strict=True)) | {"ψ": "πσ", "ξ": "κσ"})
# Not where a prefix meets a stem, as in προσστάζω and συσσιτέω.
_DOUBLE_SIGMA = re.compile("(?<!πρ[οό])(?<!^[σξδ][υύ])(?<!^ε[ἰἴ])σσ(?![κπτφχθμ])")


class Evidence:
    """How the whole input lemmatises its words, since a lemmatiser's guess is seldom borne out twice."""

    def __init__(self, words: Iterable[tuple[str, Node]]) -> None:
        self.lemmas_of: dict[tuple[str, bool], Counter[str]] = defaultdict(Counter)
        self.forms_of: dict[str, set[str]] = defaultdict(set)
        self.with_stem: set[str] = set()  # lemmas whose own stem shows in some form
        self.twins: dict[str, Counter[str]] = defaultdict(Counter)
        for (form, given, speech), count in Counter((form, it.lemma, it.postag[:1]) for form, it in words).items():
            lemma = clean_lemma(given, form)
            self.lemmas_of[spelling_key(form), speech in ("v", "t")][lemma] += count
            self.forms_of[lemma].add(spelling_key(_own_accent(form)))
            self.twins[_twin_key(lemma)][lemma] += count
            if _shows_stem(form, lemma):
                self.with_stem.add(lemma)

    def bears_out(self, word: Word) -> bool:
        lemma = word.lemma
        if word.kind == "article" or lemma in headwords.FUNCTION_WORDS:
            return word.kind != "article" or lemma == "ὁ"
        rivals = self.lemmas_of.get((spelling_key(word.form), word.is_verb), Counter())
        fair = _listed(lemma, word.form)
        if 3 * sum(count for other, count in rivals.items() if other not in fair) > rivals.total():
            return False
        twins = self.twins.get(_twin_key(lemma), Counter())
        if any(count > 2 * twins[lemma] and other not in fair for other, count in twins.items()) and len(lemma) > 4:
            return False
        if not word.is_verb and self._has_a_guessed_accent(lemma):
            return False
        if word.is_name:  # the lemma of a name is often made up from an oblique case
            key = spelling_key(lemma)
            forms = self.forms_of[lemma]
            return len(forms) > 2 or not forms.isdisjoint((key, re.sub("σ$", "ι", key), re.sub("σ$", "ν", key)))
        if (word.kind, word.case, word.number) == ("noun", "nominative", "s") and len(fair) == 1:
            return word.form.endswith("’") or _sounds(word.form).endswith(_sounds(lemma)[1:])
        return lemma in self.with_stem or len(fair) > 1 or lemma.endswith(headwords.IRREGULAR)

    def _has_a_guessed_accent(self, lemma: str) -> bool:
        """παιδίῳ does not show whether it is from παίδιον or παιδίον. If the input has both, one is a guess."""
        twins = self.twins.get(_twin_key(lemma), Counter())
        has_rival = any(other != lemma and _unaccented(other) == _unaccented(lemma) for other in twins)
        is_shown = syllables_before_accent(lemma) in map(syllables_before_accent, self.forms_of[lemma])
        return has_rival and not is_shown


def _unaccented(word: str) -> str:
    return unicodedata.normalize("NFD", word).translate(_UNACCENTED)


@lru_cache(maxsize=50_000)
def _twin_key(lemma: str) -> str:
    """The same for ποιέω and ποιόω, ἡδονή and ἡδονά, στρατιά and στρατία: the rare one of such twins is a guess."""
    return re.sub("[αεο]ω$", "εω", re.sub("η$", "α", letters(lemma))) + "*" * lemma[:1].isupper()


def _sounds(text: str) -> str:
    return letters(text).replace("ττ", "σσ").translate(_SOUNDS)


def _shows_stem(form: str, lemma: str) -> bool:
    """Whether the consonants of the lemma's stem run through the form. Vowels change too freely to tell."""
    stem = _CHANGING_END.sub("", _ENDING.sub("", letters(lemma)))
    rest = iter(_sounds(form))
    return all(sound in rest for sound in _sounds(re.sub("^συ[νμγλρσ]?", "σ", stem)) if sound not in "αεηιουω")


@lru_cache(maxsize=50_000)
def clean_lemma(lemma: str, form: str) -> str:
    """The one spelling under which the rules know a word."""
    lemma = _cited(lemma.rstrip("0123456789").removeprefix("-"))
    lemma = headwords.MENDED.get(lemma, lemma)
    if lemma == "δέω" and letters(form) in ("δει", "εδει", "δειν", "δεοι", "δεη", "δεησει"):
        return "δεῖ"
    if form.lower() in ("ἐν", "περ"):  # filed at times under εἰς and ὅσπερ
        return form.lower()
    if lemma in ("τις", "τίς"):  # only the interrogative is accented on its first syllable
        return "τίς" if form.lower().startswith("τί") else "τις"
    return lemma if lemma[:1].isupper() else lemma.replace("ττ", "σσ")


def accepted_lemmas(word: Word, is_passive: bool, evidence: Evidence) -> list[str]:
    """The normal headword first."""
    if not (is_well_formed(word.lemma) and _fits_form(word) and evidence.bears_out(word)):
        return [OPEN]
    form = letters(word.form)
    lemmas = _listed(word.lemma, word.form)
    if word.is_verb and word.voice != "a" and not is_passive:
        lemmas = _with_middle(word, lemmas)
    elif word.kind == "adverb":
        lemmas = _with_own_form(word, lemmas)
    elif word.kind == "adjective":
        lemmas = [*lemmas, *_other_nominatives(word)]
    elif word.kind == "noun" and form == letters(word.lemma) and (word.case, word.number) == ("nominative", "s"):
        lemmas = [*lemmas, _own_accent(word.form)]  # editions differ on the accents of rare words and names
    spellings = dict.fromkeys(spelling for lemma in lemmas for spelling in _spellings(lemma, word.form))
    return list(filter(is_well_formed, spellings)) or [OPEN]


@lru_cache(maxsize=50_000)
def _listed(lemma: str, form: str) -> list[str]:
    groups = (group for start, group in headwords.VARIANTS_BY_FORM if lemma in group and start.match(letters(form)))
    return next(groups, None) or headwords.VARIANTS.get(lemma) or [lemma]


def _fits_form(word: Word) -> bool:
    form = letters(word.form)
    is_misfiled = any(lemma.search(word.lemma) and forms.search(form) for lemma, forms in headwords.MISFILED)
    if is_misfiled or word.lemma in headwords.UNRELIABLE or (word.form, word.next_token.form) == ("ὅ", "τι"):
        return False
    if word.lemma == "τίς" and form in ("τισ", "τι") and word.position:
        # An enclitic after it gives the indefinite the same accent.
        return not headwords.ENCLITICS.fullmatch(letters(word.next_token.form))
    if word.kind in ("noun", "adjective"):
        return not word.lemma.endswith(("ω", "μαι"))
    return not word.is_verb or bool(_VERB_ENDING.search(letters(word.lemma)))


def _cited(text: str) -> str:
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).translate(_CITED))


def _own_accent(form: str) -> str:
    """Without the second accent that an enclitic adds."""
    decomposed = unicodedata.normalize("NFD", _cited(form))
    return unicodedata.normalize("NFC", re.sub(f"([{_ACUTE}{_CIRCUMFLEX}].*){_ACUTE}", r"\1", decomposed))


def _with_middle(verb: Word, lemmas: list[str]) -> list[str]:
    """The treebank files many deponents under an active form."""
    endings = headwords.MIDDLE_ENDINGS
    middles = [it.removesuffix(active) + middle for it in lemmas for active, middle in endings if it.endswith(active)]
    return middles + lemmas if verb.lemma in lexicon.DEPONENTS else lemmas + middles


def _with_own_form(adverb: Word, lemmas: list[str]) -> list[str]:
    """An adverb that is filed under its adjective is also a headword itself."""
    is_whole = not adverb.form.endswith("’") and not adverb.form.startswith(("κἀ", "κἄ", "κἂ"))
    if not is_whole or letters(adverb.form) in map(letters, lemmas):
        return lemmas
    return [_own_accent(adverb.form if adverb.is_name else adverb.form.lower()), *lemmas]


def _other_nominatives(adjective: Word) -> Iterator[str]:
    degree = _REGULAR_DEGREE.fullmatch(_unaccented(adjective.form))
    if degree and degree[3] not in letters(adjective.lemma):
        yield unicodedata.normalize("NFC", f"{degree[1]}{_ACUTE}{degree[2]}{degree[3]}ος")
    is_neuter_noun = adjective.gender == "n" and adjective.articles and adjective.lemma not in lexicon.DETERMINERS
    if is_neuter_noun and adjective.lemma.endswith(("ος", "ός")):
        yield f"{adjective.lemma[:-1]}ν"  # τὸ ναυτικόν has an entry of its own


@lru_cache(maxsize=50_000)
def _spellings(lemma: str, form: str) -> list[str]:
    spellings = [lemma]
    if not lemma[0].isupper() and "σσ" in lemma:
        spellings = [_DOUBLE_SIGMA.sub("ττ", lemma), lemma][:: -1 if "σσ" in form else 1]
    for usual, other in headwords.SPELLINGS:
        spellings += [spelling.replace(usual, other) for spelling in spellings]
    for usual, other in ("σ", "ξ"), ("εἰσ", "ἐσ"):
        if form.startswith(other):
            spellings += [other + spelling.removeprefix(usual) for spelling in spellings if spelling.startswith(usual)]
    return spellings
