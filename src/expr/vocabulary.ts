// Every operator and function of the language.
import { dayOf, monthOf, yearOf } from "../values/dates.js";
import { abs, add, divide, multiply, negate, remainder, round, subtract } from "./arithmetic.js";
import { coalesce, nullif, searchedCase, simpleCase } from "./choices.js";
import { between, decidedBy, equal, inList, isNull, not, ordered } from "./conditions.js";
import { moment, numeric } from "./convert.js";
import { like } from "./like.js";
import { term, unary, type Builder, type Evaluate } from "./term.js";
import { concatenate, length, lower, replace, substr, trim, upper } from "./text-functions.js";

/** By the names that syntax.ts gives them. */
export const OPERATORS: Record<string, Builder> = {
  or: decidedBy(true),
  and: decidedBy(false),
  not,
  "is null": isNull,
  "=": equal,
  "<>": (operands, offset) => not([equal(operands, offset)], offset),
  "<": ordered((order) => order < 0),
  "<=": ordered((order) => order <= 0),
  ">": ordered((order) => order > 0),
  ">=": ordered((order) => order >= 0),
  between,
  in: inList,
  like,
  "||": concatenate,
  "+": add,
  "-": subtract,
  "*": multiply,
  "/": divide,
  "%": remainder,
  "sign +": ([operand]) => numeric(operand!),
  "sign -": negate,
  case: searchedCase,
  "case of": simpleCase,
};

function datePart(kind: "number" | "date" | "time", read: (moment: string) => bigint | string): Builder {
  return ([operand], offset) => term(kind, offset, unary(moment(operand!).evaluate as Evaluate<string>, read));
}

interface SqlFunction {
  usage: string;
  operands: [least: number, most: number];
  build: Builder;
}

export const FUNCTIONS = new Map<string, SqlFunction>([
  ["abs", { usage: "number", operands: [1, 1], build: abs }],
  ["coalesce", { usage: "value, value, …", operands: [1, Infinity], build: coalesce }],
  ["nullif", { usage: "value, unwanted", operands: [2, 2], build: nullif }],
  ["round", { usage: "number[, decimals]", operands: [1, 2], build: round }],
  ["length", { usage: "text", operands: [1, 1], build: length }],
  ["lower", { usage: "text", operands: [1, 1], build: lower }],
  ["upper", { usage: "text", operands: [1, 1], build: upper }],
  ["trim", { usage: "text", operands: [1, 1], build: trim }],
  ["substr", { usage: "text, start[, length]", operands: [2, 3], build: substr }],
  ["replace", { usage: "text, old, new", operands: [3, 3], build: replace }],
  ["year", { usage: "date", operands: [1, 1], build: datePart("number", (date) => BigInt(yearOf(date))) }],
  ["month", { usage: "date", operands: [1, 1], build: datePart("number", (date) => BigInt(monthOf(date))) }],
  ["day", { usage: "date", operands: [1, 1], build: datePart("number", (date) => BigInt(dayOf(date))) }],
  ["time", { usage: "timestamp", operands: [1, 1], build: datePart("time", (at) => at.slice(11) || "00:00:00") }],
  ["date", { usage: "timestamp", operands: [1, 1], build: datePart("date", (timestamp) => timestamp.slice(0, 10)) }],
]);
