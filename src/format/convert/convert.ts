// Runs a spec's converter. One that fails is the file's problem, and one that cannot be run a fault of the surroundings.
import { statSync } from "node:fs";
import type { EntitySpec } from "../../spec/entity-spec.js";
import type { Limits } from "../../spec/limits.js";
import { type FilterEnd, findProgram, runFilter } from "../../system/run-filter.js";
import { UsageError, messageOf } from "../../values/errors.js";
import { problem } from "../../values/problem.js";
import { CONVERTED } from "../opening/folders.js";
import { mostOpenedBytes, type Open, type OpeningHome } from "../opening/opening.js";
import { excerpt } from "../text/fields.js";
import { overLimit, sizeText } from "../unreadable.js";
import { convertingSpec } from "./converted.js";

/** `convertTime` is allowed for each stretch of this size. */
const STRETCH_BYTES = 16 * 2 ** 20;
/** An admin, a shutdown or a lack of memory sends these, whatever the file holds. */
const FROM_OUTSIDE = ["SIGHUP", "SIGINT", "SIGKILL", "SIGTERM"];
/** A script's way of saying that its interpreter, or a program that it calls, cannot be run. */
const CANNOT_RUN = [126, 127];

/** The command of a spec's converter, with its program's path. Throws if there is none. */
export function converterOf({ convert, file }: EntitySpec, { dir, settings }: Omit<OpeningHome, "keyring">): string[] {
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

export const convertFile: Open = async (file, { specs, home, scratch }) => {
  const { limits } = home.settings;
  const spec = (await convertingSpec(file, specs, limits))!;
  const command = converterOf(spec, home);
  const { size } = statSync(file.path);
  const most = {
    mostMs: limits.convertTime * Math.max(Math.ceil(size / STRETCH_BYTES), 1),
    mostBytes: mostOpenedBytes(size, limits),
  };
  const output = scratch();
  const end = await runFilter({ command, cwd: home.dir, input: file.path, output, ...most }).catch((error) => {
    throw new Error(`The converter ${spec.convert} could not be run: ${messageOf(error)}`, { cause: error });
  });
  return problemOf(end, spec.convert!, most, limits) ?? [{ name: CONVERTED + file.name, path: output }];
};
