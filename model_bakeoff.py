#!/usr/bin/env python3
"""Score open-weight models on Ancient Greek syntax, to see which could replace the teacher.

Each candidate is scored on the same held-out sentences in up to three stages:

  baseline   with the instructions as they are
  gepa       with instructions that the teacher has rewritten for it
  bootstrap  with the teacher's correct solutions as worked examples

Start with --stages baseline: it takes ten requests a model, and no teacher.

Exit status: 0 all done, 1 some stage has no scores, 2 usage, 130 interrupted.
"""

from __future__ import annotations

import argparse
import gc
import math
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grammatike.bakeoff.budgets import AUTO_METRIC_CALLS, DemoBudget, GepaBudget
from grammatike.bakeoff.environment import load_environment, teacher_settings
from grammatike.bakeoff.roster import PREFIXES, STAGES, Candidate, select_candidates
from grammatike.inputs import InputError

# DSPy and pandas are imported inside the functions that need them, so that --help and usage errors are instant.
if TYPE_CHECKING:
    from grammatike.bakeoff.console import Console
    from grammatike.bakeoff.invocation import Invocation
    from grammatike.bakeoff.stage_run import StageRun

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

DEFAULT_OUT = Path("model_bakeoff_results.csv")


# The three stages. Each takes a fresh program and returns the one to be scored.


def baseline_stage(program: Any, run: StageRun, budget: None) -> Any:
    """What can the candidate do with the instructions as they are?"""
    return program


def gepa_stage(program: Any, run: StageRun, budget: GepaBudget) -> Any:
    """How much does it gain when the teacher reads its mistakes and rewrites the instructions?"""
    from grammatike.bakeoff.rewriting import rewrite_instructions

    return rewrite_instructions(program, run, budget)


def bootstrap_stage(program: Any, run: StageRun, budget: DemoBudget) -> Any:
    """How much does it gain from seeing the teacher's correct solutions?"""
    from grammatike.bakeoff.demos import attach_demos

    return attach_demos(program, run, budget)


STAGE_FUNCTIONS: dict[str, Callable[..., Any]] = dict(
    baseline=baseline_stage, gepa=gepa_stage, bootstrap=bootstrap_stage
)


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
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, usage="%(prog)s [options]"
    )
    add = parser.add_argument_group("what to run").add_argument
    add("--provider", choices=list(PREFIXES), default="huggingface",
        help="where candidates run; ollama and embedded take exactly one (default: huggingface)")
    add("--candidates", nargs="+", action="extend", metavar="LABEL",
        help=f"which of the roster (default: all): {', '.join(str(entry.get('label')) for entry in CANDIDATES)}")
    add("--model", help="a model outside the roster: a full model string, a repo id, a folder or an Ollama tag")
    add("--label", help="the name of --model in the results")
    add("--stages", nargs="+", action="extend", choices=STAGES, help="which stages (default: all three)")
    add("--score-teacher", action="store_true", help="also score the teacher, zero-shot, as the mark to reach")
    add("--only-teacher", action="store_true", help="score the teacher, and no candidate")
    add("--min-baseline-to-optimize", type=between(float, 0, 1), metavar="SCORE",
        help="skip gepa and bootstrap for a candidate whose baseline, from this run or on record, is lower")
    add("--held-out", type=user_path, metavar="PATH",
        help="score on your own sentences: a gold file, or a treebank XML file or folder")
    add("--limit", type=between(int, 1), metavar="N", help="score on a fixed sample of N, balanced by construction")

    optimizers = parser.add_argument_group("optimizers")
    add = optimizers.add_mutually_exclusive_group().add_argument
    add("--auto", choices=list(AUTO_METRIC_CALLS), help="budget preset for gepa and miprov2 (default: light)")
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
    add("--ollama-api-base", metavar="URL", help="default: OLLAMA_API_BASE, or else http://localhost:11434")
    add("--temperature", type=between(float, 0, 2), metavar="T", help="default: 0, or what the model's maker advises")
    add("--max-tokens", type=between(int, 1), metavar="N",
        help="a candidate's output limit (default: ample for an answer, and 16,384 more if it may think)")
    add("--concurrency", type=between(int, 1, 1000), metavar="N",
        help="requests at once to one model (default: 24 hosted, 1 for Ollama)")
    add("--jobs", type=between(int, 1), default=1, metavar="N", help="hosted candidates at once (default: 1)")
    add("--timeout", type=between(float, 0.1, 86_400), metavar="SECONDS",
        help="for one reply (default: 600 hosted, 3600 for Ollama)")
    add("--retries", type=between(int, 0, 100), default=5, metavar="N",
        help="after a time-out or a server's error; a rate limit gets two more (default: 5)")

    add = parser.add_argument_group("output").add_argument
    add("--out", type=user_path, metavar="CSV",
        help=f"the results file to merge into (default: {DEFAULT_OUT}, or one for each --held-out set)")
    add("--margin", type=between(float, 0, 1), default=0.05, metavar="SCORE",
        help="how far below the teacher still counts as being as good (default: 0.05)")
    add("--verbose", action="store_true", help="show the optimizers' own log")
    add = parser.add_argument_group("without asking any model").add_mutually_exclusive_group().add_argument
    add("--dry-run", action="store_true", help="show the requests that the command could make, and missing settings")
    add("--report", action="store_true", help="rebuild the leaderboard and the HTML report")
    add("--restore", action="store_true", help="put deleted rows back from their run records, then --report")
    return parser
# fmt: on


