// The readout: one point's values in words, reached by pointer, touch or keyboard.

class Readout {
  constructor(chart) {
    this.chart = chart;
    this.tip = add(chart.host, "div", { class: "tip", role: "status", hidden: "" });
  }

  clear() {
    this.chart.svg.querySelectorAll(".cursor").forEach((node) => node.remove());
    this.tip.hidden = true;
    this.point = null;
  }

  // points lists those in view, in the order of x.
  points() {
    const { layers, shown, view } = this.chart;
    const within = (layer, i) => Number.isFinite(layer.y[i]) && layer.x[i] >= view[0] && layer.x[i] <= view[1];
    this.listed ??= layers
      .flatMap((layer, k) => shown[k].flat().filter((i) => within(layer, i)).map((i) => ({ layer, i, x: layer.x[i], group: layer.group?.[i] ?? 0 })))
      .sort((a, b) => a.x - b.x || a.group - b.group);
    return this.listed;
  }

  // forget is for a chart that was drawn again.
  forget() {
    this.listed = null;
    this.clear();
  }

  // near shows the mark under a pixel, or else the point that is nearest along x.
  near(left, top, reach) {
    const { chart } = this;
    let best = null, least = Infinity;
    for (const point of this.points()) {
      const across = Math.abs(chart.placeX(point.x) - left), up = Math.abs(chart.heldY(point.layer.y[point.i]) - top);
      const direct = Math.hypot(across, up), distance = point.layer.kind !== "line" && direct < reach ? direct - reach : across + up / 8;
      if (distance < least) [best, least] = [point, distance];
    }
    this.show(best);
  }

  // move shows the point so many places on. Places count each x of each group once.
  move(by, only = () => true) {
    const stops = this.points().filter(only).filter((p, k, all) => !k || this.chart.guide === "diagonal" || !samePlace(p, all[k - 1]));
    if (!this.point) return this.show(stops.at(by === Infinity ? -1 : 0));
    const own = stops.includes(this.point) ? stops.indexOf(this.point) : stops.findIndex((p) => samePlace(p, this.point));
    const before = stops.findLastIndex((p) => p.x < this.point.x), from = own >= 0 ? own : by > 0 ? before : before + 1;
    this.show(stops[Math.min(stops.length - 1, Math.max(0, from + by))]);
  }

  // press answers a key, and reports whether it has a meaning.
  press(key) {
    const isMark = (point) => point.layer.kind !== "line";
    const action = {
      ArrowRight: () => this.move(1),
      ArrowLeft: () => this.move(-1),
      PageDown: () => this.move(1, isMark),
      PageUp: () => this.move(-1, isMark),
      Home: () => this.move(-Infinity),
      End: () => this.move(Infinity),
      Escape: () => this.clear(),
    }[key];
    action?.();
    return Boolean(action);
  }

  // lines words a point, and any others of the same row: that is, of its x and its group.
  lines(point) {
    const { x, y, guide, groups } = this.chart, { layer, i } = point;
    const together = guide === "diagonal" ? [point] : this.points().filter((p) => p === point || (p.layer !== layer && samePlace(p, point)));
    const place = x.levels?.[point.x] ?? (x.scale === "date" ? moment(x, point.x) : `${x.label ?? "At"} ${figure(point.x, x.scale ? 0 : this.chart.whole[1] - this.chart.whole[0])}`);
    const lines = layer.group ? [groups[layer.group[i]] ?? `Series ${layer.group[i] + 1}`, place] : [place];
    const width = y.scale ? 0 : this.chart.range[1] - this.chart.range[0];
    for (const { layer, i } of together) {
      lines.push(`${layer.name ?? y.label ?? "Value"} ${figure(layer.y[i], width)}`);
      if (Number.isFinite(layer.low[i])) lines.push(`${layer.band ?? "Range"} ${figure(layer.low[i], width)} to ${figure(layer.high[i], width)}`);
      if (layer.flags[i]) lines.push("Less sure");
    }
    return [...new Set(lines)];
  }

  show(point) {
    if (!point) return;
    this.clear();
    this.point = point;
    const { chart, tip } = this, left = chart.placeX(point.x), top = chart.heldY(point.layer.y[point.i]);
    add(chart.svg, "path", { class: "cursor", d: `M${left} ${chart.frame.top}V${chart.frame.bottom}` });
    add(chart.svg, "circle", { class: "cursor", cx: left, cy: top, r: 5 });
    tip.hidden = false;
    tip.textContent = this.lines(point).join("\n");
    tip.style.left = "0";
    const beside = left < chart.width / 2 ? left + 10 : left - 10 - tip.offsetWidth;
    tip.style.left = `${Math.max(0, Math.min(beside, chart.width - tip.offsetWidth))}px`;
    tip.style.top = `${chart.svg.getBoundingClientRect().top - chart.host.getBoundingClientRect().top + 8}px`;
  }
}

const samePlace = (a, b) => a.x === b.x && a.group === b.group;

// figure gives a value to about a thousandth of an axis's width, or of itself where that is 0.
function figure(value, width) {
  return spelled(value, Number.isInteger(value) && width < 1e9 ? 1 : (width || Math.abs(value) || 1) / 1000);
}
