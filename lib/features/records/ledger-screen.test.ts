import { parse as parseCsv } from "csv-parse/sync";
import { expect, test } from "vitest";
import { signCheckpoint } from "@/lib/ledger/checkpoint";
import { testServer } from "@/lib/testing/server";
import { readLedgerPage } from "./queries";
import { findOrCreateSigner } from "./signing-key";

test("rows, the CSV and the filter name the person who was invited, changed or disabled", async () => {
  const { admin, core } = await testServer();
  await admin.ok("POST", "/v1/invitations", { role: "viewer", note: "=the auditor" });
  const invitation = (await admin.ok("POST", "/v1/invitations", { role: "viewer" })).path.split("/").at(-1);
  const joining = { invitation, name: "eve", email: "eve@example.com", password: "a long enough password" };
  await admin.ok("POST", "/auth/join", joining);
  await admin.ok("PATCH", "/v1/people/eve", { role: "oncall" });
  await admin.ok("PATCH", "/v1/people/eve", { disabled: true });

  const csv = async (query) =>
    parseCsv(await admin.ok("GET", `/v1/ledger/export?format=csv&${query}`), { columns: true, bom: true });
  expect((await csv("kind=invitation")).map(({ person }) => person)).toEqual(["eve", "'=the auditor"]);
  const changes = [
    { kind: "person.disabled", summary: "admin changed the access of eve: the account is disabled." },
    { kind: "person.changed", summary: "admin changed the access of eve: the role is oncall." },
  ];
  expect((await csv("person=eve")).slice(0, 2)).toMatchObject(changes.map((row) => ({ ...row, person: "eve" })));
  const { leaves } = await readLedgerPage(core.db, {}, "viewer");
  expect(leaves.slice(0, 2)).toMatchObject(changes);
  expect(leaves.find(({ kind }) => kind === "invitation.created").summary).toContain("It was for eve.");

  // A note is content.
  const withoutContent = await admin.addPerson("vi", "viewer", { readsContent: false });
  const exported = await withoutContent.ok("GET", "/v1/ledger/export?format=csv&kind=invitation");
  expect(exported).toContain("It was for eve.");
  expect(exported).not.toContain("the auditor");
});

test("the server verifies its store against a kept checkpoint, and names what was changed", async () => {
  const { admin, core, url } = await testServer();
  const viewer = await admin.addPerson("vi", "viewer", { tags: ["red"], readsContent: false });
  const { seq } = await (await admin.addAgent("ada")).observe("Hello.");
  const head = await admin.ok("GET", "/v1/ledger/checkpoint");
  await admin.addAgent("bo");
  async function verdict(checkpoint?) {
    const request = { method: "POST", headers: { authorization: `Bearer ${viewer.secret}` } };
    const response = await fetch(`${url}/v1/ledger/verification`, { ...request, body: JSON.stringify({ checkpoint }) });
    return JSON.parse((await response.text()).trim().split("\n").at(-1));
  }

  const passed = { state: "passed", size: core.writer.size, grewFrom: head.size };
  for (const saved of [head.checkpoint.trim(), JSON.stringify({ data: head })])
    expect(await verdict(saved)).toMatchObject(passed);
  for (const wrong of [head.root, head.checkpoint.replace(`\n${head.size}\n`, "\n1\n")])
    expect(await verdict(wrong)).toMatchObject({ status: 400, path: "checkpoint" });
  const ofLongerLedger = signCheckpoint({ ...head, size: 1000 }, findOrCreateSigner(core.settings));
  expect((await verdict(ofLongerLedger)).fault).toContain("truncated");

  await core.writer.write(({ db }) => db.entry.update({ where: { seq }, data: { content: "{}" } }));
  expect(await verdict()).toEqual({ state: "failed", fault: `Entry ${seq} has content that was changed.` });
});
