import { $, element, postFile } from "./common.js";

const pad = $("pad");
const pen = pad.getContext("2d");
let last = null;
let sending = false;
let changed = false;
let drawing = 0; // Counts clearings, so that a late answer cannot revive an old drawing.

function clear() {
  drawing++;
  changed = false;
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, pad.width, pad.height);
  show("Write a number above.", "hint");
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

// One request is in flight at a time, and the latest strokes follow it.
async function read() {
  changed = true;
  if (sending) return;
  sending = true;
  while (changed) {
    changed = false;
    const asked = drawing;
    try {
      const blob = await new Promise((done) => pad.toBlob(done));
      const [reading] = await postFile("api/explain", blob, "drawing.png");
      if (asked !== drawing) continue;
      const doubt = reading.status === "review" ? " (unsure)" : "";
      if (reading.text) show(reading.text + doubt, reading.status, reading.digits);
      else show("No digit yet.", "hint");
    } catch (error) {
      show(error.message, "hint review");
    }
  }
  sending = false;
}

function stroke(event) {
  const scale = pad.width / pad.clientWidth;
  const point = [event.offsetX * scale, event.offsetY * scale];
  Object.assign(pen, { lineWidth: 9, lineCap: "round", strokeStyle: "#1c2330" });
  pen.beginPath();
  pen.moveTo(...(last ?? point));
  pen.lineTo(...point);
  pen.stroke();
  last = point;
  read();
}

export function startDrawing() {
  pad.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary) return;
    pad.setPointerCapture(event.pointerId);
    stroke(event);
  });
  pad.addEventListener("pointermove", (event) => last && event.isPrimary && stroke(event));
  pad.addEventListener("lostpointercapture", () => (last = null));
  $("clear-pad").addEventListener("click", clear);
  clear();
}
