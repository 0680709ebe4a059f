// For the script of the --html page. scripts/lint-page runs it, with nothing installed here.
const browser = ["document", "getSelection", "navigator", "NodeFilter", "Option", "setTimeout"];
const rules = `
  array-callback-return consistent-return eqeqeq no-const-assign no-constant-condition
  no-dupe-keys no-empty no-eval no-implied-eval no-new-func no-redeclare no-self-compare no-shadow
  no-undef no-unreachable no-unsafe-optional-chaining no-unused-vars no-useless-assignment no-var
  prefer-const use-isnan valid-typeof`;
const parsers = ["innerHTML", "outerHTML", "insertAdjacentHTML", "write"];

export default [
  {
    files: ["corpusclean/**/*.js"],
    languageOptions: {
      ecmaVersion: 2023,
      sourceType: "script",
      globals: Object.fromEntries(browser.map((name) => [name, "readonly"])),
    },
    rules: {
      ...Object.fromEntries(rules.trim().split(/\s+/).map((name) => [name, "error"])),
      "no-restricted-properties": [
        "error",
        ...parsers.map((property) => ({ property, message: "Corpus text must stay text." })),
      ],
    },
  },
];
