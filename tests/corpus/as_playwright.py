"""Rewrites a laid-out site's YAML journeys as a Playwright Test suite, and makes that its only acceptance."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

CONFIG = """import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "e2e",
  workers: 1,
  expect: { timeout: 3000 },
  use: { baseURL: "http://localhost:3000", actionTimeout: 3000 },
  webServer: { command: "false", url: "http://localhost:3000" },
});
"""
SUITE = '\n[[acceptance.suites]]\ncommand = ["playwright", "test"]\n'


def text(value: str) -> str:
    return json.dumps(value).replace("${unique}", '" + unique + "')


def locator(target: Any, is_field: bool = False) -> str:
    given = {"name": target} if isinstance(target, str) else target
    scope = locator(given["within"]).removesuffix(".first()") if "within" in given else "page"
    match given:
        case {"role": role, "name": name}:
            found = f"{scope}.getByRole({text(role)}, {{ name: {text(name)} }})"
        case {"role": role}:
            found = f"{scope}.getByRole({text(role)})"
        case {"css": selector}:
            found = f"{scope}.locator({text(selector)})"
        case {"label": name}:
            found = f"{scope}.getByLabel({text(name)})"
        case {"name": name} if is_field:
            found = f"{scope}.getByLabel({text(name)})"
        case {"name": name}:
            link, button = (f'{scope}.getByRole("{role}", {{ name: {text(name)}, exact: true }})' for role in ("link", "button"))
            found = f"{link}.or({button})"
        case {"text": words}:
            found = f"{scope}.getByText({text(words)})"
        case _:
            raise ValueError(f"no Playwright locator for {target}")
    return found + (f".nth({given['nth']})" if "nth" in given else ".first()")


def statement(step: dict[str, Any], folder: Path) -> str:
    match step:
        case {"open": path}:
            return f"await page.goto({text(path)});"
        case {"click": target}:
            return f"await {locator(target)}.click();"
        case {"check": target}:
            return f"await {locator(target, True)}.check();"
        case {"fill": target}:
            return f"await {locator(target, True)}.fill({text(target['value'])});"
        case {"select": target}:
            return f"await {locator(target, True)}.selectOption({text(target['value'])});"
        case {"upload": target}:
            name, content = target["file"], (folder / target["file"]).read_bytes().hex()
            file = f'{{ name: {text(Path(name).name)}, mimeType: "application/octet-stream", buffer: Buffer.from("{content}", "hex") }}'
            return f"await {locator(target, True)}.setInputFiles({file});"
        case {"dialog": "accept"}:
            return 'page.once("dialog", (dialog) => dialog.accept());'
        case {"expect": str(words)}:
            return statement({"expect": {"text": words}}, folder)
        case {"expect": {"text": _, "no_text": absent} as both}:
            present = {key: value for key, value in both.items() if key != "no_text"}
            return " ".join(statement({"expect": part}, folder) for part in (present, {"no_text": absent}))
        case {"expect": {"text": list(several), **rest}}:
            return " ".join(statement({"expect": {"text": words, **rest}}, folder) for words in several)
        case {"expect": {"no_text": list(several), **rest}}:
            return " ".join(statement({"expect": {"no_text": words, **rest}}, folder) for words in several)
        case {"expect": {"url": path}}:
            return f"await expect(page).toHaveURL({text(path)});"
        case {"expect": {"text": words, **rest}} if set(rest) <= {"within"}:
            return f"await expect({locator({'text': words, **rest}).removesuffix('.first()')}.filter({{ visible: true }}).first()).toBeVisible();"
        case {"expect": {"text": words, "css": selector}}:
            return f"await expect({locator({'css': selector})}).toContainText({text(words)});"
        case {"expect": {"no_text": words, **rest}}:
            return f"await expect({locator({'text': words, **rest}).removesuffix('.first()')}.filter({{ visible: true }})).toHaveCount(0);"
        case {"expect": {"count": count, **rest}}:
            return f"await expect({locator(rest).removesuffix('.first()')}).toHaveCount({count});"
        case _:
            raise ValueError(f"no Playwright statement for {step}")


def documents(file: Path) -> list[Any]:
    return [document for document in yaml.load_all(file.read_text(), yaml.CBaseLoader) if document]


def statements(document: Any, folder: Path) -> Iterator[str]:
    for step in document if isinstance(document, list) else document["steps"]:
        if "include" in step:
            file = folder / step["include"]
            yield from statements(documents(file)[0], file.parent)
        else:
            yield statement(step, folder)


def rewrite(site: Path) -> None:
    lines = ['import { expect, test } from "@playwright/test";', "", "const unique = `u${Date.now().toString(36)}`;"]
    for file in sorted((site / "acceptance").rglob("*.y*ml")):
        for journey in (own for own in documents(file) if isinstance(own, dict) and "name" in own):
            body = [f"  {line}" for line in statements(journey, file.parent)]
            # Playwright must listen for a dialog before the click that opens it.
            for at in [at for at, line in enumerate(body) if 'page.once("dialog"' in line]:
                body[at - 1], body[at] = body[at], body[at - 1]
            lines += ["", f"test({text(journey['name'])}, async ({{ page }}) => {{", *body, "});"]
    shutil.rmtree(site / "acceptance")
    (site / "e2e").mkdir()
    (site / "e2e" / "site.spec.ts").write_text("\n".join(lines) + "\n")
    (site / "playwright.config.ts").write_text(CONFIG)
    settings = site / "sitemend.toml"
    settings.write_text(re.sub(r"(?m)^journeys = .*\n", "", settings.read_text()) + SUITE)
