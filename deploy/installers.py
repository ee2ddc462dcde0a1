"""Writes an npm package and a Homebrew formula beside a release's archives. Prints their paths.

Usage: installers.py FOLDER URL
URL is the address under which the files in FOLDER will be published.
"""

import hashlib
import io
import json
import re
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SUMMARY = "Repairs broken forms and links on web apps, and proves the repair"
ARCHIVE = re.compile(r"sitemend-(.+)-(x86_64|aarch64)-(apple-darwin|unknown-linux-gnu)\.tar\.gz")


@dataclass(frozen=True)
class Archive:
    version: str
    is_arm: bool
    is_mac: bool
    url: str
    sha256: str


def archives_in(folder: Path, url: str) -> list[Archive]:
    found = []
    for path in sorted(folder.iterdir()):
        if name := ARCHIVE.fullmatch(path.name):
            sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
            found.append(Archive(name[1], name[2] == "aarch64", "darwin" in name[3], f"{url}/{path.name}", sha256))
    return found


def npm_package(archives: list[Archive], folder: Path) -> Path:
    def platform(archive: Archive) -> str:
        return f"{'darwin' if archive.is_mac else 'linux'}-{'arm64' if archive.is_arm else 'x64'}"

    manifest = {
        "name": "sitemend",
        "version": archives[0].version,
        "description": SUMMARY,
        "license": "Apache-2.0",
        "bin": {"sitemend": "sitemend.cjs"},
        "engines": {"node": ">=18"},
        "archives": {platform(archive): {"url": archive.url, "sha256": archive.sha256} for archive in archives},
    }
    files = {"package.json": json.dumps(manifest, indent=2).encode()}
    files |= {Path(name).name: (ROOT / name).read_bytes() for name in ("deploy/npm/sitemend.cjs", "README.md", "LICENSE")}
    path = folder / f"sitemend-{archives[0].version}.tgz"
    with tarfile.open(path, "w:gz") as package:
        for name, content in files.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(content)
            package.addfile(entry, io.BytesIO(content))
    return path


def formula(archives: list[Archive], folder: Path) -> Path:
    downloads = "".join(
        f"  if OS.{'mac' if archive.is_mac else 'linux'}? && Hardware::CPU.{'arm' if archive.is_arm else 'intel'}?\n"
        f'    url "{archive.url}"\n    sha256 "{archive.sha256}"\n  end\n'
        for archive in archives
    )
    path = folder / "sitemend.rb"
    path.write_text(f"""class Sitemend < Formula
  desc "{SUMMARY}"
  homepage "{archives[0].url.partition("/releases/")[0]}"
  version "{archives[0].version}"
  license "Apache-2.0"

{downloads}
  def install
    bin.install "sitemend"
    man1.install Dir["man/*.1"]
    generate_completions_from_executable(bin/"sitemend", "completions")
  end

  test do
    assert_match version.to_s, shell_output("#{{bin}}/sitemend --version")
  end
end
""")
    return path


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    release = Path(sys.argv[1])
    built = archives_in(release, sys.argv[2].rstrip("/"))
    if len({archive.version for archive in built}) != 1:
        sys.exit(f"{release} must hold the archives of one version")
    print(npm_package(built, release), formula(built, release), sep="\n")
