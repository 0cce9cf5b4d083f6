import { expect, test } from "vitest";
import { CUSTOMER_SPEC, makeHome } from "../support/home.js";
import { startMailServer } from "../support/mail-server.js";

const spec = (entity: string, owners: string) =>
  `${CUSTOMER_SPEC.replace("CUSTOMER", entity)}notify: { email: [${owners}] }\n`;

async function setUp(owners = "ann@example.com, OPS@example.com") {
  const mail = await startMailServer();
  const home = makeHome({
    "spec/customer.yaml": spec("CUSTOMER", owners),
    "spec/staff.yaml": spec("STAFF", "hr@example.com"),
    "gateway.yaml": `settle: 0s\nalerts:\n${mail.yaml}`,
  });
  for (const entity of ["CUSTOMER", "STAFF"]) home.drop(`${entity}.txt`, entity, "20261201", ["ID|NAME", "x|Ada"]);
  /** For each message: whom it is for, and which entities it names. */
  const sent = () =>
    mail.messages
      .map((text) =>
        [/^To: (\S+)/m.exec(text)![1], ...["CUSTOMER", "STAFF"].filter((name) => text.includes(name))].join(" "),
      )
      .sort();
  return { home, mail, sent };
}

test("an entity's own recipients get its alerts and no others, once, though the server was down", async () => {
  const { home, mail, sent } = await setUp();
  mail.isDown = true;
  await home.call("run");
  expect((await home.call("doctor")).json).toContainEqual(
    expect.objectContaining({ message: expect.stringMatching(/^2 alerts not yet sent/) }),
  );
  mail.isDown = false;
  await home.call("run");
  await home.call("run");
  expect(sent()).toEqual(["ann@example.com CUSTOMER", "hr@example.com STAFF", "ops@example.com CUSTOMER STAFF"]);
});

test("an address that the server does not know is told of, and holds nothing up", async () => {
  const { home, mail, sent } = await setUp("gone@example.com");
  await home.call("run");
  expect((await home.call("run")).stderr).toBe("");
  expect(sent()).toEqual(["hr@example.com STAFF", "ops@example.com", "ops@example.com CUSTOMER STAFF"]);
  expect(mail.messages.at(-1)).toContain("turned down gone@example.com");
});

test("a wrong address is refused in the spec, and doctor says when no mail can be sent", () => {
  const home = makeHome({ "spec/a.yaml": spec("A", "ann@example.com"), "spec/b.yaml": spec("B", "ann") });
  const messages = home.gateway("doctor").json.map(({ message }) => message);
  expect(messages).toContainEqual(expect.stringMatching(/spec\/b.yaml line \d+: .*an address such as/));
  expect(messages).toContainEqual(expect.stringMatching(/spec\/a.yaml has "notify", and no mail is sent/));
});
