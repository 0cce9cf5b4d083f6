// Every value that a test erases holds the word SECRET, and no other value does.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { unzipSync } from "fflate";
import { expect } from "vitest";
import type { TestHome } from "../support/home.js";

export const WHY = ["--reason", "a request", "--yes"];

function unpacked(bytes: Buffer): Buffer[] {
  if (bytes[0] === 0x1f && bytes[1] === 0x8b) return unpacked(gunzipSync(bytes));
  if (bytes.toString("latin1", 0, 2) !== "PK") return [bytes];
  return Object.values(unzipSync(bytes)).flatMap((member) => unpacked(Buffer.from(member)));
}

/** The files of a home, its databases and their logs too, in whose unpacked bytes this stands. */
export const holding = (home: Pick<TestHome, "list" | "path">, text = "SECRET"): string[] =>
  home.list(".").filter((name) => unpacked(readFileSync(home.path(name))).some((bytes) => bytes.includes(text)));

/** Runs a command that must succeed. */
export function succeed(home: Pick<TestHome, "gateway">, ...words: string[]) {
  const result = home.gateway(...words);
  expect(result.status, `${words.join(" ")}\n${result.stdout}${result.stderr}`).toBe(0);
  return result;
}

export const CUSTOMER = `entity: CUSTOMER
mode: snapshot
key: [ID]
id: CUSTOMER_ID
due: never
maxRejects: 50%
columns:
  ID: integer
  NAME: { type: text, personal: true, required: true }
  EMAIL: { type: text, personal: true, pattern: ".*@.*", default: none@example.com }
  WAGE: { type: decimal, precision: 24, scale: 2, personal: true }
  POINTS: integer
derive:
  GREETING: { type: text, from: "coalesce(NAME, 'friend')" }
checks:
  named: { assert: "NAME is not null and NAME not like '%!'" }
`;

export const SALE = `entity: SALE
mode: snapshot
key: [ID]
due: never
maxRejects: 50%
columns: { ID: integer, CUSTOMER: integer }
lookups:
  buyer: { entity: CUSTOMER, on: { ID: CUSTOMER } }
derive:
  BUYER: { type: text, from: "coalesce(buyer.GREETING, 'nobody')" }
  POINTS: { type: integer, from: buyer.POINTS }
checks:
  known: { assert: "buyer.NAME is not null and (ID <> 13 or BUYER = 'x')" }
`;

export const PARCEL = `entity: PARCEL
mode: append
due: never
columns: { SALE: integer }
lookups:
  sold: { entity: SALE, on: { ID: SALE } }
derive:
  LABEL: { type: text, from: "coalesce(sold.BUYER, 'no label')" }
`;

export const NAMES = "ID|NAME|EMAIL|WAGE|POINTS";
export const OTHERS = ["1|Ada|ada@example.com|1.50|1", "2|Bo|bo@example.com|2|2", "3|Cy||3|3"];
