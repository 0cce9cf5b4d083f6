import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../package/support.js";

export const PAGES = [
  "README.md",
  "CHANGELOG.md",
  ...["docs", "examples"].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
      .filter((path) => path.endsWith(".md"))
      .map((path) => `${folder}/${path}`),
  ),
];

const FENCED = /^ *```(\w*) ?(.*)\n([^]*?)^ *```$/gm;

export const textOf = (page: string) => readFileSync(join(ROOT, page), "utf8");
export const proseOf = (page: string) => textOf(page).replace(FENCED, "");

/** `name` is whatever follows the language on the opening fence. */
export function blocksOf(page: string) {
  return [...textOf(page).matchAll(FENCED)].map(([, language, name, text]) => ({ language, name, text: text! }));
}
