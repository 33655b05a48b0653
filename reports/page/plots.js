// One function for each plot of a comparison. Each gives a card, or nothing if the results lack what it needs.

const OUTCOMES = ["faster", "tied", "slower"];
const MOST_NAMED_BARS = 24;

const comparableRows = (comparison) => comparison.rows.filter((row) => row.ratio !== null);
const ratioName = (comparison) => `${comparison.otherName} / ${comparison.baseName}`;
const ratioTip = (row) =>
  `${row.label}: ${row.ratioText} (${microseconds(row.base.us)} → ${microseconds(row.other.us)} µs)`;

function dotsByOutcome(rows, place) {
  return OUTCOMES.map((outcome) =>
    dots(outcome, outcome, rows.filter((row) => row.verdict === outcome).map(place), rows.length),
  );
}

/** One side's timed results whose least traffic is known. */
function workOf(comparison, side) {
  return comparison.rows
    .filter((row) => row[side].us !== null && resultOf(row[side]).bytes > 0)
    .map((row) => ({ row, ...row[side], ...resultOf(row[side]) }));
}

/** The floor only moves a pattern's bytes, so it has no rate of arithmetic. */
const computes = (entry) => resultOf(entry).port !== "floor";

const gigaPerSecond = (amount, us) => amount / us / 1e3;

function ratiosCard(comparison) {
  const rows = comparableRows(comparison).sort((a, b) => a.ratio - b.ratio);
  if (rows.length === 0) return null;
  const description = `Each point's ratio, sorted. Above 1, ${comparison.otherName} is slower.`;
  const axis = ratioAxis(
    ratioName(comparison),
    rows.map((row) => row.ratio),
  );
  if (rows.length <= MOST_NAMED_BARS) {
    rows.reverse();
    const bars = {
      data: rows.map((row, y) => ({ x: Math.log10(row.ratio), y, tip: ratioTip(row) })),
      backgroundColor: rows.map((row) => colour(row.verdict)),
      minBarLength: 2,
      parsing: false,
    };
    return card(
      "ratios",
      "Ratios",
      element("p", description),
      barPlot(
        description,
        rows.map((row) => row.label),
        [bars],
        axis,
      ),
    );
  }
  const ranks = new Map(rows.map((row, i) => [row, i + 1]));
  const level = (ratio) => [0, rows.length + 1].map((x) => ({ x, y: Math.log10(ratio) }));
  const datasets = [
    ...dotsByOutcome(rows, (row) => ({ x: ranks.get(row), y: Math.log10(row.ratio), tip: ratioTip(row) })),
    guide("", level(1), []),
    guide("geomean", level(comparison.estimate.geomean)),
  ];
  const x = {
    min: 0,
    max: rows.length + 1,
    ticks: { includeBounds: false },
    title: { display: true, text: "points, by ratio" },
  };
  return card(
    "ratios",
    "Ratios",
    element("p", description),
    plot(description, { datasets, scales: { x, y: axis } }),
  );
}

function scatterCard(comparison) {
  const rows = comparableRows(comparison);
  if (rows.length === 0) return null;
  const description = `Above the diagonal, ${comparison.otherName} is slower.`;
  const times = rows.flatMap((row) => [row.base.us, row.other.us]);
  const [x, y] = SIDES.map((side) => logAxis(`${sideName(comparison, side)}, µs`, times));
  const datasets = [
    ...dotsByOutcome(rows, (row) => logPoint(row.base.us, row.other.us, ratioTip(row))),
    guide(
      "",
      [x.min, x.max].map((end) => ({ x: end, y: end })),
    ),
  ];
  return card(
    "scatter",
    "Time against time",
    element("p", description),
    plot(description, { datasets, scales: { x, y } }),
  );
}

/** The memory's peak, if all the results are from one kind of device that records it. */
function peakBandwidth(work) {
  const kinds = new Set(work.map((item) => item.device));
  const device = data.runs.flatMap((run) => run.devices).find((each) => kinds.has(each.name));
  return kinds.size === 1 && device?.peak_gb_per_s > 0 ? device.peak_gb_per_s : null;
}

