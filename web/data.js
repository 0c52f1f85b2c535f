// Views come from the server, or from a static report's files, as src/dashboard/site.c names them.
import { currentRoute } from "./route.js";

const SERIES_DIGITS = 2;
const RECENT_MS = 60_000;
const mark = document.querySelector('meta[name="benchdb-report"]');

/** When the static report was written; 0 under a server. */
export const written = Number(mark?.getAttribute("content") ?? 0);

export class Absent extends Error {}

/** In a report, ages are counted from its writing. */
export function now() {
  return written || Date.now() / 1000;
}

/** @param {string[]} parts */
function fileOf(parts) {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(parts.map((part) => `${part}\n`).join("")))
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return `view/${hash.toString(16).padStart(16, "0")}.js?${written}`;
}

/** @type {WeakMap<object, unknown>} */
const delivered = new WeakMap();
window.benchdbView = (view) =>
  document.currentScript && delivered.set(document.currentScript, view);

/** @param {string} view @param {Record<string, string>} query @returns {Promise<any>} */
function fromFile(view, query) {
  const id = query.id?.slice(0, view === "series" ? SERIES_DIGITS : 0);
  const script = document.createElement("script");
  script.src = fileOf([view, ...Object.values(id === undefined ? query : { ...query, id })]);
  return new Promise((resolve, reject) => {
    script.onload = script.onerror = () => {
      script.remove();
      if (delivered.has(script)) resolve(delivered.get(script));
      else
        reject(
          new Absent("This static report does not hold that view; “benchdb serve” can show it."),
        );
    };
    document.head.append(script);
  });
}

/** For a while, series are shown as the last overview saw them, which the server has at hand. */
let overview = { seen: "", until: 0 };

/** @param {string} view @param {Record<string, string>} asked */
async function fromServer(view, asked) {
  const isRecent = view === "series" && Date.now() < overview.until;
  const query = isRecent ? { ...asked, seen: overview.seen } : asked;
  const address = new URL(`view/${view}?${new URLSearchParams(query)}`, location.href);
  address.username = address.password = ""; // fetch refuses them, and the browser sends them anyway
  const reply = await fetch(address).catch(() => {
    throw new Error("The server does not answer. Is “benchdb serve” still running?");
  });
  if (reply.ok) {
    const answer = await reply.json();
    if (view === "overview") overview = { seen: answer.version, until: Date.now() + RECENT_MS };
    return answer;
  }
  const { error } = await reply.json().catch(() => ({}));
  const Kind = reply.status === 400 || reply.status === 404 ? Absent : Error;
  throw new Kind(error ?? `The server answered with status ${reply.status}.`);
}

/** The order of the parameters is part of a file's name.
 * @template {keyof Views} V
 * @param {V} view @param {Record<string, string>} [query] @returns {Promise<Views[V]>} */
export function load(view, query = {}) {
  return written ? fromFile(view, query) : fromServer(view, query);
}

/** The repository and branch that the address names, or the default ones; null with no results.
 * @param {IndexView} index @returns {Scope | null} */
export function scopeOf(index) {
  const { params } = currentRoute();
  if (!index.repos.length) return null;
  const repo = params.get("repo") ?? index.repos[0].name;
  return { repo, branch: params.get("branch") ?? branchesOf(index, repo)[0] ?? "" };
}

/** @param {IndexView} index @param {string} repo */
export function branchesOf(index, repo) {
  return index.repos.find(({ name }) => name === repo)?.branches ?? [];
}

/** @param {IndexView} index @param {string} repo @param {string} baseline @param {string} candidate */
export function canCompare(index, repo, baseline, candidate) {
  const same = (/** @type {string[]} */ [r, b, c]) =>
    r === repo && b === baseline && c === candidate;
  return index.comparisons?.some(same) ?? true;
}