@dataclass(frozen=True)
class Plan:
    candidates: list[Candidate]
    budgets: dict[str, GepaBudget | DemoBudget | None]  # by stage, in the order in which they run
    min_baseline: float | None
    score_teacher: bool

    @property
    def needs_teacher(self) -> bool:
        return self.score_teacher or any(self.budgets.values())


def make_plan(args: argparse.Namespace) -> Plan:
    """Everything that the flags and settings alone can get wrong is refused here."""
    score_teacher = args.score_teacher or args.only_teacher
    if args.report or args.restore:
        if score_teacher:
            raise InputError("--report and --restore ask no model. To score the teacher, give --only-teacher alone.")
        return Plan([], {}, None, False)
    candidates = select_candidates(CANDIDATES, args.provider, args.candidates, args.model, args.label)
    stages, auto = args.stages or STAGES, args.auto or "light"
    if args.only_teacher:
        candidates, stages = [], ()
    budgets: dict[str, GepaBudget | DemoBudget | None] = {"baseline": None} if "baseline" in stages else {}
    if "gepa" in stages:
        metric_calls = AUTO_METRIC_CALLS[auto] if args.max_metric_calls is None else args.max_metric_calls
        budgets["gepa"] = GepaBudget(metric_calls)
    if "bootstrap" in stages:
        limits = args.max_bootstrapped_demos, args.max_labeled_demos
        budgets["bootstrap"] = DemoBudget(args.bootstrap_optimizer, *limits, auto)
    plan = Plan(candidates, budgets, args.min_baseline_to_optimize, score_teacher)
    if plan.needs_teacher and not args.dry_run:
        teacher_settings(args.ollama_api_base)
    return plan


# The bakeoff.


def run_candidate(invocation: Invocation, plan: Plan, candidate: Candidate, console: Console) -> None:
    """Take one candidate through its stages. Each row is merged into the results file as soon as it is known."""
    for stage, budget in plan.budgets.items():
        if stage != "baseline" and plan.min_baseline is not None:
            baseline = invocation.baseline_of(candidate)
            if baseline is None:
                console.say(f"\n{candidate.label} has no baseline for the threshold, so {stage} goes ahead.")
            elif baseline < plan.min_baseline:
                console.say(f"\n{candidate.label}, {stage}: skipped; baseline {baseline:.4f} < {plan.min_baseline}.")
                continue
        invocation.run_stage(candidate, stage, partial(STAGE_FUNCTIONS[stage], budget=budget), console)


def run_bakeoff(args: argparse.Namespace, plan: Plan, console: Console) -> bool:
    """True if every stage that was run has its scores in the results file."""
    from grammatike.bakeoff.dry_run import describe_plan
    from grammatike.bakeoff.held_out import load_held_out
    from grammatike.bakeoff.invocation import Invocation, in_jobs
    from grammatike.bakeoff.providers.connect import RequestOptions, connect_teacher
    from grammatike.bakeoff.publishing import load_report_meanwhile, merge_kept_stages, publish
    from grammatike.bakeoff.store import Store

    held_out = load_held_out(HELD_OUT_SLUGS, args.held_out, args.limit)
    store = Store(args.out or held_out.default_out(DEFAULT_OUT), [entry.get("label", "") for entry in CANDIDATES])
    if args.report or args.restore:
        if args.restore and store.folder.is_dir():
            store.restore_rows()
        elif not store.csv_path.is_file():
            raise InputError(
                f"There is no {store.csv_path} to report on. Run a stage first, or name the file with --out."
            )
        return publish(store, args.margin, console)

    options = RequestOptions(
        args.ollama_api_base, args.temperature, args.max_tokens, args.concurrency, args.timeout, args.retries
    )
    console.say(*held_out.notes, f"Scoring on {held_out.name}, into {store.csv_path}.")
    if args.dry_run:
        store.check(held_out, plan.candidates)
        console.say(*describe_plan(plan.candidates, plan.budgets, plan.score_teacher, held_out, options))
        return True

    teacher = connect_teacher(options) if plan.needs_teacher else None
    store.open_for(held_out, plan.candidates)
    merge_kept_stages(store, console)
    invocation = Invocation(store, held_out, options, teacher, command=repr(plan))
    if not teacher:  # the optimizers import NumPy too, and two threads must not
        load_report_meanwhile()
    in_jobs(partial(run_candidate, invocation, plan), plan.candidates, args.jobs, console)
    if teacher and plan.score_teacher:
        invocation.run_stage(teacher.candidate, "baseline", partial(baseline_stage, budget=None), console)
    invocation.finish(console)
    return publish(store, args.margin, console) and not invocation.unscored


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    args = parser.parse_args(argv)
    gc.set_threshold(100_000)  # the default sweeps the libraries over and over while they load
    try:
        load_environment(script_folder=Path(__file__).parent)
        plan = make_plan(args)
        from grammatike.bakeoff.console import user_console

        with user_console(args.verbose) as console:
            return 0 if run_bakeoff(args, plan, console) else 1
    except InputError as error:
        parser.error(str(error))
    except OSError as error:
        print(f"Stopped: {error}. Finished stages are kept; mend that and run the command again.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(
            "\nInterrupted. Finished stages are saved, and the same command resumes the rest.",
            file=sys.stderr,
            flush=True,
        )
        os._exit(130)  # a normal exit would wait for every reply that is still on its way
    finally:
        gc.freeze()  # or exiting sweeps them once more


if __name__ == "__main__":
    sys.exit(main())
