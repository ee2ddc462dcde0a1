"""Reads the differences that people with write access have accepted in a pull request's comments."""

import json
import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import count
from typing import Any
from urllib.parse import quote
from urllib.request import Request, urlopen

PAGE_SIZE = 100
TIMEOUT_SECONDS = 30
# A quoted or fenced command is being talked about, not given.
NOT_SAID = re.compile(r"^(```|~~~).*?(^\1|\Z)|<!--.*?-->", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^ {0,3}/sitemend +accept((?:[ ,]+[0-9a-f]{10})+)[ \r]*$", re.MULTILINE | re.IGNORECASE)


def get(path: str) -> Any:
    api = os.environ.get("GITHUB_API_URL", "https://api.github.com")
    request = Request(f"{api}/repos/{os.environ['GITHUB_REPOSITORY']}/{path}")
    request.add_header("X-GitHub-Api-Version", "2022-11-28")
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['GITHUB_TOKEN']}")
    with urlopen(request, timeout=TIMEOUT_SECONDS) as response:
        return json.load(response)


def comments(pull: int) -> Iterator[Any]:
    for page in count(1):
        found = get(f"issues/{pull}/comments?per_page={PAGE_SIZE}&page={page}")
        yield from found
        if len(found) < PAGE_SIZE:
            return


@cache
def may_write(login: str) -> bool:
    return get(f"collaborators/{quote(login, safe='')}/permission")["permission"] in ("admin", "write")


def accepted(pull: int) -> dict[str, str]:
    """Each id, with who accepted it. A bot may be the patch's author, so only people count."""
    ids: dict[str, str] = {}
    for comment in comments(pull):
        named = " ".join(COMMAND.findall(NOT_SAID.sub("", comment["body"] or ""))).replace(",", " ").lower().split()
        user = comment["user"] or {}
        if named and user.get("type") == "User" and not comment.get("performed_via_github_app") and may_write(user["login"]):
            ids |= dict.fromkeys(named, user["login"])
    return ids
