import type { Home } from "../home/home.js";
import { statement } from "./control.js";

/** Something that an admin chose to do. */
export interface Decision {
  at: string;
  who: string;
  /** The command: `approve`, `skip`. */
  action: string;
  /** What it was done to: a file's name, a feed and date. */
  subject: string;
  fileId: number | null;
  reason: string | null;
}

export function recordDecision(home: Home, decision: Omit<Decision, "at">): void {
  statement(
    home,
    `INSERT INTO decisions (at, who, action, subject, fileId, reason)
     VALUES (:at, :who, :action, :subject, :fileId, :reason)`,
  ).run({ ...decision, at: new Date().toISOString() });
}

export function decisionsAbout(home: Home, fileId: number): Decision[] {
  const sql = "SELECT at, who, action, subject, fileId, reason FROM decisions WHERE fileId = ? ORDER BY id";
  return statement<Decision>(home, sql).all(fileId);
}

export function wasMended(home: Home, fileKey: string): boolean {
  const sql = "SELECT 1 FROM decisions JOIN files ON files.id = fileId WHERE key = ? AND action = 'mend'";
  return statement(home, sql).get(fileKey) !== undefined;
}

/** Newest first. */
export function decisionsBefore(home: Home, id: number, count: number): (Decision & { id: number })[] {
  const sql = "SELECT * FROM decisions WHERE id < ? ORDER BY id DESC LIMIT ?";
  return statement<Decision & { id: number }>(home, sql).all(id, count);
}

/** Whether a rebuild, a rewind or a replace has changed the entity's tables since this instant. */
export function isRepairedSince(home: Home, entity: string, at: string): boolean {
  // A rebuild's subject is its entity, and a rewind's starts with its feed.
  const sql = `SELECT 1 FROM decisions WHERE at > :at AND CASE action
    WHEN 'rebuild' THEN subject = :entity
    WHEN 'rewind' THEN substr(subject, 1, length(:entity) + 1) IN (:entity || ' ', :entity || '@')
    WHEN 'replace' THEN (SELECT entity FROM files WHERE id = fileId) = :entity END`;
  return statement(home, sql).get({ entity, at }) !== undefined;
}
