import { findCredentials, type ServiceConnection } from "../api/connection";
import { getCatalogue } from "../api/operations/catalogue";
import type { Service, Services } from "../api/service";
import { PentestError } from "../common/error";
import type { Notice } from "../common/notice";
import { describeProblem, type Problem, unknownKeys } from "../common/problem";
import { canonicalJson, type JsonObject, UNKNOWN } from "../common/values";
import { emptyOutputProblems, ignoredIn, secretNamesIn } from "../host/context";
import { about, type Context } from "../host/contract";
import { reviseSecrets, SECRET_URL, unquotableFields } from "../host/secrets";
import { pickForm } from "../model/form/fields";
import { INPUT_FIELDS } from "../model/form/fieldTable";
import { flagProblems } from "../model/form/flags";
import { formToInputs, parseForm, parseValue } from "../model/form/parse";
import { flagsIn, pathsOf } from "../model/form/partial";
import { flagOf } from "../model/form/patch";
import { REACH_FIELDS } from "../model/form/reach";
import type { Form, PartialForm } from "../model/form/types";
import type { Rules } from "../model/guardrails";
import { declaredReach, rulesWithin } from "../model/guardrails";
import type { AddressSet } from "../model/scope/addresses";
import { EVERY_ADDRESS } from "../model/scope/addresses";
import { readRules, writeRules } from "./recorded";
import type { Run } from "./run";
import { checkConfig, checkConnection } from "./settings";
import type { Phase } from "./source";

/** Inputs that the SDK adds. */
const ADDED_INPUTS = ["__provider", "context", "organization", "templateUrn"];

export interface CheckRequest {
  type: string;
  inputNames: readonly string[];
  context: Context;
  /** The inputs of the last run. There are none on a create, nor in the second check of a replace. */
  olds: JsonObject;
  news: JsonObject;
  /** In the second check of a replace: the inputs that call for it, if `diff` was asked. */
  replaceReasons?: string[];
}

/** The part of `check` that all resources share. It collects problems, so that all are reported together. */
export class Check {
  readonly run: Run;
  readonly request: CheckRequest;
  readonly context: Context;
  readonly declared: PartialForm;
  readonly rules: Rules;
  /** Absent while it is unknown or wrong. */
  readonly connection?: ServiceConnection;
  /** The secret inputs, and the marks of `Revisions`. */
  readonly #secretNames: string[];
  #unquotable: readonly string[];
  readonly #services: Services;
  readonly #warn: (notice: Notice) => void;
  readonly #problems: Problem[] = [];
  readonly #errors: string[] = [];

  constructor(services: Services, run: Run, warn: (notice: Notice) => void, request: CheckRequest) {
    const { type, inputNames, olds, news } = request;
    this.#services = services;
    this.#warn = warn;
    this.run = run;
    this.request = request;
    this.context = request.context;
    this.#secretNames = secretNamesIn(this.context, olds, news);
    this.#unquotable = unquotableFields(this.#secretNames);

    // A transform can add keys after the SDK has listed them.
    const keys = [...this.context.keys, ...Object.keys(news).filter((key) => !ADDED_INPUTS.includes(key))];
    this.add(unknownKeys([...new Set(keys)], [...inputNames, "connection"]));
    const { problems, ...declared } = parseForm(news, pickForm(olds));
    this.declared = declared;
    const config = checkConfig(type, this.context, services.runtime, run);
    this.rules = config.rules;
    run.rules.set(this.context.urn, config.rules);
    // `ignoreChanges` and transforms set the connection as an input of its own.
    const given = news.connection ?? this.context.connection;
    const checked = checkConnection(given, olds.connection, this.context, services.runtime);
    this.connection = checked.connection;
    if (this.#secretNames.includes(SECRET_URL)) run.secretUrls.add(this.connection?.baseUrl);
    this.add([...problems, ...config.problems, ...checked.problems]);
    if (checked.error) this.fail(checked.error);
    this.add(emptyOutputProblems(this.context));
    for (const warning of [...config.warnings, ...checked.warnings]) warn(warning);
  }

  get isNew(): boolean {
    return Object.keys(this.request.olds).length === 0;
  }

  get phase(): Phase {
    return this.context.preview ? "preview" : "check";
  }

  get now(): number {
    return this.#services.runtime.now();
  }

  /** Equal for connections that are the same, however they are spelt. It may hold the key. */
  get connectionKey(): string {
    const { connection = {} } = this;
    return canonicalJson(findCredentials(connection, this.#services.runtime.env) ?? connection);
  }

  isSecret(name: string): boolean {
    return name === "passwordsToSpray" || this.#secretNames.includes(name);
  }

  isIgnored(name: string): boolean {
    return ignoredIn(this.context).includes(name);
  }

  /** From now on, no problem quotes a field's value. */
  withhold(): void {
    this.#unquotable = INPUT_FIELDS;
  }

  add(problems: Problem[]): void {
    this.#problems.push(...problems);
  }

  fail(...messages: string[]): void {
    this.#errors.push(...messages);
  }

  warn(item: Notice): void {
    this.#warn(about(this.context.urn, item));
  }

  /** Checks an input that is not part of the form. A wrong one counts as unknown from then on. */
  input<T>(field: string, type: Parameters<typeof parseValue<T>>[1]): T | typeof UNKNOWN | undefined {
    const given = this.request.news[field];
    if (given === undefined || given === null) return undefined;
    if (given === UNKNOWN) return UNKNOWN;
    const { value, problems } = parseValue(field, type, given);
    this.add(problems);
    return value ?? UNKNOWN;
  }

  /** Runs checks that need the service. A failure to reach it is reported beside the other problems. */
  async attempt(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof PentestError)) throw error;
      this.fail(error.message);
    }
  }

