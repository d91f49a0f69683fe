export const $ = (id) => document.getElementById(id);

// Children go in as nodes or text, never as markup, so users' text stays text.
export function element(tag, attributes = {}, ...children) {
  const isSvg = ["svg", "image", "g", "rect", "text"].includes(tag);
  const made = isSvg
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export function warn(message) {
  $("warning").textContent = message;
  $("warning").hidden = false;
  $("warning").scrollIntoView({ block: "nearest" });
}

export async function post(path, body) {
  for (let tries = 1; ; tries++) {
    const response = await fetch(path, { method: "POST", body }).catch(() => {
      throw new Error("The server did not answer. Is it still running?");
    });
    if (response.ok) return response;
    if (response.status !== 503 || tries === 30) {
      const { detail } = await response.json().catch(() => ({}));
      throw new Error(typeof detail === "string" ? detail : `The server answered ${response.status}.`);
    }
    await new Promise((resume) => setTimeout(resume, 1000));
  }
}

export async function postFile(path, blob, name) {
  const form = new FormData();
  form.append("file", blob, name);
  return (await post(path, form)).json();
}
