export type { CallOptions, ResultsOf, Step } from "./call.js";
export { Client } from "./client.js";
export type { ClientOptions } from "./connection.js";
export { BrowserdError } from "./error.js";
export * from "./gen/errors.js";
export type * from "./gen/options.js";
export { step } from "./gen/step.js";
export type { Session } from "./session.js";
