// The pages that were read, and what a person has made of each of their lines.
import * as store from "./store.js";

export const pages = [];
let okConfidence = 1;

// Readings that 0.1.0 stored have no status for each number.
const isDoubtful = (number) => (number.status ? number.status !== "ok" : number.confidence < okConfidence);

function withLines(record, edits = new Map()) {
  const { reading } = record;
  const whole = { text: "", confidence: reading.confidence, numbers: [], box: [0, 0, reading.width, reading.height] };
  const found = reading.lines.length ? reading.lines : [whole];
  const weakest = Math.min(...found.map((line) => line.confidence));
  const page = { ...record, url: URL.createObjectURL(record.picture) };
  page.lines = found.map((line, index) => {
    const id = `${record.id}/${index}`;
    // A doubtful page always has a line to check, even if each by itself is sure enough.
    const doubtful = line.numbers.some(isDoubtful) || (reading.status !== "ok" && line.confidence === weakest);
    return { ...line, page, doubtful, edit: edits.get(id) ?? { id, text: line.text, checked: false } };
  });
  return page;
}

export async function restore() {
  okConfidence = (await (await fetch("api/health")).json()).ok_confidence;
  const edits = new Map((await store.loadAll("edits")).map((edit) => [edit.id, edit]));
  pages.push(...(await store.loadAll("pages")).map((record) => withLines(record, edits)));
}

export function add({ preview, ...reading }) {
  const bytes = Uint8Array.from(atob(preview.split(",")[1]), (character) => character.charCodeAt(0));
  // Ids sort in the order of arrival.
  const id = [Date.now(), String(pages.length).padStart(6, "0"), Math.random()].join("-");
  const record = { id, reading, picture: new Blob([bytes], { type: "image/jpeg" }) };
  pages.push(withLines(record));
  store.save("pages", record);
}

export function edit(line, changes) {
  store.save("edits", Object.assign(line.edit, changes));
}

export async function removeAll() {
  for (const page of pages.splice(0)) URL.revokeObjectURL(page.url);
  await Promise.all([store.clear("pages"), store.clear("edits")]);
}

export const isValid = (text) => /^[-0-9.,:/½¼¾ ]*$/.test(text);
export const isChanged = (line) => line.edit.text.trim() !== line.text;
export const needsCheck = (line) => !line.edit.checked && (line.doubtful || isChanged(line));
export const isChecked = (page) => page.lines.some((line) => line.edit.checked) && !page.lines.some(needsCheck);
export const textOf = (page) => page.lines.map((line) => line.edit.text.trim()).filter(Boolean).join(" / ");
export const nameOf = ({ reading }) => reading.file + (reading.page > 1 ? ` page ${reading.page}` : "");
