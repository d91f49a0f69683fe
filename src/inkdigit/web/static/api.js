// Requests to the server.
import { dismiss, notify } from "./dom.js";

const PATIENCE = 5000; // Milliseconds. A page takes under a second to read.
const TRIES = 30; // While the server is busy.

export class Unreachable extends Error {
  constructor() {
    super("The server did not answer. Is it still running?");
  }
}

let overdue = 0;

async function watched(answer) {
  let isLate = false;
  const timer = setTimeout(() => {
    isLate = true;
    overdue++;
    notify("slow", "The server is slow to answer. Your work is safe, and will go on when it does.");
  }, PATIENCE);
  try {
    return await answer;
  } catch (error) {
    throw error.name === "AbortError" ? error : new Unreachable();
  } finally {
    clearTimeout(timer);
    if (isLate && !--overdue) dismiss("slow");
  }
}

export async function post(path, body, signal) {
  for (let tries = 1;; tries++) {
    const response = await watched(fetch(path, { method: "POST", body, signal }));
    dismiss("unreachable");
    if (response.ok) return response;
    if (response.status !== 503 || tries === TRIES) {
      const { detail } = await response.json().catch(() => ({}));
      throw new Error(
        typeof detail === "string" ? detail : `The server answered ${response.status}.`,
      );
    }
    await new Promise((resume) => setTimeout(resume, 1000));
  }
}

export const ask = async (path, body) => (await post(path, body)).json();

export function formOf(parts) {
  const form = new FormData();
  for (const [name, part] of Object.entries(parts)) form.append(name, part);
  return form;
}

// Yields the file's digest and count of pages, and then each page as it is read.
export async function* read({ kind, template, picture }, file, signal) {
  const parts = kind === "form" ? { template: new Blob([template]), picture } : {};
  const response = await post("page/read", formOf({ kind, file, ...parts }), signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await watched(reader.read())).done;) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    for (const line of lines) yield JSON.parse(line);
  }
}

export function blobOf(dataUrl) {
  const bytes = atob(dataUrl.split(",")[1]);
  return new Blob([Uint8Array.from(bytes, (byte) => byte.charCodeAt(0))], { type: "image/jpeg" });
}
