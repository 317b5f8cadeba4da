import { describe, expect, test } from "vitest";
import { MINUTE_MS } from "@/lib/base/time";
import type { Api } from "@/lib/testing/api";
import { ROUTINE_DIALECTS, testServer } from "@/lib/testing/server";
import { sideDoor } from "@/lib/testing/side-door";
import { soon } from "@/lib/testing/soon";

const haltsOn = (stream) => stream.events.findLast(({ event }) => event === "state")?.data.halts;

/** Keeps cookies and follows redirects. `method` is what a reload would send. */
function browserAt(url: string) {
  const cookies = new Map<string, string>();
  async function open(path: string, form?: Record<string, string>) {
    const headers = { accept: "text/html", ...(cookies.size > 0 && { cookie: [...cookies.values()].join("; ") }) };
    const method = form ? "POST" : "GET";
    const response = await fetch(url + path, {
      method,
      headers,
      body: form && new URLSearchParams(form),
      redirect: "manual",
    });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    const [location, text] = [response.headers.get("location"), await response.text()];
    if (location) return open(location);
    const hidden = [...text.matchAll(/type="hidden" name="(\w+)" value="(\w*)"/g)].map(([, ...pair]) => pair);
    return { method, path, status: response.status, text, hidden: Object.fromEntries(hidden) };
  }
  return { cookies, open, post: (form: Record<string, string>) => open("/emergency", form) };
}

/** As a script would, with no cookies. */
async function post(url: string, form: Record<string, string>) {
  const response = await fetch(`${url}/emergency`, { method: "POST", body: new URLSearchParams(form) });
  return { status: response.status, text: await response.text() };
}

async function signIn(admin: Api, browser, role: string) {
  const { path } = await admin.ok("POST", "/v1/invitations", { role });
  const joining = { name: role, email: `${role}@example.com`, password: "a long enough password" };
  const { headers } = await admin.request("POST", "/auth/join", { ...joining, invitation: path.split("/").at(-1) });
  browser.cookies.set("sign-in", headers.getSetCookie()[0].split(";")[0]);
}

describe.each(ROUTINE_DIALECTS)("on %s", (dialect) => {
  test("one form makes one halt, on any core, also once it is released", async () => {
    const { admin, url, store, entries } = await testServer({ dialect });
    const [here, there] = [browserAt(url), browserAt((await testServer({ store })).url)];
    const stream = await (await admin.addAgent("ada")).listen("/v1/signal?instance=one");
    const form = { ...(await here.open("/emergency")).hidden, token: admin.secret, reason: "It loops" };
    expect((await here.post({ ...form, kind: "agent" })).text).toContain("Agent or tag must not be empty.<");
    const pages = await Promise.all([here, here, there].map((browser) => browser.post(form)));
    const started = await entries("halt.started");
    expect(started).toHaveLength(1);
    for (const page of pages) {
      expect(page).toMatchObject({ method: "GET", status: 200, text: expect.stringContaining("The halt is in force") });
      expect(page.text).toContain("It loops");
    }

    await admin.release(started[0].leaf.facts.id);
    await soon(() => haltsOn(stream)).toEqual([]);
    const heard = stream.events.length;
    const [reloaded, again] = [await here.open(pages[0].path), await there.post(form)];
    await here.post(form);
    for (const { text } of [reloaded, again]) {
      expect(text).toMatch(/was released.*No halt is in force/s);
      expect(text).not.toContain("The halt is in force");
    }
    expect(await entries("halt.started")).toHaveLength(1);
    expect(stream.events.slice(heard).flatMap(({ data }) => data.halts ?? [])).toEqual([]);

    // The form that comes back is a new one, and an old form with another scope asks for another halt.
    await here.post({ ...form, ...again.hidden });
    await here.post({ ...form, kind: "agent", name: "ada" });
    expect(await entries("halt.started")).toHaveLength(3);
  });

  test("each POST /v1/halts makes a new halt, unless it repeats a requestId", async () => {
    const { admin } = await testServer({ dialect });
    expect((await admin.halt()).id).not.toBe((await admin.halt()).id);
    const send = () =>
      admin.request("POST", "/v1/halts", { scope: { kind: "fleet" }, reason: "Once", requestId: "r1" });
    const [first, second] = await Promise.all([send(), send()]);
    expect([first.status, second.body]).toEqual([200, first.body]);
    await admin.release(first.body.id);
    expect((await send()).body.code).toBe("halt_released");
  });
});

