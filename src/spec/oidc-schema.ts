import * as z from "zod";
import { isPrivate } from "../system/hosts.js";
import { filledText, textThat } from "./yaml/setting-types.js";

function isIssuer(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const url = new URL(text);
  return isPrivate(url) && !url.username && !url.password && !url.search && !url.hash;
}

// Not split at commas, which a directory's group names have.
const groups = z.array(filledText).default([]);

export const oidcSchema = z
  .strictObject({
    issuer: textThat(isIssuer, "an address that starts with https://, with no login and no query").describe(
      "The provider's issuer, as its discovery document spells it.",
    ),
    clientId: filledText.describe("The client id under which the provider knows the gateway."),
    creds: filledText
      .optional()
      .describe("The credential that holds the client's secret. Without it, the gateway is a public client."),
    admins: groups.describe("The groups whose members are admins."),
    viewers: groups.describe("The groups whose members are viewers."),
    groupsClaim: filledText.default("groups").describe("The claim that lists a user's groups."),
    scopes: z
      .array(filledText)
      .optional()
      .describe(
        "The scopes to ask for besides `openid`. Without it, those of `profile`, `email` and `groups` that the " +
          "provider offers.",
      ),
  })
  .refine(({ admins, viewers }) => admins.length + viewers.length > 0, {
    params: { expected: "given a group under admins or viewers, or nobody could sign in" },
  });
