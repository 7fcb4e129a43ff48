"""Greek as it is published, made into cited sentences."""

import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grammatike import GOLD_EXAMPLES, InputError, read_edition, split_sentences, tokenize

from .harness import PROJECT

TEXTS = PROJECT / "tests/fixtures/texts"
READINGS = {
    "catalogued.cex": """
        1.1.1 | Δαρείου καὶ Παρυσάτιδος γίγνονται παῖδες δύο, πρεσβύτερος μὲν Ἀρταξέρξης, νεώτερος δὲ Κῦρος.
        1.1.2 | ὁ μὲν οὖν πρεσβύτερος παρὼν ἐτύγχανε·
        1.1.2 | Κῦρον δὲ μεταπέμπεται ἀπὸ τῆς ἀρχῆς.""",
    "hash-delimited.cex": """
        1.1 | ἄνδρα μοι ἔννεπε, μοῦσα, πολύτροπον, ὃς μάλα πολλὰ πλάγχθη, ἐπεὶ Τροίης ἱερὸν πτολίεθρον ἔπερσεν·
        1.3 | πολλῶν δ’ ἀνθρώπων ἴδεν ἄστεα καὶ νόον ἔγνω.""",
    "numbered-verses.txt": """
        1Cor 13:4 | Ἡ ἀγάπη μακροθυμεῖ, χρηστεύεται ἡ ἀγάπη, οὐ ζηλοῖ, οὐκ ἀσχημονεῖ, οὐ ζητεῖ τὰ ἑαυτῆς.
        1Cor 13:8 | Ἡ ἀγάπη οὐδέποτε πίπτει.
        1Cor 13:8 | εἴτε δὲ γλῶσσαι, παύσονται·
        1Cor 14:1 | Διώκετε τὴν ἀγάπην.""",
    "labelled-lines.tess": """
        hes. op. 11 | οὐκ ἄρα μοῦνον ἔην Ἐρίδων γένος, ἀλλ’ ἐπὶ γαῖαν εἰσὶ δύω:
        hes. op. 12 | τὴν μέν κεν ἐπαινέσσειε νοήσας, ἣ δ’ ἐπιμωμητή:
        hes. op. 13 | διὰ δ’ ἄνδιχα θυμὸν ἔχουσιν.""",
    "tei-prose.xml": """
        4.7.21 | καὶ ἀφικνοῦνται ἐπὶ τὸ ὄρος τῇ πέμπτῃ ἡμέρᾳ·
        4.7.21 | ὄνομα δὲ τῷ ὄρει ἦν Θήχης.
        4.7.21 | ἐπεὶ δὲ οἱ πρῶτοι ἐγένοντο ἐπὶ τοῦ ὄρους, κραυγὴ πολλὴ ἐγένετο.
        4.7.24 | καὶ τάχα δὴ ἀκούουσι βοώντων τῶν στρατιωτῶν θάλαττα θάλαττα καὶ παρεγγυώντων.
        4.7.24 | ἔνθα δὴ … ἔθεον πάντες.""",
    "tei-dialogue.xml": """
        43a | τί τηνικάδε ἀφῖξαι, ὦ Κρίτων;
        43a | ἢ οὐ πρῲ ἔτι ἐστίν;
        43a | πάνυ μὲν οὖν.
        43b | εἶτα πῶς οὐκ εὐθὺς ἐπήγειράς με, ἀλλὰ σιγῇ παρακάθησαι;""",
    "tei-drama.xml": """
        1 | εἴπω τι τῶν εἰωθότων, ὦ δέσποτα, ἐφ’ οἷς ἀεὶ γελῶσιν οἱ θεώμενοι;
        3 | νὴ τὸν Δί’ ὅ τι βούλει γε, πλὴν πιέζομαι, τοῦτο δὲ φύλαξαι·
        4 | πάνυ γάρ ἐστ’ ἤδη χολή.
        5 | μηδ’ ἕτερον ἀστεῖόν τι—
        5b | πλήν γ’ ὡς θλίβομαι.""",
    "speakers.txt": """
        43a | τί τηνικάδε ἀφῖξαι, ὦ Κρίτων;
        43a | πάνυ μὲν οὖν.
        43a | πηνίκα μάλιστα;
        43a | ὄρθρος βαθύς.
        43a | ἄρτι δὲ ἥκεις ἢ πάλαι;
        43a | ἐπιεικῶς πάλαι.""",
    "marks-before-capitals.txt": """
        1 | Ἀθηναῖοι καὶ Ἕλληνες ἄλλοι ἐς Ῥόδον ἔπλευσαν.
        2 | ὁ δ’ Ἀτρεΐδης ἐς Ἴλιον ἦλθεν.
        3 | Ὦ φίλοι, Ἰάσων πάρεστιν.""",
    "quotation-marks.txt": """
        1 | “οὐ μόνον,” ἔφη, “τὰς χεῖρας δεῖ καθαρὰς ἔχειν.”
        2 | ὁ δὲ εἶπεν·
        2 | “μένε.”
        2 | οἱ δ’ ἔμενον.
        3 | “τίς εἶ;”
        3 | ἠρώτα.
        3 | “ξένος εἰμί.”
        3 | ὁ δ’ ἐσίγα.
        4 | ἡ δὲ ἐβόα·
        4 | “λῆγε, κύον.”
        4 | ὁ δὲ κύων ἔληξεν.""",
    "leiden.txt": """
        1 | ἔδοξεν τῆι βουλῆι καὶ τῶι δήμωι·
        2 | Καλλίας εἶπεν·
        2 | ἐπαινέσαι … τοὺς πρέσβεις … καὶ καλέσαι ἐπὶ ξένια εἰς τὸ πρυτανεῖον.""",
    "latin-among-greek.txt": """
        1 | ἐν ἀρχῇ ἐποίησεν ὁ θεὸς τὸν οὐρανόν.
        2 | Καὶ ὁ λόγος ἀληθής ἐστιν.""",
}
SAVINGS = {
    "as it is": str,
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "on Windows": lambda text: "\ufeff" + text.replace("\n", " \r\n"),
}


