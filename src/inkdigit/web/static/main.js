import { $, element, postFile, warn } from "./common.js";
import { startDrawing } from "./draw.js";
import { exportLessons, exportTable } from "./export.js";
import { add, nameOf, pages, removeAll, restore } from "./pages.js";
import { showReview } from "./review.js";

const failures = [];
let done = 0;
let total = 0;
let queue = restore().then(showReview, () => warn("The server did not answer. Reload the page."));

function showProgress() {
  if (done === total) done = total = 0;
  $("busy").hidden = !total;
  $("busy").querySelector("span").textContent = `Reading file ${done + 1} of ${total}`;
  Object.assign($("busy").querySelector("progress"), { max: total || 1, value: done });
}

function fail(reading) {
  failures.push(reading);
  $("failures").append(element("li", {}, `${nameOf({ reading })}: ${reading.message}`));
}

async function readFile(file) {
  try {
    for (const reading of await postFile("api/read?previews=true", file, file.name)) {
      (reading.status === "error" ? fail : add)({ ...reading, file: file.name });
    }
  } catch (error) {
    fail({ file: file.name, status: "error", message: error.message });
  }
  done++;
  showProgress();
  showReview();
}

function readFiles(files) {
  total += files.length;
  for (const file of files) queue = queue.then(() => readFile(file));
  showProgress();
}

for (const input of [$("files"), $("camera")]) {
  input.addEventListener("change", () => {
    readFiles([...input.files]);
    input.value = "";
  });
}
addEventListener("paste", (event) => readFiles([...event.clipboardData.files]));
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    $("drop").classList.toggle("over", type === "dragover");
    if (type === "drop") readFiles([...event.dataTransfer.files]);
  });
}
addEventListener("beforeunload", (event) => total && event.preventDefault());

$("export-csv").addEventListener("click", () => exportTable("csv", failures));
$("export-xlsx").addEventListener("click", () => exportTable("xlsx", failures));
$("export-zip").addEventListener("click", exportLessons);
$("remove-all").addEventListener("click", async () => {
  if (!confirm(`Remove all ${pages.length} pictures and your corrections? Export them first to keep them.`)) return;
  await removeAll();
  failures.length = 0;
  $("failures").replaceChildren();
  showReview();
});
startDrawing();
