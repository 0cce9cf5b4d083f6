// The rules for files of mostly new or changed rows: a column's values are unlike those of every comparable file.
import type { ColumnSpec } from "../../spec/entity-spec.js";
import { isNumeric } from "../../values/column-type.js";
import type { Damage, Profile, Traits } from "../../values/profile.js";
import { number } from "../../values/words.js";
import { exchangedDate, isEmpty, looksGarbled } from "./damage.js";
import {
  CAUSES,
  LOADS_TO_STOP,
  LOADS_TO_WARN,
  MANY_ROWS,
  MASS_CHANGE,
  MOST_EXAMPLES,
  percent,
  QUESTIONS,
  shown,
  timesInWords,
  type Finding,
} from "./finding.js";
import { FEWEST_ROWS, rowsIn, type Measured } from "./sample.js";
import { isMonthStart } from "./seasons.js";
import { median, shareOf } from "./statistics.js";
import { isRecent } from "./traits.js";

type Trait = keyof Traits;
type Usual = Partial<Record<Trait, { least: number; middle: number; most: number }>>;

interface Subject {
  file: Measured;
  column: ColumnSpec;
  /** Its sampled values, without the empty ones. */
  values: string[];
  now: Traits;
  usual: Usual;
}

/** What a rule has seen. */
interface Sign {
  damage: Damage | null;
  /** Follows the column's name. */
  what: string;
  /** The share of the file's rows that could show it. */
  exposed: number;
  examples: string[];
  mayBeHonest?: boolean;
}

/** The traits that tell one column from another, and how far each may stray from its range by chance. */
const MARGINS: Partial<Record<Trait, number>> = { varied: 0.2, magnitude: 0.15, recent: 0.2, length: 0.5, digits: 0.1 };
/** A sample must be expected to hold this many of something, before their absence means anything. */
const FEWEST_EXPECTED = 6;

/** The findings by the place of their column. */
export function unlikeColumns(file: Measured, past: Profile[]): (Finding | null)[] {
  const { spec, counts, profile } = file;
  const earlier = past.flatMap(({ traits }) => (traits ? [traits] : []));
  const rows = counts.inserted + counts.updated;
  if (!profile.traits || 2 * rows <= rowsIn(counts) || earlier.length < LOADS_TO_WARN) return [];

  const subjects = spec.columns.map((column, at): Subject => {
    const values = file.rows.flatMap(({ now }) => (isEmpty(column, now[at]!) ? [] : now[at]!));
    const usual = usualOf(earlier.map((traits) => traits[column.sqlName]));
    return { file, column, values, now: profile.traits![column.sqlName]!, usual };
  });
  const strays = subjects.filter(({ now, usual }) => !fits(now, usual));
  return subjects.map((subject, at) => {
    const sign =
      swapped(subject, strays) ??
      RULES.reduce<Sign | null>((found, rule) => found ?? rule(subject), null) ??
      reordered(subject, subjects[at + 1], strays);
    if (!sign || rows * sign.exposed < (sign.damage ? FEWEST_ROWS : MANY_ROWS)) return null;
    const { damage, what, exposed, examples, mayBeHonest } = sign;
    const { name } = subject.column;
    return {
      column: name,
      cause: damage ? CAUSES[damage] : MASS_CHANGE,
      sentence: `In ${number(rows)} new and changed rows, ${name} ${what}${damage ? `: ${QUESTIONS[damage]}` : "."}`,
      examples: [...new Set(examples)].slice(0, MOST_EXAMPLES).map(shown),
      isDamage: !!damage && !mayBeHonest && rows * exposed >= MANY_ROWS && 2 * earlier.length >= LOADS_TO_STOP,
    };
  });
}

/** This runs for every column of every small file in a backlog, so it reads the traits in one pass. */
function usualOf(earlier: (Traits | undefined)[]): Usual {
  const seen: Partial<Record<Trait, number[]>> = {};
  for (const traits of earlier)
    for (const name in traits) {
      const value = traits[name as Trait];
      if (typeof value === "number") (seen[name as Trait] ??= []).push(value);
    }
  const usual: Usual = {};
  for (const [name, values] of Object.entries(seen))
    if (values.length >= LOADS_TO_WARN)
      usual[name as Trait] = { least: Math.min(...values), middle: median(values), most: Math.max(...values) };
  return usual;
}

/** How far a trait lies above its usual range or, if negative, below it. */
function excessOf(now: Traits, usual: Usual, name: Trait): number {
  const [value, range] = [now[name], usual[name]];
  if (value === undefined || !range) return 0;
  return Math.max(value - range.most, 0) + Math.min(value - range.least, 0);
}

const fits = (now: Traits, usual: Usual) =>
  Object.entries(MARGINS).every(([name, margin]) => Math.abs(excessOf(now, usual, name as Trait)) <= margin);

