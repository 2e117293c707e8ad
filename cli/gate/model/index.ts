export { addressOf } from "../../../provider/model/scope/entry";
export * from "./acceptance";
export * from "./compare";
export * from "./finding";
export * from "./matching";
export * from "./severity";
