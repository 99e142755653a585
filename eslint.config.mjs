import js from "@eslint/js";
import globals from "globals";

// libpp/output/html/embed.cmake joins the page's modules, and knows only the plainest forms of import and export.
const formsThatAreNotJoined = [
  "ImportDefaultSpecifier", "ImportNamespaceSpecifier", "ImportExpression", "ExportDefaultDeclaration", "ExportAllDeclaration",
  "ExportSpecifier", "ExportNamedDeclaration > VariableDeclaration[kind!='const']", "Program > ImportDeclaration[loc.start.line=1]",
];

export default [
  js.configs.recommended,
  {rules: {"eqeqeq": "error", "no-multi-assign": "error", "no-nested-ternary": "error", "no-return-assign": "error"}},
  {
    files: ["libpp/**/*.js"],
    languageOptions: {globals: globals.browser},
    rules: {
      "no-restricted-syntax": ["error", ...formsThatAreNotJoined],
      // Names from the profile must stay text.
      "no-restricted-properties": ["error", ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({property}))],
    },
  },
  {files: ["tests/**/*.mjs"], languageOptions: {globals: {...globals.node, ...globals.browser}}},
];
