import { Select } from "@/components/ui/field";
import type { Values } from "@/components/ui/form";
import { DAY_MS } from "@/lib/base/time";

const EXPIRY_OPTIONS = [
  { value: "", label: "Never" },
  ...[1, 30, 90, 365].map((days) => ({ value: String(days), label: days === 1 ? "In a day" : `In ${days} days` })),
];

export function ExpiryField() {
  return <Select label="Expires" name="expiresInDays" data-path="expiresAt" options={EXPIRY_OPTIONS} />;
}

export function expiryOf({ optional }: Values): string | undefined {
  const days = optional("expiresInDays");
  return days && new Date(Date.now() + Number(days) * DAY_MS).toISOString();
}