  /** As `attempt`. Without a key, the work is skipped. */
  async withService(work: (service: Service) => Promise<void>): Promise<void> {
    await this.attempt(async () => {
      const service = this.connection && (await this.#services.openIfPossible(this.connection));
      if (service) await work(service);
    });
  }

  /** Checks flags against the catalogue. Those in `accepted` have been checked before. */
  async validateFlags(service: Service, accepted: Form): Promise<void> {
    const { form, unknown } = this.declared;
    const flags = [
      ...Object.entries(form.featureFlags ?? {}).filter(([name, value]) => value !== flagOf(accepted, name)),
      ...flagsIn(pathsOf(unknown)).map((name) => [name, undefined]),
    ];
    if (flags.length === 0 || this.context.config.skipFlagValidation === "true") return;
    const catalogue = await getCatalogue(service);
    if (catalogue) this.add(flagProblems(Object.fromEntries(flags), catalogue));
  }

  /**
   * Nothing from the service may go into inputs, or a saved plan could not hold an apply to them.
   * @param last the inputs of the last run, which the second check of a replace is not given
   */
  inputs(own: JsonObject, last = this.request.olds): JsonObject {
    return {
      ...formToInputs(this.declared),
      connection: this.connection ?? UNKNOWN,
      declaredAs: this.context.urn,
      formerUrns: this.context.formerUrns,
      secrets: reviseSecrets(this.declared, this.#secretNames, this.request.olds),
      ...this.#recordedRules(last),
      ...own,
    };
  }

  /** The rules as the inputs keep them, which is how a later review knows those of the last apply. */
  #recordedRules(last: JsonObject): JsonObject {
    const { rules } = this;
    const isScoped = [...(rules.windows ?? []), ...(rules.freezes ?? [])].some(({ scope }) => scope);
    const addresses = isScoped ? this.#declaredReach() : [];
    if (addresses === undefined)
      return { __guardrails: UNKNOWN, __guardrailsChanged: rules.isSecret && UNKNOWN };
    const kept = rulesWithin(rules, addresses);
    // A review cannot compare secret rules, so it is told whether they differ from the last run's.
    const before = rules.isSecret && "declaredAs" in last && rulesWithin(readRules(last) ?? {}, addresses);
    const hasChanged = before && canonicalJson({ ...before, isSecret: true }) !== canonicalJson(kept);
    return { __guardrails: writeRules(kept), __guardrailsChanged: hasChanged || undefined };
  }

  /** The most that the code lets this resource reach. Absent while that is unknown. */
  #declaredReach(): AddressSet | undefined {
    const { template: handover } = this.context;
    if (handover === undefined && this.request.news.template === UNKNOWN) return undefined;
    // Which windows are kept would give a secret scope away.
    if (
      handover?.hasSecretScope ||
      REACH_FIELDS.some((name) => unquotableFields(this.#secretNames).includes(name))
    )
      return EVERY_ADDRESS;
    return declaredReach(
      this.declared,
      parseForm(pickForm(handover?.declared ?? {}, REACH_FIELDS) as JsonObject),
    );
  }

  /** One line, without any secret value. */
  describe(problem: Problem): string {
    return describeProblem(problem, this.#unquotable);
  }

  failures(): string[] {
    const problems = this.#problems.map((problem) => this.describe(problem));
    return [...new Set([...problems, ...this.#errors].map(this.run.secretUrls.redact))];
  }
}
