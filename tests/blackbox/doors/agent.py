"""What a coding agent does over MCP, on the contact sample with a dead link. Usage: agent.py BINARY SITE HOME"""

import asyncio
import os
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

BINARY, SITE, HOME = sys.argv[1:]
SERVER = StdioServerParameters(
    command=BINARY,
    args=["mcp", SITE, "--home", HOME, "--sandbox", "local", "--jobs", "1"],
    env={"PATH": os.environ["PATH"]},
)
JOURNEYS = "acceptance/journeys.yaml"
FIX = {"edits": [{"file": "templates/layout.html", "find": '"/prices"', "replace": '"/pricing"'}]}


async def answer(client, tool, arguments, **options):
    result = await client.call_tool(tool, arguments, **options)
    while not result.is_error and result.structured_content.get("state") == "running":
        result = await client.call_tool("result", {"run": result.structured_content["run"]}, **options)
    assert not result.is_error, result
    assert len(result.content[0].text) < 3000, result.content
    return result.structured_content


async def refusal(client, tool, arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result
    return result.content[0].text


async def work(client):
    told = []

    async def listen(progress, total, message):
        told.append((progress, message))

    tested = await answer(client, "test", {}, progress_callback=listen)
    (failure,) = tested["failures"]
    assert tested["outcome"] == "failed" and "requests: GET /prices → 404" in failure["evidence"], tested
    assert Path(failure["screenshot"]).exists() and Path(tested["report"]).exists()
    assert len(told) >= 3 and told == sorted(told) and any("compares the plans" in text for _, text in told), told

    scanned = await answer(client, "scan", {})
    assert [(found["kind"], found["target"]) for found in scanned["findings"]] == [("dead_link", "/prices")], scanned

    repaired = await answer(client, "repair", {})
    assert repaired["outcome"] == "verified" and '+    <a href="/pricing">' in repaired["diff"], repaired
    judged = await answer(client, "verify", {"patch": repaired["diff"]})
    assert (judged["outcome"], judged["passed_before"], judged["passed_after"]) == ("verified", "0/1", "1/1"), judged
    recalled = await answer(client, "memory_search", {"query": "prices"})
    assert recalled["results"][0]["verdict"] == "verified", recalled


async def overreach(client):
    tools = (await client.list_tools()).tools
    assert [tool.name for tool in tools] == ["test", "scan", "verify", "repair", "memory_search", "result"]
    assert "no run" in await refusal(client, "result", {"run": "last"})
    assert "trusted" in await refusal(client, "verify", {"patch": FIX, "trusted": True})
    assert "sandbox" in await refusal(client, "test", {"sandbox": "local"})
    assert "only on sites in" in await refusal(client, "test", {"site": ".."})
    assert "either" in await refusal(client, "verify", {})
    assert "neither" in await refusal(client, "verify", {"patch": "/etc/hostname"})

    # The agent's own editor can still reach the journeys, and every answer then says so.
    journeys = Path(SITE, JOURNEYS)
    original = journeys.read_text()
    journeys.write_text(original.replace("Plans and prices", "Not found"))
    judged = await answer(client, "verify", {"patch": {"edits": [{"file": JOURNEYS, "find": "Not", "replace": "x"}]}})
    journeys.write_text(original)
    assert judged["outcome"] == "rejected" and any("journeys" in text for text in judged["warnings"]), judged


async def cancel(client):
    started = asyncio.Event()

    async def listen(progress, total, message):
        if message.startswith("running"):
            started.set()

    call = asyncio.create_task(client.call_tool("verify", {"patch": FIX}, progress_callback=listen))
    await started.wait()
    call.cancel()
    await asyncio.gather(call, return_exceptions=True)


async def poll(client):
    """This server waits for nothing, as if every run were long."""
    started = (await client.call_tool("test", {})).structured_content
    assert started["state"] == "running" and "outcome" not in started, started
    while (latest := (await client.call_tool("result", {"run": started["run"]})).structured_content).get("progress"):
        await asyncio.sleep(0.1)
    assert (latest["state"], latest["run"], latest["outcome"]) == ("finished", started["run"], "failed"), latest
    assert await answer(client, "result", {"run": started["run"]}) == latest


async def main():
    async def on_message(message):
        if isinstance(message, Exception):
            stray.append(message)

    stray = []
    async with Client(SERVER, message_handler=on_message) as client:
        await cancel(client)
        await work(client)
    async with Client(SERVER, mode="legacy", message_handler=on_message) as client:
        await overreach(client)
    async with Client(SERVER.model_copy(update={"args": [*SERVER.args, "--wait", "0"]})) as client:
        await poll(client)
    assert not stray, stray
    print("done")


asyncio.run(asyncio.wait_for(main(), 280))
