import { expect, test } from "vitest";
import { Reading } from "./reading";

test("another agent's result is checked, though its call has the id of one of this agent's", () => {
  const reading = new Reading("agent", "task", "run", undefined);
  const history = [];
  function newsAfter(content) {
    history.push({ role: "tool", content, text: content, callId: "call_0" });
    return reading.news(history).map((news) => news.markRead() ?? news.content);
  }
  reading.called("call_0");
  expect([newsAfter("Its own."), newsAfter("Another's.")]).toEqual([[], ["Another's."]]);
  reading.called("call_0");
  expect(newsAfter("Its own again.")).toEqual([]);
});
