import { Absent } from "./data.js";
import { fill, h } from "./dom.js";
import { comparePage, comparisonReport } from "./pages/compare.js";
import { curvesPage } from "./pages/curves.js";
import { hardwarePage } from "./pages/hardware.js";
import { nodePage, nodeReport } from "./pages/node.js";
import { overviewPage } from "./pages/overview.js";
import { seriesPage } from "./pages/series.js";
import { currentRoute, href, leave } from "./route.js";
import { buildShell } from "./shell.js";

/** @type {Map<string, () => Promise<Page>>} */
const PAGES = new Map([
  ["", overviewPage],
  ["series", seriesPage],
  ["compare", comparePage],
  ["hardware", hardwarePage],
  ["node", nodePage],
  ["curves", curvesPage],
]);

const onlyView = document.getElementById("only-view");
const { main, markTab } = buildShell(!onlyView);
let turn = 0;
/** @type {string | undefined} */
let lastPage;
/** Where each entry of the browser's history was scrolled to. @type {Map<number, number>} */
const scrolled = new Map();
let entry = 0;

/** @returns {Promise<Page>} */
async function makePage() {
  if (onlyView) {
    const view = JSON.parse(onlyView.textContent ?? "");
    return onlyView.dataset.view === "node" ? nodeReport(view) : comparisonReport(view);
  }
  const make = PAGES.get(currentRoute().page);
  if (!make) throw new Absent("There is no such page.");
  return make();
}

/** @param {unknown} error @returns {Page} */
function troublePage(error) {
  const title = error instanceof Absent ? "Nothing here" : "Something went wrong";
  const content = h(
    "section",
    { class: "card blank", role: "alert" },
    h("h1", {}, title),
    h("p", {}, error instanceof Error ? error.message : String(error)),
    error instanceof Absent
      ? h("a", { href: href("") }, "Go to the overview")
      : h("button", { onclick: show }, "Try again"),
  );
  return { title, content };
}

async function show() {
  const own = ++turn;
  const { page: name } = currentRoute();
  scrolled.set(entry, scrollY);
  entry = history.state ?? Math.random();
  history.replaceState(entry, "");
  main.ariaBusy = "true";
  markTab();

  const page = await makePage().catch(troublePage);
  if (own !== turn) return;
  const focused = document.activeElement?.getAttribute("name");
  leave();
  document.title = `${page.title} · benchdb`;
  fill(main, page.content);
  page.shown?.();
  main.ariaBusy = "false";
  if (lastPage !== undefined) {
    const same = name === lastPage && focused && document.getElementsByName(focused)[0];
    (same || main).focus({ preventScroll: true });
    scrollTo(0, scrolled.get(entry) ?? (same ? scrollY : 0));
  }
  lastPage = name;
}

history.scrollRestoration = "manual";
addEventListener("hashchange", show);
show();
