import { type Connection, NO_BASE_URL, parseConnection } from "../api/connection";
import { getCatalogue } from "../api/operations/catalogue";
import type { Service, Services } from "../api/service";
import { PentestError } from "../common/error";
import { describeProblem, type Problem, unknownKeys } from "../common/problem";
import { closest, quote } from "../common/text";
import { hasUnknown, isObject, type JsonObject, UNKNOWN } from "../common/values";
import { type Context, MODULE, OWN_INPUTS, parseUrn, type ResourceType } from "../host/contract";
import type { Lifecycle } from "../host/lifecycle";
import { reviseSecrets, seal } from "../host/secrets";
import { INPUT_FIELDS, pickForm } from "../model/form/fields";
import { flagProblems } from "../model/form/flags";
import { formToInputs, parseForm, parseValue, unknownFlags } from "../model/form/parse";
import { flagOf } from "../model/form/patch";
import type { Form, PartialForm } from "../model/form/types";
import { type Guardrails, parseGuardrails } from "../model/guardrails/config";

const CONFIG_KEYS = ["baseUrl", "apiKey", "guardrails", "skipFlagValidation"];
const CONNECTION_KEYS = ["baseUrl", "apiKey", "apiKeyEnv"];
/** Inputs that the SDK adds. */
const PLUMBING = [
  "__provider",
  "context",
  "organization",
  "templateUrn",
  "__templateState",
  "templatePasswords",
];

/** The part of `check` that both resources share. It collects problems, so that all are reported together. */
export class Check {
  readonly context: Context;
  readonly draft: PartialForm;
  readonly problems: Problem[] = [];
  readonly declaredAs: string;
  readonly #services: Services;
  readonly #olds: JsonObject;
  readonly #guardrails: Guardrails;
  /** Absent while it is unknown or wrong. */
  readonly #connection?: Connection;
  readonly #errors: string[] = [];

  constructor(services: Services, kind: ResourceType, olds: JsonObject, news: JsonObject) {
    this.#services = services;
    this.#olds = olds;
    this.context = news.context as Context;
    this.declaredAs = this.context.urn;

    // A transformation can add keys after the SDK has listed them.
    const keys = new Set([
      ...this.context.keys,
      ...Object.keys(news).filter((key) => !PLUMBING.includes(key)),
    ]);
    this.add(unknownKeys([...keys], [...INPUT_FIELDS, ...OWN_INPUTS[kind]]));
    const { problems, ...draft } = parseForm(news, pickForm(olds));
    this.draft = draft;
    this.add(problems);
    this.#guardrails = this.#readConfig();
    // `ignoreChanges` and transformations set it as an input of its own.
    this.#connection = this.#readConnection(news.connection ?? this.context.connection);
  }

  /** There are no old inputs on a create, nor in the second check of a replace. */
  get isNew(): boolean {
    return Object.keys(this.#olds).length === 0;
  }

  add(problems: Problem[]): void {
    this.problems.push(...problems);
  }

  /** Checks an input that is not part of the form. A wrong one counts as unknown from then on. */
  input<T>(
    field: string,
    kind: Parameters<typeof parseValue<T>>[1],
    given: unknown,
  ): T | typeof UNKNOWN | undefined {
    if (given === undefined || given === null) return undefined;
    if (given === UNKNOWN) return UNKNOWN;
    const { value, problems } = parseValue(field, kind, given);
    this.add(problems);
    return value ?? UNKNOWN;
  }

  /** The rules that apply to this resource. */
  guardrails(): Guardrails {
    const { exempt, ...rules } = this.#guardrails;
    const { name } = parseUrn(this.declaredAs);
    if (!exempt?.includes(name)) return rules;
    this.#services.runtime.warn(`${quote(name)} is exempt from pentest:guardrails.`);
    return {};
  }

  /**
   * Runs checks that need the service. A failure to reach it is reported beside the other problems.
   * @param required at apply, a missing key is such a failure. Otherwise `run` gets no service.
   */
  async withService(required: boolean, run: (service: Service | undefined) => Promise<void>): Promise<void> {
    try {
      const connection = this.#connection;
      const insist = required && !this.context.preview;
      await run(
        connection &&
          (await (insist ? this.#services.open(connection) : this.#services.openIfPossible(connection))),
      );
    } catch (error) {
      if (!(error instanceof PentestError)) throw error;
      this.#errors.push(error.message);
    }
  }

  /** Checks flags against the catalogue. Those in `accepted` have been checked before. */
  async validateFlags(service: Service, accepted: Form): Promise<void> {
    const flags = [
      ...Object.entries(this.draft.form.featureFlags ?? {}).filter(
        ([name, value]) => value !== flagOf(accepted, name),
      ),
      ...unknownFlags(this.draft.unknown).map((name) => [name, undefined]),
    ];
    if (flags.length === 0 || this.context.skipFlagValidation === "true") return;
    const catalogue = await getCatalogue(service);
    if (catalogue) this.add(flagProblems(Object.fromEntries(flags), catalogue));
  }

  /** Nothing from the service may go into `inputs`, or a saved plan could not hold an apply to them. */
  result(
    inputs: JsonObject,
    secretFields: readonly string[] = this.context.secretInputs,
  ): Awaited<ReturnType<Lifecycle["check"]>> {
    const reasons = [
      ...this.problems.map((problem) => describeProblem(problem, secretFields)),
      ...this.#errors,
    ];
    // With `property` set, Pulumi would print the value, even a secret one.
    if (reasons.length > 0)
      return { inputs: {}, failures: [...new Set(reasons)].map((reason) => ({ property: "", reason })) };
    const common = {
      ...formToInputs(this.draft),
      connection: this.#connection ?? UNKNOWN,
      declaredAs: this.declaredAs,
      secrets: reviseSecrets(this.draft, this.context.secretInputs, this.#olds),
    };
    return { inputs: seal({ ...common, ...inputs }), failures: [] };
  }

  #readConfig(): Guardrails {
    const { configKeys, guardrails: json, skipFlagValidation } = this.context;
    // A project with our name shares the namespace, so there only a near miss is taken for a typo.
    const isShared = parseUrn(this.declaredAs).project === MODULE;
    const suspects = configKeys.filter((key) => !isShared || closest(key, CONFIG_KEYS) !== undefined);
    this.add(unknownKeys(suspects, CONFIG_KEYS, `${MODULE}:`));
    if (![undefined, "true", "false"].includes(skipFlagValidation)) {
      this.add([
        { field: `${MODULE}:skipFlagValidation`, cause: "is not a boolean", fix: "Write true or false." },
      ]);
    }
    const { guardrails, problems } = parseGuardrails(json);
    this.add(problems);
    return guardrails;
  }

  #readConnection(given: unknown): Connection | undefined {
    const { connectionKeys, preview } = this.context;
    if (hasUnknown(given) || hasUnknown(connectionKeys)) return undefined;
    const { connection, problems } = parseConnection(isObject(given) ? given : {});
    problems.push(...unknownKeys(connectionKeys, CONNECTION_KEYS, "connection."));
    this.add(problems);
    if (problems.length > 0) return undefined;
    if (connection.baseUrl !== undefined) return connection;
    if (preview) this.#services.runtime.warn(`${NO_BASE_URL} This preview goes on without the service.`);
    else this.#errors.push(NO_BASE_URL);
    return { ...connection, baseUrl: (this.#olds.connection as Connection | undefined)?.baseUrl };
  }
}

export const NO_CATALOGUE_WARNING =
  "The guardrail maxRisk was not checked here, as no flag risks can be read. It is enforced at launch.";
