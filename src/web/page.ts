// What every route works with.
import type { Request } from "express";
import type { ChangesReader } from "../operations/page/file-changes.js";
import type { Reader } from "../operations/page/reader.js";
import { namedDate, type ViewerContext } from "../operations/page/viewer.js";
import type { Tasks } from "../operations/page/tasks.js";
import type { Decider } from "../operations/repairs/decisions.js";
import type { Serving } from "../operations/serve/service.js";
import type { Role } from "../operations/users.js";
import type { Listener } from "./listener.js";
import type { Forms } from "./once.js";

export interface Page {
  serving: Serving;
  tasks: Tasks;
  reader: Reader;
  changes: ChangesReader;
  forms: Forms;
  /** Set before the first request. */
  listener: Listener | null;
  /** Of the one-time sign-in link, until it is used. */
  linkToken: string | null;
}

declare module "express-serve-static-core" {
  interface Request {
    /** Set, like `viewer`, for every route past the sign-in. */
    user: { name: string; role: Role };
    viewer: ViewerContext;
  }
}

/** Ends a request with a page that says why. */
export class Refused extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function found<T>(thing: T | null | undefined, what: string): T {
  if (thing === null || thing === undefined) throw new Refused(404, `There is no such ${what}.`);
  return thing;
}

/** A field of a form or a query. Undefined where it is blank, or given twice. */
export function textOf(field: unknown): string | undefined {
  return (typeof field === "string" && field.trim()) || undefined;
}

export function numberOf(field: unknown): number | undefined {
  return /^\d{1,15}$/.test(textOf(field) ?? "") ? Number(field) : undefined;
}

export const numbersOf = (field: unknown): number[] => [field].flat().flatMap((each) => numberOf(each) ?? []);

/** A field that must be filled in. */
export function needed(field: unknown, message: string): string {
  const given = textOf(field);
  if (given === undefined) throw new Refused(400, `${message} Nothing was done.`);
  return given;
}

export function dateOf(field: unknown): string | undefined {
  const given = textOf(field);
  return given && namedDate(given);
}

export const idOf = (request: Request): number => numberOf(request.params.id) ?? 0;

export function deciderOf({ user, body }: Request): Decider {
  return { who: user.name, reason: textOf(body?.reason) ?? null };
}

/** The path and query of an address on this page, or undefined for any other. */
export function ownPath(field: unknown): string | undefined {
  const given = textOf(field) ?? "";
  return /^\/([\w@%-][\w.@%/-]*)?(\?[!-~]*)?$/.test(given) ? given : undefined;
}
