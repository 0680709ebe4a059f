// The tuner and the search. Corpus text only ever becomes text nodes.
/* global estimate, fails, isBeyond, isMoved, load, outcome, rerun */

const NEAR = 4; // pairs on each side of a limit
const PAGE = 8; // search results at first
const SIDES = { src: "source", tgt: "target" };
const LENGTHS = { "--min-len": "shorter side", "--max-len": "length" };
const INVISIBLE = /((?! )[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}])/u;

const $ = (id) => document.getElementById(id);
const data = load($("data").textContent);
const limitFor = (reason) => data.limits.find((own) => own.reasons.includes(reason));
let chosen = limitFor("low_score") ?? limitFor("too_long") ?? data.limits[0];
let listed = PAGE;

const count = (value) => Math.round(value).toLocaleString("en");
const number = (value) => String(Number.isInteger(value) ? value : Number(value.toPrecision(4)));
const percent = (pairs) => (100 * pairs) / data.read;
const nameOf = (limit) => limit.name + (limit.side ? ` (${SIDES[limit.side]})` : "");
const weightOf = (pair) => pair.stratum.size / pair.stratum.pairs.length;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Nodes for some text, with a label for each invisible character. A joiner stays beside its own. */
function visible(text) {
  return text.split(INVISIBLE).flatMap((part, at) => {
    if (at % 2 === 0) return [part];
    const code = part.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
    return [element("kbd", {}, code), "\u200c\u200d".includes(part) ? part : ""];
  });
}

function paragraph(pieces, [lang, dir]) {
  const nodes = pieces.flatMap((piece, at) =>
    at % 2 ? [element("mark", {}, ...visible(piece))] : visible(piece),
  );
  return element("p", { lang, dir }, ...nodes);
}

function pairView(pair, headline, limits) {
  const measured = limits.filter((limit) => !Number.isNaN(limit.values[pair.at]));
  const place = [`line ${pair.line}`, pair.stratum.corpus, pair.file, pair.pair].filter(Boolean);
  const facts = place.map((fact) => element("bdi", {}, ...visible(fact)));
  const values = measured.map((limit) => {
    const label = LENGTHS[nameOf(limit)] ?? nameOf(limit).replace(/^--(m(in|ax)-)?/, "");
    const text = `${label} ${number(limit.values[pair.at])}`;
    return element(fails(limit, pair) ? "mark" : "span", { title: nameOf(limit) }, text);
  });
  const sides = pair.text.map((pieces, at) => {
    const side = element("div", { className: "side" }, paragraph(pieces, pair.languages[at]));
    side.dataset.label = pair.text.length > 1 ? ["Source", "Target"][at] : "Text";
    if (pair.whole && pair.whole[at].join("") !== pieces.join("")) {
      const whole = paragraph(pair.whole[at], pair.languages[at]);
      side.append(element("details", {}, element("summary", {}, "The rest"), whole));
    }
    return side;
  });
  const heading = element("div", { className: "facts" }, element("b", {}, headline));
  heading.append(...facts, ...values);
  return element("div", { className: "pair" }, heading, ...sides);
}

function showEstimate() {
  const { kept, margin } = estimate(data);
  const hasMoved = data.limits.some(isMoved);
  const digits = margin && percent(margin) >= 0.1 ? 1 : 2;
  const change = Math.round(kept - data.kept);
  const shownMargin = Math.ceil(percent(margin) * 10 ** digits) / 10 ** digits;
  $("estimate").textContent = `${hasMoved ? "About " : ""}${percent(kept).toFixed(digits)}% kept`;
  $("margin").textContent = hasMoved ? `±\u00a0${shownMargin.toFixed(digits)}` : "";
  $("change").textContent = hasMoved
    ? `An estimate: ${count(kept)} pairs, ${count(Math.abs(change))} ` +
      `${change > 0 ? "more" : "fewer"} than at this run's limits.`
    : "At this run's limits. Choose a limit, and move it.";
  $("reset").disabled = !hasMoved;
}

/** The sample's values, as a bar above each stop of the slider. */
function showSpread() {
  const { stops, values } = chosen;
  const weights = stops.map(() => 0);
  for (const pair of data.pairs.filter((own) => !Number.isNaN(values[own.at]))) {
    const value = values[pair.at];
    const at = chosen.isMaximum
      ? stops.findIndex((stop, own) => stop >= value || own === stops.length - 1)
      : stops.findLastIndex((stop, own) => stop <= value || own === 0);
    weights[at] += weightOf(pair);
  }
  const most = Math.max(...weights) || 1;
  const bars = weights.map((weight) => {
    const bar = element("div", {});
    bar.style.height = weight ? `${Math.max(100 * Math.sqrt(weight / most), 4)}%` : 0;
    return bar;
  });
  $("spread").replaceChildren(...bars);
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((at) => stops[Math.round(at * (stops.length - 1))]);
  $("scale").replaceChildren(...ticks.map((tick) => element("span", {}, number(tick))));
}

/** Pairs that this limit alone decides come first. */
function showNearest() {
  const { values } = chosen;
  const setting = chosen.value ?? chosen.setting;
  const others = data.limits.filter((limit) => limit !== chosen);
  const distance = (pair) => Math.abs(values[pair.at] - setting);
  const measured = data.pairs.filter((pair) => Number.isFinite(values[pair.at]));
  const near = measured.sort((a, b) => distance(a) - distance(b));
  for (const [id, isOut] of [["within", false], ["beyond", true]]) {
    const own = near.filter((pair) => fails(chosen, pair) === isOut);
    const decided = own.filter((pair) => !outcome(others, pair));
    const views = (decided.length ? decided : own).slice(0, NEAR).map((pair) => {
      const also = outcome(others, pair);
      return pairView(pair, number(values[pair.at]) + (also ? `, rejected as ${also} anyway` : ""), []);
    });
    const none = element("p", { className: "soft" }, "The sample has no such pair.");
    $(id).replaceChildren(...(views.length ? views : [none]));
  }
  const beyond = data.pairs.filter((pair) => fails(chosen, pair));
  const share = (pairs) => percent(pairs.reduce((sum, pair) => sum + weightOf(pair), 0)).toFixed(2);
  $("limit-cost").textContent =
    `About ${share(beyond)}% of pairs are beyond this limit, and ` +
    `${share(beyond.filter((pair) => !outcome(others, pair)))}% are lost to it alone. ` +
    (chosen.isUniform ? "" : "This run had no one value for it; moving it sets it for every corpus.");
}

