//! The agent's thread: runs one task after another in one interpreter, within the caps.

use std::cell::RefCell;
use std::rc::Rc;

use rquickjs::{Context, Ctx, Function, Object, Persistent, Promise, Runtime, Value, qjs};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::budget::{Budget, Metered};
use super::host::{self, Current, Slot};
use super::thrown::{Place, Thrown};
use super::{Job, Message};
use crate::api::from_json;
use crate::error::{Error, Reason};
use crate::limits;

pub const THREAD_STACK_BYTES: usize = 2 * SCRIPT_STACK_BYTES;
const SCRIPT_STACK_BYTES: usize = 4 << 20;
const WATCHED_REJECTIONS: usize = 100;
/// The bundle of js/, which `make bundle` writes.
const GLOBALS: &str = include_str!("../bundles/agent.js");

type Outcome = Result<serde_json::Value, Thrown>;
/// Rejected promises that nothing handles yet, each with its error.
type Rejections = Rc<RefCell<Vec<[Persistent<Value<'static>>; 2]>>>;

struct Engine {
    context: Context,
    budget: Rc<Budget>,
    slot: Slot,
    rejections: Rejections,
    stack: Stack,
}

/// The interpreter's limit on its stack, which must be set while a script runs and holds the runtime's lock.
#[derive(Clone, Copy)]
struct Stack(*mut qjs::JSRuntime);

pub(super) fn serve(mut jobs: mpsc::Receiver<Job>) {
    let mut kept = None;
    while let Some(job) = jobs.blocking_recv() {
        if job.shared.stop.is_cancelled() {
            let unstarted = Error::new(Reason::TimedOut, "the script was stopped before it began");
            let _ = job.messages.blocking_send(Message::Done(Err(Thrown { was_stopped: true, ..unstarted.into() })));
            continue;
        }
        let messages = job.messages.clone();
        let outcome = kept.take().map_or_else(Engine::new, Ok).map_err(Thrown::from).and_then(|engine| {
            let outcome = engine.run(job);
            if engine.budget.used() > 2 * limits::SCRIPT_MEMORY_BYTES {
                return Err(out_of_memory("All variables were dropped to free it").into());
            }
            kept = Some(engine);
            outcome
        });
        let _ = messages.blocking_send(Message::Done(outcome));
    }
}

impl Engine {
    fn new() -> Result<Self, Error> {
        let failed = |cause: &dyn std::fmt::Display| Error::internal(format!("cannot start the interpreter: {cause}"));
        let (budget, slot, rejections) = (Rc::<Budget>::default(), Slot::default(), Rejections::default());
        budget.begin(CancellationToken::new());
        let runtime = Runtime::new_with_alloc(Metered(budget.clone())).map_err(|error| failed(&error))?;
        let context = Context::full(&runtime).map_err(|error| failed(&error))?;
        let stack = Stack(context.get_runtime_ptr());
        stack.allow(SCRIPT_STACK_BYTES);
        context.with(|ctx| {
            let loaded = host::install(&ctx, &slot, &budget)
                .and_then(|()| host::evaluate(ctx.clone(), prelude(), "<agent>".into(), false));
            loaded.map(drop).map_err(|_| failed(&Thrown::read(&ctx.catch(), &[]).error))
        })?;

        let watched = budget.clone();
        runtime.set_interrupt_handler(Some(Box::new(move || {
            let must_stop = watched.must_stop();
            // A promise's executor swallows the interruption. With no stack, no function can be entered again.
            if must_stop {
                stack.allow(1);
            }
            must_stop
        })));
        let noted = rejections.clone();
        runtime.set_host_promise_rejection_tracker(Some(Box::new(move |ctx, promise, error, is_handled| {
            let (mut noted, promise) = (noted.borrow_mut(), Persistent::save(&ctx, promise));
            if is_handled {
                noted.retain(|[rejected, _]| *rejected != promise);
            } else if noted.len() < WATCHED_REJECTIONS {
                noted.push([promise, Persistent::save(&ctx, error)]);
            }
        })));
        Ok(Self { context, budget, slot, rejections, stack })
    }

    fn run(&self, Job { task, shared, messages }: Job) -> Outcome {
        self.budget.begin(shared.stop.clone());
        self.stack.begin_here();
        self.slot.replace(Some(Current { shared, messages, reasons: Vec::new(), blamed_file: None }));
        self.context.with(|ctx| {
            let ended = self.perform(&ctx, serde_json::json!(task).to_string());
            let (is_exhausted, was_stopped) = (self.budget.is_exhausted(), self.budget.must_stop());
            let current = self.slot.take().expect("it was set above");

            self.budget.begin_clean_up();
            self.stack.allow(SCRIPT_STACK_BYTES);
            let outcome = match ended {
                Ok(Some(json)) if !is_exhausted => parse_result(&json).map_err(Thrown::from),
                Ok(_) => {
                    Err(Error::new(Reason::ScriptFailed, "the script waits for a promise that nothing will settle")
                        .into())
                }
                Err(value) => Err(Thrown::read(&value, &current.reasons)),
            };
            if entry(&ctx, "tidy").and_then(|tidy| tidy.call::<_, ()>((is_exhausted,))).is_err() {
                ctx.catch();
            }
            drain(&ctx);
            self.rejections.take();
            if is_exhausted {
                ctx.run_gc();
            }

            outcome.map_err(|mut thrown| {
                if thrown.places.is_empty() {
                    thrown.places.extend(current.blamed_file.map(|file| Place { file, line: 0 }));
                }
                if is_exhausted {
                    thrown.error = out_of_memory("The variables that it made were dropped");
                }
                Thrown { was_stopped: was_stopped && thrown.error.reason == Reason::ScriptFailed, ..thrown }
            })
        })
    }

    /// The task's value as JSON, `None` if it is left waiting, or what it threw.
    fn perform<'js>(&self, ctx: &Ctx<'js>, task: String) -> Result<Option<String>, Value<'js>> {
        let started = entry(ctx, "run").and_then(|run| run.call::<_, Promise>((task,))).map_err(|_| ctx.catch());
        let interruption = drain(ctx);
        let promise = started?;
        if let Some(interruption) = interruption {
            return Err(interruption);
        }
        let json = promise.result::<String>().transpose().map_err(|_| ctx.catch())?;
        let unhandled = self.rejections.take().into_iter().next();
        unhandled.and_then(|[_, error]| error.restore(ctx).ok()).map_or(Ok(json), Err)
    }
}

