"""The treebank converter, on trees of sentences composed for these tests."""

import unicodedata
from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grammatike import GOLD_EXAMPLES, validate
from grammatike.data.gold_file import MAX_TOKENS, read_gold, write_gold
from grammatike.inputs import InputError
from grammatike.scheme import has_open_cells
from grammatike.tables import write_table
from grammatike.treebank import cache, convert_treebank

ATTRIBUTES = ("form", "lemma", "postag", "relation", "head")


def nodes(tree):
    """Words are parted by | or a line break, each as: form lemma postag relation head. The full stop is added."""
    words = [word.split() for word in tree.replace("\n", "|").split("|") if word.strip()]
    words.append([".", "punc1", "u", "AuxK", "0"])
    return [{"id": str(n), **dict(zip(ATTRIBUTES, word, strict=True))} for n, word in enumerate(words, start=1)]


def xml(*sentences):
    lines = ["<treebank>"]
    for number, sentence in enumerate(sentences, start=1):
        words = nodes(sentence) if isinstance(sentence, str) else sentence
        attributes = (" ".join(f"{key}={quoteattr(value)}" for key, value in word.items()) for word in words)
        lines += [f'<sentence id="{number}">', *(f"<word {text}/>" for text in attributes), "</sentence>"]
    return "\n".join([*lines, "</treebank>"])


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.fixture
def convert(tmp_path):
    return lambda *sentences: convert_treebank(save(tmp_path / "trees.xml", xml(*sentences)))


def changed(tree, number, **attributes):
    """The tree with one word's attributes replaced; None removes one."""
    words = nodes(tree)
    words[number - 1] = {key: value for key, value in (words[number - 1] | attributes).items() if value is not None}
    return words


def brief(example):
    """The relations, as word:label>word."""
    words = {row.id: row.token for row in example.tokengraph} | {"root": "root"}
    links = ((row.token, *link) for row in example.tokengraph for link in row.relations)
    return [f"{word}:{label}" + (f">{words.get(target, target)}" if target else "") for word, label, target in links]


PLAIN = """ὁ ὁ l-s---mn- ATR 3 | δὲ δέ d AuxY 4 | κεραμεὺς κεραμεύς n-s---mn- SBJ 4 | πωλεῖ πωλέω v3spia--- PRED 0
    χύτρας χύτρα n-p---fa- OBJ 4"""
JOINED = """οὔ οὐ d AuxZ 3 | -τε τε d AuxY 5 | ὕει ὕω v3spia--- PRED_CO 5 | οὔ οὐ d AuxZ 6 | -τε τε c COORD 0
    νείφει νείφω v3spia--- PRED_CO 5"""
BAKER = "ἡ ὁ l-s---fn- ATR 2 | ἀρτόπωλις ἀρτόπωλις n-s---fn- SBJ 3"

