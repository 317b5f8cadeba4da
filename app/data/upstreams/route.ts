import { upstreamsSource } from "@/app/(dashboard)/upstreams/source";

export const { GET } = upstreamsSource;
