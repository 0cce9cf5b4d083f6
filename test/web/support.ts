// A served home, and a visitor who uses its page as a browser without scripts would.
import { request as plainRequest, type IncomingHttpHeaders } from "node:http";
import { request as secureRequest } from "node:https";
import { buffer } from "node:stream/consumers";
import Sqlite from "better-sqlite3";
import { expect } from "vitest";
import { createApp } from "../../src/web/app.js";
import { trackForms } from "../../src/web/once.js";
import { until, type TestHome } from "../support/home.js";

export const SETTINGS = "web: { port: 0 }\nsettle: 0s\nstall: 0s\n";
export const PASSWORD = "correct horse é";

export function addUser(home: TestHome, name: string, ...options: string[]): void {
  expect(home.exec(["users", "add", name, ...options], { input: `${PASSWORD}\n` }).status).toBe(0);
}

export async function servePage(home: TestHome) {
  const running = home.start(["serve"]);
  const [, address] = await until(() => /The page is at (\S+)\/"/.exec(running.output.stderr));
  return { ...running, url: address! };
}

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

export type Visitor = ReturnType<typeof visitor>;

export function visitor(url: string, always: { headers?: Record<string, string>; ca?: string } = {}) {
  let cookie = "";

  async function send(method: string, path: string, body?: URLSearchParams | FormData, headers = {}): Promise<Answer> {
    const encoded = new Response(body);
    const bytes = Buffer.from(await encoded.arrayBuffer());
    const all = { cookie, ...Object.fromEntries(encoded.headers), ...always.headers, ...headers };
    return new Promise((resolve, reject) => {
      const open = url.startsWith("https") ? secureRequest : plainRequest;
      const sent = open(url + path, { method, headers: all, ca: always.ca, agent: false }, async (response) => {
        cookie = response.headers["set-cookie"]?.[0]!.split(";")[0] ?? cookie;
        resolve({ status: response.statusCode!, headers: response.headers, text: String(await buffer(response)) });
      });
      sent.on("error", reject).end(bytes);
    });
  }

  const get = (path: string, headers = {}) => send("GET", path, undefined, headers);
  const token = async () => /name="_csrf" value="(\w+)"/.exec((await get("/access")).text)?.[1] ?? "";
  const post = async (path: string, fields: Record<string, string> | string[][] = {}, headers = {}) =>
    send("POST", path, new URLSearchParams([["_csrf", await token()], ...new URLSearchParams(fields)]), headers);

  return {
    ...{ send, get, post, token },
    cookie: () => cookie,
    signIn: (username: string, password = PASSWORD, next = "/") =>
      send("POST", "/sign-in", new URLSearchParams({ username, password, next })),
    async upload(files: Record<string, string>, csrf?: string, path = "/uploads") {
      const form = new FormData();
      form.set("_csrf", csrf ?? (await token()));
      for (const [name, content] of Object.entries(files)) form.append("file", new Blob([content]), name);
      if (path !== "/uploads") form.set("reason", "A test");
      return send("POST", path, form);
    },
    /** The page of the task that a form started, once it has ended. */
    async outcome(started: Promise<Answer>) {
      const { status, headers, text } = await started;
      expect(status, text).toBe(303);
      const page = await until(async () => {
        const { text } = await get(headers.location!);
        return !text.includes("This is under way") && text;
      }, 60_000);
      return { path: headers.location!, text: String(page) };
    },
  };
}

export async function signedIn(url: string, name: string): Promise<Visitor> {
  const user = visitor(url);
  expect((await user.signIn(name)).status).toBe(303);
  return user;
}

/** Every page that links lead to from `paths`. */
export async function crawl(user: Visitor, paths: string[]): Promise<Map<string, Answer>> {
  const seen = new Map<string, Answer>();
  const queue = new Set(paths);
  for (const path of queue) {
    const answer = await user.get(path);
    seen.set(path, answer);
    if (!answer.headers["content-type"]?.includes("html")) continue;
    for (const [, link] of answer.text.matchAll(/href="(\/[^"#]*)/g)) {
      // One step along the grid's dates, which go on for years.
      if (!(path.includes("?to=") && link!.includes("?to="))) queue.add(link!.replaceAll("&amp;", "&"));
    }
  }
  return seen;
}

export function routes(): { method: string; path: string }[] {
  const app = createApp({ serving: { current: () => ({ home: { dir: "" } }) }, forms: trackForms() } as any);
  return app.router.stack.flatMap(({ route, handle }: any) => {
    if (handle.stack) throw new Error("A mounted router hides its paths. Teach this test to find them.");
    return Object.keys(route?.methods ?? {}).map((method) => ({ method: method.toUpperCase(), path: route.path }));
  });
}

/** A page's text, on one line. */
export function wordsOf(html: string): string {
  return html
    .replace(/<\/?(wbr|a|span|b)\b[^>]*>/g, "")
    .replace(/<[^>]*>/g, " ")
    .replace(/\s+/g, " ")
    .trim();
}

export const headingOf = (html: string): string => wordsOf(/<h1.*?<\/h1>/s.exec(html)![0]);

/** What admins have done, oldest first, but for adding users. */
export function decisionsOf(home: TestHome): string[] {
  const db = new Sqlite(home.path("data/control.db"), { readonly: true });
  const actions = db.prepare("SELECT action FROM decisions WHERE action <> 'users add' ORDER BY id").pluck().all();
  db.close();
  return actions as string[];
}
