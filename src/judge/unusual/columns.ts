// All that is unusual about a file's columns.
import { mayLack } from "../../format/text/columns.js";
import type { IsoDate } from "../../values/column-type.js";
import type { Profile } from "../../values/profile.js";
import { changedColumn } from "./changed-columns.js";
import { LOADS_TO_WARN, type Finding } from "./finding.js";
import { FEWEST_ROWS, type Measured, type Row } from "./sample.js";
import { unlikeColumns } from "./unlike-columns.js";

export interface Past {
  profiles: Profile[];
  /** The date of the feed's last load. */
  date: IsoDate;
  /** As `changedColumn` takes them. */
  stored: Row[] | null;
}

/** Whether any past could make a finding of this file. */
export function mayBeUnusual({ changes, traits }: Profile): boolean {
  return traits !== undefined || Object.values(changes).some(({ changed }) => changed! >= FEWEST_ROWS);
}

/** At most one for each column, and damage first. */
export function unusualColumns(file: Measured, { profiles, date, stored }: Past): Finding[] {
  if (profiles.length < LOADS_TO_WARN) return [];
  const unlike = unlikeColumns(file, profiles);
  const findings = file.spec.columns.flatMap((column, at) => {
    // The spec itself says that the column comes or goes.
    if (mayLack(column, file.date) || mayLack(column, date)) return [];
    const found = [changedColumn(file, at, profiles, stored), unlike[at]];
    return found.find((each) => each?.isDamage) ?? found.find(Boolean) ?? [];
  });
  return findings.sort((a, b) => Number(b.isDamage) - Number(a.isDamage));
}