impl Stack {
    /// Measures from the caller's frame.
    fn begin_here(self) {
        // SAFETY: as in `allow`.
        unsafe { qjs::JS_UpdateStackTop(self.0) };
        self.allow(SCRIPT_STACK_BYTES);
    }

    fn allow(self, bytes: usize) {
        // SAFETY: only the engine and its runtime's own handler hold the pointer, on the runtime's one thread.
        unsafe { qjs::JS_SetMaxStackSize(self.0, bytes as _) };
    }
}

/// Runs the promises' jobs until none is left over for the next task. Only an interruption makes one fail.
fn drain<'js>(ctx: &Ctx<'js>) -> Option<Value<'js>> {
    let mut first = None;
    while let Err(failure) = ctx.drain_jobs() {
        first = first.or(failure.into_value(ctx).ok());
    }
    first
}

fn entry<'js>(ctx: &Ctx<'js>, name: &str) -> rquickjs::Result<Function<'js>> {
    ctx.globals().get::<_, Object>("$browserd")?.get(name)
}

fn parse_result(json: &str) -> Result<serde_json::Value, Error> {
    limits::check_bytes("the script ran, but its result", json.len(), limits::SCRIPT_RESULT_BYTES)?;
    from_json::value(json.as_bytes())
}

fn out_of_memory(consequence: &str) -> Error {
    let mebibytes = limits::SCRIPT_MEMORY_BYTES >> 20;
    Error::limit(format!("out of memory: a session's scripts and variables have {mebibytes} MiB. {consequence}"))
}

/// The script that defines the globals.
fn prelude() -> String {
    let (depth, values, flows) = (limits::JSON_DEPTH, limits::RESULT_VALUES, limits::FLOW_DEPTH);
    format!("host.limits = {{depth: {depth}, values: {values}, flows: {flows}}};\n{GLOBALS}")
}
