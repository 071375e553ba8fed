// Axes: their ticks and scales.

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
  if (high < 4 * low) return plainTicks(low, high, count); // too narrow for powers of ten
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
const dated = (wall, options) => new Date(1000 * wall).toLocaleString("en-GB", { timeZone: "UTC", ...options });
const clock = (wall, length) => new Date(Math.round(1000 * wall)).toISOString().slice(11, 11 + length);

// zoneAt returns the axis's zone at an instant.
const zoneAt = ({ zones }, at) => zones?.findLast((zone) => zone.from <= at) ?? zones?.[0] ?? { offset: 0 };
const zoneName = ({ offset }) => (offset ? `UTC${offset < 0 ? "−" : "+"}${clock(Math.abs(offset), 5)}` : "UTC");

// moment words an instant in full.
function moment(axis, at) {
  const zone = zoneAt(axis, at), wall = at + zone.offset;
  return `${dated(wall, { dateStyle: "medium" })}, ${clock(wall, wall % 1 > 1e-3 ? 12 : 8)}${axis.zones ? ` ${zoneName(zone)}` : ""}`;
}

// wallTicks returns round times on the wall clock, about so far apart.
function wallTicks(low, high, rough) {
  const ticks = [];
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

// stretches cuts a range of instants where the clocks change.
function stretches(axis, [low, high]) {
  const starts = [low, ...(axis.zones ?? []).slice(1).map((zone) => zone.from).filter((from) => from > low && from <= high)];
  return starts.map((from, k) => ({ from, to: starts[k + 1] ?? high, offset: zoneAt(axis, from).offset }));
}

function dateTicks(axis, range, count) {
  const rough = (range[1] - range[0]) / count;
  return stretches(axis, range).flatMap(({ from, to, offset }) =>
    wallTicks(from + offset, to + offset, rough).map(([wall, text]) => [wall - offset, text]).filter(([at]) => at < to));
}

// captionOf is an axis's label. That of dates names the zones in view.
function captionOf(axis, range) {
  if (!axis.zones) return axis.label;
  return `time in ${[...new Set(stretches(axis, range).map(zoneName))].slice(0, 3).join(" and ")}`;
}

// levelTicks leave out the words with which all levels start, since tags often differ only at their ends.
function levelTicks(levels, count) {
  const longest = 14, every = Math.ceil(levels.length / (2 * count));
  const starts = [...levels[0].matchAll(/[^\p{L}\p{N}]/gu)].map((match) => levels[0].slice(0, match.index + 1));
  const shared = starts.findLast((start) => levels.every((name) => name.startsWith(start) && name !== start)) ?? "";
  const short = (name) => {
    const own = [...name.slice(shared.length)];
    if (name.length <= longest) return name;
    return own.length > longest ? `${own.slice(0, 4).join("")}…${own.slice(5 - longest).join("")}` : `…${own.join("")}`;
  };
  return levels.map((name, i) => [i, short(name)]).filter(([i]) => i % every === 0);
}

function ticksOf(axis, range, count) {
  if (axis.levels) return levelTicks(axis.levels, count);
  if (axis.scale === "date") return dateTicks(axis, range, count);
  return (axis.scale === "log" ? logTicks : plainTicks)(...range, count);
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