function rooflineCard(comparison) {
  const sides = SIDES.map((side) =>
    workOf(comparison, side).filter((item) => item.flops > 0 && computes(item)),
  );
  const all = sides.flat();
  if (all.length === 0) return null;
  const intensity = (item) => item.flops / item.bytes;
  const rate = (item) => gigaPerSecond(item.flops, item.us);
  const peak = peakBandwidth(all);
  const bandwidth = peak ?? extent(all.map((item) => gigaPerSecond(item.bytes, item.us)))[1];
  const cublasRates = all
    .filter((item) => item.cublasUs)
    .map((item) => gigaPerSecond(item.flops, item.cublasUs));
  const ceiling = cublasRates.length > 0 ? extent(cublasRates)[1] : Infinity;

  const x = logAxis("FLOP per byte", all.map(intensity));
  const roofs = all.map((item) => Math.min(ceiling, bandwidth * intensity(item)));
  const y = logAxis("GFLOP/s", [...all.map(rate), ...roofs]);
  const ridge = Math.min(ceiling / bandwidth, 10 ** x.max);
  const roof = [10 ** x.min, ridge, 10 ** x.max].map((at) => logPoint(at, Math.min(ceiling, bandwidth * at)));
  const place = (item) =>
    logPoint(intensity(item), rate(item), `${item.row.label}: ${rounded(rate(item))} GFLOP/s`);
  const datasets = [
    ...SIDES.map((side, i) =>
      dots(sideName(comparison, side), side, sides[i].map(place), all.length),
    ).reverse(),
    guide("roof", roof),
  ];
  const description =
    `The slope is ${peak ? "the memory's peak" : "the best bandwidth here"}, ${rounded(bandwidth)} GB/s` +
    (ceiling < Infinity ? `; the ceiling is cuBLAS's best here, ${rounded(ceiling)} GFLOP/s.` : ".");
  return card(
    "roofline",
    "Roofline",
    element("p", description),
    plot(description, { datasets, scales: { x, y } }),
  );
}

/** Imported results have no sizes, and the base's time is the nearest thing to one. */
function scalingByTimeCard(comparison) {
  const rows = comparableRows(comparison);
  if (rows.length === 0) return null;
  const description = `No sizes are recorded, so the time of ${comparison.baseName} stands in for size.`;
  const x = logAxis(
    `${comparison.baseName}, µs`,
    rows.map((row) => row.base.us),
  );
  const y = ratioAxis(
    ratioName(comparison),
    rows.map((row) => row.ratio),
  );
  const datasets = dotsByOutcome(rows, (row) => logPoint(row.base.us, row.ratio, ratioTip(row)));
  return card(
    "scaling",
    "Scaling with size",
    element("p", description),
    plot(description, { datasets, scales: { x, y } }),
  );
}

function scalingCard(comparison) {
  const sides = SIDES.map((side) => workOf(comparison, side));
  const all = sides.flat();
  if (all.length === 0) return scalingByTimeCard(comparison);
  const rate = (item) => gigaPerSecond(item.bytes, item.us);
  const peak = peakBandwidth(all);
  const x = logAxis(
    "bytes that the pattern must move",
    all.map((item) => item.bytes),
    byteCount,
  );
  const y = logAxis("GB/s", [...all.map(rate), ...(peak ? [peak] : [])]);

  const lineOf = (item) => JSON.stringify([item.row.pattern, item.row.port, item.device]);
  const series = (side, i) => {
    const items = sides[i].sort((a, b) => lineOf(a).localeCompare(lineOf(b)) || a.bytes - b.bytes);
    // A point without a value breaks the line between one pattern and the next.
    const points = items.flatMap((item, n) => [
      ...(n > 0 && lineOf(items[n - 1]) !== lineOf(item) ? [{ x: null, y: null }] : []),
      logPoint(item.bytes, rate(item), `${item.row.label}: ${rounded(rate(item))} GB/s`),
    ]);
    const line = { showLine: true, borderWidth: 1.2, pointBorderWidth: 0, borderColor: `${colour(side)}77` };
    return { ...dots(sideName(comparison, side), side, points, all.length), ...line };
  };
  const level = peak ? [x.min, x.max].map((end) => ({ x: end, y: Math.log10(peak) })) : [];
  const datasets = [...SIDES.map(series).reverse(), guide("memory's peak", level)];
  const description = "Bandwidth achieved. A line joins the points of one pattern.";
  return card(
    "scaling",
    "Scaling with size",
    element("p", description),
    plot(description, { datasets, scales: { x, y } }),
  );
}

