// The tuner and the search of a run's page.
/* global $, count, element, folded, markMatches, queryOf */
/* global estimate, fails, isBeyond, isMoved, load, obstacle, outcome, rerun, sum */

const NEAR = 4; // pairs on each side of a limit
const PAGE = 8; // search results at first
const SIDES = { src: "source", tgt: "target" };
const INVISIBLE = /((?! )[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}])/u;

const data = load($("data").textContent);
// At first, the limit that took the most pairs.
const taken = (limit) => sum([...limit.failed].map((at) => data.pairs[at].weight));
let chosen = data.limits.toSorted((a, b) => taken(b) - taken(a))[0];
let listed = PAGE;

const number = (value) => String(Number.isInteger(value) ? value : Number(value.toPrecision(4)));
const percent = (pairs) => (100 * pairs) / data.read;
const nameOf = (limit) => limit.name + (limit.side ? ` (${SIDES[limit.side]})` : "");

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

function placeView(line, ...names) {
  const place = [`line ${line}`, ...names].filter(Boolean);
  return place.map((fact) => element("bdi", {}, ...visible(fact)));
}

function sideViews(texts, languages, whole) {
  return texts.map((pieces, at) => {
    const side = element("div", { className: "side" }, paragraph(pieces, languages[at]));
    side.dataset.label = texts.length > 1 ? ["Source", "Target"][at] : "Text";
    if (whole && whole[at].join("") !== pieces.join("")) {
      const rest = paragraph(whole[at], languages[at]);
      side.append(element("details", {}, element("summary", {}, "The rest"), rest));
    }
    return side;
  });
}

function pairView(pair, headline, limits) {
  const measured = limits.filter((limit) => !Number.isNaN(limit.values[pair.at]));
  const values = measured.map((limit) => {
    const text = `${nameOf(limit).replace(/^--/, "")} ${number(limit.values[pair.at])}`;
    const title = `The ${nameOf(limit)} that just lets this pair through`;
    return element(fails(limit, pair) ? "mark" : "span", { title }, text);
  });
  const place = placeView(pair.line, pair.stratum.corpus, pair.file, pair.pair);
  const facts = element("div", { className: "facts" }, element("b", {}, headline), ...place, ...values);
  const view = element("div", { className: "pair" }, facts);
  view.append(...sideViews(pair.text, pair.languages, pair.whole));
  if (pair.original) {
    const [[line, file, corpus], texts] = pair.original;
    const label = element("span", {}, "The pair that stayed:");
    const heading = element("div", { className: "facts" }, label, ...placeView(line, corpus, file));
    view.append(element("div", { className: "pair original" }, heading, ...sideViews(texts, pair.languages)));
  }
  return view;
}

function showEstimate({ kept, margin }) {
  const hasMoved = data.limits.some(isMoved);
  const digits = margin && percent(margin) >= 0.1 ? 1 : 2;
  const change = Math.round(kept - data.kept);
  const shownMargin = Math.ceil(percent(margin) * 10 ** digits) / 10 ** digits;
  $("estimate").textContent = `${hasMoved ? "About " : ""}${percent(kept).toFixed(digits)}% kept`;
  $("margin").textContent = hasMoved ? `±\u00a0${shownMargin.toFixed(digits)}` : "";
  const difference = change ? `${count(Math.abs(change))} ${change > 0 ? "more" : "fewer"} than` : "as many as";
  $("change").textContent = hasMoved
    ? `An estimate: ${count(kept)} pairs, ${difference} at this run's limits.`
    : "At this run's limits. Choose a limit, and move it.";
  $("reset").disabled = !hasMoved;
}

