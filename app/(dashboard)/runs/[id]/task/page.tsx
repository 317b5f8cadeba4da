import { livePage } from "@/app/_server/live-page";
import { taskSource } from "@/app/data/sources";
import { TaskScreen } from "@/components/peers/task-screen";

export const metadata = { title: "Task" };

export default livePage(taskSource, TaskScreen);