CONSTRUCTIONS = {
    "plain independent clause": (
        PLAIN,
        "ὁ δὲ κεραμεὺς πωλεῖ χύτρας.",
        """t3|independent|transitive active
        t0|ὁ|lexical|ὁ|t3|t2|article
        t1|δὲ|lexical|δέ|t3|t3|sentence connector
        t2|κεραμεὺς|lexical|κεραμεύς|t3|t3|subject
        t3|πωλεῖ|lexical|πωλέω|t3|root|unit verb
        t4|χύτρας|lexical|χύτρα|t3|t3|direct object
        t5|.|punctuation""",
    ),
    "subordinating conjunction": (
        """ἐπειδὴ ἐπεί c AuxC 4 | ὕει ὕω v3spia--- ADV 1 | , punc1 u AuxX 1 | μένομεν μένω v1ppia--- PRED 0
        ὑπ᾽ ὑπό r AuxP 4 | ἐλάᾳ ἐλάα n-s---fd- ADV 5""",
        "ἐπειδὴ ὕει, μένομεν ὑπ’ ἐλάᾳ.",
        """t1|dependent|intransitive
        t3|independent|intransitive
        t0|ἐπειδὴ|lexical|ἐπειδή/ἐπεί|t1|t3|subordinating conjunction
        t1|ὕει|lexical|ὕω|t1|t0|unit verb
        t2|,|punctuation
        t3|μένομεν|lexical|μένω|t3|root|unit verb
        t4|ὑπ’|lexical|ὑπό|t3|t3|adverbial
        t5|ἐλάᾳ|lexical|ἐλάα|t3|t4|object of preposition
        t6|.|punctuation""",
    ),
    "relative pronoun": (
        """ἐσθίω ἐσθίω v1spia--- PRED 0 | σῦκα σῦκον n-p---na- OBJ 1 | ἃ ὅς p-p---na- OBJ 4
        ἔπεμψας πέμπω v2saia--- ATR 2""",
        "ἐσθίω σῦκα ἃ ἔπεμψας.",
        """t0|independent|transitive active
        t3|dependent|transitive active
        t0|ἐσθίω|lexical|ἐσθίω|t0|root|unit verb
        t1|σῦκα|lexical|σῦκον|t0|t0|direct object
        t2|ἃ|lexical|ὅς|t3|t1|relative pronoun|t3|direct object
        t3|ἔπεμψας|lexical|πέμπω|t3|t2|unit verb
        t4|.|punctuation""",
    ),
    "indirect statement": (
        """νομίζω νομίζω v1spia--- PRED 0 | ὑμᾶς σύ p-p---ma- SBJ 4 | κηπουροὺς κηπουρός n-p---ma- PNOM 4
        εἶναι εἰμί v--pna--- OBJ 1""",
        "νομίζω ὑμᾶς κηπουροὺς εἶναι.",
        """t0|independent|transitive active
        t3|indirect statement|linking verb
        t0|νομίζω|lexical|νομίζω|t0|root|unit verb
        t1|ὑμᾶς|lexical|σύ/ὑμεῖς|t3|t3|subject
        t2|κηπουροὺς|lexical|κηπουρός|t3|t3|predicate
        t3|εἶναι|lexical|εἰμί|t3|t0|indirect statement
        t4|.|punctuation""",
    ),
    "genitive absolute": (
        """λύχνου λύχνος n-s---mg- SBJ 2 | κλαπέντος κλέπτω v-sappmg- ADV 5 | ὑπὸ ὑπό r AuxP 2
        δούλου δοῦλος n-s---mg- ADV 3 | ἐβοῶμεν βοάω v1piia--- PRED 0""",
        "λύχνου κλαπέντος ὑπὸ δούλου ἐβοῶμεν.",
        """t1|circumstantial|transitive passive
        t4|independent|intransitive
        t0|λύχνου|lexical|λύχνος|t1|t4|genitive absolute
        t1|κλαπέντος|lexical|κλέπτω|t1|t0|circumstantial participle
        t2|ὑπὸ|lexical|ὑπό|t1|t1|agent
        t3|δούλου|lexical|δοῦλος|t1|t2|object of preposition
        t4|ἐβοῶμεν|lexical|βοάω|t4|root|unit verb
        t5|.|punctuation""",
    ),
    "attributive participle": (
        """ὁ ὁ l-s---mn- ATR 2 | κύων κύων n-s---mn- SBJ 5 | ὁ ὁ l-s---mn- ATR 2 | ὑλακτῶν ὑλακτέω v-sppamn- ATR 2
        δάκνει δάκνω v3spia--- PRED 0""",
        "ὁ κύων ὁ ὑλακτῶν δάκνει.",
        """t3|attributive|intransitive
        t4|independent|intransitive
        t0|ὁ|lexical|ὁ|t4|t1|article
        t1|κύων|lexical|κύων|t4|t4|subject
        t2|ὁ|lexical|ὁ|t3|t3|article
        t3|ὑλακτῶν|lexical|ὑλακτέω|t3|t1|attributive participle
        t4|δάκνει|lexical|δάκνω|t4|root|unit verb
        t5|.|punctuation""",
    ),
    "depth-2 nesting": (
        """γράφει γράφω v3spia--- PRED 0 | ὅτι ὅτι2 c AuxC 1 | σπερεῖ σπείρω v3sfia--- OBJ 2 | ἐὰν ἐάν c AuxC 3
        ὕῃ ὕω v3spsa--- ADV 4""",
        "γράφει ὅτι σπερεῖ ἐὰν ὕῃ.",
        """t0|independent|transitive active
        t2|dependent|intransitive
        t4|dependent|intransitive
        t0|γράφει|lexical|γράφω|t0|root|unit verb
        t1|ὅτι|lexical|ὅτι|t2|t0|subordinating conjunction
        t2|σπερεῖ|lexical|σπείρω|t2|t1|unit verb
        t3|ἐὰν|lexical|ἐάν/ἄν/ἤν|t4|t2|subordinating conjunction
        t4|ὕῃ|lexical|ὕω|t4|t3|unit verb
        t5|.|punctuation""",
    ),
    "apposition": (
        """Λύκων Λύκων n-s---mn- SBJ_AP 2 | , punc1 u APOS 5 | ὁ ὁ l-s---mn- ATR 4 | κναφεὺς κναφεύς n-s---mn- SBJ_AP 2
        γελᾷ γελάω v3spia--- PRED 0""",
        "Λύκων, ὁ κναφεὺς γελᾷ.",
        """t4|independent|intransitive
        t0|Λύκων|lexical|Λύκων|t4|t4|subject
        t1|,|punctuation
        t2|ὁ|lexical|ὁ|t4|t3|article
        t3|κναφεὺς|lexical|κναφεύς|t4|t0|apposition
        t4|γελᾷ|lexical|γελάω|t4|root|unit verb
        t5|.|punctuation""",
    ),
    "indirect question": (
        "ἀγνοῶ ἀγνοέω v1spia--- PRED 0 | τί τις p-s---na- OBJ 3 | ὑφαίνεις ὑφαίνω v2spia--- OBJ 1",
        "ἀγνοῶ τί ὑφαίνεις.",
        """t0|independent|transitive active
        t2|dependent|transitive active
        t0|ἀγνοῶ|lexical|ἀγνοέω|t0|root|unit verb
        t1|τί|lexical|τίς|t2|t0|subordinating conjunction
        t2|ὑφαίνεις|lexical|ὑφαίνω|t2|t1|unit verb
        t3|.|punctuation""",
    ),
    "complementary infinitive": (
        "κελεύω κελεύω v1spia--- PRED 0 | σε σύ p-s---ma- SBJ 3 | σκάπτειν σκάπτω v--pna--- OBJ 1",
        "κελεύω σε σκάπτειν.",
        """t0|independent|transitive active
        t0|κελεύω|lexical|κελεύω|t0|root|unit verb
        t1|σε|lexical|σύ|t0|t0|direct object
        t2|σκάπτειν|lexical|σκάπτω|t0|t0|complementary infinitive
        t3|.|punctuation""",
    ),
}


