// Exports are made from the store, so they hold the corrections of every tab.
import { post } from "./api.js";
import { openBatch, pagesOf, work } from "./batch.js";
import { $, counted, dismiss, download, notify } from "./dom.js";
import { bodyOf, loadPages } from "./edits.js";
import { judge, settled } from "./review.js";
import { around, cutOut, upright } from "./sheet.js";

const LESSON_MARGINS = { numbers: [0.5, 0.3], tables: [0, 0], form: [0, 0] }; // In heights.

async function storedPages() {
  await settled();
  await openBatch(work.batch.id);
  await judge();
  const files = [...work.files.values()];
  const pages = await loadPages(pagesOf(files).map((page) => page.id));
  let next = 0;
  // An unread file gets an error row, so that the export cannot pass for complete.
  return files.flatMap((file) => {
    const own = pages.slice(next, next += file.pages.length);
    const message = file.message || "It has not been read.";
    const result = { file: file.name, page: own.length + 1, status: "error", message };
    return file.state === "done" ? own : [...own, { result, values: [], edits: {} }];
  });
}

function isAgreed(pages) {
  const count = (state) =>
    pages.flatMap((page) => page.values).filter((value) => value.state === state).length;
  const doubts = [
    [count("invalid"), "typed value", "not valid"],
    [count("doubtful"), "value", "still to check"],
    [pages.filter(({ result }) => result.status === "error").length, "page", "not read"],
  ].filter(([number]) => number).map(([number, noun, what]) => `${counted(number, noun)} ${what}`);
  return !doubts.length ||
    confirm(`This batch has ${doubts.join(", and ")}. Export it with those marked?`);
}

async function exportTable(format) {
  const pages = await storedPages();
  if (!isAgreed(pages)) return;
  const response = await post(`page/export?format=${format}`, bodyOf(work.batch, pages));
  download(
    work.batch.name + (format === "values" ? " values.csv" : `.${format}`),
    await response.blob(),
  );
}

async function exportLessons() {
  const form = new FormData();
  for (const page of await storedPages()) {
    const lessons = page.values.filter((value) => value.is_lesson);
    if (!lessons.length) continue;
    const bitmap = await createImageBitmap(page.picture);
    for (const { box, text } of lessons) {
      const part = around(page, upright(page, box), ...LESSON_MARGINS[work.batch.kind]);
      form.append("picture", await cutOut(page, bitmap, part), page.result.file);
      form.append("text", text);
    }
    bitmap.close();
  }
  if (!form.has("text")) throw new Error("Confirm or correct some numbers first.");
  download(`${work.batch.name} lessons.zip`, await (await post("page/lessons", form)).blob());
}

export function startExports() {
  $("exports").addEventListener("click", async ({ target: { dataset: { format } } }) => {
    if (!format) return;
    dismiss("export");
    try {
      await (format === "lessons" ? exportLessons() : exportTable(format));
    } catch (error) {
      notify("export", `Nothing was exported. ${error.message}`);
    }
  });
}
