// The desk: one value at a time, from each doubtful one to the next.
import { changes, nameOf, pagesOf, work } from "./batch.js";
import { $, counted, latest, notify } from "./dom.js";
import { isOpen, loadPages, reviewStale, saveEdit } from "./edits.js";
import { showOverview } from "./overview.js";
import { canRetry } from "./queue.js";
import { around, frame, outline, upright, view } from "./sheet.js";

const CONTEXT = [3, 1.3]; // Heights of the page that are shown beside a value, and above and below.
const RETRY_AFTER = 2000; // Milliseconds, while the server does not answer.
const input = $("text");
const undoable = []; // Each has a page, a key, and the edit that it had before.
let page = null;
let key = null;
let hasUndo = false; // For the changes since the keyboard came to this value.
let retrying = null;
let last = Promise.resolve();

const valueNow = () => page?.values.find((value) => value.key === key);
const everyPage = () => pagesOf(work.files.values()).filter((each) => !each.error);

// Actions wait for one another, so that quick keys act in the order in which they were pressed.
function inTurn(act) {
  last = last.then(act).catch((error) => notify("review", error.message));
  return last;
}

async function turnTo(entry) {
  if (page?.id === entry.id) return;
  const [loaded] = await loadPages([entry.id]);
  if (page) URL.revokeObjectURL(page.url);
  page = { ...entry, ...loaded, url: URL.createObjectURL(loaded.picture) };
  $("context").replaceChildren(view(page, "The handwriting", outline([0, 0, 0, 0])));
}

function showState() {
  const { label, state, message } = valueNow();
  $("label").textContent = `${nameOf(page)}: ${label}`;
  $("desk").dataset.state = state;
  const hint = key === "page" && work.batch.kind === "numbers"
    ? "Type any numbers that the lines lack."
    : "";
  $("message").textContent = [message, hint].join(" ");
  $("page-message").textContent = work.batch.kind === "form" ? page.message : "";
  // A large table takes longer to draw than the next key does to come.
  requestAnimationFrame(() =>
    setTimeout(() => valueNow() && showOverview(page, key, (picked) => inTurn(() => goTo(picked))))
  );
}

function goTo(next, focus = true) {
  [key, hasUndo] = [next, false];
  const { box, first } = valueNow();
  const svg = $("context").firstChild;
  frame(svg, around(page, upright(page, box), ...CONTEXT));
  svg.lastChild.replaceWith(outline(upright(page, box)));
  $("desk").hidden = false;
  input.value = page.edits[key]?.text ?? first;
  showState();
  if (focus) input.focus({ preventScroll: true });
  if (document.activeElement === input) input.select();
}

// Goes to the next open value in the batch's own order, or the last one if `way` is -1.
async function move(way, focus = true) {
  const inOrder = (list) => (way > 0 ? list : list.toReversed());
  const isWanted = (value) =>
    isOpen(value) && !(page.edits[value.key]?.checked && value.state !== "invalid");
  const values = inOrder(page?.values ?? []);
  const next = values.slice(values.indexOf(valueNow()) + 1).find(isWanted);
  if (next) return goTo(next.key, focus);
  const pages = inOrder(everyPage());
  const start = pages.findIndex((each) => each.id === page?.id) + 1;
  for (
    const entry of [...pages.slice(start), ...pages.slice(0, start)].filter((each) => each.open)
  ) {
    await turnTo(entry);
    const found = inOrder(page.values).find(isWanted) ??
      (entry.id === pages[start - 1]?.id ? null : page.values[0]);
    if (found) return goTo(found.key, focus);
  }
  if (!page && pages.length) await turnTo(pages[0]);
  if (page?.values.length) goTo(valueNow() ? key : page.values[0].key, focus);
}

async function reload() {
  if (!page || !work.files.has(page.file.id)) return;
  const [{ values, message, edits }] = await loadPages([page.id]);
  const isChanged = edits[key]?.text !== page.edits[key]?.text;
  Object.assign(page, { values, message, edits });
  if (isChanged && valueNow()) goTo(key, false);
  else if (valueNow()) showState();
}

export const judge = latest(async () => {
  clearTimeout(retrying);
  if (!(await reviewStale())) retrying = setTimeout(judge, RETRY_AFTER);
  inTurn(reload);
});

