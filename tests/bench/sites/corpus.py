"""The sites and their faults, as the TOML files beside this one describe them."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Fault:
    id: str
    kind: str
    form: str
    file: str
    edits: list[list[str]]
    name: str
    journey: str
    oracle: str
    logged_in: bool = True

    def plant(self, folder: Path) -> None:
        # Bytes, so that line ends stay as the app has them.
        source = (folder / self.file).read_bytes()
        for find, replace in self.edits:
            if (matches := source.count(find.encode())) != 1:
                raise ValueError(f"{self.id}: {find!r} is in {self.file} {matches} times")
            source = source.replace(find.encode(), replace.encode())
        (folder / self.file).write_bytes(source)


@dataclass(frozen=True)
class Site:
    path: Path
    prepare: str
    files: dict[str, str]
    faults: list[Fault]
    pypi: str = ""
    debian: str = ""
    login: str = ""

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def own_source(self) -> Path:
        """The folder of an app that we wrote. Packaged apps have none."""
        return self.path.with_suffix("")


def load_site(path: Path) -> Site:
    table = tomllib.loads(path.read_text())
    return Site(path=path, faults=[Fault(**fault) for fault in table.pop("fault")], **table)


def load_sites(held_out: bool) -> list[Site]:
    return [load_site(path) for path in sorted((HERE / ("held-out" if held_out else "development")).glob("*.toml"))]
