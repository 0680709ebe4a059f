// What other limits would do to the corpus, from the sample. This file knows nothing of the page.
/* exported estimate, fails, isBeyond, isMoved, load, outcome, rerun */
"use strict";

/** The embedded data, with its references resolved. A limit's `value` is null until it is set. */
function load(json) {
  const data = JSON.parse(json);
  data.pairs.forEach((pair, at) => {
    Object.assign(pair, data.sources[pair.source], { at, stratum: data.strata[pair.stratum] });
    (pair.stratum.pairs ??= []).push(pair);
  });
  for (const limit of data.limits) {
    limit.values = limit.values.map((value) => Number(value ?? NaN));
    limit.failed = new Set(limit.failed);
    limit.sides = data.limits.filter((other) => other.name === limit.name);
    limit.value = null;
  }
  return data;
}

/** One option sets both sides, so to move either is to set both. */
function isMoved(limit) {
  return limit.sides.some((own) => own.value !== null);
}

function isBeyond(limit, value) {
  const setting = limit.value ?? limit.setting;
  return limit.isMaximum ? value > setting : value < setting;
}

function fails(limit, pair) {
  return isMoved(limit) ? isBeyond(limit, limit.values[pair.at]) : limit.failed.has(pair.at);
}

/** The reason that would reject a pair, or null. */
function outcome(limits, pair) {
  const reasons = limits.filter((limit) => fails(limit, pair)).flatMap((limit) => limit.reasons);
  if (pair.barred) reasons.push(pair.barred);
  return reasons.includes(pair.stratum.reason) ? pair.stratum.reason : (reasons[0] ?? null);
}

/**
 * The number of pairs kept, and its 95% margin.
 *
 * The run counted each stratum, so only the share of it that changes sides is estimated.
 */
function estimate(data) {
  const survival = data.selected ? data.kept / (data.kept + data.selected) : 1;
  let kept = data.kept;
  let variance = 0;
  for (const { reason, size, pairs } of data.strata) {
    const count = pairs.length;
    const changed = pairs.filter((pair) => !outcome(data.limits, pair) !== !reason).length;
    const weight = reason ? size * survival : -size;
    kept += (weight * changed) / count;
    // As in Agresti and Coull's interval: that none changed in the sample is no proof of none.
    const mayChange = (own) => isMoved(own) && (!reason || own.reasons.includes(reason));
    if (!data.limits.some(mayChange)) continue;
    const share = (changed + 2) / (count + 4);
    variance += (weight ** 2 * share * (1 - share) * (1 - count / size)) / count;
  }
  return { kept, margin: 1.96 * Math.sqrt(variance) };
}

/** The command and the configuration for the limits as they stand. */
function rerun(data) {
  const moved = new Map(data.limits.filter(isMoved).map((limit) => [limit.name, limit]));
  const values = (limit) => limit.sides.map((own) => own.value ?? own.setting);
  const added = [...moved.values()].map((limit) => `${limit.name} ${values(limit).join(":")}`);
  if (!data.rerun) return { command: added.join(" "), toml: "", needsToml: false };

  const toml = data.rerun.toml.map(([line, name]) => {
    const limit = moved.get(name);
    if (!limit) return line;
    const listed = values(limit).join(", ");
    return `${limit.key} = ${limit.sides.length > 1 ? `[${listed}]` : listed}`;
  });
  const needsToml = !data.rerun.typed || [...moved.values()].some((limit) => !limit.hasOption);
  const { options, files } = needsToml ? data.rerun.withToml : data.rerun.typed;
  const others = options.filter(([flag]) => !moved.has(flag)).map(([, words]) => words);
  const command = ["corpusclean", ...others, ...(needsToml ? [] : added), ...files].join(" ");
  return { command, toml: toml.join("\n"), needsToml };
}
