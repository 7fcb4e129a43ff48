#!/usr/bin/env python3
"""Score open-weight models on Ancient Greek syntax, to see which could replace the teacher.

Each candidate is scored on the same held-out sentences in up to three stages:

  baseline   with the instructions as they are
  gepa       with instructions that the teacher has rewritten for it
  bootstrap  with the teacher's correct solutions as worked examples

Start with --stages baseline: it takes ten requests a model, and no teacher.

Exit status: 0 all done, 1 some stage has no scores, 2 usage, 130 interrupted.
"""

import argparse
import gc
import math
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import dspy

from grammatike import InputError, SyntaxAnalysis
from grammatike.bakeoff.commands import RowSelection, Workspace, analyse_file, confirm_rows, describe_stages
from grammatike.bakeoff.experiment import Experiment
from grammatike.bakeoff.models import load_environment
from grammatike.bakeoff.plan import (
    AUTO_PRESETS,
    CONFIRM_LIMIT,
    DEFAULT_MARGIN,
    DemoBudget,
    GepaBudget,
    Instructions,
    Plan,
    RequestOptions,
)
from grammatike.bakeoff.results import DEFAULT_OUT, ResultsFolder, migrate
from grammatike.bakeoff.roster import PREFIXES, Candidate, Selection, select_candidates
from grammatike.bakeoff.running import Runner, Stage, demo_safeguards, gepa_safeguards
from grammatike.bakeoff.show import (
    Console,
    harmless,
    interruptible,
    stage_summary,
    stages_left,
    user_console,
    what_was_saved,
)
from grammatike.bakeoff.split import Split, load_split
from grammatike.gepa_metric import syntax_metric

# An entry needs label, model and ollama_model. docs/roster.md describes the other keys.
# fmt: off
CANDIDATES: list[dict[str, Any]] = [
    dict(label="phi-4-mini", family="Microsoft Phi", tier="~4B", thinks=False,
         model="huggingface/microsoft/Phi-4-mini-instruct", ollama_model="phi4-mini:3.8b"),
    dict(label="llama-3.2-3b", family="Meta Llama", tier="~3B", thinks=False,
         model="huggingface/meta-llama/Llama-3.2-3B-Instruct", ollama_model="llama3.2:3b"),
    dict(label="llama-3.1-8b", family="Meta Llama", tier="~8B", thinks=False,
         model="huggingface/meta-llama/Llama-3.1-8B-Instruct", ollama_model="llama3.1:8b"),
    # The bare tag deepseek-r1:8b is a Qwen3 model.
    dict(label="deepseek-r1-distill-llama-8b", family="DeepSeek (R1 distill)", tier="~8B", thinks=True, temperature=0.6,
         model="huggingface/deepseek-ai/DeepSeek-R1-Distill-Llama-8B",
         ollama_model="deepseek-r1:8b-llama-distill-q4_K_M"),
    dict(label="qwen-8b", family="Alibaba Qwen", tier="~7B", thinks=False,
         model="huggingface/Qwen/Qwen2.5-7B-Instruct", ollama_model="qwen2.5:7b"),
    dict(label="gpt-oss-20b", family="OpenAI (open weights)", tier="~20B", thinks=True, temperature=1.0,
         model="huggingface/openai/gpt-oss-20b", ollama_model="gpt-oss:20b"),
    # Two checkpoints: 3.2 on Hugging Face, 3 on Ollama.
    dict(label="mistral-small-24b", family="Mistral AI", tier="~24B", thinks=False,
         model="huggingface/mistralai/Mistral-Small-3.2-24B-Instruct-2506",
         ollama_model="mistral-small:24b-instruct-2501-q4_K_M"),
    dict(label="llama-3.3-70b", family="Meta Llama", tier="~70B", thinks=False,
         model="huggingface/meta-llama/Llama-3.3-70B-Instruct", ollama_model="llama3.3:70b"),
    dict(label="deepseek-r1-distill-llama-70b", family="DeepSeek (R1 distill)", tier="~70B", thinks=True,
         temperature=0.6, model="huggingface/deepseek-ai/DeepSeek-R1-Distill-Llama-70B",
         ollama_model="deepseek-r1:70b-llama-distill-q4_K_M"),
    dict(label="gpt-oss-120b", family="OpenAI (open weights)", tier="~120B", thinks=True, temperature=1.0,
         model="huggingface/openai/gpt-oss-120b", ollama_model="gpt-oss:120b"),
]
# fmt: on

