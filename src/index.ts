// `gateway stamp` and `gateway check`, for a sender's own program.
import type * as Library from "./library.js";
import { check as checkFiles } from "./operations/check.js";
import { openHome } from "./operations/home.js";
import { stamp as stampFile } from "./operations/stamp.js";
import { UsageError } from "./values/errors.js";

export const stamp: typeof Library.stamp = (input, output, { home, ...options }) =>
  stampFile(input, output, { ...options, homeDir: home });

export const check: typeof Library.check = async (path, { home, spec }) => {
  if (home === undefined && spec === undefined) throw new UsageError("check needs a spec or a home.");
  const notes: string[] = [];
  let checked: Library.Checked | undefined;
  const faults = await checkFiles([path], {
    home: home === undefined ? null : openHome(home),
    specFile: spec,
    onNote: (note) => notes.push(note),
    onFile({ status, entity, source, date, problems, moreProblems = 0 }, report) {
      checked = {
        status: status === "valid" ? status : "invalid",
        entity,
        source,
        date,
        problems,
        moreProblems,
        report,
        notes,
      };
    },
  });
  if (!checked) throw new UsageError(faults.map(({ message }) => message).join("\n"));
  return checked;
};
