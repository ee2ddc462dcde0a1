// @ts-check
// Runs in the page's own world, before its scripts, to learn what work they have scheduled. A page that lies here
// changes only how long the runner waits, never what it sees.

/** @param {string} channel The name of the event that asks. @param {boolean} masked */
export function watchTimers(channel, masked) {
  // A timer set by a timer set by a timer is a loop, which will never be done.
  const LOOP_DEPTH = 3;
  const now = performance.now.bind(performance);
  const { apply, construct } = Reflect;
  /** @type {Map<string, number>} When each is due; never, for loops. */
  const scheduled = new Map();
  /** @type {WeakMap<object, object>} */
  const originals = new WeakMap();
  let depth = 0;
  let unknowable = false;

  /** @param {any} owner @param {string} name @param {ProxyHandler<any>} handler */
  const wrap = (owner, name, handler) => {
    const original = owner?.[name];
    if (!original) return;
    owner[name] = new Proxy(original, handler);
    originals.set(owner[name], original);
  };

  for (const [set, clear, family] of [
    ["setTimeout", "clearTimeout", "timer"],
    ["setInterval", "clearInterval", "timer"],
    ["requestAnimationFrame", "cancelAnimationFrame", "frame"],
    ["requestIdleCallback", "cancelIdleCallback", "idle"],
  ]) {
    wrap(window, set, {
      apply(original, self, [callback, ...rest]) {
        const level = set === "setInterval" ? LOOP_DEPTH : depth + 1;
        /** @this {unknown} @param {unknown[]} values */
        function run(...values) {
          if (set !== "setInterval") scheduled.delete(family + id);
          depth = level;
          try {
            return apply(callback, this, values);
          } finally {
            depth = 0;
          }
        }
        const isCode = typeof callback !== "function";
        const id = apply(original, self, [isCode ? callback : run, ...rest]);
        const delay = Number(rest[0]) || 0;
        if (isCode) unknowable = true;
        else scheduled.set(family + id, level < LOOP_DEPTH ? now() + delay : Number.POSITIVE_INFINITY);
        return id;
      },
    });
    wrap(window, clear, {
      apply(original, self, values) {
        scheduled.delete(family + values[0]);
        return apply(original, self, values);
      },
    });
  }

  // Each of these can wake the page later, with no timer or request to show for it.
  /** @type {ProxyHandler<any>} */
  const noteUse = {
    apply(original, self, values) {
      unknowable = true;
      return apply(original, self, values);
    },
    construct(original, values, target) {
      unknowable = true;
      return construct(original, values, target);
    },
  };
  const page = /** @type {any} */ (window);
  for (const name of [
    "WebSocket",
    "WebTransport",
    "EventSource",
    "Worker",
    "SharedWorker",
    "BroadcastChannel",
    "MessageChannel",
    "FileReader",
  ]) {
    wrap(page, name, noteUse);
  }
  for (const [owner, ...names] of [
    [page.IDBFactory?.prototype, "open"],
    [page.Scheduler?.prototype, "postTask"],
    [page.ServiceWorkerContainer?.prototype, "register"],
    [page.SubtleCrypto?.prototype, "deriveBits", "deriveKey", "generateKey", "digest"],
    [page.AbortSignal, "timeout"],
    [page.WebAssembly, "compile", "compileStreaming", "instantiate", "instantiateStreaming"],
  ]) {
    for (const name of names) wrap(owner, name, noteUse);
  }

  if (masked) {
    if (navigator.webdriver) {
      const property = Object.getOwnPropertyDescriptor(Navigator.prototype, "webdriver") ?? {};
      wrap(property, "get", { apply: () => false });
      Object.defineProperty(Navigator.prototype, "webdriver", property);
    }
    wrap(Function.prototype, "toString", {
      apply: (original, self) => apply(original, originals.get(self) ?? self, []),
    });
  }

  addEventListener(channel, () => {
    let soonest = Number.POSITIVE_INFINITY;
    for (const due of scheduled.values()) soonest = Math.min(soonest, due);
    const detail = `${soonest - now()} ${Number(unknowable || scheduled.size > 0)}`;
    dispatchEvent(new CustomEvent(`${channel}-answer`, { detail }));
  });
}
