"use client";
import { Flag } from "lucide-react";
import { flagStep } from "@/app/(dashboard)/reviews/actions";
import { FormDialog } from "@/components/ui/dialog";
import { TextArea } from "@/components/ui/field";
import { Link } from "@/components/ui/link";
import { withQuery } from "@/components/ui/links";

/** Puts a step that the checks let pass before a reviewer. */
export function FlagStep({ seq }: { seq: number }) {
  return (
    <FormDialog
      small
      needs="operator"
      trigger={
        <>
          <Flag aria-hidden />
          Flag this step
        </>
      }
      title="Flag this step"
      submitLabel="Flag"
      submit={({ optional }) => flagStep({ seq, note: optional("note") })}
      result={({ id }) => (
        <p>
          It is in the queue. <Link href={withQuery("/reviews", { item: id })}>Open its review</Link>
        </p>
      )}
    >
      <p className="text-muted">It joins the review queue. Once confirmed, it counts as something the checks missed.</p>
      <TextArea label="What is wrong with it" name="note" rows={3} />
    </FormDialog>
  );
}
