"""From the <word> elements of a sentence to a checked tree with one node for each token."""

import re
import unicodedata

from grammatike.spelling import ELISION_MARKS, letters

from . import lexicon
from .lemmas import clean_lemma
from .rejection import Reason, require
from .word import CASES, MOODS, PARTS_OF_SPEECH, Word
from .xml_files import Node

MIN_TOKENS, MAX_TOKENS = 4, 40
_MAX_WORD_LENGTH = 80
_ROLES = lexicon.words("PRED SBJ OBJ ATR ADV PNOM OCOMP ATV AtvV COORD APOS ExD AuxP AuxC AuxV AuxY AuxZ")
_INFINITIVE_ENDINGS = ("εῖν", "οῦν", "ᾶν", "σθαι", "έναι", "ῆναι")
_STOPS = (".", "·", ";")
_PRINTED = str.maketrans(dict.fromkeys(ELISION_MARKS, "’") | {":": "·"})
_GREEK_WORD = re.compile("[ΆΈ-ώ\u1f00-\u1fbc\u1fc2-\u1fcc\u1fd0-\u1fdb\u1fe0-\u1fec\u1ff2-\u1ffc]+’?")
_CRASIS = re.compile("[κχτθμ][^\u0313]*\u0313.")  # a breathing after a consonant


def read_tree(nodes: list[Node]) -> list[Word]:
    require(nodes, Reason.MALFORMED)
    require(MIN_TOKENS <= len(nodes) <= MAX_TOKENS, Reason.LENGTH)
    require(not any(node.artificial or node.insertion_id for node in nodes), Reason.ELLIPSIS)
    words = [_word(node) for node in nodes]
    _attach(words, nodes)
    sentence = _rejoin(words)
    for position, word in enumerate(sentence):
        word.position, word.sentence = position, sentence
    require(sentence[-1].form in _STOPS, Reason.TEXT)
    for word in sentence[:-1]:
        is_comma = word.form == "," and word.position and sentence[word.position - 1].form != ","
        require(is_comma or _GREEK_WORD.fullmatch(word.form), Reason.TEXT)
    return sentence


def passage_of(sentence: list[Word]) -> str:
    return "".join(word.form if word.kind == "punctuation" else f" {word.form}" for word in sentence).strip()


def _word(node: Node) -> Word:
    require(node.form and max(len(node.form), len(node.lemma)) <= _MAX_WORD_LENGTH, Reason.MALFORMED)
    form = unicodedata.normalize("NFC", node.form).translate(_PRINTED)
    require(not _CRASIS.match(unicodedata.normalize("NFD", form.lower())), Reason.FUSED)
    role, *suffixes = node.relation.split("_")
    speech, person, number, tense, mood, voice, gender, case, _ = (
        letter.strip("-_") for letter in node.postag.ljust(9, "-")[:9]
    )
    if not any(map(str.isalnum, form)):
        return Word(form, "", "punctuation", role, suffixes, "", "", "", "", "", "")
    kind = MOODS.get(mood, "") if speech in ("v", "t") else PARTS_OF_SPEECH.get(speech, "")
    require(kind not in ("", "punctuation") and role in _ROLES and node.lemma, Reason.MALFORMED)
    require(not (kind == "finite" and form.endswith(_INFINITIVE_ENDINGS)), Reason.MALFORMED)
    require(number != "d", Reason.CASE)  # each form of the dual serves two cases, and the tags mix them
    lemma = clean_lemma(node.lemma, form)
    return Word(form, lemma, kind, role, suffixes, person, number, tense, voice, gender, CASES.get(case, ""))


def _attach(words: list[Word], nodes: list[Node]) -> None:
    by_id = {node.id: word for node, word in zip(nodes, words, strict=True)}
    require(len(by_id) == len(nodes) and not by_id.keys() & {"", "0"}, Reason.MALFORMED)
    for position, (node, word) in enumerate(zip(nodes, words, strict=True)):
        word.position = position
        if word.kind == "punctuation" and word.role not in ("COORD", "APOS"):
            word.role, word.suffixes = "AuxX", []
        elif node.head != "0":
            head = by_id.get(node.head)
            require(head and head is not word and word not in head.ancestors(), Reason.MALFORMED)
            word.hang_on(head)
    require(not any(word.children for word in words if word.role == "AuxX"), Reason.MALFORMED)


def _rejoin(words: list[Word]) -> list[Word]:
    """Makes one word of οὔ -τε, οὐ -δέ and κ- ἀγώ."""
    sentence = words[:1]
    for second in words[1:]:
        first = sentence[-1]
        if second.form.startswith("-") and second.kind != "punctuation":
            sentence[-1] = _join_negative(first, second)
        elif first.form.endswith("-") and first.kind != "punctuation":
            sentence[-1] = _join_crasis(first, second)
        else:
            sentence.append(second)
    return sentence


def _join_negative(negative: Word, particle: Word) -> Word:
    start, lemma = lexicon.SPLIT_NEGATIVES.get((letters(negative.form), particle.lemma), ("", ""))
    require(lemma, Reason.FUSED)
    kept, dropped = (negative, particle) if particle.role == "AuxZ" else (particle, negative)
    require(not dropped.children, Reason.FUSED)
    dropped.hang_on(None)
    kept.form, kept.lemma = start + particle.form[1:], lemma
    return kept


def _join_crasis(first: Word, main: Word) -> Word:
    """Only with a καί that joins nothing within the sentence: the token has no room for its relations."""
    joins_nothing = first.role == "AuxZ" or (first.role == "AuxY" and first.position == 0)
    require(first.form == "κ-" and joins_nothing and not first.children and main.form[0] in "ἀἄἂ", Reason.FUSED)
    require(main.role not in ("AuxY", "AuxZ"), Reason.FUSED)
    first.hang_on(None)
    main.form = f"κ{main.form}"
    return main
