"""Packs a built binary into a wheel, so that pip and uvx install it with no compiler. Prints the wheel's path.

Usage: wheel.py BINARY FOLDER
"""

import base64
import hashlib
import platform
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def platform_tag() -> str:
    """A binary needs the C library that it was built with, or a later one."""
    if sys.platform == "darwin":
        return f"macosx_11_0_{platform.machine()}"
    library, version = platform.libc_ver()
    system = f"manylinux_{version.replace('.', '_')}" if library == "glibc" else "linux"
    return f"{system}_{platform.machine()}"


def pack(binary: Path, folder: Path) -> Path:
    version = subprocess.run([binary, "--version"], capture_output=True, text=True, check=True).stdout.split()[1]
    name, tag = f"sitemend-{version}", f"py3-none-{platform_tag()}"
    metadata = (
        f"Metadata-Version: 2.4\nName: sitemend\nVersion: {version}\nLicense-Expression: Apache-2.0\n"
        "License-File: LICENSE\nSummary: Repairs broken forms and links on web apps, and proves the repair\n"
        "Description-Content-Type: text/markdown\n\n"
    )
    files = {
        f"{name}.data/scripts/sitemend": binary.read_bytes(),
        f"{name}.dist-info/licenses/LICENSE": (ROOT / "LICENSE").read_bytes(),
        f"{name}.dist-info/METADATA": metadata.encode() + (ROOT / "README.md").read_bytes(),
        f"{name}.dist-info/WHEEL": f"Wheel-Version: 1.0\nGenerator: sitemend\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
    }
    record = "".join(f"{path},sha256={digest(content)},{len(content)}\n" for path, content in files.items())
    files[f"{name}.dist-info/RECORD"] = f"{record}{name}.dist-info/RECORD,,\n".encode()

    folder.mkdir(parents=True, exist_ok=True)
    wheel = folder / f"{name}-{tag}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (0o100755 if "/scripts/" in path else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return wheel


def digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(pack(Path(sys.argv[1]).resolve(), Path(sys.argv[2])))
