"""From the <word> elements of a sentence to a checked tree, and the words of it that are tokens."""

import re
import unicodedata
from functools import lru_cache

from ..data.gold_file import MAX_TOKENS
from ..spelling import ELISION_MARKS, letters
from ..tokenizer import tokenize
from . import lexicon
from .lemmas import clean_lemma
from .rejection import Reason, require
from .word import CASES, MOODS, PARTS_OF_SPEECH, Word
from .xml_files import Node

_MAX_WORD_LENGTH = 80
_ROLES = lexicon.words("PRED SBJ OBJ ATR ADV PNOM OCOMP ATV AtvV COORD APOS ExD AuxP AuxC AuxV AuxY AuxZ")
_INFINITIVE_ENDINGS = ("εῖν", "οῦν", "ᾶν", "σθαι", "έναι", "ῆναι")
# Quotation marks and editors' signs are dropped: their pairs run across sentences.
_PUNCTUATION = lexicon.words(", . · ; ( )")
# A dash becomes a comma, since a table reads it as an empty cell.
_PRINTED = str.maketrans(dict.fromkeys(ELISION_MARKS, "’") | {":": "·", "—": ",", "（": "(", "）": ")"})
_GREEK_WORD = re.compile("[ΆΈ-ώ\u1f00-\u1fbc\u1fc2-\u1fcc\u1fd0-\u1fdb\u1fe0-\u1fec\u1ff2-\u1ffc]+’?")
# Perseus marks elision with a smooth breathing. Only in οὐ and the like is a final one a true breathing.
_BREATHING_AS_ELISION = re.compile("(?<!^[αεηιουω])(?<!^[αεηο][ιυ])(?<!^[κχτ][εο][ιυ])\u0313$", re.IGNORECASE)


def read_tree(nodes: list[Node]) -> tuple[list[Word], list[Word]]:
    """Every node, and the tokens. An ellipsis, or the first half of a crasis, is a node but no token."""
    require(nodes, Reason.MALFORMED)
    require(len(nodes) <= 2 * MAX_TOKENS, Reason.LENGTH)  # which also bounds the rules' time
    words = [_word(node) for node in nodes]
    _attach(words, nodes)
    written = [word for word in words if word.form in _PUNCTUATION or word.kind not in ("punctuation", "ellipsis")]
    sentence = [part for word in _rejoin(written) for part in _split_enclitic(word)]
    require(0 < len(sentence) <= MAX_TOKENS, Reason.LENGTH if sentence else Reason.MALFORMED)
    require(all(word.form in _PUNCTUATION or _GREEK_WORD.fullmatch(word.form) for word in sentence), Reason.TEXT)
    inside = False
    for position, word in enumerate(sentence):
        inside = word.form == "(" or (inside and word.form != ")")
        word.position = position
        word.is_token = True
        word.in_parenthesis = inside
        if word.form == "τι" and sentence[position - 1].form == "ὅ":  # one word, printed as two
            word.lemma = ""
            word.doubtful = True
    for word in [word for word in reversed(words) if not word.is_token]:
        near = [other for other in word.children if other.is_token] or [word.governor]
        word.position = min(near[0].position, len(sentence) - 1)
    for word in *words, *sentence:
        word.sentence = sentence
        word.children.sort(key=lambda child: child.position)
    return words, sentence


def passage_of(sentence: list[Word]) -> str:
    closed_up = (word.kind in ("punctuation", "enclitic") and word.form != "(" for word in sentence)
    text = "".join(word.form if closed else f" {word.form}" for word, closed in zip(sentence, closed_up, strict=True))
    return text.replace("( ", "(").strip()


@lru_cache(maxsize=50_000)
def printed(form: str) -> str:
    elided = _BREATHING_AS_ELISION.sub("’", unicodedata.normalize("NFD", form.translate(_PRINTED)))
    return unicodedata.normalize("NFC", elided)


