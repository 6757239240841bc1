"""A user's program, written against the first release. It is never edited to suit a later one."""

import json
import sys
from pathlib import Path

from outcome_bench import api
from outcome_bench.errors import BenchError, InputError

repo = sys.argv[1]
options = api.Options(
    repo=repo, arms="recall,none", model="script/git", sandbox="host", limit=3, repeats=1, out="old"
)
seen = {}

mined = api.mine(api.Options(repo=repo, out="tasks.jsonl"), everything=True)
seen["mine"] = [mined.tasks[0].corpus, "introduced" in mined.skipped]
checked = api.verify("tasks.jsonl", options=api.Options(repo=repo))
seen["verify"] = [checked.checked == len(mined.tasks), checked.unproven, checked.problems]
ahead = api.preflight(options)
seen["preflight"] = [ahead.ceiling, ahead.floor, ahead.leaks, ahead.projection.trials]
seen["reservation"] = [isinstance(ahead.reservation, str), len(list(ahead.lines())) > 5]

seen["plan_run"] = str(api.plan_run(options))
name = api.register("old", ledger="ledger")
done = api.run(options, confirm=None)
accuracy = done.report.comparison("recall", "correct")
seen["run"] = [str(done.path), done.report.finished, accuracy.delta, accuracy.verdict]
seen["publish"] = api.publish("old", "ledger", with_text=True, supersedes=None).name == name
seen["report"] = [arm.arm for arm in api.report("old", control="recall", rescore=True).arms]

api.run(api.Options.gathered(options.model_dump(exclude_defaults=True) | {"out": "new"}))
seen["compare"] = api.is_worse(api.compare("old", "new", old_arm="recall", new_arm="recall"))
seen["arguments"] = list(options.replace(repo=None).shareable().arguments())

columns, rows = api.sql("old", query="SELECT min(task) AS task, count(*) AS n FROM trials")
seen["sql"] = [columns, rows[0][1]]
shown = api.show("old", task=rows[0][0])
seen["show"] = [shown.task.id == rows[0][0], [(a.arm, a.outcome) for a in shown.attempts]]
seen["export"] = [api.export("old", out="trials.csv"), api.export("old", "atif", format="atif")]
seen["page"] = api.page("old") == Path("old/report.html").absolute()
seen["available"] = "recall" in api.available(shelf="arms")
seen["doctor"] = [(finding.part, finding.remedy) for finding in api.doctor()][0]  # noqa: RUF015
seen["clean"] = any("snapshots" in gone for gone in api.clean(caches=True, downloads=False))
try:
    api.report("nowhere")
except BenchError as error:
    seen["error"] = [isinstance(error, InputError), error.exit_status]

print(json.dumps(seen))
