const form = document.querySelector("#booking");
const result = document.querySelector("#result");
const token = document.querySelector('meta[name="csrf-token"]').content;

async function book(fields) {
  const response = await fetch("/api/bookings", {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      "X-CSRF-Token": token,
    },
    body: JSON.stringify(fields),
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    const booking = await book(Object.fromEntries(new FormData(form)));
    result.textContent = `Your table is booked, ${booking.name}. Reference: ${booking.reference}.`;
    form.reset();
  } catch (error) {
    result.textContent = `We could not book that. ${error.message}`;
  }
});
