export type {
  AssetGroup,
  FeatureFlag,
  Filter,
  FilterValue,
  ListQuery,
  Pentest,
  Runner,
  SessionUser,
  Sort,
  Weakness,
} from "../provider/api/types";
export type { FlagValue, GitAccount, OpType, Risk, ScheduleOpForm } from "../provider/model/form/types";
export type { Connection, ConnectionArgs } from "./connection";
export type { FormArgs, OpFormArgs, ScopeInput } from "./formArgs";
export * from "./lookups";
export type * from "./lookups/args";
export { Op, type OpArgs } from "./op";
export { OpTemplate, type OpTemplateArgs } from "./opTemplate";
export { type RotaSite, rota } from "./rota";
export { Schedule, type ScheduleArgs, type ScheduleCron, type ScheduleWindow } from "./schedule";
export * as scope from "./scope";
