// What other limits would do to the corpus, from the sample. This file knows nothing of the page.
/* exported estimate, fails, isBeyond, isMoved, load, obstacle, outcome, rerun, sum */

const RESAMPLINGS = 80;

const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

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
  for (const pair of data.pairs) pair.weight = pair.stratum.size / pair.stratum.pairs.length;
  data.barsInRun = barsOf(data);
  return data;
}

/** One option sets both sides, so to move either is to set both. */
function isMoved(limit) {
  return limit.sides.some((side) => side.value !== null);
}

function isBeyond(limit, value) {
  const setting = limit.value ?? limit.setting;
  return limit.isMaximum ? value > setting : value < setting;
}

function fails(limit, pair) {
  return isMoved(limit) ? isBeyond(limit, limit.values[pair.at]) : limit.failed.has(pair.at);
}

function reasonsOf(limits, pair) {
  const reasons = limits.filter((limit) => fails(limit, pair)).flatMap((limit) => limit.reasons);
  return pair.barred ? [...reasons, pair.barred] : reasons;
}

/** The reason that would reject a pair, or null. */
function outcome(limits, pair) {
  const reasons = reasonsOf(limits, pair);
  return reasons.includes(pair.stratum.reason) ? pair.stratum.reason : (reasons[0] ?? null);
}

/** For each pair, what rejects it besides the quotas, which are filled anew. */
function barsOf(data) {
  const outranked = data.quotas.flatMap((quota) => quota.reasons);
  const bars = (pair) => reasonsOf(data.limits, pair).filter((reason) => !outranked.includes(reason));
  return data.pairs.map(bars);
}

/** A function from the pairs' weights to the number kept. The `late` reasons wait for the quotas. */
function counterOf(data, bars, late) {
  const competes = bars.map((reasons) => reasons.every((reason) => late.includes(reason)));
  const quotas = data.quotas.map((quota) => [quota, quota.entries.filter(([at]) => competes[at])]);
  const passing = [...bars.keys()].filter((at) => !bars[at].length);
  return (weights) => {
    const left = weights.slice();
    for (const [{ size, isShare }, entries] of quotas) {
      let budget = isShare ? size * sum(entries.map(([at, cost]) => left[at] * cost)) : size;
      for (const [at, cost] of entries) {
        const spent = left[at] * cost;
        if (spent > budget) left[at] *= budget / spent;
        budget = Math.max(budget - spent, 0);
      }
    }
    return passing.reduce((total, at) => total + left[at], 0);
  };
}

/** Weights as another sample might give them: of each two pairs of a stratum, one gains on the other. */
function resampled(data, weights, unseenShare, random) {
  const shifted = weights.slice();
  for (const stratum of data.strata) {
    const shift = Math.sqrt(unseenShare(stratum));
    for (let at = 1; at < stratum.pairs.length; at += 2) {
      const sign = random() < 0.5 ? -1 : 1;
      shifted[stratum.pairs[at - 1].at] *= 1 + sign * shift;
      shifted[stratum.pairs[at].at] *= 1 - sign * shift;
    }
  }
  return shifted;
}

/**
 * The number of pairs kept, and its 95% margin.
 *
 * The run counted what it kept, so only the change is estimated.
 */
function estimate(data) {
  const moved = data.limits.filter(isMoved);
  if (!moved.length) return { kept: data.kept, margin: 0 };
  const bars = barsOf(data);
  const [change, changeIfLate] = [[], data.lateReasons].map((late) => {
    const [now, inRun] = [counterOf(data, bars, late), counterOf(data, data.barsInRun, late)];
    return (weights) => now(weights) - inRun(weights);
  });
  // Selectors such as dedup have yet to see a pair that is let in.
  const weightsAt = (survival) =>
    Float64Array.from(data.pairs, ({ at, weight, stratum }) =>
      data.barsInRun[at].length ? weight * survival(stratum.survival) : weight,
    );
  const weights = weightsAt((share) => share);
  const [early, late] = [change(weights), changeIfLate(weights)];

  // What a later stage learns anew varies as a sample does, even if this one is the whole corpus.
  const isRelearned = moved.some((limit) => limit.teaches);
  const unseenShare = ({ size, pairs }) => (isRelearned ? 1 : 1 - pairs.length / size);
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 0x7fffffff) / 0x7fffffff;
  let variance = 0;
  for (let round = 0; round < RESAMPLINGS; round++) {
    variance += (change(resampled(data, weights, unseenShare, random)) - early) ** 2 / RESAMPLINGS;
  }
  // As in Agresti and Coull's interval: that none changed in the sample is no proof of none.
  for (const stratum of data.strata) {
    const { reason, pairs } = stratum;
    if (!reason || moved.some((limit) => limit.reasons.includes(reason))) {
      variance += 2 * pairs[0].weight ** 2 * unseenShare(stratum);
    }
  }
  // These are allowances, not chance. The selectors may take thrice their share of the new pairs.
  // A score that has learned from those ranks them otherwise, which counts where costs differ.
  // A reason may come on either side of a quota, and a quota is filled with whole pairs.
  const costsDiffer = data.quotas.some(({ entries }) => entries.some(([, cost]) => cost !== 1));
  const asRanked = isRelearned && costsDiffer ? 2 / 3 : 1;
  const bySelectors = Math.abs(change(weightsAt((share) => asRanked * share ** 3)) - early);
  const allowance = bySelectors + Math.abs(late - early) / 2 + data.quotas.length;
  const kept = Math.min(Math.max(data.kept + (early + late) / 2, 0), data.read);
  return { kept, margin: 1.96 * Math.sqrt(variance) + allowance };
}

/** Whether two limits are the ends of one range, as min_len and max_len are. */
function areEnds(least, most) {
  const isOneSide = !least.side || !most.side || least.side === most.side;
  const keys = least.key.startsWith("min_") && most.key === least.key.replace("min", "max");
  return least.stage === most.stage && keys && isOneSide;
}

/** Why the program would refuse the limits as they stand, or else nothing. */
function obstacle(data, { kept, margin }) {
  if (!data.limits.some(isMoved)) return "";
  const settingIn = (limit, corpus) =>
    isMoved(limit) ? (limit.value ?? limit.setting) : Number(limit.settings[corpus]);
  for (const least of data.limits) {
    for (const most of data.limits.filter((limit) => areEnds(least, limit))) {
      const isAbove = (corpus) => settingIn(least, corpus) > settingIn(most, corpus) - most.added;
      const corpus = Object.keys(most.settings).find(isAbove);
      if (corpus === undefined) continue;
      return `${least.name} is above what ${most.name} allows${corpus && ` in ${corpus}`}`;
    }
  }
  if (barsOf(data).every((bars) => bars.length)) return "no pair of the sample is within these limits";
  const isShort = data.fewest > 1 && kept - margin < data.fewest && kept < data.kept;
  return isShort ? `the held-out sets or shards need ${data.fewest} pairs, and fewer may be left` : "";
}

/** The command and the configuration for the limits as they stand. */
function rerun(data) {
  const moved = new Map(data.limits.filter(isMoved).map((limit) => [limit.name, limit]));
  const values = (limit) => limit.sides.map((side) => side.value ?? side.setting);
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
