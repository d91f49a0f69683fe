// Brings the work that any earlier release stored up to today's version, in one transaction.

export const VERSION = 2;
const SURE_IN_VERSION_1 = 0.7;

export function upgrade({ result: database, transaction }, from) {
  const names = from < 1 ? ["pages", "edits"] : [];
  for (const name of [...names, "batches", "files", "reviews"]) {
    database.createObjectStore(name, { keyPath: "id" });
  }
  if (from === 1) gatherIntoBatch(transaction);
}

// Version 1 had loose pages of numbers. Their ids and their edits stay as they are.
function gatherIntoBatch(transaction) {
  const [batches, files, pages] = ["batches", "files", "pages"].map((name) =>
    transaction.objectStore(name)
  );
  pages.getAll().onsuccess = ({ target: { result: records } }) => {
    if (records.length) batches.put({ id: "0", name: "Earlier work", kind: "numbers" });
    let file = null;
    for (const [index, { id, reading, picture }] of records.entries()) {
      if (file?.name !== reading.file || reading.page <= file.pages.at(-1).number) {
        file = {
          id: `0/${String(index).padStart(7, "0")}`,
          name: reading.file,
          state: "done",
          pages: [],
        };
      }
      file.pages.push({ id, number: reading.page, open: 0, invalid: 0, stale: true });
      files.put(file);
      const { width, height, rotation } = reading;
      pages.put({ id, result: withStatuses(reading), picture, size: [width, height], rotation });
    }
  };
}

function withStatuses(reading) {
  const weakest = Math.min(...reading.lines.map((line) => line.confidence));
  for (const { confidence, numbers } of reading.lines) {
    const isDoubtful = confidence < SURE_IN_VERSION_1 ||
      (reading.status !== "ok" && confidence === weakest);
    for (const number of numbers) number.status ??= isDoubtful ? "review" : "ok";
  }
  return reading;
}
