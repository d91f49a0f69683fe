// A page's picture, shown upright. A sheet has its `size`, its `rotation` and its picture's `url`.
import { element } from "./dom.js";

export const uprightSize = (
  { size: [width, height], rotation },
) => (rotation % 180 ? [height, width] : [width, height]);

// From the picture's pixels to the upright page.
function turning({ size: [width, height], rotation }) {
  const shift = { 0: [0, 0], 90: [0, width], 180: [width, height], 270: [height, 0] }[rotation];
  return new DOMMatrix().translate(...shift).rotate(-rotation);
}

function moved([left, top, right, bottom], matrix) {
  const [a, b] = [{ x: left, y: top }, { x: right, y: bottom }].map((point) =>
    matrix.transformPoint(point)
  );
  return [Math.min(a.x, b.x), Math.min(a.y, b.y), Math.max(a.x, b.x), Math.max(a.y, b.y)].map(
    Math.round,
  );
}

export const upright = (sheet, box) => moved(box, turning(sheet));
export const asStored = (sheet, box) => moved(box, turning(sheet).inverse());

export const outline = ([x, y, right, bottom], attributes = {}) =>
  element("rect", { x, y, width: right - x, height: bottom - y, ...attributes });

export function frame(svg, [left, top, right, bottom]) {
  svg.setAttribute("viewBox", `${left} ${top} ${right - left} ${bottom - top}`);
}

// The box with so many of its heights around it, as far as the page goes.
export function around(sheet, [left, top, right, bottom], across, down) {
  const [width, height] = uprightSize(sheet);
  const unit = bottom - top;
  if (!unit) return [0, 0, width, height];
  const grown = [
    left - across * unit,
    top - down * unit,
    right + across * unit,
    bottom + down * unit,
  ];
  return grown.map((edge, side) => Math.min(Math.max(edge, 0), side % 2 ? height : width));
}

export function view(sheet, label, ...overlay) {
  const [width, height] = sheet.size;
  const image = element("image", {
    href: sheet.url,
    width,
    height,
    preserveAspectRatio: "none",
    transform: turning(sheet),
  });
  const svg = element("svg", { role: "img", "aria-label": label }, image, ...overlay);
  frame(svg, [0, 0, ...uprightSize(sheet)]);
  return svg;
}

// An upright JPEG of a box on the upright page. `bitmap` is the sheet's picture, at any size.
export function cutOut(sheet, bitmap, [left, top, right, bottom]) {
  const scale = bitmap.width / sheet.size[0];
  const canvas = new OffscreenCanvas(
    Math.max(1, (right - left) * scale),
    Math.max(1, (bottom - top) * scale),
  );
  const pen = canvas.getContext("2d");
  pen.setTransform(new DOMMatrix().scale(scale).translate(-left, -top).multiply(turning(sheet)));
  pen.drawImage(bitmap, 0, 0, ...sheet.size);
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.92 });
}
