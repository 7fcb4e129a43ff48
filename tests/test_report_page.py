"""The report, read in a real browser. All the scores are a stand-in's."""

import re
import shutil
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grammatike import GOLD_EXAMPLES, syntax_metric
from grammatike.bakeoff.commands import Workspace
from grammatike.bakeoff.decision import Board, Decision, Standing
from grammatike.bakeoff.models.route import Reply
from grammatike.bakeoff.results import Rescorer, ResultsFolder, scores
from grammatike.bakeoff.show.advice import advice_of
from grammatike.bakeoff.show.report import accuracy, columns, page
from grammatike.comparison import Comparison
from grammatike.data.gold_file import gold_example
from grammatike.replies import read_reply
from grammatike.scheme import TokenAnalysis, VerbalExpression
from grammatike.tables import read_table
from model_bakeoff import EXPERIMENT

from . import personas
from .fixtures.gold_examples import HELD_OUT
from .fixtures.long_sentence import LONG
from .fixtures.made_up_sentences import made_up_sentences
from .harness import ONE, PROJECT, Bakeoff
from .pages import texts
from .stand_in import CutOff, Http, StandIn

IMAGE = "<img/src=x"  # the reader of replies drops a usual tag, and takes a > for a relation
MARKUP = f"</script>{IMAGE}>"
GRAPH = """t0|εἰς|lexical|εἰς|t4|t4|adverbial
t1|ἀγρὸν|lexical|ἀγρός|t4|t0|object of preposition
t2|εἰς|lexical|εἰς|t4|t4|adverbial
t3|ἑσπέραν|lexical|ἑσπέρα|t4|t2|object of preposition
t4|ἦλθεν|lexical|ἔρχομαι|t4|root|unit verb
t5|.|punctuation"""


def sentence(graph=GRAPH, slug="twice"):
    units = read_table(VerbalExpression, "t4|independent|intransitive")
    return gold_example(slug, "plain", "εἰς ἀγρὸν εἰς ἑσπέραν ἦλθεν.", units, read_table(TokenAnalysis, graph))


OPEN_GOLD = sentence(GRAPH.replace("ἀγρός|t4|t0|object of preposition", "?|t4|?|?"))


def reply(graph):
    return Reply(personas.reply_text(sentence().verbalunits, read_table(TokenAnalysis, graph)))


def respond(request):
    if "Phi" in request.model:
        return CutOff("<plan>")
    if "gpt-oss" in request.model:
        return Http(404, "no such model")
    if "Qwen" in request.model:
        return "" if request.passage == HELD_OUT[0].passage else personas.erring(request, 0.1)
    return personas.learner(request)


def score_stored_reply(gold, reply):
    return scores.score_stored_reply(gold, reply, syntax_metric)


def load(path):
    folder = ResultsFolder(path, EXPERIMENT)
    return folder, Workspace(folder, None).decision()


@pytest.fixture(scope="module")
def sample(browser, tmp_path_factory):
    """The folder and leaderboard of a run with every stage, the teacher, failed replies and a row with an error."""
    with StandIn(respond) as server, StandIn(personas.teacher) as teacher:
        server.cost, teacher.cost = 0.0002, 0.03
        bakeoff = Bakeoff(tmp_path_factory.mktemp("sample"), server.url, teacher.url)
        bakeoff.run(f"{ONE} --max-metric-calls 12 --score-teacher")
        bakeoff.run("--candidates qwen-8b phi-4-mini gpt-oss-20b --stages baseline", status=1)
    return load(bakeoff.csv)


@pytest.fixture
def report(sample, visit):
    return visit(sample[0].report_path)


@pytest.fixture
def own_report(sample, visit, tmp_path):
    """A report of boards, each given as its gold and the replies of each label."""

    def board(gold, replies):
        standings = []
        for label, answers in replies.items():
            results = list(map(score_stored_reply, gold, answers, strict=True))
            run = sample[1].boards[0].candidates[-1].run.model_copy(update={"label": label, "examples": results})
            standings.append(Standing(label, run))
        return Board(standings, None)

    def write(*boards):
        folder = ResultsFolder(tmp_path / "own.csv", EXPERIMENT)
        gold = {label: gold for gold, replies in boards for label in replies}
        page.write_report(folder, Decision(0.05, [board(*each) for each in boards]), lambda run: gold[run.label])
        return visit(folder.report_path)

    return write


