// What is shown, and what each key and button does.

import { Outbox, ask, later } from "./outbox.js";
import { $, all, element, showBackground, showDrafts } from "./reading.js";

const POINTS = ["Poor", "Weak", "Fair", "Good", "Excellent"];
const FLAW_POINTS = ["Throughout", "Frequent", "Some", "Slight", "Absent"];
const SET_SIZE = 20;
const SHOW_CHOICE_MS = 180;
const DOUBLE_CLICK_MS = 700;

// `typed` holds each metric that was scored on this draft with the score that it had, for Backspace to put back.
const state = { about: null, session: null, mode: "scores", place: 0, metric: 0, typed: [], ready: false, showing: 0, clicked: -Infinity };
const problems = { saving: "", showing: "" };
let outbox;

const queue = () => state.session[state.mode];
const current = () => queue()[state.place];
const subject = () => String(current().drafts.toSorted());
const answer = (given) => outbox.add({ rater: state.session.rater, drafts: current().drafts, ...given });
const get = (path, query) => ask(`${path}?${new URLSearchParams({ ...query, desk: state.about.desk })}`);
// After a first click, another row or another draft may lie under the pointer.
const once = (action) => (event) => event.detail > 1 || action();

function warn(kind, message) {
  problems[kind] = message;
  $("problem").textContent = problems.saving || problems.showing;
  $("problem").hidden = !$("problem").textContent;
}

function tell(saved, problem = problems.saving) {
  // Until an answer is given or found waiting, there is nothing to call saved.
  if (saved !== "Saved" || $("saved").textContent) $("saved").textContent = saved;
  warn("saving", problem);
}

const isRated = (item) => (item.given ? Object.keys(item.given).length > 0 : item.winner !== null);
const firstOpenMetric = (item) => state.about.metrics.findIndex(({ name }) => !Object.hasOwn(item.given, name));

function resumePlace() {
  const last = queue().findLastIndex(isRated);
  return last >= 0 && queue()[last].given && firstOpenMetric(queue()[last]) >= 0 ? last : last + 1;
}

function view(name) {
  for (const id of ["welcome", "finished", "work"]) $(id).hidden = id !== name;
  for (const id of ["modes", "progress", "rater"]) $(id).hidden = name === "welcome";
}

async function show(place) {
  state.place = Math.max(0, Math.min(place, queue().length));
  state.ready = false;
  const item = current();
  const showing = ++state.showing;
  const address = new URLSearchParams({ rater: state.session.rater, mode: state.mode, at: item?.drafts ?? "" });
  history.replaceState(null, "", `#${address}`);
  if (!item) return finish();
  $("work").ariaBusy = "true";
  $("comment").disabled = true;
  let drafts = [];
  let problem = null;
  try {
    drafts = await Promise.all(item.drafts.map((id) => get("draft", { id })));
  } catch (error) {
    problem = error;
  }
  if (showing !== state.showing) return;
  warn("showing", problem?.message ?? "");
  if (problem?.isAway) later(() => showing === state.showing && show(state.place));
  showDrafts(drafts);
  $("comment").value = state.session.comments[subject()] ?? "";
  $("comment").disabled = !drafts.length;
  $("work").className = state.mode;
  $("work").ariaBusy = "false";
  Object.assign(state, { metric: item.given ? Math.max(firstOpenMetric(item), 0) : 0, typed: [], ready: drafts.length > 0 });
  view("work");
  paint();
  for (const box of [window, $("metrics"), $("prompt-text")]) box.scrollTo(0, 0);
}

function finish() {
  const open = queue().filter((item) => !isRated(item)).length;
  $("finished-title").textContent = queue().length ? "That was the last one" : "There are no pairs";
  $("finished-text").textContent = queue().length
    ? `You rated ${queue().length - open} of ${queue().length}. To see how the judges compare with you, run: writebench calibrate --suite ${state.about.suite}`
    : "A pair takes two drafts of the same prompt. Add a second model, or score the drafts one by one.";
  $("open-items").hidden = !open;
  view("finished");
  paint();
}

function paint() {
  const item = current();
  const start = state.place - (state.place % SET_SIZE);
  const dots = queue().slice(start, start + SET_SIZE);
  $("dots").replaceChildren(
    ...dots.map((each) => element("i", { className: `${isRated(each) ? "done" : ""} ${each === item ? "here" : ""}` })),
  );
  $("count").textContent = `${queue().filter(isRated).length} rated`;
  for (const button of all("[data-mode]")) button.ariaPressed = button.dataset.mode === state.mode;
  for (const button of all("[data-step='-1']")) button.disabled = state.place === 0;
  if (!item) return;
  for (const button of all("[data-winner]")) button.ariaPressed = button.dataset.winner === item.winner;
  $("withdraw").disabled = !item.winner;
  all("article").forEach((article, n) => article.classList.toggle("chosen", item.winner === "ab"[n]));
  all(".metric").forEach((row, n) => {
    row.classList.toggle("active", n === state.metric);
    const score = item.given?.[state.about.metrics[n].name];
    row.querySelectorAll("button").forEach((button, point) => (button.ariaPressed = score === point + 1));
  });
  $("guidance").textContent = state.about.metrics[state.metric].line;
  $("next").firstChild.textContent = isRated(item) ? "Next" : "Skip";
  $("next").classList.toggle("primary", Boolean(item.given) && firstOpenMetric(item) < 0);
}

