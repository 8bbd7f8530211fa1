// Sorting, filtering and the side-by-side reader. Nothing here fetches, and nothing writes HTML.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function sortKey(cell) {
  const order = cell.dataset.order;
  if (order === undefined) return cell.textContent.trim();
  return order === "" ? null : Number(order);
}

// The sort and the filter belong to this step of the browser's history, so that Back finds them.
const remember = (name, value) => history.replaceState({ ...history.state, [name]: value }, "");

function makeSortable(table, number) {
  const body = table.tBodies[0];
  const rows = [...body.rows];
  const headings = all("thead th", table);
  const collator = new Intl.Collator(undefined, { numeric: true });
  const sort = (column, direction) => {
    const sign = direction === "ascending" ? 1 : -1;
    const sorted = [...rows].sort((first, second) => {
      const [a, b] = [sortKey(first.cells[column]), sortKey(second.cells[column])];
      // A missing value is neither low nor high, so it goes last either way.
      if (a === null || b === null) return (a === null) - (b === null);
      return sign * (typeof a === "number" ? a - b : collator.compare(a, b));
    });
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    headings[column].setAttribute("aria-sort", direction);
    table.classList.toggle("reordered", sorted.some((row, place) => row !== rows[place]));
    body.append(...sorted);
    remember(`sort ${number}`, [column, direction]);
  };
  headings.forEach((heading, column) => {
    heading.addEventListener("click", () => {
      const now = heading.getAttribute("aria-sort");
      sort(column, now ? (now === "ascending" ? "descending" : "ascending") : heading.dataset.first);
    });
  });
  const earlier = history.state?.[`sort ${number}`];
  if (earlier && headings[earlier[0]]) sort(...earlier);
}

function makeFilter(input) {
  const rows = all("tbody tr", document.getElementById(input.dataset.filters));
  const filter = () => {
    const wanted = input.value.trim().toLowerCase();
    rows.forEach((row) => (row.hidden = !row.querySelector("a").textContent.toLowerCase().includes(wanted)));
    document.getElementById("no-match").hidden = rows.some((row) => !row.hidden);
    remember("filter", input.value);
  };
  Object.assign(input, { hidden: false, value: history.state?.filter ?? "" }).addEventListener("input", filter);
  filter();
}

// Lay one model's intervals across the whole board, to show whose they overlap.
function showIntervals(board, event) {
  const bars = all(".bar", event.target.closest("tbody tr") ?? document.createElement("tr"));
  for (const column of [3, 4]) {
    const bar = bars.find((each) => each.parentElement.cellIndex === column - 1);
    for (const end of ["from", "to"]) {
      board.style.setProperty(`--${end}${column}`, bar?.style.getPropertyValue(`--${end}`) || "0%");
    }
  }
}

function addTooltips(chart) {
  for (const mark of all('[role="graphics-symbol"][aria-label]', chart)) {
    const title = document.createElementNS("http://www.w3.org/2000/svg", "title");
    title.textContent = mark.getAttribute("aria-label");
    mark.append(title);
  }
}

// Each pane is a draft's own page, in a frame: a page that is opened from disk may not fetch.
function makeReader(reader) {
  const [draft, ...models] = all("select", reader);
  const panes = all(".pane", reader);
  let asked = new URLSearchParams();
  // A choice in the address that the site lacks leaves its picker blank, and stays in the address.
  const show = () => {
    models.forEach((model, side) => {
      const frame = panes[side].querySelector("iframe");
      const written = model.selectedOptions[0]?.dataset.written;
      const problem =
        (!written && "The model in this link is no longer on the board. Choose another above.") ||
        (!draft.value && "The prompt in this link is no longer on the board. Choose another above.") ||
        (written[draft.selectedIndex] !== "1" && "This model has no draft of this prompt.");
      const page = `drafts/${model.value}/${draft.value}.html?pane`;
      Object.assign(panes[side].querySelector("p"), { hidden: !problem, textContent: problem || "" });
      frame.hidden = Boolean(problem);
      if (!problem && frame.getAttribute("src") !== page) {
        // A new frame adds no step to the browser's history.
        frame.replaceWith(Object.assign(frame.cloneNode(), { src: page }));
      }
    });
    const chosen = [draft, ...models].map((select) => [select.name, select.value || asked.get(select.name)]);
    history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
  };
  const follow = () => {
    asked = new URLSearchParams(location.hash.slice(1));
    for (const select of [draft, ...models]) if (asked.get(select.name)) select.value = asked.get(select.name);
    const [a, b] = models;
    if (!asked.has("b") && a.value === b.value && b.length > 1) b.selectedIndex = a.selectedIndex ? 0 : 1;
    show();
  };
  for (const button of all("[data-step]", reader)) {
    button.addEventListener("click", () => {
      draft.selectedIndex = (draft.selectedIndex + Number(button.dataset.step) + draft.length) % draft.length;
      show();
    });
  }
  reader.addEventListener("change", show);
  addEventListener("hashchange", follow);
  follow();
}

// A matchup's pieces are loaded when they are asked for, and at once for the one in the address.
function makePieces(details) {
  const [matchup, panes] = [details.parentElement, details.querySelector(".panes")];
  details.addEventListener("toggle", () => {
    for (const link of panes.children.length ? [] : all(".sides a", matchup)) {
      const pane = Object.assign(document.createElement("div"), { className: "pane" });
      const frame = Object.assign(document.createElement("iframe"), { src: `${link.href}?pane`, title: link.textContent });
      pane.append(link.parentElement.cloneNode(true), frame);
      panes.append(pane);
    }
  });
  Object.assign(details, { hidden: false, open: location.hash === `#${matchup.id}` });
}

function fitFrame({ source, data }) {
  const frame = all("iframe").find((each) => each.contentWindow === source);
  if (frame && Number.isFinite(data)) frame.style.height = `${data}px`;
}

function becomePane() {
  document.body.classList.add("in-pane");
  for (const link of all("a:not([href^='#'])")) link.target = "_top";
  document.querySelector(".prompt details").open = false;
  new ResizeObserver(() => parent.postMessage(document.body.offsetHeight + 2, "*")).observe(document.body);
}

all("table.sortable").forEach(makeSortable);
all("[data-filters]").forEach(makeFilter);
all(".chart").forEach(addTooltips);
all("#reader").forEach(makeReader);
all(".pieces").forEach(makePieces);
addEventListener("message", fitFrame);
for (const board of all("#board")) {
  for (const kind of ["pointerover", "pointerleave", "focusin"]) {
    board.addEventListener(kind, (event) => showIntervals(board, event));
  }
}
if (location.search === "?pane" && parent !== window) becomePane();
