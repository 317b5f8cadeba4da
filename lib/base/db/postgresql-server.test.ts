import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { verifyStore } from "@/lib/ledger/verify-store";
import { Api } from "@/lib/testing/api";
import { runOnPostgres } from "@/lib/testing/databases";
import { runCli, spawnServer } from "@/lib/testing/processes";
import { DIALECTS, IS_LONG, scratchStore, testServer } from "@/lib/testing/server";
import { findPgBouncer, startPgBouncer } from "@/scripts/testing/pgbouncer";
import { findPostgres, freePort, startPostgres } from "@/scripts/testing/postgres";
import { connect } from "./connect";
import { migrate } from "./migrate";

const person = { email: "kim@example.com", password: "a long enough password" };
const STACK = /\bat .*:\d+:\d+/;
const at = (store, databaseUrl) => ({
  ...store,
  databaseUrl,
  env: { ...store.env, CHECKSIX_DATABASE_URL: databaseUrl },
});
const withOptions = (url, options) => `${url}?options=${encodeURIComponent(options)}`;

async function ask(connectionString, sql) {
  const client = new pg.Client({ connectionString });
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}

const schemasOfStores = async ({ databaseUrl }) =>
  (await ask(databaseUrl, "SELECT schemaname FROM pg_tables WHERE tablename = 'Entry' ORDER BY 1")).map(
    ({ schemaname }) => schemaname,
  );

/** Two cores race for one budget, a person signs in, and a halt crosses between them. */
async function servesTruly(store) {
  const env = { CHECKSIX_ADMIN_EMAIL: person.email, CHECKSIX_ADMIN_PASSWORD: person.password };
  const [first, second] = [await testServer({ store, env }), await testServer({ store })];
  const ada = await first.admin.addAgent("ada", { budget: { toolCalls: 5 } });
  await second.core.writer.catchUp();
  const answers = await Promise.all(
    Array.from({ length: 16 }, (_, count) => ada.at([first, second][count % 2].url).decide("pay", { id: `d${count}` })),
  );
  expect(answers.filter(({ outcome }) => outcome === "proceed" || outcome === "flag")).toHaveLength(5);
  expect((await new Api(second.url).request("POST", "/auth/sign-in", person)).status).toBe(200);
  const signal = await ada.at(second.url).listen("/v1/signal?instance=one");
  const { id } = await first.admin.halt();
  await expect.poll(() => JSON.stringify(signal.events)).toContain(id);
  await verifyStore(second.core.db);
  const backedUp = await runCli(["backup", join(store.dataFolder, "backup.db")], store.env);
  expect(backedUp).toMatchObject({ code: 0, stderr: "" });
}

const CARELESS = "-c synchronous_commit=off -c lock_timeout=0 --default-transaction-isolation=serializable";

async function keepsOurSettings(store, url) {
  const location = at(store, withOptions(url, `${CARELESS} -c default_transaction_read_only=off -c work_mem=7MB`));
  await migrate(location);
  const [writer, reader] = [await connect(location, "write"), await connect(location, "read")];
  onTestFinished(() => Promise.all([writer.$disconnect(), reader.$disconnect()]));
  const wanted = {
    synchronous_commit: "on",
    lock_timeout: "3s",
    idle_in_transaction_session_timeout: "5s",
    work_mem: "7MB",
    jit: "off",
  };
  const sql = `SELECT ${[...Object.keys(wanted), "transaction_isolation"].map((name) => `current_setting('${name}') AS ${name}`)}`;
  const seen = [await writer.$write((db) => db.$statements.run(sql, [])), await writer.$queryRawUnsafe(sql)];
  expect(seen.flat()).toEqual(Array(2).fill({ ...wanted, transaction_isolation: "read committed" }));
  await expect(reader.setting.create({ data: { name: "no", value: "" } })).rejects.toThrow(/read-only/);
}

