import { sharing } from "../support/index.js";
import { describePlan, openStage, planOf, runPlan } from "./kills.js";

const it = sharing(openStage);

// Between them, these meet each victim and each scene. `npm run faults` runs many more.
for (const plan of [0, 1, 2, 3, 4].map(planOf)) it(describePlan(plan), (t) => runPlan(t, plan));