def fixture(name):
    return (TEXTS / name).read_text(encoding="utf-8")


def reading(text):
    return [f"{it.citation} | {it.passage}".strip() for it in split_sentences(text) if not it.problem]


def tei(body, prolog=""):
    return f"{prolog}<TEI><teiHeader><title>ἀπολογία</title></teiHeader><text><body>{body}</body></text></TEI>"


@pytest.mark.parametrize("name", READINGS)
@pytest.mark.parametrize("saved", SAVINGS)
def test_each_format_gives_its_sentences_and_citations(name, saved):
    assert reading(SAVINGS[saved](fixture(name))) == [line.strip() for line in READINGS[name].strip().splitlines()]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (fixture("two-versions.cex"), "tlg0032.tlg006.first and tlg0032.tlg006.second are two Greek versions"),
        (fixture("tei-beta-code.xml"), "is in Beta Code"),
        (fixture("pdf-paste.txt"), "line 7: this looks like a critical apparatus"),
        (fixture("latin-text.txt"), "is in Latin or another language, not Greek"),
        ("ὕει.\n3 νίφει] ὕει Δ", "line 2: this looks like a critical apparatus"),
        ("ὕει.\n3 ὕει B: νίφει T. 5 ναί· οὔ W", "line 2: this looks like a critical apparatus"),
        ("o( ku/wn tre/xei.", "is in Beta Code"),
        ("A dog runs.", "has no Greek"),
        ("ὁ κύων sic τρέχει.", "line 1: sic is not in Greek letters"),
        (tei("<p>\nὕει.</l>"), "line 2: this is not well-formed XML"),
        (tei("<p>&a;</p>", '<!DOCTYPE TEI [<!ENTITY b "ὕει"><!ENTITY a "&b;&b;">]>'), "the entity a"),
        (tei("<hi>" * 300 + "</hi>" * 300), "nested over 200 deep"),
        ('<treebank><word form="ὕει"/></treebank>', "not as TEI"),
        ("<!DOCTYPE html><p>ὕει.", "not as TEI"),
        ("#!ctsdata\nurn:cts:a:b.c:1|ὕει <note>νίφει</note>", "line 2: it has markup"),
        ("#!ctsdata\nurn:cts:a:b.c:1|ὕει\nκαὶ νίφει.", "line 3: this is not a passage"),
        ("slug: a\npassage: ὕει.\ntokengraph:\n", "is a gold file"),
        pytest.param("ὕει. " * 3_000_000, "over the limit of 20 MB", id="too large"),
    ],
    ids=lambda value: value[:30],
)
def test_what_cannot_be_read_with_certainty_is_refused(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_edition(text)


def test_a_pasted_page_is_read_once_its_apparatus_is_gone():
    lines = fixture("pdf-paste.txt").split("\n")
    edition = read_edition("\n".join([*lines[:6], "", lines[7], "", lines[8]]))
    assert [it.passage[:14] for it in edition.sentences[1:3]] == ["ἐπεὶ δὲ ἠσθένε", "ὁ μὲν οὖν πρεσ"]
    assert "πρεσβύτερος μὲν" in edition.sentences[0].passage and " Δαρεῖος " in edition.sentences[1].passage
    assert edition.sentences[3].passage == "Κῦρον δὲ μεταπέμπεται ἀπὸ τῆς ἀρχῆς."
    assert edition.left_out == {"headings": ["12 ΞΕΝΟΦΩΝΤΟΣ", "ΚΥΡΟΥ ΑΝΑΒΑΣΙΣ 13"]}


@pytest.mark.parametrize(
    ("printed", "tokens"),
    [
        ("κ[α]λῶν ἀν⟨ὴρ⟩ [ἦν] λό̣γος", "καλῶν ἀνὴρ ἦν λόγος"),
        ("ποῦ ’στιν, ὦ ᾿γαθέ, μὴ 'στω", "ποῦ ʼστιν , ὦ ʼγαθέ , μὴ ʼστω"),
        ("᾿Αργεῖοι ῞Ελληνες ῾Ρόδος", "Ἀργεῖοι Ἕλληνες Ῥόδος"),
        ("ἀλλ‘ ἐγώ δ´ ὁ ἀλλ΄ οὐ δ᾽ἐγώ τ' ἦν γʼ ἄν ἐπ\u0313 αὐτῷ", "ἀλλ’ ἐγώ δ’ ὁ ἀλλ’ οὐ δ’ ἐγώ τ’ ἦν γ’ ἄν ἐπ’ αὐτῷ"),
        ("ιβ΄ ἔτη δ΄ μῆνες ͵ασ\u0374", "ιβʹ ἔτη δʹ μῆνες ͵ασʹ"),
        ("ὅ,τι λέγει", "ὅ,τι λέγει"),
        ("οἱ στρα-\r\n  τιῶται ἔφυ- 5\nγον", "οἱ στρατιῶται ἔφυγον"),
        ("οἱ στρα\u00ad\nτιῶ- ται λόγος-\nοὔ", "οἱ στρατιῶται λόγος - οὔ"),
        ("‘οὐ σύ γε’ εἶπε ‘παρ’ ἡμῖν δ’ ἦν’", "“ οὐ σύ γε ” εἶπε “ παρ’ ἡμῖν δ’ ἦν ”"),
        ("‘Εὖ’ ἔφη « ναί »", "“ Εὖ ” ἔφη “ ναί ”"),
        ("εἶπεν . . . οὐδέν [..] [---] ⟨***⟩ ἔτι", "εἶπεν … οὐδέν … ἔτι"),
        ("λόγος¹ ἦν2 ※ καλός [cf. Il. 1.1]", "λόγος ἦν καλός"),
        ("ΕΔΟΞΕΝ ΤΗΙ\nΒΟΥΛΗΙ", "ΕΔΟΞΕΝ ΤΗΙ ΒΟΥΛΗΙ"),
        ("ΔΑΡΕΙΟΥ καὶ\nΠαρυσάτιδος", "ΔΑΡΕΙΟΥ καὶ Παρυσάτιδος"),
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_printed_forms(printed, tokens, form):
    (sentence,) = split_sentences(unicodedata.normalize(form, printed))
    assert [token.text for token in tokenize(sentence.passage)] == tokens.split() and not sentence.problem


def test_sentences_end_at_stops_and_section_numbers_become_citations():
    text = "A TITLE\n\n[3] ἦλθον· ‘τί λέγεις;’ [4] οὐδὲν\nεἶπε (5) τότε [5]. ναί.\n\n§ 1.2 ὕει\n\n327a. νίφει\u037e"
    assert [(it.citation, it.slug, it.passage) for it in split_sentences(text)] == [
        ("3", "3 (1)", "ἦλθον·"),
        ("3", "3 (2)", "“τί λέγεις;”"),
        ("4", "4 (1)", "οὐδὲν εἶπε τότε."),
        ("5", "5 (1)", "ναί."),
        ("1.2", "1.2 (1)", "ὕει"),
        ("327a", "327a (1)", "νίφει;"),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Περὶ ὑετοῦ\n\n[7a] ὕει. [b] νίφει.\nIt rains, 2 times.\nIV. λάμπει.", "7a | ὕει./7b | νίφει./IV | λάμπει."),
        ("Γλαύκων\nὕει\nΛύσις: νίφει\nΓλαύκων\nοὔ.\nΛύσις: ναί.", "| ὕει/| νίφει/| οὔ./| ναί."),
        ("ὕει μέν.\nὕει δέ.  2\nὕει γε.\nὕει δή.  4", "1 | ὕει μέν./2 | ὕει δέ./3 | ὕει γε./4 | ὕει δή."),
        ("Mark 1:1 ὕει\nκαὶ νίφει.\nMark 1:2 λάμπει.", "Mark 1:1 | ὕει καὶ νίφει./Mark 1:2 | λάμπει."),
        ("urn:cts:a:b.c:1.title|ὑετός\nurn:cts:a:b.c:1|ὕει\nurn:cts:a:b.d:1|νίφει", "b.c 1 | ὕει/b.d 1 | νίφει"),
        (
            tei('<div1 type="book" n="2"><milestone unit="chapter" n="3"/><milestone unit="section" n="1"/>ὕει.'
                '<milestone unit="chapter" n="4"/>νίφει&mdash;</div1>', '<!DOCTYPE TEI SYSTEM "tei2.dtd">'),
            "2.3.1 | ὕει./2.4 | νίφει—",
        ),
        (
            tei('<div n="1"><l>ὕει.</l><q><l>νίφει.</l></q></div><div n="2"><l>λάμπει.</l></div>'),
            "1.1 | ὕει./1.2 | νίφει./2.1 | λάμπει.",
        ),
        (
            tei('<p>Editor ὕει scripsit.</p><div n="9"><p>εἶπε <cit><quote><l n="4">ὕει. νί-<note>χιών</note>\n'
                '<lb n="5"/>φει.</l></quote><bibl>Il. 2</bibl></cit></p></div><div type="translation">χάλαζα</div>'),
            "9 | εἶπε ὕει./9 | νίφει.",
        ),
        (
            tei('<said><label>Α.</label>ὕει</said><said rend="merge"><label>Α.</label>ἐν <name><reg>Athens</reg>'
                "Ἀθήναις</name></said><said><label>Β.</label><sic>νίφι</sic></said>"),
            "| ὕει ἐν Ἀθήναις/| νίφι",
        ),
    ],
    ids=range(9),
)  # fmt: skip
def test_other_forms_of_each_format(text, expected):
    assert reading(text) == expected.split("/")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (tei("<p>ναί.\n<name>Κῦρος</name>\nἦλθε.\n<name>Κῦρος</name>\nἔβη.</p>"), "| ναί./| Κῦρος ἦλθε./| Κῦρος ἔβη."),
        ("ἦλθεν ὁ\nΚῦρος: ἔβη ὁ\nΚῦρος: ναί.", "| ἦλθεν ὁ Κῦρος:/| ἔβη ὁ Κῦρος:/| ναί."),
        ("Ὕει μὲν νῦν ὁ θεὸς\n2 νίφει δέ.", "| Ὕει μὲν νῦν ὁ θεὸς νίφει δέ."),
        ("Rom 1:1 ΚΑΙ ὕει.\nRom 2:1 ΚΑΙ νίφει.", "Rom 1:1 | ΚΑΙ ὕει./Rom 2:1 | ΚΑΙ νίφει."),
        ("ἐγράφη· ΘΕΩ. ἴση τῇ\nΒΑ. ναί.", "| ἐγράφη·/| ΘΕΩ./| ἴση τῇ ΒΑ./| ναί."),
        (tei('<div n="praefatio"><p>ὕει.</p></div>'), "praefatio | ὕει."),
        (tei('<div n="3"><sp><p>ὕει <quote><l>νῦν.</l></quote></p></sp></div>'), "3 | ὕει νῦν."),
        (tei('<div n="7"><lg><l>ὕει.</l></lg><p>ναί.</p></div>'), "7.1 | ὕει./7 | ναί."),
        (tei('<l n="3">ὕει.</l><quote><l n="4">ναί.</l></quote>'), "3 | ὕει./4 | ναί."),
        (tei('<div n="1"><l>ὕει</l></div><div n="2"><head>ΑΛΛΟ</head><l>ναί.</l></div>'), "1.1 | ὕει/2.1 | ναί."),
        ("ὕει.\n2ναί.\nοἴμοι.\nνίφει. (4)", "1 | ὕει./2 | ναί./3 | οἴμοι./4 | νίφει."),
        ("(17a) ὕει. (1)\nναί. (5)\n(b) οὔ.", "17a | ὕει./17a | ναί./17b | οὔ."),
        ("[4] ὕει.² ναί[7]. εἰς τὴν\n\n47\n\nπόλιν. οὔ.", "4 | ὕει./4 | ναί./4 | εἰς τὴν πόλιν./4 | οὔ."),
        ("1. [1] ὕει. [2] ναί.\n2. [1] οὔ.", "1.1 | ὕει./1.2 | ναί./2.1 | οὔ."),
        ("Ἰω 1:1 ὕει.\nἸω 1:2 ναί.", "Ἰω 1:1 | ὕει./Ἰω 1:2 | ναί."),
        ("ἔρ-\nῥιψε καὶ προς-\nῆλθε ᾱ̓́τη.", "| ἔρῥιψε καὶ προσῆλθε ἄτη."),
        ("Λύσις. ὕει.\nΧορὸς Γερόντων\nναί.\nΛύσις. οὔ.\nΧορὸς Γερόντων\nφεῦ.", "| ὕει./| ναί./| οὔ./| φεῦ."),
    ],
    ids=range(17),
)
def test_the_texts_own_words_and_numbers_are_not_taken_for_the_editors(text, expected):
    assert reading(text) == expected.split("/")


