// The whole of the page that is being reviewed: its values as a list or grids, beside its picture.
import { $, element } from "./dom.js";
import { outline, upright, view } from "./sheet.js";

let shown = { page: null, parts: new Map() }; // Each value's button and outline, by its key.

function build(page, pick) {
  const parts = new Map();
  const tables = [];
  const list = element("ul");
  for (const { key, label, box, place } of page.values) {
    const onclick = () => pick(key);
    const cell = element("button", { type: "button", tabindex: -1, title: label, onclick });
    parts.set(key, [cell, outline(upright(page, box), { onclick })]);
    if (place) {
      const table = (tables[place[0]] ??= element("table"));
      (table.rows[place[1]] ?? table.insertRow()).insertCell().append(cell);
    } else list.append(element("li", {}, element("span", { class: "hint" }, label), cell));
  }
  $("values").replaceChildren(...tables, list);
  $("picture").replaceChildren(
    view(page, "The whole page", ...[...parts.values()].map(([, box]) => box)),
  );
  shown = { page, parts };
}

// Scrolls only the box that holds it, so that the keyboard's place stays in view.
function reveal(part, holder) {
  const [inner, outer] = [part, holder].map((each) => each.getBoundingClientRect());
  const offset = (start, end) =>
    inner[start] < outer[start] || inner[end] > outer[end]
      ? (inner[start] + inner[end] - outer[start] - outer[end]) / 2
      : 0;
  holder.scrollBy(offset("left", "right"), offset("top", "bottom"));
}

export function showOverview(page, current, pick) {
  if (shown.page !== page || shown.parts.size !== page.values.length) build(page, pick);
  for (const { key, text, state } of page.values) {
    const [cell, box] = shown.parts.get(key);
    const style = key === current ? `${state} current` : state;
    if (cell.textContent !== text) cell.textContent = text;
    if (cell.className !== style) {
      for (const part of [cell, box]) part.setAttribute("class", style);
    }
  }
  const [cell, box] = shown.parts.get(current);
  reveal(cell, $("values"));
  reveal(box, $("picture"));
}

$("zoom").addEventListener("input", ({ target }) => {
  $("picture").style.setProperty("--zoom", target.value);
  const box = $("picture").querySelector(".current");
  if (box) reveal(box, $("picture"));
});
