// Makes elements. Names from the profile are untrusted, so they only ever become text nodes and attribute values.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * A colour of the theme.
 * @param {string} name
 */
export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/**
 * Clears a canvas, and gives it a pixel for each of the screen's.
 * @param {HTMLElement} element
 */
export function startDrawing(element) {
  const canvas = /** @type {HTMLCanvasElement} */ (element);
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

/**
 * Replaces an element's content. If the focus was inside, it goes to what has the same `data-key` now, or else to
 * the element's first stop.
 * @param {HTMLElement} element
 * @param {(Node | string)[]} children
 */
export function refill(element, children) {
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  element.replaceChildren(...children);
  if (!focused || focused === element) return;
  const key = CSS.escape(focused.getAttribute("data-key") ?? "");
  const heir = element.querySelector(`[data-key="${key}"]`) ?? element.querySelector("[tabindex='0'], button") ?? element;
  /** @type {HTMLElement} */ (heir).focus({preventScroll: true});
}

/**
 * @param {string} key tells it from its neighbours
 * @param {string} text
 * @param {() => void} act
 * @param {Record<string, string>} attributes
 */
export function button(key, text, act, attributes = {}) {
  const made = make("button", {"type": "button", "data-key": key, ...attributes}, text);
  made.onclick = act;
  return made;
}

/**
 * A row of buttons, of which one is pressed.
 * @param {string} name
 * @param {Record<string, string>} titles by value
 * @param {string} chosen the first, if there is no such value
 * @param {(value: string) => void} choose
 */
export function choiceButtons(name, titles, chosen, choose) {
  const pressed = Object.hasOwn(titles, chosen) ? chosen : Object.keys(titles)[0];
  return make("span", {"class": "choices", "role": "group", "aria-label": name}, ...Object.entries(titles).map(([value, title]) =>
    button(`${name}:${value}`, title, () => choose(value), {"aria-pressed": String(value === pressed)})));
}

/**
 * Makes a list one stop of the Tab key. Arrows move through its rows, and Enter clicks one.
 * @param {HTMLElement} list
 * @param {(row: HTMLElement) => void} [onMove]
 */
export function moveThroughRows(list, onMove) {
  list.addEventListener("keydown", (key) => {
    const rows = /** @type {HTMLElement[]} */ ([...list.querySelectorAll("tr[tabindex]")]);
    const place = rows.indexOf(/** @type {HTMLElement} */ (key.target));
    const step = {ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: rows.length, Home: -rows.length}[key.key];
    const isClick = key.key === "Enter" || key.key === " ";
    if (place < 0 || key.altKey || (!step && !isClick)) return;
    key.preventDefault();
    if (!step) return rows[place].click();
    const next = rows[Math.max(0, Math.min(rows.length - 1, place + step))];
    rows[place].tabIndex = -1;
    next.tabIndex = 0;
    next.focus();
    onMove?.(next);
  });
}

/**
 * @param {string} fill a colour of the theme
 * @param {string} [title]
 */
export const swatch = (fill, title = "") => make("i", {class: "swatch", style: `background: var(--${fill})`, title});
