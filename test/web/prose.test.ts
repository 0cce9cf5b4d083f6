import fc from "fast-check";
import { expect, it } from "vitest";
import { text } from "../../src/web/markup.js";
import { prose } from "../../src/web/prose.js";

it.each([
  ["It is approved. Now run: gateway replace 7", 'It is approved. Now <a href="/files/7#mend">replace file 7</a>'],
  ['If so, run "gateway approve 7" and then', 'If so, <a href="/files/7#mend">approve file 7</a> and then'],
  ['Or: gateway skip A@B 2009-07-02 --reason "…"', 'Or: <a href="/feeds/A@B#repairs">skip 2009-07-02</a>'],
  ['See "gateway jobs log J".\nNext', 'See <a href="/runs?job=J">the runs of J</a>.<br>Next'],
  ["Then: gateway rebuild FX_RATE.", 'Then: <a href="/feeds/FX_RATE#repairs">rebuild FX_RATE</a>.'],
  ['Add `strip: "<"` to it', "Add <code>strip: &quot;&lt;&quot;</code> to it"],
  ['"a `b` gateway show 1" is no date', "&quot;a `b` gateway show 1&quot; is no date"],
  ["Give it with: gateway creds set core", "Give it with: gateway creds set core"],
])("shows %j", (message, markup) => expect(prose(message)).toBe(markup));

it("writes no markup but its own, and changes nothing in a message that has no command or code", () => {
  const pieces = ["<", ">", '"', "'", "&", " ", "a", "7"];
  const made = (...more: string[]) => fc.array(fc.constantFrom(...pieces, ...more)).map((parts) => parts.join(""));
  const own = /<a href="\/[\w/#@%?=.-]*">|<\/a>|<\/?code>/g;
  const commands = made("`", "gateway show ", "gateway rebuild ", "gateway jobs log ");
  fc.assert(
    fc.property(commands, (message) => !/[<>"]/.test(prose(message).replace(own, ""))),
    { seed: 1, numRuns: 500 },
  );
  fc.assert(
    fc.property(made(), (message) => prose(message) === text(message)),
    { seed: 1 },
  );
});
