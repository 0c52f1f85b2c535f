// What the charts share: uPlot in the page's colours, lines told apart by dashes too, and keys.
import { h, svg } from "./dom.js";
import { tickAmount } from "./format.js";
import { onLeave } from "./route.js";

/** @typedef {import("uplot")} Plot */
/** @typedef {import("uplot").Options} Options */

const DASHES = [[], [7, 4], [2, 3], [10, 3, 2, 3], [14, 5], [4, 4], [10, 3, 2, 3, 2, 3], [1, 6]];
export const MOST_LINES = DASHES.length;
export const FONT = "12px system-ui, sans-serif";

/** @param {string} name of a variable of the style sheet */
export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {number} line */
export function lineColour(line) {
  return colour(`line-${line % MOST_LINES}`);
}

/** @param {number} line @returns {import("uplot").Series} */
export function lineStyle(line) {
  return {
    stroke: () => lineColour(line),
    width: 1.75,
    dash: DASHES[line % MOST_LINES].map((length) => length * devicePixelRatio),
    spanGaps: true,
    points: { size: 5, space: 9, fill: () => lineColour(line), dash: [] },
  };
}

/** A legend's picture of a line. @param {number} line */
export function swatch(line) {
  return svg(
    "svg",
    { class: `swatch line-${line % MOST_LINES}`, viewBox: "0 0 32 8", "aria-hidden": "true" },
    svg("path", {
      d: "M0 4h32",
      "stroke-dasharray": DASHES[line % MOST_LINES].join(" ") || undefined,
    }),
  );
}

/** @param {import("uplot").Axis} own @returns {import("uplot").Axis} */
export function axis(own) {
  return {
    font: FONT,
    stroke: () => colour("quiet"),
    grid: { stroke: () => colour("grid"), width: 1 },
    ticks: { show: false },
    gap: 9,
    ...own,
  };
}

/** @param {string} unit */
export function valueAxis(unit) {
  return axis({
    values: (_, ticks) => ticks.map((tick) => (tick === null ? "" : tickAmount(tick, unit))),
    size: (_, labels) => 18 + 7 * Math.max(3, ...(labels ?? []).map((label) => label.length)),
    space: 44,
  });
}

export function noCharts() {
  return h(
    "p",
    "notice",
    "This build of benchdb lacks uPlot, so there are tables in place of charts. Run “make uplot” and build it again.",
  );
}

/** A place for a chart, with a line that says what is under the cursor.
 * @param {string} label @param {Record<string, () => void>} keys */
export function chartFrame(label, keys) {
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]();
  };
  return {
    frame: h("div", {
      class: "chart",
      tabindex: 0,
      role: "application",
      "aria-label": `${label}. The arrow keys move along it.`,
      onkeydown,
    }),
    readout: h("p", { class: "readout", "aria-live": "polite" }),
  };
}

/** Draws in a frame that is in the document, and follows its size and the theme.
 * @param {HTMLElement} frame @param {Omit<Options, "width" | "height">} options
 * @param {import("uplot").AlignedData} data @returns {{ plot: Plot, remove: () => void } | undefined} */
export function drawChart(frame, options, data) {
  if (!window.uPlot) return undefined;
  const size = () => ({ width: frame.clientWidth, height: frame.clientHeight });
  const plot = new window.uPlot({ legend: { show: false }, ...options, ...size() }, data, frame);
  const watcher = new ResizeObserver(
    () => frame.clientWidth !== plot.width && plot.setSize(size()),
  );
  const repaint = () => plot.redraw(false, true);
  const remove = () => {
    if (!plot.root.isConnected) return;
    watcher.disconnect();
    removeEventListener("themechange", repaint);
    plot.destroy();
  };
  watcher.observe(frame);
  addEventListener("themechange", repaint);
  onLeave(remove);
  return { plot, remove };
}
