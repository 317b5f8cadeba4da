import clsx from "clsx";
import type { ReactNode } from "react";
import { Link } from "./link";

export interface CardHeading {
  title?: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
}

interface CardProps extends CardHeading {
  /** For a table or a list that runs to the edges. */
  flush?: boolean;
  className?: string;
  children: ReactNode;
}

export function Card({ title, description, actions, flush, className, children }: CardProps) {
  return (
    <section className={clsx("min-w-0 rounded-lg border bg-surface print:break-inside-avoid", className)}>
      {title && (
        <div
          className={clsx(
            "flex justify-between gap-3 px-4 pt-3",
            description ? "items-start" : "items-center",
            flush && "border-b pb-3",
          )}
        >
          <div className="min-w-0">
            <h2 className="font-semibold">{title}</h2>
            {description && <div className="text-muted text-xs">{description}</div>}
          </div>
          {actions && (
            <div className="flex shrink-0 flex-wrap items-center justify-end gap-2 text-xs print:hidden">{actions}</div>
          )}
        </div>
      )}
      {flush ? children : <div className={clsx("px-4 pb-4", title ? "pt-3" : "pt-4")}>{children}</div>}
    </section>
  );
}

/** Among a card's actions: the way down to its rows. */
export function CardLink({ href, children }: { href: string; children: ReactNode }) {
  return (
    <Link href={href} className="link py-1">
      {children}
    </Link>
  );
}

/** A line of text in a `flush` card, such as one that stands in for its rows. */
export function CardNote({ children }: { children: ReactNode }) {
  return <p className="px-4 py-3 text-muted">{children}</p>;
}