def row_number(sample, label, stage="baseline"):
    return [(it.label, it.stage) for it in sample[1].boards[0].standings].index((label, stage))


def test_the_verdict_the_charts_and_the_tables_have_every_row(sample, report):
    folder, decision = sample
    (board,) = decision.boards
    assert texts(report, "header .verdict p")[:2] == advice_of(decision, folder).choice
    assert len(texts(report, ".grid tbody tr")) == 11
    assert len(texts(report, ".chart .point")) == len(board.standings) == 6
    assert len(texts(report, ".constructions td")) == 6 * len({example.construction for example in HELD_OUT})
    for column in columns.columns_of(board):
        assert texts(report, f'[data-title="{column.title}"]') == [column.cell(it) or "–" for it in board.standings]
    assert "model-labelled" in report.inner_text(".terms")

    assert len(texts(report, ".plot.hours g")) == 6
    teacher, cheap = (report.locator(f".plot.dollars g.{it}").first for it in ("teacher", "baseline"))
    assert "★" in teacher.text_content()
    assert teacher.bounding_box()["x"] > cheap.bounding_box()["x"] + 100


def test_failure_is_told_from_bad_greek(sample, report):
    assert texts(report, "main h2")[0] == "Rows with no scores" and "gpt-oss-20b" in report.inner_text("table.error")
    phi = f'[data-row="{row_number(sample, "phi-4-mini")}"]'
    assert set(texts(report, f".constructions {phi}")) == {"cut off"}
    assert texts(report, f".relations {phi}") == []
    assert "No reply could be read" in texts(report, ".row:has-text('phi-4-mini')")[0]
    report.locator(f".constructions {phi}").first.click()
    assert "--max-tokens" in report.inner_text(".sentence .failure")


def test_what_optimizing_did_is_shown(sample, report):
    folder, decision = sample
    gepa, bootstrap = (
        decision.boards[0].standings[row_number(sample, "llama-3.1-8b", it)].run for it in ("gepa", "bootstrap")
    )
    assert personas.HINT in texts(report, ".diff ins")[0]
    assert " ".join(gepa.instructions.split()) in texts(report, ".instructions")
    assert texts(report, ".demo [lang]") == [demo["passage"] for demo in bootstrap.program["predict"]["demos"]]
    assert texts(report, ".row code") == [folder.program_path(record).name for record in (gepa, bootstrap)]


def test_a_cell_leads_to_its_sentences_where_rows_are_compared(sample, report):
    row = row_number(sample, "llama-3.1-8b")
    report.locator(f'.relations [data-row="{row}"][data-label="subject"]').last.click()
    report.check("[name=mistaken]")
    results = sample[1].boards[0].standings[row].run.examples
    mistaken = {it.passage for it in results if any("subject" in (m.expected, m.given) for m in it.mistakes)}
    assert set(texts(report, ".sentence > summary [lang]")) == mistaken != set()
    report.click(".choices button:has-text('teacher')")
    assert [it.split()[0] for it in texts(report, ".trees:first-child h4")] == [
        "The",
        "llama-3.1-8b",
        "stand-in-teacher",
    ]

    report.locator(".constructions a").first.click()
    construction = report.input_value("[name=construction]")
    assert set(texts(report, ".sentence > summary [lang]")) == {
        example.passage for example in HELD_OUT if example.construction == construction
    }


