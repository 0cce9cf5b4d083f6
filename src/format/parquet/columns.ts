// What each of a file's columns holds, in the gateway's terms.
import type { LogicalType, SchemaElement, SchemaTree } from "hyparquet/src/types.js";

export type TimeUnit = "MILLIS" | "MICROS" | "NANOS";

export type Holding =
  | { type: "text"; as: "utf8" | "hex" | "uuid" }
  | { type: "integer"; isUnsigned: boolean }
  | { type: "decimal"; precision: number; scale: number }
  | { type: "float" | "date" | "boolean" }
  | { type: "time"; unit: TimeUnit }
  /** An instant counts in UTC. Any other timestamp is a time on some clock. */
  | { type: "timestamp"; unit: TimeUnit; isInstant: boolean }
  /** `what` follows "is". */
  | { type: "unreadable"; what: string };

export interface ParquetColumn {
  name: string;
  /** Its place among a row group's chunks. A nested column has several. */
  leaf: number;
  isOptional: boolean;
  physical: SchemaElement["type"];
  /** The bytes of each value, or 0 where that varies. */
  width: number;
  holds: Holding;
}

const WIDTHS = { BOOLEAN: 1, INT32: 4, FLOAT: 4, INT64: 8, DOUBLE: 8, INT96: 12, BYTE_ARRAY: 0 };
const MOST_DECIMAL_DIGITS = 100;
const unreadable = (what: string): Holding => ({ type: "unreadable", what });

/** Older writers give only a converted type, and newer ones may give a logical type that is not known here. */
function annotationOf({ logical_type, converted_type, precision, scale = 0 }: SchemaElement) {
  if (logical_type?.type) return logical_type;
  const [type, unit] = converted_type?.split("_") ?? [];
  if (type === "INT" || type === "UINT") return { type: "INTEGER", isSigned: type === "INT" } as LogicalType;
  return { type: type === "UTF8" ? "STRING" : type, unit, isAdjustedToUTC: true, precision, scale } as LogicalType;
}

function plainHolding(physical: SchemaElement["type"]): Holding {
  if (physical === "BOOLEAN") return { type: "boolean" };
  if (physical === "INT32" || physical === "INT64") return { type: "integer", isUnsigned: false };
  if (physical === "FLOAT" || physical === "DOUBLE") return { type: "float" };
  if (physical === "INT96") return { type: "timestamp", unit: "NANOS", isInstant: true };
  // Hive and Impala write their strings as bare bytes.
  return { type: "text", as: physical === "BYTE_ARRAY" ? "utf8" : "hex" };
}

function holdingOf(element: SchemaElement, width: number): Holding {
  const { type: physical } = element;
  const annotation = annotationOf(element);
  const isInteger = physical === "INT32" || physical === "INT64";
  const isBytes = physical === "BYTE_ARRAY" || physical === "FIXED_LEN_BYTE_ARRAY";
  const provided = (fits: boolean, holding: Holding) =>
    fits ? holding : unreadable(`of the type ${annotation.type} on ${physical}`);
  switch (annotation.type) {
    case undefined:
    case "NULL":
      return plainHolding(physical);
    case "STRING":
    case "ENUM":
    case "JSON":
      return provided(isBytes, { type: "text", as: "utf8" });
    case "UUID":
      return provided(width === 16, { type: "text", as: "uuid" });
    case "INTEGER":
      return provided(isInteger, { type: "integer", isUnsigned: !annotation.isSigned });
    case "DECIMAL": {
      const { precision, scale } = annotation;
      const isSound = scale >= 0 && scale <= precision && precision <= MOST_DECIMAL_DIGITS;
      return provided(isSound && (isInteger || isBytes), { type: "decimal", precision, scale });
    }
    case "FLOAT16":
      return provided(width === 2, { type: "float" });
    case "DATE":
      return provided(physical === "INT32", { type: "date" });
    case "TIME":
      return provided(isInteger, { type: "time", unit: annotation.unit });
    case "TIMESTAMP": {
      const { unit, isAdjustedToUTC: isInstant } = annotation;
      return provided(physical === "INT64", { type: "timestamp", unit, isInstant });
    }
    default:
      return unreadable(`of the type ${annotation.type}`);
  }
}

function nestedHolding(element: SchemaElement): Holding {
  const type: string | undefined = annotationOf(element).type;
  const isList = type === "LIST" || element.repetition_type === "REPEATED";
  return unreadable(`nested (${isList ? "a list" : `a ${type?.toLowerCase() ?? "struct"}`})`);
}

const leavesOf = ({ children }: SchemaTree): number => children.reduce((sum, child) => sum + leavesOf(child), 0) || 1;

export function columnsOf({ children }: SchemaTree): ParquetColumn[] {
  let leaves = 0;
  return children.map((column) => {
    const { element } = column;
    const { name, type: physical, type_length: length = 0, repetition_type: repetition } = element;
    if (typeof name !== "string") throw new Error("a column has no name");
    const leaf = leaves;
    leaves += leavesOf(column);
    const isNested = column.children.length > 0 || repetition === "REPEATED";
    if (!isNested && (!physical || (physical === "FIXED_LEN_BYTE_ARRAY" && length <= 0)))
      throw new Error("a column has no type");
    const width = physical === "FIXED_LEN_BYTE_ARRAY" ? length : physical ? WIDTHS[physical] : 0;
    const holds = isNested ? nestedHolding(element) : holdingOf(element, width);
    return { name, leaf, isOptional: repetition !== "REQUIRED", physical, width, holds };
  });
}