@pytest.mark.parametrize("construction", CONSTRUCTIONS)
def test_each_construction(convert, construction):
    tree, passage, tables = CONSTRUCTIONS[construction]
    [example] = convert(tree).examples
    assert (example.slug, example.construction, example.passage) == ("trees:1", construction, passage)
    rows = write_table([*example.verbalunits, *example.tokengraph]).splitlines()
    assert rows == [line.strip() for line in tables.splitlines()]


def test_a_conversion_is_kept_until_its_file_changes(tmp_path, monkeypatch):
    for name in "XDG_CACHE_HOME", "HOME", "LOCALAPPDATA":
        monkeypatch.setenv(name, str(tmp_path / "cache"))
    trees = [changed(PLAIN, 3, form=f"κερ{a}{b}αμεὺς") for a in "αεηιουωβγδζθκλμ" for b in "αεηιουωβγδζθκλμ"]
    path = save(tmp_path / "trees.xml", xml(*trees))
    first = cache.converted(path)
    (kept,) = (cache.cache_home() / "conversions").iterdir()
    written = kept.stat().st_ino
    assert cache.converted(path) == first and len(first.examples) == 225 and kept.stat().st_ino == written
    kept.write_bytes(kept.read_bytes()[:1000])
    assert cache.converted(path) == first
    assert len(cache.converted(save(path, xml(*trees[1:]))).examples) == 224


def test_examples_are_gold(convert):
    examples = convert(*(tree for tree, _, _ in CONSTRUCTIONS.values())).examples
    assert read_gold(write_gold(examples), "converted") == examples
    assert {example.construction for example in examples} == {example.construction for example in GOLD_EXAMPLES}


