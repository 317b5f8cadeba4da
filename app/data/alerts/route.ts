import { alertsSource } from "@/app/(dashboard)/alerts/source";

export const { GET } = alertsSource;
