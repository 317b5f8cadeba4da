export default function Loading() {
  return (
    <div role="status" className="flex flex-col gap-4 motion-safe:animate-pulse">
      <span className="sr-only">Loading…</span>
      <div className="h-7 w-48 rounded-md bg-sunken" />
      <div className="h-64 rounded-lg bg-sunken" />
    </div>
  );
}
