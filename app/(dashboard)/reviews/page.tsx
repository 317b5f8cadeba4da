import { redirect } from "next/navigation";
import { dbOf } from "@/app/_server/core";
import { type PageProps, requirePerson } from "@/app/_server/page";
import { queueSource } from "@/app/data/sources";
import { ReviewsScreen } from "@/components/reviews/reviews-screen";
import { ButtonLink } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { runPath } from "@/components/ui/links";
import { Empty } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { positionField } from "@/lib/base/paging";
import { reviewOfStep } from "@/lib/features/reviews/queries";
import { reviewPath } from "@/lib/features/reviews/review";
import { CHECKS } from "@/lib/rules/judging/registry";

export const metadata = { title: "Reviews" };

/** No other item stands in for a review that is not there, since its buttons would decide something else. */
async function ReviewOfStep({ seq }: { seq: number | undefined }) {
  const step = seq === undefined ? undefined : await reviewOfStep(await dbOf(await requirePerson()), seq);
  if (step?.review) redirect(reviewPath(step.review));
  const actions = (
    <div className="flex flex-wrap justify-center gap-2">
      {step?.runId && <ButtonLink href={runPath(step.runId, seq)}>Open the step</ButtonLink>}
      <ButtonLink href="/reviews">Go to the queue</ButtonLink>
    </div>
  );
  return (
    <Page title="Reviews">
      <Card>
        <Empty title={step ? `Entry ${seq} has no review` : "There is no such step, and so no review"} action={actions}>
          {step?.runId && "To have one, flag the step by hand, from its details."}
        </Empty>
      </Card>
    </Page>
  );
}

export default async function ReviewsPage({ searchParams }: PageProps) {
  const { item, step, ...filter } = await searchParams;
  if (step !== undefined && item === undefined) return <ReviewOfStep seq={positionField.safeParse(step).data} />;
  return <ReviewsScreen live={await queueSource.first(filter)} checks={CHECKS.map(({ name }) => name)} />;
}
