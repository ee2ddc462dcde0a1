"""The steps of action.yml. Inputs arrive as variables, so that none is ever read by a shell.

Usage: run.py source | build | accepted | judge | publish
"""

import hashlib
import io
import json
import os
import platform
import re
import secrets
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
import urllib.request
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn

import acceptances

SOURCE = Path(__file__).resolve().parents[2]
TEMP = Path(os.environ.get("RUNNER_TEMP", tempfile.gettempdir()))
BUILT = TEMP / "sitemend-bin" / "sitemend"
REPORTS = {"--html": "report.html", "--junit": "junit.xml", "--markdown": "summary.md", "--annotations": "annotations"}
BAD_INPUT = 2


def given(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper()}", "").strip()


def event() -> Any:
    path = os.environ.get("GITHUB_EVENT_PATH")
    return json.loads(Path(path).read_text(encoding="utf-8")) if path else {}


def append(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(text)


def output(**values: object) -> None:
    append("GITHUB_OUTPUT", "".join(f"{name}={' '.join(str(value).splitlines())}\n" for name, value in values.items()))


def annotate(level: str, message: str) -> None:
    encoded = message.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::{level} title=sitemend::{encoded}", flush=True)


def fail(message: str, code: int = BAD_INPUT) -> NoReturn:
    annotate("error", message)
    output(outcome="error")
    sys.exit(code)


def sitemend(*arguments: str) -> tuple[int, Any]:
    """Its progress quotes the site, so the runner is told to obey nothing in it."""
    home = os.environ.get("SITEMEND_HOME") or str(TEMP / "sitemend-home")
    resume = secrets.token_hex(16)
    print(f"::stop-commands::{resume}", flush=True)
    try:
        command = [given("binary") or str(BUILT), "--json", *arguments]
        variables = {**os.environ, "SITEMEND_HOME": home}
        # On the same stream as the two markers, or the runner could read it after the second.
        ran = subprocess.run(command, env=variables, stdout=subprocess.PIPE, stderr=sys.stdout, check=False)
        return ran.returncode, json.loads(ran.stdout)
    except (OSError, ValueError) as cause:
        return 3, {"error": {"message": f"sitemend gave no result: {cause}"}}
    finally:
        print(f"::{resume}::", flush=True)


def revision(site: str) -> str | None:
    """What the event changed, or None if that is nothing in the site."""
    happened = event()
    if pull := happened.get("pull_request"):
        ends = f"{pull['base']['sha']}...{pull['head']['sha']}"
    elif group := happened.get("merge_group"):
        ends = f"{group['base_sha']}..{group['head_sha']}"
    elif happened.get("before", "").strip("0"):
        ends = f"{happened['before']}..{happened['after']}"
    else:
        fail("this event has no change to verify; set the `rev` input, or use `command: test`")
    diff = ["git", "-C", site, "diff", "--quiet", "--no-ext-diff", "--no-textconv", ends, "--", "."]
    compared = subprocess.run(diff, capture_output=True, text=True, check=False)
    if compared.returncode > 1:
        fail(f"git cannot compare {ends}; check out with `fetch-depth: 0`. {compared.stderr.strip()}")
    return ends if compared.returncode else None


def is_privileged_run_for_a_fork() -> bool:
    """Unlike `pull_request`, these events keep the repository's secrets when the code is a stranger's."""
    happened = event()
    heads = {
        "pull_request_target": happened.get("pull_request", {}).get("head", {}).get("repo"),
        "workflow_run": happened.get("workflow_run", {}).get("head_repository"),
    }
    name = os.environ.get("GITHUB_EVENT_NAME", "")
    # A fork that was deleted has no repository.
    return name in heads and (heads[name] or {}).get("full_name") != os.environ.get("GITHUB_REPOSITORY")


def way_to_secrets(flags: list[str]) -> str | None:
    """What would hand the job's secrets to the site's code, or to a program that reads its text."""
    ways = [name for name, value in os.environ.items() if value and name.startswith("SITEMEND_SECRET_")]
    words = [word for flag in flags for word in flag.split("=", 1)]
    ways += [word for word in words if word in ("--env-file", "--proposer-command")]
    ways += [name for name in ["SITEMEND_PROPOSER_COMMAND"] if os.environ.get(name)]
    sandboxes = [os.environ.get("SITEMEND_SANDBOX", ""), *(b for a, b in pairwise(words) if a == "--sandbox")]
    ways += ["the local sandbox"] if sandboxes[-1].lower() == "local" else []
    return ways[0] if ways else None


def accepted() -> int:
    """Never fails the job: without GitHub's answer, nothing is accepted."""
    try:
        ids = acceptances.accepted(event()["pull_request"]["number"])
    except (OSError, ValueError) as cause:
        annotate("warning", f"nothing is accepted, as the comments cannot be read ({cause}); give the job `pull-requests: read`")
        return 0
    for difference, login in ids.items():
        annotate("notice", f"{login} accepted {difference}")
    output(ids=" ".join(ids))
    return 0


def judge() -> int:
    command, site = given("command"), given("site") or "."
    if command not in ("verify", "test", "scan", "repair"):
        fail(f"`command` is verify, test, scan or repair, not `{command}`")
    if given("publish") not in ("none", "pull-request", "comment"):
        fail(f"`publish` is none, pull-request or comment, not `{given('publish')}`")
    if given("trusted").lower() not in ("true", "false", ""):
        fail(f"`trusted` is true or false, not `{given('trusted')}`")
    try:
        flags = shlex.split(given("arguments"))
    except ValueError as cause:
        fail(f"`arguments` cannot be read: {cause}")
    if is_privileged_run_for_a_fork() and (way := way_to_secrets(flags)):
        fail(f"with {way}, a fork's code could read this job's secrets; use the `pull_request` event, or do without it")
    if command == "verify":
        rev = given("rev") or revision(site)
        if rev is None:
            append("GITHUB_STEP_SUMMARY", "Nothing in the site has changed, so sitemend had nothing to judge.\n")
            output(outcome="unchanged")
            return 0
        flags += [f"--rev={rev}", *(["--trusted"] if given("trusted").lower() == "true" else [])]
        flags += [f"--accept={difference}" for difference in os.environ.get("ACCEPTED", "").split()]

    reports = Path(tempfile.mkdtemp(prefix="sitemend-", dir=TEMP))
    flags += [f"{flag}={reports / name}" for flag, name in REPORTS.items()]
    code, result = sitemend(command, *flags, "--", site)
    if "error" in result:
        fail(result["error"]["message"], code)
    (reports / "result.json").write_text(json.dumps(result, indent=2), encoding="utf-8")
    if command == "repair" and result["outcome"] in ("verified", "needs_review"):
        sitemend("pr", result["run"], "--out", str(reports))
    output(outcome=result["outcome"], run=result["run"], reports=reports)
    append("GITHUB_STEP_SUMMARY", (reports / "summary.md").read_text(encoding="utf-8"))
    print((reports / "annotations").read_text(encoding="utf-8"), end="")
    (reports / "annotations").unlink()
    return code


def publish() -> int:
    """Never fails the job: the verdict does not depend on GitHub."""
    pull = event().get("pull_request")
    if given("publish") == "comment" and not pull:
        annotate("warning", "`publish: comment` needs a pull request's event")
        return 0
    if given("publish") == "comment":
        flags = [f"--comment={pull['number']}"]
    else:
        flags = ["--open", *([f"--base={pull['head']['ref']}"] if pull else [])]
    _, result = sitemend("pr", os.environ["RUN"], *flags)
    for warning in [result["error"]["message"]] if "error" in result else result["warnings"]:
        annotate("warning", warning)
    if published := result.get("pull_request"):
        output(url=published["url"])
        append("GITHUB_STEP_SUMMARY", f"\nThe repair is at <{published['url']}>.\n")
        if published["state"] == "opened" and os.environ.get("IS_JOB_TOKEN") == "true":
            annotate("notice", "Approve the repair's workflows to run, or give `github-token` an app's token.")
    return 0


def source() -> int:
    """The cache's key: a branch's name would not change with its content."""
    digest = hashlib.sha256()
    trees = [path for name in ("crates", "sites", "acceptance") for path in (SOURCE / name).rglob("*")]
    for path in sorted([SOURCE / "Cargo.toml", SOURCE / "Cargo.lock", *trees]):
        if path.is_file():
            digest.update(bytes(path.relative_to(SOURCE)) + b"\0" + path.read_bytes())
    output(key=digest.hexdigest())
    return 0


def download() -> bool:
    """Whether the action's own ref is a release with an archive for this machine."""
    repository, tag = os.environ.get("ACTION_REPOSITORY", ""), os.environ.get("ACTION_REF", "")
    if not repository or not re.fullmatch(r"v\d+\.\d+\.\d+", tag):
        return False
    system = "apple-darwin" if sys.platform == "darwin" else "unknown-linux-gnu"
    name = f"sitemend-{tag[1:]}-{platform.machine().replace('arm64', 'aarch64')}-{system}"
    url = f"{os.environ['GITHUB_SERVER_URL']}/{repository}/releases/download/{tag}/{name}.tar.gz"
    try:
        with urllib.request.urlopen(url, timeout=120) as reply, tarfile.open(fileobj=io.BytesIO(reply.read())) as archive:
            program = archive.extractfile(f"{name}/sitemend")
            BUILT.write_bytes(program.read() if program else b"")
        BUILT.chmod(0o755)
        subprocess.run([BUILT, "--version"], check=True)
    except (OSError, KeyError, tarfile.TarError, subprocess.CalledProcessError) as cause:
        annotate("notice", f"building from source, as the release's archive is of no use: {cause}")
        return False
    return True


def build() -> int:
    """The dev profile, since an optimised SurrealDB takes an hour to compile."""
    BUILT.parent.mkdir(exist_ok=True)
    if download():
        return 0
    target = Path(os.environ.get("CARGO_TARGET_DIR", TEMP / "sitemend-target"))
    cargo = ["cargo", "build", "--workspace", "--locked", "--target-dir", str(target)]
    subprocess.run(cargo, cwd=SOURCE, check=True)
    shutil.copy(target / "debug" / "sitemend", BUILT)
    return 0


if __name__ == "__main__":
    steps = {"source": source, "build": build, "accepted": accepted, "judge": judge, "publish": publish}
    sys.exit(steps[sys.argv[1]]() if sys.argv[1:] and sys.argv[1] in steps else __doc__)
