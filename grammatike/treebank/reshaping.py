"""Removes the nodes that head a coordination or an apposition, so that each word hangs on the word it depends on."""

from functools import partial

from . import lexicon
from .comparisons import settle_comparison
from .word import NOTHING, OPEN_LINK, Link, Word

_join = partial(Link, "connecting word")


def reshape(words: list[Word]) -> None:
    for word in words:
        above = next((other for other in word.ancestors() if other.role not in ("AuxP", "AuxC", "APOS")), NOTHING)
        word.doubtful |= "CO" in word.suffixes and above.role != "COORD"
    nodes = [word for word in words if word.role in ("COORD", "APOS")]
    groups = []
    for node in sorted(nodes, key=lambda word: -len(list(word.ancestors()))):
        if node.role == "APOS":
            _flatten_apposition(node)
        else:
            groups.append(_flatten_coordination(node))
    for items, connectors in groups:
        _connect(items, connectors)
    for word in words:
        settle_comparison(word)
    for word in words:
        word.doubtful |= "AP" in word.suffixes
        _retag(word)
        _doubt_intruders(word)


def _doubt_intruders(noun: Word) -> None:
    """A word between an article and its noun that the tree hangs elsewhere is more often a slip than a hyperbaton."""
    for article in noun.articles[:1]:
        for word in noun.sentence[article.position + 1 : noun.position]:
            is_related = noun in word.ancestors() or word in noun.ancestors()
            word.doubtful |= word.is_content and word.role != "CONNECTOR" and not is_related


def _retag(word: Word) -> None:
    """Where the scheme goes by a word's use and the treebank by its form."""
    if word.articles:
        if word.kind == "infinitive" or (word.kind == "adjective" and not word.case):
            word.case = word.articles[0].case
    elif lexicon.ADVERBIAL_NEUTERS.fullmatch(word.form) and word.role in ("ADV", "AuxZ"):
        word.kind = word.kind if word.governor.role == "AuxP" else "adverb"
    elif word.kind == "participle" and word.tense == "r" and word.role == "PNOM":
        _join_compound_perfect(word)


def _flatten_apposition(node: Word) -> None:
    """The first noun takes the node's place. Any other shape is left as it is, which no rule accepts."""
    node.doubtful = True
    members = [child for child in node.children if "AP" in child.suffixes]
    if not members or members[0] is not node.children[0] or not members[0].is_nominal or members[0].conjuncts:
        return
    first, *others = node.children
    first.hang_on(node.head)
    first.suffixes = node.suffixes or [suffix for suffix in first.suffixes if suffix != "AP"]
    for other in others:
        other.hang_on(first)
        is_noun = other.kind == "noun" and other in members and other.case == first.case
        other.doubtful |= not is_noun
        other.suffixes, other.role = [], "APPOSITIVE" if other in members else other.role
    node.hang_on(None)


def _flatten_coordination(node: Word) -> tuple[list[list[Word]], list[Word]]:
    """Each member takes the node's place, and what they share hangs on the first. An item may be an inner group."""
    members = _members(node)
    if not members:
        node.doubtful = True
        return [], []
    items = [member.conjuncts or [member] for member in members if not member.is_later_conjunct]
    is_regular = len({_marked(member).role == "PRED" for member in members}) == 1
    connectors = [node] if node.kind not in ("punctuation", "ellipsis") else []
    for child in list(node.children):
        if child in members:
            child.conjuncts = members if len(members) > 1 else []
            child.hang_on(node.head)
        elif child.role == "AuxY" and child.lemma in lexicon.COORDINATORS and not _opens_sentence(child, members[0]):
            connectors.append(child)
            child.hang_on(None)
        else:
            is_within_last = len(items) > 1 and node.position < child.position < members[-1].position
            child.doubtful |= is_within_last or not is_regular or members[0].role in ("AuxP", "AuxC")
            child.hang_on(members[0])
            for member in members[1:]:
                member.shares.append(child)
    node.hang_on(None)
    for word in connectors:
        # Over a single item, as Perseus has it, the word can only look back to the sentence before.
        word.hang_on(members[0] if len(items) == 1 else None)
        word.role = "AuxY" if len(items) == 1 else "CONNECTOR"
        word.doubtful |= not is_regular or bool(word.children)
    return items, sorted((word for word in connectors if word.role == "CONNECTOR"), key=lambda word: word.position)


