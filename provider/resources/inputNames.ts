/** In a file of their own, so that the SDK can have them without loading the provider. */
import { INPUT_FIELDS } from "../model/form/fieldTable";

export const TEMPLATE_INPUTS = [...INPUT_FIELDS, "uuid", "templateName"];

export const OP_INPUTS = [...INPUT_FIELDS, "template", "triggers", "launchTag"];
