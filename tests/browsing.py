"""What the tests in a browser share."""

import os
from pathlib import Path

SCREENS = {
    "desktop": {"viewport": {"width": 1100, "height": 800}},
    "phone": {"viewport": {"width": 390, "height": 800}},
    "dark": {"viewport": {"width": 1100, "height": 800}, "color_scheme": "dark"},
    # An A4 sheet inside its margins, printed from a dark screen.
    "print": {"viewport": {"width": 718, "height": 1000}, "color_scheme": "dark"},
}

# Each shown text that is cut off, tiny or faint, and how bright the page behind them is.
_INSPECT = """root => {
  const paint = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
  const luminance = colours => {
    for (const colour of ["white", ...colours]) {
      paint.fillStyle = colour;
      paint.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map(v => (v / 255) ** 2.2);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = node =>
    node ? [...behind(node.parentElement), getComputedStyle(node).backgroundColor] : [];
  const faults = [];
  for (const node of root.querySelectorAll("*")) {
    const has = [...node.childNodes].some(child => child.nodeType == 3 && child.data.trim());
    if (!has || !node.checkVisibility()) continue;
    const style = getComputedStyle(node), box = node.getBoundingClientRect();
    const ratio = luminance([...behind(node), style.color]) / luminance(behind(node));
    const fault = box.right > innerWidth + 1 || box.left < -1 ? "cut off"
      : parseFloat(style.fontSize) < 9 ? "tiny" : Math.max(ratio, 1 / ratio) < 3.5 ? "faint" : "";
    if (fault) faults.push(`${fault}: ${node.textContent.slice(0, 40)}`);
  }
  return [faults, luminance(behind(root)), document.documentElement.scrollWidth - innerWidth];
}"""


def assert_readable(page, is_dark, within="body"):
    faults, brightness, overflow = page.locator(within).evaluate(_INSPECT)
    assert faults == []
    assert (brightness < 0.3) == is_dark
    assert overflow <= 0


def photograph(page, name):
    """Set HF_RNN_SCREENSHOTS to a folder to get a picture of each page."""
    if folder := os.environ.get("HF_RNN_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True, animations="disabled")
