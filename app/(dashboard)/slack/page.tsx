import { askCore } from "@/app/_server/core";
import { explainRefusal, requirePerson } from "@/app/_server/page";
import { SlackScreen } from "@/components/slack/slack-screen";

export const metadata = { title: "Slack" };

export default async function SlackPage() {
  await requirePerson("admin");
  return <SlackScreen first={await askCore("GET /v1/slack/channels").catch(explainRefusal)} />;
}
