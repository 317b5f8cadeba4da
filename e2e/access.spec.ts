// Calls every route, data source and server action as every kind of caller, and compares who got through with
// access-table.txt. After adding one, run this with --update-snapshots and read the table's diff.
import { readdirSync, readFileSync } from "node:fs";
import { ROLES } from "@/lib/features/fleet/people/roles";
import { expect, PASSWORD, test } from "./support/fixtures";

/** By its code, or by its words where a protocol has errors of its own shape. */
const REFUSAL = /"code":"(unauthenticated|forbidden)"|This route is for agents|as `Authorization: Bearer`/;

async function isRefused(response) {
  if (response.headers.get("content-type")?.includes("event-stream")) return response.body.cancel().then(() => false);
  return REFUSAL.test(await response.text());
}

async function callersOf(app) {
  const { key } = await app.admin.addAgent("ada");
  const callers = { nobody: {}, agent: { authorization: `Bearer ${key}` } };
  for (const role of ROLES) {
    const { path } = await app.admin.ok("POST", "/v1/invitations", { role });
    const joining = {
      invitation: path.split("/").at(-1),
      name: role,
      email: `${role}@example.com`,
      password: PASSWORD,
    };
    const { headers } = await app.admin.request("POST", "/auth/join", joining);
    callers[role] = { cookie: headers.getSetCookie()[0].split(";")[0] };
  }
  return callers;
}

const sourceNames = () =>
  [...readFileSync("app/data/sources.ts", "utf8").matchAll(/\bname: "([^"]+)"/g)].map(([, name]) => name);

function doorsOf(app, allRoutes) {
  // Signing out ends the cookie that every other call needs.
  const routes = allRoutes.toSorted(
    (a, b) => Number(a.path === "/auth/sign-out") - Number(b.path === "/auth/sign-out"),
  );
  const manifest = JSON.parse(readFileSync(".next/server/server-reference-manifest.json", "utf8")).node;
  const send = (method, path, headers, body) => fetch(app.url + path, { method, headers, body, redirect: "manual" });
  // Every input is invalid, so a caller who gets through changes nothing.
  return [
    ...Object.entries(manifest).map(([id, { exportedName, workers }]) => {
      const page = Object.keys(workers).map((name) =>
        name.replace(/^app|\/\([^)]+\)|\/page$/g, "").replaceAll(/\[[^\]]+\]/g, "none"),
      )[0];
      return [
        `action ${exportedName}`,
        (headers) => send("POST", page || "/", { ...headers, "next-action": id, "content-type": "text/plain" }, "[{}]"),
      ];
    }),
    ...sourceNames().map((name) => [`GET /data/${name}`, (headers) => send("GET", `/data/${name}`, headers)]),
    ...routes.map(({ method, path }) => [
      `${method} ${path}`,
      (headers) => send(method, path.replaceAll(/\{[^}]+\}/g, "none"), headers, method === "GET" ? undefined : "[]"),
    ]),
  ];
}

test("every route, source and server action lets through exactly the callers in the table", async ({ app, warm }) => {
  test.slow();
  const callers = await callersOf(app);
  const rows = [];
  for (const [door, call] of doorsOf(app, await warm.routes())) {
    const admitted = await Promise.all(
      Object.entries(callers).map(async ([name, headers]) => ((await isRefused(await call(headers))) ? [] : [name])),
    );
    rows.push(`${door.padEnd(64)} ${admitted.flat().join(" ")}\n`);
  }
  expect(rows.sort().join("")).toMatchSnapshot("access-table.txt");
});

test("a page shows nothing to someone who is signed out, or whose role is too low", async ({ app, page }) => {
  await (await app.admin.addAgent("hidden-agent")).observe("Hello.");
  const pages = readdirSync("app/(dashboard)", { recursive: true }).filter((path) => path.endsWith("page.tsx"));
  for (const path of pages.map((file) => `/${file.replace(/\/?page\.tsx$/, "").replaceAll(/\[[^\]]+\]/g, "1")}`)) {
    const response = await fetch(app.url + path, { redirect: "manual" });
    expect([path, response.headers.get("location")]).toEqual([path, expect.stringMatching(/^\/sign-in/)]);
    expect(await (await fetch(app.url + path, { headers: { rsc: "1" } })).text()).not.toContain("hidden-agent");
  }
  await app.signIn(page, "oncall");
  await page.goto("/people");
  await expect(page.getByText("That page needs the admin role")).toBeVisible();
});
