"""What a person does on the page, alone in its window or in Airflow's frame."""

import csv
import io
import re
from contextlib import contextmanager
from urllib.parse import urlencode, urlsplit

from tests.page.browser import PATIENCE_MILLISECONDS, expect


class Visitor:
    def __init__(self, page, url, frame=None):
        self.page, self.url = page, url
        self.root = frame or page
        self.expected_refusals = set()

    def open(self, view="", **params):
        self.page.goto("about:blank")
        self.page.goto(f"{self.url}/#/{view}?{urlencode(params)}")
        self.wait()

    def wait(self):
        """Until the view that was asked for has taken the place of the last."""
        expect(self.root.locator("main:not([aria-busy]) > :visible").first).to_be_visible()

    def role(self, role, name=None):
        return self.root.get_by_role(role, name=name, exact=True)

    def sees(self, text, within="main"):
        expect(self.root.locator(within)).to_contain_text(text)

    def follow(self, link, text):
        self.role("link", link).click()
        self.sees(text)

    @property
    def search(self):
        return self.role("combobox", "Search tables, columns and tasks")

    @property
    def details(self):
        return self.role("region", "Details")

    @property
    def graph(self):
        return self.role("region", "Graph")

    def row(self, name):
        named = self.root.locator(f'.name[title="{name}"]')
        return self.role("treegrid").get_by_role("row").filter(has=named)

    def select(self, name):
        self.row(name).first.locator(".name").click()

    def unfold(self, name):
        self.row(name).first.locator(".twisty").click()

    def sees_tree(self, *names):
        expect(self.role("treegrid").locator(".name")).to_have_text(list(names))

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def export_bytes(self, button="Export CSV"):
        with self.page.expect_download() as download:
            self.role("button", button).click()
        assert download.value.suggested_filename.endswith(".csv")
        return download.value.path().read_bytes()

    def export(self, button="Export CSV"):
        text = self.export_bytes(button).decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(text, newline="")))

    def copy(self, button):
        """Clicks it, and gives what can then be pasted."""
        self.role("button", button).first.click()
        expect(self.root.locator(".toast")).to_have_text("Copied.")
        other = self.page.context.new_page()
        other.set_content("<textarea></textarea>")
        other.locator("textarea").press("ControlOrMeta+v")
        expect(other.locator("textarea")).not_to_be_empty()
        pasted = other.locator("textarea").input_value()
        other.close()
        return pasted


@contextmanager
def visiting(browser, url, **options):
    """Fails on any error in our page's console, any dialog, and any request to another origin."""
    context = browser.new_context(**{"viewport": {"width": 1400, "height": 800}} | options)
    context.set_default_timeout(PATIENCE_MILLISECONDS)
    visitor, faults = Visitor(context.new_page(), url.rstrip("/")), []

    def is_ours(text):
        return visitor.url in text

    def on_message(message):
        status = re.match(r"Failed to load resource: \D*(\d*)", message.text)
        expected = status and int(status[1] or 0) in visitor.expected_refusals
        if message.type == "error" and is_ours(message.location["url"]) and not expected:
            faults.append(f"{message.text} {message.location['url']}")

    def on_request(request):
        is_web = request.url.startswith("http")
        if is_web and urlsplit(request.url).netloc != urlsplit(url).netloc:
            faults.append(request.url)

    def on_error(error):
        if visitor.root is visitor.page or is_ours(error.stack or ""):
            faults.append(f"{error} {error.stack}")

    visitor.page.on("console", on_message)
    visitor.page.on("request", on_request)
    visitor.page.on("pageerror", on_error)
    visitor.page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    try:
        yield visitor
        assert faults == []
    finally:
        context.close()
