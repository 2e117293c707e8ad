export * from "./coverage";
export * from "./evidence";
