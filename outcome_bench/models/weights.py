"""Turns the name of a local model into a GGUF file on disk."""

import logging
from functools import partial
from pathlib import Path
from typing import NamedTuple

from outcome_bench.base.files import cache, scratch
from outcome_bench.base.seals import kept_whole
from outcome_bench.errors import BenchError, InputError

log = logging.getLogger(__name__)

_SETTINGS = ("config.json", "tokenizer.json", "tokenizer_config.json")


class Checkpoint(NamedTuple):
    """A model that is downloaded from its makers as safetensors, and converted here."""

    repository: str
    context_tokens: int
    """The most that it was trained for."""
    weights: tuple[str, ...] = ("model.safetensors",)
    template: Path | None = None
    """A chat template with its own tool calls. Without one, it has none."""


CONVERTED = {
    **{
        f"SmolLM2-{size}-Instruct": Checkpoint(f"HuggingFaceTB/SmolLM2-{size}-Instruct", 8192)
        for size in ("1.7B", "360M", "135M")
    },
    "SmolLM3-3B": Checkpoint(
        "HuggingFaceTB/SmolLM3-3B",
        65536,
        ("model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"),
        Path(__file__).with_name("smollm3.jinja"),
    ),
}


def check_name(name: str) -> None:
    """Refuse, without touching the network, a name that cannot be a model."""
    is_hub_file = name.endswith(".gguf") and name.count("/") >= 2 and name[0].isalnum()
    if not (checkpoint(name) or Path(name).expanduser().is_file() or is_hub_file):
        raise InputError(
            f"Unknown local model {name!r}. Give the path of a .gguf file, OWNER/REPO/FILE.gguf "
            f"on Hugging Face, or one of: {', '.join(CONVERTED)}."
        )


def gguf_path(name: str) -> Path:
    check_name(name)
    if source := checkpoint(name):
        return kept_whole(_converted(source), partial(_convert, source), costly=True) / "model.gguf"
    if (path := Path(name).expanduser()).is_file():
        return path.absolute()
    owner, repository, file = name.split("/", 2)
    folder = cache("models") / name.replace("/", "--")
    return kept_whole(folder, partial(_download, f"{owner}/{repository}", file), costly=True) / file


def is_ready(name: str) -> bool:
    return _converted(CONVERTED[name]).exists()


def _converted(source: Checkpoint) -> Path:
    return cache("models") / f"{source.repository.replace('/', '--')}-Q4_0"


def checkpoint(name: str) -> Checkpoint | None:
    """By its short name, or by that of its repository."""
    return next((c for short, c in CONVERTED.items() if name in (short, c.repository)), None)


def _convert(source: Checkpoint, folder: Path) -> None:
    from outcome_bench.models.convert import write_gguf

    log.info("Downloading %s and converting it. This happens once.", source.repository)
    with scratch("download") as downloaded:
        for file in (*_SETTINGS, *source.weights):
            _download(source.repository, file, downloaded)
        write_gguf(downloaded, folder / "model.gguf")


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
    return path if path.is_file() and not checkpoint(name) else None