async function edit(change) {
  const before = page.edits[key];
  if (!(await saveEdit(page, key, change, before))) {
    notify("tab", "Another tab has just changed this value. It now shows that change.");
    await reload();
    return false;
  }
  if (!hasUndo) {
    undoable.push({ page: { id: page.id, file: page.file, number: page.number }, key, before });
  }
  [hasUndo, page.edits[key], $("undo").disabled] = [true, change, false];
  return true;
}

async function confirmValue(text) {
  if (!(await edit({ text, checked: true }))) return;
  const judged = judge();
  // Only the server knows whether a changed text is valid.
  if (text !== valueNow().first) {
    await judged;
    await reload();
    if (valueNow().state === "invalid" && valueNow().text === text.trim()) return input.select();
  }
  await move(1);
}

async function undo() {
  const step = undoable.pop();
  $("undo").disabled = !undoable.length;
  if (!step || !work.files.has(step.page.file.id)) return;
  await turnTo(step.page);
  [key, hasUndo] = [step.key, true];
  await edit(step.before);
  $("undo").disabled = !undoable.length;
  goTo(key);
  judge();
}

async function restore() {
  hasUndo = false;
  await edit(undefined);
  goTo(key);
  judge();
}

// What is typed belongs to the value that was on screen, even if a move is still under way.
function onShown(act) {
  const [shownPage, shownKey, text] = [page, key, input.value];
  return inTurn(() => page === shownPage && key === shownKey && act(text));
}

function onKey(event) {
  const isUndo = event.key === "z" && (event.ctrlKey || event.metaKey);
  const act = isUndo ? () => inTurn(undo) : {
    Enter: () => event.repeat || onShown(confirmValue),
    ArrowDown: () => inTurn(() => move(1)),
    ArrowUp: () => inTurn(() => move(-1)),
    PageDown: () => inTurn(() => step(1)),
    PageUp: () => inTurn(() => step(-1)),
    Escape: () => onShown(restore),
  }[event.key];
  if (!act || event.isComposing) return;
  event.preventDefault();
  act();
}

// Goes to the very next value, doubtful or not.
async function step(way) {
  const beside = page.values[page.values.indexOf(valueNow()) + way];
  const pages = everyPage();
  const entry = pages[pages.findIndex((each) => each.id === page.id) + way];
  if (!beside && entry) await turnTo(entry);
  if (beside || entry) goTo((beside ?? page.values.at(way > 0 ? 0 : -1)).key);
}

export const showPage = (entry) =>
  inTurn(async () => {
    await turnTo(entry);
    if (page.values.length) goTo((page.values.find(isOpen) ?? page.values[0]).key);
    $("desk").scrollIntoView({ block: "nearest" });
  });

const follow = latest(() =>
  inTurn(async () => {
    if (page && !work.files.has(page.file.id)) page = null;
    if (page && !page.values.length) await reload();
    $("desk").hidden = !valueNow();
    // The desk never moves while a person is at it.
    const isIdle = !valueNow() ||
      (!isOpen(valueNow()) && document.activeElement !== input && !undoable.length);
    if (isIdle && (!valueNow() || everyPage().some((each) => each.open))) await move(1, false);
  })
);

function showTally() {
  const [files, pages] = [[...work.files.values()], everyPage()];
  const open = pages.reduce((sum, each) => sum + each.open, 0);
  const failed = pagesOf(files).length - pages.length + files.filter(canRetry).length;
  const parts = [
    counted(pages.length, "page"),
    `${open ? open.toLocaleString() : "nothing"} to check`,
  ];
  $("tally").textContent = parts.join(", ") + (failed ? `, ${failed} not read` : "");
  $("review").hidden = !files.length;
}

export function startReview() {
  changes.addEventListener("batch", () => {
    undoable.length = 0;
    $("undo").disabled = true;
    judge();
  });
  changes.addEventListener("files", () => {
    showTally();
    follow();
  });
  changes.addEventListener("elsewhere", () => inTurn(reload));
  input.addEventListener("keydown", onKey);
  input.addEventListener("focus", () => input.select());
  input.addEventListener(
    "input",
    () => onShown(async (text) => (await edit({ text, checked: false })) && void judge()),
  );
  $("confirm").addEventListener("click", () => onShown(confirmValue));
  $("skip").addEventListener("click", () => inTurn(() => move(1)));
  $("restore").addEventListener("click", () => onShown(restore));
  $("undo").addEventListener("click", () => inTurn(undo));
}

export const settled = () => last;
