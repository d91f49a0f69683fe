// Adding files and folders, and the list of a batch's files.
import { changes, createBatch, nameOf, pagesOf, removeFile, work } from "./batch.js";
import { $, button, counted, element, notify } from "./dom.js";
import { add, canRetry, isUnread, retry, stop } from "./queue.js";
import { showPage } from "./review.js";

const PICTURE = /\.(png|jpe?g|jfif|webp|bmp|gif|hei[cf]|avif|jp2|j2k|tiff?|pdf)$/i;
const byName = new Intl.Collator(undefined, { numeric: true }).compare;
const rows = new Map(); // From a file's id to its row, and the record that the row shows.

async function addToBatch(given) {
  if (!given.length) return;
  if (!work.batch) await createBatch("", "numbers");
  if (work.batch.kind === "form" && !work.batch.template) {
    return notify("template", "Make or open the form's template before you add its copies.");
  }
  await add(work.batch, given);
}

const named = (files) =>
  [...files].map((blob) => ({ name: blob.webkitRelativePath || blob.name, blob }));

function picturesAmong(found) {
  const shown = found.filter(({ name }) => !/(^|\/)\./.test(name)).sort((a, b) =>
    byName(a.name, b.name)
  );
  const others = shown.filter(({ name }) => !PICTURE.test(name));
  if (others.length) {
    notify(
      "skipped",
      `Skipped ${counted(others.length, "file")} that are not pictures, such as ${others[0].name}.`,
    );
  }
  return shown.filter(({ name }) => PICTURE.test(name));
}

async function filesIn(entry) {
  if (entry.isFile) {
    return [{
      name: entry.fullPath.slice(1),
      blob: await new Promise((...ends) => entry.file(...ends)),
    }];
  }
  const reader = entry.createReader();
  const found = [];
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length;) {
    for (const each of some) found.push(...(await filesIn(each)));
  }
  return found;
}

async function dropped({ items }) {
  const given = [...items].filter((item) => item.kind === "file").map((
    item,
  ) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const lists = given.map(async (
    [entry, file],
  ) => (entry?.isDirectory ? picturesAmong(await filesIn(entry)) : named([file])));
  await addToBatch((await Promise.all(lists)).flat());
}

function describe(file) {
  const errors = pagesOf([file]).filter((page) => page.error);
  const open = file.pages.reduce((sum, page) => sum + page.open, 0);
  if (file.state === "reading") {
    return file.count > 1
      ? `Reading page ${Math.min(file.pages.length + 1, file.count)} of ${file.count}`
      : "Reading";
  }
  if (file.state !== "done") {
    return file.message || (file.state === "waiting" ? "Waiting" : "Cancelled");
  }
  if (errors.length) {
    return file.pages.length > 1 ? `${nameOf(errors[0])}: ${errors[0].error}` : errors[0].error;
  }
  return open ? `${open} to check` : "Nothing to check";
}

function remove(file) {
  if (
    file.pages.some((page) => !page.error) &&
    !confirm(`Remove ${file.name}, with your corrections of it?`)
  ) return;
  stop(file.id).then(() => removeFile(file.id));
}

function rowOf(file) {
  const [first] = pagesOf([file]).filter((page) => !page.error);
  const isBad = canRetry(file) || file.pages.some((page) => page.error);
  const action = (verb, act) => button(verb, act, { "aria-label": `${verb} ${file.name}` });
  return element(
    "li",
    { class: isBad ? "bad" : file.pages.some((page) => page.open) ? "doubtful" : file.state },
    first
      ? button(file.name, () => showPage(first), { class: "name" })
      : element("span", { class: "name" }, file.name),
    element("span", { class: "hint" }, describe(file)),
    isUnread(file)
      ? action("Cancel", () => stop(file.id))
      : canRetry(file)
      ? action("Retry", () => retry([file]))
      : "",
    action("Remove", () => remove(file)),
  );
}

function showFiles() {
  for (const [id, { row }] of rows) {
    if (!work.files.has(id)) {
      row.remove();
      rows.delete(id);
    }
  }
  for (const file of work.files.values()) {
    const shown = rows.get(file.id);
    if (shown?.file === file) continue;
    const row = rowOf(file);
    if (shown) shown.row.replaceWith(row);
    else $("file-list").append(row);
    rows.set(file.id, { file, row });
  }
  const files = [...work.files.values()];
  const unread = files.filter(isUnread).length;
  $("busy").hidden = !unread;
  $("busy-text").textContent = `${counted(unread, "file")} still to read`;
  Object.assign($("progress"), { max: files.length || 1, value: files.length - unread });
  $("retry-all").hidden = !files.some(canRetry);
}

export function startFiles() {
  changes.addEventListener("files", showFiles);
  for (const input of [$("files"), $("folder"), $("camera")]) {
    input.addEventListener("change", () => {
      const given = named(input.files);
      input.value = "";
      addToBatch(input === $("folder") ? picturesAmong(given) : given);
    });
  }
  addEventListener("paste", (event) => {
    // A spreadsheet offers a copied cell both as text and as a picture.
    const isText = event.target.closest?.("input, textarea") &&
      event.clipboardData.types.includes("text/plain");
    if (!isText) addToBatch(named(event.clipboardData.files));
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      event.preventDefault();
      $("drop").classList.toggle("over", type === "dragover");
      if (type === "drop") dropped(event.dataTransfer);
    });
  }
  $("retry-all").addEventListener("click", () => retry([...work.files.values()].filter(canRetry)));
  $("cancel-all").addEventListener(
    "click",
    () => [...work.files.values()].filter(isUnread).forEach(({ id }) => stop(id)),
  );
}
