"""`export`, in the formats that belong to one suite."""

from functools import partial
from pathlib import Path

from outcome_bench.corpus import corpora
from outcome_bench.errors import InputError
from outcome_bench.experiment.options import Options
from outcome_bench.publishing.verify import places_of
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.parts import Export, Exported, ExportsTasks
from outcome_bench.suites.registry import SUITES, owner_of, tasks_in


def suites_formats() -> dict[str, tuple[str, Export]]:
    """Each with the name of its suite."""
    return {
        format: (name, export)
        for name in SUITES.shipped
        if issubclass(suite := SUITES.load(name), ExportsTasks)
        for format, export in suite.exports.items()
    }


def export_as(format: str, source: Path, out: Path, options: Options) -> int:
    name, export = suites_formats()[format]
    if source.is_file() and owner_of(source) == name:
        tasks = tasks_in(source)
        places = partial(corpora.find_places, options.corpus_choice, tasks)
        return export.write(Exported(tasks, None, places), out)
    run = None if source.is_file() else RunDir.existing(source)
    if not run or (manifest := run.manifest()).design.suite != name:
        raise InputError(f"The format {format} is for the {name} suite, and {source} is not of it.")
    if not all(task.key for task in run.tasks()):
        raise InputError(f"{source} was published without its tasks. Export the run itself.")
    return export.write(
        Exported(run.tasks(), run, lambda: places_of(manifest, options.corpus_choice)), out
    )
