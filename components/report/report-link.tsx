"use client";
import { FileCheck } from "lucide-react";
import { usePerson } from "@/components/live/session";
import { ButtonLink } from "@/components/ui/button";

export function ReportLink() {
  if (usePerson().tags) return null;
  return (
    <ButtonLink href="/ledger/report">
      <FileCheck aria-hidden />
      Quarter’s report
    </ButtonLink>
  );
}
