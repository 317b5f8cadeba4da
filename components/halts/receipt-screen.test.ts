import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { loadReceiptScreen } from "@/lib/halts/queries";
import { testServer } from "@/lib/testing/server";
import { Verdict } from "./receipt-screen";

test("a receipt whose only instance retired does not say that none was known", async () => {
  const { admin, core } = await testServer();
  const agent = await admin.addAgent("billing");
  await agent.decide("refund", { instance: "pod" });
  const { id } = await admin.halt();
  await agent.ok("POST", "/v1/instances/pod/goodbye");
  const receipt = await loadReceiptScreen(core.db, { id }, { now: core.now() });
  expect(renderToStaticMarkup(createElement(Verdict, receipt))).toContain(
    "1 instance retired without confirming. No act has reported on 1 permit.",
  );
});
