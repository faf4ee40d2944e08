import { showHeatMap } from "./heatmap.js";
import { byId, call, counted, element, memory, setText, sleep } from "./shared.js";

const REFRESH_SECONDS = 2;
const VERDICTS = { open: "race still open", likely: "likely, not decided", proven: "proven" };

const saved = memory("sessionStorage");
const rows = new Map();
let arena = new URLSearchParams(location.search).get("arena");
let shown = "";
let latest = 0;

const ask = (path, body) => call(path, { secret: saved.get("token"), body });

async function refresh() {
  const turn = ++latest;
  const { data, error, status } = await ask(`overview?${new URLSearchParams(arena ? { arena } : {})}`);
  if (turn !== latest) return;
  if (status === 401 || status === 403) return askForToken();
  setText(byId("trouble"), error ? `${error.message} Trying again…` : "");
  if (error || JSON.stringify(data) === shown) return;
  shown = JSON.stringify(data);
  show(data);
}

function askForToken() {
  setText(byId("trouble"), saved.get("token") ? "That is not the service's token." : "");
  saved.set("token", null);
  shown = "";
  byId("board").hidden = true;
  byId("sign-in").hidden = false;
  byId("token").select();
}

function show({ leaderboard, items, best, ...overview }) {
  arena = overview.arena;
  const states = new Map(items.map(({ name, state }) => [name, state]));
  const active = items.filter(({ state }) => state === "active").length;
  byId("board").hidden = false;
  byId("no-items").hidden = items.length > 0;
  byId("no-votes").hidden = items.length === 0 || leaderboard.votes > 0;
  byId("ratings").hidden = items.length === 0;
  const totals = `${counted(leaderboard.votes, "vote")} · ${active} of ${counted(items.length, "item")} active`;
  setText(byId("totals"), [items.length && totals, overview.note].filter(Boolean).join(" · "));
  // The link is the main thing until the first vote, and a footnote after it.
  const place = byId(leaderboard.votes ? "board" : "no-votes");
  if (byId("invitation").parentNode !== place) place.append(byId("invitation"));
  showLinks(overview);
  showBest(best, leaderboard.votes, active);
  showRatings(leaderboard.rows, states);
  const warnings = leaderboard.votes ? [...leaderboard.warnings, ...(leaderboard.view ?? [])] : [];
  byId("notes").replaceChildren(...warnings.map((warning) => element("li", warning)));
  showHeatMap(overview.head_to_head, leaderboard.rows.filter(hasVotes).length);
}

function showLinks({ arenas, voting_link: link }) {
  byId("arena").hidden = arenas.length < 2;
  if (byId("arena").length !== arenas.length) {
    byId("arena").replaceChildren(...arenas.map((name) => new Option(name, name, false, name === arena)));
  }
  byId("to-voting").hidden = byId("invitation").hidden = !link;
  byId("to-voting").href = byId("start-voting").href = byId("voting-link").value = new URL(link ?? ".", location);
  const bearer = saved.get("token") ? ` -H "Authorization: Bearer $WAKEDUEL_TOKEN"` : "";
  const duels = new URL(`v1/arenas/${encodeURIComponent(arena)}/duels`, location);
  setText(byId("first-request"), `curl ${duels}${bearer} -d '{"available": ["a", "b"]}'`);
}

function showBest(best, votes, active) {
  byId("best").hidden = votes === 0;
  const named = best.state in VERDICTS;
  setText(byId("best-item"), named ? best.item : "None");
  setText(byId("best-state"), verdict(best));
  setText(byId("best-sentence"), active ? best.sentence : "No item is active. Switch one on below.");
  byId("sureness").hidden = !named || active < 2;
  if (!named) return;
  setText(byId("best-probability"), best.chance);
  byId("sureness").style.setProperty("--share", `${100 * best.probability}%`);
}

function verdict({ state, decided, rivals }) {
  if (decided) return state === "proven" ? state : "decided";
  return rivals.length ? (VERDICTS[state] ?? "") : "";
}

const hasVotes = (row) => row.wins + row.losses + row.ties > 0;

// Rows are kept and updated, so that a refresh takes neither the focus nor a click in progress.
function showRatings(ranking, states) {
  // A newcomer's wide interval must not squeeze the others: it is cut off at their edges.
  const settled = ranking.filter((row) => !row.provisional);
  const rated = settled.length > 1 ? settled : ranking.filter(hasVotes);
  const least = Math.min(...rated.map((row) => row.low));
  const span = Math.max(...rated.map((row) => row.high)) - least || 1;
  const body = byId("ratings").querySelector("tbody");
  const focused = document.activeElement;
  ranking.forEach((row, index) => {
    const node = rows.get(row.item) ?? newRow(row.item);
    const state = states.get(row.item);
    const put = (selector, text) => setText(node.querySelector(selector), text);
    const known = hasVotes(row);
    node.classList.toggle("away", state !== "active");
    put(".place", known && !row.provisional ? String(row.rank) : "");
    put(".tag", state !== "active" ? state : known && row.provisional ? "provisional" : "");
    put(".rating", known ? row.rating.toFixed(0) : "–");
    put(".range", known ? `${row.low.toFixed(0)} to ${row.high.toFixed(0)}` : "no votes");
    put(".record", `${row.wins}–${row.losses}–${row.ties}`);
    node.querySelector(".track").hidden = !known;
    for (const key of ["low", "rating", "high"]) {
      const share = Math.min(Math.max((row[key] - least) / span, 0), 1);
      node.style.setProperty(`--${key}`, `${100 * share}%`);
    }
    node.querySelector("button").hidden = state === "retired";
    node.querySelector("button").setAttribute("aria-checked", state === "active");
    if (body.children[index] !== node) body.insertBefore(node, body.children[index] ?? null);
  });
  while (body.children.length > ranking.length) body.lastElementChild.remove();
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
}

function newRow(name) {
  const node = byId("row").content.firstElementChild.cloneNode(true);
  node.querySelector("bdi").textContent = name;
  const toggle = node.querySelector("button");
  toggle.setAttribute("aria-label", `${name} is active`);
  toggle.addEventListener("click", async () => {
    const action = toggle.getAttribute("aria-checked") === "true" ? "pause" : "resume";
    const { error } = await ask(`v1/arenas/${encodeURIComponent(arena)}/items/${action}`, { names: [name] });
    await refresh();
    if (error) setText(byId("trouble"), `Could not ${action} ${name}. ${error.message}`);
  });
  rows.set(name, node);
  return node;
}

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  saved.set("token", byId("token").value.trim());
  byId("sign-in").hidden = true;
  refresh();
});
byId("arena").addEventListener("change", () => {
  location.search = new URLSearchParams({ arena: byId("arena").value });
});
byId("voting-link").addEventListener("focus", (event) => event.target.select());

await refresh();
for (;;) {
  await sleep(REFRESH_SECONDS);
  if (!document.hidden && byId("sign-in").hidden) await refresh();
}
