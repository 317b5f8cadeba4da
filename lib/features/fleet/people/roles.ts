/** Each role can do all that the ones before it can. */
export const ROLES = ["viewer", "operator", "oncall", "admin"] as const;
export type Role = (typeof ROLES)[number];

export const ROLE_DUTIES: Record<Role, string> = {
  viewer: "Reads runs, findings and the ledger.",
  operator: "Also reviews and halts.",
  oncall: "Also resumes and runs drills.",
  admin: "Also manages policy, keys and people.",
};

export const atLeast = (role: Role, needed: Role): boolean => ROLES.indexOf(role) >= ROLES.indexOf(needed);

/** A role that this version does not know grants the least. */
export const asRole = (text: string): Role => ROLES.find((role) => role === text) ?? "viewer";