function focusMetric(place) {
  state.metric = Math.max(0, Math.min(place, state.about.metrics.length - 1));
  paint();
  if ($("metrics").scrollHeight > $("metrics").clientHeight) all(".metric")[state.metric].scrollIntoView({ block: "nearest" });
}

function setScore(place, points) {
  const metric = state.about.metrics[place].name;
  answer({ metric, score: points || null });
  if (points) current().given[metric] = points;
  else delete current().given[metric];
}

function score(place, points) {
  if (!state.ready) return;
  state.typed.push([place, current().given[state.about.metrics[place].name]]);
  setScore(place, points);
  focusMetric(place + 1);
}

function takeBack() {
  if (!state.ready || !state.typed.length) return;
  const [place, earlier] = state.typed.pop();
  setScore(place, earlier);
  focusMetric(place);
}

// A winner of null withdraws the vote.
function choose(winner) {
  if (!state.ready) return;
  const showing = state.showing;
  answer({ winner });
  current().winner = winner;
  paint();
  if (!winner) return;
  state.ready = false;
  setTimeout(() => showing === state.showing && show(state.place + 1), SHOW_CHOICE_MS);
}

// The second click of a double one would land on the next pair, which nobody has read.
function chooseByClick(event) {
  if (event.detail && event.timeStamp - state.clicked < DOUBLE_CLICK_MS) return;
  state.clicked = event.timeStamp;
  choose(event.currentTarget.dataset.winner);
}

function comment() {
  state.session.comments[subject()] = $("comment").value;
  answer({ comment: $("comment").value });
}

function switchTo(mode) {
  state.mode = mode;
  show(resumePlace());
}

function onKey(event) {
  if (!$("welcome").hidden || !state.session || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === $("comment")) return void (event.key === "Escape" && event.target.blur());
  if (event.key === "Enter" && event.target.matches("button, summary")) return;
  const step = (by) => () => show(state.place + by);
  const keys = { enter: step(1), n: step(1), p: step(-1), c: () => $("comment").focus() };
  if (state.mode === "pairs") {
    const sides = { a: "a", arrowleft: "a", b: "b", arrowright: "b", t: "tie" };
    Object.assign(keys, { 0: () => choose(null), backspace: step(-1) });
    for (const [key, winner] of Object.entries(sides)) keys[key] = () => choose(winner);
  } else if (current()) {
    Object.assign(keys, { j: () => focusMetric(state.metric + 1), k: () => focusMetric(state.metric - 1), backspace: takeBack });
    for (let points = 0; points <= POINTS.length; points++) keys[points] = () => score(state.metric, points);
  }
  const action = keys[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  document.activeElement.blur(); // or the next Enter would press a button that Tab had reached
  if (!event.repeat) action(); // a key held down must not rate unread drafts
}

function metricRow({ name, line, is_flaw: isFlaw }, place) {
  const buttons = (isFlaw ? FLAW_POINTS : POINTS).map((title, point) =>
    element("button", { type: "button", title, onclick: once(() => score(place, point + 1)) }, `${point + 1}`),
  );
  const title = element("h3", { onclick: () => focusMetric(place) }, name.replaceAll("_", " "));
  if (isFlaw) title.append(element("small", {}, "A flaw: 5 means absent"));
  const points = element("div", { className: "points", role: "group", ariaLabel: name }, ...buttons);
  return element("div", { className: "metric" }, title, points, element("p", {}, line));
}

async function begin(rater, at) {
  await outbox.send();
  try {
    state.session = await get("session", { rater });
  } catch (error) {
    warn("showing", error.message);
    return welcome();
  }
  localStorage.setItem("rater", state.session.rater);
  $("rater").textContent = state.session.rater;
  const place = queue().findIndex((item) => String(item.drafts) === at);
  await show(place >= 0 ? place : resumePlace());
}

function welcome() {
  view("welcome");
  $("name").value ||= localStorage.getItem("rater") ?? "";
  $("name").select();
}

async function start() {
  state.about = await ask("about");
  $("suite").textContent = state.about.suite;
  outbox = new Outbox(state.about.desk, tell);
  $("elsewhere").hidden = outbox.all().length === outbox.waiting().length;
  $("prompt").open = true;
  showBackground(state.about.background);
  $("metrics").replaceChildren(...state.about.metrics.map(metricRow));
  for (const button of all("[data-mode]")) button.onclick = () => switchTo(button.dataset.mode);
  for (const button of all("[data-step]")) button.onclick = once(() => show(state.place + Number(button.dataset.step)));
  for (const button of all("[data-winner]")) button.onclick = chooseByClick;
  $("withdraw").onclick = () => choose(null);
  $("open-items").onclick = () => show(queue().findIndex((item) => !isRated(item)));
  $("comment").oninput = comment;
  $("rater").onclick = welcome;
  $("welcome").onsubmit = (event) => {
    event.preventDefault();
    begin($("name").value);
  };
  addEventListener("keydown", onKey);
  addEventListener("hashchange", () => location.reload());
  // After a click, Space and Enter should scroll and go on, not press the same button again.
  addEventListener("click", (event) => event.detail && event.target.closest("button, summary")?.blur());

  const address = new URLSearchParams(location.hash.slice(1));
  state.mode = address.get("mode") === "pairs" ? "pairs" : "scores";
  if (address.get("rater")) await begin(address.get("rater"), address.get("at"));
  else {
    welcome();
    outbox.send();
  }
}

// Such as a browser whose storage is full or switched off.
addEventListener("error", (event) => tell("Not saved", `That answer could not be kept: ${event.message}`));
start().catch((error) => warn("showing", error.message));
