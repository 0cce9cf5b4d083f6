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

  function ignoreAll(folder: string): void {
    const file = join(folder, ".gitignore");
    if (existsSync(file)) return;
    writeFileSync(file, "*\n", { flag: "wx" });
    created.push(relative(dir, file));
  }

  // A misnamed settings file is reported when the home is opened, unless a new one hides it.
  const { folders } = openHome(dir);
  const isIgnored = copyIn("templates/gitignore", ".gitignore");
  copyIn("templates/gateway.yaml", "gateway.yaml");
  const hasSpecs = readdirSync(join(dir, "spec")).some((name) => /\.ya?ml$/i.test(name));
  if (!hasSpecs && copyIn(EXAMPLE_SPEC, EXAMPLE_SPEC)) {
    // The folder's own .gitignore is left as it is, and would let data into version control.
    if (!isIgnored)
      for (const folder of [folders.inbox, folders.archive, folders.quarantine, folders.data]) ignoreAll(folder);
    created.push(...(await dropGoodExamples(openHome(dir))).map((file) => relative(dir, file)));
  }
  return { home: dir, created };
}
