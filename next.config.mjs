/** @type {import("next").NextConfig} */
export default {
  poweredByHeader: false,
  // `npm test` checks types; a first start need not wait for that.
  typescript: { ignoreBuildErrors: true },
  images: { unoptimized: true },
  turbopack: { root: import.meta.dirname },
};
