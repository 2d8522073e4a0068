// A call as a value: which RPC, and its request.

import { create, type DescField, type DescMethod, fromJson, type JsonValue, type Message } from "@bufbuild/protobuf";
import { ValueSchema } from "@bufbuild/protobuf/wkt";
import { InvalidArgumentError } from "./gen/errors.js";
import { BatchRequestSchema, type Options, OptionsSchema, ScreenshotRequestSchema, StepSchema } from "./gen/pb.js";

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
  /** Its result is the reply's `value`. */
  plain: boolean;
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

  constructor(rpc: Rpc, args: unknown[]) {
    const { signal, ...given } = nameArguments(rpc, args);
    const schema = rpc.method.input;
    const fields: Arguments = {};
    const options: Arguments = {};
    for (const [name, value] of Object.entries(given)) {
      const field = schema.field[name];
      if (field) fields[name] = value === undefined ? undefined : convert(field, value);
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
    if (schema === ScreenshotRequestSchema) fields.format ||= "png";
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
  if (field.message !== ValueSchema) return value;
  const json = (item: unknown) => fromJson(ValueSchema, item as JsonValue);
  if (field.fieldKind === "list") return (value as unknown[]).map(json);
  if (field.fieldKind !== "map") return json(value);
  return Object.fromEntries(Object.entries(value as Arguments).map(([key, item]) => [key, json(item)]));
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
