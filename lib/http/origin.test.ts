import { request } from "node:http";
import { expect, test } from "vitest";
import { MAX_ATTEMPTS } from "@/lib/features/fleet/people/attempts";
import { openStore } from "@/lib/ledger/store";
import { runCli } from "@/lib/testing/processes";
import { testServer } from "@/lib/testing/server";

const person = { email: "kim@example.com", password: "a long enough password" };
const withAdmin = { CHECKSIX_ADMIN_EMAIL: person.email, CHECKSIX_ADMIN_PASSWORD: person.password };

/** `fetch` does not let a caller set Host. */
const send = (url, method, path, headers, body) =>
  new Promise((resolve, reject) => {
    request(url + path, { method, headers }, (response) => resolve(response.resume()))
      .on("error", reject)
      .end(JSON.stringify(body));
  });
const signIn = (url, headers, body = person) => send(url, "POST", "/auth/sign-in", headers, body);

test("behind TLS the cookie is secure, and it works only under a name that the server knows", async () => {
  const { url, admin } = await testServer({ env: { ...withAdmin, CHECKSIX_PUBLIC_URL: "https://checksix.example" } });
  const [cookie] = (await signIn(url, { host: "checksix.example", origin: "https://checksix.example" })).headers[
    "set-cookie"
  ];
  expect(cookie).toMatch(/^__Secure-.*; Secure/);
  const me = async (headers) =>
    (await send(url, "GET", "/v1/me", { cookie: cookie.split(";")[0], ...headers })).statusCode;
  expect(await me({ host: "checksix.example" })).toBe(200);
  expect(await me({ host: "rebound.example", "x-forwarded-host": "checksix.example" })).toBe(403);
  expect(await me({ host: "rebound.example", authorization: `Bearer ${admin.secret}` })).toBe(200);
  expect((await signIn(url, { host: "rebound.example" })).statusCode).toBe(403);
  expect((await send(url, "GET", "/sign-in", { host: "rebound.example" })).statusCode).toBe(403);
});

test.each([
  ["ignored", "0", 429],
  ["believed when a proxy is configured", "1", 200],
])("a forwarded address is %s", async (_name, proxies, status) => {
  const { url } = await testServer({ env: { ...withAdmin, CHECKSIX_TRUSTED_PROXIES: proxies } });
  const guess = (count) =>
    signIn(url, { "x-forwarded-for": `made-up-${count}, 192.0.2.1` }, { ...person, password: "wrong" });
  await Promise.all(Array.from({ length: MAX_ATTEMPTS.emailFromAddress }, (_, count) => guess(count)));
  expect((await guess(99)).statusCode).toBe(429);
  expect((await signIn(url, { "x-forwarded-for": "192.0.2.2" })).statusCode).toBe(status);
});

test("a password reset from the command line ends the old password and its sign-ins", async () => {
  const { url, store } = await testServer({ env: withAdmin });
  const cookie = (await signIn(url, {})).headers["set-cookie"][0].split(";")[0];
  const { stdout } = await runCli(["password", "reset", "Kim@example.com"], store.env);
  expect((await send(url, "GET", "/v1/me", { cookie })).statusCode).toBe(401);
  expect((await signIn(url, {})).statusCode).toBe(401);
  expect((await signIn(url, {}, { ...person, password: stdout.trim() })).statusCode).toBe(200);
});

test("a core with another secret than its store's is refused", async () => {
  const secret = "s".repeat(32);
  const { store, core } = await testServer({ env: { CHECKSIX_SECRET: secret } });
  expect(JSON.stringify(await core.db.setting.findMany())).not.toContain(secret);
  for (const other of [undefined, "t".repeat(32)])
    await expect(openStore({ ...store, secret: other })).rejects.toThrow("CHECKSIX_SECRET");
});
