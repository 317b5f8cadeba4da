import { upstreamsSource } from "@/app/data/sources";
import { UpstreamsScreen } from "@/components/upstreams/upstreams-screen";

export const metadata = { title: "Upstreams" };

export default async function UpstreamsPage() {
  return <UpstreamsScreen live={await upstreamsSource.first()} />;
}
