// The drawing pad.
import { ask, formOf } from "./api.js";
import { $, element, latest } from "./dom.js";

const PEN_WIDTH = 9;
const pad = $("pad");
const pen = pad.getContext("2d");
let strokes = []; // Each is a list of points.
let pointer = null; // The one that is drawing.

function paint() {
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, pad.width, pad.height);
  Object.assign(pen, {
    lineWidth: PEN_WIDTH,
    lineCap: "round",
    lineJoin: "round",
    strokeStyle: "#1c2330",
  });
  for (const [[x, y], ...rest] of strokes) {
    pen.beginPath();
    // A path of no length would leave no mark, and a click is a decimal point.
    pen.arc(x, y, rest.length ? 0.1 : PEN_WIDTH / 5, 0, 2 * Math.PI);
    for (const point of rest) pen.lineTo(...point);
    pen.stroke();
  }
  $("undo-stroke").disabled = !strokes.length;
  if (strokes.length) read();
  else show("Write a number above.", "hint");
}

function show(text, style, digits = []) {
  $("drawn").textContent = text;
  $("drawn").className = style;
  $("digits").replaceChildren(...digits.map(digitCard));
}

function digitCard({ text, image, probabilities }) {
  const bars = Object.entries(probabilities).map(([name, probability]) => {
    const bar = element("i");
    bar.style.height = `${40 * probability}px`;
    return element("span", { title: `${name}: ${(100 * probability).toFixed(1)}%` }, bar, name);
  });
  const label = `${text}, ${Math.round(100 * probabilities[text])}% likely`;
  return element(
    "li",
    {},
    element("img", { src: image, alt: `The digit ${text} at 28 by 28 pixels` }),
    element("div", { class: "bars", role: "img", "aria-label": label }, ...bars),
  );
}

const read = latest(async () => {
  try {
    const file = await new Promise((done) => pad.toBlob(done));
    const [{ text, status, digits }] = await ask("api/explain", formOf({ file }));
    if (!strokes.length) return; // A late answer must not revive a cleared drawing.
    if (text) show(status === "review" ? `${text} (unsure)` : text, status, digits);
    else show("No digit yet.", "hint");
  } catch (error) {
    show(error.message, "hint review");
  }
});

function extend({ pointerId, offsetX, offsetY }) {
  if (pointerId !== pointer) return;
  const scale = pad.width / pad.clientWidth;
  strokes.at(-1)?.push([offsetX * scale, offsetY * scale]);
  paint();
}

export function startDrawing() {
  pad.addEventListener("pointerdown", (event) => {
    if (pointer !== null) return; // A second finger, or a resting palm.
    pointer = event.pointerId;
    pad.setPointerCapture(pointer);
    strokes.push([]);
    extend(event);
  });
  pad.addEventListener("pointermove", extend);
  pad.addEventListener(
    "lostpointercapture",
    ({ pointerId }) => pointerId === pointer && (pointer = null),
  );
  for (const [id, kept] of [["undo-stroke", -1], ["clear-pad", 0]]) {
    $(id).addEventListener("click", () => {
      strokes = strokes.slice(0, kept);
      paint();
    });
  }
  paint();
}
