import { randomUUID } from "node:crypto";
import { statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Specs } from "../../spec/entity-spec.js";
import type { Problem } from "../../values/problem.js";
import type { ExtractFile } from "../extract.js";
import { overLimit, sizeText } from "../unreadable.js";
import { filesToOpen, OPENERS } from "./openers.js";
import type { OpeningHome } from "./opening.js";

export interface OpenedFiles {
  /** Named as the delivery keeps them. With a failure, those that were made before it. */
  opened: ExtractFile[];
  /** The file that could not be opened, and the folder in which it would have been kept. */
  failure: { name: string; folder: string; problem: Problem } | null;
}

/** Opens those of a delivery's files that need it, into `folder`. It leaves nothing there but what it returns. */
export async function openFiles(
  delivery: ExtractFile,
  specs: Specs,
  home: OpeningHome,
  folder: string,
  openers = OPENERS,
): Promise<OpenedFiles> {
  const { limits } = home.settings;
  const scratches: string[] = [];
  const scratch = () => scratches[scratches.push(join(folder, randomUUID())) - 1]!;
  const opening = { specs, home, scratch, contents: delivery.contents ?? [] };
  const tooLarge = () => overLimit(`The file holds more than ${sizeText(limits.fileBytes)}.`, "fileBytes").problem;

  async function openAll(): Promise<OpenedFiles> {
    const originals = filesToOpen(delivery);
    const opened: ExtractFile[] = [];
    for (const original of originals) {
      let file = original;
      for (const opener of openers) {
        if (!(await opener.isNeeded(file, specs, limits))) continue;
        const made =
          statSync(file.path).size > limits.fileBytes ? tooLarge() : await (await opener.load())(file, opening);
        if (!Array.isArray(made)) {
          const problem = originals.length > 1 ? { ...made, file: file.name } : made;
          return { opened, failure: { name: file.name, folder: opener.folder, problem } };
        }
        opened.push(...made);
        file = { ...file, path: made.at(-1)!.path };
      }
    }
    return { opened, failure: null };
  }

  let result: OpenedFiles | undefined;
  try {
    return (result = await openAll());
  } finally {
    const kept = new Set(result?.opened.map(({ path }) => path));
    await Promise.all(scratches.filter((path) => !kept.has(path)).map((path) => rm(path, { force: true })));
  }
}
