/** In a file of its own, so that the SDK can have them without loading the provider. */
export const TIMING_INPUTS = ["startOn", "window", "cron", "pauseHourly"] as const;

/** The service shows these to every reader of the account, so they cannot be secrets. */
export const PUBLIC_INPUTS = [...TIMING_INPUTS, "enabled", "scheduleName"];

export const SCHEDULE_INPUTS = [...PUBLIC_INPUTS, "template", "adopt"];