# One for each construction. No optimizer sees these; the other 22 gold examples are for training.
HELD_OUT_SLUGS = [
    "pirates-trouble-islanders",  # plain independent clause
    "grain-runs-out",  # subordinating conjunction
    "horse-from-a-guest",  # relative pronoun
    "fishermen-report-ships",  # indirect statement
    "herald-reads-names",  # genitive absolute
    "council-fines-merchants",  # attributive participle
    "skipper-waits-for-calm",  # depth-2 nesting
    "household-loves-doctor",  # apposition
    "jurors-wonder-at-money",  # indirect question
    "wall-without-ladder",  # complementary infinitive
]


def program(instructions: str) -> dspy.Module:
    return dspy.ChainOfThought(SyntaxAnalysis.with_instructions(instructions))


# The three stages. Each returns the program to be scored, and is given only the training sentences.


def baseline_stage(stage: Stage) -> dspy.Module:
    """What can the candidate do with the instructions as they are?"""
    return program(stage.plan.instructions.text)


def gepa_stage(stage: Stage) -> dspy.Module:
    """How much does it gain when the teacher reads its mistakes and rewrites the instructions?"""
    with gepa_safeguards(stage) as safeguards:
        optimizer = dspy.GEPA(
            metric=EXPERIMENT.metric,
            reflection_lm=stage.adviser.lm,
            max_metric_calls=stage.plan.gepa.metric_calls,
            **safeguards.settings,
        )
        optimized = optimizer.compile(baseline_stage(stage), trainset=stage.training, valset=safeguards.validation)
        return safeguards.review(optimized)


def bootstrap_stage(stage: Stage) -> dspy.Module:
    """How much does it gain from seeing the teacher's correct solutions?"""
    budget = stage.plan.demos
    with demo_safeguards(stage, baseline_stage(stage), EXPERIMENT.metric) as safeguards:
        lessons = dict(teacher=safeguards.teacher_program, trainset=safeguards.lessons)
        if budget.optimizer == "miprov2":
            optimizer = dspy.MIPROv2(
                auto=budget.auto,
                prompt_model=stage.adviser.lm,
                task_model=stage.candidate.lm,
                num_threads=stage.candidate.client.concurrency,
                max_bootstrapped_demos=budget.bootstrapped,
                **safeguards.settings,
            )
            # Having the teacher describe a one-step program would triple its requests, for nothing.
            optimized = optimizer.compile(baseline_stage(stage), **lessons, program_aware_proposer=False)
        else:
            optimizer = dspy.BootstrapFewShot(max_bootstrapped_demos=budget.bootstrapped, **safeguards.settings)
            optimized = optimizer.compile(baseline_stage(stage), **lessons)
        return safeguards.review(optimized)


STAGES = {"baseline": baseline_stage, "gepa": gepa_stage, "bootstrap": bootstrap_stage}
EXPERIMENT = Experiment(roster=CANDIDATES, stages=STAGES, program=program, metric=syntax_metric)


# The loop.


def run_stage(runner: Runner, workspace: Workspace, candidate: Candidate, name: str, console: Console) -> None:
    def measure(stage: Stage) -> None:
        stage.score(STAGES[name](stage), runner.split.held_out, EXPERIMENT.metric)

    console.say(f"\n{candidate.label}, {name}: {candidate.model}")
    run = runner.run(candidate, name, measure, console.progress)  # a provider's failure becomes the row's error
    console.say(*stage_summary(run, workspace.folder))
    if workspace.merge(console):  # into the CSV, keyed by (label, provider, stage)
        console.say(*what_was_saved(run, workspace.folder, runner.results_at_start))


