import clsx from "clsx";
import type { ComponentProps } from "react";
import { Link } from "./link";

const VARIANTS = {
  plain: "border border-edge/60 bg-surface hover:bg-sunken",
  primary: "bg-ink text-page hover:opacity-85",
  /** For stopping things, and for what cannot be undone. */
  stop: "bg-stop text-white hover:brightness-90",
  quiet: "text-muted hover:bg-sunken hover:text-ink",
};

export type ButtonVariant = keyof typeof VARIANTS;

interface Look {
  variant?: ButtonVariant;
  small?: boolean;
  className?: string;
}

export const buttonClass = ({ variant = "plain", small, className }: Look): string =>
  clsx(
    "inline-flex shrink-0 items-center justify-center gap-1.5 whitespace-nowrap rounded-md font-medium disabled:opacity-50 print:hidden [&>svg]:size-4",
    small ? "h-7 px-2 text-xs" : "h-9 px-3",
    VARIANTS[variant],
    className,
  );

export function Button({ variant, small, className, type = "button", ...props }: Look & ComponentProps<"button">) {
  return <button type={type} className={buttonClass({ variant, small, className })} {...props} />;
}

export function ButtonLink({ variant, small, className, ...props }: Look & ComponentProps<typeof Link>) {
  return <Link className={buttonClass({ variant, small, className })} {...props} />;
}
