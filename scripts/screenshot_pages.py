"""Renew the docs' pictures of the report and the rating page, from a run of the real demo.

writebench demo --dir FOLDER
python -m scripts.screenshot_pages FOLDER
"""

import signal
import sys
from pathlib import Path

from playwright.sync_api import Page

from tests.support.browser import launch_chromium
from tests.support.workspace import REPOSITORY, Space

IMAGES = REPOSITORY / "docs" / "images"
WIDTH = 1240


def shoot(page: Page, name: str, down_to: str) -> None:
    """Take the page from its top to just under an element."""
    bottom = page.locator(down_to).first.evaluate("part => part.getBoundingClientRect().bottom")
    clip = {"x": 0, "y": 0, "width": WIDTH, "height": bottom + 20}
    page.screenshot(path=IMAGES / name, full_page=True, clip=clip)


def main(folder: str) -> None:
    demo = Space(Path(folder).resolve())
    with launch_chromium() as browser:
        page = browser.new_page(viewport={"width": WIDTH, "height": 700})
        page.goto((demo.root / "report/index.html").as_uri())
        shoot(page, "report.png", "#board")
        page.get_by_role("link", name="sample-florid").first.click()
        page.locator("#drafts a").first.click()
        shoot(page, "report-draft.png", ".reading")
        server = demo.start("rate", "--port", 0, "--rater", "me")
        try:
            page.goto(server.stdout.readline().split()[-1])
            page.wait_for_selector("article")
            shoot(page, "rating.png", "aside")
        finally:
            server.send_signal(signal.SIGINT)
            server.communicate()


if __name__ == "__main__":
    main(*sys.argv[1:])
