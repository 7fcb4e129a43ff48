"""Imported by the interpreter from which each run is forked: all that a run would otherwise load first."""

import gc
from importlib import import_module

import model_bakeoff  # noqa: F401
from grammatike import GOLD_EXAMPLES, syntax_metric
from grammatike.bakeoff.models.providers.transport import http_client
from grammatike.bakeoff.models.route import Reply
from grammatike.bakeoff.results.scores import score_stored_reply
from grammatike.bakeoff.running.scoring import prompt_for
from grammatike.bakeoff.show.report.document import TEMPLATES

from .harness import fresh_program
from .personas import reply_text

for name in (
    "dspy.teleprompt.gepa.gepa_utils",
    "dspy.propose",
    "gepa",
    "optuna",
    "pandas.io.formats.csvs",
    "scipy.special",
):
    import_module(name)
http_client(True)  # which loads the certificates
for name in "report.html", "board.html", "weaknesses.html", "macros.html", "text.html", "base.html", "report.css":
    TEMPLATES.get_template(name)
example = GOLD_EXAMPLES[0]
prompt_for(fresh_program(), example)
score_stored_reply(example, Reply(reply_text(example.verbalunits, example.tokengraph)), syntax_metric)
gc.freeze()  # or a run's first collection would copy every page that it shares
