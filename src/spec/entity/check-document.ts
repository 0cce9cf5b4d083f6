// The settings of a spec whose files are JSON or XML.
import { type DocumentFormat, parsePath, type PathStep, recordSteps } from "../document-path.js";
import type { FileColumn } from "../entity-spec.js";
import type { YamlPath } from "../yaml/messages.js";
import type { SpecFile } from "./spec-file.js";

const EXAMPLES = {
  json: { records: "data.items", column: "address.city, tags[0] or ../date" },
  xml: { records: "Document/Stmt/Ntry", column: "Amt/@Ccy, Note[1] or ../@time" },
};

export function checkDocument(file: SpecFile, columns: (FileColumn & { path?: string })[]): void {
  const { format, records } = file.value;
  if (format === undefined) {
    const column = columns.find(({ path }) => path !== undefined);
    if (!column && records?.path === undefined) return;
    const setting = column ? ["columns", column.name, "path"] : ["records", "path"];
    throw file.errorAt(setting, 'a path is only for JSON and XML. Add "format: json" or "format: xml".');
  }
  checkNoTextSettings(file, format, columns);
  const example = EXAMPLES[format];
  if (format === "xml" && records?.path === undefined) {
    const message = `XML needs the path of its records from the root element, as in records: { path: ${example.records} }.`;
    throw file.errorAt(["format"], message);
  }
  const toRecords = recordSteps(format, records?.path);
  if (!toRecords) throw file.errorAt(["records", "path"], `records.path must be a path such as ${example.records}.`);

  const choices = new Map<string, boolean>();
  noteChoices(file, ["records", "path"], toRecords, choices);
  for (const { name, path } of columns) {
    if (path === undefined) continue;
    const setting = ["columns", name, "path"];
    const parsed = parsePath(format, path);
    if (!parsed) throw file.errorAt(setting, `the path of ${name} must be one such as ${example.column}.`);
    if (parsed.up > toRecords.length - (format === "xml" ? 1 : 0))
      throw file.errorAt(setting, `the path of ${name} goes above the top of the document. Remove a "../".`);
    noteChoices(file, setting, [...toRecords.slice(0, toRecords.length - parsed.up), ...parsed.steps], choices);
  }
}

function checkNoTextSettings(file: SpecFile, format: DocumentFormat, columns: FileColumn[]): void {
  const { header, quote, manifest, records } = file.value;
  const placed = columns.find(({ field, position }) => field !== undefined || position !== undefined);
  const unfit: (YamlPath | false | undefined)[] = [
    !header && ["header"],
    quote !== '"' && ["quote"],
    ...(["delimiter", "escape"] as const).map((name) => file.value[name] !== undefined && [name]),
    manifest?.header && ["manifest", "header"],
    !!manifest?.trailer.length && ["manifest", "trailer"],
    ...Object.keys(records ?? {}).map((key) => key !== "path" && ["records", key]),
  ];
  const setting = unfit.find((path) => !!path);
  if (setting) throw file.errorAt(setting, `${setting.join(".")} is not for format: ${format}. Remove it.`);
  if (placed) {
    const message = `with format: ${format}, ${placed.name} is found by its name or its path, and not by a place.`;
    throw file.errorAt(["columns", placed.name], message);
  }
}

/** An element is read in one role only, so paths through it must all choose among its kind, or none. */
function noteChoices(file: SpecFile, setting: YamlPath, steps: PathStep[], choices: Map<string, boolean>): void {
  steps.forEach(({ name, choice }, at) => {
    const place = JSON.stringify([steps.slice(0, at), name]);
    if (choices.get(place) === (choice === undefined))
      throw file.errorAt(setting, `one path says which ${name} it means, as in ${name}[1], so the others must too.`);
    choices.set(place, choice !== undefined);
  });
}
