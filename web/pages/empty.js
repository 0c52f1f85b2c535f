// What to run next, where there is nothing to show.
import { command } from "../controls.js";
import { written } from "../data.js";
import { h } from "../dom.js";

/** @param {string} title @param {[string, string][]} steps @returns {Page} */
function advice(title, steps) {
  const then = written ? "Then write this report again." : "Then reload this page.";
  const list = steps.map(([text, line]) => [h("p", {}, text), command(line)]);
  return {
    title,
    content: h("section", "card blank", h("h1", {}, title), list, h("p", "quiet", then)),
  };
}

export function noResults() {
  return advice("No results yet", [
    ["Read your harness's files:", "benchdb ingest results/"],
    ["Or time any command:", "benchdb time --name build -- make"],
    ["Or measure this machine:", "benchdb run all --quick"],
    ["Or fetch the history that your CI keeps:", "benchdb pull git:benchdb-data"],
  ]);
}

export function noNodes() {
  return advice("No result names its machine yet", [
    ["On each node:", "benchdb run all -o node.jsonl"],
    ["Here:", "benchdb ingest node.jsonl"],
  ]);
}
