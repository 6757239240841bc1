"""`export`, in the formats that belong to one suite."""

from pathlib import Path

from outcome_bench.corpus import corpora
from outcome_bench.errors import InputError
from outcome_bench.experiment.options import Options
from outcome_bench.publishing.verify import places_of
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.git.suite import GitSuite
from outcome_bench.suites.protocol import Export, Exported
from outcome_bench.suites.registry import SUITES, owner_of


def suites_formats() -> dict[str, tuple[str, Export]]:
    """Each with the name of its suite."""
    return {
        format: (name, export)
        for name in SUITES.shipped
        for format, export in SUITES.load(name).exports.items()
    }


def export_as(format: str, source: Path, out: Path, options: Options) -> int:
    name, export = suites_formats()[format]
    suite = SUITES.load(name)
    if source.is_file() and owner_of(source) == name and issubclass(suite, GitSuite):
        tasks = suite.read_tasks(source)
        return export.write(Exported(tasks, None, lambda: corpora.find_places(options, tasks)), out)
    run = None if source.is_file() else RunDir.existing(source)
    if not run or (manifest := run.manifest()).design.suite != name:
        raise InputError(f"The format {format} is for the {name} suite, and {source} is not of it.")
    if not all(task.key for task in run.tasks()):
        raise InputError(f"{source} was published without its tasks. Export the run itself.")
    return export.write(Exported(run.tasks(), run, lambda: places_of(manifest, options)), out)
