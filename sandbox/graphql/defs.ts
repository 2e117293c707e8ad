import {
  type GraphQLSchema,
  getNamedType,
  isEnumType,
  isInputObjectType,
  isObjectType,
  printType,
} from "graphql";

interface Def {
  id: string;
  name: string;
  type: string;
  type_name: string;
  parent_id?: string;
  declaration: string | (() => string);
  fields?: Def[];
}

/** The answer to `graphql_def`, for a type, an enum, `Type.field` or `Enum.VALUE`. */
export function describe(schema: GraphQLSchema, id: string): Def | undefined {
  const [name = "", member] = id.split(".");
  const type = schema.getType(name);
  if (!type) return undefined;
  const memberDef = (memberName: string, memberType: string, typeName: string): Def => ({
    id: `${name}.${memberName}`,
    name: memberName,
    type: memberType,
    type_name: typeName,
    parent_id: name,
    declaration: `${memberName}: ${memberType}`,
  });
  let fields: Def[] = [];
  if (isEnumType(type)) fields = type.getValues().map((value) => memberDef(value.name, name, name));
  if (isObjectType(type) || isInputObjectType(type)) {
    fields = Object.values(type.getFields()).map((field) =>
      memberDef(field.name, String(field.type), String(getNamedType(field.type))),
    );
  }
  if (member !== undefined) return fields.find((field) => field.id === id);
  return { id, name, type: name, type_name: name, declaration: () => printType(type), fields };
}
