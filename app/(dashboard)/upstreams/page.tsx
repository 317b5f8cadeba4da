import { UpstreamsScreen } from "@/components/upstreams/upstreams-screen";
import { upstreamsSource } from "./source";

export const metadata = { title: "Upstreams" };

export default async function UpstreamsPage() {
  return <UpstreamsScreen live={await upstreamsSource.first()} />;
}
