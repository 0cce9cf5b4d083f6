// Results go to standard output, and everything else to standard error.
import { styleText } from "node:util";
import { visible } from "../values/visible.js";

export type Colour = "red" | "green" | "yellow" | "dim" | "bold";

/** Colours only on a terminal. */
export function paint(colour: Colour | undefined, text: string): string {
  return colour && process.stdout.isTTY && process.stdout.hasColors() ? styleText(colour, text) : text;
}

/** Pass a sender's text through `visible` first. */
export function print(text = ""): void {
  if (process.stdout.writable) process.stdout.write(`${text}\n`);
}

export function printJson(object: unknown): void {
  print(JSON.stringify(object));
}

export function warn(message: string): void {
  process.stderr.write(`gateway: ${message.split(/\r?\n/).map(visible).join("\n")}\n`);
}

/** Waits for a slow reader, so that long output never piles up in memory. False once the reader has left. */
export function drained(): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write("", (error) => resolve(!error)));
}

/** A stored value, in quotes so that the text "NULL" can be told from none. */
export const quotedOrNull = (value: string | null): string => (value === null ? "NULL" : `"${value}"`);