def test_exactly_the_mistakes_are_marked_and_model_text_stays_text(own_report):
    spoilt = reply(GRAPH.replace("t2|object", "t0|object")).text.replace("ἔρχομαι", IMAGE)
    spoilt = Reply(f"{spoilt}\x1b[2J\ud83d", thinking=f"<!--<script>{MARKUP}")
    tab = own_report(([sentence(slug=MARKUP)], {MARKUP: [spoilt]}))
    assert texts(tab, ".trees mark") == ["object of preposition to εἰς¹", IMAGE]
    assert (len(texts(tab, ".arc")), len(texts(tab, ".arc.wrong"))) == (8, 1)
    assert texts(tab, ".word:has(.token:has-text('εἰς')) .id") == ["t0", "t2"] * 2
    assert "to εἰς (t2), found 'object of preposition' to εἰς (t0)" in texts(tab, ".answer li")[0]
    assert [IMAGE in text for text in texts(tab, ".answer pre")] == [True, True]
    assert (len(texts(tab, "img")), len(texts(tab, "script"))) == (0, 2)
    assert texts(tab, "[data-label='object of preposition'], [data-label=lemma]") == ["0.80", "0.50", "0.50"]
    assert texts(tab, ".row .confusions td") == ["relation", "object of preposition", "the same, to another word", "1"]

    # The wrong arc joins the middles of the words that it names.
    arc, head, word = (it.bounding_box() for it in (tab.locator(".arc.wrong"), *map(tab.locator(".word").nth, (6, 9))))
    assert arc["x"] == pytest.approx(head["x"] + head["width"] / 2, abs=9)
    assert arc["x"] + arc["width"] == pytest.approx(word["x"] + word["width"] / 2, abs=2)


def test_open_cells_count_for_nothing_and_lost_and_invented_rows_are_shown(own_report):
    answer = GRAPH.replace("ἀγρός|t4|t0|object of preposition", "ἄγω|t4|t4|subject")
    answer = answer.replace("t0|εἰς|lexical|εἰς|t4|t4|adverbial\n", "") + "\nt4_implied|-|implied eimi"
    tab = own_report(([OPEN_GOLD], {"mine": [reply(answer)]}))
    assert texts(tab, ".word .open:not(.token)") == ["lemma not scored", "relation not scored"]
    assert texts(tab, ".unscored") == ["ἄγω", "subject to ἦλθεν"]
    assert texts(tab, ".trees mark") == ["[implied eimi]", "no row"]
    assert texts(tab, "[data-label=subject]") == []
    assert texts(tab, "[data-label=adverbial], [data-label=lemma]") == ["0.75", "1.00", "0.50"]


def test_an_open_ellipsis_is_never_shown_as_a_lost_row(own_report):
    tab = own_report(([sentence(f"{GRAPH}\nt4_implied|-|?")], {"mine": [reply(f"{GRAPH}\nt4_implied|τι|lexical|τις")]}))
    assert texts(tab, ".trees mark") == ["τι"]


@given(st.sampled_from([*HELD_OUT, OPEN_GOLD]), st.randoms(use_true_random=False))
def test_precision_and_recall_add_up_to_the_metric(gold, chance):
    units, graph = personas.flawed(sentence() if gold is OPEN_GOLD else gold, 0.3, chance.random())
    changes = [{}, {}, {}, {"token": "ἄλλος"}, {"relatedtoken1": "t1", "relationship1": "no such"}, {"id": "t99"}]
    text = personas.reply_text(units, [replace(row, **chance.choice(changes)) for row in graph[1:]])
    if (result := score_stored_reply(gold, Reply(text))).outcome == "scored":
        answer, metric = accuracy.Answer(gold.tokengraph, result), Comparison(gold, read_reply(text, gold.tokens))
        wanted, missed = (
            sum(label != accuracy.LEMMA for label in labels)
            for labels in ([it for row in gold.tokengraph for it in accuracy.scored_labels(row)], answer.missed)
        )
        assert (wanted - missed, wanted + len(answer.false)) == (metric.relations.right, metric.relations.out_of)


