"""What `validate` finds, in a grammarian's words, for showing beside the word concerned."""

import re
from collections import defaultdict
from collections.abc import Sequence

from .scheme import OPEN, Analysis, Token, TokenAnalysis
from .validation import Problem

type Remarks = dict[str, list[str]]  # by the word's id; under "", those on the whole sentence

# The end of a message, and the same for a reader. {clause} is the verb whose id the pattern has found.
_WORDINGS = {
    r"has no row$": "was left out by the model",
    r"has \d+ rows in \w+$": "was analysed more than once",
    r"should be the token .*": "was miscopied, so its analysis may be another word's",
    r"is not a token of the passage$": "The model added a word that is not in the sentence",
    r"is implied, so it needs .*": "is a verb understood, yet was given a form",
    r"(has the unknown|cannot have the) tokentype .*": "was taken for a kind of word that it is not",
    r"has no lemma$": "was given no headword",
    r"has the lemma (?P<given>.*), which is not .*": "was given the headword {given}, which is not a Greek word",
    r"is punctuation, which .*": "is punctuation, yet was given a function",
    r"has the unknown relation '-'.*": "was attached to another word, but given no function",
    r"has the unknown relation '(?P<given>.*?)';.*": "was given the function “{given}”, which the scheme does not have",
    r"points to root, .*": "was made to depend on nothing, as only a main verb does",
    r"points to '.*": "was made to depend on something that is not another word of the sentence",
    r"there is no verbal expression$": "The model found no verb",
    r"should anchor a verbal expression$": "was given a verb's function, but no clause or phrase of its own",
    r"has no anchor token$": "The model listed a verb that is not in the sentence",
    r"has the unknown type '-'.*": "lacks the type of its clause or of its verb",
    r"has the unknown type '(?P<given>.*?)';.*": "was given the type “{given}”, which the scheme does not have",
    r"is (?P<given>[a-z ]+), so it needs the relation .*": "was classed as {given}, but is not attached as such",
    r"should point to root if.*": "is a main verb by its attachment or by its type, but not by both",
    r"should be a linking verb only .*": "was called a linking verb, but has no predicate",
    r"should be a linking verb, since .*": "has a predicate, but was not called a linking verb",
    r"so anchors nothing$": "completes another verb, yet was given a clause of its own",
    r"so is transitive active$": "has a direct object, yet was called a linking verb",
    r"opens a clause with no antecedent.*": "has no antecedent, and lacks its function in one of the two clauses",
    r"is a connecting word, .*": "is a connective, but was joined to only one word",
    r"has no relation; .*": "is a particle, but was not attached to its verb",
    r"the rule gives -$|belongs to no verbal expression$": "is connected with no verb",
    r"the rule gives (?P<clause>\S+)$": "goes with {clause} by its function, but was not put with that verb",
}


def remarks_on(problems: Sequence[Problem], tokens: Sequence[Token], answer: Analysis) -> Remarks:
    words = {row.id: word_of(row) for row in answer.tokengraph} | {token.id: token.text for token in tokens}
    remarks: Remarks = defaultdict(list)
    # A word that is cut off from its verb is only the echo of any other fault.
    for problem in [it for it in problems if it.cell != "no unit"] or problems:
        remark = _in_plain_words(problem.message, words)
        place = "" if remark[0].isupper() else problem.id
        if remark not in remarks[place]:
            remarks[place].append(remark)
    return dict(remarks)


def _in_plain_words(message: str, words: dict[str, str]) -> str:
    for pattern, wording in _WORDINGS.items():
        if match := re.search(pattern, message):
            found = match.groupdict()
            clause = words.get(found.get("clause", ""), "a verb that is missing")
            return wording.format(given=found.get("given", "")[:40], clause=clause)
    return "breaks a rule of the scheme"


def remarks_on_open_cells(gold: Analysis) -> Remarks:
    """What is still to be settled in a gold file."""
    open_types = {unit.id for unit in gold.verbalunits if OPEN in (unit.syntactic_type, unit.semantic_type)}
    remarks = {}
    for row in gold.tokengraph:
        is_open = {
            "headword": row.lemma == OPEN,
            "function": any(OPEN in link for link in row.relations),
            "type": row.tokentype == OPEN or (row.id in open_types and not row.has_open_relations),
        }
        if cells := [name for name in is_open if is_open[name]]:
            remarks[row.id] = [f"has its {' and '.join(cells)} left open"]
    return remarks


def word_of(row: TokenAnalysis) -> str:
    if row.token:
        return row.token
    return "[εἰμί]" if row.tokentype == "implied eimi" else "[verb understood]"
