"""swe_bench_log.py INSTANCE LOG: prints the result of each test, as SWE-bench's own code decides it."""

import json
import sys
import sysconfig
import types
from pathlib import Path


def main() -> None:
    # The package's __init__ imports clients of cloud services, which grading does not need.
    harness = sys.modules["swebench.harness"] = types.ModuleType("swebench.harness")
    harness.__path__ = [f"{sysconfig.get_path('purelib')}/swebench/harness"]
    from swebench.harness import constants, grading

    instance = json.loads(Path(sys.argv[1]).read_bytes())
    if instance["log_parser"] not in grading.PARSER_REGISTRY:
        sys.exit(f"SWE-bench has no log_parser {instance['log_parser']}")
    statuses, has_run = grading.get_logs_eval(types.SimpleNamespace(**instance), sys.argv[2])
    kind = constants.EvalType(instance["eval_type"])
    report = grading.get_eval_tests_report(statuses, instance, eval_type=kind)
    for tests in report.values() if has_run else ():
        for outcome, group in (("passed", "success"), ("failed", "failure")):
            for test in tests[group]:
                print(json.dumps({"test": test, "outcome": outcome}))


if __name__ == "__main__":
    main()
