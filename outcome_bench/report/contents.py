"""Which sections a report has, and their order."""

from outcome_bench.analysis.results import AblationSummary, Report
from outcome_bench.records.section import Section
from outcome_bench.report import (
    ablation,
    free_text_sections,
    life_sections,
    looks,
    memory_sections,
    need_sections,
    sections,
)
from outcome_bench.report.group_sections import measures, mistakes, slices

_DIMENSIONS = ("corpus", "family", "class", "checkpoint", "age")


def main_sections(report: Report) -> list[Section]:
    if report.ablation:
        return of_an_ablation(report.ablation)
    return _filled(
        sections.arms(report),
        sections.deltas(report),
        *of_the_suite(report),
        *use(report),
        *diagnosis(report),
    )


def detail_sections(report: Report) -> list[Section]:
    return [*by_group(report), *of_the_run(report)]


def of_an_ablation(found: AblationSummary) -> list[Section]:
    return [ablation.effects(found), ablation.other_effects(found)]


def of_the_suite(report: Report) -> list[Section]:
    return _filled(
        need_sections.oracle_shares(report),
        need_sections.remembered(report),
        need_sections.conventions(report),
        *life_sections.sections(report),
        slices(report, "encounter"),
        measures(report, of_fields=False),
        free_text_sections.categories(report),
        *free_text_sections.judge(report),
        *report.sections,
    )


def use(report: Report) -> list[Section]:
    return _filled(
        sections.uses(report), memory_sections.use(report), memory_sections.own_model(report)
    )


def diagnosis(report: Report) -> list[Section]:
    return _filled(*losses(report), memory_sections.flips(report))


def losses(report: Report) -> list[Section]:
    return _filled(
        need_sections.misses(report), memory_sections.funnel(report), memory_sections.causes(report)
    )


def by_group(report: Report) -> list[Section]:
    return _filled(
        *(slices(report, dimension) for dimension in _DIMENSIONS),
        measures(report, of_fields=True),
        mistakes(report),
    )


def of_the_run(report: Report) -> list[Section]:
    return _filled(
        memory_sections.ingestion(report),
        looks.section(report),
        sections.noise(report),
        sections.endings(report),
        sections.tokens(report),
        sections.provenance(report),
    )


def _filled(*sections: Section) -> list[Section]:
    return [section for section in sections if section.rows]
