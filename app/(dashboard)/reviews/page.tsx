import { dbOf } from "@/app/_server/core";
import { type PageProps, requirePerson } from "@/app/_server/page";
import { queueSource } from "@/app/data/sources";
import { ReviewsScreen } from "@/components/reviews/reviews-screen";
import { positionField } from "@/lib/base/paging";
import { reviewOfStep } from "@/lib/features/reviews/queries";
import { CHECKS } from "@/lib/rules/judging/registry";

export const metadata = { title: "Reviews" };

export default async function ReviewsPage({ searchParams }: PageProps) {
  const { item, step, ...filter } = await searchParams;
  const live = await queueSource.first(filter);
  const seq = positionField.safeParse(step).data;
  const opened =
    typeof item === "string" ? item : seq ? await reviewOfStep(await dbOf(await requirePerson()), seq) : undefined;
  return <ReviewsScreen live={live} opened={opened} checks={CHECKS.map(({ name }) => name)} />;
}
