// A call as a value: which RPC, and its request.

import { create, type DescField, type DescMethod, fromJson, type JsonValue, type Message } from "@bufbuild/protobuf";
import { ValueSchema } from "@bufbuild/protobuf/wkt";
import { imageFormat, readUpload } from "./files.js";
import { InvalidArgumentError } from "./gen/errors.js";
import {
  BatchRequestSchema,
  FieldSchema,
  FileSchema,
  type Options,
  OptionsSchema,
  ScreenshotRequestSchema,
  StepSchema,
} from "./gen/pb.js";

/** Valid on every call. */
export interface CallOptions {
  /** Stops waiting for the call, which then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
}

export interface Rpc {
  method: DescMethod;
  positional: string[];
  required: string[];
  /** Sending it again cannot act twice. */
  repeatable: boolean;
  /** It changes nothing, so it may run anew after a crash. */
  reads: boolean;
  /** Its result is the reply's `value`. */
  plain: boolean;
  /** Its option `path` is no field of the request, but the file to which the reply is saved. */
  saves: boolean;
}

export type Request = Message & { sessionId?: string; options?: Options };

type Arguments = Record<string, unknown>;

export class Call {
  /** @internal */
  readonly rpc: Rpc;
  /** @internal */
  readonly request: Request;
  /** @internal */
  readonly signal: AbortSignal | undefined;
  /** @internal */
  readonly steps: readonly Step[] = [];
  /** @internal */
  readonly path: string | undefined;
  /** @internal */
  readonly onlyReads: boolean;

  constructor(rpc: Rpc, args: unknown[]) {
    const { signal, ...given } = nameArguments(rpc, args);
    const schema = rpc.method.input;
    const fields: Arguments = {};
    const options: Arguments = {};
    for (const [name, value] of Object.entries(given)) {
      const field = schema.field[name];
      if (field) fields[name] = value === undefined ? undefined : convert(field, value);
      else if (rpc.saves && name === "path") this.path = value as string | undefined;
      else if (schema.field.options && name in OptionsSchema.field) options[name] = value;
      else throw invalid(rpc, `there is no option ${name}`);
    }
    if (schema === BatchRequestSchema) {
      const steps: unknown = given.steps;
      if (!Array.isArray(steps) || !steps.every((step) => step instanceof Step)) {
        throw invalid(rpc, "expected a list of steps such as step.click(...)");
      }
      this.steps = [...steps];
      fields.steps = steps.map(stepMessage);
    }
    // The daemon would otherwise keep a large picture within gRPC's default limit, as a JPEG.
    if (schema === ScreenshotRequestSchema) fields.format ||= imageFormat(this.path);
    // The script of a WaitFor could change the page.
    this.onlyReads = rpc.reads && !fields.script;
    this.rpc = rpc;
    this.request = create(schema, { ...fields, options });
    this.signal = signal as AbortSignal | undefined;
  }
}

/** An action and its arguments, made by a method of `step`. It can be used any number of times. */
export class Step<Result = unknown, Reply = unknown> extends Call {
  /** For the type checker only. */
  declare readonly types?: { result: Result; reply: Reply };
}

/** What each step's method would have returned. */
export type ResultsOf<Steps extends readonly Step[]> = {
  -readonly [Index in keyof Steps]: Steps[Index] extends Step<infer Result> ? Result : never;
};

function nameArguments(rpc: Rpc, args: unknown[]): Arguments {
  const values = [...args];
  const last = values.at(-1);
  const position = rpc.method.input.field[rpc.positional[values.length - 1] ?? ""];
  const takesObject = position?.fieldKind === "message" || position?.fieldKind === "map";
  const isOptions = values.length > rpc.positional.length || (isRecord(last) && !takesObject);
  const options = isOptions ? (values.pop() ?? {}) : {};
  if (!isRecord(options) || values.length > rpc.positional.length || values.length < rpc.required.length) {
    throw invalid(rpc, `expected (${[...rpc.positional, "options"].join(", ")})`);
  }
  // With only as many values as are required, an optional position before them was left out.
  const names = values.length === rpc.required.length ? rpc.required : rpc.positional.slice(0, values.length);
  return { ...options, ...Object.fromEntries(names.map((name, index) => [name, values[index]])) };
}

function convert(field: DescField, value: unknown): unknown {
  const one = (item: unknown) => convertItem(field, item);
  if (field.message === FileSchema && typeof value === "string") return [one(value)];
  if (field.fieldKind === "list") return Array.isArray(value) ? value.map(one) : value;
  if (field.fieldKind !== "map") return one(value);
  return isRecord(value) ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, one(item)])) : value;
}

function convertItem({ message }: DescField, item: unknown): unknown {
  if (message === ValueSchema) return fromJson(ValueSchema, item as JsonValue);
  if (message === FieldSchema && typeof item === "string") return { selector: item };
  if (message === FileSchema && typeof item === "string") return readUpload(item);
  return item;
}

function stepMessage({ rpc, request }: Step): unknown {
  const action = StepSchema.fields.find((field) => field.message === rpc.method.input);
  return { action: { case: action?.localName, value: request } };
}

function isRecord(value: unknown): value is Arguments {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Uint8Array);
}

function invalid(rpc: Rpc, problem: string): InvalidArgumentError {
  return new InvalidArgumentError(`${rpc.method.localName}: ${problem}`, "not_sent");
}