RELATIONS = {
    "split negatives are rejoined, and pair up": (
        JOINED,
        "οὔτε:connecting word>ὕει, οὔτε:connecting word>οὔτε, ὕει:unit verb>root, "
        "οὔτε:connecting word>νείφει, οὔτε:connecting word>οὔτε, νείφει:unit verb>root",
    ),
    "a shared subject points to the first verb": (
        """καὶ καί d AuxY 4 | Μύρων Μύρων n-s---mn- SBJ 4 | ᾄδει ᾄδω v3spia--- PRED_CO 4 | καὶ καί c COORD 0
        πίνει πίνω v3spia--- PRED_CO 4""",
        "καὶ:sentence connector>ᾄδει, Μύρων:subject>ᾄδει, ᾄδει:unit verb>root, "
        "καὶ:connecting word>ᾄδει, καὶ:connecting word>πίνει, πίνει:unit verb>root",
    ),
    "crasis is one token": (
        "κ- καί d AuxY 3 | ἀγὼ ἐγώ p-s---mn- SBJ 3 | θερίζω θερίζω v1spia--- PRED 0",
        "κἀγὼ:subject>θερίζω, θερίζω:unit verb>root",
    ),
    "a circumstantial participle moves to its noun": (
        "Μύρων Μύρων n-s---mn- SBJ 3 | γελῶν γελάω v-sppamn- ADV 3 | τρέχει τρέχω v3spia--- PRED 0",
        "Μύρων:subject>τρέχει, γελῶν:circumstantial participle>Μύρων, τρέχει:unit verb>root",
    ),
    "a supplementary participle has no relation": (
        "ἔτυχον τυγχάνω v1saia--- PRED 0 | σῦκα σῦκον n-p---na- OBJ 3 | τρώγων τρώγω v-sppamn- PNOM 1",
        "ἔτυχον:unit verb>root, σῦκα:direct object>τρώγων",
    ),
    "a participle reports a perception": (
        "ὁρῶ ὁράω v1spia--- PRED 0 | αἶγας αἴξ n-p---fa- SBJ 3 | πηδώσας πηδάω v-pppafa- OBJ 1",
        "ὁρῶ:unit verb>root, αἶγας:subject>πηδώσας, πηδώσας:indirect statement>ὁρῶ",
    ),
    "εἰμί takes the dependents of a compound perfect": (
        "σῦκα σῦκον n-p---na- OBJ 2 | βεβρωκὼς βιβρώσκω v-srpamn- PNOM 3 | ἦν εἰμί v3siia--- PRED 0",
        "σῦκα:direct object>ἦν, βεβρωκὼς:auxiliary>ἦν, ἦν:unit verb>root",
    ),
    "a lone member's COORD is a sentence connector": (
        "νῦν νῦν d ADV 3 | δὲ δέ g COORD 0 | ὕει ὕω v3spia--- PRED_CO 2",
        "νῦν:adverbial>ὕει, δὲ:sentence connector>ὕει, ὕει:unit verb>root",
    ),
    "a group within a group": (
        """ὕει ὕω v3spia--- PRED_CO 3 | μὲν μέν d AuxY 6 | καὶ καί c COORD 6 | νείφει νείφω v3spia--- PRED_CO 3
        μένω μένω v1spia--- PRED_CO 6 | δέ δέ c COORD 0""",
        "ὕει:unit verb>root, μὲν:connecting word>ὕει, μὲν:connecting word>δέ, καὶ:connecting word>ὕει, "
        "καὶ:connecting word>νείφει, νείφει:unit verb>root, μένω:unit verb>root, "
        "δέ:connecting word>μένω, δέ:connecting word>μὲν",
    ),
    "a relative with no antecedent has a role in each clause": (
        "πωλῶ πωλέω v1spia--- PRED 0 | ἃ ὅς p-p---nn- SBJ 3 | περισσεύει περισσεύω v3spia--- OBJ 1",
        "πωλῶ:unit verb>root, ἃ:direct object>πωλῶ, ἃ:subject>περισσεύει, περισσεύει:unit verb>ἃ",
    ),
    "each καί of three items joins its neighbours": (
        """ὕει ὕω v3spia--- PRED_CO 4 | καὶ καί c AuxY 4 | νείφει νείφω v3spia--- PRED_CO 4 | καὶ καί c COORD 0
        βροντᾷ βροντάω v3spia--- PRED_CO 4""",
        "ὕει:unit verb>root, καὶ:connecting word>ὕει, καὶ:connecting word>νείφει, νείφει:unit verb>root, "
        "καὶ:connecting word>νείφει, καὶ:connecting word>βροντᾷ, βροντᾷ:unit verb>root",
    ),
    "ὥστε with an infinitive": (
        "ὕει ὕω v3spia--- PRED 0 | ὥστε ὥστε c AuxC 1 | μένειν μένω v--pna--- ADV 2",
        "ὕει:unit verb>root, ὥστε:subordinating conjunction>ὕει, μένειν:complementary infinitive>ὥστε",
    ),
    "an infinitive after δοκεῖ": (
        "Μύρων Μύρων n-s---mn- SBJ 2 | δοκεῖ δοκέω v3spia--- PRED 0 | καθεύδειν καθεύδω v--pna--- OBJ 2",
        "Μύρων:subject>δοκεῖ, δοκεῖ:unit verb>root, καθεύδειν:complementary infinitive>δοκεῖ",
    ),
    "an infinitive after an adjective": (
        "δεινὸς δεινός a-s---mn- PNOM 2 | εἶ εἰμί v2spia--- PRED 0 | σκάπτειν σκάπτω v--pna--- ADV 1",
        "δεινὸς:predicate>εἶ, εἶ:unit verb>root, σκάπτειν:complementary infinitive>δεινὸς",
    ),
    "an object's complement": (
        "καλοῦμεν καλέω v1ppia--- PRED 0 | σε σύ p-s---ma- OBJ 1 | κηπουρόν κηπουρός n-s---ma- OCOMP 1",
        "καλοῦμεν:unit verb>root, σε:direct object>καλοῦμεν, κηπουρόν:predicate>καλοῦμεν",
    ),
    "a particle that no rule names": (
        "ὕει ὕω v3spia--- PRED 0 | ἄρα ἄρα d AuxY 1",
        "ὕει:unit verb>root, ἄρα:adverbial>ὕει",
    ),
    "a quotation": (
        "ὕει ὕω v3spia--- OBJ 2 | ἔφη φημί v3siia--- PRED 0",
        "ὕει:direct quote>ἔφη, ἔφη:unit verb>root",
    ),
    "a parenthesis": (
        """μένω μένω v1spia--- PRED 0 | ( punc1 u AuxG 3 | ὕει ὕω v3spia--- PRED 0 | γάρ γάρ d AuxY 3
        ) punc1 u AuxG 3""",
        "μένω:unit verb>root, ὕει:aside>?, γάρ:sentence connector>ὕει",
    ),
    "particles and an address": (
        """οὐκ οὐ d AuxZ 3 | ἂν ἄν1 d AuxY 3 | πλέοιμι πλέω v1spoa--- PRED 0 | γε γε d AuxZ 3 | ὦ ὦ i AuxZ 6
        ναῦτα ναύτης n-s---mv- ExD 3""",
        "οὐκ:adverbial>πλέοιμι, ἂν:modal particle>πλέοιμι, πλέοιμι:unit verb>root, "
        "ὦ:exclamation>ναῦτα, ναῦτα:vocative>πλέοιμι",
    ),
}


