import { ButtonLink } from "@/components/ui/button";
import { Page } from "@/components/ui/page";

export default function NotFound() {
  return (
    <Page
      title="Not found"
      description="Nothing has this address. Check the link and its filters, or find a run, an agent or an entry with Ctrl K."
    >
      <ButtonLink href="/" className="self-start">
        Go to the overview
      </ButtonLink>
    </Page>
  );
}
