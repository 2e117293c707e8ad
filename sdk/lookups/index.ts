/** Read-only questions to the service. A Read-only key serves them all. */
import * as pulumi from "@pulumi/pulumi";
import type {
  AssetGroup,
  FeatureFlag,
  Pentest,
  Runner,
  SessionUser,
  Weakness,
} from "../../provider/api/types";
import { type ConnectionArgs, openConnection } from "../connection";
import type {
  GetByNameArgs,
  GetOpTemplateArgs,
  GetOpTemplateResult,
  GetPentestArgs,
  GetPentestsArgs,
  GetWeaknessesArgs,
  LookupArgs,
  OutputArgs,
} from "./args";

/** A program that only declares resources never loads the API client. */
function answers(): typeof import("./answers") {
  return require("./answers");
}

/** Asks once every argument is known, which in a preview may be never. */
function lift<Args extends LookupArgs, Result>(
  ask: (args: Args) => Promise<Result>,
  args: object,
): pulumi.Output<Result> {
  const { connection, ...rest } = args as { connection?: pulumi.Input<ConnectionArgs> };
  return pulumi
    .all([rest, openConnection(connection)])
    .apply(([known, opened]) => ask({ ...known, connection: opened } as Args));
}

/** One pentest's state, times and counts. An unknown id is an error. */
export function getPentest(args: GetPentestArgs): Promise<Pentest> {
  return answers().pentest(args);
}

/** {@link getPentest} for arguments that may be outputs. */
export function getPentestOutput(args: OutputArgs<GetPentestArgs>): pulumi.Output<Pentest> {
  return lift(getPentest, args);
}

/**
 * The account's pentests, from all pages, newest first unless sorted.
 * @example
 * await getPentests({ filters: [{ field: "state", values: ["done"] }], limit: 10 });
 */
export function getPentests(args: GetPentestsArgs = {}): Promise<Pentest[]> {
  return answers().pentests(args);
}

/** {@link getPentests} for arguments that may be outputs. */
export function getPentestsOutput(args: OutputArgs<GetPentestsArgs> = {}): pulumi.Output<Pentest[]> {
  return lift(getPentests, args);
}

/**
 * A pentest's weaknesses, from all pages. Until it is done the list may be empty or short, so gate a
 * release with `pulumi-pentest wait`, not with this.
 * @example
 * await getWeaknesses({ opId, filters: [{ field: "severity", values: ["CRITICAL", "HIGH"] }] });
 */
export function getWeaknesses(args: GetWeaknessesArgs): Promise<Weakness[]> {
  return answers().weaknesses(args);
}

/** {@link getWeaknesses} for arguments that may be outputs. */
export function getWeaknessesOutput(args: OutputArgs<GetWeaknessesArgs>): pulumi.Output<Weakness[]> {
  return lift(getWeaknesses, args);
}

/** A template, by uuid or name, without managing it. */
export function getOpTemplate(args: GetOpTemplateArgs): Promise<GetOpTemplateResult> {
  return answers().opTemplate(args);
}

/** {@link getOpTemplate} for arguments that may be outputs. */
export function getOpTemplateOutput(args: OutputArgs<GetOpTemplateArgs>): pulumi.Output<GetOpTemplateResult> {
  return lift(getOpTemplate, args);
}

/** Every flag that the account's templates show, by name, with its type and risk. */
export function getFeatureFlags(args: LookupArgs = {}): Promise<FeatureFlag[]> {
  return answers().featureFlags(args);
}

/** {@link getFeatureFlags} for arguments that may be outputs. */
export function getFeatureFlagsOutput(args: OutputArgs<LookupArgs> = {}): pulumi.Output<FeatureFlag[]> {
  return lift(getFeatureFlags, args);
}

/** The Runner of this name, for `runnerUuid`. A missing or ambiguous name is an error. */
export function getRunner(args: GetByNameArgs): Promise<Runner> {
  return answers().runner(args);
}

/** {@link getRunner} for arguments that may be outputs. */
export function getRunnerOutput(args: OutputArgs<GetByNameArgs>): pulumi.Output<Runner> {
  return lift(getRunner, args);
}

/** The asset group of this name, for `assetGroupUuid`. A missing or ambiguous name is an error. */
export function getAssetGroup(args: GetByNameArgs): Promise<AssetGroup> {
  return answers().assetGroup(args);
}

/** {@link getAssetGroup} for arguments that may be outputs. */
export function getAssetGroupOutput(args: OutputArgs<GetByNameArgs>): pulumi.Output<AssetGroup> {
  return lift(getAssetGroup, args);
}

/** Whose key this is. */
export function getSessionUser(args: LookupArgs = {}): Promise<SessionUser> {
  return answers().user(args);
}

/** {@link getSessionUser} for arguments that may be outputs. */
export function getSessionUserOutput(args: OutputArgs<LookupArgs> = {}): pulumi.Output<SessionUser> {
  return lift(getSessionUser, args);
}
