// The note that follows the mouse over a canvas.
import {byId} from "./dom.js";

const OFFSET = 14;
const tip = byId("tip");

/**
 * @param {MouseEvent} mouse
 * @param {Node[]} lines
 */
export function showTip(mouse, lines) {
  tip.replaceChildren(...lines);
  tip.hidden = false;
  const left = Math.min(mouse.clientX + OFFSET, document.documentElement.clientWidth - tip.offsetWidth - 4);
  const fitsBelow = mouse.clientY + OFFSET + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(0, left)}px`;
  tip.style.top = `${fitsBelow ? mouse.clientY + OFFSET : mouse.clientY - OFFSET - tip.offsetHeight}px`;
}

export function hideTip() {
  tip.hidden = true;
}
