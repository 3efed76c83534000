"use strict";
// Names come from the user's model, so they reach the page only as text nodes and titles, and are keys only of Maps.

const { figures, model, trace } = JSON.parse(document.getElementById("data").textContent);
const find = (selector) => document.querySelector(selector);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const greatest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
const unique = (values) => [...new Set(values)];

// ---- Text and elements ----

function scaled(value, units) {
  const [size, unit] = units.find(([least]) => value >= least) ?? units.at(-1);
  return `${Number((value / size).toPrecision(3))} ${unit}`;
}
const timeText = (seconds) => scaled(seconds, [[1, "s"], [1e-3, "ms"], [1e-6, "µs"]]);
const bytesText = (bytes) => scaled(bytes, [[1e9, "GB"], [1e6, "MB"], [1e3, "kB"]]);
const rateText = (rate) => `${Number(rate.toPrecision(3))}/s`;
const errorText = (error) => (error === Infinity ? "∞" : error === 0 ? "0" : error.toExponential(1));
const percent = (share) => `${100 * share}%`;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function shape(tag, attributes) {
  const element = document.createElementNS(find("#edges").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

const PALETTE = ["#d2620f", "#0f8a74", "#9148c9", "#c23a7c", "#7d7a12", "#1583a8"];
const colours = new Map([["cpu", "#3569d4"], ["mixed", "#596275"]]);
function painted(element, device) {
  if (!device) return element;
  if (!colours.has(device)) colours.set(device, PALETTE[(colours.size - 2) % PALETTE.length]);
  element.style.setProperty("--device", colours.get(device));
  return element;
}

function bar(share) {
  const filled = make("div", "");
  filled.style.width = percent(Math.min(1, Math.max(0, share)));
  return make("div", "bar", filled);
}

const titled = (element, title) => Object.assign(element, { title });
const number = (text) => make("td", "number", text);
const clipped = (className, text, title = text) => titled(make("td", `clipped ${className}`, text), title);

// ---- Layers: the graph in the user's terms, with all that is known of each ----

/** Neighbours that were lowered from one node of the user's become one layer again. */
function gatherLayers() {
  const layers = [];
  const layerOfVertex = [];
  for (const vertex of model.graph) {
    let layer = layers.at(-1);
    if (!(vertex.kind === "node" && layer?.kind === "node" && layer.names[0] === vertex.names[0])) {
      layer = { kind: vertex.kind, names: [], types: [], sources: new Set(), places: [], kernels: [], seconds: 0 };
      layers.push(layer);
    }
    vertex.names.forEach((name, index) => {
      if (layer.names.includes(name)) return;
      layer.names.push(name);
      layer.types.push(vertex.types[index]);
    });
    layer.result = vertex.result;
    for (const source of vertex.sources) layer.sources.add(layerOfVertex[source]);
    layer.sources.delete(layer);
    layerOfVertex.push(layer);
  }
  return layers;
}

const layers = gatherLayers();
const layersByName = new Map();
for (const layer of layers.filter(({ kind }) => kind === "node")) {
  for (const name of layer.names) layersByName.set(name, [...(layersByName.get(name) ?? []), layer]);
}
const layersOf = (names) => unique(names.flatMap((name) => layersByName.get(name) ?? []));

function addPlacesAndTimes() {
  for (const region of model.placement) {
    for (const layer of layersOf(region.nodes)) layer.places.push(region);
  }
  for (const kernel of figures.layers) {
    const [first, ...others] = layersOf(kernel.nodes);
    if (!first) continue;
    first.kernels.push(kernel);
    first.seconds += kernel.seconds;
    for (const other of others) other.fusedWith = first;
  }
  for (const layer of layers) {
    layer.kernels.sort((a, b) => b.seconds - a.seconds);
    layer.device = layer.kernels[0]?.device ?? layer.fusedWith?.device ?? layer.places[0]?.device;
  }
}

/** JSON has no infinity, so that comes as null. */
function addErrors() {
  const note = (layer, error) => (layer.error = Math.max(layer.error ?? 0, error ?? Infinity));
  for (const { name, error } of model.errors.layers) {
    const named = layersByName.get(name) ?? [];
    for (const layer of named.filter(({ names }) => names[0] === name)) note(layer, error);
  }
  const outputs = layers.slice(layers.length - model.errors.outputs.length);
  model.errors.outputs.forEach(({ error }, index) => note(outputs[index], error));
}

// ---- The summary ----

function errorCard() {
  if (model.errors.failure) return ["Answers", "not checked", model.errors.failure];
  const wrong = layers.find(({ error }) => error > model.errors.tolerance);
  if (wrong) return ["Answers", make("span", "bad", "differ"), `first at ${wrong.types[0]} “${wrong.names[0]}”`];
  const largest = errorText(greatest(layers.map(({ error }) => error ?? 0)));
  return ["Answers", make("span", "good", "agree"), `the largest error is ${largest}`];
}

function showSummary() {
  const name = figures.model.split("/").findLast((piece) => piece);
  document.title = `${name} – Triga report`;
  titled(find("#model"), figures.model).append(name);
  const inputs = Object.entries(figures.shapes).map(([input, lengths]) => `${input} [${lengths}]`);
  const threads = `${figures.threads} thread${figures.threads === 1 ? "" : "s"}`;
  find("#conditions").append([`On ${figures.devices.join(" and ")}`, threads, ...inputs].join(" · "));
  const { latency, throughput, startup } = figures;
  const cards = [
    ["Latency", timeText(latency.median_seconds), `the median of ${latency.runs}`],
    ["Throughput", rateText(throughput.runs_per_second), `with ${throughput.depth} under way at once`],
    ["Start-up", timeText(startup.seconds), "opening, and the first run"],
    errorCard(),
  ];
  for (const [title, figure, remark] of cards) {
    find("#cards").append(make("div", "card", title, make("strong", "", figure), make("span", "quiet", remark)));
  }
}

function showDevices() {
  const slowest = greatest(figures.table.map(({ latency }) => latency?.median_seconds ?? 0));
  for (const { name, note, startup, latency, throughput, memory_bytes } of figures.table) {
    const row = painted(make("tr", "", make("td", "", make("span", "chip", name))), name);
    const remark = make("td", "prose quiet", note);
    if (latency) {
      row.append(number(timeText(startup.seconds)), number(timeText(startup.first_run_seconds)));
      row.append(number(timeText(latency.median_seconds)), make("td", "", bar(latency.median_seconds / slowest)));
      row.append(number(timeText(latency.p99_seconds)), number(rateText(throughput.runs_per_second)));
      row.append(number(bytesText(memory_bytes)));
    } else {
      remark.colSpan = 8;
    }
    row.append(remark);
    find("#devices tbody").append(row);
  }
}

// ---- The timeline ----

function choose(layer) {
  find("tr.chosen")?.classList.remove("chosen");
  layer?.row.classList.add("chosen");
  layer?.row.scrollIntoView({ block: "center" });
}

function makeSlice({ cat, name, ts, dur, args }, total) {
  const slice = titled(make("div", `slice ${cat}`), `${name}: ${timeText(args.seconds ?? dur / 1e6)}`);
  Object.assign(slice.style, { left: percent(ts / total), width: percent(dur / total) });
  if (cat !== "kernel") return slice;
  slice.append(make("span", "", name));
  slice.title += `\n${args.nodes.slice(0, 8).join("\n")}`;
  slice.onclick = () => choose(layersOf(args.nodes)[0]);
  return slice;
}

/** Ticks at 1, 2 or 5 times a power of ten. */
function makeTicks(total, mostTicks) {
  const power = 10 ** Math.floor(Math.log10(total / mostTicks));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => total / size <= mostTicks);
  return Array.from({ length: Math.ceil(total / step) }, (_, index) => {
    const tick = make("div", "quiet", index ? timeText((index * step) / 1e6) : "0");
    tick.style.left = percent((index * step) / total);
    return tick;
  });
}

function showTimeline() {
  const run = trace.traceEvents.find(({ cat }) => cat === "run");
  const tracks = new Map();
  for (const event of trace.traceEvents.filter(({ tid }) => tid > run.tid)) {
    if (event.ph === "X") {
      tracks.get(event.tid).append(makeSlice(event, run.dur));
      continue;
    }
    const device = event.args.name;
    tracks.set(event.tid, painted(make("div", "track"), device));
    find("#track-names").append(painted(make("div", "", make("span", "chip", device)), device));
  }
  const axis = make("div", "axis");
  find("#tracks").append(...tracks.values(), axis);
  find("#zoom").oninput = () => {
    const zoom = 2 ** find("#zoom").value;
    find("#tracks").style.width = percent(zoom);
    axis.replaceChildren(...makeTicks(run.dur, 10 * zoom));
  };
  find("#zoom").oninput();
}

// ---- The graph ----

function reasonsOf(layer) {
  const why = ({ reason }) => reason || "the preferred device";
  const own = layer.places.filter(({ device }) => device === layer.device);
  const others = layer.places.filter((place) => !own.includes(place));
  return unique([...own.map(why), ...others.map((place) => `partly on ${place.device} (${why(place)})`)]).join("; ");
}

function makeReasonRow(device, reasons) {
  const cell = Object.assign(make("td", "prose quiet", make("b", "", `On ${device}`), `– ${reasons}`), { colSpan: 8 });
  return painted(make("tr", "reason", make("td", ""), cell), device);
}

function makeLayerRow(layer, { slowest, total }) {
  const { types, names, kernels, seconds, error, fusedWith } = layer;
  const operator = titled(make("span", "chip", types.join(" + ")), types.join(" + "));
  const kernel = unique(kernels.map((each) => each.kernel)).join(", ") || (fusedWith ? `in ${fusedWith.names[0]}` : "");
  const row = make("tr", layer.kind, make("td", ""), make("td", "", operator));
  row.append(clipped("name", names[0], names.join("\n")), make("td", "quiet", layer.result));
  row.append(clipped("kernel quiet", kernel), number(kernels.length ? timeText(seconds) : ""));
  const share = `${((100 * seconds) / total).toFixed(1)}% of the kernels' time`;
  row.append(kernels.length ? titled(make("td", "", bar(seconds / slowest)), share) : make("td", ""));
  if (error !== undefined) {
    const verdict = error > model.errors.tolerance ? "error bad" : "error";
    row.append(make("td", `number ${verdict}`, errorText(error)), make("td", verdict, bar(1 + Math.log10(error) / 8)));
  } else {
    row.append(make("td", ""), make("td", ""));
  }
  return painted(row, layer.device);
}

/** Each layer keeps a lane until its last reader, which takes it over. Returns how many lanes there are. */
function assignLanes() {
  for (const layer of layers) {
    for (const source of layer.sources) source.lastReader = layer;
  }
  const holders = [];
  for (const layer of layers) {
    const ending = [...layer.sources].filter(({ lastReader }) => lastReader === layer).map(({ lane }) => lane);
    for (const lane of ending) holders[lane] = null;
    layer.lane = ending.length ? Math.min(...ending) : [...holders, null].indexOf(null);
    holders[layer.lane] = layer.lastReader ? layer : null;
  }
  return holders.length;
}

function drawGraph(lanes) {
  const spacing = Math.min(16, 200 / lanes);
  const width = 20 + (lanes - 1) * spacing;
  find("#gutter").style.minWidth = `${width}px`;
  for (const layer of layers) {
    layer.x = 10 + layer.lane * spacing;
    layer.y = layer.row.offsetTop + layer.row.offsetHeight / 2;
  }
  const drawing = document.createDocumentFragment();
  for (const { x, y, sources, device } of layers) {
    for (const source of sources) {
      const crossing = device && source.device && device !== source.device;
      const d = `M${source.x} ${source.y}V${y - 22}C${source.x} ${y - 8} ${x} ${y - 14} ${x} ${y}`;
      drawing.append(shape("path", { d, class: crossing ? "crossing" : "" }));
    }
  }
  for (const { x, y, device } of layers) drawing.append(painted(shape("circle", { cx: x, cy: y, r: 6 }), device));
  Object.assign(find("#edges").style, { width: `${width}px`, height: `${find("#layers").offsetHeight}px` });
  find("#edges").replaceChildren(drawing);
}

function showLayers() {
  const times = layers.map(({ seconds }) => seconds);
  const scale = { slowest: greatest(times), total: sum(times) };
  const body = find("#layers tbody");
  let heading = "";
  for (const layer of layers) {
    const reasons = reasonsOf(layer);
    if (layer.device && heading !== layer.device + reasons) {
      heading = layer.device + reasons;
      body.append(makeReasonRow(layer.device, reasons));
    }
    body.append((layer.row = makeLayerRow(layer, scale)));
  }
  if (!model.errors.failure) find("#error-note").append(`Above ${model.errors.tolerance} it is red. `);
  if (figures.devices.length > 1) find("#error-note").append("A dashed edge passes between devices.");
  const lanes = assignLanes();
  drawGraph(lanes);
  addEventListener("resize", () => drawGraph(lanes));
}

addPlacesAndTimes();
addErrors();
showSummary();
showDevices();
showTimeline();
showLayers();
