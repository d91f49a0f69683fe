// Choosing, making and removing batches, and starting the page's other parts.
import { changes, createBatch, openBatch, removeBatch, saveBatch, work } from "./batch.js";
import { $, counted, element } from "./dom.js";
import { startDrawing } from "./draw.js";
import { startEditor } from "./editor.js";
import { startExports } from "./export.js";
import { startFiles } from "./files.js";
import { enqueue, isUnread } from "./queue.js";
import { startReview } from "./review.js";

let listed = null;

function showBatches() {
  if (listed === work.batches) return;
  listed = work.batches;
  $("batches").replaceChildren(
    ...listed.map(({ id, name, kind }) => element("option", { value: id }, `${name} (${kind})`)),
  );
  $("batches").value = work.batch?.id ?? "";
  $("open-batch").hidden = !work.batch;
}

async function remove() {
  await openBatch(work.batch.id); // Another tab may have added files.
  const { batch, files } = work;
  if (!batch) return;
  const question = `Remove ${batch.name}, with ${
    counted(files.size, "file")
  } and your corrections? Export it first to keep them.`;
  if (confirm(question)) await removeBatch(batch, new Set(files.keys()));
}

changes.addEventListener("files", showBatches);
changes.addEventListener(
  "batch",
  () => work.batch && enqueue(work.batch, [...work.files.values()].filter(isUnread)),
);
$("batches").addEventListener("change", ({ target }) => openBatch(target.value));
$("remove-batch").addEventListener("click", remove);
$("rename-batch").addEventListener("click", () => {
  const name = prompt("The batch's name", work.batch.name)?.trim();
  if (name) saveBatch({ ...work.batch, name });
});
$("new-batch").addEventListener("submit", (event) => {
  event.preventDefault();
  createBatch($("batch-name").value.trim(), $("kind").value);
  $("batch-name").value = "";
});
for (const start of [startDrawing, startFiles, startEditor, startReview, startExports]) start();
await openBatch(location.hash.slice(1));