@pytest.mark.parametrize("case", RELATIONS)
def test_relations(convert, case):
    tree, relations = RELATIONS[case]
    [example] = convert(tree).examples
    assert brief(example) == relations.split(", ")


@pytest.mark.parametrize(
    ("word", "lemma", "semantic_type"),
    [
        ("πράττει πράσσω v3spia---", "πράττω/πράσσω", "intransitive"),
        ("εἶπεν εἶπον v3saia---", "λέγω/εἶπον", "intransitive"),
        ("εἶδεν εἶδον v3saia---", "ὁράω/εἶδον", "intransitive"),
        ("λέγει λέγω3 v3spia---", "λέγω", "intransitive"),
        ("ἐξέπεσεν ἐκπίτνω v3saia---", "ἐκπίπτω", "intransitive"),
        ("προστάττει προστάσσω v3spia---", "προστάττω/προστάσσω", "intransitive"),
        ("προσστάζει προσστάζω v3spia---", "προσστάζω", "intransitive"),
        ("ἤνεγκε φέρω v3saia---", "φέρω", "intransitive"),
        ("ἐπορεύθη πορεύω v3saip---", "πορεύομαι/πορεύω", "intransitive"),
        ("ἐλούσατο λούω v3saim---", "λούω/λούομαι", "intransitive"),
        ("ἐπέμφθη πέμπω v3saip---", "πέμπω", "transitive passive"),
        ("ἀδικεῖται ἀδικέω v3spie---", "ἀδικέω", "transitive passive"),
    ],
)
def test_lemma_and_voice_of_a_verb(convert, word, lemma, semantic_type):
    [example] = convert(f"{BAKER} | {word} PRED 0").examples
    assert (example.tokengraph[2].lemma, example.verbalunits[0].semantic_type) == (lemma, semantic_type)


@pytest.mark.parametrize(
    ("word", "lemma"),
    [
        ("καλῶς καλός d ADV", "καλῶς/καλός"),
        ("πρῶτον πρῶτος a-s---na- ADV", "πρῶτον/πρῶτος/πρότερος"),
        ("σοφωτέρα σοφός a-s---fnc PNOM", "σοφός/σοφώτερος"),
        ("μείζων μέγας a-s---fnc PNOM", "μείζων/μέγας"),
        ("τις τις p-s---fn- PNOM", "τις"),
        ("ξύμμαχος σύμμαχος n-s---fn- PNOM", "σύμμαχος/ξύμμαχος"),
    ],
)
def test_lemma_of_another_word(convert, word, lemma):
    [example] = convert(f"{BAKER} | ἦν εἰμί v3siia--- PRED 0 | {word} 3").examples
    assert example.tokengraph[3].lemma == lemma


