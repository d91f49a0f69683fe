// The template editor. Its draft is part of the batch, and the server turns it into a template.
import { ask, blobOf, formOf, read } from "./api.js";
import { changes, saveBatch, work } from "./batch.js";
import { $, button, dismiss, download, element, latest, notify } from "./dom.js";
import { asStored, outline, upright, uprightSize, view } from "./sheet.js";

const TYPES = ["number", "integer", "decimal", "digits", "date", "time", "tick"];
const SETTINGS = ["rows", "columns", "min", "max", "length", "decimals"];
const SMALLEST = 6; // Pixels on screen. A shorter drag is a click.
const HANDLE = 14; // Pixels on screen. A drag from this near a box's lower right corner resizes it.

let draft = null; // The form's `picture`, how it is `shown`, its `fields` and its `checks`.
let sheet = null;
let readings = [];

function showBoxes() {
  const size = Math.max(...sheet.size) / 55;
  const label = ([x, y], text, style) =>
    element("text", { x, y, "font-size": size, class: style }, text);
  $("canvas").querySelector("g").replaceChildren(
    ...readings.map(({ box }) => outline(upright(sheet, box), { class: "cell" })),
    ...draft.fields.flatMap((
      { name, box },
    ) => [outline(upright(sheet, box)), label(upright(sheet, box), name, "name")]),
    ...readings.map(({ box, text, state }) => label(upright(sheet, box).slice(2), text, state)),
  );
}

function rowOf(field) {
  const control = (tag, setting, attributes, ...children) => {
    const oninput = ({ target: { value, type } }) => {
      field[setting] = type !== "number" ? value : value === "" ? undefined : Number(value);
      changed();
    };
    const made = element(tag, { oninput, ...attributes }, ...children);
    made.value = field[setting] ?? "";
    return element("label", {}, setting, made);
  };
  const remove = () => {
    draft.fields.splice(draft.fields.indexOf(field), 1);
    showDraft();
    changed();
  };
  return element(
    "li",
    {},
    control("input", "name", {}),
    control("select", "type", {}, ...TYPES.map((type) => element("option", {}, type))),
    ...SETTINGS.map((setting) => control("input", setting, { type: "number", step: "any" })),
    button("Remove field", remove),
  );
}

function showDraft() {
  $("drafting").hidden = !draft;
  if (!draft) return;
  if (sheet) URL.revokeObjectURL(sheet.url);
  sheet = { ...draft.shown, url: URL.createObjectURL(draft.shown.preview) };
  $("canvas").replaceChildren(view(sheet, "The form, with its fields", element("g")));
  $("field-list").replaceChildren(...draft.fields.map(rowOf));
  $("checks").value = draft.checks.join("\n");
  showBoxes();
}

function written({ picture, fields, checks }) {
  const names = fields.map(({ name }) => name);
  const repeated = names.find((name, index) => names.indexOf(name) < index);
  if (repeated !== undefined) throw new Error(`Two fields are named ${repeated}.`);
  const named = Object.fromEntries(fields.map(({ name, ...settings }) => [name, settings]));
  return ask(
    "page/template/write",
    JSON.stringify({ picture: picture.name, checks, fields: named }),
  );
}

// Stores the draft, and tries it on its own picture. Only one that works becomes the template.
const tryDraft = latest(async () => {
  const own = draft;
  const batch = { ...work.batch, draft: own, picture: own.picture, template: "" };
  let [found, verdict] = [[], "Drag a box around each field, or around a block of like cells."];
  await saveBatch(batch);
  try {
    if (own.fields.length) {
      const template = await written(own);
      for await (const { values } of read({ ...batch, template }, own.picture)) {
        if (values) found = found.length ? found : values;
      }
      if (own === draft) await saveBatch({ ...batch, template });
      verdict = `This picture reads: ${
        found.slice(0, 40).map(({ key, text }) => `${key} = ${text || "nothing"}`).join(", ")
      }`;
    }
  } catch (error) {
    verdict = error.message;
  }
  if (own !== draft) return;
  [readings, $("verdict").textContent] = [found, verdict];
  showBoxes();
});

function changed() {
  readings = [];
  $("verdict").textContent = "Reading…";
  showBoxes();
  tryDraft();
}