describe.runIf(DIALECTS.includes("postgresql"))("an address", () => {
  test("with options has them applied, and loses none of our settings", async () => {
    const store = await scratchStore("postgresql");
    await keepsOurSettings(store, store.databaseUrl);
  });

  test("with ?schema= puts the store there, apart from any other", async () => {
    const store = await scratchStore("postgresql");
    const other = await testServer({ store });
    await servesTruly(at(store, `${store.databaseUrl}?schema=Check%20Six`));
    expect(await schemasOfStores(store)).toEqual(["Check Six", "public"]);
    expect(await other.entries("step")).toEqual([]);
  });

  test("whose ?schema= was once ignored never starts an empty store in place of the real one", async () => {
    const store = await scratchStore("postgresql");
    await migrate(store);
    await runOnPostgres(store.databaseUrl, `COMMENT ON TABLE "_Migration" IS NULL`);
    await expect(migrate(at(store, `${store.databaseUrl}?schema=ours`))).rejects.toThrow("Write ?schema=public");
    expect(await migrate(at(store, `${store.databaseUrl}?schema=public`))).toEqual([]);
    expect(await schemasOfStores(store)).toEqual(["public"]);
  });

  test("follows a search_path, its own or the database's, to where the store is", async () => {
    const store = await scratchStore("postgresql");
    const onPath = (path) => at(store, withOptions(store.databaseUrl, `-c search_path=${path}`));
    await expect(migrate(onPath("ours"))).rejects.toThrow("no schema on the search_path exists");
    const name = new URL(store.databaseUrl).pathname.slice(1);
    await runOnPostgres(store.databaseUrl, `CREATE SCHEMA ours; ALTER DATABASE ${name} SET search_path = ours, public`);
    await servesTruly(store);
    expect(await migrate(onPath("public,\\ ours"))).toEqual([]);
    expect(await schemasOfStores(store)).toEqual(["ours"]);
  });

  test("that leads nowhere is explained in one line, without its password", async () => {
    const store = await scratchStore("postgresql");
    const closed = `127.0.0.1:${await freePort()}`;
    const cases = [
      [["migrate"], `postgresql://kim:hunter2@${closed}/db`, "ECONNREFUSED"],
      [["doctor"], `postgresql://kim:hunter2@${closed}/db`, "ECONNREFUSED"],
      [["halt", "--local", "--reason", "Now"], `${store.databaseUrl}_gone`, "does not exist"],
      [["serve", "--port", "0"], `postgresql://kim:hunter2/x@${closed}/db`, "%2F"],
      [["migrate"], "postgresql://kim:hunter2@127.0.0.1:port/db", "not the address of one server"],
      [["migrate"], `${store.databaseUrl}?sslmode=yes`, "verify-full"],
      [["migrate"], `${store.databaseUrl}?sslrootcert=${store.dataFolder}/none.crt`, "none.crt"],
    ];
    for (const [args, url, cause] of cases) {
      const { code, stdout, stderr } = await runCli(args, { ...at(store, url).env, CHECKSIX_URL: `http://${closed}` });
      expect([code > 0, stdout + stderr]).toEqual([true, expect.stringContaining(cause)]);
      expect(stdout + stderr).not.toMatch(STACK);
      expect(stdout + stderr).not.toContain("hunter2");
    }
  });
});

describe.runIf(DIALECTS.includes("postgresql") && findPgBouncer())("behind PgBouncer", () => {
  async function pooled(mode) {
    const store = await scratchStore("postgresql");
    const { url, remove } = await startPgBouncer(findPgBouncer(), store.databaseUrl, mode);
    onTestFinished(remove);
    return { store, url, remove };
  }

  test.each(["session", "transaction"])(
    "%s pooling serves, with our settings, and leaves none behind",
    async (mode) => {
      const { store, url } = await pooled(mode);
      await servesTruly(at(store, `${url}?schema=ours`));
      await keepsOurSettings(store, url);
      const left = `SELECT current_setting('lock_timeout') AS wait, current_setting('transaction_read_only') AS "readOnly",
      (SELECT count(*)::int FROM pg_prepared_statements) AS prepared`;
      expect(await ask(url, left)).toEqual([{ wait: "0", readOnly: "off", prepared: 0 }]);
    },
  );

  test("statement pooling is refused by name", async () => {
    const { store, url } = await pooled("statement");
    await expect(migrate(at(store, url))).rejects.toThrow("statement pooling");
  });

  test("losing it is logged with its cause and no stack", async () => {
    const { store, url, remove } = await pooled("transaction");
    const server = await spawnServer(at(store, url).env);
    onTestFinished(() => server.stop());
    await remove();
    await expect.poll(() => server.output.stderr.match(/Job failed/g)?.length).toBeGreaterThan(3);
    expect(server.output.stderr).toMatch(/ECONNREFUSED|terminated|ECONNRESET/);
    expect(server.output.stderr).not.toMatch(STACK);
  });
});

