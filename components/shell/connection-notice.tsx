"use client";
import { usePathname, useSearchParams } from "next/navigation";
import { useConnection } from "@/components/live/connection";
import { Button, buttonClass } from "@/components/ui/button";
import { withQuery } from "@/components/ui/links";
import { Notice } from "@/components/ui/notice";
import { Time } from "@/components/ui/time";

const plainLink = (href: string, label: string) => (
  <a href={href} className={buttonClass({ small: true })}>
    {label}
  </a>
);

export function ConnectionNotice() {
  const { state, since } = useConnection();
  const here = withQuery(usePathname(), Object.fromEntries(useSearchParams()));
  switch (state) {
    case "live":
      return null;
    case "signed-out":
      return (
        <Notice
          tone="bad"
          actions={
            <>
              {plainLink(withQuery("/sign-in", { next: here }), "Sign in")}
              {plainLink("/emergency", "Emergency page")}
            </>
          }
        >
          You are signed out, so this screen no longer updates.
        </Notice>
      );
    case "lost":
      return (
        <Notice tone="bad" actions={plainLink("/emergency", "Emergency page")}>
          Connection to Checksix lost at <Time at={since} />. What you see may be out of date, and the fleet’s state is
          unknown. Reconnecting…
        </Notice>
      );
    case "outdated":
      return (
        <Notice
          tone="warn"
          actions={
            <Button small onClick={() => location.reload()}>
              Reload
            </Button>
          }
        >
          Checksix was upgraded, so this screen has not updated since <Time at={since} />. Reload it.
        </Notice>
      );
    case "stale":
      return (
        <Notice tone="warn">
          Some of this screen has not updated since <Time at={since} />. The core still answers, and the kill switch
          goes straight to it.
        </Notice>
      );
  }
}
