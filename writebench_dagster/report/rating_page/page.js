// Drafts, prompts and names reach the page only through textContent, never as markup.

const POINTS = ["Poor", "Weak", "Fair", "Good", "Excellent"];
const SET_SIZE = 20;
const RETRY_MS = 3000;
const SHOW_CHOICE_MS = 180;

const $ = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const state = { about: null, session: null, mode: "scores", place: 0, metric: 0, ready: false, showing: 0 };
const queue = () => state.session[state.mode];
const current = () => queue()[state.place];
const subject = () => String(current().drafts.toSorted());

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function warn(message) {
  $("problem").textContent = message;
  $("problem").hidden = !message;
}

async function ask(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("WriteBench is not answering. Start `writebench rate` again, then reload this page.");
  });
  const value = await response.json();
  if (!response.ok) throw Object.assign(new Error(value.error), { final: response.status === 400 });
  return value;
}

// An answer waits in the browser's storage until it is on disk, so a reload or a stopped server loses none.
const outbox = {
  sending: null,
  read: () => JSON.parse(localStorage.getItem(`outbox ${state.about.desk}`) ?? "[]"),
  write: (ratings) => localStorage.setItem(`outbox ${state.about.desk}`, JSON.stringify(ratings)),
  add(rating) {
    this.write([...this.read(), { rater: state.session.rater, drafts: current().drafts, ...rating }]);
    $("saved").textContent = "Saving…";
    this.flush();
  },
  flush() {
    return (this.sending ??= this.sendAll().finally(() => (this.sending = null)));
  },
  async sendAll() {
    for (let rating; (rating = this.read()[0]); ) {
      const body = JSON.stringify(rating);
      try {
        await ask("rating", { method: "POST", headers: { "Content-Type": "application/json" }, body });
        warn("");
      } catch (error) {
        $("saved").textContent = "Not saved";
        warn(error.final ? error.message : `${error.message} Your answers are kept in this browser until then.`);
        if (!error.final) return void setTimeout(() => this.flush(), RETRY_MS);
      }
      // Another tab may have sent the same one.
      this.write(this.read().filter((waiting, place) => place > 0 || JSON.stringify(waiting) !== body));
      if (!this.read().length && $("problem").hidden) $("saved").textContent = "Saved";
    }
  },
};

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
  const drafts = await Promise.all(item.drafts.map((id) => ask(`draft?id=${id}`))).catch((error) => {
    warn(error.message);
    return [];
  });
  if (showing !== state.showing) return;
  if (drafts.length && !outbox.read().length) warn("");
  showDrafts(drafts);
  $("comment").value = state.session.comments[subject()] ?? "";
  state.metric = item.given ? Math.max(firstOpenMetric(item), 0) : 0;
  state.ready = drafts.length > 0;
  view("work");
  paint();
  scrollTo(0, 0);
}

function showDrafts(drafts) {
  const letters = drafts.length > 1 ? ["Draft A", "Draft B"] : ["Draft"];
  const prompts = [...new Set(drafts.map((draft) => draft.prompt))];
  $("prompt-text").textContent = prompts.map((text, n) => (prompts.length > 1 ? `${letters[n]}: ${text}` : text)).join("\n\n");
  $("texts").replaceChildren(
    ...drafts.map(({ text, words: count }, n) => {
      const words = `${count.toLocaleString()} words`;
      const heading = element("h2", {}, letters[n], element("span", {}, words));
      return element("article", {}, heading, element("div", { dir: "auto", textContent: text }));
    }),
  );
  $("work").className = state.mode;
  $("work").ariaBusy = "false";
}

function finish() {
  const open = queue().filter((item) => !isRated(item)).length;
  $("finished-title").textContent = queue().length ? "That was the last one" : "There are no pairs";
  $("finished-text").textContent = queue().length
    ? `You rated ${queue().length - open} of ${queue().length}. To see how the judges compare with you, run: writebench calibrate`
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

function score(place, points) {
  if (!state.ready) return;
  const metric = state.about.metrics[place].name;
  if (points) current().given[metric] = points;
  else delete current().given[metric];
  outbox.add({ metric, score: points || null });
  focusMetric(place + 1);
}

function choose(winner) {
  if (!state.ready) return;
  const showing = state.showing;
  state.ready = false;
  current().winner = winner;
  outbox.add({ winner });
  paint();
  setTimeout(() => showing === state.showing && show(state.place + 1), SHOW_CHOICE_MS);
}

function comment() {
  if (!state.ready) return;
  state.session.comments[subject()] = $("comment").value;
  outbox.add({ comment: $("comment").value });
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
  const keys = { enter: step(1), n: step(1), p: step(-1), backspace: step(-1), c: () => $("comment").focus() };
  if (state.mode === "pairs") {
    const sides = { a: "a", arrowleft: "a", b: "b", arrowright: "b", t: "tie" };
    for (const [key, winner] of Object.entries(sides)) keys[key] = () => choose(winner);
  } else if (current()) {
    Object.assign(keys, { j: () => focusMetric(state.metric + 1), k: () => focusMetric(state.metric - 1) });
    for (let points = 0; points <= POINTS.length; points++) keys[points] = () => score(state.metric, points);
  }
  const action = keys[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat) action(); // a key held down must not rate unread drafts
}

function metricRow({ name, line }, place) {
  const buttons = POINTS.map((word, point) =>
    element("button", { type: "button", title: word, onclick: () => score(place, point + 1) }, `${point + 1}`),
  );
  const title = element("h3", { onclick: () => focusMetric(place) }, name.replaceAll("_", " "));
  const points = element("div", { className: "points", role: "group", ariaLabel: name }, ...buttons);
  return element("div", { className: "metric" }, title, points, element("p", {}, line));
}

async function begin(rater, at) {
  await outbox.flush();
  try {
    state.session = await ask(`session?${new URLSearchParams({ rater })}`);
  } catch (error) {
    warn(error.message);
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
  $("prompt").open = true;
  $("metrics").replaceChildren(...state.about.metrics.map(metricRow));
  for (const button of all("[data-mode]")) button.onclick = () => switchTo(button.dataset.mode);
  for (const button of all("[data-step]")) button.onclick = () => show(state.place + Number(button.dataset.step));
  for (const button of all("[data-winner]")) button.onclick = () => choose(button.dataset.winner);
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
  else welcome();
}

start().catch((error) => warn(error.message));
