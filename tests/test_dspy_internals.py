"""One test for each use of a library's internals. A failure means that the library changed, not the bakeoff."""

import re
from types import SimpleNamespace
from weakref import WeakSet

import dspy
import pytest
from tqdm import tqdm

from grammatike import syntax_metric
from grammatike.bakeoff.models.engine import messages_of, response_of
from grammatike.bakeoff.models.route import Reply
from grammatike.bakeoff.running import dspy_internals
from grammatike.bakeoff.running.scoring import asking

from . import personas
from .fixtures.gold_examples import TRAINING
from .harness import PROJECT, fresh_program
from .stand_in import Request


def model(respond, asked):
    def complete(request):
        asked.append(Request("", None, {"model": "any", "messages": messages_of(request)}))
        return response_of(request, Reply(respond(asked[-1])))

    return dspy.BaseLM("any", engine=SimpleNamespace(complete=complete), cache=False)


def bootstrap(teacher_program, asked):
    optimizer = dspy.BootstrapFewShot(max_bootstrapped_demos=1, max_labeled_demos=3)
    with asking(model(personas.perfect, asked)):
        return optimizer.compile(fresh_program(), teacher=teacher_program, trainset=TRAINING)


def test_a_teacher_marked_as_compiled_gets_no_gold_demos():
    marked, unmarked = [], []
    bootstrap(dspy_internals.without_gold_demos(fresh_program()), marked)
    bootstrap(fresh_program(), unmarked)
    assert (bool(marked[0].demos), bool(unmarked[0].demos)) == (False, True)


def test_the_teachers_demos_can_be_told_from_gold_ones():
    demos = bootstrap(fresh_program(), []).predict.demos
    assert list(map(dspy_internals.is_solved_by_teacher, demos)) == [True, False, False]


@pytest.mark.parametrize(("respond", "failed"), [(personas.learner, False), (lambda request: "No.", True)])
def test_gepa_counts_its_metric_calls_and_marks_unreadable_replies(respond, failed):
    asked, spent, failures = [], [], []

    def propose(candidate, reflective_dataset, components_to_update):
        failures.extend(map(dspy_internals.is_format_failure, reflective_dataset["predict"]))
        return candidate

    def stop(state):
        spent.append((dspy_internals.metric_calls_spent(state), len(asked)))
        return bool(failures)

    optimizer = dspy.GEPA(
        metric=syntax_metric,
        max_metric_calls=50,
        instruction_proposer=propose,
        add_format_failure_as_feedback=True,
        use_merge=False,
        gepa_kwargs={"stop_callbacks": [stop]},
    )
    with asking(model(respond, asked)):
        optimizer.compile(fresh_program(), trainset=TRAINING, valset=TRAINING[:2])
    assert failures == [failed] * 3
    assert spent == [(2, 2), (8, 8)]


@pytest.mark.parametrize("guarded", [False, True])
def test_dspy_forgets_other_threads_bars_unless_it_is_stopped(monkeypatch, guarded):
    monkeypatch.setattr(tqdm, "_instances", WeakSet())
    if guarded:
        dspy_internals.let_optimizers_run_side_by_side()
    with tqdm(total=1) as bar, asking(model(personas.perfect, [])):
        dspy.Evaluate(devset=TRAINING[:1], metric=syntax_metric)(fresh_program())
        is_remembered = bar in tqdm._instances
    assert is_remembered == guarded


def test_no_other_module_reaches_into_a_library():
    private = re.compile(
        r"from (dspy|tqdm)\.(?!utils |teleprompt\.gepa )"  # a module that the library does not document
        r"|(?<!self)(?<!cls)(?<!os)\._(?!fields|replace)[a-z]"  # another object's private attribute
        r"|def _call_"  # an adapter's private hooks
    )
    sources = [PROJECT / "model_bakeoff.py", *PROJECT.glob("grammatike/**/*.py")]
    found = [path.name for path in sources if private.search(path.read_text(encoding="utf-8"))]
    assert found == ["dspy_internals.py"]
