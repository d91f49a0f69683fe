// Elements, notices and downloads.

const SVG_TAGS = new Set(["svg", "image", "g", "rect", "text"]);

export const $ = (id) => document.getElementById(id);

// Children go in as nodes or text, never as markup, so users' text stays text.
export function element(tag, attributes = {}, ...children) {
  const made = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else made.setAttribute(name, value);
  }
  made.append(...children);
  return made;
}

export const button = (label, onclick, attributes = {}) =>
  element("button", { type: "button", onclick, ...attributes }, label);

export const counted = (count, noun) =>
  `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

const notices = new Map();

// A notice replaces the last one on its topic.
export function notify(topic, message) {
  if (notices.get(topic)?.firstChild.textContent === message) return;
  dismiss(topic);
  const notice = element(
    "li",
    {},
    element("span", {}, message),
    button("Dismiss", () => dismiss(topic)),
  );
  notices.set(topic, notice);
  $("notices").append(notice);
}

export function dismiss(topic) {
  notices.get(topic)?.remove();
  notices.delete(topic);
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Runs `job` once at a time. Calls made meanwhile cause one more run, which they wait for.
export function latest(job) {
  let running = null;
  let again = false;
  async function run() {
    try {
      do {
        again = false;
        await job();
      } while (again);
    } finally {
      running = null;
    }
  }
  return () => {
    again = true;
    return (running ??= run());
  };
}
