"use strict";
// Draws the charts that chart.go describes, as SVG. Text only ever enters the page as text nodes.
const page = JSON.parse(document.getElementById("data").textContent);

const bytes = (text) => Uint8Array.from(atob(text || ""), (c) => c.charCodeAt(0));
const numbers = (text) => new Float64Array(bytes(text).buffer);

function add(parent, tag, attributes = {}, text = "") {
  const inDrawing = tag === "svg" || parent instanceof SVGElement;
  const node = inDrawing ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

// Ticks: each function returns [value, text] pairs, about so many of them.

function spelled(value, step) {
  const size = Math.max(Math.abs(value), step);
  const digits = Math.min(15, Math.max(1, Math.floor(Math.log10(size)) - Math.floor(Math.log10(step)) + 1));
  const rounded = Math.abs(value) < step / 2 ? 0 : Number(value.toPrecision(digits));
  const text = rounded !== 0 && (size >= 1e9 || size < 1e-4) ? rounded.toExponential() :
    rounded.toLocaleString("en", { minimumFractionDigits: step < 1e-6 ? 0 : Math.max(0, -Math.floor(Math.log10(step))), maximumFractionDigits: 15 });
  return text.replaceAll("-", "−");
}

function plainTicks(low, high, count) {
  const rough = (high - low) / count, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((m) => m * power >= 0.85 * rough), ticks = [];
  for (let i = 0, first = Math.ceil(low / step); i < 40 && (first + i) * step <= high; i++) {
    ticks.push([(first + i) * step, spelled((first + i) * step, step)]);
  }
  return ticks;
}

function logTicks(low, high, count) {
  const decades = Math.log10(high / low), every = Math.ceil(decades / count), ticks = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high && ticks.length < 40; power += every) {
    for (const m of 3 * decades <= count + 2 ? [1, 2, 5] : [1]) {
      const value = m * 10 ** power;
      if (value >= low && value <= high) ticks.push([value, spelled(value, value)]);
    }
  }
  return ticks;
}

const DAY = 86400;
const dated = (at, options) => new Date(1000 * at).toLocaleString("en-GB", { timeZone: "UTC", ...options });
const clock = (at, length) => new Date(Math.round(1000 * at)).toISOString().slice(11, 11 + length);

function dateTicks(low, high, count) {
  const rough = (high - low) / count, ticks = [];
  const step = [0.01, 0.1, 1, 5, 15, 60, 300, 900, 1800, 3600, 10800, 21600, 43200, DAY, 2 * DAY, 4 * DAY, 7 * DAY, 14 * DAY].find((s) => s >= rough);
  if (step) {
    for (let i = Math.ceil(low / step); i * step <= high; i++) {
      const at = i * step, day = dated(at, { day: "numeric", month: "short" }), time = clock(at, step < 1 ? 11 : step < 60 ? 8 : 5);
      ticks.push([at, at % DAY === 0 ? day : ticks.length ? time : `${day} ${time}`]);
    }
    return ticks;
  }
  const months = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600].find((m) => m * 30 * DAY >= rough) || 1200;
  for (let month = 12 * new Date(1000 * low).getUTCFullYear(); Date.UTC(0, month - 22800) / 1000 <= high; month++) {
    const at = Date.UTC(0, month - 22800) / 1000; // year 0 stands for 1900
    if (at >= low && month % months === 0) ticks.push([at, dated(at, months < 12 ? { month: "short", year: "numeric" } : { year: "numeric" })]);
  }
  return ticks;
}

function ticksOf(axis, [low, high], count) {
  if (axis.levels) return axis.levels.map((name, i) => [i, name]).filter(([i]) => i % Math.ceil(axis.levels.length / (2 * count)) === 0);
  return ({ date: dateTicks, log: logTicks }[axis.scale] || plainTicks)(low, high, count);
}

// Scales.

const bend = (axis) => (axis.scale === "log" ? [Math.log, Math.exp] : [(v) => v, (v) => v]);

