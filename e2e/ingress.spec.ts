// Two cores behind a real nginx, configured by the file that users are given.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Checksix } from "@checksix/sdk";
import { expect, test } from "@playwright/test";
import OpenAI from "openai";
import { Api } from "@/lib/testing/api";
import { createScratchStore } from "@/lib/testing/databases";
import { runCli, spawnServer } from "@/lib/testing/processes";
import { freePort } from "@/scripts/testing/postgres";
import { hydrated, PASSWORD, visit } from "./support/fixtures";

const READ_TIMEOUT_S = 5;

test.skip(!process.env.CI && spawnSync("nginx", ["-v"]).error !== undefined, "nginx is not installed.");

function startNginx(folder, port, corePorts) {
  const site = readFileSync("deploy/nginx.conf", "utf8")
    .replace(/:(4600|4601|8080)\b/g, (_, old) => `:${{ 4600: corePorts[0], 4601: corePorts[1], 8080: port }[old]}`)
    // Short, so that a hold of a few seconds is a long one.
    .replace("proxy_read_timeout 10m", `proxy_read_timeout ${READ_TIMEOUT_S}s`);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    .map((name) => `${name}_temp_path ${folder};`)
    .join("");
  const config = `daemon off; master_process off; pid ${folder}/nginx.pid; events {} http { access_log off; ${temporary}\n${site} }`;
  writeFileSync(join(folder, "nginx.conf"), config);
  return spawn("nginx", ["-e", join(folder, "nginx.log"), "-c", join(folder, "nginx.conf")], { stdio: "ignore" });
}

/** Sends its second word only once the client has the first, so any buffering on the way would hang the test. */
async function startModel() {
  const frame = (delta, finish_reason = null) =>
    `data: ${JSON.stringify({ model: "m", choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
  const server = createServer(async (request, response) => {
    request.resume();
    response.writeHead(200, { "content-type": "text/event-stream" }).write(frame({ content: "Hello" }));
    await once(server, "heard");
    response.end(`${frame({ content: " there." })}${frame({}, "stop")}data: [DONE]\n\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

test("sign-in, signals, streamed completions and a long hold work behind nginx, and restarting cores in turn aborts nobody", {
  tag: "@long",
}, async ({ page }) => {
  const [store, port, model] = [await createScratchStore(), await freePort(), await startModel()];
  const url = `http://localhost:${port}`;
  const env = {
    ...store.env,
    CHECKSIX_PUBLIC_URL: url,
    CHECKSIX_TRUSTED_PROXIES: "1",
    CHECKSIX_DRAIN_MS: "500",
    CHECKSIX_SECRET: "a secret that both of the cores share",
    CHECKSIX_ADMIN_EMAIL: "kim@example.com",
    CHECKSIX_ADMIN_PASSWORD: PASSWORD,
  };
  expect((await runCli(["migrate"], env)).stdout).toContain("Applied");
  const cores = await Promise.all([0, 1].map(() => spawnServer(env, { dashboard: true })));
  const nginx = startNginx(
    store.dataFolder,
    port,
    cores.map((core) => core.port),
  );
  let client;
  try {
    expect(cores[0].output.stdout).not.toContain("/join/");
    const admin = new Api(
      `http://127.0.0.1:${port}`,
      (await runCli(["token", "create", "setup", "--role", "admin"], env)).stdout.trim(),
    );
    await expect.poll(() => admin.request("GET", "/healthz").catch(() => ({}))).toMatchObject({ status: 200 });

    await visit(page, `${url}/guard`);
    await page.getByLabel("Email").fill("kim@example.com");
    await page.getByLabel("Password").fill(PASSWORD);
    await page.getByRole("button", { name: "Sign in" }).click();
    await page.waitForURL(`${url}/guard`);
    await hydrated(page);
    await page.getByRole("button", { name: "Run the guard" }).click();
    await expect(page.getByText("HALT: Influence 0.60 > 0.50 without randomization.")).toBeVisible();
    await expect(page.getByRole("listitem").filter({ hasText: "decided" })).toContainText("0.6 is above 0.5");

    const { key } = await admin.addAgent("ada", { tools: { wait: {}, pay: { approval: "person" } } });
    await admin.ok("PUT", "/v1/upstreams/openai", { baseUrl: `http://127.0.0.1:${model.address().port}/v1` });
    const openai = new OpenAI({ baseURL: `${admin.url}/proxy/openai/v1`, apiKey: key });
    let said = "";
    for await (const { choices } of await openai.chat.completions.create({
      model: "m",
      stream: true,
      messages: [{ role: "user", content: "Hi." }],
    })) {
      said += choices[0]?.delta.content ?? "";
      if (said === "Hello") model.emit("heard");
    }
    expect(said).toBe("Hello there.");

    client = new Checksix({ url: admin.url, key });
    const working = client.run();
    const ended = working
      .call("wait", {}, (_args, { signal }) => sleep(600_000, undefined, { signal }))
      .catch((error) => error);
    const paid = client.run().call("pay", {}, () => "paid");
    const longHold = sleep((READ_TIMEOUT_S + 1) * 1000);
    for (const [index, core] of cores.entries()) {
      expect(await core.stop()).toBe(0);
      cores[index] = await spawnServer(env, { port: core.port });
    }
    await longHold;
    const [review] = /review_\w+/.exec(JSON.stringify(await admin.ok("GET", "/v1/reviews")));
    await admin.ok("POST", `/v1/reviews/${review}/decision`, { decision: "approve" });
    expect(await paid).toBe("paid");
    expect(working.signal.aborted).toBe(false);

    await admin.halt();
    expect(await ended).toMatchObject({ reason: "kill_switch" });
  } finally {
    await client?.close();
    nginx.kill();
    model.close().closeAllConnections();
    await Promise.all(cores.map((core) => core.stop("SIGKILL")));
    await store.remove();
  }
});
