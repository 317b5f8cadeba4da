"use client";
import { Search } from "lucide-react";
import { useEffect, useState } from "react";
import { Button } from "@/components/ui/button";
import { PaletteDialog } from "./palette-dialog";

export function Palette() {
  const [open, setOpen] = useState(false);
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      if (event.key !== "k" || !(event.metaKey || event.ctrlKey)) return;
      event.preventDefault();
      setOpen(true);
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
  return (
    <>
      <Button
        variant="quiet"
        aria-label="Find"
        aria-keyshortcuts="Control+K Meta+K"
        className="px-2!"
        onClick={() => setOpen(true)}
      >
        <Search aria-hidden />
        <span className="max-md:hidden">Find</span>
        <kbd aria-hidden className="rounded border px-1 font-sans text-xs max-md:hidden">
          Ctrl K
        </kbd>
      </Button>
      {open && <PaletteDialog onClose={() => setOpen(false)} />}
    </>
  );
}
