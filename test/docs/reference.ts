// Writes the pages of docs/reference from the command line's program and from the schemas.
import type { Argument, Command, Option } from "commander";
import * as z from "zod";
import { duration, isoDate, size, timeOfDay } from "../../src/spec/yaml/setting-types.js";

type Schema = z.core.$ZodType;
type Shape = Record<string, Schema>;

const code = (value: unknown) => `\`${Array.isArray(value) ? `[${value.join(", ")}]` : value}\``;
const sentence = (text: string) => `${text[0]!.toUpperCase()}${text.slice(1)}.`;

function table(heads: string[], rows: string[][]): string[] {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return rows.length > 0 ? [[heads, heads.map(() => "---"), ...rows].map(line).join("\n")] : [];
}

export function commandReference(program: Command): string[] {
  const groups = [...new Set(program.commands.map((command) => command.helpGroup()))];
  return [
    ...inputTable(program),
    ...groups.flatMap((group) => [
      `## ${group.replace(":", "")}`,
      ...program.commands.filter((command) => command.helpGroup() === group).flatMap((each) => commandSection(each)),
    ]),
  ];
}

function commandSection(command: Command, parent = ""): string[] {
  const name = parent + command.name();
  if (command.commands.length > 0) return command.commands.flatMap((each) => commandSection(each, `${name} `));
  const usage = command.options.some(({ hidden }) => !hidden)
    ? command.usage()
    : command.usage().replace(/\[options\] ?/, "");
  const [notes, examples] = textAfterHelp(command).split("Examples:\n");
  return [
    `### ${name}`,
    code(`gateway ${name} ${usage}`.trim()),
    `${sentence(command.description())}\n${notes!.trim()}`.trim(),
    ...inputTable(command),
    ...(examples ? [`\`\`\`sh\n${examples.replace(/^ {2}/gm, "")}\`\`\``] : []),
  ];
}

function textAfterHelp(command: Command): string {
  let text = "";
  command.configureOutput({ writeOut: (part) => (text += part), getOutHasColors: () => false }).outputHelp();
  return text.slice(command.helpInformation().length);
}

function inputTable({ registeredArguments, options }: Command): string[] {
  function row(name: string, { description, argChoices, defaultValue }: Argument | Option, required: boolean) {
    const [, meaning, stated] = /^(.*?)(?: \(default: (.*)\))?$/.exec(description.replaceAll("*", "\\*"))!;
    const fallback = required ? "required" : defaultValue === undefined ? (stated ?? "") : code(defaultValue);
    return [code(name), fallback, meaning + (argChoices ? ` (${argChoices.map(code).join(" or ")})` : "")];
  }
  const rows = [
    ...registeredArguments.map((argument) => row(argument.name(), argument, argument.required)),
    ...options.filter(({ hidden }) => !hidden).map((option) => row(option.flags, option, option.mandatory)),
  ];
  return table(["argument or option", "default", "meaning"], rows);
}

/** A table of the settings, then a section for each setting that has more than two of its own. */
export function settingReference(shape: Shape, path = ""): string[] {
  const sections: string[] = [];
  function rows(settings: Shape, prefix: string): string[][] {
    return Object.entries(settings).flatMap(([key, schema]) => {
      const name = prefix + key;
      const inner = layersOf(schema).find((layer) => layer instanceof z.ZodObject)?.shape ?? {};
      if (Object.keys(inner).length <= 2) return [settingRow(code(name), schema), ...rows(inner, `${name}.`)];
      sections.push(`## ${path}${name}`, ...settingReference(inner, `${path}${name}.`));
      return [settingRow(`[${code(name)}](#${(path + name).replaceAll(".", "").toLowerCase()})`, schema)];
    });
  }
  return [...table(["setting", "values", "default", "meaning"], rows(shape, "")), ...sections];
}

/** A description may end in "Default: …." for a default that is applied later, or in "See docs/PAGE.md.". */
function settingRow(name: string, schema: Schema): string[] {
  const description = layersOf(schema).map((layer) => z.globalRegistry.get(layer)?.description);
  const [, meaning, stated] = /^(.*?)(?: Default: (.*)\.)?$/.exec(description.find(Boolean) ?? "")!;
  if (!meaning) throw new Error(`The setting ${name} needs a .describe().`);
  const linked = meaning.replace(/docs\/([\w-]+\.md)(#[\w-]+)?/g, "[$1](../$1$2)");
  return [name, valuesOf(schema), stated ?? defaultOf(schema), linked];
}

function defaultOf(schema: Schema): string {
  if (schema instanceof z.ZodOptional) return "";
  if (!(schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault)) return "required";
  const value: any = schema.def.defaultValue;
  if (valuesOf(schema) === "size") return code(value < 2 ** 30 ? `${value / 2 ** 20}MiB` : `${value / 2 ** 30}GiB`);
  return typeof value === "object" && !value.length ? "" : code(value);
}

const KINDS = new Map<Schema, string>([
  [duration, "duration"],
  [size, "size"],
  [isoDate, "date"],
  [timeOfDay, "time of day"],
]);
const TYPES: Record<string, string> = { string: "text", number: "integer", boolean: "boolean", object: "settings" };

function valuesOf(schema: Schema): string {
  // .describe() and .refine() make a copy, whose parent is the original.
  for (let each: Schema | undefined = schema; each; each = each._zod.parent)
    if (KINDS.has(each)) return KINDS.get(each)!;
  if (schema instanceof z.ZodEnum) return schema.options.map(code).join(", ");
  if (schema instanceof z.ZodLiteral) return code(schema.value);
  const inner = childrenOf(schema).map(valuesOf).join(" or ");
  if (schema instanceof z.ZodArray) return inner === "text" ? "list" : `list, each item ${inner}`;
  if (schema instanceof z.ZodMap) return `names, each with ${inner}`;
  return TYPES[schema._zod.def.type] ?? inner;
}

/** The schema, and all that it wraps or lists, down to the first object. */
const layersOf = (schema: Schema): Schema[] => [schema, ...childrenOf(schema).flatMap(layersOf)];

function childrenOf(schema: Schema): readonly Schema[] {
  const def: any = schema._zod.def;
  return def.options ?? [def.innerType ?? def.in ?? def.element ?? def.valueType].filter(Boolean);
}