function extent(axis, values, margin) {
  if (axis.levels) return [-0.6, axis.levels.length - 0.4];
  const [to, from] = bend(axis);
  let low = Infinity, high = -Infinity;
  for (const value of values) {
    if (Number.isFinite(to(value))) [low, high] = [Math.min(low, to(value)), Math.max(high, to(value))];
  }
  if (low > high) [low, high] = [0, 1];
  const pad = high - low > 1e-12 * Math.abs(high) ? margin * (high - low) : axis.scale ? 1 : Math.abs(high) / 100 || 1;
  return [from(low - pad), from(high + pad)];
}

function scale(axis, [low, high], start, end) {
  const [to] = bend(axis), slope = (end - start) / (to(high) - to(low));
  const place = (value) => Math.round(10 * Math.min(1e5, Math.max(-1e5, start + slope * (to(value) - to(low))))) / 10;
  place.value = (pixel) => low + (pixel - start) / slope;
  return place;
}

class Chart {
  constructor(host, spec) {
    Object.assign(this, spec, { host, group: -1 });
    for (const layer of this.layers) {
      for (const key of ["x", "y", "low", "high"]) layer[key] = numbers(layer[key]);
      layer.flags = bytes(layer.flags);
    }
    this.addLegend();
    this.svg = add(host, "svg", { role: "img", "aria-label": host.closest("section").querySelector("h2").textContent });
    if (this.zoom) this.addZoom();
    this.show();
  }

  addLegend() {
    const keys = this.layers.flatMap((l) => [[l.name, `${l.kind} ${l.tone}`], [l.band, `band ${l.tone}`]]).filter(([name]) => name);
    if (this.layers.some((l) => l.flags.includes(1))) keys.push(["Less sure", "flag"]);
    if (keys.length) this.tools = add(this.host, "div", { class: "tools" });
    for (const [name, kind] of keys) add(this.tools, "span", { class: `key ${kind}` }, name);
  }

  // runs lists, for each group that is shown, a layer's points in view and one more on either side.
  runs(layer, [low, high] = [-Infinity, Infinity]) {
    const byGroup = new Map();
    layer.x.forEach((_, i) => {
      const group = layer.group ? layer.group[i] : 0;
      if (this.group >= 0 && group !== this.group) return;
      if (!byGroup.has(group)) byGroup.set(group, []);
      byGroup.get(group).push(i);
    });
    const x = (run, k) => layer.x[run[Math.min(run.length - 1, Math.max(0, k))]], reach = layer.kind === "line" ? 1 : 0;
    return [...byGroup.values()].map((run) => run.filter((_, k) => x(run, k + reach) >= low && x(run, k - reach) <= high));
  }

  // show draws the range of x, or all of it.
  show(view) {
    const xs = this.layers.flatMap((l) => this.runs(l).flat().map((i) => l.x[i]));
    this.whole = extent(this.x, [...xs, ...numbers(this.x.covers)], this.zoom ? 0.004 : 0.04);
    const [low, high] = this.whole, span = view ? Math.max(view[1] - view[0], (high - low) / 1e5) : Infinity;
    this.zoomed = span < high - low;
    const start = this.zoomed ? Math.min(Math.max(view[0], low), high - span) : low;
    this.view = this.zoomed ? [start, start + span] : this.whole;
    for (const button of this.whenZoomed || []) button.disabled = !this.zoomed;
    this.draw();
  }

  // rangeOfY covers what is in view. Over time, a wild label is left at the edge and does not flatten the rest.
  rangeOfY(runs) {
    const values = this.layers.map((l, k) => runs[k].flat().flatMap((i) => [l.y[i], l.low[i], l.high[i]]));
    const [low, high] = extent(this.y, values[0], 3), near = (v) => !this.zoom || (v >= low && v <= high);
    return extent(this.y, [...values.flat().filter(near), ...numbers(this.y.covers), ...(this.guide === "zero" ? [0] : [])], 0.05);
  }

