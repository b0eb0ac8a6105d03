import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/dist/", ".tools/", "bin/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  {
    // These run in a page.
    files: ["browser/**/*.{js,mjs}", "internal/**/*.{js,mjs}"],
    languageOptions: { globals: globals.browser },
  },
  {
    // The tests' clients run in Node.
    files: ["internal/{apitest,e2e}/testdata/*.mjs"],
    languageOptions: { globals: globals.node },
  },
  {
    ignores: ["browser/**", "internal/**"],
    languageOptions: { globals: globals.node },
  },
];
