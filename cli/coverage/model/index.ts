export * from "./coverage";
export * from "./evidence";
export * from "./sweep";
