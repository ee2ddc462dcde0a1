const token = document.querySelector("meta[name=csrf-token]").content;
const walk = document.querySelector("main").dataset.walk;

document.querySelector("#vote").addEventListener("click", async () => {
  const reply = await fetch(`/walks/${walk}/votes`, { method: "POST", headers: { "X-CSRF-Token": token } });
  if (!reply.ok) return;
  document.querySelector("#votes").textContent = (await reply.json()).votes;
  document.querySelector("#status").textContent = "Thanks for voting";
});

const form = document.querySelector("#comment");
const button = form.querySelector("button");
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  button.disabled = true;
  const reply = await fetch(`/walks/${walk}/comments`, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-CSRF-Token": token },
    body: JSON.stringify({ text: form.elements.text.value }),
  });
  const answer = await reply.json();
  if (reply.ok) {
    document.querySelector("#comments").appendChild(document.createElement("li")).textContent = answer.text;
    form.reset();
  }
  document.querySelector("#status").textContent = answer.error ?? "Comment posted";
  button.disabled = false;
});
