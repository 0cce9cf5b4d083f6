import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { openHome } from "../home/home.js";
import { UsageError } from "../values/errors.js";
import { dropGoodExamples, EXAMPLE_SPEC } from "./example.js";

/** Makes whatever a home lacks, and overwrites nothing. One that has specs already gets no example. */
export async function init(path: string): Promise<{ home: string; created: string[] }> {
  const dir = resolve(path);
  if (statSync(dir, { throwIfNoEntry: false })?.isFile()) throw new UsageError(`${dir} is a file. Name a folder.`);
  mkdirSync(join(dir, "spec"), { recursive: true });
  const created: string[] = [];

  function copyIn(packaged: string, name: string): boolean {
    const original = new URL(`../${packaged}`, import.meta.url);
    if (existsSync(join(dir, name)) || !existsSync(original)) return false;
    writeFileSync(join(dir, name), readFileSync(original), { flag: "wx" });
    created.push(name);
    return true;
  }

  // A misnamed settings file is reported when the home is opened, unless a new one hides it.
  openHome(dir);
  copyIn("templates/gitignore", ".gitignore");
  copyIn("templates/gateway.yaml", "gateway.yaml");
  const hasSpecs = readdirSync(join(dir, "spec")).some((name) => /\.ya?ml$/i.test(name));
  if (!hasSpecs && copyIn(EXAMPLE_SPEC, EXAMPLE_SPEC)) {
    created.push(...(await dropGoodExamples(openHome(dir))).map((file) => relative(dir, file)));
  }
  return { home: dir, created };
}
