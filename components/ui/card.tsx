import clsx from "clsx";
import type { ReactNode } from "react";

interface CardProps {
  title?: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
  /** For a table or a list that runs to the edges. */
  flush?: boolean;
  className?: string;
  children: ReactNode;
}

export function Card({ title, description, actions, flush, className, children }: CardProps) {
  return (
    <section className={clsx("min-w-0 rounded-lg border bg-surface print:break-inside-avoid", className)}>
      {title && (
        <div className={clsx("flex items-start justify-between gap-3 px-4 pt-3", flush && "border-b pb-3")}>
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
