import { Badge } from "@/components/ui/badge";
import type { Reach } from "@/lib/features/fleet/people/reach";

/** A role, and its limits if it has any. */
export function RoleBadge({ role, tags, readsContent }: Reach & { role: string | null }) {
  const limits = [tags && (tags.join(", ") || "no team"), !readsContent && "no content"].filter(Boolean);
  return (
    <>
      <Badge>{role}</Badge>
      {limits.length > 0 && <bdi className="wrap-anywhere block text-muted text-xs">{limits.join(" · ")}</bdi>}
    </>
  );
}
