import { $, element } from "./common.js";
import { edit, isChanged, isChecked, isValid, nameOf, needsCheck, pages } from "./pages.js";

const rows = new WeakMap(); // From a line to its row, which is built once.
let shown = null;

function picture(page, [left, top, right, bottom], label, ...overlay) {
  const { width, height } = page.reading;
  const viewBox = `${left} ${top} ${right - left} ${bottom - top}`;
  const image = element("image", { href: page.url, width, height, preserveAspectRatio: "none" });
  const clipped = element("svg", { viewBox, x: left, y: top, width: right - left, height: bottom - top }, image);
  return element("svg", { viewBox, role: "img", "aria-label": label }, clipped, ...overlay);
}

function crop({ page, box: [left, top, right, bottom] }) {
  const { width, height } = page.reading;
  const margin = 0.3 * Math.min(bottom - top, right - left) + 4;
  const box = [Math.max(0, left - margin), Math.max(0, top - margin), Math.min(width, right + margin), Math.min(height, bottom + margin)];
  return picture(page, box, `The handwriting in ${nameOf(page)}`);
}

function overlay(line) {
  const { width, height } = line.page.reading;
  const parts = isChanged(line) ? [{ box: line.box, text: line.edit.text }] : line.numbers;
  const shapes = parts.flatMap(({ box: [x, y, right, bottom], text }) => {
    const size = Math.min(Math.max(0.45 * (bottom - y), Math.max(width, height) / 50), width / 14);
    return [
      element("rect", { x, y, width: right - x, height: bottom - y }),
      element("text", { x, y: Math.max(size, y - size / 4), "font-size": size }, text),
    ];
  });
  return element("g", { class: `${needsCheck(line) ? "doubtful" : ""} ${line === shown ? "current" : ""}` }, ...shapes);
}

function showPicture(line) {
  shown = line;
  const { page } = line;
  const whole = [0, 0, page.reading.width, page.reading.height];
  $("picture").replaceChildren(
    picture(page, whole, `${nameOf(page)}, with its readings`, ...page.lines.map(overlay)),
    element("figcaption", {}, `${nameOf(page)}. ${page.reading.message}`),
  );
}

function describe(line) {
  const row = rows.get(line);
  const confidence = line.text ? `${Math.round(100 * line.confidence)}% sure` : "nothing found";
  const state = line.edit.checked ? (isChanged(line) ? "corrected" : "confirmed") : isChanged(line) ? "not yet confirmed" : confidence;
  row.className = needsCheck(line) ? "doubtful" : line.edit.checked ? "checked" : "";
  row.querySelector("span").textContent = `${nameOf(line.page)}: ${state}`;
}

function change(line, changes) {
  edit(line, changes);
  describe(line);
  showPicture(line);
  showTally();
}

function rowOf(line) {
  if (rows.has(line)) return rows.get(line);
  const input = element("input", { autocomplete: "off", spellcheck: "false", enterkeyhint: "next" });
  const row = element("li", {}, crop(line), element("label", {}, element("span"), input));
  const move = (to) => to?.querySelector("input").focus();
  input.value = line.edit.text;
  input.addEventListener("focus", () => (input.select(), showPicture(line)));
  input.addEventListener("input", () => (input.setCustomValidity(""), change(line, { text: input.value, checked: false })));
  input.addEventListener("keydown", (event) => {
    if (!["Enter", "ArrowDown", "ArrowUp"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Enter") {
      if (isChanged(line) && !isValid(input.value)) {
        input.setCustomValidity("Use only digits, spaces and . , - : / ½ ¼ ¾");
        return input.reportValidity();
      }
      change(line, { checked: true });
    }
    move(event.key === "ArrowUp" ? row.previousElementSibling : row.nextElementSibling);
  });
  row.addEventListener("click", () => input.focus());
  rows.set(line, row);
  describe(line);
  return row;
}

function showTally() {
  const waiting = pages.flatMap((page) => page.lines).filter(needsCheck).length;
  const count = `${pages.length} ${pages.length === 1 ? "picture" : "pictures"}`;
  $("tally").textContent = pages.length ? `${count}, ${waiting || "nothing"} to check` : "";
  $("export-zip").disabled = !pages.some(isChecked);
}

export function showReview() {
  const rank = (line) => (needsCheck(line) ? line.confidence - 2 : 0);
  const lines = pages.flatMap((page) => page.lines).sort((a, b) => rank(a) - rank(b));
  const list = $("lines");
  const typing = list.contains(document.activeElement) ? document.activeElement.closest("li") : null;
  const wanted = lines.map(rowOf);
  if (typing) {
    // Moving a row takes its focus, so the others are arranged around it.
    typing.before(...wanted.slice(0, wanted.indexOf(typing)));
    typing.after(...wanted.slice(wanted.indexOf(typing) + 1));
  } else {
    list.replaceChildren(...wanted);
    if (lines.length) showPicture(lines[0]);
  }
  $("nothing").hidden = lines.length > 0;
  $("desk").hidden = $("exports").hidden = !lines.length;
  showTally();
}