SELLS = f"{BAKER} | πωλεῖ πωλέω v3spia--- PRED 0"
OPEN_CELLS = {
    "a doubtful particle costs only itself": (
        f"{SELLS} | εἶεν εἶεν d AuxY 3",
        """t2|independent|intransitive
        t3|εἶεν|lexical|εἶεν|?|-|?""",
    ),
    "an undecidable voice": (f"{BAKER} | λούεται λούω v3spie--- PRED 0", "t2|independent|?"),
    "a doubtful infinitive may anchor, and may be an object": (
        "δοκῶ δοκέω v1spia--- PRED 0 | πωλεῖν πωλέω v--pna--- OBJ 1 | σῦκα σῦκον n-p---na- OBJ 2",
        """t0|independent|?
        t1|?|?
        t1|πωλεῖν|lexical|πωλέω|?|-|?
        t2|σῦκα|lexical|σῦκον|?|t1|direct object""",
    ),
    "an ellipsis leaves room for an implied verb": (
        changed(f"{SELLS} | εἰ εἰ c AuxC 3 | καλά καλός a-p---nn- PNOM 6 | [0] - - ADV 4", 6, artificial="elliptic"),
        """t2|independent|intransitive
        t4_implied|?
        t3|εἰ|lexical|εἰ|?|-|?
        t4|καλά|lexical|καλός|?|-|?
        t4_implied|-|?|-|?""",
    ),
    "two accusatives with νομίζω": (
        f"{BAKER} | νομίζει νομίζω v3spia--- PRED 0 | σε σύ p-s---ma- OBJ 3 | σοφόν σοφός a-s---ma- OCOMP 3",
        """t2|independent|?
        t4_implied|?
        t3|σε|lexical|σύ|?|-|?
        t4|σοφόν|lexical|σοφός|?|-|?
        t4_implied|-|?|-|?""",
    ),
    "a shared object leaves the later verb's type open": (
        """σῦκα σῦκον n-p---na- OBJ 3 | πλύνει πλύνω v3spia--- PRED_CO 3 | καὶ καί c COORD 0
        πωλεῖ πωλέω v3spia--- PRED_CO 3""",
        """t1|independent|transitive active
        t3|independent|?""",
    ),
    "a negative that may deny the next word has only its label": (
        f"{SELLS} | οὐ οὐ d AuxZ 3 | πολλά πολύς a-p---na- OBJ 3",
        """t2|independent|transitive active
        t3|οὐ|lexical|οὐ/οὐκ/οὐχ|?|?|adverbial""",
    ),
    "καὶ ... δέ is no sentence connector": (
        """καὶ καί d AuxY 6 | τὰ ὁ l-p---na- ATR 4 | ξηρὰ ξηρός a-p---na- ATR 4 | σῦκα σῦκον n-p---na- OBJ 6
        δὲ δέ d AuxY 6 | πωλεῖ πωλέω v3spia--- PRED 0""",
        """t5|independent|transitive active
        t0|καὶ|lexical|καί|?|-|?
        t4|δὲ|lexical|δέ|?|-|?""",
    ),
    "a subject that does not agree": (
        changed(PLAIN, 4, postag="v3ppia---"),
        """t3|independent|transitive active
        t0|ὁ|lexical|ὁ|?|t2|article
        t2|κεραμεὺς|lexical|κεραμεύς|?|-|?""",
    ),
    "an untagged word may be anything": (
        changed(PLAIN, 5, lemma="", postag="", relation=""),
        """t3|independent|?
        t4|?|?
        t4|χύτρας|lexical|?|?|-|?""",
    ),
}


@pytest.mark.parametrize("case", OPEN_CELLS)
def test_open_cells(convert, case):
    """Lists every verbal expression, and every token row that has or hangs on an open cell."""
    tree, tables = OPEN_CELLS[case]
    [example] = convert(tree).examples
    expected = [line.strip() for line in tables.splitlines()]
    rows = [line for line in write_table(example.tokengraph).splitlines() if "?" in line or line in expected]
    assert [*write_table(example.verbalunits).splitlines(), *rows] == expected
    assert read_gold(write_gold([example]), "converted") == [example]


@pytest.mark.parametrize(
    "word",
    [
        "πωλεῖ ειπωλέω v3spia--- PRED 0",
        "πωλεῖ κατά-πωλέω v3spia--- PRED 0",
        "κατέλιπε καταλιμπάνω v3saia--- PRED 0",
        "παρέχει παραχέω v3spia--- PRED 0",
        "κακοῦργον κάκουργος n-s---ma- OBJ 3",
        "πεῖραν πειράω n-s---fa- OBJ 3",
        "Σηλυμβρίᾳ Σηλυμβρίη n-s---fd- ADV 3",
    ],
)
def test_a_lemma_that_its_form_does_not_bear_out_is_open(convert, word):
    [example] = convert(f"{BAKER if 'PRED' in word else SELLS} | {word}").examples
    assert [row.lemma for row in example.tokengraph[:2]] == ["ὁ", "ἀρτόπωλις"]
    assert example.tokengraph[-2].lemma == "?"


@pytest.mark.parametrize(("form", "guess"), [("ποιεῖ", "ποιάζω"), ("ποιοῖ", "ποιόω")], ids=["same form", "twin"])
def test_a_lemma_that_the_rest_of_the_input_contradicts_is_open(convert, form, guess):
    usual = [f"ποιεῖ ποιέω v3spia--- PRED 0 | {adverb} {adverb} d ADV 1" for adverb in ("εὖ", "νῦν", "ἀεί")]
    examples = convert(*usual, f"{form} {guess} v3spia--- PRED 0").examples
    assert [example.tokengraph[0].lemma for example in examples] == ["ποιέω", "ποιέω", "ποιέω", "?"]


