// What a method returns for a reply.

import { isMessage, type Message, toJson } from "@bufbuild/protobuf";
import { type Value, ValueSchema } from "@bufbuild/protobuf/wkt";
import type { Call } from "./call.js";
import { BatchResponseSchema } from "./gen/pb.js";
import { makeError } from "./status.js";

export type Reply = Message & { notice?: string; value?: Value };

/** For a batch, throws the error of the step that failed, if one did. */
export function resultOf(call: Call, reply: Reply): unknown {
  if (call.rpc.plain) return reply.value?.kind.case ? toJson(ValueSchema, reply.value) : null;
  if (!isMessage(reply, BatchResponseSchema)) return reply;
  const results = stepReplies(reply).map((answer, index) => resultOf(call.steps[index] as Call, answer));
  if (!reply.failure) return results;
  const { step, reason, message, input } = reply.failure;
  throw Object.assign(makeError(reason, `step ${step}: ${message}`, input), { step, results });
}

export function stepReplies(reply: Message): Reply[] {
  return isMessage(reply, BatchResponseSchema) ? reply.results.flatMap((result) => result.reply.value ?? []) : [];
}