  draw() {
    const { svg, height } = this, width = (this.width = this.host.clientWidth || 600);
    const runs = this.layers.map((layer) => this.runs(layer, this.view)), range = this.rangeOfY(runs);
    const top = 8, bottom = height - (this.x.label ? 38 : 22), right = width - 4;
    const yTicks = ticksOf(this.y, range, Math.max(3.5, (bottom - top) / 45));
    const left = (this.y.label ? 26 : 8) + 7 * Math.max(2, ...yTicks.map(([, text]) => text.length));
    const x = scale(this.x, this.view, left, right), y = scale(this.y, range, bottom, top);
    Object.assign(this, { place: x, frame: { left, right, top, bottom } });
    svg.replaceChildren();
    svg.setAttribute("viewBox", `0 0 ${width} ${height}`);

    for (const [value, text] of yTicks) {
      add(svg, "path", { class: "grid", d: `M${left} ${y(value)}H${right}` });
      add(svg, "text", { x: left - 7, y: y(value) + 4, "text-anchor": "end" }, text);
    }
    add(svg, "path", { class: "grid", d: `M${left} ${bottom}H${right}` });
    let taken = -Infinity;
    for (const [value, text] of ticksOf(this.x, this.view, Math.max(4, (right - left) / (this.x.scale === "date" ? 80 : 70)))) {
      const half = 3.3 * text.length, centre = Math.min(x(value), width - half);
      add(svg, "path", { class: "guide", d: `M${x(value)} ${bottom}v3` });
      if (centre - half < taken + 4) continue;
      add(svg, "text", { x: centre, y: bottom + 16, "text-anchor": "middle" }, text);
      taken = centre + half;
    }
    if (this.x.label) add(svg, "text", { x: (left + right) / 2, y: height - 5, "text-anchor": "middle" }, this.x.label);
    if (this.y.label) add(svg, "text", { transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, this.y.label);

    const plot = add(svg, "svg", { x: left, width: right - left, height: bottom + 1, viewBox: `${left} 0 ${right - left} ${bottom + 1}` });
    if (this.guide === "zero") add(plot, "path", { class: "guide", d: `M${left} ${y(0)}H${right}` });
    if (this.guide === "diagonal") add(plot, "path", { class: "guide", d: `M${x(range[0])} ${bottom}L${x(range[1])} ${top}` });
    this.layers.forEach((layer, k) => this.drawLayer(plot, layer, runs[k], x, y));
  }

  drawLayer(plot, layer, runs, x, y) {
    const { top, bottom } = this.frame, all = runs.flat(), known = (values) => (i) => Number.isFinite(x(layer.x[i]) + y(values[i]));
    const point = (values) => (i) => `${x(layer.x[i])} ${y(values[i])}`;
    const path = (kind, parts) => add(plot, "path", { class: `${kind} ${layer.tone}`, d: parts.join("") });
    if (layer.kind === "dots") {
      const dots = path("dots", all.filter(known(layer.y)).map((i) => `M${x(layer.x[i])} ${Math.min(bottom, Math.max(top, y(layer.y[i])))}h0`));
      dots.style.setProperty("--size", Math.min(5, Math.max(1.8, 110 / Math.sqrt(all.length + 300))));
      dots.style.opacity = all.length > 2000 ? 0.55 : 0.8;
    } else if (layer.kind === "bars") {
      path("bars", all.filter(known(layer.y)).map((i) => `M${point(layer.y)(i)}V${y(0)}`));
    } else {
      const pieces = runs.flatMap((run) => this.cutAtGaps(layer, run));
      const whole = (values) => pieces.map((piece) => piece.filter(known(values))).filter((piece) => piece.length);
      path("band", whole(layer.low).map((piece) => `M${piece.map(point(layer.high)).join("L")}L${piece.reverse().map(point(layer.low)).join("L")}Z`));
      const line = path("line", whole(layer.y).map((piece) => `M${piece.map(point(layer.y)).join("L")}h0`));
      line.classList.toggle("crowded", all.length > 5 * this.width);
      const marks = new Set(all.filter((i) => layer.flags[i]).map((i) => Math.round(x(layer.x[i]))));
      add(plot, "path", { class: "flag", d: [...marks].map((at) => `M${at} ${bottom}v-4`).join("") });
    }
  }

  cutAtGaps(layer, run) {
    const gap = this.gap ? Math.max(this.gap, (this.whole[1] - this.whole[0]) / 500) : Infinity, pieces = [];
    run.forEach((i, k) => (k && layer.x[i] - layer.x[run[k - 1]] <= gap ? pieces.at(-1).push(i) : pieces.push([i])));
    return pieces;
  }

  addZoom() {
    const controls = add(this.tools, "div", { class: "controls" });
    add(controls, "span", {}, "Drag to zoom");
    if (this.layers[0].group) this.addGroups(controls);
    const button = (text, label, from, to) => {
      const node = add(controls, "button", { "aria-label": label, title: label }, text);
      node.onclick = () => this.show([from, to].map((share) => this.view[0] + share * (this.view[1] - this.view[0])));
      return node;
    };
    button("+", "Zoom in", 0.25, 0.75);
    this.whenZoomed = [button("−", "Zoom out", -0.5, 1.5), button("←", "Earlier", -0.5, 0.5), button("→", "Later", 0.5, 1.5), button("All", "Show all", -Infinity, Infinity)];

    const { svg } = this, tip = add(this.host, "div", { class: "tip", hidden: "" });
    const pixel = (event) => Math.min(this.frame.right, Math.max(this.frame.left, event.clientX - svg.getBoundingClientRect().left));
    let anchor = null;
    const clear = () => {
      svg.querySelector(".brush, .cursor")?.remove();
      tip.hidden = true;
    };
    svg.classList.add("zoom");
    svg.ondblclick = () => this.show();
    svg.onpointerleave = clear;
    svg.onpointercancel = () => (anchor = null);
    svg.onpointerdown = (event) => {
      anchor = pixel(event);
      svg.setPointerCapture(event.pointerId);
    };
    svg.onpointerup = (event) => {
      const ends = [anchor ?? pixel(event), pixel(event)].sort((a, b) => a - b);
      anchor = null;
      if (ends[1] - ends[0] > 5) this.show(ends.map(this.place.value));
    };
    svg.onpointermove = (event) => {
      const at = pixel(event), { top, bottom } = this.frame;
      clear();
      if (anchor === null) this.readOut(tip, at);
      else add(svg, "rect", { class: "brush", x: Math.min(at, anchor), width: Math.abs(at - anchor), y: top, height: bottom - top });
    };
  }

  // addGroups starts on the first group if groups overlap in time, as units do and batches do not.
  addGroups(controls) {
    const { x, group } = this.layers[0], select = add(controls, "select", { "aria-label": "Group" });
    const spans = this.runs(this.layers[0]).map((run) => [x[run[0]], x[run.at(-1)]]).sort((a, b) => a[0] - b[0]);
    add(select, "option", { value: -1 }, "All groups");
    page.groups.forEach((name, i) => add(select, "option", { value: i }, name));
    if (spans.some((span, k) => k && span[0] < spans[k - 1][1])) select.value = this.group = group[0];
    select.onchange = () => {
      this.group = Number(select.value);
      this.show();
    };
  }

  readOut(tip, pixel) {
    const [line, labels] = this.layers, at = this.place.value(pixel);
    const nearest = (layer, to) => this.runs(layer).flat().reduce((a, b) => (a < 0 || Math.abs(layer.x[b] - to) < Math.abs(layer.x[a] - to) ? b : a), -1);
    const i = nearest(line, at), k = nearest(labels, at), x = this.place(line.x[i]);
    if (i < 0 || x < this.frame.left || x > this.frame.right) return;
    const figure = (v) => spelled(v, (line.high[i] - line.low[i]) / 100 || Math.abs(v) / 1e4 || 1);
    const when = this.x.scale === "date" ? `${dated(line.x[i], { dateStyle: "medium" })}, ${clock(line.x[i], 8)}` : `${this.x.label} ${spelled(line.x[i], 1)}`;
    const lines = [when, `Estimate ${figure(line.y[i])}`];
    if (line.band) lines.push(`Band ${figure(line.low[i])} to ${figure(line.high[i])}`);
    if (k >= 0 && Math.abs(this.place(labels.x[k]) - pixel) < 4) lines.push(`Nearest label ${figure(labels.y[k])}`);
    Object.assign(tip, { textContent: lines.join("\n"), hidden: false });
    Object.assign(tip.style, { top: "36px", left: `${x < this.width / 2 ? x + 10 : x - 10 - tip.offsetWidth}px` });
    add(this.svg, "path", { class: "cursor", d: `M${x} ${this.frame.top}V${this.frame.bottom}` });
  }
}

const charts = [...document.querySelectorAll(".chart")].map((host, i) => new Chart(host, page.charts[i]));
addEventListener("resize", () => charts.forEach((chart) => chart.width !== chart.host.clientWidth && chart.draw()));
