// Sends waiting files to the server, and stores each page as it comes back.
import { blobOf, read, Unreachable } from "./api.js";
import { addFiles, changeFile, newId, removeFile, work } from "./batch.js";
import { counted, notify } from "./dom.js";
import { tallyOf } from "./edits.js";
import { done, under } from "./store.js";

const AT_ONCE = 3; // Browsers allow six connections, and reviewing needs one.

const waiting = [];
const reading = new Map(); // From a file's id to the controller that stops it.
const repeats = new Set(); // What the latest notice about repeated files names.

export const isUnread = ({ state }) => state === "waiting" || state === "reading";
export const canRetry = ({ state }) => state === "failed" || state === "cancelled";

export async function add(batch, given) {
  repeats.clear();
  const records = given.map(({ name, blob }) => ({
    id: `${batch.id}/${newId()}`,
    name,
    blob,
    state: "waiting",
    pages: [],
  }));
  await addFiles(batch, records);
  enqueue(batch, records);
}

export function enqueue(batch, files) {
  const known = new Set([...reading.keys(), ...waiting.map(({ id }) => id)]);
  waiting.push(...files.filter(({ id }) => !known.has(id)).map(({ id }) => ({ batch, id })));
  while (reading.size < AT_ONCE && waiting.length) start(waiting.shift());
}

export async function retry(files) {
  const { batch } = work;
  await Promise.all(files.map(({ id }) => changeFile(id, (file) => (file.state = "waiting"))));
  enqueue(batch, files);
}

export function stop(id) {
  reading.get(id)?.abort();
  return changeFile(
    id,
    (file) => isUnread(file) && Object.assign(file, { state: "cancelled", message: "" }),
  );
}

async function start({ batch, id }) {
  const controller = new AbortController();
  reading.set(id, controller);
  try {
    await readFile(batch, id, controller.signal);
  } catch (error) {
    if (error instanceof Unreachable) {
      notify("unreachable", `${error.message} Then retry the unread files.`);
    }
    await changeFile(
      id,
      (file) => isUnread(file) && Object.assign(file, { state: "failed", message: error.message }),
    );
  } finally {
    controller.abort();
    reading.delete(id);
    enqueue(batch, []);
  }
}

async function readFile(batch, id, signal) {
  let file = await changeFile(
    id,
    (own) => isUnread(own) && Object.assign(own, { state: "reading", message: "" }),
  );
  if (file?.state !== "reading") return;
  for await (const line of read(batch, file.blob, signal)) {
    file = line.digest
      ? await identify(batch, file, line)
      : await changeFile(id, (own, stores) => keep(own, line, stores));
    if (file?.state !== "reading") return; // It was cancelled or removed, perhaps in another tab.
  }
  await changeFile(id, (own) => {
    own.state = "done";
    delete own.blob;
  });
}

// A file that the batch has is dropped. One that takes the place of an unread one replaces it.
async function identify(batch, { id, name }, { digest, count }) {
  let twin, unread, namesake;
  const file = await changeFile(id, async (own, { files }) => {
    const others = (await done(files.getAll(under(`${batch.id}/`)))).filter((each) =>
      each.id !== id
    );
    twin = others.find((each) => each.digest === digest && (each.pages.length || !canRetry(each)));
    unread = others.filter((each) =>
      canRetry(each) && !each.pages.length && each.name === name && each.blob.size === own.blob.size
    );
    namesake = others.some((each) => each.name === name && each.digest && each.digest !== digest);
    if (!twin) Object.assign(own, { digest, count });
  });
  await Promise.all((unread ?? []).map((each) => removeFile(each.id)));
  if (twin) {
    await removeFile(id);
    if (twin.blob && !isUnread(twin)) await retry([twin]);
    repeats.add(id);
    notify(
      "repeat",
      `This batch already had ${
        counted(repeats.size, "file")
      } that you added, such as ${name}. None was added twice.`,
    );
    return undefined;
  }
  if (namesake) notify("namesake", `This batch has another file named ${name}. Both are kept.`);
  return file;
}

function keep(file, { result, values, preview, size, rotation }, { pages, reviews }) {
  const id = `${file.id}/${result.page}`;
  // After a retry, the pages that were read before keep their edits.
  if (file.state !== "reading" || file.pages.some((page) => page.id === id)) return;
  pages.put({
    id,
    result: { ...result, file: file.name },
    picture: preview && blobOf(preview),
    size,
    rotation,
  });
  reviews.put({ id, values, message: result.message });
  const error = result.status === "error" ? result.message : "";
  file.pages.push({ id, number: result.page, error, ...tallyOf(values) });
}