def _word(node: Node) -> Word:
    role, *suffixes = node.relation.split("_")
    if node.artificial or node.insertion_id:
        may_be_verb = node.postag[:1] in "vt-_" and role not in ("COORD", "APOS", "AuxP")
        return Word("", "", "ellipsis", role, suffixes, may_be_verb=may_be_verb)
    require(node.form and max(len(node.form), len(node.lemma)) <= _MAX_WORD_LENGTH, Reason.MALFORMED)
    require(role != "XSEG", Reason.TEXT)  # the mark of ποῦ ’στιν, cut from its word
    form = printed(node.form)
    if not any(map(str.isalnum, form)):
        return Word(form, "", "punctuation", role, suffixes)
    speech, person, number, tense, mood, voice, gender, case, _ = (
        letter.strip("-_") for letter in node.postag.ljust(9, "-")[:9]
    )
    kind = MOODS.get(mood, "") if speech in ("v", "t") else PARTS_OF_SPEECH.get(speech, "")
    if not kind or not node.lemma or (kind == "finite" and form.endswith(_INFINITIVE_ENDINGS)):
        return Word(form, "", "unknown", role, suffixes, doubtful=True, may_be_verb=True)
    lemma, gender = clean_lemma(node.lemma, form), gender.strip("c")  # c is common gender
    word = Word(form, lemma, kind, role, suffixes, person, number, tense, voice, gender, CASES.get(case, ""))
    # Each form of the dual serves two cases, and the tags mix them.
    word.doubtful = role not in _ROLES or (number == "d" and kind != "finite") or bool({*suffixes} - {"CO", "AP"})
    return word


def _attach(words: list[Word], nodes: list[Node]) -> None:
    by_id = {node.id: word for node, word in zip(nodes, words, strict=True)}
    require(len(by_id) == len(nodes) and not by_id.keys() & {"", "0"}, Reason.MALFORMED)
    heads = {node.head for node in nodes}
    for position, (node, word) in enumerate(zip(nodes, words, strict=True)):
        word.position = position
        if word.kind == "punctuation" and node.id not in heads:
            word.role = "AuxX"
            word.suffixes = []
        elif node.head != "0":
            head = by_id.get(node.head)
            require(head and head is not word and word not in head.ancestors(), Reason.MALFORMED)
            word.hang_on(head)


def _rejoin(words: list[Word]) -> list[Word]:
    """Makes one word of οὔ -τε, οὐ -δέ and κ- ἀγώ, which Perseus splits without the hyphen."""
    sentence = words[:1]
    for second in words[1:]:
        first = sentence[-1]
        whole = lexicon.SPLIT_WORDS.get((letters(first.form), second.lemma))
        if "punctuation" in (first.kind, second.kind):
            sentence.append(second)
        elif second.form.startswith("-") or (whole and first.lemma in ("οὐ", "μή", whole[1])):
            sentence[-1] = _join_particle(first, second)
        elif first.form.endswith("-") or first.form.lower() in ("κ", "χ", "τ", "θ"):
            sentence[-1] = _join_crasis(first, second)
        else:
            sentence.append(second)
    return sentence


def _join_particle(host: Word, particle: Word) -> Word:
    start, lemma = lexicon.SPLIT_WORDS.get((letters(host.form), particle.lemma), (host.form, ""))
    keeps_host = particle.role == "AuxZ" or (host.children and not particle.children)
    kept, dropped = (host, particle) if keeps_host else (particle, host)
    kept.doubtful |= not lemma or bool(dropped.children)
    start = start.capitalize() if host.form[0].isupper() else start
    kept.form = start + particle.form.removeprefix("-")
    kept.lemma = lemma
    dropped.kind = "unknown"
    if not dropped.children:
        dropped.hang_on(None)
        dropped.role = "AuxX"
    return kept


def _join_crasis(first: Word, main: Word) -> Word:
    """The token has the main word's relation, unless its first half has a strong claim too."""
    is_slight = first.role in ("ATR", "AuxZ") or (first.role == "AuxY" and first.position == 0)
    main.doubtful |= not is_slight or bool(first.children) or main.role in ("AuxY", "AuxZ")
    main.form = first.form.removesuffix("-") + main.form
    return main


def _split_enclitic(word: Word) -> list[Word]:
    if not word.form.endswith("περ") or len(tokenize(word.form)) != 2:
        return [word]
    word.form, word.lemma = word.form[:-3], lexicon.WITHOUT_PER.get(word.lemma, "")
    word.doubtful |= not word.lemma
    return [word, Word("περ", "περ", "enclitic", "AuxY", [])]