def _members(node: Word) -> list[Word]:
    """An inner group is a member if it has the members' role. Otherwise they share it, as verbs do two subjects."""
    marked = {child: word for child in node.children if (word := _marked(child)) is not NOTHING}
    direct = [child for child, word in marked.items() if not child.conjuncts and not word.conjuncts]
    roles = {word.role for child, word in marked.items() if child in direct or not direct or word.role == "PRED"}
    roles = {"PRED"} if "PRED" in roles else roles
    return [child for child, word in marked.items() if child in direct or word.role in roles]


def _marked(child: Word) -> Word:
    """The word whose _CO makes this child a member: a preposition or conjunction leaves it to the word below."""
    below = child.children if child.role in ("AuxP", "AuxC") else []
    return next((word for word in (*below, child) if "CO" in word.suffixes), NOTHING)


def _opens_sentence(particle: Word, first_member: Word) -> bool:
    """Whether a καί, ἀλλά or δέ that hangs among the main verbs looks back to the sentence before."""
    if first_member.role != "PRED":
        return False
    if particle.lemma == "δέ":
        return particle.follows_first_word
    return particle.lemma in ("καί", "ἀλλά") and particle.position == 0


def _connect(items: list[list[Word]], connectors: list[Word]) -> None:
    """Gives each connector as much of its two relations as is certain."""
    introduced = [_item_introduced_by(connector, items) for connector in connectors]
    if introduced == [None, *range(1, len(items))] and connectors[0].lemma in ("μέν", "τε", "οὔτε", "μήτε"):
        introduced[0] = 0  # it stands by a word that the items share
    heads = [_head_of(item[0]) for item in items]
    series = " ".join(connector.lemma for connector in connectors)
    is_series = introduced == list(range(len(items))) and lexicon.SERIES.fullmatch(series)
    lone = lexicon.LONE_CONNECTORS - {"τε"} if len(connectors) > 1 else lexicon.LONE_CONNECTORS
    are_lone = all(introduced) and all(connector.lemma in lone for connector in connectors)  # as in A καί B καί C
    for index, (connector, own) in enumerate(zip(connectors, introduced, strict=True)):
        # As the first word it may as well tie the sentence to the one before.
        is_first = connector.lemma == "καί" and connector.position == 0
        if own is None or is_first or introduced.count(own) > 1 or connector.lemma not in lexicon.COORDINATORS:
            connector.doubtful = True
        elif heads[own].kind == "finite" and heads[own].position < connector.before.position:
            connector.doubtful = True  # so late in its clause, it joins something smaller
        elif is_series:
            connector.joins = [_join(heads[own]), _join(connectors[index - 1 if index else 1])]
        elif own and are_lone and not _may_answer(connector):
            # After an inner group, either of its members could be called the item before.
            connector.joins = [_join(heads[own - 1] if len(items[own - 1]) == 1 else NOTHING), _join(heads[own])]
        elif own:  # lone or one of a series, it points to the item that it introduces
            connector.joins = [_join(heads[own]), OPEN_LINK]


def _may_answer(connector: Word) -> bool:
    """Whether a μέν or τε that the tree hangs elsewhere may make a pair with it."""
    earlier = connector.sentence[: connector.position]
    return any(word.role != "CONNECTOR" and connector.lemma in lexicon.ANSWERS.get(word.lemma, ()) for word in earlier)


def _item_introduced_by(connector: Word, items: list[list[Word]]) -> int | None:
    neighbour = connector.before if connector.lemma in lexicon.POSTPOSITIVES else connector.after
    while neighbour.role == "CONNECTOR" and connector.lemma not in lexicon.POSTPOSITIVES:
        neighbour = neighbour.after
    numbers = {member: number for number, item in enumerate(items) for member in item}
    return next((numbers[word] for word in (neighbour, *neighbour.ancestors()) if word in numbers), None)


def _head_of(member: Word) -> Word:
    """A clause is joined by its verb."""
    if member.role != "AuxC":
        return member
    return next((child for child in member.children if child.is_verb or child.may_be_verb), NOTHING)


def _join_compound_perfect(participle: Word) -> None:
    """The form of εἰμί anchors the compound, and takes the participle's dependents."""
    verb = participle.governor
    if verb.lemma == "εἰμί" and verb.kind == "finite" and not participle.conjuncts:
        participle.role = "AuxV"
        for child in list(participle.children):
            child.hang_on(verb)
