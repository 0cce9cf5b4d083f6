// The patterns for the names of a delivery's files: its data files, and the control, checksum and marker files beside them.
import { readingPattern, withDay } from "../../values/date-format.js";
import type { EntitySpec } from "../entity-spec.js";
import { isStatedInside } from "../line-pattern.js";
import { checkAt, type SpecFile } from "./spec-file.js";

type Manifest = NonNullable<EntitySpec["manifest"]>;

const IN_DATA_NAME = /^(date(:.+)?|source|(seq|parts?)(:[1-9]\d?)?|any:[1-9]\d?)$/;
const IN_COMPANION_NAME = /^(name|date(:.+)?|source|seq)$/;

const kindOf = (placeholder: string) => placeholder.split(":")[0]!;
const refusal = (file: SpecFile, setting: string, message: string) => file.errorAt(["manifest", setting], message);

export function checkFileNames(file: SpecFile, manifest: Manifest): void {
  const { name, full, sidecar } = manifest;
  if (sidecar !== undefined) {
    const parts = placeholders(file, ["sidecar"], sidecar, /^name$/, "{name}");
    if (parts.length !== 1 || sidecar === "{name}" || /[\\/]/.test(sidecar))
      throw refusal(file, "sidecar", 'manifest.sidecar must add to the name of the data file: "{name}.ctl".');
  }
  const kinds = name === undefined ? [] : checkDataName(file, manifest, "name");
  if (full !== undefined) {
    if (file.value.mode !== "delta") throw refusal(file, "full", "manifest.full is only for mode: delta.");
    checkDataName(file, manifest, "full");
  }
  for (const setting of ["checksum", "done"] as const) checkCompanionName(file, manifest, setting, kinds);
  if (manifest.date === "arrival" && (name === undefined || kinds.includes("date")))
    throw refusal(file, "date", "manifest.date: arrival is for a manifest.name that has no {date}.");
}

/** Returns the kinds of its placeholders. */
function checkDataName(file: SpecFile, manifest: Manifest, setting: "name" | "full"): string[] {
  const { sources, signedBy, hash, sequence } = file.value;
  const pattern = manifest[setting]!;
  const refuse = (message: string) => refusal(file, setting, message.replace("NAME", `manifest.${setting}`));
  checkStaysInInbox(file, setting, pattern);
  const parts = placeholders(
    file,
    [setting],
    pattern,
    IN_DATA_NAME,
    "{date:yyyyMMdd}, {source}, {seq}, {part}, {parts}",
  );
  const kinds = parts.map(kindOf);
  const twice = kinds.find((kind, at) => kind !== "any" && kinds.indexOf(kind) < at);
  if (twice)
    throw refuse(`NAME has two ${twice === "date" ? "dates" : `{${twice}}`}. Put * for the one that does not count.`);
  checkDateFormats(file, setting, parts);
  const hasSources = sources !== undefined && sources !== "none";
  if (kinds.includes("source") && !hasSources) throw refuse("NAME has {source}, so add sources.");
  if (kinds.includes("seq") && sequence === "none")
    throw refuse("NAME has {seq}, so add sequence: daily, running or any.");
  if (kinds.includes("parts") && !kinds.includes("part")) throw refuse("NAME has {parts}, so it needs {part} too.");
  // The name may only tell which files belong together, and a manifest line in them give the rest.
  if (manifest.sidecar !== undefined || manifest.checksum !== undefined || manifest.done !== undefined) return kinds;
  // So may one that a converter writes.
  if (file.value.convert !== undefined) return kinds;

  if (
    !kinds.includes("date") &&
    !kinds.includes("part") &&
    manifest.date === undefined &&
    !isStatedInside(file.value, "date")
  )
    throw refuse("nothing gives the file's date. Put {date:yyyyMMdd} in NAME, or add a sidecar.");
  if (hasSources && !kinds.includes("source") && !isStatedInside(file.value, "source"))
    throw refuse("with sources, NAME needs {source}.");
  // A signature may be PGP's, which needs no manifest.
  if (signedBy === undefined && hash === "required")
    throw file.errorAt(["hash"], "files without a manifest line need a sidecar for a hash.");
  return kinds;
}

function checkCompanionName(file: SpecFile, manifest: Manifest, setting: "checksum" | "done", known: string[]): void {
  const pattern = manifest[setting];
  if (pattern === undefined) return;
  const refuse = (message: string) => refusal(file, setting, `manifest.${setting} ${message}`);
  if (manifest.name === undefined) throw refuse("needs a manifest.name, which says what files it goes with.");
  const example = setting === "done" ? '"{name}.done" or _SUCCESS' : '"{name}.md5"';
  if (pattern === "{name}" || /[*\\/]/.test(pattern))
    throw refuse(`is the whole name of another file in the data file's folder, such as ${example}.`);
  if (/^\{name\}\.(pgp|gpg|asc)$/i.test(pattern))
    throw refuse("names the data file itself, since .pgp, .gpg and .asc are ignored in a name.");
  const parts = placeholders(file, [setting], pattern, IN_COMPANION_NAME, "{name}, {date:yyyyMMdd}, {source}, {seq}");
  checkDateFormats(file, setting, parts);
  const unknown = parts.map(kindOf).find((kind) => kind !== "name" && !known.includes(kind));
  if (unknown) throw refuse(`has {${unknown}}, so manifest.name needs that too.`);
}

function checkStaysInInbox(file: SpecFile, setting: string, pattern: string): void {
  if (pattern.includes("\\") || pattern.split("/").some((part) => ["", ".", ".."].includes(part)))
    throw refusal(file, setting, `manifest.${setting} is a name within the inbox, with / between its folders.`);
}

function checkDateFormats(file: SpecFile, setting: string, parts: string[]): void {
  for (const part of parts.filter((each) => each.startsWith("date:")))
    checkAt(file, ["manifest", setting], () => readingPattern(withDay(part.slice("date:".length))));
}

function placeholders(file: SpecFile, path: PropertyKey[], pattern: string, allowed: RegExp, list: string): string[] {
  const parts = [...pattern.matchAll(/\{([^{}]*)\}/g)].map((match) => match[1]!);
  const unknown = parts.find((part) => !allowed.test(part));
  if (unknown === undefined) return parts;
  throw file.errorAt(
    ["manifest", ...path],
    `manifest.${String(path[0])} cannot have {${unknown}}. It may have ${list}.`,
  );
}
