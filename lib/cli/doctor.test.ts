import { chmodSync, readFileSync } from "node:fs";
import { satisfies } from "semver";
import { expect, test } from "vitest";
import { storeFile } from "@/lib/base/db/location";
import { nodeVerdict } from "@/lib/server/diagnose";
import { runCli } from "@/lib/testing/processes";
import { testServer } from "@/lib/testing/server";

async function doctor(env: Record<string, string>) {
  const { code, stdout } = await runCli(["doctor"], env);
  const lines = [...stdout.matchAll(/^(ok|note|FAILED) +(.{11}) /gm)];
  return { code, stdout, ...Object.fromEntries(lines.map(([, state, subject]) => [subject.trim(), state])) };
}

test("it tells a sound installation from one with an open store, a wrong token or no server", async () => {
  const { store, url, admin, stop } = await testServer();
  const env = { ...store.env, CHECKSIX_URL: url, CHECKSIX_TOKEN: admin.secret };
  expect(await doctor(env)).toMatchObject({
    sqlite: "ok",
    "data folder": "ok",
    store: "ok",
    server: "ok",
    token: "ok",
    stdout: expect.stringContaining("can halt and resume"),
  });

  chmodSync(storeFile(store.dataFolder), 0o644);
  const faulty = await doctor({ ...env, CHECKSIX_TOKEN: "nonsense" });
  expect(faulty).toMatchObject({ code: 1, "data folder": "FAILED", server: "ok", token: "FAILED" });

  await stop();
  expect(await doctor(env)).toMatchObject({ store: "ok", server: "note", token: "note" });
});

test("it fails while a token works whose maker was disabled under 0.1.0", async () => {
  const { store, url, admin, core } = await testServer();
  const env = { ...store.env, CHECKSIX_URL: url };
  await (await admin.addPerson("eve", "admin")).addPerson("script", "admin");
  await core.writer.write(({ db }) => db.person.update({ where: { name: "eve" }, data: { disabledAt: 1 } }));
  expect(await doctor(env)).toMatchObject({ code: 1, people: "FAILED", stdout: expect.stringContaining("work: eve.") });
  await admin.ok("PATCH", "/v1/people/eve", { disabled: true });
  expect(await doctor(env)).toMatchObject({ people: "ok" });
});

test("it, the manual and `engines` admit exactly the Node.js versions that every dependency does", () => {
  const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
  const { engines } = JSON.parse(readFileSync("package.json", "utf8"));
  // Optional packages are skipped where they do not fit. Only `prisma dev` loads the first of these, and tests the rest.
  const neverServed = /\/(@prisma\/streams-local|ai-7|@ai-sdk\/openai-4|(@langchain\/)?openai)(\/node_modules\/|$)/;
  const ranges = Object.entries(packages)
    .filter(([path, { optional }]) => path && !optional && !neverServed.test(path))
    .flatMap(([, installed]) => installed.engines?.node ?? []);
  const majors = [18, 20, 21, 22, 23, 24, 25, 26, 27];
  for (const version of majors.flatMap((major) => [0, 11, 12, 18, 19].map((minor) => `${major}.${minor}.0`))) {
    const works = ranges.every((range) => satisfies(version, range));
    expect([satisfies(version, engines.node), nodeVerdict(version)[0] === "ok"], version).toEqual([works, works]);
  }
  for (const page of ["README.md", "docs/operating.md"]) {
    const stated = /Node\.js \d[\d.+, or]*/.exec(readFileSync(page, "utf8"))[0];
    expect(stated.match(/\d+(\.\d+)?/g), page).toEqual(engines.node.match(/[\d.]+/g));
  }
});
