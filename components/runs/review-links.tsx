import { Link } from "@/components/ui/link";
import { withQuery } from "@/components/ui/links";
import type { ReviewLink } from "@/lib/features/runs/entry-reviews";

export const reviewPath = (id: string): string => withQuery("/reviews", { item: id });

function wordsOf({ name, isHold, isByHand, isOpen }: ReviewLink, isAlone: boolean): string {
  const what = isHold ? "the hold" : isByHand ? "the flag by hand" : isAlone ? "the flag" : `the ${name} flag`;
  return isOpen ? `Review ${what}` : `See the review of ${what}`;
}

export function ReviewLinks({ reviews }: { reviews: ReviewLink[] }) {
  return reviews.map((review) => (
    <Link key={review.id} href={reviewPath(review.id)}>
      {wordsOf(review, reviews.length === 1)}
    </Link>
  ));
}