def run_candidate(runner: Runner, workspace: Workspace, candidate: Candidate, console: Console) -> None:
    threshold = runner.plan.min_baseline
    for name in runner.plan.stages:
        if name != "baseline" and threshold is not None:
            baseline = runner.baseline_of(candidate)
            if baseline is None:
                console.say(f"\n{candidate.label} has no baseline for the threshold, so {name} goes ahead.")
            elif baseline < threshold:
                console.say(f"\n{candidate.label}, {name}: skipped; baseline {baseline:.4f} < {threshold}.")
                continue
        run_stage(runner, workspace, candidate, name, console)


def run_bakeoff(workspace: Workspace, plan: Plan, split: Split) -> bool:
    """True if every stage that was run has scores, and every file is up to date."""
    console = workspace.console
    runner = Runner(plan, split, workspace.folder)
    workspace.merge()  # any run that an earlier command had to leave
    console.in_jobs(partial(run_candidate, runner, workspace), plan.candidates, plan.jobs)
    if runner.teacher and plan.score_teacher:
        run_stage(runner, workspace, runner.teacher.candidate, "baseline", console)
    runner.finish()
    console.say(*stages_left(runner.runs))
    errors = [run.error for run in runner.runs]
    is_merged = workspace.merge()
    return workspace.publish(is_shown=not errors or not all(errors)) and is_merged and not any(errors)


# The flags.


def between(kind: type, low: float, high: float = math.inf) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not low <= (value := kind(text)) <= high or value == math.inf:
            raise argparse.ArgumentTypeError(f"give {low} or more" if high == math.inf else f"give {low} to {high}")
        return value

    return number


