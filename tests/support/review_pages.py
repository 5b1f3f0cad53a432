"""The review command in a process of its own, and its page in a browser."""

import re
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect

PAGE = "getElement(document.querySelector('.review'))"
VIEW = f"{PAGE}.$refs.view"
expect.set_options(timeout=30_000)


@contextmanager
def served(*words):
    """Yield the process, with the page's address as ``url``. It is killed at the end."""
    command = [sys.executable, "-m", "crackbench", "review", *map(str, words), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.url = re.search(r"http://\S+", process.stdout.readline())[0]
            yield process
        finally:
            process.kill()


class Tab:
    """A page, used as an engineer would. It notes each request and each script error."""

    def __init__(self, browser, url, width=1400, height=900):
        self.page, self.url = browser.new_page(viewport=dict(width=width, height=height)), url
        self.requests, self.errors = [], []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", lambda m: m.type == "error" and self.errors.append(m.text))
        self.page.goto(url)
        expect(self.page.locator(".side .verdict")).to_be_visible()

    def open(self, name):
        self.page.locator(".photos").get_by_text(name, exact=True).click()
        self.expect(".side .title").to_have_text(name)

    def expect(self, selector):
        return expect(self.page.locator(selector))

    def expect_message(self, text):
        expect(self.page.locator(".q-notification", has_text=text).first).to_be_visible()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True).first

    def view(self, expression):
        """Return something that the photo's view holds."""
        return self.page.evaluate(f"{VIEW}.{expression}")

    def on_screen(self, x, y):
        point = self.view(f"map.latLngToContainerPoint([{y}, {x}])")
        box = self.page.locator(".photo-view").bounding_box()
        return box["x"] + point["x"], box["y"] + point["y"]

    def click(self, *places):
        for place in places:
            self.page.mouse.click(*self.on_screen(*place))

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def use(self, key, *places, answers=(), finish=False):
        """Choose a tool by its key, click some places in the photo, and answer its questions."""
        self.press(key)
        self.click(*places)
        if finish:
            self.press("Enter")
        if answers:
            self.answer(*answers)

    def answer(self, *answers):
        for number, answer in enumerate(answers):
            self.page.locator(".question input").nth(number).fill(answer)
        self.press("Enter")

    def settle(self):
        """Wait until the server has done all that this tab has asked of it."""
        self.page.evaluate(f"{PAGE}.call('poll')")

    def expect_edits(self, *titles):
        """Wait for the list of edits, the last first. A title may be a pattern."""
        self.expect(".question").to_have_count(0)
        self.expect(".edits b").to_have_text([re.compile(title) for title in titles])

    def fetch(self, name):
        """Return an output, as its link gives it."""
        response = self.page.request.get(f"{self.url}survey/{name}", timeout=300_000)
        assert response.ok, response.text()
        return response.body()
