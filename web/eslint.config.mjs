// Run from the repository's root, as scripts/lint.sh does.
import js from "@eslint/js";
import globals from "globals";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "srcdoc"].map((property) => ({
  property,
  message: "Users' text must stay text: build elements with dom.js.",
}));

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-eval": "error", "no-shadow": "error", "prefer-const": "error" } },
  {
    files: ["web/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: { "no-restricted-properties": ["error", ...markup] },
  },
  {
    files: ["tests/*.js", "bench/*.js"],
    languageOptions: { sourceType: "commonjs", globals: globals.node },
  },
];