def user_path(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111  (Path.expanduser raises for ~unknown)


# fmt: off
def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        usage="%(prog)s [options]",
        suggest_on_error=True,
    )
    add = parser.add_argument_group("what to run").add_argument
    add("--provider", choices=list(PREFIXES),
        help="where candidates run; ollama and embedded take exactly one (default: huggingface)")
    add("--candidates", nargs="+", action="extend", metavar="LABEL",
        help=f"recorded labels, or which of the roster (default: all): {', '.join(map(str, EXPERIMENT.labels))}")
    add("--model", help="a model outside the roster: a full model string, a repo id, a folder or an Ollama tag")
    add("--label", help="the name of --model in the results")
    add("--stages", nargs="+", action="extend", choices=list(STAGES), help="which stages (default: all three)")
    add("--score-teacher", action="store_true", help="also score the teacher, zero-shot, as the mark to reach")
    add("--only-teacher", action="store_true", help="score the teacher, and no candidate")
    add("--min-baseline-to-optimize", type=between(float, 0, 1), metavar="SCORE",
        help="skip gepa and bootstrap for a candidate whose baseline, from this run or on record, is lower")
    add("--held-out", type=user_path, metavar="PATH",
        help="score on your own sentences: a gold file, or a treebank XML file or folder")
    add("--limit", type=between(int, 1), metavar="N",
        help="score on a fixed sample of N, balanced by construction; or analyse a text's first N sentences")
    add("--instructions", type=user_path, metavar="FILE",
        help="start every stage from your own wording, or a saved program's; --label then gives one candidate's rows "
             "a name of their own")
    add("--training", type=user_path, metavar="PATH", help="a gold file or treebank to train on, in place of the 22")

    add = parser.add_argument_group("with a recorded row").add_mutually_exclusive_group().add_argument
    add("--confirm", nargs="?", const=True, type=user_path, metavar="PATH",
        help=f"set the selected rows against the teacher until each has a verdict, on up to --limit ({CONFIRM_LIMIT}) "
             "sentences of a gold file or treebank (default: Gorman's Attic prose, fetched once)")
    add("--analyse", type=user_path, metavar="TEXT",
        help="analyse TEI, CEX or plain Greek with the choice, the best of the selected rows, or --only-teacher; "
             "or redraw a gold file")

    optimizers = parser.add_argument_group("optimizers")
    add = optimizers.add_mutually_exclusive_group().add_argument
    add("--auto", choices=list(AUTO_PRESETS), help="budget preset for gepa and miprov2 (default: light)")
    add("--max-metric-calls", type=int, metavar="N",
        help="the most training sentences that gepa may put to the candidate, in place of --auto")
    add = optimizers.add_argument
    add("--bootstrap-optimizer", choices=["bootstrap-fewshot", "miprov2"], default="bootstrap-fewshot",
        help="miprov2 costs far more: the candidate does answer training sentences, and the instructions "
             "may change too (default: bootstrap-fewshot)")
    add("--max-bootstrapped-demos", type=between(int, 0), default=3, metavar="N",
        help="the most demos solved by the teacher (default: 3)")
    add("--max-labeled-demos", type=between(int, 0), default=3, metavar="N",
        help="gold examples fill the demos up to this total (default: 3)")

    add = parser.add_argument_group("requests").add_argument
    add("--ollama-api-base", metavar="URL", help="default: OLLAMA_API_BASE, OLLAMA_HOST, or http://localhost:11434")
    add("--temperature", type=between(float, 0, 2), metavar="T", help="default: 0, or what the model's maker advises")
    add("--max-tokens", type=between(int, 1), metavar="N",
        help="a candidate's output limit (default: ample for an answer, and 16,384 more if it may think)")
    add("--concurrency", type=between(int, 1, 1000), metavar="N",
        help="requests at once to one model (default: 24 hosted, 1 for Ollama)")
    add("--jobs", type=between(int, 1), default=1, metavar="N", help="hosted candidates at once (default: 1)")
    add("--timeout", type=between(float, 0.1, 86_400), metavar="SECONDS",
        help="for one reply (default: 3600, and 600 of silence from a hosted model)")
    add("--retries", type=between(int, 0, 100), default=5, metavar="N",
        help="after a time-out or a server's error; a rate limit gets two more (default: 5)")

    add = parser.add_argument_group("output").add_argument
    add("--out", type=user_path, metavar="CSV",
        help=f"the results file to merge into (default: {DEFAULT_OUT}, or one for each --held-out set)")
    add("--margin", type=between(float, 0, 1), default=DEFAULT_MARGIN, metavar="SCORE",
        help=f"how far below the teacher still counts as being as good (default: {DEFAULT_MARGIN})")
    add("--verbose", action="store_true", help="show the optimizers' own log")
    add("--version", action="version", version=f"grammatike {version('grammatike')}")
    add = parser.add_argument_group("without asking any model").add_mutually_exclusive_group().add_argument
    add("--dry-run", action="store_true", help="show the requests that the command could make, and missing settings")
    add("--report", action="store_true", help="show where things stand, and rebuild the HTML report")
    add("--restore", action="store_true", help="write every run record's row again, by today's gold, then --report")
    return parser
# fmt: on


def make_plan(args: argparse.Namespace, split: Split, candidates: list[Candidate]) -> Plan:
    stages = [] if args.only_teacher else [name for name in STAGES if name in (args.stages or STAGES)]
    auto = args.auto or "light"
    gepa = GepaBudget()
    if "gepa" in stages:
        gepa = GepaBudget.of(args.max_metric_calls, auto, len(split.training))
    demos = DemoBudget()
    if "bootstrap" in stages:
        demos = DemoBudget(args.bootstrap_optimizer, args.max_bootstrapped_demos, args.max_labeled_demos, auto)
    return Plan(
        candidates=candidates,
        stages=stages,
        gepa=gepa,
        demos=demos,
        instructions=Instructions.read(args.instructions),
        min_baseline=args.min_baseline_to_optimize,
        score_teacher=args.score_teacher or args.only_teacher,
        requests=RequestOptions(
            ollama_api_base=args.ollama_api_base,
            temperature=args.temperature,
            max_tokens=args.max_tokens,
            concurrency=args.concurrency,
            timeout=args.timeout,
            retries=args.retries,
        ),
        jobs=args.jobs,
        margin=args.margin,
    )


