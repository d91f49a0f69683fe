// The open batch and its files, kept in step with the store and with other tabs.
import { latest } from "./dom.js";
import { done, loadAll, transact, under } from "./store.js";

export const work = { batches: [], batch: null, files: new Map() };

// "batch": another is open. "files": some changed. "elsewhere": another tab changed something.
export const changes = new EventTarget();
const announce = (name) => changes.dispatchEvent(new Event(name));
const tabs = new BroadcastChannel("inkdigit");

let made = 0;
// Ids sort in the order in which they were made.
export const newId = () =>
  [Date.now(), String(made++).padStart(6, "0"), Math.random().toString(36).slice(2, 8)].join("-");

export async function openBatch(id) {
  const batches = await loadAll("batches");
  const batch = batches.find((each) => each.id === id) ?? batches.at(-1) ?? null;
  const files = batch ? await loadAll("files", under(`${batch.id}/`)) : [];
  const isOther = batch?.id !== work.batch?.id || !batch;
  Object.assign(work, { batches, batch, files: new Map(files.map((file) => [file.id, file])) });
  history.replaceState(null, "", `#${batch?.id ?? ""}`);
  if (isOther) announce("batch");
  announce("files");
}

tabs.onmessage = latest(async () => {
  await openBatch(work.batch?.id);
  announce("elsewhere");
});

export const createBatch = (name, kind) => {
  const batch = { id: newId(), name: name || new Date().toISOString().slice(0, 10), kind };
  return saveBatch(batch, batch.id);
};

export async function saveBatch(batch, toOpen) {
  await transact("readwrite", ({ batches }) => batches.put(batch));
  tabs.postMessage(null);
  await openBatch(toOpen ?? work.batch?.id);
}

export async function addFiles(batch, records) {
  await transact("readwrite", ({ files }) => records.forEach((record) => files.put(record)));
  for (const record of records) if (work.batch?.id === batch.id) work.files.set(record.id, record);
  tabs.postMessage(null);
  announce("files");
}

// `change` edits the stored record, and may write other stores with it. Returns the record, or
// nothing if the file has been removed.
export async function changeFile(id, change) {
  const file = await transact("readwrite", async (stores) => {
    const record = await done(stores.files.get(id));
    if (record) {
      await change(record, stores);
      stores.files.put(record);
    }
    return record;
  });
  if (file && work.files.has(id)) work.files.set(id, file);
  tabs.postMessage(null);
  announce("files");
  return file;
}

function erase(file, { files, pages, reviews, edits }) {
  for (const { id } of file.pages) {
    pages.delete(id);
    reviews.delete(id);
    edits.delete(under(`${id}/`));
  }
  files.delete(file.id);
}

export async function removeFile(id) {
  await transact("readwrite", async (stores) => {
    const file = await done(stores.files.get(id));
    if (file) erase(file, stores);
  });
  work.files.delete(id);
  tabs.postMessage(null);
  announce("files");
}

// Only the files that the person was asked about are removed. Any others keep the batch.
export async function removeBatch(batch, asked) {
  await transact("readwrite", async (stores) => {
    const files = await done(stores.files.getAll(under(`${batch.id}/`)));
    const agreed = files.filter((file) => asked.has(file.id));
    for (const file of agreed) erase(file, stores);
    if (agreed.length === files.length) stores.batches.delete(batch.id);
  });
  tabs.postMessage(null);
  await openBatch(batch.id);
}

export const pagesOf = (files) =>
  [...files].flatMap((file) => file.pages.map((page) => ({ file, ...page })));
export const nameOf = ({ file, number }) => file.name + (number > 1 ? ` page ${number}` : "");
