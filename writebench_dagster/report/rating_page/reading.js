// Drafts, prompts and names reach the page only as text nodes, never as markup.

export const $ = (id) => document.getElementById(id);
export const all = (selector) => [...document.querySelectorAll(selector)];

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const paragraph = (runs) => element("p", { dir: "auto" }, ...runs.map(([text, className]) => element("span", { className }, text)));

// A heading stays in view, and leads to the parts around its own and to the same part of the other draft.
function heading(drafts, side, part) {
  const { parts, words } = drafts[side];
  const jump = (text, ariaLabel, toSide, toPart, className = "") => {
    const onclick = () => $(`part-${toSide}-${toPart}`).scrollIntoView();
    return element("button", { type: "button", className, ariaLabel, onclick, disabled: !drafts[toSide].parts[toPart] }, text);
  };
  const facts = parts.length > 1 ? `part ${part + 1} of ${parts.length}` : `${words.toLocaleString()} words`;
  const made = element("h2", {}, drafts.length > 1 ? `Draft ${"AB"[side]}` : "Draft", element("span", {}, facts));
  if (parts.length > 1) made.append(jump("↑", "Previous part", side, part - 1), jump("↓", "Next part", side, part + 1));
  if (drafts.length > 1) {
    const [other, letter] = [1 - side, "BA"[side]];
    made.append(jump(`To ${letter}`, `Go to draft ${letter}`, other, Math.min(part, drafts[other].parts.length - 1), "across"));
  }
  return made;
}

export function showDrafts(drafts) {
  // Two drafts of one prompt may have been given different seeds.
  const differ = new Set(drafts.map(({ prompt }) => String(prompt))).size > 1;
  const prompts = differ ? drafts.flatMap(({ prompt }, side) => [[[`Draft ${"AB"[side]}`, "bold"]], ...prompt]) : drafts[0]?.prompt;
  $("prompt-text").replaceChildren(...(prompts ?? []).map(paragraph));
  const articles = drafts.map(({ parts }, side) => {
    const children = parts.flatMap((paragraphs, part) => [
      heading(drafts, side, part),
      element("div", { id: `part-${side}-${part}` }, ...paragraphs.map(paragraph)),
    ]);
    return element("article", {}, ...children);
  });
  $("texts").replaceChildren(...articles);
}

export function showBackground(texts) {
  $("background").hidden = !texts.length;
  for (const { title, paragraphs } of texts) {
    $("background").append(element("details", {}, element("summary", {}, title), element("div", {}, ...paragraphs.map(paragraph))));
  }
}
