import { INPUT_FIELDS } from "../../model/form/fields";

/** In a file of its own, so that the SDK can have it without loading the provider. */
export const OP_INPUTS = [...INPUT_FIELDS, "template", "triggers", "launchTag"];
