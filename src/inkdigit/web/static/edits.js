// A page's values, and a person's edits of them. The server says what each edit amounts to.
import { ask, Unreachable } from "./api.js";
import { changeFile, pagesOf, work } from "./batch.js";
import { notify } from "./dom.js";
import { done, transact, under } from "./store.js";

const AT_ONCE = 40; // Pages in one request.

export const isOpen = ({ state }) => state === "doubtful" || state === "invalid";

export const tallyOf = (values) => ({
  open: values.filter(isOpen).length,
  invalid: values.filter(({ state }) => state === "invalid").length,
  stale: false,
});

async function editsOf(id, stores) {
  const records = await done(stores.edits.getAll(under(`${id}/`)));
  return Object.fromEntries(
    records.map(({ id: own, text, checked }) => [own.slice(id.length + 1), { text, checked }]),
  );
}

export const loadPages = (ids) =>
  transact("readonly", (stores) =>
    Promise.all(ids.map(async (id) => ({
      values: [],
      ...(await done(stores.pages.get(id))),
      ...(await done(stores.reviews.get(id))),
      edits: await editsOf(id, stores),
    }))));

const isSame = (first, second) => JSON.stringify(first ?? null) === JSON.stringify(second ?? null);

// Stores `edit`, or none, unless another tab has changed the one that this tab has `seen`.
export async function saveEdit(page, key, edit, seen) {
  let isSaved = false;
  await changeFile(page.file.id, async (file, { edits }) => {
    const id = `${page.id}/${key}`;
    const stored = await done(edits.get(id));
    isSaved = isSame(stored && { text: stored.text, checked: stored.checked }, seen);
    if (!isSaved) return;
    if (edit) edits.put({ id, ...edit });
    else edits.delete(id);
    file.pages.find((each) => each.id === page.id).stale = true;
  });
  return isSaved;
}

export const bodyOf = ({ kind, template }, pages) =>
  JSON.stringify({ kind, template, pages: pages.map(({ result, edits }) => ({ result, edits })) });

// Has the server judge the pages whose edits it has not seen. Returns whether it could.
export async function reviewStale() {
  const { batch } = work;
  const stale = pagesOf(work.files.values()).filter((page) => page.stale);
  try {
    for (let start = 0; start < stale.length; start += AT_ONCE) {
      const some = stale.slice(start, start + AT_ONCE);
      const pages = await loadPages(some.map((page) => page.id));
      const answers = await ask("page/review", bodyOf(batch, pages));
      await Promise.all(some.map((page, index) => keep(page, pages[index].edits, answers[index])));
    }
    return true;
  } catch (error) {
    const rest = error instanceof Unreachable
      ? " Your edits are kept, and will be checked when it does."
      : "";
    notify("unreachable", error.message + rest);
    return false;
  }
}

const keep = (page, judged, answer) =>
  changeFile(page.file.id, async (file, stores) => {
    if (!isSame(await editsOf(page.id, stores), judged)) return;
    stores.reviews.put({ id: page.id, ...answer });
    Object.assign(file.pages.find((each) => each.id === page.id), tallyOf(answer.values));
  });