@pytest.mark.parametrize(
    ("tree", "passage"),
    [
        ("ἀλλ\u0313 ἀλλά c AuxY 2 | ὕει ὕω v3spia--- PRED 0", "ἀλλ’ ὕει."),
        ("ἀλλ’ ἀλλά b AuxY 2 | ὕει ὕω v3spia--- PRED 0", "ἀλλ’ ὕει."),
        ("πα\u1fe4 παρά r AuxP 3 | ἐμοὶ ἐγώ p-s---md- ADV 1 | ὕει ὕω v3spia--- PRED 0", "παρ’ ἐμοὶ ὕει."),
        ("βασίλε\u1f50 βασιλεύω v2spma--- PRED 0 | εὖ εὖ d ADV 1", "βασίλευ’ εὖ."),
        ("οὐ οὐ d AuxZ 2 | νείφει νείφω v3spia--- PRED 0", "οὐ νείφει."),
        (JOINED.replace("-τε", "τε").replace("οὔ οὐ", "οὔ οὔτε"), "οὔτε ὕει οὔτε νείφει."),
        ("νῦν νῦν d ADV 3 | δὲ δέ g COORD 0 | ὕει ὕω v3spia--- PRED_CO 2", "νῦν δὲ ὕει."),
        (f"{SELLS} | τ- ὁ l-p---na- ATR 5 | ἀναγκαῖα ἀναγκαῖος a-p---na- OBJ 3", "ἡ ἀρτόπωλις πωλεῖ τἀναγκαῖα."),
        (f"{SELLS} | εἴπερ εἴπερ c AuxC 3 | θέλει θέλω v3spia--- ADV 4", "ἡ ἀρτόπωλις πωλεῖ εἴπερ θέλει."),
        (f"{SELLS} | — punc1 u AuxG 3 | εὖ εὖ d ADV 3", "ἡ ἀρτόπωλις πωλεῖ, εὖ."),
        (f'{SELLS} | " punc1 u AuxG 3 | ] punc1 u AuxG 3', "ἡ ἀρτόπωλις πωλεῖ."),
    ],
)
def test_spellings_and_conventions_that_leave_nothing_open(convert, tree, passage):
    [example] = convert(tree).examples
    assert example.passage == passage
    assert not has_open_cells(example)
    assert read_gold(write_gold([example]), "converted") == [example]


def test_a_machine_parse_is_never_gold(tmp_path):
    trees = xml(PLAIN, JOINED).replace('<sentence id="1"', '<sentence id="1" analysis="auto"')
    conversion = convert_treebank(save(tmp_path / "trees.xml", trees))
    assert ([example.slug for example in conversion.examples], conversion.rejected) == (
        ["trees:2"],
        {"machine-parsed": 1},
    )


MALFORMED = "incomplete or malformed annotation"
REJECTIONS = [
    (MALFORMED, []),
    (MALFORMED, changed(PLAIN, 3, head="1")),
    (MALFORMED, changed(PLAIN, 3, head="3")),
    (MALFORMED, changed(PLAIN, 3, head="99")),
    (MALFORMED, changed(PLAIN, 3, id="2")),
    *((MALFORMED, changed(PLAIN, 3, **{attribute: None})) for attribute in ("id", "form", "head")),
    ("too long", SELLS + " | εὖ εὖ d ADV 3" * (MAX_TOKENS - 3)),
    ("numerals or irregular text", f"{SELLS} | 12 12 m ADV 3"),
    ("no verb", "ὦ ὦ i AuxZ 2 | ναῦτα ναύτης n-s---mv- ExD 0"),
    ("under half of its relations settled", "ὕει ὕω v3spia--- PRED 0 | εἶεν εἶεν d AuxY 1 | εἶα εἶα d AuxY 1"),
]


@pytest.mark.parametrize(("reason", "sentence"), REJECTIONS)
def test_rejection_costs_one_sentence(convert, reason, sentence):
    conversion = convert(sentence, JOINED)
    assert conversion.rejected == {reason: 1}
    assert [example.slug for example in conversion.examples] == ["trees:2"]


def test_folder(tmp_path):
    save(tmp_path / "b.XML", xml(PLAIN, JOINED))
    save(tmp_path / "a" / "my\n trees.xml", xml(PLAIN, SELLS).replace('id="2">', 'id="1">'))
    for skipped in ".hidden.xml", ".git/c.xml", "notes.txt":
        save(tmp_path / skipped, "not XML")
    conversion = convert_treebank(tmp_path)
    assert [example.slug for example in conversion.examples] == ["a/my trees:1", "a/my trees:1#2", "b:2"]
    assert conversion.rejected == {"duplicate of an earlier sentence": 1}
    assert read_gold(write_gold(conversion.examples), "converted") == conversion.examples


