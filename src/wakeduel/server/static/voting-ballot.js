// The voter's choice: made on purpose, and only once both sides have been on the screen.

import { byId, setText } from "./shared.js";

export const SIDES = ["left", "right"];
export const LETTERS = { left: "A", right: "B" };
const KEYS = { arrowleft: "left", a: "left", arrowright: "right", b: "right", t: "tie", s: "skip" };
// So much of a side's content must have been in view, or all of it.
const GLIMPSE_PIXELS = 64;

const buttons = [...document.querySelectorAll("[data-outcome]")];
const unseen = new Set();
// How far into each side the voter has read, where one lies above the other.
const places = {};
let settle = null;

// Resolves to an outcome, or to "undo". Without a duel, only to that.
export async function awaitChoice({ duel }) {
  const choice = new Promise((resolve) => (settle = resolve));
  for (const side of SIDES) {
    places[side] = 0;
    if (duel) unseen.add(side);
  }
  look();
  const outcome = await choice;
  settle = null;
  unseen.clear();
  look();
  return outcome;
}

export function showSending(outcome) {
  for (const button of buttons) button.classList.toggle("sending", button.dataset.outcome === outcome);
  setText(byId("hint"), outcome ? "Sending…" : "");
}

function choose(outcome) {
  if (unseen.size && !["skip", "undo"].includes(outcome)) goTo([...unseen][0]);
  else if (outcome === "undo" || !byId("duel").hidden) settle?.(outcome);
}

function look() {
  const floor = Math.min(innerHeight, document.querySelector(".ballot").getBoundingClientRect().top);
  for (const side of unseen) {
    const { top, bottom, height } = byId(side).querySelector(".content").getBoundingClientRect();
    const inView = Math.min(bottom, floor) - Math.max(top, 0);
    if (inView + 1 >= Math.min(GLIMPSE_PIXELS, height, floor / 4)) unseen.delete(side);
  }
  // Not `disabled`, which would take the keyboard's focus away.
  for (const button of buttons) {
    button.ariaDisabled = !settle || (unseen.size > 0 && button.dataset.outcome !== "skip");
  }
  byId("undo").ariaDisabled = !settle;
  const letters = [...unseen].map((side) => LETTERS[side]).join(" and ");
  if (settle) setText(byId("hint"), letters && `Scroll to see ${letters}`);
}

function goTo(side) {
  const other = SIDES.find((one) => one !== side);
  const { top, bottom } = byId(other).getBoundingClientRect();
  places[other] = top < 0 && bottom > innerHeight / 2 ? -top : 0;
  scrollBy(0, byId(side).getBoundingClientRect().top + places[side]);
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
  const outcome = KEYS[event.key?.toLowerCase()];
  // A held key is one vote.
  if (event.repeat && onButton && event.key === "Enter") return event.preventDefault();
  if (!outcome || event.ctrlKey || event.metaKey || event.altKey || isTaken(event)) return;
  if (event.shiftKey && event.key.startsWith("Arrow")) return;
  event.preventDefault();
  if (!event.repeat) choose(outcome);
});

for (const button of [...buttons, byId("undo")]) {
  button.addEventListener("click", (event) => {
    if (event.detail) button.blur(); // by a pointer, so that no later key presses it again
    choose(button.dataset.outcome ?? "undo");
  });
}
for (const button of document.querySelectorAll(".jump")) {
  button.addEventListener("click", () => goTo(button.dataset.to));
}
addEventListener("scroll", look, { passive: true });
addEventListener("resize", look);
new ResizeObserver(look).observe(byId("duel"));
