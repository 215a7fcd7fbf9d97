// What Plotly is asked to draw in a panel, and the ranges that the panels share.

import { RULE } from "dom.js";
import { groupBy, keyOf } from "scenario.js";
import { number } from "words.js";

export const IS_TOUCHED = matchMedia("(pointer: coarse)").matches;

const FONT = { family: "system-ui, sans-serif", size: 12, color: "#1d2329" };
const BAND_OPACITY = "33";
const MOST_TICKS = 6;
const DIVERGING = [[0, "#2166ac"], [0.5, "#f7f7f7"], [1, "#b2182b"]];
const REFERENCE_LINE = { color: "#59636e", width: 1, dash: "dot" };
const AXIS = {
  automargin: true,
  showline: true,
  zeroline: false,
  ticks: "outside",
  ticklen: 3,
  linecolor: "#59636e",
  gridcolor: "#eceef1",
  // On a phone, a finger on a panel should scroll the page.
  fixedrange: IS_TOUCHED,
};

const CONFIG = { displayModeBar: false, showSendToCloud: false, typesetMath: false };

/** Escapes a text, since Plotly reads a few HTML tags in it. */
function plain(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** `chart` holds the view, its layout, scales and looks, and `hover`, which describes a mark. */
export function panelPlot(chart, marks) {
  const { data, ...axes } =
    chart.layout.kind === "map" ? mapPlot(chart, marks) : seriesPlot(chart, marks);
  const layout = {
    font: FONT,
    margin: { l: 52, r: 8, t: 6, b: 42 },
    showlegend: false,
    hovermode: "closest",
    hoverlabel: { bgcolor: "white", bordercolor: "#59636e", font: FONT, align: "left" },
    ...axes,
  };
  return { data, layout, config: CONFIG };
}

function titled(text) {
  return { ...AXIS, title: { text: plain(text), standoff: 6 } };
}

function numberAxis(title, isLog, ends) {
  // Plotly takes a logarithmic range as its logarithms. The margin is room for the markers.
  const [low, high] = isLog ? ends.map(Math.log10) : ends;
  const margin = 0.04 * (high - low) || 0.1 * Math.abs(high) || 1;
  return {
    ...titled(title),
    ...(isLog && labelled(roundValues(...ends))),
    type: isLog ? "log" : "linear",
    range: [low - margin, high + margin],
    exponentformat: "e",
  };
}

/** Too few round values leave the ticks to Plotly. */
function labelled(values, place = (value) => value) {
  return values.length > 1
    ? { tickvals: values.map(place), ticktext: values.map((value) => number(value)) }
    : {};
}

const category = (level) => `level ${level.code}`;

function categoryAxis(axis, levels) {
  return {
    ...titled(axis.title),
    type: "category",
    categoryarray: levels.map(category),
    range: [-0.5, levels.length - 0.5],
    labelalias: Object.fromEntries(levels.map((level) => [category(level), plain(level.word)])),
    showgrid: false,
  };
}

function hoverText(chart, mark) {
  const [value, ...lines] = chart.hover(mark).map(plain);
  return [`<b>${value}</b>`, ...lines].join("<br>");
}

function seriesPlot(chart, marks) {
  const { layout, scales, view } = chart;
  const { x } = layout;
  const isLines = layout.kind === "lines";
  const sorted = marks.toSorted((a, b) => x.codes[a.row] - x.codes[b.row]);
  const lines = groupBy(sorted, (mark) =>
    [keyOf(layout.series, mark.row), isLines && x.appliesTo(mark.row)].join(),
  );
  const references = view.reference.filter((height) => height > 0 || !scales.isLog);
  const heights = view.ownRange ? heightsOf(marks, scales) : scales.range;
  const traces = lines.map((line) =>
    isLines ? lineTraces(chart, line) : { top: pointTrace(chart, line) },
  );
  const ends = [scales.along[0], scales.along.at(-1)];
  const rule = { type: "line", xref: "paper", x0: 0, x1: 1, line: REFERENCE_LINE };
  return {
    data: [...traces.flatMap(({ under }) => under ?? []), ...traces.map(({ top }) => top)],
    xaxis: isLines
      ? numberAxis(x.title, scales.isLogX, ends)
      : categoryAxis(x, x.levelsIn(layout.rows)),
    yaxis: numberAxis(layout.measure.title, scales.isLog, extent([...heights, ...references])),
    shapes: references.map((height) => ({ ...rule, y0: height, y1: height })),
    scattermode: isLines ? "overlay" : "group",
    scattergap: 0.4,
  };
}

function marked(chart, marks, x) {
  const { colour, symbol } = chart.looks.of(marks[0].row);
  return {
    type: "scatter",
    x,
    y: marks.map((mark) => mark.value),
    customdata: marks.map((mark) => mark.row),
    hovertext: marks.map((mark) => hoverText(chart, mark)),
    hoverinfo: "text",
    marker: { color: colour, symbol, size: marks.length > 12 ? 5 : 7 },
  };
}

function errorBars({ scales }, marks, colour) {
  const ends = marks.map((mark) => band(mark, scales));
  return {
    symmetric: false,
    arrayminus: ends.map(([low], i) => marks[i].value - low),
    array: ends.map(([, high], i) => high - marks[i].value),
    color: colour,
    thickness: 1.3,
    width: 0,
  };
}

function pointTrace(chart, marks) {
  const { x, series } = chart.layout;
  const places = marks.map((mark) => category(x.at(mark.row)));
  const trace = marked(chart, marks, places);
  const error_y = errorBars(chart, marks, trace.marker.color);
  const apart = series.filter((axis) => axis !== x);
  return { ...trace, mode: "markers", error_y, offsetgroup: `series ${keyOf(apart, marks[0].row)}` };
}

function lineTraces(chart, line) {
  const { layout, scales } = chart;
  // An estimator that lacks this axis, as CML lacks γ, is a level line.
  const isLevel = !layout.x.appliesTo(line[0].row);
  const marks = isLevel ? scales.along.map(() => line[0]) : line;
  const x = isLevel ? scales.along : marks.map((mark) => layout.x.at(mark.row).number);
  const { colour, dash } = chart.looks.of(line[0].row);
  const stretches = knownStretches(marks);
  const top = {
    ...marked(chart, marks, x),
    mode: isLevel ? "lines" : "lines+markers",
    line: { color: colour, width: 1.6, dash: dash.map((size) => `${size}px`).join() || "solid" },
    // A point that stands alone has no band to show its error.
    ...(stretches.some((stretch) => stretch.length === 1) && {
      error_y: errorBars(chart, marks, colour),
    }),
  };
  const [lows, highs] = [0, 1].map((end) => marks.map((mark) => band(mark, scales)[end]));
  const outline = (stretch) => ({
    type: "scatter",
    mode: "none",
    x: [...stretch, ...stretch.toReversed()].map((i) => x[i]),
    y: [...stretch.map((i) => lows[i]), ...stretch.toReversed().map((i) => highs[i])],
    fill: "toself",
    fillcolor: colour + BAND_OPACITY,
    hoverinfo: "skip",
  });
  return { top, under: stretches.map(outline) };
}

/** Returns the runs of places that have a value. A band does not bridge a gap. */
function knownStretches(marks) {
  const stretches = [[]];
  for (const [i, mark] of marks.entries()) {
    if (Number.isNaN(mark.value)) stretches.push([]);
    else stretches.at(-1).push(i);
  }
  return stretches.filter((stretch) => stretch.length);
}

/** Plotly has no logarithmic colour scale, so it is given the logarithms. */
function colourScale({ isLog, range }) {
  const shade = isLog ? Math.log10 : (value) => value;
  const [low, high] = range.map(shade);
  if (isLog || low >= 0 || high <= 0)
    return { shade, cmin: low, cmax: high, colorscale: "Viridis" };
  const reach = Math.max(-low, high);
  return { shade, cmin: -reach, cmax: reach, colorscale: DIVERGING };
}

function mapPlot(chart, marks) {
  const { x, y } = chart.layout;
  const rows = marks.map((mark) => mark.row);
  const [across, up] = [x.levelsIn(rows), y.levelsIn(rows)];
  const tiles = new Map(marks.map((mark) => [keyOf([x, y], mark.row), mark]));
  const lines = up.map((b) => across.map((a) => tiles.get([a.code, b.code].join())));
  const grid = (of) => lines.map((line) => line.map((mark) => (mark ? of(mark) : null)));
  const { shade, ...colours } = colourScale(chart.scales);
  const trace = {
    type: "heatmap",
    x: across.map(category),
    y: up.map(category),
    z: grid((mark) => shade(mark.value)),
    customdata: grid((mark) => mark.row),
    text: grid((mark) => hoverText(chart, mark)),
    hoverinfo: "text",
    hoverongaps: false,
    coloraxis: "coloraxis",
  };
  return {
    data: [trace],
    xaxis: { ...categoryAxis(x, across), ...(x.isNumeric && { nticks: 8, tickangle: 0 }) },
    yaxis: categoryAxis(y, up),
    dragmode: false,
    coloraxis: { ...colours, showscale: false },
  };
}

/** Returns the one colour bar that stands above all maps. */
export function colourBarPlot(scales) {
  const { shade, ...colours } = colourScale(scales);
  const round = scales.isLog ? roundValues(...scales.range) : [];
  const ticks = scales.isLog ? labelled(round.length > 1 ? round : scales.range, shade) : {};
  const place = { orientation: "h", y: 1, yanchor: "top", ypad: 0 };
  const colorbar = { ...place, ...ticks, thickness: 12, outlinewidth: 0, tickangle: 0 };
  const marker = { ...colours, color: [colours.cmin], showscale: true, colorbar };
  const margin = { l: 16, r: 16, t: 0, b: 0, autoexpand: false };
  return {
    data: [{ type: "scatter", mode: "markers", x: [null], y: [null], marker }],
    layout: { font: FONT, margin, xaxis: { visible: false }, yaxis: { visible: false } },
    config: { ...CONFIG, staticPlot: true },
  };
}

/** Returns the ranges that all panels share. A scale that holds zero or less stays linear. */
export function scalesOf(layout, view) {
  const along = layout.x.levelsIn(layout.rows).flatMap((level) => level.number ?? []);
  const scales = {
    along,
    isLogX: Boolean(view.logX) && layout.kind === "lines" && along[0] > 0,
    isLog: Boolean(view.logValue) && !layout.marks.some((mark) => mark.value <= 0),
    isShare: layout.measure.isShare,
    hasBands: layout.kind !== "map",
  };
  return { ...scales, range: extent(heightsOf(layout.marks, scales)) };
}

function heightsOf(marks, scales) {
  const known = marks.filter((mark) => !Number.isNaN(mark.value));
  return known.flatMap((mark) => (scales.hasBands ? band(mark, scales) : mark.value));
}

function extent(values) {
  if (!values.length) return [1, 1];
  return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
}

/** Returns a few ticks for a log scale: at 1-2-5, at 1-3, at each decade or at every few. */
function roundValues(low, high) {
  const [first, last] = [low, high].map((end) => Math.floor(Math.log10(end)));
  const decades = Array.from({ length: last - first + 1 }, (_, i) => 10 ** (first + i));
  const isInside = (x) => low <= x && x <= high;
  const at = (steps) => decades.flatMap((x) => steps.map((step) => step * x)).filter(isInside);
  const values = [at([1, 2, 5]), at([1, 3])].find((some) => some.length <= MOST_TICKS) ?? at([1]);
  const stride = Math.ceil(values.length / MOST_TICKS);
  return values.filter((_, i) => i % stride === 0);
}

/** Returns a mark's band. On a log scale it is that of the logarithm, and never reaches zero. */
function band({ value, error }, { isLog, isShare }) {
  const reach = RULE.z * (Number.isFinite(error) ? error : 0);
  const factor = Math.exp(Math.min(reach / value, 5));
  const ends = isLog ? [value / factor, value * factor] : [value - reach, value + reach];
  return isShare ? ends.map((end) => Math.min(Math.max(end, 0), 1)) : ends;
}
