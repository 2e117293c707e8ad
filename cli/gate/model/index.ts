export * from "./acceptance";
export * from "./compare";
export * from "./finding";
export * from "./matching";
export * from "./severity";
