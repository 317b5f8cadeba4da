import type { ReactNode } from "react";
import { Link } from "./link";

/** A row of headline figures. */
export function Stats({ children }: { children: ReactNode }) {
  return <dl className="grid grid-cols-2 gap-3 lg:auto-cols-fr lg:grid-flow-col lg:grid-cols-none">{children}</dl>;
}

interface StatProps {
  label: string;
  value: ReactNode;
  note?: ReactNode;
  href?: string;
}

export function Stat({ label, value, note, href }: StatProps) {
  return (
    <div className="relative min-w-0 rounded-lg border bg-surface px-4 py-3 has-[a:hover]:border-edge">
      <dt className="text-muted text-xs">
        {href ? (
          <Link href={href} className="after:absolute after:inset-0">
            {label}
          </Link>
        ) : (
          label
        )}
      </dt>
      <dd className="wrap-anywhere mt-0.5 font-semibold text-2xl tracking-tight">{value}</dd>
      {note && <dd className="text-muted text-xs">{note}</dd>}
    </div>
  );
}

/** Labelled values. One with no value is left out. */
export function Facts({ items }: { items: Record<string, ReactNode> }) {
  return (
    <dl className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-4 gap-y-1.5">
      {Object.entries(items).flatMap(([label, value]) =>
        value == null || value === false
          ? []
          : [
              <dt key={`${label} label`} className="text-muted first-letter:uppercase">
                {label}
              </dt>,
              <dd key={label} className="wrap-anywhere">
                {value}
              </dd>,
            ],
      )}
    </dl>
  );
}