/** `strays` are the columns that do not fit their own past. */
function swapped(subject: Subject, strays: Subject[]): Sign | null {
  const takesAfter = ({ now }: Subject, { usual }: Subject) =>
    fits(now, usual) && Object.keys(now).every((name) => name in usual || !(name in MARGINS));
  const other =
    strays.includes(subject) && strays.find((each) => takesAfter(subject, each) && takesAfter(each, subject));
  if (!other) return null;
  const what = `is like the ${other.column.name} of earlier files, and the other way round`;
  return { damage: "swapped", what, exposed: subject.now.filled, examples: subject.values };
}

/** Columns as alike as LOW and HIGH show a swap only in their order. If either has strayed, that is the cause. */
function reordered(subject: Subject, next: Subject | undefined, strays: Subject[]): Sign | null {
  const { now, usual, values } = subject;
  const wasOrdered = usual.greater && (usual.greater.least === 1 || usual.greater.most === 0);
  if (
    !wasOrdered ||
    Math.abs(excessOf(now, usual, "greater")) < 1 ||
    strays.includes(subject) ||
    strays.includes(next!)
  )
    return null;
  const what = `is always ${now.greater ? "above" : "below"} ${next!.column.name}, where it never was`;
  // Two rates may cross in every row at once.
  return { damage: "swapped", what, exposed: now.filled, examples: values, mayBeHonest: true };
}

function emptied({ file, now, usual: { filled } }: Subject): Sign | null {
  if (!filled || now.filled >= filled.least / 2 || filled.least * file.rows.length < FEWEST_EXPECTED) return null;
  // A column that only some kinds of row fill comes and goes with them.
  const mayBeHonest = filled.least < 0.95 && now.filled > filled.least / 50;
  if (mayBeHonest && filled.least - now.filled < 0.25) return null;
  const what = `has a value in ${percent(now.filled)}, where it usually has one in ${percent(filled.middle)}`;
  return { damage: "emptied", what, exposed: filled.middle, examples: [], mayBeHonest };
}

function exchanged({ file: { date }, values, now, usual: { recent } }: Subject): Sign | null {
  if (!recent || now.recent === undefined || recent.least < 0.5) return null;
  const moved = values.filter((value) => !isRecent(value, date) && isRecent(exchangedDate(value) ?? value, date));
  if (2 * moved.length <= values.length) return null;
  const what = "is not near the file's date as usual, but would be with day and month exchanged";
  return { damage: "exchanged", what, exposed: now.filled, examples: moved };
}

function scaled({ file, column, values, now, usual }: Subject): Sign | null {
  if (!isNumeric(column.type) || Math.abs(excessOf(now, usual, "magnitude")) < 0.65) return null;
  const growth = now.magnitude! - usual.magnitude!.middle;
  const power = Math.round(growth);
  const sign = { exposed: now.filled, examples: values };
  if (Math.abs(growth - power) > 0.35)
    return { ...sign, damage: null, what: `is far ${growth > 0 ? "larger" : "smaller"} than usual` };
  // A pay day may bring ten times the usual amounts, and a running total starts again with its month, quarter or year.
  const mayBeHonest = Math.abs(power) === 1 || (power < 0 && isMonthStart(file.date));
  return { ...sign, damage: "scaled", what: `is about ${timesInWords(power)} its usual size`, mayBeHonest };
}

function unpadded({ values, now, usual: { padded, length } }: Subject): Sign | null {
  if (!padded || !length || now.padded !== 0 || padded.least === 0) return null;
  // Serial numbers outgrow their zeros too, but do not get shorter.
  if (padded.middle * values.length < FEWEST_EXPECTED || now.length! > length.middle - padded.middle / 2) return null;
  const what = `has no leading zero, where ${percent(padded.middle)} of its values usually have one`;
  const examples = values.filter((value) => value.length < length.middle);
  return { damage: "unpadded", what, exposed: now.filled * padded.middle, examples };
}

function garbled({ values, now, usual }: Subject): Sign | null {
  if (!now.garbled || !usual.garbled || now.garbled <= 3 * usual.garbled.most) return null;
  const examples = values.filter(looksGarbled);
  const exposed = Math.max(now.garbled, now.accented!, usual.accented!.middle);
  if (2 * examples.length < FEWEST_EXPECTED || 2 * now.garbled <= exposed) return null;
  const what = `has garbled letters in ${percent(now.garbled)} of its values`;
  return { damage: "garbled", what, exposed: now.filled * exposed, examples };
}

function flattened({ values, now, usual: { varied } }: Subject): Sign | null {
  if (!varied || varied.least < 0.5 || shareOf(values, (value) => value === values[0]) !== 1) return null;
  return {
    damage: null,
    what: "has one value throughout, where it usually varies",
    exposed: now.filled,
    examples: values,
  };
}

const RULES = [emptied, exchanged, scaled, unpadded, garbled, flattened];
