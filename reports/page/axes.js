// What the plots share. Logarithmic axes are linear ones over log10 of the values, so that a bar can start
// at a ratio of 1 and the ticks can be round numbers.

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** The least and the greatest. Spreading 30,000 arguments into Math.min could overflow the stack. */
const extent = (values) => [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];

/** Round values from `low` to `high`, as many as fit; the wider the range, the coarser. */
function roundValues(low, high, most) {
  const evenly = (step) => Array.from({ length: Math.min(high / step + 1, 1e4) }, (_, i) => i * step);
  const decades = (multiples, every = 1) =>
    Array.from({ length: 60 }, (_, i) => (i - 30) * every).flatMap((n) => multiples.map((m) => m * 10 ** n));
  const unit = 10 ** Math.floor(Math.log10(high - low));
  const fine = high / low < 4 ? [0.1, 0.2, 0.5, 1, 2].map((step) => evenly(step * unit)) : [];
  const ladders = [...fine, decades([1, 1.5, 2, 3, 5, 7]), decades([1, 2, 5]), decades([1, 3])];
  return (
    [...ladders, decades([1]), decades([1], 2), decades([1], 6)]
      .map((ladder) => ladder.filter((value) => value >= low && value <= high))
      .find((values) => values.length <= most) ?? []
  );
}

function logAxis(title, values, format = (value) => rounded(value, 4)) {
  const [least, greatest] = extent(values).map(Math.log10);
  const margin = Math.max(0.05 * (greatest - least), 0.01);
  const [min, max] = [least - margin, greatest + margin];
  return {
    type: "linear",
    min,
    max,
    title: { display: true, text: title },
    afterBuildTicks(axis) {
      const most = Math.max(4, axis.isHorizontal() ? axis.chart.width / 70 : axis.chart.height / 42);
      axis.ticks = roundValues(10 ** min, 10 ** max, most).map((value) => ({ value: Math.log10(value) }));
    },
    ticks: { callback: (value) => format(10 ** value), maxRotation: 0 },
  };
}

const ratioAxis = (title, ratios) => logAxis(title, [1, ...ratios], (ratio) => `${rounded(ratio, 4)}x`);

/** Names down the side of a bar plot, cut to leave the bars room. */
const nameAxis = {
  grid: { display: false },
  ticks: {
    autoSkip: false,
    callback(index) {
      const name = this.getLabelForValue(index);
      const room = Math.floor(this.chart.width / 16);
      return name.length > room ? `${name.slice(0, room - 1)}…` : name;
    },
  },
};

const logPoint = (x, y, tip) => ({ x: Math.log10(x), y: Math.log10(y), tip });

/** `total` counts the plot's other dots too: larger dots for a small group would overstate it. */
function dots(label, colourName, points, total) {
  const crowded = total > 300;
  const fill = colour(colourName) + (crowded ? "99" : "dd");
  return { label, data: points, backgroundColor: fill, borderWidth: 0, pointRadius: crowded ? 2 : 4.5 };
}

function guide(label, points, borderDash = [5, 4]) {
  const line = { showLine: true, borderColor: colour("muted"), borderWidth: 1, borderDash };
  return { label, data: points, ...line, pointRadius: 0, pointHitRadius: 0, pointStyle: "line", order: 1 };
}

/** A canvas that draws `datasets`. A point's `tip` is its tooltip; a dataset without a label has no legend. */
function plot(description, { type = "scatter", labels, datasets, ...options }, selector = "div.plot") {
  Object.assign(Chart.defaults, { color: colour("muted"), borderColor: colour("rule") });
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  const canvas = element("canvas", { role: "img", ariaLabel: description });
  const frame = element(selector, canvas);
  const shown = datasets.filter((dataset) => dataset.data.length > 0);
  const legend = { usePointStyle: true, boxWidth: 7, boxHeight: 7, filter: (item) => item.text };
  const plugins = {
    legend: { display: shown.some((dataset) => dataset.label), align: "end", labels: legend },
    tooltip: {
      filter: (item, i) => i < 8 && item.raw.tip,
      callbacks: { title: () => "", label: (item) => item.raw.tip },
    },
  };
  options = { animation: false, maintainAspectRatio: false, plugins, ...options };
  // Chart.js measures the frame, which the caller has yet to put into the page.
  queueMicrotask(() => new Chart(canvas, { type, data: { labels, datasets: shown }, options }));
  return frame;
}

function barPlot(description, labels, datasets, x) {
  const bars = datasets.map((dataset) => ({ ...dataset, borderRadius: 2, maxBarThickness: 16 }));
  const frame = plot(description, {
    type: "bar",
    indexAxis: "y",
    labels,
    datasets: bars,
    scales: { x, y: nameAxis },
  });
  return styled(frame, { height: `${Math.max(140, 80 + labels.length * (12 + 10 * datasets.length))}px` });
}

function discardDetachedPlots() {
  for (const chart of Object.values(Chart.instances)) {
    if (!chart.canvas.isConnected) chart.destroy();
  }
}
