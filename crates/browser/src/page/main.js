// @ts-check
// What the runner can ask of a document. It runs in an isolated world, whose built-ins the page cannot replace.
import { activityOf, runningAnimations, scheduledWork } from "./activity.js";
import { aim, arm, disarm, isStill, postGuard } from "./aim.js";
import { blockedControls, coverOver } from "./covered.js";
import { announce, beginFill, checkedOf, choose, fieldFor, takeFocus, unfit, valuesOf } from "./fields.js";
import { locate, locateAll } from "./locate.js";
import { listPieces, maskPieces, secretFields, unmask } from "./mask.js";
import { controlAround, describe, evidenceOf, isField, isLinkOrButton, linkAround } from "./names.js";
import { survey } from "./survey.js";
import { elementsIn, forget, lineOf, listen, matches, SCRIPTED, styleOf, tidy } from "./tree.js";
import { isRendered, surfaceOf, textAround, textOf, whyHidden } from "./visible.js";

/** @typedef {import("./locate.js").Query} Query @typedef {import("./locate.js").Miss} Miss */

/** @param {Miss} miss @param {Element} [culprit] */
function refuse(miss, culprit = miss.culprit) {
  return { miss: { ...miss, culprit: culprit && evidenceOf(controlAround(culprit)) } };
}

/** @param {Element} element */
function isFrame(element) {
  return matches(element, "iframe, frame");
}

/** @param {Element} field */
function stateOf(field) {
  return {
    words: describe(field),
    values: valuesOf(field),
    labels: field instanceof HTMLSelectElement ? [...field.selectedOptions].map((option) => option.label) : [],
    checked: checkedOf(field),
    connected: field.isConnected,
  };
}

