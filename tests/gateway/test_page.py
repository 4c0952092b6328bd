"""The webhook log in Chromium. With SCREENSHOT set to a file, it saves what it saw."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.gateway.test_admin import age_secrets
from tests.harness.gateway import TOKEN, Gateway
from tests.harness.servers import until

MARKUP = "</pre><img src=x onerror=alert(1)><script>alert(2)</script>"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        expect.set_options(timeout=30_000)
        yield browser.new_page(viewport={"width": 1200, "height": 760})


@pytest.mark.debian
def test_signing_in_reading_and_replaying(page, sqlite, sink):
    answers = {"invoice.paid": (503, "upstream is restarting"), MARKUP: (400, MARKUP)}
    sink.answer = lambda request: answers.get(request.event["type"], (200, "processed"))
    surprises = []
    page.on("dialog", surprises.append)
    page.on("pageerror", surprises.append)
    with Gateway(sqlite, "--dev") as gateway:
        gateway.plugin(f"{sink.url}/crm")
        plugin, _ = gateway.plugin(f"{sink.url}/billing")
        age_secrets(sqlite, plugin, 91)
        for kind in ["conversation.created", "invoice.paid", MARKUP, "message.received"]:
            gateway.emit(plugin, {"text": MARKUP}, type=kind)
        until(
            lambda: all(record["attempts"] for record in gateway.ok("GET", f"{plugin}/webhook-log"))
        )
        gateway.dead(plugin)

        page.goto(gateway.url)
        for token in ["wrong", f" {TOKEN} "]:
            expect(page.locator("details")).to_have_count(0)
            page.get_by_label("Admin token").fill(token)
            page.get_by_role("button", name="Sign in").click()
            expect(page.get_by_role("alert")).to_have_count(int(token == "wrong"))
        expect(page.locator("details")).to_have_count(4)
        expect(page.get_by_role("status")).to_contain_text("Time to rotate")
        dead = page.locator("details", has=page.locator(".dead"))
        dead.locator(".badge").click()
        for part in ["strong", "pre", "td code"]:
            expect(dead.locator(part)).to_contain_text(MARKUP)
        expect(page.locator("main img, main script")).to_have_count(0)
        if "SCREENSHOT" in os.environ:
            page.screenshot(path=os.environ["SCREENSHOT"])

        answers.pop(MARKUP)
        page.get_by_role("button", name="Dead letters").click()
        expect(page.locator("details")).to_have_count(1)
        page.get_by_role("button", name="Replay").click()
        expect(page.get_by_text("No dead letters.")).to_be_visible()
        page.get_by_role("button", name="Send a test event").click()
        expect(page.get_by_text("webhook.test", exact=True)).to_be_visible()
        until(lambda: [got.event["type"] for got in sink.requests].count(MARKUP) == 2)

        page.get_by_role("button", name="Automation").click()
        expect(page.get_by_text("No deliveries")).to_be_visible()
        page.get_by_role("button", name="Sign out").click()
        page.reload()
        expect(page.get_by_label("Admin token")).to_be_visible()
    assert surprises == []
