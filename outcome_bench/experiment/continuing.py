"""Finds the run that the same command started, so that repeating a command resumes it.

A command leaves things open: where HEAD is, whether Docker answers, what the repository's folder is
called, and every default. Any of them may have moved since, and none makes it another run.
"""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise

from outcome_bench.corpus.corpora import find_places
from outcome_bench.errors import InputError
from outcome_bench.experiment.chosen import Chosen
from outcome_bench.experiment.experiment import Experiment
from outcome_bench.experiment.living import with_enough_lives
from outcome_bench.experiment.looking import with_looks
from outcome_bench.experiment.options import Options
from outcome_bench.experiment.resolve import resolved
from outcome_bench.records import Design
from outcome_bench.store.manifest import Manifest
from outcome_bench.store.run_dir import RUNS, RunDir

log = logging.getLogger(__name__)

# A command of an earlier release may be stored with --rules.
_COMPARED_APART = (
    "--repo",
    "--rev",
    "--sandbox",
    "--store",
    "--min-survival",
    "--looks",
    "--rules",
)


@contextmanager
def found(
    options: Options, check: Callable[[Experiment], None] = lambda experiment: None
) -> Iterator[tuple[Experiment, Chosen]]:
    """The experiment that `options` began earlier, or else a new one; and what it would choose anew.

    `check` may refuse it before any task is mined.
    """
    for run in _begun_by(options):
        with resolved(options, run) as given:
            earlier = run.manifest().design
            check(given)
            experiment, chosen = with_defaults(given, options, earlier)
            # Beside a finished run, other tasks or another arm file simply get their own folder.
            if options.out or not (experiment.design.differences(earlier) and run.is_finished()):
                yield experiment, chosen
                return
    with resolved(options) as given:
        check(given)
        experiment, chosen = with_defaults(given, options)
        if options.out and (named := RunDir(options.out)).exists() and named.trials():
            # It is scored by the rules that it began under, however its command is spelled now.
            design = experiment.design.replace(rules=named.manifest().design.rules)
            experiment = replace(experiment, design=design)
        yield experiment, chosen


def with_defaults(
    given: Experiment, options: Options, earlier: Design | None = None
) -> tuple[Experiment, Chosen]:
    """With those that depend on its tasks: the number of looks, and of lives."""
    chosen = Chosen(given)
    experiment = with_looks(given, chosen, options.looks, earlier)
    return with_enough_lives(experiment, chosen, earlier), chosen


def _begun_by(options: Options) -> Iterator[RunDir]:
    """Unfinished runs come first, and among those the newest."""
    begun = []
    for run in map(RunDir, [options.out] if options.out else RUNS.glob("*")):
        try:
            manifest = run.manifest()
        except InputError:
            continue
        is_its_folder = options.out or run.path.name == manifest.fingerprint
        if is_its_folder and (manifest.starts or manifest.frozen) and _is_alike(options, manifest):
            begun.append((not run.is_finished(), manifest.created, run))
    for unfinished, _, run in sorted(begun, key=lambda found: found[:2], reverse=True):
        if _is_of_its_repository(options, run, may_have_moved=unfinished):
            yield run


def _is_alike(options: Options, manifest: Manifest) -> bool:
    """The stored command lacks folders and addresses, so the design is asked for those."""
    design, command = manifest.design, list(options.shareable().arguments())
    models = [(options.model, options.base_url)]
    models += [(name, options.judge_base_url) for name in options.judge]
    named = design.model, *(design.judge.models if design.judge else ())
    looks = design.registration.looks or 1
    return (
        _compared(command) == _compared(manifest.command[2:])
        and models == [(model.name, model.base_url) for model in named]
        and (options.looks == looks if options.looks else "--looks" not in manifest.command)
        and options.sandbox in ("auto", design.sandbox)
        and len(options.store) == manifest.command.count("--store")
    )


def _compared(words: Sequence[str]) -> dict[str, str]:
    """Each flag with its value, in any order. No value starts with a dash."""
    pairs = pairwise([*words, "--"])
    given = {flag: "" if after.startswith("--") else after for flag, after in pairs}
    # An earlier release stored `a=recall,b=recall` as `a=a/recall,b=b/recall`.
    given["--arms"] = re.sub(r"([^,=]+)=\1/", r"\1=", given.get("--arms", ""))
    return {f: v for f, v in given.items() if f.startswith("--") and f not in _COMPARED_APART}


def _is_of_its_repository(options: Options, run: RunDir, *, may_have_moved: bool) -> bool:
    manifest = run.manifest()
    if not manifest.design.corpora:
        return True
    places, corpora = find_places(options.corpus_choice, run.tasks()), manifest.design.corpora
    if [place.corpus.commit for place in places] == [corpus.commit for corpus in corpora]:
        return True
    commit = corpora[0].commit
    moved = may_have_moved and options.rev == manifest.rev and len(places) == len(corpora) == 1
    if moved and places[0].commit(commit):
        log.info(
            "%s has moved, but %s is unfinished, and goes on at %s. For a run at the new commit, "
            "give another --out.",
            *(options.rev or "HEAD", run.path, commit[:7]),
        )
        return True
    return False
