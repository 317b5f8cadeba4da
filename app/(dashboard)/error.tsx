"use client";
export { ScreenFailed as default } from "@/components/shell/screen-failed";
