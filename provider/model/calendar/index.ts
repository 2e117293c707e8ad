export * from "./days";
export * from "./intervals";
export * from "./parse";
export * from "./window";
export * from "./zone";
