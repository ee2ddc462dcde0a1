"""Compiles one program from a copy of the core crate, its mutants and its tests."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from listing import PARTS, Mutant
from suite import module_of, test_files, with_test_table
from switches import branch_extents, with_constants_as_functions, with_switches

UNVIABLE = "unviable"
NOT_RUN = "not run"


def read_sources(core: Path) -> dict[str, bytes]:
    """The mutated modules and all that they use. The rest would only slow the build."""
    source = core / "src"
    sources: dict[str, bytes] = {}
    modules = list(PARTS)
    for module in modules:
        for path in sorted([*source.glob(f"{module}.rs"), *source.glob(f"{module}/**/*.rs")]):
            if path.name != "tests.rs":
                sources[str(path.relative_to(source))] = path.read_bytes()
                modules.extend(sorted(set(re.findall(r"crate::(\w+)", path.read_text())) - set(modules)))
    return sources


def dependency_flags(core: Path) -> list[str]:
    """Has cargo build the crate's dependencies, and tells rustc where they are."""
    manifest = tomllib.loads((core / "Cargo.toml").read_text())
    wanted = {name.replace("-", "_") for name in manifest["dependencies"] | manifest["dev-dependencies"]}
    command = ["cargo", "test", "--locked", "-p", "sitemend-core", "--test=gate", "--no-run", "--message-format=json"]
    output = subprocess.run(command, cwd=core, check=True, stdout=subprocess.PIPE).stdout
    libraries = {}
    for message in map(json.loads, output.splitlines()):
        if message["reason"] == "compiler-artifact" and message["target"]["name"] in wanted:
            libraries[message["target"]["name"]] = Path(message["filenames"][0])
    return [f"-Ldependency={libraries['regex'].parent}", *(f"--extern={n}={path}" for n, path in libraries.items())]


def copy_with(core: Path, mutants: list[Mutant], count: int) -> dict[str, bytes]:
    sources, tests = read_sources(core), test_files(core)
    modules = {path.split("/")[0].removesuffix(".rs") for path in sources}
    files = {path: with_switches(text, [m for m in mutants if m.file == path]) for path, text in sources.items()}
    files["verdict/mod.rs"] = files["verdict/mod.rs"].replace(b"#[cfg(test)]\nmod tests;", b"pub mod tests;")
    files |= {path: with_test_table(path, text) for path, text in tests.items()}
    files["tests/mod.rs"] = "".join(f"pub mod {Path(p).stem};\n" for p in tests if p.startswith("tests/")).encode()
    main = [
        Path(__file__).with_name("worker.rs").read_text(),
        *(f"pub mod {module};" for module in sorted(modules | {"tests"})),
        f"const MUTANTS: usize = {count};",
        f"const TESTS: &[&[(&str, fn())]] = &[{', '.join(f'{module_of(path)}::TESTS' for path in tests)}];",
    ]
    # Other modules have constants of the same names.
    mutated = {path: text for path, text in files.items() if path.startswith((*PARTS, "tests/"))}
    return files | with_constants_as_functions(mutated) | {"main.rs": "\n".join(main).encode()}


def build(core: Path, work: Path, mutants: list[Mutant], left_out: dict[str, str]) -> None:
    """Writes `work/worker`. Each mutant that does not compile is added to `left_out`."""
    copy = work / "copy"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(core / "tests/gate/cases", copy / "tests/cases")
    command = ["rustc", "main.rs", "--edition=2024", "--cap-lints=allow", "--error-format=json", "-o", work / "worker"]
    command += [f"-Cincremental={work / 'incremental'}", *dependency_flags(core)]
    environment = os.environ | {"CARGO_MANIFEST_DIR": str(core), "CARGO_PKG_VERSION": "0.0.0"}
    # rustc stops after the first phase that has errors, so this takes a few rounds.
    while True:
        files = copy_with(core, [mutant for mutant in mutants if mutant.name not in left_out], len(mutants))
        for path, text in files.items():
            (copy / path).parent.mkdir(parents=True, exist_ok=True)
            (copy / path).write_bytes(text)
        result = subprocess.run(command, cwd=copy, env=environment, check=False, capture_output=True, text=True)
        if result.returncode == 0:
            return
        blamed = blame(result.stderr, files)
        if not blamed:
            sys.exit("".join(json.loads(line)["rendered"] for line in result.stderr.splitlines()))
        left_out |= {mutants[number - 1].name: outcome for number, outcome in blamed.items()}


def blame(diagnostics: str, files: dict[str, bytes]) -> dict[int, str]:
    """An error inside a mutant's own text makes it unviable, unless it is about the switch around that text."""
    extents = {path: list(branch_extents(text)) for path, text in files.items()}
    blamed = {}
    for error in map(json.loads, diagnostics.splitlines()):
        is_about_switch = "`if` and `else`" in error["message"] or "temporary value" in error["message"]
        for span in error["spans"]:
            if error["level"] == "error" and (span["is_primary"] or is_about_switch):
                for number, extent in extents.get(span["file_name"], []):
                    if span["byte_start"] in extent:
                        blamed[number] = NOT_RUN if is_about_switch else UNVIABLE
    return blamed