def test_a_doubtful_or_endless_sentence_is_held_back_with_its_line():
    sentences = split_sentences(f"ὕει. ναί. οὔ.\nτὸ\nσ\ufffdμα.\n{'καὶ ' * 200}ὕει.")
    assert [it.problem.partition(";")[0] for it in sentences[2:]] == [
        "",
        "line 3: σ\ufffdμα is not in Greek letters",
        "line 4: the sentence has over 200 tokens",
    ]


@given(st.text("αβνὁ ’‘'᾿΄[]-\n.;1,\"", max_size=40))
def test_no_letter_is_lost(text):
    passages = "".join(sentence.passage for sentence in split_sentences(f"ν {text}".replace("] ", "]")))
    assert re.findall("[αβνὁ]", passages) == re.findall("[αβνὁ]", f"ν {text}")


@given(st.lists(st.sampled_from(["ὕει", "ΣΩ", "Κρ", "om", "é", "ж", "<l>", "1", *' .\n\t[]<>-’"\u0313']) | st.text()))
def test_only_greek_is_ever_fit_to_be_sent(parts):
    try:
        sentences = split_sentences("".join(parts))
    except InputError:
        return
    sent = "".join(it.passage for it in sentences if not it.problem)
    assert all("GREEK" in unicodedata.name(it) for it in sent if it.isalnum() and it not in "ʼʹ")
    assert len({it.slug for it in sentences}) == len(sentences)


@given(st.lists(st.sampled_from(GOLD_EXAMPLES), min_size=1, max_size=4), st.randoms(use_true_random=False))
def test_however_the_lines_fall_every_format_gives_the_same_sentences(examples, chance):
    prose = " ".join(example.passage for example in examples)
    lines = "".join(word + chance.choice("  \n") for word in prose.split()).splitlines()
    forms = [
        "\n".join(f"<a. {number}>\t{line}" for number, line in enumerate(lines)),
        "\n".join(f"urn:cts:a:b.c:{number}|{line}" for number, line in enumerate(lines)),
        tei("".join(f"<l>{line}<note>σχόλιον</note></l>" for line in lines)),
    ]
    for text in forms:
        assert [it.passage for it in split_sentences(text)] == [it.passage for it in split_sentences(prose)]
