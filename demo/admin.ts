import { callCore } from "@/lib/base/call-core";

/** Calls the API as the demo's simulated admin. */
export type Admin = <Answer>(method: string, path: string, body?: unknown) => Promise<Answer>;

export const adminOf =
  (url: string, token: string): Admin =>
  (method, path, body) =>
    callCore(url, { method, path, body, headers: { authorization: `Bearer ${token}` } });
