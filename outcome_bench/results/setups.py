"""Reads an arm's set-up from a manifest."""

from outcome_bench.analysis.setups import SetupSummary, settings_of
from outcome_bench.base.record import digest
from outcome_bench.records import ABLATED, ArmSpec, AttachmentSpec
from outcome_bench.setup.arm import NOTHING
from outcome_bench.setup.attachments.instructions import Instructions
from outcome_bench.setup.attachments.memory import MemoryAttachment
from outcome_bench.store.manifest import Manifest


def setup_of(manifest: Manifest, arm: ArmSpec) -> SetupSummary:
    base, _, omitted = arm.name.partition(ABLATED)
    versions = manifest.versions
    is_ablated = omitted and arm.label and f"memory {arm.name}" not in versions
    code = " ".join(versions.get(f"memory {base if is_ablated else arm.name}", ()))

    def as_run(each: AttachmentSpec) -> AttachmentSpec:
        if each.kind != MemoryAttachment.kind:
            return each
        return each.replace(sha256=digest(each.sha256, code, arm.label, {**arm.stores}))

    settings = settings_of(manifest.design.for_arm(arm.name))
    return SetupSummary(
        label=arm.label,
        attachments=tuple(map(as_run, arm.attachments or _of_an_earlier_release(arm))),
        settings=settings | ({"packs without": omitted} if is_ablated else {}),
    )


def _of_an_earlier_release(arm: ArmSpec) -> list[AttachmentSpec]:
    """It listed none, and an arm had at most one."""
    if arm.sha256 == digest(NOTHING):
        return []
    kind, words = (
        (MemoryAttachment.kind, "a memory")
        if arm.label
        else (Instructions.kind, "an instruction file")
    )
    sha256 = digest(arm.sha256, *filter(None, [arm.file_sha256]))
    return [AttachmentSpec(kind=kind, name=arm.name, sha256=sha256, description=words)]
