"""What a person does on the page."""

from pathlib import Path

from playwright.sync_api import expect
from support import ambiguous, encoded, picture_of, rows_of


def scans(*texts):
    """A file for each text. A question mark gives a doubtful digit, in a file like no other."""
    return {
        f"{index}.png": encoded(ambiguous()) + bytes(index)
        if text == "?"
        else encoded(picture_of(text))
        for index, text in enumerate(texts)
    }


def choose(page, files, label="Choose files"):
    page.get_by_label(label).set_input_files(
        [{"name": name, "mimeType": "image/png", "buffer": data} for name, data in files.items()]
    )


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def new_batch(page, name, kind):
    page.get_by_label("Name of a new batch").fill(name)
    page.get_by_label("What its pages hold").select_option(kind)
    click(page, "New batch")
    expect(page.locator("#batches option:checked")).to_contain_text(name)


def tally(page, text):
    expect(page.locator("#tally")).to_have_text(text)


def enter(page, text):
    page.locator("#text").fill(text)
    page.keyboard.press("Enter")


def export(page, button="Export CSV"):
    """The file, and the warnings that came before it."""
    warnings = []

    def agree(dialog):
        warnings.append(dialog.message)
        dialog.accept()

    page.on("dialog", agree)
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    page.remove_listener("dialog", agree)
    started.value.save_as(started.value.suggested_filename)
    return Path(started.value.suggested_filename), " ".join(warnings)


def exported_rows(page, button="Export CSV"):
    return rows_of(export(page, button)[0].read_text("utf-8-sig"))
