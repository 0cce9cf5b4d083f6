// Runs a spec's converter. One that fails is the file's problem, and one that cannot be run a fault of the surroundings.
import { randomUUID } from "node:crypto";
import { statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { EntitySpec, Specs } from "../../spec/entity-spec.js";
import type { Limits } from "../../spec/limits.js";
import { type FilterEnd, findProgram, runFilter } from "../../system/run-filter.js";
import { UsageError, messageOf } from "../../values/errors.js";
import { type Problem, problem } from "../../values/problem.js";
import type { ExtractFile } from "../extract.js";
import { excerpt } from "../text/fields.js";
import { overLimit, sizeText } from "../unreadable.js";
import { CONVERTED, convertingSpec, originalsIn } from "./converted.js";

/** What a home gives its converters. They run in `dir`. */
export interface ConverterHome {
  dir: string;
  settings: { converters?: Map<string, string[]>; limits: Limits };
}

/** `convertTime` is allowed for each stretch of this size, and so much output always is. */
const STRETCH_BYTES = 16 * 2 ** 20;
/** An admin, a shutdown or a lack of memory sends these, whatever the file holds. */
const FROM_OUTSIDE = ["SIGHUP", "SIGINT", "SIGKILL", "SIGTERM"];
/** A script's way of saying that its interpreter, or a program that it calls, cannot be run. */
const CANNOT_RUN = [126, 127];

/** The command of a spec's converter, with its program's path. Throws if there is none. */
export function converterOf({ convert, file }: EntitySpec, { dir, settings }: ConverterHome): string[] {
  const [program, ...args] = settings.converters?.get(convert!) ?? [];
  if (program === undefined) {
    const advice = `Add it there: converters: { ${convert}: [program, argument] }.`;
    throw new UsageError(`${file} has "convert: ${convert}", and gateway.yaml has no such converter. ${advice}`);
  }
  const path = findProgram(program, dir);
  if (path) return [path, ...args];
  throw new Error(
    `The converter ${convert} needs the program ${program}, which is missing or may not be run. ` +
      `Install it, or correct converters.${convert} in gateway.yaml.`,
  );
}

function problemOf(end: FilterEnd, name: string, most: { mostMs: number; mostBytes: number }, limits: Limits) {
  if (end.kind !== "ended") {
    const setting = most.mostBytes === limits.fileBytes ? "fileBytes" : "unpackRatio";
    return end.kind === "too slow"
      ? overLimit(`The converter ${name} was stopped after ${most.mostMs / 1000} seconds.`, "convertTime").problem
      : overLimit(`The converter ${name} was stopped after writing ${sizeText(most.mostBytes)}.`, setting).problem;
  }
  if (end.status === 0) return null;
  const said = excerpt(end.stderr.trim().replace(/\s*[\r\n]\s*/g, " / "), Infinity);
  const finding = `The converter ${name} ended with ${end.signal ?? `status ${end.status}`}`;
  const words = said === "" ? ", and gave no reason." : `: "${said}".`;
  if (FROM_OUTSIDE.includes(end.signal ?? ""))
    throw new Error(`${finding}. Look for a lack of memory or a forced stop.`);
  if (CANNOT_RUN.includes(end.status!)) throw new Error(`${finding}${words} Install the program that it lacks.`);
  const advice = "Have the file sent again, or mend the converter and retry it.";
  return problem("convert-failed", `${finding}${words} ${advice}`, { cause: "the converter failed" });
}

async function convertFile(file: ExtractFile, spec: EntitySpec, home: ConverterHome, output: string) {
  const { limits } = home.settings;
  const command = converterOf(spec, home);
  const { size } = statSync(file.path);
  if (size > limits.fileBytes)
    return overLimit(`The file holds more than ${sizeText(limits.fileBytes)}.`, "fileBytes").problem;
  const most = {
    mostMs: limits.convertTime * Math.max(Math.ceil(size / STRETCH_BYTES), 1),
    mostBytes: Math.min(Math.max(size * limits.unpackRatio, STRETCH_BYTES), limits.fileBytes),
  };
  const end = await runFilter({ command, cwd: home.dir, input: file.path, output, ...most }).catch((error) => {
    throw new Error(`The converter ${spec.convert} could not be run: ${messageOf(error)}`, { cause: error });
  });
  return problemOf(end, spec.convert!, most, limits);
}

/** Converts those of a delivery's files that need it, into `folder`. With a problem, it leaves nothing there. */
export async function convertDelivery(
  delivery: ExtractFile,
  specs: Specs,
  home: ConverterHome,
  folder: string,
): Promise<{ converted: ExtractFile[]; problems: Problem[] }> {
  const originals = originalsIn(delivery);
  const converted: ExtractFile[] = [];
  const discard = () => Promise.all(converted.splice(0).map(({ path }) => rm(path, { force: true })));
  try {
    for (const file of originals) {
      const spec = await convertingSpec(file, specs, home.settings.limits);
      if (!spec) continue;
      converted.push({ name: CONVERTED + file.name, path: join(folder, randomUUID()) });
      const found = await convertFile(file, spec, home, converted.at(-1)!.path);
      if (!found) continue;
      await discard();
      return { converted, problems: [originals.length > 1 ? { ...found, file: file.name } : found] };
    }
  } catch (error) {
    await discard();
    throw error;
  }
  return { converted, problems: [] };
}
