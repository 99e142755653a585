// driver.mjs BROWSER: acts in one tab as a user would. Each line of stdin is a JSON list of an action and its arguments,
// and gets a line on stdout with the result and the page's errors. tests/browser/tab.py is the other end.
import {createInterface} from "node:readline";
import {launch} from "./browsers.mjs";

const browser = await launch(process.argv[2]);
const page = await browser.newPage();
page.setDefaultTimeout(120_000);
const errors = [];
page.on("pageerror", (error) => errors.push(String(error.stack ?? error)));
let visits = 0;

const actions = {
  async open(url, width, height) {
    if (page.viewport().width !== width) await page.setViewport({width, height});
    const address = new URL(url);
    address.search = String(++visits); // otherwise only the fragment might change
    await page.goto(address.href);
  },
  back: async () => void await page.goBack(),
  reload: async () => void await page.reload(),
  evaluate: (script) => page.evaluate(script),
  click: (selector) => page.click(selector),
  clickAt: (x, y) => page.mouse.click(x, y),
  async drag(fromX, toX, y) {
    await page.mouse.move(fromX, y);
    await page.mouse.down();
    await page.mouse.move(toX, y);
    await page.mouse.up();
  },
  select: (selector, value) => page.select(selector, value),
  type: (text) => page.keyboard.type(text),
  /** "Enter" or "Shift+ArrowRight". */
  async press(chord) {
    const keys = chord.split("+");
    for (const key of keys) await page.keyboard.down(key);
    for (const key of keys.reverse()) await page.keyboard.up(key);
  },
  screenshot: async (path) => void await page.screenshot({path}),
};

for await (const line of createInterface({input: process.stdin})) {
  const [action, ...given] = JSON.parse(line);
  const result = await actions[action](...given).catch((error) => void errors.push(String(error)));
  console.log(JSON.stringify({result: result ?? null, errors: errors.splice(0)}));
}
await browser.close();
