import { element, post, warn } from "./common.js";
import { isChanged, isChecked, needsCheck, pages, textOf } from "./pages.js";

async function download(name, path, body) {
  try {
    const href = URL.createObjectURL(await (await post(path, body)).blob());
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    warn(`Nothing was exported. ${error.message}`);
  }
}

function row(page) {
  const { file, page: number, confidence, status, message } = page.reading;
  const text = textOf(page);
  const changed = page.lines.some(isChanged);
  const fields = { file, page: number, text, confidence, status, message };
  if (isChecked(page)) return { ...fields, status: text ? "ok" : "empty", message: changed ? "Corrected." : "Confirmed." };
  return changed && page.lines.some(needsCheck) ? { ...fields, status: "review", message: "Edited, and not yet fully checked." } : fields;
}

export function exportTable(format, failures) {
  download(`readings.${format}`, `api/export?format=${format}`, JSON.stringify([...pages.map(row), ...failures]));
}

export function exportLessons() {
  const form = new FormData();
  for (const page of pages.filter(isChecked)) {
    form.append("picture", page.picture, page.reading.file);
    form.append("text", textOf(page));
  }
  download("lessons.zip", "api/lessons", form);
}
