import { livePage } from "@/app/_server/live-page";
import { upstreamsSource } from "@/app/data/sources";
import { UpstreamsScreen } from "@/components/upstreams/upstreams-screen";

export const metadata = { title: "Upstreams" };

export default livePage(upstreamsSource, UpstreamsScreen);
