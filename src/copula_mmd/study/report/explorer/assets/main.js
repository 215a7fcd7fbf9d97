// A control changes the link, and the page is drawn from the link. So Back undoes any change.

import { drawChart } from "chart.js";
import { activeFilters, filterControls, roleControls } from "controls.js";
import { byId, element } from "dom.js";
import { arrange } from "layout.js";
import { changed, readLink } from "link.js";
import { drawRanking } from "ranking.js";
import { Summary, unpack } from "scenario.js";
import { download } from "values.js";
import { count } from "words.js";

const holders = [...document.querySelectorAll("[data-scenario]")];
const packed = new Map(holders.map((holder) => [holder.dataset.scenario, holder]));
const unpacked = new Map();

/** What the chart shows. Choosing a cell does not redraw it. */
let drawn = "";
/** What was wrong with a link that led back to the first page. */
let unknown = [];

/** `isOutdated` tells whether the link has changed again. */
async function draw(isOutdated) {
  const link = () => new URLSearchParams(location.hash.slice(1));
  const name = link().get("scenario") ?? holders[0].dataset.scenario;
  if (!packed.has(name)) {
    unknown = [`scenario ${name}`];
    return location.replace("#");
  }
  if (!unpacked.has(name)) unpacked.set(name, await Summary.unpack(packed.get(name).textContent));
  const scenario = unpacked.get(name);
  const state = readLink(scenario, link());
  // A control may outlive this state, so it starts from the link as it is by then.
  const go = (change) => (location.hash = changed(scenario, link(), change));
  const layout = arrange(scenario, state.view);
  const focused = document.activeElement.id;

  drawHead(scenario, state.figure);
  byId("roles").replaceChildren(...roleControls(scenario, state, layout, go));
  byId("filters").replaceChildren(...filterControls(scenario, state.view, go));
  byId("active").replaceChildren(...activeFilters(scenario, state.view, go));
  byId("download").textContent = `Download ${count(layout.rows.length, "row")}`;
  byId("download").onclick = () => download(scenario, layout);
  const lacking = [...unknown, ...state.ignored, ...drawRanking(scenario, state, layout, go)];
  unknown = [];
  report(lacking.length ? `The link asks for what is not here: ${lacking.join("; ")}.` : "");

  const { where, reduce } = state.view;
  const width = byId("chart").clientWidth;
  const wanted = JSON.stringify([name, state.view, [...where], [...reduce], state.page, width]);
  const drawing = wanted !== drawn && drawChart(scenario, state, layout, { go, isOutdated });
  const target = byId(focused);
  if (focused) (target && !target.disabled ? target : byId("chart")).focus({ preventScroll: true });
  if (drawing) {
    drawn = "";
    await drawing;
    if (!isOutdated()) drawn = wanted;
  }
}

function drawHead(scenario, current) {
  const link = (figure) => {
    const href = `#${new URLSearchParams({ scenario: scenario.name, figure })}`;
    const ariaCurrent = figure === current ? "true" : null;
    return element("a", { id: `figure.${figure}`, className: "chip", href, ariaCurrent }, figure);
  };
  document.title = `${scenario.title}: explore the results`;
  byId("scenario").value = scenario.name;
  byId("aim").textContent = scenario.aim || scenario.title;
  byId("origin").textContent = scenario.origin;
  byId("figures").replaceChildren(
    element("span", { className: "note" }, "Start from"),
    ...[...scenario.figures.keys()].map(link),
  );
  const caption = scenario.figures.get(current)?.caption;
  byId("caption").textContent = caption === scenario.aim ? "" : caption;
  byId("copy").textContent = "Copy link";
  byId("explorer").hidden = false;
}

function report(problem) {
  byId("problem").textContent = problem;
  byId("problem").hidden = !problem;
}

async function loadPlotly() {
  const text = new TextDecoder().decode(await unpack(byId("plotly").textContent));
  document.head.append(element("script", { text }));
}

async function copyLink() {
  try {
    await navigator.clipboard.writeText(location.href);
    byId("copy").textContent = "Copied";
  } catch {
    prompt("The link to this view:", location.href);
  }
}

function start() {
  let queue = loadPlotly();
  let waiting = 0;
  const isOutdated = () => waiting > 1;
  // One drawing at a time. Of several changes in quick succession, only the last is drawn.
  const redraw = () => {
    waiting += 1;
    byId("explorer").ariaBusy = "true";
    queue = queue
      .then(() => isOutdated() || draw(isOutdated))
      .catch((error) => {
        report(`This view could not be drawn: ${error.message}`);
        console.error(error);
      })
      .then(() => {
        waiting -= 1;
        byId("explorer").ariaBusy = String(waiting > 0);
      });
  };
  addEventListener("hashchange", redraw);
  let width = innerWidth;
  addEventListener("resize", () => {
    if (width !== innerWidth) redraw();
    width = innerWidth;
  });
  byId("settings").open = !matchMedia("(max-width: 860px)").matches;
  byId("scenario").onchange = ({ target }) =>
    (location.hash = new URLSearchParams({ scenario: target.value }));
  byId("to-questions").onclick = () => byId("questions").scrollIntoView();
  for (const link of byId("questions").querySelectorAll("a")) link.onclick = () => scrollTo(0, 0);
  byId("skip").onclick = () => byId("chart").focus();
  byId("copy").onclick = copyLink;
  redraw();
}

if (holders.length) start();
else report("This page holds no scenario.");
