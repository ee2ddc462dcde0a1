"""Points a pytest suite at the site's copy, and logs its results."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pytest

GATEWAY = os.environ["SITEMEND_GATEWAY"]
WORKER = str(os.getpid())
# With pytest-xdist, a worker's reports reach the main process too.
REPORTS_HERE = "PYTEST_XDIST_WORKER" not in os.environ
reports: dict[str, list[Any]] = {}


def log(**event: object) -> None:
    with Path(os.environ["SITEMEND_SUITE_LOG"]).open("a", encoding="utf-8") as file:
        file.write(json.dumps(event) + "\n")


def uses_playwright(config: Any) -> bool:
    return hasattr(config.option, "browser_channel")


def pytest_configure(config: Any) -> None:
    os.environ["SITEMEND_SUITE_WORKER"] = WORKER
    config.option.maxfail = 0
    # For `requests` and its like. A Selenium client would send its own commands there too.
    if uses_playwright(config):
        os.environ.update(http_proxy=GATEWAY, https_proxy=GATEWAY)


def pytest_collection_modifyitems(items: list[Any]) -> None:
    if only := json.loads(os.environ["SITEMEND_SUITE_ONLY"]):
        items[:] = [item for item in items if any(part.lower() in item.nodeid.lower() for part in only)]


def pytest_collectreport(report: Any) -> None:
    if report.failed:
        log(event="error", message=report.longreprtext)


def from_ini(config: Any) -> object:
    try:
        return config.getini("base_url")
    except ValueError:
        return None


@pytest.hookimpl(tryfirst=True)
def pytest_fixture_setup(fixturedef: Any, request: Any) -> str | None:
    """A configured address on this machine stays, since tests may spell it out, and the proxy leads it to the copy."""
    if fixturedef.argname != "base_url":
        return None
    configured = request.config.getoption("base_url", None) or from_ini(request.config) or GATEWAY
    url = urlsplit(str(configured))
    is_local = url.scheme == "http" and url.hostname in ("localhost", "127.0.0.1") and uses_playwright(request.config)
    address = str(configured) if is_local else GATEWAY + url.path
    fixturedef.cached_result = (address, fixturedef.cache_key(request), None)
    return address


def pytest_runtest_logstart(nodeid: str) -> None:
    log(event="begin", worker=WORKER, test=nodeid)


def pytest_runtest_logreport(report: Any) -> None:
    reports.setdefault(report.nodeid, []).append(report)


def failure(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    # A driver or a browser that cannot start says why only there.
    printed = report.capstderr if report.when == "setup" else ""
    return f"{crash.message}\n{printed}\n{report.longreprtext}" if crash else str(report.longreprtext)


def relative(path: Path) -> str:
    return os.path.relpath(path, os.environ["SITEMEND_SUITE_ROOT"])


def failed_at(root: Path, report: Any) -> tuple[str, int]:
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash and not relative(Path(crash.path)).startswith(".."):
        return relative(Path(crash.path)), crash.lineno
    return relative(root / report.location[0]), (report.location[1] or 0) + 1


def pytest_sessionfinish(session: Any) -> None:
    for nodeid, phases in reports.items() if REPORTS_HERE else ():
        failed = [phase for phase in phases if phase.failed]
        if failed or not any(phase.skipped for phase in phases):
            log(
                event="test",
                id=nodeid,
                name=nodeid.replace("::", " › ").removesuffix("[chromium]"),
                file=relative(session.config.rootpath / nodeid.split("::")[0]),
                failure=failure(failed[0]) if failed else None,
                failed_at=failed_at(session.config.rootpath, failed[0]) if failed else None,
                duration_ms=1000 * sum(phase.duration for phase in phases),
            )
