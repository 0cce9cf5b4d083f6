import type { Request, RequestHandler } from "express";
import helmet from "helmet";
import { isLoopback } from "../system/hosts.js";
import { isOwnHost } from "./listener.js";
import { Refused, type Page } from "./page.js";

const [none, self] = [["'none'"], ["'self'"]];

export const isReading = ({ method }: Request): boolean => method === "GET" || method === "HEAD";

export const securityHeaders: RequestHandler[] = [
  helmet({
    contentSecurityPolicy: {
      useDefaults: false,
      directives: {
        defaultSrc: none,
        baseUri: none,
        frameAncestors: none,
        scriptSrc: self,
        styleSrc: self,
        imgSrc: self,
        connectSrc: self,
        formAction: self,
      },
    },
    // Under `no-referrer`, a browser hides the origin of the page's own forms too.
    referrerPolicy: { policy: "same-origin" },
    strictTransportSecurity: { includeSubDomains: false },
    xFrameOptions: { action: "deny" },
  }),
  (_request, response, next) => {
    response.set("Cache-Control", "no-store");
    next();
  },
];

function guard(allows: (request: Request) => boolean, status: number, message: string): RequestHandler {
  return (request, _response, next) => next(allows(request) ? undefined : new Refused(status, message));
}

export function ownHostOnly(page: Page): RequestHandler {
  return guard(
    ({ hostname, headers }) => {
      // A script on another site can send a forwarded name as well, so the one that it dialled must pass too.
      const names = [hostname, headers.host?.replace(/:\d+$/, "")];
      return names.every((name) => isOwnHost(page.listener!, page.serving.current().home.settings.web.hosts, name));
    },
    403,
    "The page is not known by this host name. If it should be, add the name to web.hosts in gateway.yaml.",
  );
}

export const privateOnly = guard(
  ({ secure, ip, socket }) => secure || (isLoopback(ip) && isLoopback(socket.remoteAddress)),
  403,
  "The page does not answer plain HTTP from another machine. Use HTTPS. A proxy must send X-Forwarded-Proto: https.",
);

/** This guards the sign-in form too, which has no session yet to keep a token in. */
export const ownOriginOnly = guard(
  (request) => {
    if (isReading(request)) return true;
    const [site, origin] = [request.get("Sec-Fetch-Site"), request.get("Origin")];
    if (site !== undefined && site !== "same-origin" && site !== "none") return false;
    // A proxy may pass the host's name on without its port, and the browser's own word settles that.
    if (origin === undefined || site === "same-origin") return true;
    return URL.canParse(origin) && new URL(origin).host === request.host.toLowerCase();
  },
  403,
  "This form was sent from another site, so nothing was done.",
);

const FOR_ADMINS = "This is for admins. A viewer sees no record values and changes nothing.";

export const adminOnly = guard(({ user }) => user.role === "admin", 403, FOR_ADMINS);

export const adminOnlyToChange = guard(
  (request) => isReading(request) || request.user.role === "admin",
  403,
  FOR_ADMINS,
);
