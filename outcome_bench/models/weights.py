"""Turns the name of a local model into a GGUF file on disk."""

import logging
from functools import partial
from pathlib import Path

from outcome_bench.base.files import cache, scratch
from outcome_bench.base.seals import kept_whole
from outcome_bench.errors import BenchError, InputError

log = logging.getLogger(__name__)

CONVERTED = {
    f"SmolLM2-{size}-Instruct": f"HuggingFaceTB/SmolLM2-{size}-Instruct"
    for size in ("1.7B", "360M", "135M")
}
"""Models that are downloaded from their makers as safetensors, and converted here."""


def check_name(name: str) -> None:
    """Refuse, without touching the network, a name that cannot be a model."""
    is_hub_file = name.endswith(".gguf") and name.count("/") >= 2 and name[0].isalnum()
    if not (_hub_repository(name) or Path(name).expanduser().is_file() or is_hub_file):
        raise InputError(
            f"Unknown local model {name!r}. Give the path of a .gguf file, OWNER/REPO/FILE.gguf "
            f"on Hugging Face, or one of: {', '.join(CONVERTED)}."
        )


def gguf_path(name: str) -> Path:
    check_name(name)
    if source := _hub_repository(name):
        return kept_whole(_converted(source), partial(_convert, source), costly=True) / "model.gguf"
    if (path := Path(name).expanduser()).is_file():
        return path.absolute()
    owner, repository, file = name.split("/", 2)
    folder = cache("models") / name.replace("/", "--")
    return kept_whole(folder, partial(_download, f"{owner}/{repository}", file), costly=True) / file


def is_ready(name: str) -> bool:
    return _converted(CONVERTED[name]).exists()


def _converted(repository: str) -> Path:
    return cache("models") / f"{repository.replace('/', '--')}-Q4_0"


def _hub_repository(name: str) -> str | None:
    return name if name in CONVERTED.values() else CONVERTED.get(name)


def _convert(repository: str, folder: Path) -> None:
    from outcome_bench.models.convert import SOURCE_FILES, write_gguf

    log.info("Downloading %s and converting it. This happens once.", repository)
    with scratch("download") as source:
        for file in SOURCE_FILES:
            _download(repository, file, source)
        write_gguf(source, folder / "model.gguf")


def _download(repository: str, file: str, folder: Path) -> None:
    from huggingface_hub import errors, hf_hub_download

    try:
        hf_hub_download(repository, file, local_dir=folder)
    except (errors.RepositoryNotFoundError, errors.RemoteEntryNotFoundError, ValueError):
        raise InputError(
            f"Found no {repository}/{file} on disk or on Hugging Face. Check the name."
        ) from None
    except (errors.HfHubHTTPError, errors.LocalEntryNotFoundError) as error:
        reason = str(error).splitlines()[0]
        raise BenchError(f"Could not download {repository}/{file}: {reason}") from None


def own_file(name: str) -> Path | None:
    """The user's file, which unlike a download can change under its name."""
    path = Path(name).expanduser()
    return path if path.is_file() and not _hub_repository(name) else None
