import { expect, test } from "vitest";
import { makeHome, statuses } from "../support/home.js";

function infer(...samples: string[]) {
  const home = makeHome({});
  const paths = samples.map((text, at) => home.write(`pets-2009070${at + 1}.csv`, text));
  return { home, paths, ...home.exec(["spec", "infer", ...paths]) };
}

const [WITH, WITHOUT] = ["ID,FAX,NAME\n1,a5,Rex\n2,b6,Tom\n", "ID,NAME\n1,Rex\n2,Tom\n"];

test("a column that the later samples lack gets an until, and all of them load", () => {
  const { home, paths, stdout } = infer(WITH, WITH, WITHOUT, WITHOUT);
  expect(stdout).toMatch(/FAX: .*until: "?2009-07-02/);
  home.write("spec/pets.yaml", stdout);
  expect(Object.values(statuses(home.gateway("load", ...paths)))).toEqual(Array(4).fill("loaded"));
});

test("a column that comes back, and a file of another kind, are refused", () => {
  expect(infer(WITH, WITHOUT, WITH).stderr).toContain('has "FAX" again');
  expect(infer(WITH, "ID,PRICE\n1,2\n").stderr).toContain('has no column "FAX"');
});

test("a time that has one value in each sample is pointed out, and kept", () => {
  const day = (n: number) =>
    `ID,SENT,SEEN\n1,2009-07-0${n} 23:10:07,2009-06-01 10:00:00\n2,2009-07-0${n} 23:10:07,2009-06-02 10:00:00\n`;
  const { stdout } = infer(day(1), day(2));
  expect(stdout).toMatch(/SENT: timestamp .*write ignore\n {2}SEEN: timestamp\n/);
});
