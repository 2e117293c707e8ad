import {
  type DocumentNode,
  type GraphQLError,
  type GraphQLSchema,
  getOperationAST,
  Kind,
  NoSchemaIntrospectionCustomRule,
  parse,
  specifiedRules,
  validate,
} from "graphql";

/** A query, parsed and validated. */
export interface Prepared {
  document?: DocumentNode;
  errors: readonly GraphQLError[];
  rootFields: string[];
  isMutation: boolean;
}

const MAX_KEPT = 500;
const prepared = new WeakMap<GraphQLSchema, Map<string, Prepared>>();

/** Validation is most of the cost of a request, and clients repeat their queries. */
export function prepare(schema: GraphQLSchema, query: string): Prepared {
  const known = prepared.get(schema) ?? new Map<string, Prepared>();
  prepared.set(schema, known);
  const result = known.get(query) ?? analyse(schema, query);
  if (known.size < MAX_KEPT) known.set(query, result);
  return result;
}

function analyse(schema: GraphQLSchema, query: string): Prepared {
  try {
    const document = parse(query);
    const operation = getOperationAST(document);
    return {
      document,
      errors: validate(schema, document, [...specifiedRules, NoSchemaIntrospectionCustomRule]),
      rootFields:
        operation?.selectionSet.selections.map((node) =>
          node.kind === Kind.FIELD ? node.name.value : "fragment",
        ) ?? [],
      isMutation: operation?.operation === "mutation",
    };
  } catch (error) {
    return { errors: [error as GraphQLError], rootFields: [], isMutation: false };
  }
}
