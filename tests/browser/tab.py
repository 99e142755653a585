"""The HTML report in a real browser. It is read as a user sees it: by its text, its pixels, and the note under the mouse."""
import json
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

BROWSERS = ["chromium", "firefox-esr"]
DESKTOP, PHONE = (1280, 800), (390, 844)

# Moves the mouse over the flame graph until its note names the function, and reads a pixel above the box's text.
FIND_BOX = """(name) => {
  const [canvas, tip, scroller] = ["flame", "tip", "flame-scroller"].map((id) => document.getElementById(id));
  const {left, top, width, height} = canvas.getBoundingClientRect(), rowHeight = 19;
  const isAt = (x, y) => {
    canvas.dispatchEvent(new PointerEvent("pointermove", {clientX: left + x, clientY: top + y}));
    return !tip.hidden && tip.firstChild.textContent === name;
  };
  for (let y = (rowHeight - scroller.scrollTop % rowHeight) % rowHeight + 3; y < height; y += rowHeight)
    for (let x = 3; x < width; x += 24) {
      if (!isAt(x, y)) continue;
      const inside = [-8, 8].every((step) => isAt(x + step, y)) ? x : x + (isAt(x + 16, y) ? 8 : -8);
      isAt(x, y);
      return [left + inside, top + y + 5, tip.innerText, [...canvas.getContext("2d").getImageData(inside, y - 1, 1, 1).data].slice(0, 3)];
    }
}"""
# Each cell's text by the last of its classes, or its amount where it has a share too; and the parts of some cells.
READ_ROWS = """(selector) => [...document.querySelectorAll(selector)].map((row) => {
  const text = (part) => row.querySelector(part)?.textContent ?? "";
  const cells = Object.fromEntries([...row.cells].map((cell) => [cell.classList[cell.classList.length - 1], cell.querySelector(".amount")?.textContent ?? cell.textContent]));
  return {...cells, name: text(".name"), remark: text(".remark"), tag: text(".tag"), share: text(".total .share"), key: row.dataset.key,
          difference: text(".difference"), relative: text(".relative"), verdict: row.querySelector(".change")?.classList[2]};
})"""


class Box(NamedTuple):
    x: float
    y: float
    note: str
    colour: list[int]


def number(text: str) -> int:
    """A count as the page writes it."""
    return int(text.split()[0].replace(",", "")) if text else 0


class Tab:
    def __init__(self, browser: str) -> None:
        driver = Path(__file__).with_name("driver.mjs")
        self.driver = subprocess.Popen(["node", driver, browser], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def close(self) -> None:
        self.driver.communicate()

    def do(self, *action: object) -> Any:
        """An action of driver.mjs. Any error in the page fails it."""
        assert self.driver.stdin and self.driver.stdout
        print(json.dumps(action), file=self.driver.stdin, flush=True)
        answer = json.loads(self.driver.stdout.readline())
        assert not answer["errors"], (action, answer["errors"])
        return answer["result"]

    def call(self, function: str, *given: object) -> Any:
        return self.do("evaluate", f"({function})(...{json.dumps(given)})")

    def open(self, path: Path | str, fragment: str = "", size: tuple[int, int] = DESKTOP) -> None:
        self.do("open", Path(path).absolute().as_uri() + fragment, *size)

    def press(self, *keys: str) -> None:
        for key in keys:
            self.do("press", key)

    def text(self, selector: str) -> str:
        """What can be seen of an element's text."""
        return str(self.call("(selector) => [document.querySelector(selector)].map((one) => one.offsetParent ? one.innerText : '')[0]", selector))

    def rectangle(self, selector: str) -> dict[str, float]:
        return dict(self.call("(selector) => document.querySelector(selector).getBoundingClientRect().toJSON()", selector))

    def fragment(self) -> str:
        return str(self.do("evaluate", "location.hash"))

    def go(self, steps: int) -> None:
        """Back or Forward, within the page."""
        self.call("(steps) => new Promise((done) => { addEventListener('hashchange', () => done()); history.go(steps); })", steps)

    def rows(self, body: str = "#table-body") -> dict[str, dict[str, str]]:
        """By name, in their order. Of namesakes, the first is kept."""
        found: dict[str, dict[str, str]] = {}
        for row in self.call(READ_ROWS, f"{body} tr[tabindex]"):
            found.setdefault(row["name"], row)
        return found

    def click_row(self, name: str, body: str = "#table-body") -> None:
        self.do("click", f"{body} [data-key='{self.rows(body)[name]['key']}'] .swatch")

    def lines(self, column: str = "total") -> dict[int, int]:
        """The counts in the source, by line."""
        return {number(row["line"]): number(row[column]) for row in self.call(READ_ROWS, "#source .hot") if row[column]}

    def search(self, text: str) -> str:
        self.call("() => { const box = document.getElementById('search'); box.focus(); box.select(); }")
        self.do("type", text)
        return self.text("#matched")

    def choose(self, menu: str, value: str) -> None:
        self.do("select", f"select[aria-label='{menu}']", value)

    def box(self, name: str) -> Box | None:
        found = self.call(FIND_BOX, name)
        return Box(*found) if found else None

    def theme_colour(self, name: str) -> list[int]:
        value = self.call("(name) => getComputedStyle(document.body).getPropertyValue(name)", f"--{name}")
        return list(bytes.fromhex(value.strip().removeprefix("#")))
