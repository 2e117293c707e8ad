export type { FlagValue, GitAccount, OpType, Risk, ScheduleOpForm } from "../provider/form/types";
export type { Connection, ConnectionArgs } from "./connection";
export type { FormArgs, OpFormArgs, ScopeInput } from "./formArgs";
export { Op, type OpArgs } from "./op";
export { OpTemplate, type OpTemplateArgs } from "./opTemplate";
