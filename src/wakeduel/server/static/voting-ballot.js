// The voter's choice: made on purpose, and only once every side has been on the screen.

import { byId, element, setText } from "./shared.js";
import { LETTERS, cards, showVerdicts } from "./voting-sides.js";

const PAIR_KEYS = { arrowleft: "left", a: "left", arrowright: "right", b: "right", t: "tie", s: "skip" };
// So much of a side's content must have been in view, or all of it.
const GLIMPSE_PIXELS = 64;

for (const place of ["best", "worst"]) byId(place).append(...LETTERS.map((_, at) => pickButton(place, at)));
const buttons = [...document.querySelectorAll(".choices button")];
const unseen = new Set();
// How far into each side the voter has read, where one lies above the other.
let places = [];
let size = 2;
let asksWorst = false;
// The positions of the `best` and the `worst`, as chosen so far.
let picked = {};
let settle = null;

function pickButton(place, at) {
  const button = element("button", element("span", LETTERS[at], element("span", ` is ${place}`)));
  button.className = "acts";
  button.ariaLabel = `${LETTERS[at]} is ${place}`;
  Object.assign(button.dataset, { place, at });
  return button;
}

export function showBallot(duel) {
  [size, asksWorst, picked] = [duel.items.length, duel.worst, {}];
  byId("duel").classList.toggle("best-worst", asksWorst);
  byId("best").hidden = size === 2;
  byId("worst").hidden = byId("send").hidden = !asksWorst;
  for (const button of buttons) {
    if (button.matches(".of-pairs")) button.hidden = size > 2;
    if (button.dataset.place) button.hidden = button.dataset.at >= size;
  }
}

// Resolves to an outcome, to the positions {best, worst}, or to "undo". Without a duel, only to that.
export async function awaitChoice({ duel }) {
  const choice = new Promise((resolve) => (settle = resolve));
  places = cards.map(() => 0);
  if (duel) for (let at = 0; at < size; at++) unseen.add(at);
  look();
  const answer = await choice;
  settle = null;
  unseen.clear();
  look();
  return answer;
}

export function showSending(answer) {
  const outcome = answer?.worst === undefined ? answer : "send";
  for (const button of buttons) {
    const { place, at } = button.dataset;
    button.classList.toggle("sending", place ? !asksWorst && answer?.[place] === Number(at) : button.dataset.outcome === outcome);
  }
  setText(byId("hint"), answer ? "Sending…" : "");
}

const missing = () => ["best", "worst"].find((place) => picked[place] === undefined);

function choose(answer) {
  if (unseen.size && !["skip", "undo"].includes(answer)) goTo([...unseen][0]);
  else if (answer === "send") missing() || settle?.(picked);
  else if (answer === "undo" || !byId("duel").hidden) settle?.(answer);
}

// An item takes one place at most, and a second press frees it. Nothing is sent yet.
function pick(place, at) {
  if (!asksWorst) return choose({ best: at });
  if (!settle || byId("duel").hidden) return;
  const others = Object.entries(picked).filter(([other, item]) => other !== place && item !== at);
  picked = Object.fromEntries(picked[place] === at ? others : [...others, [place, at]]);
  showVerdicts(picked);
  look();
}

// A letter names the best, the next one the worst, and a third starts again.
function pickByKey(at) {
  if (settle && !missing()) picked = {};
  pick(picked.best === at ? "best" : missing(), at);
}

function look() {
  const floor = Math.min(innerHeight, document.querySelector(".ballot").getBoundingClientRect().top);
  for (const at of unseen) {
    const { top, bottom, height } = cards[at].querySelector(".content").getBoundingClientRect();
    const inView = Math.min(bottom, floor) - Math.max(top, 0);
    if (inView + 1 >= Math.min(GLIMPSE_PIXELS, height, floor / 4)) unseen.delete(at);
  }
  for (const button of buttons) {
    const { outcome, place, at } = button.dataset;
    const toggles = asksWorst && Boolean(place);
    const waits = (unseen.size > 0 && outcome !== "skip" && !toggles) || (outcome === "send" && missing());
    // Not `disabled`, which would take the keyboard's focus away.
    button.ariaDisabled = Boolean(!settle || waits);
    button.ariaPressed = toggles ? picked[place] === Number(at) : null;
  }
  byId("undo").ariaDisabled = !settle;
  const letters = new Intl.ListFormat("en-GB").format([...unseen].map((at) => LETTERS[at]));
  const next = Object.keys(picked).length === 1 ? `Now choose the ${missing()}` : "";
  if (settle) setText(byId("hint"), letters ? `Scroll to see ${letters}` : next);
}

function goTo(target) {
  cards.slice(0, size).forEach((card, at) => {
    const { top, bottom } = card.getBoundingClientRect();
    if (at !== target && top < innerHeight && bottom > 0) places[at] = top < 0 && bottom > innerHeight / 2 ? -top : 0;
  });
  scrollBy(0, cards[target].getBoundingClientRect().top + places[target]);
}

function actionOf({ key, target }) {
  const name = key?.toLowerCase();
  if (size === 2 || name === "s") return PAIR_KEYS[name] && (() => choose(PAIR_KEYS[name]));
  if (name === "enter") return asksWorst && !target.closest("a, button") && (() => choose("send"));
  const at = LETTERS.slice(0, size).indexOf(key?.toUpperCase());
  return at >= 0 && (() => pickByKey(at));
}

// Whether the key has a job where the focus is.
function isTaken({ target, key }) {
  if (target.closest("input, audio, video") || byId("viewer").open) return true;
  if (!key.startsWith("Arrow")) return false;
  for (let node = target; node; node = node.parentElement) {
    if (node.scrollWidth > node.clientWidth + 1 && node.matches("html, [tabindex]")) return true;
  }
  return visualViewport.scale > 1;
}

addEventListener("keydown", (event) => {
  const onButton = event.target.matches(".acts");
  // Space scrolls, wherever the focus was left.
  if (event.key === " " && onButton) return event.target.blur();
  const act = actionOf(event);
  // A held key is one vote.
  if (event.repeat && onButton && event.key === "Enter") return event.preventDefault();
  if (!act || event.ctrlKey || event.metaKey || event.altKey || isTaken(event)) return;
  if (event.shiftKey && event.key.startsWith("Arrow")) return;
  event.preventDefault();
  if (!event.repeat) act();
});

for (const button of [...buttons, byId("undo")]) {
  button.addEventListener("click", (event) => {
    if (event.detail) button.blur(); // by a pointer, so that no later key presses it again
    const { outcome = "undo", place, at } = button.dataset;
    if (place) pick(place, Number(at));
    else choose(outcome);
  });
}
for (const button of cards.map((card) => card.querySelector(".jump"))) {
  button.addEventListener("click", (event) => {
    if (event.detail) button.blur();
    goTo(Number(button.dataset.to));
  });
}
addEventListener("scroll", look, { passive: true });
addEventListener("resize", look);
new ResizeObserver(look).observe(byId("duel"));
