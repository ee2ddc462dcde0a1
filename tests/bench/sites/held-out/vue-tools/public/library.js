new Vue({
  el: "#library",
  data: { tools: [], name: "", message: "" },
  async created() {
    this.tools = await (await fetch("/api/tools")).json();
  },
  methods: {
    /** @param {string} url @param {object} body @param {string} thanks */
    async send(url, body, thanks) {
      const headers = { "Content-Type": "application/json" };
      const reply = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
      if (reply.ok) this.tools = await reply.json();
      this.message = reply.ok ? thanks : "That did not work";
    },
    /** @param {number} index */
    borrow(index) {
      this.send(`/api/tools/${index}/loans`, {}, "Enjoy it");
    },
    offer() {
      this.send("/api/tools", { name: this.name }, "Thank you for sharing");
    },
  },
});