def candidates_of(args: argparse.Namespace, workspace: Workspace) -> list[Candidate]:
    if args.only_teacher:
        return []
    selection = Selection(
        provider=args.provider or "huggingface",
        labels=args.candidates or [],
        model=args.model,
        label=args.label,
        may_rename=bool(args.instructions or args.training),
    )
    is_all_listed = set(selection.labels) <= set(EXPERIMENT.labels)
    return select_candidates(CANDIDATES, selection, [] if is_all_listed else workspace.recorded_candidates())


def rows_of(args: argparse.Namespace, candidates: list[Candidate]) -> RowSelection:
    if args.temperature is not None or args.instructions:
        raise InputError("A row is run as it was recorded. Leave out --temperature and --instructions.")
    provider = candidates[0].provider if candidates else args.provider
    return RowSelection(provider, [candidate.label for candidate in candidates], args.stages or [])


def run_report(args: argparse.Namespace, workspace: Workspace) -> bool:
    if args.score_teacher or args.only_teacher or args.confirm or args.analyse:
        raise InputError("--report and --restore ask no model. Give the flags that do in a command of their own.")
    is_merged = workspace.merge()
    if args.restore:
        workspace.restore()
    if not workspace.folder.csv_path.is_file():
        raise InputError(f"There is no {workspace.folder.csv_path}. Run a stage first, or name it with --out.")
    return workspace.publish() and is_merged


def run_command(args: argparse.Namespace, console: Console) -> bool:
    """True if all that was asked for is done."""
    sample_size = None if args.confirm or args.analyse else args.limit
    split = load_split(HELD_OUT_SLUGS, args.held_out, sample_size, args.training)
    folder = ResultsFolder(args.out or split.default_out(DEFAULT_OUT), EXPERIMENT)
    workspace = Workspace(folder, console, args.margin, args.ollama_api_base, args.dry_run)
    if args.held_out:
        workspace.gold = split.source.examples
    if not args.dry_run:
        migrate(folder)
    if args.report or args.restore:
        return run_report(args, workspace)

    leaves_the_choice_to_us = args.analyse and not (args.candidates or args.model or args.label)
    candidates = [] if leaves_the_choice_to_us else candidates_of(args, workspace)
    plan = make_plan(args, split, candidates)
    if args.analyse:
        selection = None if args.only_teacher else rows_of(args, candidates)
        return analyse_file(workspace, selection, plan, args.analyse, args.limit)
    if args.confirm:
        if args.only_teacher:
            raise InputError("--confirm sets a candidate against the teacher. Leave out --only-teacher.")
        path = None if args.confirm is True else args.confirm
        return confirm_rows(workspace, rows_of(args, candidates), plan, path, args.limit or CONFIRM_LIMIT)

    console.say(*split.notes, f"Scoring on {split.name}, into {folder.csv_path}.")
    if args.dry_run:
        console.say(*describe_stages(workspace, plan, split))
        return True
    workspace.gold = split.source.examples
    return run_bakeoff(workspace, plan, split)


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    args = parser.parse_args(argv)
    try:
        load_environment(script_folder=Path(__file__).parent)
        with user_console(args.verbose) as console:
            return 0 if interruptible(partial(run_command, args, console)) else 1
    except InputError as error:
        parser.error(harmless(str(error)))
    except OSError as error:
        print(f"Stopped: {error}. Finished stages are kept; fix that and run the command again.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        Console(sys.stderr).say("\nInterrupted. Finished stages are saved, and the same command resumes the rest.")
        os._exit(130)  # a normal exit would wait for every reply that is still on its way
    finally:
        gc.freeze()  # or Python takes a third of a second to tidy up the libraries as it ends


if __name__ == "__main__":
    sys.exit(main())
