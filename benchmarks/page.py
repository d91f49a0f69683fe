"""The page in Chromium, with 1,000 pages in a batch: a reload, and a move to the next doubt."""

import shutil
import time
from pathlib import Path
from statistics import median, quantiles

import typer
from common import show
from playwright.sync_api import sync_playwright
from service import server

PAGES, MOVES = 1000, 300
COPY_THE_FILE = """async (count) => {
    const { done, transact } = await import("./static/store.js");
    await transact("readwrite", async ({ files, pages, reviews }) => {
        const [[file], [page], [review]] = await Promise.all(
            [files, pages, reviews].map((store) => done(store.getAll())));
        for (let copy = 1; copy < count; copy++) {
            const id = `${file.id}-${copy}`;
            const own = [{ ...file.pages[0], id: `${id}/1` }];
            files.put({ ...file, id, name: `${copy}`, pages: own });
            pages.put({ ...page, id: `${id}/1` });
            reviews.put({ ...review, id: `${id}/1` });
        }
    });
}"""
# From the key to the frame that shows the next value, in milliseconds.
CONFIRM = """() => new Promise((done) => {
    const started = performance.now();
    const label = document.getElementById("label");
    const shown = label.textContent;
    const check = () => label.textContent === shown
        ? requestAnimationFrame(check) : done(performance.now() - started);
    document.getElementById("text").dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
    requestAnimationFrame(check);
})"""


def main(table: Path) -> None:
    """TABLE is a photo with some doubtful cells. It is read once, and stored 1,000 times."""
    with server() as (port, _), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"http://127.0.0.1:{port}")
        page.get_by_label("What its pages hold").select_option("tables")
        page.get_by_role("button", name="New batch").click()
        page.get_by_role("button", name="Remove batch").wait_for()
        page.get_by_label("Choose files").set_input_files(table)
        page.locator("#file-list .doubtful").wait_for()
        page.locator("#busy").wait_for(state="hidden")
        page.evaluate(COPY_THE_FILE, PAGES)
        started = time.perf_counter()
        page.reload()
        page.locator("#values .current").wait_for()
        show("reload", f"{time.perf_counter() - started:.2f} s", page.inner_text("#tally"))
        moves = []
        for _ in range(MOVES):
            page.wait_for_timeout(100)  # Faster than anyone reads.
            moves.append(page.evaluate(CONFIRM))
        show(
            "next value",
            f"median {median(moves):.0f} ms",
            f"99% {quantiles(moves, n=100)[-1]:.0f} ms",
        )


if __name__ == "__main__":
    typer.run(main)
