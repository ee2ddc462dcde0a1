"""Installs a site's packages into the cache, and builds its healthy copy there."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path

from corpus import Site

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sitemend" / "sites"
UV = "uv==0.13.8"


def call(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{command[0]} exited {done.returncode}: {(done.stdout + done.stderr)[-2000:]}")
    return done.stdout


def cached(name: str, recipe: object, build: Callable[[Path], object]) -> Path:
    """Builds in place, since a venv cannot be moved. The mark tells a whole folder from an interrupted one."""
    CACHE.mkdir(parents=True, exist_ok=True)
    folder = CACHE / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]}"
    with Path(f"{folder}.mark").open("a+") as mark:
        fcntl.flock(mark, fcntl.LOCK_EX)
        if not (os.fstat(mark.fileno()).st_size and folder.exists()):
            mark.truncate(0)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            mark.write("built\n")
    return folder


def install_pypi(packages: list[str], folder: Path) -> None:
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target"]
    uv = cached("uv", UV, lambda target: call(*pip, target, UV)) / "bin/uv"
    call(sys.executable, "-m", "venv", "--without-pip", folder)
    call(uv, "pip", "install", "--quiet", "--no-deps", "--python", folder / "bin/python3", *packages)


def install_debian(packages: list[str], folder: Path) -> None:
    """Unpacked, not installed: the apps depend on Apache, which nothing here needs."""
    call("apt-get", "download", "-qq", *packages, cwd=folder)
    for archive in sorted(folder.glob("*.deb")):
        call("dpkg", "-x", archive, folder)
        archive.unlink()


def installed(site: Site) -> Path:
    install, packages = (install_pypi, site.pypi.split()) if site.pypi else (install_debian, site.debian.split())
    return cached(f"{site.name}-packages", (packages, sys.version_info[:2]), lambda folder: install(packages, folder))


def environment(site: Site) -> dict[str, str]:
    """Has the site's programs on PATH, and no SITEMEND_ variable that could name a model or a memory server."""
    root = installed(site)
    kept = {name: value for name, value in os.environ.items() if not name.startswith("SITEMEND_")}
    kept |= {name: os.environ[name] for name in ("SITEMEND_BROWSER",) if name in os.environ}
    return kept | {"PATH": os.pathsep.join([str(root / "bin"), str(root / "usr/bin"), os.environ["PATH"]])}


def healthy(site: Site) -> Path:
    root = installed(site)

    def build(folder: Path) -> None:
        if site.own_source.is_dir():
            shutil.copytree(site.own_source, folder, dirs_exist_ok=True)
        for name, text in site.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text.replace("{installed}", str(root)))
        packages = sysconfig.get_path("purelib", "venv", {"base": str(root)})
        variables = environment(site) | {"INSTALLED": str(root), "PACKAGES": packages}
        call("sh", "-ec", site.prepare, cwd=folder, env=variables)
        for compiled in list(folder.rglob("__pycache__")):
            shutil.rmtree(compiled)

    own = [(path.name, path.read_bytes()) for path in sorted(site.own_source.rglob("*")) if path.is_file()]
    return cached(site.name, (root, site.files, site.prepare, own), build)