/** The sample's values, as a bar above each stop of the slider. */
function showSpread() {
  const { stops, values } = chosen;
  const weights = stops.map(() => 0);
  for (const pair of data.pairs.filter(({ at }) => !Number.isNaN(values[at]))) {
    const value = values[pair.at];
    const at = chosen.isMaximum
      ? stops.findIndex((stop, place) => stop >= value || place === stops.length - 1)
      : stops.findLastIndex((stop, place) => stop <= value || place === 0);
    weights[at] += pair.weight;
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
    const alike = near.filter((pair) => fails(chosen, pair) === isOut);
    const decided = alike.filter((pair) => !outcome(others, pair));
    const views = (decided.length ? decided : alike).slice(0, NEAR).map((pair) => {
      const also = outcome(others, pair);
      return pairView(pair, number(values[pair.at]) + (also ? `, rejected as ${also} anyway` : ""), []);
    });
    const none = element("p", { className: "soft" }, "The sample has no such pair.");
    $(id).replaceChildren(...(views.length ? views : [none]));
  }
  const beyond = data.pairs.filter((pair) => fails(chosen, pair));
  const share = (pairs) => percent(sum(pairs.map((pair) => pair.weight))).toFixed(2);
  $("limit-cost").textContent =
    `About ${share(beyond)}% of pairs are beyond this limit, and ` +
    `${share(beyond.filter((pair) => !outcome(others, pair)))}% are lost to it alone. ` +
    (chosen.isFound ? "This run found the limit by itself, as it was set to auto. " : "") +
    (chosen.isUniform ? "" : "This run had no one value for it; moving it sets it for every corpus.");
}

function showRerun(expected) {
  const problem = obstacle(data, expected);
  const { command, toml, needsToml } = problem ? { command: "", toml: "" } : rerun(data);
  $("command").hidden = document.querySelector("[data-copies=command]").hidden = !command;
  $("command").textContent = command;
  $("toml").textContent = toml;
  $("config").hidden = !toml;
  $("config").open ||= needsToml;
  let note = "Run it in the folder of this run. It replaces this run's files.";
  if (needsToml) note = `Save the settings below as tuned.toml first. ${note}`;
  if (!toml) note = "This run's command is too long for the page. Add these options to it.";
  $("command-note").textContent = problem ? `There is none: ${problem}.` : note;
  $("obstacle").textContent = problem && `A run would stop: ${problem}.`;
}

function showLimit() {
  const setting = chosen.value ?? chosen.setting;
  data.limits.forEach((limit, at) => {
    const chip = $("limits").children[at];
    const isSet = limit.isUniform || isMoved(limit);
    let shown = isSet ? String(limit.value ?? limit.setting) : "…";
    if (limit.isFound && !isMoved(limit)) shown = `auto: ${shown}`;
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
  const expected = estimate(data);
  showEstimate(expected);
  showNearest();
  showRerun(expected);
}

function choose(limit) {
  chosen = limit;
  $("limit-name").textContent = nameOf(limit);
  $("limit-help").textContent = limit.help;
  const step = limit.isWhole ? 1 : "any";
  const value = limit.value ?? limit.setting;
  Object.assign($("limit-value"), { min: limit.low ?? "", max: limit.high ?? 1e15, step, value });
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
  // What was typed and is no value for the limit must not stay.
  $("limit-value").onblur = ({ target }) => (target.value = chosen.value ?? chosen.setting);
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
  const query = queryOf($("search").value);
  const holds = (pair) => {
    pair.folded ??= (pair.whole ?? pair.text).map((pieces) => folded(pieces.join(""))).join("\n");
    return pair.folded.includes(query.text);
  };
  const atLine = data.pairs.filter((pair) => pair.line === query.line);
  let found = query.text ? [...new Set([...atLine, ...data.pairs.filter(holds)])] : data.pairs;
  for (const [id, valueOf] of Object.entries(FILTERS)) {
    if ($(id).value) found = found.filter((pair) => valueOf(pair) === $(id).value);
  }
  const views = found.slice(0, listed).map((pair) => {
    const view = pairView(pair, FILTERS["by-outcome"](pair), data.limits);
    view.querySelector(".facts bdi").classList.toggle("match", pair.line === query.line);
    markMatches(view, query);
    return view;
  });
  $("found").replaceChildren(...views);
  const isMissing = query.line !== null && !atLine.length;
  $("found-count").textContent =
    `${count(found.length)} of the sample's ${count(data.pairs.length)} pairs, with their ` +
    "measurements and their outcome at the limits above. Rare reasons have more than their share." +
    (isMissing ? ` Line ${query.line} is not in the sample; --explain shows any line.` : "");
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
  for (const part of document.querySelectorAll("section, nav a")) part.hidden = false;
}
