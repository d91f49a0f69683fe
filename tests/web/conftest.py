import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    program = (
        os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def context(browser):
    """A new profile, in which no script may fail or ask anything of another host."""
    with browser.new_context() as context:
        faults, local = [], ("http://127.0.0.1", "blob:", "data:")
        context.on("weberror", lambda fault: faults.append(fault.error.stack))
        context.on("request", lambda r: r.url.startswith(local) or faults.append(r.url))
        yield context
        assert not faults


@pytest.fixture
def page(context, server):
    page = context.new_page()
    page.goto(server)
    return page