test("a form that is sent twice while the store takes no writes makes one halt, and says how things stand", async () => {
  const { admin, url, store, entries } = await testServer({ env: { CHECKSIX_LOG_LEVEL: "silent" } });
  const stream = await (await admin.addAgent("billing")).listen("/v1/signal?instance=one");
  const run = await sideDoor(store);
  await run(`CREATE TRIGGER refuse BEFORE INSERT ON "Entry" BEGIN SELECT RAISE(FAIL, 'disk full'); END`);
  const browser = browserAt(url);
  const halt = { token: admin.secret, reason: "<script>x</script>", kind: "agent", name: "billing" };
  const form = { ...(await browser.open("/emergency")).hidden, ...halt };
  const pages = [...(await Promise.all([browser.post(form), browser.post(form)])), await post(url, form)];
  for (const { status, text } of pages) {
    expect([status, text.includes("halt_not_recorded")]).toEqual([503, true]);
    for (const absent of ["<script", admin.secret, "Nothing was halted"]) expect(text).not.toContain(absent);
  }
  expect(pages[0].method).toBe("GET");
  await soon(() => haltsOn(stream)).toHaveLength(1);

  await run("DROP TRIGGER refuse");
  await soon(async () => (await browser.open(pages[0].path)).text).toContain("The halt is in force, and recorded");
  await browser.post(form);
  expect(await entries("halt.started")).toHaveLength(1);
});

test("asking for the state never says that nothing is halted, and shows it only to whoever asked", async () => {
  const { admin, url, clock } = await testServer();
  const [browser, viewer] = [browserAt(url), await admin.addPerson("vera", "viewer")];
  await admin.halt({ kind: "fleet" }, "A private matter \u202E");
  const [refused, shown] = [
    await browser.post({ only: "look" }),
    await browser.post({ only: "look", token: viewer.secret }),
  ];
  expect([refused.status, refused.method, shown.status, shown.method]).toEqual([401, "GET", 200, "GET"]);
  expect(refused.text).toContain("The state cannot be shown");
  expect(refused.text).not.toMatch(/Nothing was halted|No halt|private/);
  expect(shown.text).toContain("A private matter \\u202e");
  expect((await post(url, { only: "look", token: viewer.secret })).text).toContain("A private matter");
  expect((await browserAt(url).open(shown.path)).text).not.toContain("private");
  clock.offsetMs += 16 * MINUTE_MS;
  expect((await browser.open(shown.path)).text).not.toContain("private");

  await browser.post({ only: "look", token: admin.secret });
  expect((await browser.post({ reason: "With no token this time" })).status).toBe(401);
  await browser.post({ only: "look", token: viewer.secret });
  await admin.ok("PATCH", "/v1/people/vera", { disabled: true });
  expect((await browser.open("/emergency")).text).not.toContain("private");
});

test("nobody halts without the right to", async () => {
  const { admin, url, entries } = await testServer();
  const [{ key }, viewer] = [await admin.addAgent("billing"), await admin.addPerson("vera", "viewer")];
  const refusals = await Promise.all(
    ["", "wrong", key, viewer.secret].map((token) => post(url, { token, reason: "Now" })),
  );
  expect(refusals.map(({ status }) => status)).toEqual([401, 401, 403, 403]);
  expect((await post(url, { token: admin.secret, reason: "Now", name: "billing" })).status).toBe(400);
  expect(await entries("halt.started")).toEqual([]);
  expect((await browserAt(url).open("/emergency?halt=halt_0123")).text).not.toContain("is in force");
});

test("a signed-in viewer has a place for the on-call token", async () => {
  const { admin, url, entries } = await testServer();
  const [browser, oncall] = [browserAt(url), await admin.addPerson("pager", "oncall")];
  await signIn(admin, browser, "viewer");
  expect((await browser.open("/emergency")).text).toMatch(/viewer cannot halt.*name="token"/s);
  const refused = await browser.post({ reason: "It loops" });
  expect(refused).toMatchObject({ status: 403, text: expect.stringMatching(/value="It loops".*name="token"/s) });
  await browser.post({ ...refused.hidden, reason: "It loops", token: oncall.secret });
  expect(await entries("halt.started")).toMatchObject([{ leaf: { actor: "person:pager" } }]);
});

test("a sign-in that has lapsed gives back the form, with what was typed and a place to say who you are", async () => {
  const { admin, url, core, entries } = await testServer();
  const browser = browserAt(url);
  await signIn(admin, browser, "operator");
  const { hidden } = await browser.open("/emergency");
  await core.writer.write(({ db }) => db.session.deleteMany());
  for (const reason of ["It loops", "界".repeat(1000)]) {
    const refused = await browser.post({ ...hidden, reason });
    expect([refused.method, refused.status, refused.path.length < 4000]).toEqual(["GET", 401, true]);
    expect(refused.text).toMatch(
      new RegExp(`not signed in.*value="${reason.slice(0, 8)}.*name="token".*name="password"`, "s"),
    );
    expect(refused.text).not.toContain("Bearer");
  }
  await browser.post({
    ...hidden,
    reason: "It loops",
    email: "operator@example.com",
    password: "a long enough password",
  });
  expect(await entries("halt.started")).toHaveLength(1);
});