describe.runIf(findPostgres())("a server of its own", () => {
  async function serverWith(options) {
    const postgres = await startPostgres(findPostgres(), options);
    onTestFinished(postgres.remove);
    return postgres;
  }

  function selfSigned(folder, name) {
    const [key, cert] = [join(folder, `${name}.key`), join(folder, `${name}.crt`)];
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost".split(" ");
    execFileSync("openssl", [...request, "-keyout", key, "-out", cert], { stdio: "pipe" });
    return { key, cert };
  }

  test.runIf(IS_LONG)("each sslmode accepts, refuses and encrypts as psql does", async () => {
    const { dataFolder } = await scratchStore();
    const [ours, strangers] = [selfSigned(dataFolder, "ours"), selfSigned(dataFolder, "strangers")];
    const { url } = await serverWith({
      files: {
        "server.key": readFileSync(ours.key, "utf8"),
        "server.crt": readFileSync(ours.cert, "utf8"),
        "postgresql.auto.conf": "ssl = on",
        "pg_hba.conf": "host postgres all all trust\nhostssl secure all all trust\nhostnossl plain all all trust",
      },
    });
    for (const name of ["secure", "plain"]) await runOnPostgres(url, `CREATE DATABASE ${name}`);
    const sql = "SELECT ssl::text FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
    async function byUs(databaseUrl) {
      const db = await connect({ dataFolder, databaseUrl }, "read").catch(() => undefined);
      return db ? (await db.$statements.run(sql, []).finally(db.$disconnect))[0].ssl : "";
    }
    const byPsql = (address) =>
      spawnSync(join(findPostgres(), "psql"), ["-XAtc", sql, address], { encoding: "utf8" }).stdout.trim();

    const modes = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
    const to = (database, query) => url.replace(/postgres$/, `${database}?${query}`);
    const addresses = [
      url,
      ...["postgres", "secure", "plain"].flatMap((database) => modes.map((mode) => to(database, `sslmode=${mode}`))),
      ...[ours, strangers].flatMap(({ cert }) =>
        modes.map((mode) => to("postgres", `sslmode=${mode}&sslrootcert=${cert}`)),
      ),
      to("postgres", `sslmode=verify-full&sslrootcert=${ours.cert}`).replace("127.0.0.1", "localhost"),
    ];
    expect(new Set(addresses.map(byPsql))).toEqual(new Set(["true", "false", ""]));
    for (const address of addresses) expect(await byUs(address), address).toBe(byPsql(address));
    await servesTruly(at(await scratchStore("postgresql"), to("secure", "sslmode=require")));
  });

  test("the settings of compose.yaml carry a password with any characters", async () => {
    const password = "a/b+c=d@e:f?g#h%41 $&";
    const hba = "host all kim all scram-sha-256\nhost all all all trust";
    const { url } = await serverWith({ files: { "pg_hba.conf": hba } });
    await runOnPostgres(url, `CREATE ROLE kim LOGIN PASSWORD ${pg.escapeLiteral(password)}`);
    await runOnPostgres(url, "CREATE DATABASE checksix OWNER kim");
    const { environment } = parseYaml(readFileSync("compose.yaml", "utf8"))["x-core"];
    const filled = Object.entries(environment).map(([name, value]) => [
      name,
      value
        .replace(/\$\{(\w+)[^}]*\}/g, (_, variable) => (variable === "POSTGRES_PASSWORD" ? password : ""))
        .replace("//checksix", "//kim")
        .replace("@database", `@${new URL(url).host}`),
    ]);
    expect(await runCli(["migrate"], Object.fromEntries(filled))).toMatchObject({ code: 0, stderr: "" });
  });
});
