/** The op types that the specification names. A service may have more: any of its types is accepted. */
export type OpType =
  | "Agent"
  | "NetworkEnumeration"
  | "K8sPentest"
  | "InsiderThreatAttack"
  | "Phishing"
  | "AzureInternalPentest"
  | "ExternalAttack"
  | "AWSPentest"
  | "ExternalAssetDiscovery"
  | (string & {});

/** The value of a feature flag: a switch or a setting. */
export type FlagValue = boolean | number | string;

/** How likely a flag is to disrupt the systems under test. */
export type Risk = "none" | "low" | "moderate" | "high";

/** A git account to search for exposed repositories and secrets. */
export interface GitAccount {
  /** The user or organization, without spaces. */
  name: string;
  /** Where the account is hosted. */
  source: "GitHub" | "GitLab" | "Bitbucket";
}

/** The configuration of a pentest: the service's `ScheduleOpForm`, in camelCase. */
export interface Form {
  /** A free label for reports and the portal. */
  opName?: string;
  /**
   * The kind of pentest. Write `Agent` for an internal one, whatever your service calls it.
   * @default "Agent"
   */
  opType?: OpType;
  /**
   * Attack only these addresses. Takes a list or the text of a scope file: addresses, subnets
   * (`10.0.0.0/24`), ranges (`10.0.0.4-9`) and `#` comments. It must not be empty, and it excludes
   * `opParamMinScope` and `intelligentScope`.
   * @example ["10.0.0.0/16", "2001:db8::/64"]
   */
  opParamMaxScope?: string[];
  /**
   * Start with these addresses and spread to every host discovered, **without limit**. Written like
   * `opParamMaxScope`.
   */
  opParamMinScope?: string[];
  /**
   * Use no scope: start in the agent's /16 and spread **without limit**. Needed to launch without a
   * scope and to remove a template's last one. Clears the min and max scope.
   */
  intelligentScope?: boolean;
  /**
   * Never attack these addresses. Written like `opParamMaxScope`. An `Op` adds to its template's
   * blacklist and cannot shorten it.
   */
  opParamBlacklist?: string[];
  /**
   * Attack options by name; `pulumi-pentest flags` lists them. Flags that you don't name stay as they
   * are. Deleting the line of a switch turns it off.
   * @example { password_spray: true, zerologon: false }
   */
  featureFlags?: Record<string, FlagValue>;
  /** Public domains to search for open-source intelligence, such as leaked credentials. */
  osintDomains?: string[];
  /** Company names to search for open-source intelligence. */
  osintCompanyNames?: string[];
  /** Passwords to try. Always stored as a secret, and never read back from the service. */
  passwordsToSpray?: string[];
  /** Git accounts to search for exposed repositories and secrets. */
  gitAccounts?: GitAccount[];
  /** AWS accounts to search for attack paths: 12 digits each, as strings. */
  awsAccountIds?: string[];
  /** The group of authorized assets for an `ExternalAttack`. Excludes `inventoryOpScopeUuids`. */
  assetGroupUuid?: string;
  /** The authorized scopes for an `ExternalAttack` or `ExternalAssetDiscovery`. Excludes `assetGroupUuid`. */
  inventoryOpScopeUuids?: string[];
  /** Begin paused, to set up firewall rules first. On an `Op`, changing it to `false` resumes the pentest. */
  startPaused?: boolean;
  /** The shortest run, in minutes. */
  minimumRunTime?: number;
  /** The longest run, in minutes. `0` is no limit. */
  maximumRunTime?: number;
  /** The Runner that starts an internal pentest. Without one, run the script at `agentScriptUrl`. */
  runnerUuid?: string;
  /** The Runner by its name, where your service takes one. Excludes `runnerUuid`. */
  runnerName?: string;
  /** The network interface from which the agent attacks, where your service takes one. */
  networkInterface?: string;
  /** Credentials that the Runner injects at launch. */
  autoInjectedCredentialUuids?: string[];
  /** The targeted test to run. */
  targetedTestId?: string;
  /** Whether the agent runs in a Kubernetes cluster. A `K8sPentest` needs `true`. */
  k8sDeployment?: boolean;
  /** The node for a `K8sPentest`. */
  k8sNode?: string;
  /** The namespace for a `K8sPentest`. */
  k8sNamespace?: string;
  /** The service account for a `K8sPentest`. */
  k8sServiceAccountName?: string;
  /** The AWS connections for an `AWSPentest`. */
  awsConnectionUuids?: string[];
  /** Your account's global AWS connection identifier, for an `AWSPentest`. */
  awsConnectionIdentifierUuid?: string;
  /** Whether the pentest places tripwires. */
  enableTripwires?: boolean;
  /** The Azure tenant in which the agent's VM runs. */
  azureTenantId?: string;
  /** The Azure subscription of the agent's VM. */
  azureSubscriptionId?: string;
  /** The Azure subnet of the agent's VM. */
  azureSubnetName?: string;
  /** The Azure role given to the agent's VM. */
  azureRoleName?: string;
  /** Reported by the service, never set: the pentest covers all authorized assets. */
  allAuthorizedAssets?: boolean;
}

/** A form as the service holds it, without passwords. Empty fields are absent. */
export type ScheduleOpForm = Omit<Form, "passwordsToSpray" | "intelligentScope">;

export type FieldName = keyof Form;

/**
 * Why a value is not known: it is a secret, Pulumi has it only at apply, the service was not asked for it, or
 * it will be whatever the service has as its default.
 */
export type Reason = "secret" | "unknown" | "unread" | "default";

/** Something that is not known, and why. */
export interface Unknown {
  /** In a form: a field, or one flag as `featureFlags.<name>`. Elsewhere, a few words of ours. */
  what: string;
  why: Reason;
}

/** What can be known of a form so far. */
export interface PartialForm {
  form: Form;
  /** The fields and flags that have a value which cannot be seen. */
  unknown: Unknown[];
  /** Set if the fields and flags that are in neither may have values too: those that the portal owns. */
  rest?: Reason;
}
