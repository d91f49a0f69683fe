// All work lives in this browser's IndexedDB. docs/formats.md describes its records.
import { notify } from "./dom.js";
import { upgrade, VERSION } from "./upgrade.js";

let unsaved = 0;

export const done = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

const opening = indexedDB.open("inkdigit", VERSION);
opening.onupgradeneeded = (event) => upgrade(opening, event.oldVersion);
opening.onblocked = () =>
  notify("store", "Close inkdigit's other tabs, so that your work can be opened.");
const database = done(opening).then((opened) => {
  opened.onversionchange = () => opened.close();
  return opened;
});

// The range of the ids that start with `prefix`. Each record's id starts with its owner's.
export const under = (prefix) => IDBKeyRange.bound(prefix, `${prefix}\uffff`);

// All that `act` writes is stored, or none of it. It may wait only for the store's own requests.
export async function transact(mode, act) {
  const isWrite = mode === "readwrite";
  unsaved += isWrite;
  try {
    const opened = await database;
    const names = [...opened.objectStoreNames];
    const transaction = opened.transaction(names, mode, { durability: "relaxed" });
    const ended = new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    const stores = Object.fromEntries(names.map((name) => [name, transaction.objectStore(name)]));
    return (await Promise.all([act(stores), ended]))[0];
  } catch (error) {
    notify("store", `This browser could not store or open your work: ${error?.message}`);
    throw error;
  } finally {
    unsaved -= isWrite;
  }
}

export const loadAll = (name, range) =>
  transact("readonly", (stores) => done(stores[name].getAll(range)));

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
