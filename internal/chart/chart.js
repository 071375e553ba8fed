// Draws the charts that chart.go describes, as SVG. Text only ever enters the page as text nodes.

const bytes = (packed) => (typeof packed === "string" ? Uint8Array.from(atob(packed), (c) => c.charCodeAt(0)) : Uint8Array.from(packed ?? []));
const numbers = (packed) => (typeof packed === "string" ? new Float64Array(bytes(packed).buffer) : Float64Array.from(packed ?? [], (v) => v ?? NaN));

function add(parent, tag, attributes = {}, text = "") {
  const inDrawing = tag === "svg" || parent instanceof SVGElement;
  const node = inDrawing ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

// unpacked returns a layer with its numbers as arrays, and the indices of each group's points.
function unpacked(packed) {
  const layer = { ...packed, flags: bytes(packed.flags) };
  for (const key of ["x", "y", "low", "high"]) layer[key] = numbers(packed[key]);
  layer.runs = Map.groupBy(layer.x.keys(), (i) => layer.group?.[i] ?? 0);
  return layer;
}

const COLOURS = 8; // the classes series0, series1, … of chart.css
const MARKS = { dots: "h0", rings: "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0 -8 0", crosses: "m-3 -3l6 6m0 -6l-6 6" };

class Chart {
  constructor(host, spec, groups = []) {
    Object.assign(this, { host, groups, group: -1 });
    host.classList.add("chart");
    this.tools = add(host, "div", { class: "tools" });
    this.legend = add(this.tools, "div", { class: "legend" });
    this.svg = add(host, "svg", { role: "application", tabindex: 0 });
    this.readout = new Readout(this);
    if (spec.zoom || spec.save) this.addControls(spec);
    this.listen();
    this.update(spec);
    new ResizeObserver(() => host.clientWidth && host.clientWidth !== this.width && requestAnimationFrame(() => this.draw())).observe(host);
  }

  update({ title, x, y, height, layers, zoom, gap, guide }) {
    Object.assign(this, { title, x, y, height, zoom, gap, guide, layers: layers.map(unpacked) });
    this.svg.setAttribute("aria-label", `${title ?? "Chart"}. The arrow keys read its values, and Page Up and Page Down its marks.`);
    this.svg.classList.toggle("zoom", Boolean(zoom));
    this.show(this.zoomed && this.view);
  }

  pick(group) {
    this.group = group;
    this.show();
  }

  // runs lists, for each group that is shown, a layer's points in view and one more on either side.
  runs(layer, [low, high] = [-Infinity, Infinity]) {
    const runs = this.group >= 0 && layer.group ? [layer.runs.get(this.group) ?? []] : [...layer.runs.values()];
    const x = (run, k) => layer.x[run[Math.min(run.length - 1, Math.max(0, k))]], reach = layer.kind === "line" ? 1 : 0;
    return runs.map((run) => run.filter((_, k) => x(run, k + reach) >= low && x(run, k - reach) <= high)).filter((run) => run.length);
  }

  // show draws the range of x, or all of it.
  show(view) {
    const xs = this.layers.flatMap((l) => this.runs(l).flat().map((i) => l.x[i]));
    this.whole = extent(this.x, [...xs, ...numbers(this.x.covers)], this.zoom ? 0.004 : 0.04);
    const [low, high] = this.whole, span = view ? Math.max(view[1] - view[0], (high - low) / 1e5) : Infinity;
    this.zoomed = span < high - low;
    const start = this.zoomed ? Math.min(Math.max(view[0], low), high - span) : low;
    this.view = this.zoomed ? [start, start + span] : this.whole;
    for (const button of this.whenZoomed ?? []) button.disabled = !this.zoomed;
    this.draw();
  }

  // rangeOfY covers what is in view. With zoom, a wild mark does not flatten the rest.
  rangeOfY() {
    const values = this.layers.map((l, k) => this.shown[k].flat().flatMap((i) => [l.y[i], l.low[i], l.high[i]]));
    const [low, high] = extent(this.y, values[0] ?? [], 1), near = (v) => !this.zoom || !values[0].length || (v >= low && v <= high);
    const kept = values.flatMap((own, k) => (this.layers[k].kind === "line" ? own : own.filter(near)));
    return extent(this.y, [...kept, ...numbers(this.y.covers), ...(this.guide === "zero" ? [0] : [])], 0.05);
  }

  // heldY is the place of a value, or the edge that it lies beyond.
  heldY(value) {
    return Math.min(this.frame.bottom, Math.max(this.frame.top, this.placeY(value)));
  }

  draw() {
    const { svg, height } = this, width = (this.width = this.host.clientWidth || 600);
    this.shown = this.layers.map((layer) => this.runs(layer, this.view));
    const range = (this.range = this.rangeOfY()), caption = captionOf(this.x, this.view);
    const top = 8, bottom = height - (caption ? 38 : 22), right = width - 4;
    const yTicks = ticksOf(this.y, range, Math.max(3.5, (bottom - top) / 45));
    const left = (this.y.label ? 26 : 8) + 7 * Math.max(2, ...yTicks.map(([, text]) => text.length));
    const x = scale(this.x, this.view, left, right), y = scale(this.y, range, bottom, top);
    Object.assign(this, { placeX: x, placeY: y, frame: { left, right, top, bottom } });
    this.readout.forget();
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
    if (caption) add(svg, "text", { x: (left + right) / 2, y: height - 5, "text-anchor": "middle" }, caption);
    if (this.y.label) add(svg, "text", { transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, this.y.label);

    const plot = add(svg, "svg", { x: left, width: right - left, height: bottom + 1, viewBox: `${left} 0 ${right - left} ${bottom + 1}` });
    if (this.guide === "zero") add(plot, "path", { class: "guide", d: `M${left} ${y(0)}H${right}` });
    if (this.guide === "diagonal") add(plot, "path", { class: "guide", d: `M${x(range[0])} ${bottom}L${x(range[1])} ${top}` });
    this.layers.forEach((layer, k) => {
      const count = this.shown[k].flat().length;
      for (const [tone, runs] of Map.groupBy(this.shown[k], (run) => this.toneOf(layer, layer.group?.[run[0]]))) {
        const path = (kind, parts) => add(plot, "path", { class: `${kind} ${tone}`, d: parts.join("") });
        if (layer.kind === "line") this.drawLine(path, layer, runs, count);
        else this.drawMarks(path, layer, runs.flat().filter((i) => Number.isFinite(x(layer.x[i]) + y(layer.y[i]))), count);
      }
    });
    this.nameWildMarks();
    this.drawLegend();
  }

  // isColoured reports a layer whose groups are told apart.
  isColoured(layer) {
    return layer.byGroup && this.group < 0 && this.layers.some((l) => l.runs.size > 1);
  }

  toneOf(layer, group) {
    return this.isColoured(layer) ? `series${group % COLOURS}` : layer.tone;
  }

  drawMarks(path, layer, points, count) {
    const at = (i) => `M${this.placeX(layer.x[i])} ${this.heldY(layer.y[i])}`;
    if (layer.kind === "bars") return path("bars", points.map((i) => `${at(i)}V${this.placeY(0)}`));
    const sides = Map.groupBy(points, (i) => Math.sign(this.heldY(layer.y[i]) - this.placeY(layer.y[i])));
    const marks = path(layer.kind, (sides.get(0) ?? []).map((i) => at(i) + MARKS[layer.kind]));
    marks.style.setProperty("--size", Math.min(5, Math.max(1.8, 110 / Math.sqrt(count + 300))));
    marks.classList.toggle("crowded", count > 2000);
    for (const side of [1, -1].filter((side) => sides.has(side))) path("wild", sides.get(side).map((i) => `${at(i)}l5 ${9 * side}h-10Z`));
  }

  // nameWildMarks writes the value of each mark that lies beyond the frame, where there is room.
  nameWildMarks() {
    const { top, bottom, right } = this.frame, taken = { [top]: -Infinity, [bottom]: -Infinity };
    const isWild = (layer, i) => Number.isFinite(layer.y[i]) && this.heldY(layer.y[i]) !== this.placeY(layer.y[i]);
    const wild = this.layers.flatMap((layer, k) => (layer.kind === "line" ? [] : this.shown[k].flat().filter((i) => isWild(layer, i)).map((i) => [layer.x[i], layer.y[i]])));
    for (const [x, y] of wild.sort((a, b) => a[0] - b[0])) {
      const edge = this.heldY(y), text = figure(Number(y.toPrecision(3)), 0), length = 7 * text.length;
      const start = this.placeX(x) + 8 + length < right ? this.placeX(x) + 8 : this.placeX(x) - 8 - length;
      if (start < taken[edge]) continue;
      add(this.svg, "text", { class: "wild", x: start, y: edge === top ? top + 9 : bottom - 2 }, text);
      taken[edge] = start + length + 6;
    }
  }

  drawLine(path, layer, runs, count) {
    const { placeX: x, placeY: y } = this, point = (values) => (i) => `${x(layer.x[i])} ${y(values[i])}`;
    const pieces = runs.flatMap((run) => this.cutAtGaps(layer, run));
    const known = (values) => pieces.map((piece) => piece.filter((i) => Number.isFinite(x(layer.x[i]) + y(values[i])))).filter((piece) => piece.length);
    path("band", known(layer.low).map((piece) => `M${piece.map(point(layer.high)).join("L")}L${piece.reverse().map(point(layer.low)).join("L")}Z`));
    path("line", known(layer.y).map((piece) => `M${piece.map(point(layer.y)).join("L")}h0`)).classList.toggle("crowded", count > 5 * this.width);
    const flagged = new Set(runs.flat().filter((i) => layer.flags[i]).map((i) => Math.round(x(layer.x[i]))));
    path("flag", [...flagged].map((at) => `M${at} ${this.frame.bottom}v-4`));
  }

  cutAtGaps(layer, run) {
    const gap = this.gap ? Math.max(this.gap, (this.whole[1] - this.whole[0]) / 500) : Infinity, pieces = [];
    run.forEach((i, k) => (k && layer.x[i] - layer.x[run[k - 1]] <= gap ? pieces.at(-1).push(i) : pieces.push([i])));
    return pieces;
  }

  drawLegend() {
    const coloured = this.layers.filter((l) => this.isColoured(l)), tone = (l) => (coloured.includes(l) ? "plain" : l.tone);
    const keys = this.layers.filter((l) => l.x.length).flatMap((l) => [[l.name, `${l.kind} ${tone(l)}`], [l.band, `band ${tone(l)}`]]);
    if (this.layers.some((l) => l.flags.includes(1))) keys.push(["Less sure", "flag"]);
    const groups = [...new Set(coloured.flatMap((l) => [...l.runs.keys()]))].sort((a, b) => a - b);
    if (groups.length && groups.at(-1) < COLOURS) keys.push(...groups.map((g) => [this.groups[g], `band series${g} solid`]));
    else if (groups.length) keys.push([`${groups.length} series, in ${COLOURS} colours`, "none"]);
    this.legend.replaceChildren();
    for (const [name, kind] of keys.filter(([name]) => name)) add(this.legend, "span", { class: `key ${kind}` }, name);
  }

  addControls({ zoom, save }) {
    const controls = add(this.tools, "div", { class: "controls" });
    const button = (text, label, action) => Object.assign(add(controls, "button", { type: "button", "aria-label": label, title: label }, text), { onclick: action });
    const move = (from, to) => () => this.show([from, to].map((share) => this.view[0] + share * (this.view[1] - this.view[0])));
    if (save) button("SVG", "Save as SVG", () => this.save());
    if (!zoom) return;
    add(controls, "span", {}, "Drag to zoom");
    button("+", "Zoom in", move(0.25, 0.75));
    this.whenZoomed = [button("−", "Zoom out", move(-0.5, 1.5)), button("←", "Earlier", move(-0.5, 0.5)), button("→", "Later", move(0.5, 1.5)), button("All", "Show all", () => this.show())];
  }

  listen() {
    const { svg, readout } = this, leastDrag = 8;
    const pixel = (event) => Math.min(this.frame.right, Math.max(this.frame.left, event.clientX - svg.getBoundingClientRect().left));
    const read = (event) => readout.near(pixel(event), event.clientY - svg.getBoundingClientRect().top, event.pointerType === "mouse" ? 6 : 16);
    let anchor = null;
    const release = () => {
      anchor = null;
      svg.querySelector(".brush")?.remove();
    };
    svg.onkeydown = (event) => readout.press(event.key) && event.preventDefault();
    svg.onblur = () => readout.clear();
    svg.ondblclick = () => this.show();
    svg.onpointerleave = (event) => event.pointerType === "mouse" && readout.clear(); // a finger leaves as soon as it lifts
    svg.onpointercancel = release;
    svg.onpointerdown = (event) => {
      anchor = this.zoom ? pixel(event) : null;
      svg.setPointerCapture(event.pointerId);
    };
    svg.onpointerup = (event) => {
      const ends = [anchor ?? pixel(event), pixel(event)].sort((a, b) => a - b);
      release();
      if (ends[1] - ends[0] > leastDrag) this.show(ends.map(this.placeX.value));
      else read(event);
    };
    svg.onpointermove = (event) => {
      const at = pixel(event), { top, bottom } = this.frame;
      if (anchor === null) return read(event);
      readout.clear();
      svg.querySelector(".brush")?.remove();
      add(svg, "rect", { class: "brush", x: Math.min(at, anchor), width: Math.abs(at - anchor), y: top, height: bottom - top });
    };
  }

  // standalone returns the chart as the text of an SVG file, with its title, its legend and its styles.
  standalone() {
    this.readout.clear();
    const copy = this.svg.cloneNode(true), copies = copy.querySelectorAll("path, text"), heading = 40;
    this.svg.querySelectorAll("path, text").forEach((node, k) => {
      const style = getComputedStyle(node);
      for (const name of ["fill", "stroke", "stroke-width", "stroke-linecap", "stroke-dasharray", "opacity", "font-size"]) copies[k].setAttribute(name, style.getPropertyValue(name));
    });
    const colour = (node, name) => getComputedStyle(node).getPropertyValue(name);
    copy.prepend(add(copy, "rect", { y: -heading, width: this.width, height: this.height + heading, fill: colour(this.host, "--paper") }));
    add(copy, "text", { y: 14 - heading, "font-size": 13, fill: colour(this.host, "--ink") }, this.title);
    const legend = add(copy, "text", { y: 32 - heading, "font-size": 11 });
    for (const key of this.legend.children) add(legend, "tspan", { fill: colour(key, "--tone") }, `■ ${key.textContent} `);
    copy.setAttribute("viewBox", `0 ${-heading} ${this.width} ${this.height + heading}`);
    copy.setAttribute("width", this.width); // without a size, it would fill any page that shows it
    copy.setAttribute("height", this.height + heading);
    copy.setAttribute("font-family", "sans-serif");
    return new XMLSerializer().serializeToString(copy);
  }

  save() {
    const href = `data:image/svg+xml,${encodeURIComponent(this.standalone())}`;
    Object.assign(document.createElement("a"), { href, download: `${this.title ?? "chart"}.svg` }).click();
  }
}

globalThis.Chart = Chart;
