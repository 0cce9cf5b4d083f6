// Plans a back-fill: every file that its feed has passed goes into its place, in one replay.
import { isOnCalendar } from "../calendar/calendar.js";
import { otherShares, type FileRecord } from "../control/files.js";
import { faultyPastFiles, passedFiles } from "../control/passed-files.js";
import { feedName, type Feed } from "../values/feed.js";
import { compareSlots, slotInWords } from "../values/slot.js";
import { plural, withOthers } from "../values/words.js";
import { lastLoad, type Load } from "../warehouse/loads.js";
import { checkFeed } from "./named.js";
import { specOf, type Plan, type RepairContext } from "./plan.js";
import { planPlacing, type Placed } from "./plan-replace.js";

const placeOf = (file: Placed) => `${feedName(file)} ${slotInWords(file)}`;
const named = (files: FileRecord[]) => withOthers(`${files[0]!.name} (file ${files[0]!.id})`, files.length);

/** An entity alone stands for all of its sources, and null for every feed. */
export async function planReplaceAll(context: RepairContext, feed: Feed | null): Promise<Plan> {
  const { home, specs } = context;
  if (feed?.source) checkFeed(specs, feed);
  else if (feed) specOf(specs, feed.entity);
  const { chosen, older, notPassed } = await chooseFiles(context, passedFiles(home, feed) as Placed[]);
  const early = new Set(chosen.filter((file) => isOnlyEarly(context, file)));
  const files = chosen.map((file): Placed =>
    early.has(file) ? { ...file, waived: [...new Set([...file.waived, "date-unexpected" as const])] } : file,
  );
  const places = new Set(chosen.map(placeOf));
  const faulty: Placed[] = [];
  for (const file of faultyPastFiles(home, feed) as Placed[]) (places.has(placeOf(file)) ? older : faulty).push(file);

  const notes = [
    early.size > 0 && `This approves the dates of ${plural(early.size, "file")} from before the spec's start.`,
    older.length > 0 &&
      `Where several files have come for one date, the last sound one is taken. This passes over ${named(older)}.`,
    faulty.length > 0 && `This leaves out ${named(faulty)}, with other problems. See: gateway show ${faulty[0]!.id}`,
    notPassed.length > 0 &&
      `This leaves out ${named(notPassed)}, whose feed has been rewound. Use: gateway retry --all`,
  ].filter((note) => note !== false);
  const subject = feed ? `--all --feed ${feedName(feed)}` : "--all";
  return { ...(await planPlacing(context, files)), subject, notes };
}

/** Of several files for one place, the last to have come. `passed` is newest first. */
async function chooseFiles({ home, db }: RepairContext, passed: Placed[]) {
  const lasts = new Map<string, Load | null>();
  async function isStillPassed(file: Placed): Promise<boolean> {
    if (!lasts.has(feedName(file))) lasts.set(feedName(file), await lastLoad(db, file));
    const last = lasts.get(feedName(file));
    return !!last && compareSlots(last, file) >= 0;
  }

  const taken = new Map<string, Placed>();
  const [older, notPassed]: [Placed[], Placed[]] = [[], []];
  for (const file of passed) {
    if (taken.get(placeOf(file))?.id === file.id) continue;
    const shares = [file, ...otherShares(home, file)] as Placed[];
    if (shares.some((share) => taken.has(placeOf(share)))) older.push(file);
    else if (!(await isStillPassed(file))) notPassed.push(file);
    else for (const share of shares) taken.set(placeOf(share), share);
  }
  return { chosen: [...taken.values()].sort((a, b) => compareSlots(a, b) || a.id - b.id), older, notPassed };
}

/** To fill in the past is to say that it is expected. A date that is off the calendar still needs its own approval. */
function isOnlyEarly({ specs }: RepairContext, { entity, date }: Placed): boolean {
  const { start, calendar } = specOf(specs, entity);
  return start !== undefined && date < start && isOnCalendar(calendar, date);
}