/** @param {string} channel See timers.js. */
export function install(channel) {
  /** The element of the step under way. @type {Element} */
  let target;
  /** @type {Element[]} */
  const frames = [];
  /** Fields that stopped their form since the last action. @type {Set<HTMLInputElement>} */
  const invalid = new Set();
  listen("invalid", (event) => invalid.add(/** @type {HTMLInputElement} */ (event.target)), true);
  listen("submit", () => invalid.clear(), true);
  postGuard();

  /** @param {Element} frame */
  const hold = (frame) => (frames.includes(frame) ? frames.indexOf(frame) : frames.push(frame) - 1);

  /** @param {Element} surface */
  const isMoving = (surface) => {
    const animations = runningAnimations([document, /** @type {ShadowRoot} */ (surface.getRootNode())]);
    // Two looks take time, so they are spared where nothing could move it.
    const mayMove =
      animations.length ||
      scheduledWork(channel).pending ||
      lineOf(surface).some((at) => styleOf(at).scrollBehavior === "smooth");
    return mayMove && (!isStill(surface) || animations.some((animation) => animation.pending));
  };

  const calls = {
    /** Finds the one element, and checks that a person could use it now. @param {Query} query @param {string} use */
    prepare(query, use) {
      const found = locate(query);
      if (!(found instanceof Element)) return refuse(found);
      const byMouse = /click|hover|check/.test(use);
      target = /click|hover|press/.test(use) ? found : fieldFor(found);
      const control = controlAround(target);
      const surface =
        query.by === "text" && target === found ? found : (surfaceOf(target) ?? (target === found ? found : null));
      /** @param {string} problem */
      const because = (problem) => refuse({ saw: `${describe(control)} ${problem}` }, target);
      if (!surface) return because(`is there but hidden (${whyHidden(target)})`);
      if (unfit(target, use)) return because(unfit(target, use));
      const element = evidenceOf(linkAround(control) ?? control);
      if (use.endsWith("check") && checkedOf(target) === (use === "check")) return { element, point: null };
      const disabled =
        matches(control, ":disabled") || lineOf(control).some((at) => matches(at, "[aria-disabled=true]"));
      if (disabled && use !== "hover") return because("is disabled");
      const point = aim(target, surface);
      if ("saw" in point) {
        // The last field's suggestions or calendar may be what covers it, and they close when the focus moves on.
        if (!byMouse && document.activeElement && isField(document.activeElement)) takeFocus(target);
        return refuse(point, target);
      }
      if (byMouse && isMoving(surface)) return because("keeps moving");
      if (use === "press" && !takeFocus(control)) return because("cannot take the focus");
      if (byMouse && use !== "hover") arm(target);
      if (/click|press/.test(use)) invalid.clear();
      return { element, point };
    },
    /** Where a point of a frame lies in this document. @param {number} index @param {import("./aim.js").Point} inner */
    lift(index, inner) {
      const frame = frames[index];
      const point = aim(frame, frame, () => {
        const [box, style] = [frame.getBoundingClientRect(), styleOf(frame)];
        const scale = box.width / /** @type {HTMLElement} */ (frame).offsetWidth;
        const x = box.left + (frame.clientLeft + Number.parseFloat(style.paddingLeft) + inner.x) * scale;
        return [{ x, y: box.top + (frame.clientTop + Number.parseFloat(style.paddingTop) + inner.y) * scale }];
      });
      return "saw" in point ? refuse(point) : point;
    },
    disarm,
    /** @param {string} value @param {boolean} isSecret */
    beginFill(value, isSecret) {
      if (isSecret) secretFields.add(target);
      else secretFields.delete(target);
      const begun = beginFill(target, value);
      return "saw" in begun ? refuse(begun, target) : begun.type;
    },
    /** @param {string[]} options */
    choose(options) {
      const miss = choose(/** @type {HTMLSelectElement} */ (target), options);
      return miss ? refuse(miss, target) : valuesOf(target);
    },
    announce: () => announce(target),
    held: () => target && stateOf(target),
    focused() {
      invalid.clear();
      return document.activeElement === document.body
        ? null
        : document.activeElement && evidenceOf(document.activeElement);
    },
    /** @param {Query} query */
    inspect(query) {
      const found = locate(query);
      return found instanceof Element ? stateOf(fieldFor(found)) : refuse(found);
    },
    /** @param {Query} query */
    reading(query) {
      const found = locate(query);
      return found instanceof Element ? tidy(textOf(found)) : refuse(found);
    },
    /** @param {Query} query */
    list(query) {
      const found = locateAll(query);
      return Array.isArray(found) ? { count: found.length, first: found.slice(0, 10).map(describe) } : refuse(found);
    },
    /** @param {Query} query */
    frame(query) {
      const found = locate(query);
      if (!(found instanceof Element)) return refuse(found);
      return isFrame(found) ? hold(found) : refuse({ saw: `${describe(found)} is not an iframe` });
    },
    frames: () =>
      elementsIn(null)
        .filter((element) => isFrame(element) && !whyHidden(element))
        .map(hold),
    text() {
      const lines = document.documentElement ? textOf(document.documentElement).split("\n") : [];
      return { text: lines.map(tidy).filter(Boolean).join("\n"), frames: calls.frames() };
    },
    // What stands on every page says nothing about this one.
    navigationLines() {
      const parts = [...document.querySelectorAll("nav, body > header, body > footer, aside, [role=navigation]")];
      return parts.flatMap((part) => textOf(part).split("\n")).map(tidy);
    },
    /** @param {string} wanted */
    textAround: (wanted) => [textAround(wanted), coverOver(wanted)],
    controls() {
      // Whether a control that is fading or sliding in shows yet depends on the moment of asking.
      const moving = new Set(runningAnimations([document]).map((at) => /** @type {KeyframeEffect} */ (at.effect).target));
      const isOnItsWay = (/** @type {Element} */ at) => isRendered(at) && lineOf(at).some((own) => moving.has(own));
      return elementsIn(null)
        .filter((at) => (isLinkOrButton(at) || isField(at) || matches(at, "a")) && (surfaceOf(at) || isOnItsWay(at)))
        .map(evidenceOf);
    },
    blocked: blockedControls,
    storage() {
      try {
        const entries = [localStorage, sessionStorage].flatMap((area) => Object.entries(area));
        return entries.slice(0, 100).map(([key, value]) => [key, value.slice(0, 100_000)]);
      } catch {
        // A sandboxed page, or the browser's own error page, has none.
        return [];
      }
    },
    pieces: listPieces,
    /** @param {number[]} chosen */
    mask: (chosen) => maskPieces(chosen, invalid),
    unmask,
    survey: () => ({ ...survey(), was_stopped: invalid.size > 0 }),
    heading: () => ({ url: location.href, title: document.title }),
    source: () => document.documentElement?.outerHTML ?? "",
    invalid: () =>
      [...invalid]
        .filter((field) => field.validationMessage)
        .map((field) => {
          const is_hidden = !surfaceOf(field);
          const flags = /** @type {(keyof ValidityState)[]} */ (Object.keys(ValidityState.prototype));
          const words = `${describe(field)}${is_hidden ? ", which is hidden," : ""} is invalid ("${field.validationMessage}")`;
          return { element: evidenceOf(field), validity: flags.filter((flag) => field.validity[flag]), is_hidden, words };
        }),
    activity: () => activityOf(channel),
    timer: () => scheduledWork(channel).due,
    /** Lets the tasks that an action queued run, such as a form's submission. */
    yield: () => (SCRIPTED ? new Promise((resolve) => setTimeout(resolve, 0, null)) : null),
  };

  return {
    /** @param {keyof typeof calls} name @param {unknown[]} values */
    async call(name, values) {
      forget();
      // A dialog may have come between a picture and its `unmask`.
      if (name !== "pieces") unmask();
      const answer = await Reflect.apply(calls[name], null, values);
      // Half of a surrogate pair is not valid in JSON that other programs read.
      return JSON.stringify(answer ?? null, (_, value) =>
        typeof value === "string" ? value.replace(/\p{Cs}/gu, "\ufffd") : value,
      );
    },
    target: () => target,
    /** @param {number} index */
    frame: (index) => frames[index],
  };
}
