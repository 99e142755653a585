import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    // The report's script stands inline in its page, so it is no module.
    languageOptions: {sourceType: "script", globals: globals.browser},
    rules: {"eqeqeq": "error", "no-multi-assign": "error", "no-nested-ternary": "error", "no-return-assign": "error"},
  },
];