function showRerun() {
  const { command, toml, needsToml } = rerun(data);
  $("command").textContent = command;
  $("toml").textContent = toml;
  $("config").hidden = !toml;
  $("config").open ||= needsToml;
  let note = "Run it in the folder of this run. It replaces this run's files.";
  if (needsToml) note = `Save the settings below as tuned.toml first. ${note}`;
  if (!toml) note = "This run's command is too long for the page. Add these options to it.";
  $("command-note").textContent = note;
}

function showLimit() {
  const setting = chosen.value ?? chosen.setting;
  data.limits.forEach((limit, at) => {
    const chip = $("limits").children[at];
    const isSet = limit.isUniform || isMoved(limit);
    const shown = isSet ? String(limit.value ?? limit.setting) : "…";
    chip.replaceChildren(`${nameOf(limit)} `, element("b", {}, shown));
    chip.className = limit.value === null ? "" : "moved";
    chip.setAttribute("aria-pressed", limit === chosen);
  });
  $("slider").value = chosen.stops.findLastIndex((stop) => stop <= setting);
  $("slider").setAttribute("aria-valuetext", setting);
  if (document.activeElement !== $("limit-value")) $("limit-value").value = setting;
  chosen.stops.forEach((stop, at) => {
    $("spread").children[at].className = isBeyond(chosen, stop) ? "rejected" : "kept";
  });
  showEstimate();
  showNearest();
  showRerun();
}

function choose(limit) {
  chosen = limit;
  $("limit-name").textContent = nameOf(limit);
  $("limit-help").textContent = limit.help;
  const step = limit.isWhole ? 1 : "any";
  const value = limit.value ?? limit.setting;
  Object.assign($("limit-value"), { min: limit.low ?? "", max: limit.high ?? "", step, value });
  $("slider").max = limit.stops.length - 1;
  showSpread();
  showLimit();
}

function move(limit, value) {
  limit.value = limit.isUniform && value === limit.setting ? null : value;
  showLimit();
  showFound();
}

async function copy(button) {
  const source = $(button.dataset.copies);
  getSelection().selectAllChildren(source);
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected: now press Ctrl+C"; // a browser may refuse, as in a mail preview
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

function startTuner() {
  for (const limit of data.limits) {
    $("limits").append(element("button", { type: "button", onclick: () => choose(limit) }));
  }
  $("slider").oninput = ({ target }) => {
    $("limit-value").value = chosen.stops[target.value];
    move(chosen, chosen.stops[target.value]);
  };
  $("limit-value").oninput = ({ target }) => target.validity.valid && move(chosen, target.valueAsNumber);
  $("reset").onclick = () => {
    data.limits.forEach((limit) => (limit.value = null));
    choose(chosen);
    showFound();
  };
  for (const button of document.querySelectorAll("[data-copies]")) button.onclick = () => copy(button);
  $("sample-size").textContent = count(data.pairs.length);
  choose(chosen);
}

const FILTERS = {
  "by-outcome": (pair) => outcome(data.limits, pair) ?? "kept",
  "by-corpus": (pair) => pair.stratum.corpus,
  "by-pair": (pair) => pair.pair,
};

function showFound() {
  const wanted = $("search").value.toLowerCase();
  const holds = (pieces) => pieces.join("").toLowerCase().includes(wanted);
  let found = data.pairs.filter((pair) => !wanted || (pair.whole ?? pair.text).some(holds));
  for (const [id, valueOf] of Object.entries(FILTERS)) {
    if ($(id).value) found = found.filter((pair) => valueOf(pair) === $(id).value);
  }
  const view = (pair) => pairView(pair, FILTERS["by-outcome"](pair), data.limits);
  $("found").replaceChildren(...found.slice(0, listed).map(view));
  $("found-count").textContent =
    `${count(found.length)} of the sample's ${count(data.pairs.length)} pairs, with their ` +
    "measurements and their outcome at the limits above. Rare reasons have more than their share.";
  $("more").hidden = found.length <= listed;
}

function startSearch() {
  // Other limits can bring outcomes that no pair has yet.
  const tuned = data.limits.flatMap((limit) => limit.reasons);
  const outcomes = ["kept", ...tuned, ...data.pairs.map((pair) => pair.barred)];
  for (const [id, valueOf] of Object.entries(FILTERS)) {
    const all = id === "by-outcome" ? outcomes : data.pairs.map(valueOf);
    const values = [...new Set(all)].filter(Boolean);
    $(id).append(new Option("All", ""), ...values.sort().map((value) => new Option(value, value)));
    $(id).parentElement.hidden = !values.length;
  }
  const list = (size) => {
    listed = size;
    showFound();
  };
  document.querySelector(".filters").oninput = () => list(PAGE);
  $("more").onclick = () => list(listed + 5 * PAGE);
  showFound();
}

if (data.pairs.length) {
  if (data.limits.length) startTuner();
  startSearch();
  for (const own of document.querySelectorAll("section, nav a")) own.hidden = false;
}
