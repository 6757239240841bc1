"""Programs to install in a sandbox's image."""

from collections.abc import Sequence

from pydantic import field_validator

from outcome_bench.base.fields import Several
from outcome_bench.base.record import Record, digest


class Packages(Record):
    """One layer of an image. Its parts are installed in the order of these fields."""

    apt: Several[str] = ()
    npm: Several[str] = ()
    pip: Several[str] = ()
    constraints: str = ""
    """The text of a pip constraints file."""
    files: dict[str, str] = {}
    """Text by its absolute path inside. One that starts with #! can be run."""
    run: Several[str] = ()
    """Shell commands, run as root and with the network. $INSTALL is `folder`."""
    name: str = ""
    """What messages call it, if not by its packages."""

    @field_validator("files")
    @classmethod
    def _absolute(cls, files: dict[str, str]) -> dict[str, str]:
        for path in files:
            if not path.startswith("/"):
                raise ValueError(f"{path!r} must be an absolute path")
        return files

    def __hash__(self) -> int:
        return hash(self.sha256)

    @property
    def sha256(self) -> str:
        return digest(self.model_dump(mode="json", exclude_defaults=True))

    @property
    def folder(self) -> str:
        """Inside: the virtual environment of `pip`, and the prefix of `npm` (lib/node_modules)."""
        return f"/opt/packages/{self.sha256[:12]}"

    @property
    def title(self) -> str:
        packages = " and ".join(self.npm[:1] + self.pip[:1] or self.apt)
        return self.name or packages or "files and commands"


# Debian's npm is 360 packages of plain JavaScript. dpkg takes minutes over them, and tar seconds.
NODE = Packages(
    run=(
        """command -v npm && exit
apt_install nodejs ca-certificates
apt-get install -qq --yes --no-install-recommends --download-only npm
for package in /var/cache/apt/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x -C / --keep-directory-symlink --skip-old-files
done
npm --version""",
    )
)
PYTHON = Packages(run=("python3 -c 'import ensurepip' || apt_install python3-venv",))


def installers(layers: Sequence[Packages]) -> list[Packages]:
    """The layers that npm and pip come in, as far as `layers` need them."""
    npm = NODE in layers or any(each.npm for each in layers)
    pip = PYTHON in layers or any(each.pip for each in layers)
    return [NODE] * npm + [PYTHON] * pip
