// Sorting, filtering and the side-by-side reader. Nothing here fetches, and nothing writes HTML.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function sortKey(cell) {
  const order = cell.dataset.order;
  if (order === undefined) return cell.textContent.trim();
  return order === "" ? null : Number(order);
}

function makeSortable(table) {
  const body = table.tBodies[0];
  const rows = [...body.rows];
  const headings = all("thead th", table);
  const collator = new Intl.Collator(undefined, { numeric: true });
  headings.forEach((heading, column) => {
    heading.addEventListener("click", () => {
      const now = heading.getAttribute("aria-sort");
      const direction = now ? (now === "ascending" ? "descending" : "ascending") : heading.dataset.first;
      const sign = direction === "ascending" ? 1 : -1;
      const sorted = [...rows].sort((first, second) => {
        const [a, b] = [sortKey(first.cells[column]), sortKey(second.cells[column])];
        // A missing value is neither low nor high, so it goes last either way.
        if (a === null || b === null) return (a === null) - (b === null);
        return sign * (typeof a === "number" ? a - b : collator.compare(a, b));
      });
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", direction);
      table.classList.toggle("reordered", sorted.some((row, place) => row !== rows[place]));
      body.append(...sorted);
    });
  });
}

function makeFilter(input) {
  const rows = all("tbody tr", document.getElementById(input.dataset.filters));
  input.hidden = false;
  input.addEventListener("input", () => {
    const wanted = input.value.trim().toLowerCase();
    rows.forEach((row) => (row.hidden = !row.querySelector("a").textContent.toLowerCase().includes(wanted)));
  });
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
  const show = () => {
    for (const model of models) {
      const pane = model.closest(".pane");
      const frame = pane.querySelector("iframe");
      const exists = model.selectedOptions[0].dataset.written[draft.selectedIndex] === "1";
      const page = `drafts/${model.value}/${draft.value}.html?pane`;
      pane.querySelector("p").hidden = exists;
      frame.hidden = !exists;
      if (exists && frame.getAttribute("src") !== page) {
        // A new frame adds no step to the browser's history.
        frame.replaceWith(Object.assign(frame.cloneNode(), { src: page }));
      }
    }
    const chosen = [draft, ...models].map((select) => [select.name, select.value]);
    history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
  };
  const follow = () => {
    const asked = new URLSearchParams(location.hash.slice(1));
    for (const select of [draft, ...models]) {
      if ([...select.options].some((option) => option.value === asked.get(select.name))) {
        select.value = asked.get(select.name);
      }
    }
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
  addEventListener("message", ({ source, data }) => {
    const frame = all("iframe", reader).find((each) => each.contentWindow === source);
    if (frame && Number.isFinite(data)) frame.style.height = `${data}px`;
  });
  follow();
}

function becomePane() {
  document.body.classList.add("in-pane");
  document.querySelector(".prompt details").open = false;
  new ResizeObserver(() => parent.postMessage(document.body.offsetHeight + 2, "*")).observe(document.body);
}

all("table.sortable").forEach(makeSortable);
all("[data-filters]").forEach(makeFilter);
all(".chart").forEach(addTooltips);
all("#reader").forEach(makeReader);
for (const board of all("#board")) {
  for (const kind of ["pointerover", "pointerleave", "focusin"]) {
    board.addEventListener(kind, (event) => showIntervals(board, event));
  }
}
if (location.search === "?pane" && parent !== window) becomePane();
