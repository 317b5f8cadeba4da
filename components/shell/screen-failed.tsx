"use client";
import { Button, buttonClass } from "@/components/ui/button";
import { Page } from "@/components/ui/page";
import { Code } from "@/components/ui/text";

export function ScreenFailed({ error }: { error: Error & { digest?: string } }) {
  return (
    <Page
      title="This screen failed"
      description="The fault is in the dashboard or in reading the store. It says nothing about the agents."
    >
      {error.digest && (
        <p>
          The server’s log has the cause under <Code>{error.digest}</Code>.
        </p>
      )}
      <div className="flex gap-2">
        <Button onClick={() => location.reload()}>Try again</Button>
        <a href="/emergency" className={buttonClass({})}>
          Emergency kill switch
        </a>
      </div>
    </Page>
  );
}
