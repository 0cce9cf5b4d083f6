// Who may open the page. No hash ever comes back out.
import { transaction } from "../control/control.js";
import { recordDecision } from "../control/decisions.js";
import { deleteUser, storedUser, storedUsers, storeUser, type Role, type StoredUser } from "../control/users.js";
import { hashPassword, isPassword } from "../creds/password.js";
import type { Home } from "../home/home.js";
import { UsageError } from "../values/errors.js";

export type { Role };

/** `setAt` changes with the password. */
export type User = Omit<StoredUser, "hash">;

const LONGEST_PASSWORD = 1000;

const withoutHash = ({ name, role, setAt }: StoredUser): User => ({ name, role, setAt });

export const listUsers = (home: Home): User[] => storedUsers(home).map(withoutHash);

/** Whether the one-time link is the only way in. */
export const hasNoUsers = (home: Home): boolean => !home.settings.web.oidc && storedUsers(home).length === 0;

export function findUser(home: Home, name: string): User | undefined {
  const user = storedUser(home, name.normalize());
  return user && withoutHash(user);
}

export function checkUserName(name: string): void {
  if (/^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.@+-]{0,99}$/u.test(name)) return;
  throw new UsageError("A user needs a name of up to 100 letters and digits, with _ - . + or @ between them.");
}

/** Without a role, a user keeps the one they have. A new one is a viewer, once the home has an admin. */
export async function saveUser(home: Home, name: string, password: string, role: Role | undefined, who: string) {
  checkUserName(name);
  if (password.length > LONGEST_PASSWORD)
    throw new UsageError(`A password has at most ${LONGEST_PASSWORD} characters.`);
  const hash = await hashPassword(password);
  return transaction(home, (): User => {
    role ??=
      findUser(home, name)?.role ?? (storedUsers(home).some((user) => user.role === "admin") ? "viewer" : "admin");
    const user = { name: name.normalize(), role, hash, setAt: new Date().toISOString() };
    storeUser(home, user);
    recordDecision(home, { who, action: "users add", subject: `${name} (${role})`, fileId: null, reason: null });
    return withoutHash(user);
  });
}

export function removeUser(home: Home, name: string, who: string): void {
  transaction(home, () => {
    const user = findUser(home, name);
    if (!user) throw new UsageError(`There is no user "${name}". "gateway users list" lists them.`);
    deleteUser(home, user.name);
    recordDecision(home, { who, action: "users remove", subject: user.name, fileId: null, reason: null });
  });
}

export async function userWithPassword(home: Home, name: string, password: string): Promise<User | null> {
  const user = storedUser(home, name.normalize());
  return (await isPassword(password, user?.hash)) && user ? withoutHash(user) : null;
}