/** For the points at which arithmetic is what counts: matrix products, and whatever cuBLAS was timed on. */
function throughputCard(comparison) {
  const multiplies = (item) => item.flops > 0 && computes(item) && (item.cublasUs || item.row.family === "matmul");
  const sides = SIDES.map((side) => workOf(comparison, side).filter(multiplies));
  const all = sides.flat();
  if (all.length === 0) return null;
  const place = (item, us) => {
    const rate = gigaPerSecond(item.flops, us) / 1e3;
    const share = item.cublasUs ? `, ${rounded((100 * item.cublasUs) / us)}% of cuBLAS` : "";
    return { x: Math.log10(item.flops), y: rate, tip: `${item.row.label}: ${rounded(rate)} TFLOP/s${share}` };
  };
  const own = (side, i) => {
    const points = sides[i].map((item) => place(item, item.us));
    return dots(sideName(comparison, side), side, points, all.length);
  };
  const beside = all.some((item) => item.port === "cublas") ? [] : sides[1].filter((item) => item.cublasUs);
  const library = beside.map((item) => place(item, item.cublasUs));
  const datasets = [...SIDES.map(own).reverse(), dots("cublas", "muted", library, all.length)];
  const x = logAxis(
    "operations",
    all.map((item) => item.flops),
    (flops) => flops.toExponential(0).replace("+", ""),
  );
  const y = { min: 0, title: { display: true, text: "TFLOP/s" } };
  const description = "Arithmetic achieved, by the size of the product.";
  return card(
    "throughput",
    "TFLOP/s by size",
    element("p", description),
    plot(description, { datasets, scales: { x, y } }),
  );
}

function cublasCard(comparison) {
  const percent = (entry) =>
    entry.cublasUs && entry.us && computes(entry) ? (100 * entry.cublasUs) / entry.us : null;
  const rows = comparison.rows.filter(
    (row) => row.port !== "cublas" && SIDES.some((side) => percent(row[side])),
  );
  if (rows.length === 0) return null;
  const datasets = SIDES.filter((side) => rows.some((row) => percent(row[side]))).map((side) => ({
    label: sideName(comparison, side),
    backgroundColor: colour(side),
    parsing: false,
    data: rows.map((row, y) => ({
      x: percent(row[side]),
      y,
      tip: `${row.label}: ${rounded(percent(row[side]) ?? 0)}%`,
    })),
  }));
  const x = { min: 0, suggestedMax: 100, ticks: { callback: (value) => `${value}%` } };
  const description = "Speed as a share of cuBLAS's at the same point.";
  return card(
    "cublas",
    "% of cuBLAS",
    element("p", description),
    barPlot(
      description,
      rows.map((row) => row.label),
      datasets,
      x,
    ),
  );
}

/** Every sample of one result in the order taken, or its rounds' medians if the page has no samples. */
function samplesPlot({ samples, rounds }, side) {
  const allTimes = [...samples, ...rounds].filter((us) => us !== null);
  if (allTimes.length === 0) return null;
  const perRound = samples.length > 0 ? samples.length / rounds.length : 1;
  const points = samples.map((us, i) => ({ x: i + 0.5, y: Math.log10(us), tip: `${microseconds(us)} µs` }));
  const medians = rounds.flatMap((us, i) =>
    [i, i + 1].map((end) => ({ x: end * perRound, y: Math.log10(us) })),
  );
  const title = samples.length > 0 ? "samples, and each round's median" : "each round's median";
  const datasets = [
    { ...dots("", side, points, points.length), pointRadius: 1.5 },
    { ...guide("", medians, []), borderColor: colour("text") },
  ];
  const x = { min: 0, max: samples.length || rounds.length, title: { display: true, text: title } };
  return plot(title, { datasets, scales: { x, y: logAxis("µs", allTimes) } }, "div.plot.small");
}
