"use strict";
// Names come from profiled programs, so they only ever reach the page as text.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const ROW = 18, MOST_ROWS = 200;
const parents = Uint32Array.from(data.parents, (distance, node) => node - distance);
const state = {event: 0, from: 0, to: Infinity, matches: null, sort: 0, ascending: false};
let own, oldOwn, total, oldTotal, root, zoomed, functions, images, boxes = [];

function element(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), {textContent: text, className}));
}
const percent = (part, whole) => (whole ? 100 * part / whole : 0).toFixed(2) + "%";
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue("--" + name);

function context(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

// ---- Counting

function ownCounts(samples = []) {
  const counts = new Float64Array(parents.length);
  for (let i = 0; i < samples.length; i += 4)
    if (samples[i + 1] === state.event && samples[i + 2] >= state.from && samples[i + 2] <= state.to)
      counts[samples[i]] += samples[i + 3];
  return counts;
}

const firstChild = new Uint32Array(parents.length), nextSibling = new Uint32Array(parents.length);
for (let node = parents.length - 1; node > 0; node--) {
  nextSibling[node] = firstChild[parents[node]];
  firstChild[parents[node]] = node;
}

function withCallees(counts) {
  const sums = counts.slice();
  for (let node = sums.length - 1; node > 0; node--) sums[parents[node]] += sums[node];
  return sums;
}

/** Own and total counts for each key of a frame; recursion counts once. */
function summarise(keyOf) {
  const byKey = new Map();
  const rowOf = data.frames.map((frame, id) => {
    const key = keyOf(frame, id);
    if (!byKey.has(key)) byKey.set(key, {id, own: 0, total: 0, old: 0, open: 0});
    return byKey.get(key);
  });
  for (let node = firstChild[0], entering = true; node !== 0;) {
    const row = rowOf[data.labels[node]];
    if (entering) {
      row.own += own[node];
      row.old += oldOwn[node];
      if (row.open++ === 0) row.total += total[node];
      if (firstChild[node]) { node = firstChild[node]; continue; }
    }
    row.open--;
    entering = nextSibling[node] !== 0;
    node = entering ? nextSibling[node] : parents[node];
  }
  return [...byKey.values()].filter((row) => (row.total || row.old) && data.frames[row.id][2] !== "process");
}

// ---- The flame graph. A box's children are worked out only when it is wide enough to be drawn.

function childrenOf(box) {
  if (box.children) return box.children;
  const byLabel = new Map();
  if (box.walks) { // inverted: pairs of the node reached, and the stack's leaf
    for (let i = 0; i < box.walks.length; i += 2) {
      const node = box.walks[i], leaf = box.walks[i + 1], label = data.labels[node];
      if (node === 0) continue;
      if (!byLabel.has(label)) byLabel.set(label, {label, count: 0, old: 0, parent: box, walks: []});
      const child = byLabel.get(label);
      child.count += own[leaf];
      child.old += oldOwn[leaf];
      child.walks.push(parents[node], leaf);
    }
  } else {
    for (let node = firstChild[box.node]; node; node = nextSibling[node])
      byLabel.set(node, {label: data.labels[node], count: total[node], old: oldTotal[node], parent: box, node});
  }
  const name = (child) => data.frames[child.label][0];
  return box.children = [...byLabel.values()].filter((child) => child.count).sort((a, b) => name(a) < name(b) ? -1 : 1);
}

const change = (count, old) => 100 * (count / (total[0] || 1) - old / (oldTotal[0] || 1));

function layOut() {
  const width = $("extent").clientWidth;
  const above = [];
  for (let box = zoomed.parent; box; box = box.parent) above.unshift(box);
  boxes = above.map((box, depth) => ({box, depth, x: 0, width}));
  const pending = [{box: zoomed, depth: above.length, x: 0, width}];
  let deepest = 0;
  while (pending.length) {
    const placed = pending.pop();
    boxes.push(placed);
    deepest = Math.max(deepest, placed.depth);
    let x = placed.x;
    for (const box of childrenOf(placed.box)) {
      const share = width * box.count / zoomed.count;
      if (share >= 0.7) pending.push({box, depth: placed.depth + 1, x, width: share});
      x += share;
    }
  }
  $("extent").style.height = (deepest + 1) * ROW + "px";
  $("flame").style.height = $("scroller").clientHeight + "px";
  $("reset").disabled = zoomed === root;
  drawFlame();
}

function drawFlame() {
  const pen = context($("flame")), top = $("scroller").scrollTop, height = $("flame").clientHeight;
  const fill = Object.fromEntries(["user", "kernel", "module", "jit", "other", "process", "match", "more", "less", "text"]
    .map((name) => [name, colour(name)]));
  pen.font = "12px system-ui, sans-serif";
  for (const {box, depth, x, width} of boxes) {
    const y = depth * ROW - top;
    if (y < -ROW || y > height) continue;
    const [name, , kind] = box === root ? ["all", "", "process"] : data.frames[box.label];
    const paint = (style, alpha) => {
      pen.fillStyle = style;
      pen.globalAlpha = alpha;
      pen.fillRect(x, y, Math.max(width - 1, 0.7), ROW - 1);
      pen.globalAlpha = 1;
    };
    if (state.matches?.[box.label]) paint(fill.match, 1);
    else if (!data.baseline) paint(fill[kind], 1);
    else {
      const points = change(box.count, box.old);
      paint(fill.process, 1);
      paint(points > 0 ? fill.more : fill.less, Math.min(1, Math.sqrt(Math.abs(points) / 20)));
    }
    const room = Math.floor((width - 6) / 6.6);
    if (room < 3) continue;
    pen.fillStyle = fill.text;
    pen.fillText(name.length > room ? name.slice(0, room - 1) + "\u2026" : name, x + 3, y + 13, width - 6);
  }
}

function boxAt(event) {
  const depth = Math.floor((event.offsetY + $("scroller").scrollTop) / ROW);
  return boxes.find((b) => b.depth === depth && event.offsetX >= b.x && event.offsetX < b.x + b.width)?.box;
}

function describe(box) {
  if (!box) return "";
  const [name, image] = box === root ? ["all", ""] : data.frames[box.label];
  const before = data.baseline ? `, was ${percent(box.old, oldTotal[0])}` : "";
  return `${box.count} ${data.unit}, ${percent(box.count, total[0])}${before}: ${name}${image ? " in " + image : ""}`;
}

// ---- The table and the source

function drawTable() {
  const byImage = $("group").value === "image";
  const columns = [
    ["Self", (row) => row.own, String],
    ["Self %", (row) => row.own, (value) => percent(value, total[0])],
    ["Total %", (row) => row.total, (value) => percent(value, total[0])],
    ...data.baseline ? [["Change", (row) => change(row.own, row.old), (value) => (value > 0 ? "+" : "") + value.toFixed(2)]] : [],
    ["Image", (row) => data.frames[row.id][1]],
    ...byImage ? [] : [["Symbol", (row) => data.frames[row.id][0]]],
  ];
  const key = (columns[state.sort] ?? columns[0])[1], sign = state.ascending ? 1 : -1;
  const rows = (byImage ? images : functions).filter((row) => byImage || !state.matches || state.matches[row.id]);
  rows.sort((a, b) => key(a) < key(b) ? -sign : key(a) > key(b) ? sign : b.total - a.total);
  const head = $("table").tHead.rows[0], body = $("table").tBodies[0];
  head.replaceChildren();
  body.replaceChildren();
  columns.forEach(([title, , format], index) => {
    const cell = element(head, "th", title, format ? "number" : "");
    if (index === state.sort) cell.setAttribute("aria-sort", state.ascending ? "ascending" : "descending");
    cell.onclick = () => {
      state.ascending = index === state.sort ? !state.ascending : !format;
      state.sort = index;
      drawTable();
    };
  });
  for (const row of rows.slice(0, MOST_ROWS)) {
    const line = element(body, "tr");
    for (const [, value, format] of columns) element(line, "td", (format ?? String)(value(row)), format ? "number" : "");
    line.onclick = () => {
      if (!byImage) return showSource(row.id);
      $("group").value = "symbol";
      $("search").value = data.frames[row.id][1];
      search();
    };
  }
  $("more").textContent = rows.length > MOST_ROWS ? `${rows.length - MOST_ROWS} more; search or sort to see them.` : "";
}

function showSource(frame) {
  const pane = $("source");
  pane.replaceChildren();
  element(pane, "h2", data.frames[frame][0]);
  if (!data.sources[frame])
    element(pane, "p", "No source: it has no line data, or is not among the 100 hottest functions. See opreport --explain.", "dim");
  for (const file of data.sources[frame] ?? []) {
    element(pane, "p", file.path + (file.found ? "" : " was not found; give --search-dirs") +
      (data.slots.length > 1 ? " (samples of all of the time)" : ""), "dim");
    const table = element(pane, "table");
    file.lines.forEach(([number, count, text], index) => {
      const isAfterGap = index > 0 && file.lines[index - 1][0] !== number - 1;
      const line = element(table, "tr", "", (count ? "hot" : "") + (isAfterGap ? " gap" : ""));
      element(line, "td", count || "", "number");
      element(line, "td", number, "number dim");
      element(line, "td", text);
    });
  }
}

function search() {
  const text = $("search").value.toLowerCase();
  state.matches = text ? data.frames.map(([name, image]) => name.toLowerCase().includes(text) || image.toLowerCase() === text) : null;
  const inside = new Uint8Array(parents.length);
  let count = 0;
  for (let node = 1; text && node < parents.length; node++)
    if ((inside[node] = inside[parents[node]] || state.matches[data.labels[node]])) count += own[node];
  $("matched").textContent = text ? `${percent(count, total[0])} match` : "";
  drawFlame();
  drawTable();
}

// ---- The timeline

function drawTimeline() {
  if (($("time").hidden = data.slots.length < 2)) return;
  const rates = data.slots.map(() => 0);
  for (let i = 0; i < data.samples.length; i += 4)
    if (data.samples[i + 1] === state.event)
      rates[data.samples[i + 2]] += data.samples[i + 3] / Math.max(1, data.slots[data.samples[i + 2]][2]);
  const canvas = $("timeline"), pen = context(canvas), step = canvas.clientWidth / rates.length, most = Math.max(...rates) || 1;
  rates.forEach((rate, slot) => {
    pen.fillStyle = colour(slot >= state.from && slot <= state.to ? "kernel" : "process");
    pen.fillRect(slot * step, canvas.clientHeight, Math.max(step - 1, 1), -canvas.clientHeight * rate / most);
  });
  $("range").textContent = `${data.slots[state.from][0]} to ${data.slots[Math.min(state.to, rates.length - 1)][1]}. Drag to choose a range.`;
  $("all-time").hidden = state.to === Infinity;
}

$("timeline").onpointerdown = (down) => {
  const canvas = $("timeline"), last = data.slots.length - 1;
  const slotAt = (event) => Math.max(0, Math.min(last, Math.floor(event.offsetX / canvas.clientWidth * (last + 1))));
  const choose = (event) => {
    [state.from, state.to] = [slotAt(down), slotAt(event)].sort((a, b) => a - b);
    drawTimeline();
  };
  if (down.isTrusted) canvas.setPointerCapture(down.pointerId);
  canvas.onpointermove = choose;
  canvas.onpointerup = (up) => {
    canvas.onpointermove = canvas.onpointerup = null;
    choose(up);
    recount();
  };
};

// ---- Wiring

function recount() {
  [own, oldOwn] = [ownCounts(data.samples), ownCounts(data.baseline)];
  [total, oldTotal] = [withCallees(own), withCallees(oldOwn)];
  functions = summarise((frame, id) => id);
  images = summarise((frame) => frame[1]);
  zoomed = root = {node: 0, count: total[0], old: oldTotal[0]};
  if ($("inverted").checked) {
    root.walks = [];
    own.forEach((count, node) => count + oldOwn[node] && root.walks.push(node, node));
  }
  $("status").textContent = describe(root) + ". Click a box to zoom.";
  drawTimeline();
  layOut();
  search();
}

$("title").textContent = (data.baseline ? "Differential profile" : "Profile") + (data.host ? " of " + data.host : "");
$("header").textContent = data.header.join("\n");
const legend = data.baseline ? {more: "larger share", less: "smaller share"} : {user: "user", kernel: "kernel", module: "module", jit: "JIT and BPF"};
for (const [name, text] of Object.entries(legend)) element($("legend"), "span", text).style.background = `var(--${name})`;
for (const name of data.events) element($("event"), "option", name);
$("event").hidden = data.events.length < 2;
$("event").onchange = () => { state.event = $("event").selectedIndex; recount(); };
$("all-time").onclick = () => { [state.from, state.to] = [0, Infinity]; recount(); };
$("inverted").onchange = recount;
$("group").onchange = drawTable;
$("search").oninput = search;
$("reset").onclick = () => { zoomed = root; layOut(); };
$("scroller").onscroll = drawFlame;
$("flame").onmousemove = (event) => { $("status").textContent = describe(boxAt(event)); };
$("flame").onclick = (event) => {
  zoomed = boxAt(event) ?? zoomed;
  if (zoomed !== root) showSource(zoomed.label);
  layOut();
};
onresize = matchMedia("(prefers-color-scheme: dark)").onchange = () => { drawTimeline(); layOut(); };
recount();
if (functions.length) showSource(functions.reduce((a, b) => b.own > a.own ? b : a).id);
