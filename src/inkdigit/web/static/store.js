// Pages and corrections live in this browser's IndexedDB, so that they survive a reload.
// Each correction is a record of its own: two tabs cannot overwrite each other's other lines.
import { warn } from "./common.js";

let unsaved = 0;
let failed = false;

const database = new Promise((resolve, reject) => {
  const request = indexedDB.open("inkdigit", 1);
  request.onupgradeneeded = () => {
    for (const name of ["pages", "edits"]) request.result.createObjectStore(name, { keyPath: "id" });
  };
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

async function transact(name, mode, act) {
  unsaved++;
  try {
    const transaction = (await database).transaction(name, mode);
    const request = act(transaction.objectStore(name));
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    return request.result;
  } catch {
    failed = true;
    warn("This browser cannot store your work. Export it before you reload or close the page.");
    return [];
  } finally {
    unsaved--;
  }
}

export const loadAll = (name) => transact(name, "readonly", (store) => store.getAll());
export const save = (name, record) => transact(name, "readwrite", (store) => store.put(record));
export const clear = (name) => transact(name, "readwrite", (store) => store.clear());

addEventListener("beforeunload", (event) => (failed || unsaved) && event.preventDefault());
