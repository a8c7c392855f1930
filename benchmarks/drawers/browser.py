"""One headless Chromium, which draws for the JavaScript libraries and measures the text of the others."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

from .order import Order
from .proof import Proof, Written

HERE = Path(__file__).parent
_FRESH = """([width, height]) => {
    document.body.innerHTML = `<div id="chart" style="width: ${width}px; height: ${height}px"></div>`;
}"""
_SHOW_SVG = """(svg) => {
    chart.innerHTML = svg;
    chart.querySelector("svg").style.cssText = "width: 100%; height: 100%";
}"""


class Easel:
    def __init__(self, browser: Browser, scripts: Sequence[Path]) -> None:
        self._browser, self._scripts = browser, scripts
        self._pages: dict[float, Page] = {}

    def picture(self, width: int, height: int, zoom: float, function: str, argument: object) -> Image.Image:
        """`function` is JavaScript that draws into the element `chart`."""
        page = self._page(width, height, zoom)
        page.evaluate(function, argument)
        page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        return Image.open(BytesIO(page.screenshot()))

    def draw(self, order: Order, function: str, argument: object) -> Proof:
        image = self.picture(order.design.width, order.design.height, order.zoom, function, argument)
        return Proof(image, _written(self._pages[order.zoom]))

    def measure(self, order: Order, svg: str) -> list[Written]:
        page = self._page(order.design.width, order.design.height, 1)
        page.evaluate(_SHOW_SVG, svg[svg.index("<svg") :])
        return _written(page)

    def _page(self, width: int, height: int, zoom: float) -> Page:
        if zoom not in self._pages:
            page = self._pages[zoom] = self._browser.new_page(device_scale_factor=zoom, offline=True)
            page.set_content('<!doctype html><body style="margin: 0; overflow: hidden">')
            for script in (HERE / "written.js", *self._scripts):
                page.add_script_tag(path=script)
        page = self._pages[zoom]
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate(_FRESH, [width, height])
        return page


def _written(page: Page) -> list[Written]:
    return [Written(**line) for line in page.evaluate("written()")]


@contextmanager
def easel(*scripts: Path) -> Iterator[Easel]:
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        raise SystemExit("This library needs chromium on the PATH.")
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=[f"--disable-{q}" for q in quiet])
        yield Easel(browser, scripts)
        browser.close()


def node_module(file: str) -> Path:
    path = Path(os.environ.get("NODE_PATH", "node_modules"), file)
    if not path.exists():
        raise SystemExit(f"{path} is missing. Run `npm install {file.split('/')[0]}`, or set NODE_PATH.")
    return path
