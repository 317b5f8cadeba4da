import { notFound } from "next/navigation";

/** Keeps an unknown address inside the frame, where the kill switch is. */
export default function UnknownPage() {
  notFound();
}
