import type * as pulumi from "@pulumi/pulumi";
import type { FlagValue, Form, GitAccount } from "../provider/model/form/types";

/** The fields that a program can declare. */
type Declarable = Omit<Form, "allAuthorizedAssets">;

type ScopeField = "opParamMaxScope" | "opParamMinScope" | "opParamBlacklist";

/** A list of addresses, subnets and ranges, or the text of a scope file. */
export type ScopeInput = string | readonly pulumi.Input<string>[];

type ValueOf<Name extends keyof Declarable> = Name extends ScopeField
  ? ScopeInput
  : Name extends "featureFlags"
    ? Record<string, pulumi.Input<FlagValue | undefined>>
    : Name extends "gitAccounts"
      ? readonly pulumi.Input<{ [Key in keyof GitAccount]: pulumi.Input<GitAccount[Key]> }>[]
      : NonNullable<Declarable[Name]> extends string[]
        ? readonly pulumi.Input<string>[]
        : Declarable[Name];

/** The form as an `OpTemplate` takes it. */
export type FormArgs = { [Name in keyof Declarable]?: pulumi.Input<ValueOf<Name> | undefined> };

/** The form as an `Op` takes it: `null` unsets what the template has, except its blacklist. */
export type OpFormArgs = {
  [Name in keyof Declarable]?: pulumi.Input<
    ValueOf<Name> | undefined | (Name extends "opParamBlacklist" ? never : null)
  >;
};

/** The declared fields as outputs. One that is not declared is `undefined`. */
export type FormOutputs = { readonly [Name in keyof Declarable]-?: pulumi.Output<Declarable[Name]> };
