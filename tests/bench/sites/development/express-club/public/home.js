function showKit() {
  document.querySelector("#kit").hidden = false;
}

document.querySelector("#show-kit")?.addEventListener("click", showKit);
