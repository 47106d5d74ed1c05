"""The map page, as a user handles it."""

import io
import re

import numpy as np
from PIL import Image

from nordrain.geography.projection import project_km

_DROP = """files => {
  const dataTransfer = new DataTransfer();
  for (const [name, bytes] of files) {
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  }
  for (const type of ["dragover", "drop"]) {
    const event = new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true });
    document.body.dispatchEvent(event);
  }
}"""
_TO_PIXEL = "async place => (await import('./web/map.js')).visibleFrame().toPx(place)"


class MapPage:
    def __init__(self, page):
        self.page, self.faults, self.requests = page, [], []
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("request", lambda request: self.requests.append(request.url))
        # A refusal is logged as a resource that failed to load, and is no fault of the page.
        page.on(
            "console",
            lambda line: (
                line.type == "error"
                and "Failed to load resource" not in line.text
                and self.faults.append(line.text)
            ),
        )

    def __getitem__(self, id):
        return self.page.locator(f"#{id}")

    def settle(self):
        idle = "() => !document.querySelector('[aria-busy=true]')"
        self.page.wait_for_function(idle, polling=30)  # by default, it would draw every frame
        return self

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()
        return self.settle()

    def view(self, name):
        self.page.get_by_role("radio", name=name).check()
        return self.settle()

    def drop(self, files):
        self.page.evaluate(_DROP, [[name, list(content)] for name, content in files.items()])
        return self.settle()

    def pixel(self, lat, lon):
        x, y = self.page.evaluate(_TO_PIXEL, (project_km(lat, lon) * 1000).tolist())
        box = self["map"].bounding_box()
        return box["x"] + x, box["y"] + y

    def click(self, lat, lon):
        self.page.mouse.click(*self.pixel(lat, lon))
        return self.settle()

    def colours(self, lat, lon):
        """The colours on the screen in a square of ten pixels at a place."""
        x, y = self.pixel(lat, lon)
        shot = self.page.screenshot(clip={"x": x - 5, "y": y - 5, "width": 10, "height": 10})
        pixels = np.asarray(Image.open(io.BytesIO(shot)).convert("RGB")).reshape(-1, 3)
        return {f"#{bytes(pixel).hex()}" for pixel in pixels}

    def figures(self):
        """The first number of each figure on the card, by its name."""
        names, values = (self["result"].locator(tag).all_inner_texts() for tag in ("dt", "dd"))
        numbers = (float(re.search(r"[\d.]+", value.replace(",", ""))[0]) for value in values)
        return dict(zip(names, numbers, strict=True))

    def download(self, name):
        with self.page.expect_download() as waiting:
            self.press(name)
        return waiting.value