CLEAN = xml(*(tree for tree, _, _ in CONSTRUCTIONS.values()), JOINED)
VARIANTS = {
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": f'<?xml version="1.0" encoding="UTF-16"?>{CLEAN}'.encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "NFD": unicodedata.normalize("NFD", CLEAN),
    "namespace": CLEAN.replace("<treebank>", '<treebank xmlns="urn:example">'),
    "prefix": CLEAN.replace("<", "<t:").replace("<t:/", "</t:").replace(">", ' xmlns:t="urn:example">', 1),
    "elision mark": CLEAN.replace("\u1fbd", "\u02bc"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_file_variants(tmp_path, variant):
    clean = convert_treebank(save(tmp_path / "trees.xml", CLEAN))
    assert len(clean.examples) == 11
    assert convert_treebank(save(tmp_path / "trees.xml", VARIANTS[variant])) == clean


REFUSALS = {
    "line 3: broken XML": "<treebank>\n<sentence>\n</treebank>",
    "line 1: broken XML": "",
    "declares a DTD or entities": f'<!DOCTYPE treebank [<!ENTITY a "b">]>{xml(PLAIN)}',
    "Remove its <!DOCTYPE>": f"<!DOCTYPE treebank>{xml(PLAIN)}",
    "Save it as UTF-8": '<?xml version="1.0" encoding="no-such"?><treebank/>',
    "is not a treebank": "<TEI><p>ὕει</p></TEI>",
    "Latin treebank": xml("figulus figulus n-s---mn- SBJ 3 | ollas olla n-p---fa- OBJ 3 | vendit vendo v PRED 0"),
    "not in Greek letters": xml("ϣⲏⲣⲉ ϣⲏⲣⲉ n-s---mn- SBJ 2 | ϣⲁϫⲉ ϣⲁϫⲉ v PRED 0"),  # Coptic, partly in the Greek block
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refused_file(tmp_path, message):
    with pytest.raises(InputError, match=f"bad.xml.*{message}"):
        convert_treebank(save(tmp_path / "bad.xml", REFUSALS[message]))


def test_a_broken_file_in_a_folder_is_skipped(tmp_path):
    save(tmp_path / "bad\nname.xml", "<treebank>")
    with pytest.raises(InputError, match=r"no usable treebank file.*broken XML"):
        convert_treebank(tmp_path)
    save(tmp_path / "good.xml", xml(PLAIN))
    conversion = convert_treebank(tmp_path)
    [message] = conversion.skipped
    assert "bad name.xml, line 1: broken XML" in message
    assert [example.slug for example in conversion.examples] == ["good:1"]


def test_conllu_is_refused_by_name(tmp_path):
    for path in save(tmp_path / "trees.conllu", "1\tὕει\tὕω\tVERB"), tmp_path:
        with pytest.raises(InputError, match="is CoNLL-U"):
            convert_treebank(path)


def test_refused_path(tmp_path):
    with pytest.raises(InputError, match=r"holds no \.xml file"):
        convert_treebank(tmp_path)
    with pytest.raises(InputError, match="cannot be read"):
        convert_treebank(tmp_path / "absent.xml")


def test_refused_size(tmp_path):
    with (tmp_path / "big.xml").open("wb") as file:  # sparse, so it takes no disk space
        file.truncate(50_000_001)
        with pytest.raises(InputError, match="over the limit of 50 MB"):
            convert_treebank(tmp_path)
        file.truncate(500_000_001)
        with pytest.raises(InputError, match="over the limit of 500 MB"):
            convert_treebank(tmp_path)


TREES = [nodes(case[0]) for case in (*CONSTRUCTIONS.values(), *RELATIONS.values())]
TREES += [nodes(tree) for tree, _ in OPEN_CELLS.values() if isinstance(tree, str)]
VALUES = {key: sorted({word[key] for tree in TREES for word in tree}) for key in ("id", *ATTRIBUTES)}


@st.composite
def arbitrary_trees(draw):
    """Sound trees with a few cells, or many, replaced: wholly random ones would never reach the rules."""
    words = [dict(word) for word in draw(st.sampled_from(TREES))]
    for key in draw(st.lists(st.sampled_from(list(VALUES)), max_size=12)):
        draw(st.sampled_from(words))[key] = draw(st.sampled_from(VALUES[key]) | st.text("αέ᾽-_|/.0 v", max_size=4))
    return words


@settings(derandomize=True, deadline=None, max_examples=150)
@given(trees=st.lists(arbitrary_trees(), max_size=4))
def test_any_tree_is_converted_or_rejected(tmp_path_factory, trees):
    conversion = convert_treebank(save(tmp_path_factory.getbasetemp() / "any.xml", xml(PLAIN, *trees)))
    assert len(conversion.examples) + conversion.rejected.total() == len(trees) + 1
    assert not any(validate(example.tokens, example) for example in conversion.examples)
    assert read_gold(write_gold(conversion.examples), "converted") == conversion.examples