def test_every_sentence_is_reachable_up_to_a_limit_and_other_sentences_stand_apart(own_report, monkeypatch):
    monkeypatch.setattr(page, "ANALYSES_SHOWN", 60)
    many = made_up_sentences(60)
    replies = [Reply(personas.reply_text(*personas.flawed(it, 0.5 * (at >= 30), 1))) for at, it in enumerate(many)]
    tab = own_report((many, {"mine": replies}), ([sentence()], {"other": [reply(GRAPH)]}))
    assert "worst 30 of 60" in tab.inner_text(".cut") and "not comparable" in tab.inner_text(".apart")
    tab.locator(".more").first.click()
    assert set(texts(tab, ".sentence > summary [lang]")) == {it.passage for it in [*many[30:], sentence()]}
    for field in tab.locator("[name=text]").all():
        field.fill("εις εσπεραν")
    assert texts(tab, ".sentence > summary [lang]") == [sentence().passage]


def test_a_treebanks_eleven_constructions_share_one_table_that_fits_a_page(own_report, visit, tmp_path):
    names = [*(example.construction for example in HELD_OUT), "unclassified"]
    gold = [example.copy(construction=name) for example, name in zip(made_up_sentences(11), names, strict=True)]
    own_report((gold, {"deepseek-r1-distill-llama-70b": [Reply("", cut_off=True)] * 11}))
    tab = visit(tmp_path / "own_report.html", width=965, media="print")
    assert len(texts(tab, ".constructions")) == 1 and len(texts(tab, ".constructions td")) == 11
    assert tab.eval_on_selector(".constructions", "table => table.getBoundingClientRect().right <= innerWidth")


def test_it_fits_a_phone_and_a_page_and_has_a_dark_theme(sample, visit):
    def overflows(selector):
        return tab.eval_on_selector_all(
            selector, "all => all.some(it => it.getBoundingClientRect().right > innerWidth)"
        )

    def colours(selector):
        return tab.eval_on_selector_all(selector, "all => all.map(it => getComputedStyle(it).backgroundColor)")

    tab = visit(sample[0].report_path, width=390, scheme="dark")
    assert tab.evaluate("document.documentElement.scrollWidth") == 390
    assert not overflows(".leaderboard td, .plot") and tab.locator(".ruling:not(.blank)").first.is_visible()
    dark = colours("body")
    tab = visit(sample[0].report_path, width=965, media="print", scheme="dark")  # a Letter page, on its side
    tab.evaluate("""for (const row of document.querySelectorAll(".leaderboard tr"))
        while (row.cells.length < 16) row.append(row.cells[2].cloneNode(true))""")  # as with every column
    assert not overflows("td, .word, .point")
    assert colours("body") == ["rgb(255, 255, 255)"] != dark
    shades = dict(zip(texts(tab, ".heat td"), colours(".heat td"), strict=True))
    near = next(score for score in shades if re.fullmatch(r"0\.(8[5-9]|9\d)", score))
    assert len({shades["1.00"], shades[near], shades["0.50"]}) == 3


def test_files_of_format_1_are_shown(visit, tmp_path):
    shutil.copytree(PROJECT / "tests/fixtures/format_1", tmp_path, dirs_exist_ok=True)
    folder, decision = load(tmp_path / "stand_in.csv")
    page.write_report(folder, decision, Rescorer(folder, GOLD_EXAMPLES).gold_of)
    assert len(texts(visit(folder.report_path), ".sentence")) == 2

    page.write_report(folder, decision, lambda run: [])  # as if the copy of its gold had been deleted
    assert "no longer in the records" in visit(folder.report_path).inner_text(".frame")


@pytest.mark.parametrize("width", [360, 1000])
def test_a_long_tree_is_broken_into_bands_in_which_the_answer_stays_under_the_gold(own_report, visit, tmp_path, width):
    own_report(([LONG], {"mine": [Reply(personas.reply_text(*personas.flawed(LONG, 0.2, 1)))]}))
    tab = visit(tmp_path / "own_report.html", width=width)
    for band in tab.locator(".trees").all():
        boxes = [word.bounding_box() for word in band.locator(".token").all()]
        middles = [box["x"] + box["width"] / 2 for box in boxes]
        assert middles[: len(boxes) // 2] == pytest.approx(middles[len(boxes) // 2 :], abs=1)
        assert max(middles) < width
    assert len(texts(tab, ".token")) == 2 * len(LONG.tokens)
