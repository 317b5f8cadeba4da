import { expect, test } from "vitest";
import { newId } from "@/lib/base/ids";
import { pagerDutyEvent, slackMessage } from "@/lib/testing/published";
import { ALERT_KINDS, SEVERITIES } from "./alert";
import { pagerDutyBody, slackBody } from "./message";
import { storable } from "./raise";

const LINK = "https://checksix.example.com/alerts?kind=halt&state=open";
/** The longest that an alert can hold: before escaping, after it, and in pairs of surrogates. */
const SUMMARIES = ["A", "word ", "&", "<", "😀", "x😀"].map((text) =>
  storable(text === "A" ? text : text.repeat(5000)),
);

test.for([...ALERT_KINDS, "test"])("every message about %s is one that Slack and PagerDuty take", (kind) => {
  for (const event of ["raised", "updated", "resolved"])
    for (const severity of SEVERITIES)
      for (const summary of SUMMARIES) {
        const message = { event, page: newId("page"), kind, severity, summary, alerts: 1_000_000, at: Date.now() };
        const slack = slackBody(message, LINK);
        expect(slackMessage.safeParse(slack).error).toBeUndefined();
        expect(slack.text.isWellFormed()).toBe(true);
        expect(pagerDutyEvent.safeParse(pagerDutyBody(message, LINK, "k".repeat(32))).error).toBeUndefined();
      }
});
