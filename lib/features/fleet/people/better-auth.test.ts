import { expect, test } from "vitest";
import { Api } from "@/lib/testing/api";
import { testServer } from "@/lib/testing/server";

test("sign-ins that overlap all work", async () => {
  const { admin, url } = await testServer();
  const { path } = await admin.ok("POST", "/v1/invitations", { role: "viewer" });
  const [browser, person] = [new Api(url), { email: "kim@example.com", password: "a long enough password" }];
  await browser.ok("POST", "/auth/join", { invitation: path.split("/").at(-1), name: "kim", ...person });

  const names = await Promise.all(
    [1, 2, 3].map(async () => {
      const { headers } = await browser.request("POST", "/auth/sign-in", person);
      const cookie = headers.getSetCookie()[0].split(";")[0];
      return (await browser.request("GET", "/v1/me", undefined, { cookie })).body.name;
    }),
  );
  expect(names).toEqual(["kim", "kim", "kim"]);
});
