"""Removes the nodes that head a coordination or an apposition, so that each word hangs on the word it depends on."""

from . import lexicon
from .rejection import Reason, require
from .word import Link, Word


def reshape(sentence: list[Word]) -> None:
    for node in sentence:
        if node.role == "APOS":
            _flatten_apposition(node)
    deepest_first = sorted(sentence, key=lambda word: -len(list(word.ancestors())))
    groups = [_flatten_coordination(node) for node in deepest_first if node.role == "COORD"]
    for members, connectors in groups:
        _connect(members, connectors)
    for word in sentence:
        require(not word.suffixes, Reason.COORDINATION)
        _retag(word)


def _retag(word: Word) -> None:
    """Where the scheme goes by a word's use and the treebank by its form."""
    if word.articles:
        if word.kind == "infinitive":
            word.case = word.articles[0].case
    elif word.form in lexicon.ADVERBIAL_NEUTERS and word.role == "ADV" and word.governor.role != "AuxP":
        word.kind = "adverb"
    elif word.kind == "participle" and word.tense == "r" and word.role == "PNOM":
        _join_compound_perfect(word)


def _flatten_apposition(node: Word) -> None:
    require(node.kind == "punctuation" and len(node.children) == 2, Reason.APPOSITION)
    first, second = node.children
    require(first.suffixes == second.suffixes == ["AP"] and second.kind == "noun", Reason.APPOSITION)
    require(first.is_nominal and first.case == second.case, Reason.APPOSITION)
    first.hang_on(node.head)
    second.hang_on(first)
    node.hang_on(None)
    first.suffixes, second.suffixes, second.role, node.role = [], [], "APPOSITIVE", "AuxX"


def _flatten_coordination(node: Word) -> tuple[list[Word], list[Word]]:
    """Each member takes the node's place, and what the members share hangs on the first."""
    members = [child for child in node.children if _marked(child)]
    require(len(members) > 1 and node.governor.role != "COORD", Reason.COORDINATION)
    require(len({(member.role == "PRED", member.is_verb) for member in members}) == 1, Reason.COORDINATION)
    connectors = [node] if node.kind != "punctuation" else []
    for child in list(node.children):
        if child in members:
            for marked in _marked(child):
                marked.suffixes = []
            child.conjuncts = members
            child.hang_on(node.head)
        elif child.role == "AuxY" and child.lemma in lexicon.COORDINATORS and not _opens_sentence(child, members[0]):
            connectors.append(child)
        else:
            # A shared object would leave it open whether the later verbs are transitive.
            takes_case = child.role == "PNOM" or (child.role == "OBJ" and child.case not in ("genitive", "dative"))
            is_within_last = child.is_content and node.position < child.position < members[-1].position
            require(not takes_case and not is_within_last, Reason.COORDINATION)
            child.hang_on(members[0])
            child.shared = True
    for word in node, *connectors:
        word.hang_on(None)
        word.role = "CONNECTOR"
    return members, sorted(connectors, key=lambda word: word.position)


def _marked(child: Word) -> list[Word]:
    """The words whose _CO makes this child a member: a preposition or conjunction leaves it to the word below."""
    candidates = [child, *child.children] if child.role in ("AuxP", "AuxC") else [child]
    return [word for word in candidates if word.suffixes == ["CO"]]


def _opens_sentence(particle: Word, first_member: Word) -> bool:
    """Whether a καί, ἀλλά or δέ that hangs among the main verbs looks back to the sentence before."""
    if first_member.role != "PRED":
        return False
    if particle.lemma == "δέ":
        return particle.follows_first_word
    return particle.lemma in ("καί", "ἀλλά") and particle.position == 0


def _connect(members: list[Word], connectors: list[Word]) -> None:
    require(all(not word.children for word in connectors), Reason.COORDINATION)
    # As the first word it may as well tie the sentence to the one before.
    require(not any(word.lemma == "καί" and word.position == 0 for word in connectors), Reason.COORDINATION)
    introduced = [_member_introduced_by(connector, members) for connector in connectors]
    items = [_item(member) for member in members]
    series = " ".join(connector.lemma for connector in connectors)
    if len(members) == 2 and introduced == members[1:] and series in lexicon.LONE_CONNECTORS:
        connectors[0].joins = [Link("connecting word", item) for item in items]
        return
    require(introduced == members and lexicon.SERIES.fullmatch(series), Reason.COORDINATION)
    for connector, item, partner in zip(connectors, items, [connectors[1], *connectors], strict=False):
        connector.joins = [Link("connecting word", item), Link("connecting word", partner)]


def _member_introduced_by(connector: Word, members: list[Word]) -> Word | None:
    neighbour = connector.before if connector.lemma in lexicon.POSTPOSITIVES else connector.after
    while neighbour.role == "CONNECTOR" and connector.lemma not in lexicon.POSTPOSITIVES:
        neighbour = neighbour.after
    return next((word for word in (neighbour, *neighbour.ancestors()) if word in members), None)


def _item(member: Word) -> Word:
    """A clause is joined by its verb."""
    if member.role != "AuxC":
        return member
    verbs = [child for child in member.children if child.is_verb]
    require(len(verbs) == 1, Reason.COORDINATION)
    return verbs[0]


def _join_compound_perfect(participle: Word) -> None:
    """The form of εἰμί anchors the compound, and takes the participle's dependents."""
    verb = participle.governor
    if verb.lemma == "εἰμί" and verb.kind == "finite" and not participle.conjuncts:
        participle.role = "AuxV"
        for child in list(participle.children):
            child.hang_on(verb)
