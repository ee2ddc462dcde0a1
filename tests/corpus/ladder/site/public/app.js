const $ = (selector) => document.querySelector(selector);

function say(text) {
  $("#status").textContent = text;
}

function fillList(list, lines) {
  list.replaceChildren();
  for (const line of lines) {
    const item = document.createElement("li");
    item.textContent = line;
    list.append(item);
  }
}

async function api(path, body) {
  const options = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(path, options);
  const result = await response.json();
  if (!response.ok) throw new Error(result.error);
  return result;
}

async function refresh() {
  const rows = await api("/api/standings");
  fillList($("#standings"), rows.map((row) => `${row.name}: ${row.wins} won`));
  for (const select of document.querySelectorAll("select")) {
    select.replaceChildren(new Option("Choose", ""), ...rows.map((row) => new Option(row.name)));
  }
}

async function showHistory() {
  const matches = await api("/api/matches");
  fillList($("#history"), matches.map((match) => `${match.winner} beat ${match.loser} 11-${match.points}`));
}

async function recordMatch(event) {
  event.preventDefault();
  const { winner, loser, points } = Object.fromEntries(new FormData(event.target));
  try {
    await api("/api/matches", { winner, loser, points: Number(points) });
    await refresh();
    say("Result recorded");
  } catch (error) {
    say(error.message);
  }
}

async function join(event) {
  event.preventDefault();
  const { name, email } = Object.fromEntries(new FormData(event.target));
  try {
    await api("/api/players", { name, email });
    await refresh();
    say(`Welcome, ${name}`);
  } catch (error) {
    say(error.message);
  }
}

refresh();
$("#show-history").addEventListener("click", showHistory);
$("#match-form").addEventListener("submit", recordMatch);
$("#join-form").addEventListener("submit", join);