// The files may be a picture, a template, or both.
async function take(files) {
  const template = files.find(({ name }) => /\.toml$/i.test(name));
  const picture = files.find((file) => file !== template);
  const next = { fields: [], checks: [], ...draft };
  dismiss("template");
  try {
    if (template) {
      const { fields, checks = [], picture: name } = await ask("page/template/open", template);
      if (!picture && !draft) {
        throw new Error(`Choose ${template.name} together with its picture, ${name}.`);
      }
      next.fields = Object.entries(fields).map(([name, own]) => ({
        ...own,
        name,
        type: (own.type ?? "number").trim().toLowerCase(),
      }));
      next.checks = checks;
    }
    if (picture) {
      const shown = await ask("page/picture", formOf({ file: picture }));
      Object.assign(next, { picture, shown: { ...shown, preview: blobOf(shown.preview) } });
    }
  } catch (error) {
    return notify("template", error.message);
  }
  draft = next;
  showDraft();
  changed();
}

// A drag makes a field, moves the one that it starts in, or resizes one by its corner.
function drag(event) {
  if (!event.isPrimary) return;
  const matrix = $("canvas").firstChild.getScreenCTM().inverse();
  const [width, height] = uprightSize(sheet);
  const pointOf = ({ clientX, clientY }) => {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(matrix);
    return [Math.min(Math.max(x, 0), width), Math.min(Math.max(y, 0), height)];
  };
  const [x, y] = pointOf(event);
  const holds = ([left, top, right, bottom]) => left < x && x < right && top < y && y < bottom;
  const held = draft.fields.findLast(({ box }) => holds(upright(sheet, box)));
  const [left, top, right, bottom] = held ? upright(sheet, held.box) : [x, y, x, y];
  const isMove = held && Math.max(right - x, bottom - y) > HANDLE * matrix.a;
  const names = new Set(draft.fields.map(({ name }) => name));
  let count = names.size + 1;
  while (names.has(`field${count}`)) count++;
  const field = held ?? { name: `field${count}`, type: "number" };
  const ended = new AbortController();
  $("canvas").setPointerCapture(event.pointerId);
  $("canvas").addEventListener("pointermove", (moved) => {
    const [u, v] = pointOf(moved);
    if (!field.box && Math.min(Math.abs(u - x), Math.abs(v - y)) < SMALLEST * matrix.a) return;
    if (!field.box) draft.fields.push(field);
    field.box = asStored(
      sheet,
      isMove ? [left + u - x, top + v - y, right + u - x, bottom + v - y] : [left, top, u, v],
    );
    readings = [];
    showBoxes();
  }, ended);
  $("canvas").addEventListener("lostpointercapture", () => {
    ended.abort();
    if (!field.box) return;
    if (!held) $("field-list").append(rowOf(field));
    const name = $("field-list").children[draft.fields.indexOf(field)].querySelector("input");
    name.focus({ preventScroll: true });
    name.select();
    changed();
  }, ended);
}

export function startEditor() {
  changes.addEventListener("batch", () => {
    [draft, readings, $("verdict").textContent] = [work.batch?.draft ?? null, [], ""];
    showDraft();
    if (draft && !work.batch.template) changed();
  });
  changes.addEventListener("files", () => {
    $("editor").hidden = work.batch?.kind !== "form";
    // All of a batch's rows have the same fields.
    $("editing").hidden = work.files.size > 0;
    $("locked").hidden = !work.files.size;
    $("save-template").disabled = !work.batch?.template;
  });
  $("template-files").addEventListener("change", ({ target }) => {
    take([...target.files]);
    target.value = "";
  });
  $("editing").addEventListener("drop", (event) => {
    event.preventDefault();
    event.stopPropagation();
    take([...event.dataTransfer.files]);
  });
  $("canvas").addEventListener("pointerdown", drag);
  $("checks").addEventListener("input", ({ target }) => {
    draft.checks = target.value.split("\n").filter((line) => line.trim());
    changed();
  });
  $("save-template").addEventListener(
    "click",
    () => download(`${work.batch.name}.toml`, new Blob([work.batch.template])),
  );
}
