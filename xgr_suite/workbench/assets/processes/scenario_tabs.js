// The forms of a YAML scenario.

import { casesForm } from "./scenario_cases.js";
import { mocksForm } from "./scenario_mocks.js";
import { namesIn } from "./scenario_names.js";
import { setupForm } from "./scenario_setup.js";
import { stepsForm } from "./scenario_steps.js";

const FORMS = { Steps: stepsForm, Setup: setupForm, "API mocks": mocksForm, Cases: casesForm };

export const scenarioTabs = (editor, project) =>
  Object.entries(FORMS).map(([name, form]) =>
    editor.formTab(name, (root) => form(root, namesIn(root, editor, project))),
  );
