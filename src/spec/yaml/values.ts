// Turns YAML nodes into the values that a schema asks for, and notes where each one is written.
import { isAlias, isMap, isScalar, isSeq, type Document, type Node, type Scalar, type YAMLMap } from "yaml";
import * as z from "zod";
import { asTyped, fillVariables } from "./environment.js";
import { unknownSetting, withoutUrlSecrets, type Fault, type Place, type YamlPath } from "./messages.js";
import { characters } from "./setting-types.js";

type Schema = z.core.$ZodType;

interface Reading {
  document: Document;
  places: Map<string, Place>;
  faults: Fault[];
  aliasesLeft: number;
}

const MOST_ALIASES = 2000;
const MOST_DEPTH = 30;

export function readValues(document: Document, schema: Schema) {
  const reading: Reading = { document, places: new Map(), faults: [], aliasesLeft: MOST_ALIASES };
  const value = valueOf(reading, document.contents, [schema], []) ?? {};
  const placeOf = (path: YamlPath): Place => {
    if (path.length === 0) return { offset: offsetOf(document.contents) };
    return reading.places.get(path.join("\0")) ?? { offset: placeOf(path.slice(0, -1)).offset };
  };
  return { value, faults: reading.faults, placeOf };
}

function valueOf(reading: Reading, written: unknown, schemas: Schema[], path: YamlPath): unknown {
  const node = resolved(reading, written, path.length);
  const forms = schemas.flatMap(formsOf);
  const elements = forms.flatMap((form) => (form instanceof z.ZodArray ? [form.element] : []));
  if (isMap(node)) return mappingOf(reading, node, forms, path);
  if (isSeq(node)) {
    return node.items.map((item, index) => {
      note(reading, [...path, index], offsetOf(item), item);
      return valueOf(reading, item, elements, [...path, index]);
    });
  }
  if (!isScalar(node)) return forms.some((form) => form instanceof z.ZodNull) ? null : undefined;
  if (elements.length < forms.length || forms.length === 0) return scalarOf(reading, node, forms, path);
  // One item needs no brackets.
  const item = scalarOf(reading, node, elements.flatMap(formsOf), path);
  return item === undefined ? undefined : [item];
}

function scalarOf(reading: Reading, node: Scalar, forms: Schema[], path: YamlPath): unknown {
  const allows = (kind: new (...args: never[]) => unknown) => forms.some((form) => form instanceof kind);
  const text = textOf(reading, node);
  if (forms.includes(characters) && node.type === "BLOCK_LITERAL" && text === "") return "|";
  if (node.type === "PLAIN" && /^(|~|null|Null|NULL)$/.test(String(node.value))) {
    if (allows(z.ZodNull)) return null;
    if (node.anchor) fault(reading, node, "YAML takes & for the start of a name. Put the value in 'single quotes'.");
    const isText = forms.includes(characters) || typeof path.at(-1) === "number";
    if (text === "" || !isText) return undefined;
  }
  if (allows(z.ZodBoolean) && /^(true|yes|false|no)$/i.test(text)) return /^[ty]/i.test(text);
  const wantsNumber = allows(z.ZodNumber) && /^[-+]?\d+(\.\d+)?$/.test(text);
  // Where either would do, digits that a number would lose stay text.
  return wantsNumber && (!allows(z.ZodString) || String(Number(text)) === text) ? Number(text) : text;
}

function mappingOf(reading: Reading, node: YAMLMap, forms: Schema[], path: YamlPath): unknown {
  const shapes = forms.flatMap((form) => (form instanceof z.ZodObject ? [form.shape as Record<string, Schema>] : []));
  const named = forms.filter((form) => form instanceof z.ZodMap || form instanceof z.ZodRecord);
  const entries = new Map<string, unknown>();
  for (const [name, { key, value }] of pairsOf(reading, node, path.length)) {
    note(reading, [...path, name], offsetOf(key), value);
    const schemas = [
      ...shapes.flatMap((shape) => (Object.hasOwn(shape, name) ? [shape[name]!] : [])),
      ...named.map((form) => form.def.valueType),
    ];
    if (schemas.length === 0 && shapes.length > 0) {
      fault(reading, key, unknownSetting(name, path, [...new Set(shapes.flatMap(Object.keys))]));
      continue;
    }
    const entry = valueOf(reading, value, schemas, [...path, name]);
    if (entry !== undefined || named.length > 0) entries.set(name, entry);
  }
  return named[0] instanceof z.ZodMap ? entries : Object.fromEntries(entries);
}

/** A mapping's own pairs, and those that `<<` merges into it. */
function pairsOf(reading: Reading, node: YAMLMap, depth: number): Map<string, YAMLMap["items"][number]> {
  const pairs = new Map<string, YAMLMap["items"][number]>();
  const own = new Set<string>();
  for (const pair of node.items) {
    if (!isScalar(pair.key)) {
      fault(reading, pair.key ?? node, "a name is expected here. Put one with punctuation in 'single quotes'.");
    } else if (pair.key.type === "PLAIN" && pair.key.value === "<<") {
      for (const item of isSeq(pair.value) ? pair.value.items : [pair.value]) {
        const merged = resolved(reading, item, depth);
        if (!isMap(merged)) fault(reading, pair.key, "<< needs an alias of other settings, such as *money.");
        else for (const entry of pairsOf(reading, merged, depth + 1)) if (!pairs.has(entry[0])) pairs.set(...entry);
      }
    } else {
      const name = textOf(reading, pair.key);
      if (own.has(name)) fault(reading, pair.key, `${withoutUrlSecrets(name)} is here twice. Remove one.`);
      own.add(name);
      pairs.set(name, pair);
    }
  }
  return pairs;
}

function resolved(reading: Reading, node: unknown, depth: number): unknown {
  if (!isAlias(node)) return node;
  if (reading.aliasesLeft < 0) return undefined;
  if (--reading.aliasesLeft < 0 || depth > MOST_DEPTH) {
    reading.aliasesLeft = -1;
    return fault(reading, node, "aliases repeat too often here, or refer to themselves.");
  }
  const message = "YAML takes * for an alias, and none has this name. Put the value in 'single quotes'.";
  return node.resolve(reading.document) ?? fault(reading, node, message);
}

/** The kinds of value that a schema takes, without what wraps them. */
function formsOf(schema: Schema): Schema[] {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === "union") return def.options.flatMap(formsOf);
  if (def.type === "nullable") return [...formsOf(def.innerType), NULL];
  if (def.type === "pipe") return formsOf(def.in instanceof z.ZodTransform ? def.out : def.in);
  return "innerType" in def ? formsOf(def.innerType) : [schema];
}

const NULL = z.null();

function textOf(reading: Reading, node: Scalar): string {
  return fillVariables(String(node.value ?? ""), (name) =>
    fault(reading, node, `the environment variable ${name} is not set. Set it, or write the value here.`),
  );
}

function note(reading: Reading, path: YamlPath, offset: number, node: unknown): void {
  reading.places.set(path.join("\0"), { offset, typed: isScalar(node) ? asTyped(String(node.value)) : undefined });
}

function fault(reading: Reading, node: unknown, message: string): undefined {
  reading.faults.push({ offset: offsetOf(node), message });
}

function offsetOf(node: unknown): number {
  return (node as Node | null)?.range?.[0] ?? 0;
}
