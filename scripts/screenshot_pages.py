"""Renew the docs' pictures of the report, the rating page and the Dagster UI, from a run of the real demo.

writebench demo --dir FOLDER
python -m scripts.screenshot_pages FOLDER
"""

import signal
import sys
from pathlib import Path

from playwright.sync_api import Page

from tests.support.browser import launch_chromium
from tests.support.dagster_ui import running_ui
from tests.support.workspace import REPOSITORY, Space, wait_until

IMAGES = REPOSITORY / "docs" / "images"
WIDTH = 1240


def shoot(page: Page, name: str, down_to: str) -> None:
    """Take the page from its top to just under an element."""
    bottom = page.locator(down_to).first.evaluate("part => part.getBoundingClientRect().bottom")
    clip = {"x": 0, "y": 0, "width": WIDTH, "height": bottom + 20}
    page.screenshot(path=IMAGES / name, full_page=True, clip=clip)


def shoot_dagster(page: Page, demo: Space) -> None:
    def visit(path: str, width: int, height: int) -> None:
        page.set_viewport_size({"width": width, "height": height})
        page.goto(f"{ui.url}/{path}")
        page.wait_for_timeout(15_000)  # its statuses come in by themselves

    with running_ui(demo) as ui:
        wait_until(lambda: len(ui.runs()) > 1 and ui.is_idle(), 300)
        visit("automation", 1400, 560)
        page.screenshot(path=IMAGES / "dagster-automation.png")
        visit("locations/writebench/asset-groups/creative", 2500, 760)
        graph = {"x": 240, "y": 0, "width": 2260, "height": 760}
        page.screenshot(path=IMAGES / "dagster-graph.png", clip=graph)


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
        shoot_dagster(page, demo)


if __name__ == "__main__":
    main(*sys.argv[1:])
