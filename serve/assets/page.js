// Shows one model at a time, and asks for its news every few seconds. Text only ever enters the page as text nodes.
const REFRESH_MS = 5000;
const MOST_EVENTS = 30;
const byId = (id) => document.getElementById(id);
const shown = { model: null, view: null, targets: [] };

function element(parent, tag, text = "", properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }, properties));
}

// ask returns the answer's JSON, or throws with its message. Paths are relative, so that a proxy may put the service under any.
async function ask(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(`v1/models${path}`, { ...options, headers: token ? { Authorization: `Bearer ${token}` } : {} });
  if (response.status === 401) {
    byId("login").hidden = false;
    throw new Error(token ? "That is not the service's token." : "This service needs its token.");
  }
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

const modelPath = (rest) => `/${encodeURIComponent(shown.model)}/${rest}`;
const figure = (x) => (x == null ? "–" : Number(x.toPrecision(3)).toString());

// precise gives a value as many digits as its band's width makes worth reading.
function precise(x, { low, high }) {
  const width = high - low;
  return width > 0 ? x.toFixed(Math.min(12, Math.max(0, 1 - Math.floor(Math.log10(width))))) : Number(x.toPrecision(6)).toString();
}

const wallClock = (seconds) => new Date(Math.round(seconds) * 1000).toISOString().slice(0, 19);

function showTarget(target, k) {
  if (!shown.targets[k]) {
    const node = byId("target").content.firstElementChild.cloneNode(true);
    byId("targets").append(node);
    shown.targets[k] = { node };
  }
  const own = shown.targets[k], part = (selector) => own.node.querySelector(selector);
  const latest = target.latest[shown.view.group ? byId("series").value : ""];
  part("h1").textContent = target.name;
  part("b").textContent = latest ? precise(latest.value, latest) : "–";
  part(".band").textContent = latest?.low == null ? "" : `${precise(latest.low, latest)} to ${precise(latest.high, latest)}`;
  part(".status").textContent = latest?.status ?? "";
  part(".status").classList.toggle("ok", latest?.status === "ok");
  const isDate = target.trend.x.scale === "date";
  part(".when").textContent = !latest ? "No row has come yet." : isDate ? `at ${wallClock(latest.at).replace("T", " ")}` : `at ${target.trend.x.label} ${latest.at}`;
  if (latest) {
    own.chart ??= new Chart(part(".trend"), target.trend, shown.view.groups);
    own.chart.groups = shown.view.groups;
    own.chart.group = shown.view.group ? shown.view.groups.indexOf(byId("series").value) : -1;
    own.chart.update(target.trend);
  }
  const tiles = {
    "Recent error (RMSE)": figure(target.error.live),
    "Repeating the last lab value": figure(target.error.hold),
    "Inside the band": target.coverage == null ? "–" : `${Math.round(100 * target.coverage)}%`,
    "Recent lab values": String(target.labelled),
  };
  part("dl").replaceChildren();
  for (const [name, value] of Object.entries(tiles)) {
    const tile = element(part("dl"), "div");
    element(tile, "dt", name);
    element(tile, "dd", value);
  }
}

function showEvents(events) {
  byId("events").replaceChildren();
  for (const event of events.slice(0, MOST_EVENTS)) {
    const item = element(byId("events"), "li");
    element(item, "time", [event.when, event.group].filter(Boolean).join(", "));
    item.append(event.text);
  }
  if (!events.length) element(byId("events"), "li", "Nothing needs a look.", { className: "soft" });
}

// offer gives a picker its choices, and keeps the one that is picked.
function offer(picker, names, isNeeded) {
  for (const name of names) {
    if (![...picker.options].some((option) => option.value === name)) picker.add(new Option(name, name));
  }
  picker.parentNode.hidden = !isNeeded;
}

// buildForm asks for the sample's time and for each target. The time is on the log's own clock.
function buildForm({ time, dated, targets }) {
  const form = byId("lab");
  form.replaceChildren();
  const field = (label, column, properties) => (element(element(form, "label", label), "input", "", properties).dataset.column = column);
  for (const column of time) {
    field(dated ? "Sampled at" : column === "ago" ? "Rows ago" : column, column, { type: dated ? "datetime-local" : "text", required: true, className: "key" });
  }
  for (const { name } of targets) field(name, name, { autocomplete: "off", className: "value" });
  element(form, "button", "Send", { value: "send" });
  element(form, "button", "Withdraw", { value: "withdraw" });
}

function show() {
  const view = shown.view;
  offer(byId("series"), view.groups, Boolean(view.group));
  document.querySelector("main").hidden = false;
  view.targets.forEach(showTarget);
  showEvents(view.events);
}

async function refresh() {
  try {
    if (shown.model === null) await start();
    const model = shown.model, view = await ask(modelPath("recent"));
    if (model !== shown.model) return; // another was picked meanwhile
    if (!shown.view) buildForm(view);
    shown.view = view;
    show();
    byId("trouble").hidden = true;
  } catch (error) {
    const isDown = error instanceof TypeError;
    Object.assign(byId("trouble"), { hidden: false, textContent: isDown ? "The service does not answer, so what you see may be old." : error.message });
  }
}

async function start() {
  const names = await ask("");
  byId("login").hidden = true;
  offer(byId("model"), names, true);
  const named = new URLSearchParams(location.hash.slice(1)).get("model");
  pick(names.includes(named) ? named : names[0]);
}

function pick(model) {
  Object.assign(shown, { model, view: null, targets: [] });
  byId("model").value = model;
  document.title = `${model} · mercer`;
  history.replaceState(null, "", `#${new URLSearchParams({ model })}`);
  document.querySelector("main").hidden = true;
  for (const id of ["targets", "series", "taken"]) byId(id).replaceChildren();
}

// send gives the service the form's values, or withdraws those of its time. With several targets, it withdraws those whose fields are filled.
async function send(withdraws) {
  const cells = (selector) => [...byId("lab").querySelectorAll(selector)].map((input) => [input.dataset.column, input.value.trim()]);
  const keys = Object.fromEntries([...cells(".key"), ...(shown.view.group ? [[shown.view.group, byId("series").value]] : [])]);
  const all = cells(".value"), values = all.filter(([, value]) => value !== "");
  if (!withdraws) {
    // On a keypad a comma marks decimals.
    const row = { ...keys, ...Object.fromEntries(values.map(([name, value]) => [name, value.replace(/^([^.,]*),([^.,]*)$/, "$1.$2")])) };
    const { changed } = await ask(modelPath("labels"), { method: "POST", body: JSON.stringify([row]) });
    return changed ? "Taken. It counts from the next row on." : "The model had that already.";
  }
  let count = 0;
  for (const [target] of values.length ? values : all) {
    count += (await ask(modelPath(`labels?${new URLSearchParams({ ...keys, target })}`), { method: "DELETE" })).changed;
  }
  return count ? "Withdrawn." : "There was no lab value at that time.";
}

byId("lab").onsubmit = async (event) => {
  event.preventDefault();
  try {
    Object.assign(byId("taken"), { textContent: await send(event.submitter?.value === "withdraw"), className: "" });
    await refresh();
  } catch (error) {
    Object.assign(byId("taken"), { textContent: `Not taken: ${error.message.replace(/^row 1: /, "")}`, className: "bad" });
  }
};
byId("login").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", event.target.elements.token.value.trim());
  shown.model = null;
  refresh();
};
byId("model").onchange = () => {
  pick(byId("model").value);
  refresh();
};
byId("series").onchange = show;
refresh();
setInterval(() => document.hidden || !byId("login").hidden || refresh(), REFRESH_MS);
