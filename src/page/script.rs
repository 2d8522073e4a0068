//! Runs the caller's JavaScript and brings back its result.

use std::time::Duration;

use futures_util::FutureExt;
use serde_json::Value;
use tokio::time::timeout;

use super::Tab;
use super::bridge::frame::is_world_gone;
use super::bridge::remote::{Evaluated, Remote};
use super::model::state::World;
use super::targets::setup::CALLERS_WORLD;
use crate::call::Call;
use crate::chrome::CallError;
use crate::chrome::protocol::page::CreateIsolatedWorldParams;
use crate::chrome::runtime::{CallArgument, CallFunctionOnParams, EvaluateParams, ReleaseObjectParams};
use crate::error::{Error, Input, Reason, Result};
use crate::limits;

const TO_JSON: &str = include_str!("../injected/standalone/to_json.js");
/// At the deadline, a page that does not answer within this is taken to be running the caller's script.
const YIELD_TIMEOUT: Duration = Duration::from_millis(200);
const LEAVING_WORDS: &[&str] = &["location", "submit", "Submit", "click", "history", "navigat"];
const POLL: Duration = Duration::from_millis(25);

#[derive(Clone, Copy, PartialEq)]
pub enum ScriptWorld {
    Main,
    Isolated,
    Auto,
}

/// The caller's script, wrapped so that it can be evaluated.
struct Program {
    expression: String,
    awaits: bool,
}

/// Stops the script if it is still running when the call gives up on it.
struct Running(Option<Tab>);

impl Tab {
    pub async fn execute(&self, call: &Call, script: &str, world: ScriptWorld) -> Result<Value> {
        let frame = if call.options.settle { self.begin(None).await?.0 } else { self.document().await? };
        let world = self.world(world).await?;
        let program = Program::new(&world, script).await?;
        call.set_input(Input::Sent);
        call.waiting(
            Reason::TimedOut,
            "the script did not finish. An endless loop is stopped; a promise is left pending",
        );
        let running = Running(Some(self.clone()));
        // A page that is leaving answers no second call, so such a script's result is copied in the first.
        let mut evaluating = match !program.awaits && LEAVING_WORDS.iter().any(|word| script.contains(word)) {
            true => program.evaluate_and_copy(&world).boxed(),
            false => program.evaluate(&world).boxed(),
        };
        // The title travels right behind the script. If it overtakes a promise, it is too old to use.
        let mut title = std::pin::pin!(frame.title());
        let (result, overtaken) = tokio::select! {
            biased;
            result = &mut evaluating => (result, false),
            _ = &mut title => (evaluating.await, true),
        };
        let value = match result {
            Ok(result) => to_json(&world, result).await,
            Err(error) => Err(error),
        };
        running.finish();
        call.stop_waiting();
        if !overtaken && let Some(Ok(title)) = self.unless_leaving(title).await {
            let state = &mut *self.context.state();
            state.record.title_is_fresh = frame.note_title(state, &title);
        }
        value
    }

    /// Runs a script until its result is truthy. One that throws is not ready yet, unless it does not parse.
    pub async fn until_truthy(&self, call: &Call, script: &str) -> Result<()> {
        let program = loop {
            let (revision, world) = (self.revision()?, self.world(ScriptWorld::Auto).await?);
            let parsing = async {
                let program = Program::new(&world, script).await?;
                program.parse(&world).await.map(|()| program)
            };
            match parsing.await {
                // A navigation is often the very thing waited for.
                Err(error) if error.reason == Reason::NavigationInterrupted => {}
                program => break program?,
            }
            let _ = timeout(POLL, self.changed_since(revision)).await;
        };
        loop {
            let revision = self.revision()?;
            let world = self.world(ScriptWorld::Auto).await?;
            let running = Running(Some(self.clone()));
            let result = program.evaluate(&world).await;
            running.finish();
            match result {
                Ok(result) if result.is_truthy(&world) => return Ok(()),
                Ok(result) => call.waiting(Reason::TimedOut, format!("the script still gives {}", result.headline())),
                Err(error) if error.reason == Reason::ScriptFailed => {
                    call.waiting(Reason::TimedOut, format!("the script still throws {}", error.message));
                }
                Err(error) if error.reason == Reason::NavigationInterrupted => {}
                Err(error) => return Err(error),
            }
            let _ = timeout(POLL, self.changed_since(revision)).await;
        }
    }

    async fn world(&self, wanted: ScriptWorld) -> Result<World> {
        loop {
            let revision = self.revision()?;
            self.document().await?;
            match (
                wanted,
                self.with(|tab| (tab.main_frame().main_world.clone(), tab.main_frame().callers_world.clone()))?,
            ) {
                (ScriptWorld::Main | ScriptWorld::Auto, (Some(main), _)) => return Ok(main),
                (ScriptWorld::Main, _) => {
                    return Err(Error::new(
                        Reason::ScriptFailed,
                        "this page allows no scripts; use the isolated world",
                    ));
                }
                (_, (_, Some(isolated))) => return Ok(isolated),
                // Not our library's world, which a script could break.
                _ => self.link.post(CreateIsolatedWorldParams {
                    world_name: Some(CALLERS_WORLD.into()),
                    ..CreateIsolatedWorldParams::new(self.main.clone())
                }),
            }
            self.changed_since(revision).await;
        }
    }
}

impl Program {
    /// Chooses the wrapping by having Chrome parse the script, so that it never runs twice.
    async fn new(world: &World, script: &str) -> Result<Self> {
        let awaits = script.contains("await");
        let parses = async |wrapped: &str| {
            Self { expression: wrapped.into(), awaits }
                .parse(world)
                .await
                .map(|()| true)
                .or_else(|error| if error.reason == Reason::ScriptFailed { Ok(false) } else { Err(error) })
        };
        let trimmed = script.trim().trim_end_matches(';');
        // As a statement, an object would be a block and a function would not be called.
        let code = after_comments(trimmed);
        let function = if is_function(code) { Some(code) } else { function_in_brackets(code) };
        // Square brackets, because `(f)(x)` without its outer round ones would still parse in others.
        let bracketed =
            function.map_or_else(|| format!("({trimmed}\n)"), |function| format!("(0, [{function}\n][0])()"));
        // A block keeps `let` and `const` from clashing with the page's, and from lasting.
        let block = format!("{{{script}\n}}");
        let expression = if (function.is_some() || code.starts_with('{')) && parses(&bracketed).await? {
            bracketed
        } else if script.contains("return") && !parses(&block).await? {
            return Ok(Self { expression: format!("(async () => {block})()"), awaits: false });
        } else {
            block
        };
        Ok(Self { expression, awaits })
    }

    /// Fails if it is not valid, and runs none of it.
    async fn parse(&self, world: &World) -> Result<()> {
        Self { expression: format!("if (false) {}", self.expression), ..*self }.evaluate(world).await.map(drop)
    }

    /// As `evaluate`, but an object comes back as what js/standalone/to_json.js makes of it.
    fn evaluate_and_copy<'a>(&'a self, world: &'a World) -> impl Future<Output = Result<Remote>> {
        let (source, depth, values) =
            (Value::from(self.expression.as_str()), limits::JSON_DEPTH, limits::RESULT_VALUES);
        // Only `eval` gives the value of statements. If the page has replaced it, nothing runs.
        let expression = format!(
            "(globalThis.eval + '').includes?.('[native code]') ? ((result, copy = value =>
               value && (typeof value == 'object' || typeof value == 'function') ? ({}).call(value, {depth}, {values}) : value
             ) => typeof result?.then == 'function' ? result.then(copy) : copy(result))((0, eval)({source})) : []",
            function_in(TO_JSON)
        );
        let evaluating = world.link.call_as(EvaluateParams {
            unique_context_id: Some(world.id.clone()),
            await_promise: Some(true),
            return_by_value: Some(true),
            ..EvaluateParams::new(expression)
        });
        async move {
            let result = outcome(world, evaluating.await)?;
            if result.value.is_array() { self.evaluate(world).await } else { Ok(result) }
        }
    }

    /// Sends the program at once.
    fn evaluate<'a>(&self, world: &'a World) -> impl Future<Output = Result<Remote>> + use<'a> {
        let evaluating = world.link.call_as(EvaluateParams {
            unique_context_id: Some(world.id.clone()),
            await_promise: Some(true),
            // The console's mode, in which `await` works at the top level.
            repl_mode: self.awaits.then_some(true),
            ..EvaluateParams::new(&self.expression)
        });
        let awaits = self.awaits;
        async move {
            let result = outcome(world, evaluating.await)?;
            // In that mode Chrome awaits the program, but not a promise that it ends with.
            match &result.object_id {
                Some(object) if awaits => {
                    call_on(world, object, "function () { return this; }", Vec::new(), false).await
                }
                _ => Ok(result),
            }
        }
    }
}

impl Running {
    fn finish(mut self) {
        self.0 = None;
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(tab) = self.0.take() {
            tokio::spawn(tab.stop_script_unless_it_yields(YIELD_TIMEOUT));
        }
    }
}

fn after_comments(script: &str) -> &str {
    let mut code = script.trim_start();
    loop {
        let comment = |(start, end)| Some(code.strip_prefix(start)?.split_once(end)?.1);
        match [("//", "\n"), ("/*", "*/")].into_iter().find_map(comment) {
            Some(rest) => code = rest.trim_start(),
            None => return code,
        }
    }
}

/// Whether it starts as a function without parameters does.
fn is_function(code: &str) -> bool {
    let start = code.strip_prefix("async").map_or(code, str::trim_start);
    let ends_word = |rest: &str| rest.starts_with(|next: char| next == '(' || next.is_whitespace());
    start.strip_prefix("function").is_some_and(ends_word)
        || start.split_once("=>").is_some_and(|(head, _)| head.replace(' ', "") == "()")
}

/// What stands in the brackets, unless it is plain that the function is called there.
fn function_in_brackets(code: &str) -> Option<&str> {
    let inner = code.strip_prefix('(')?.strip_suffix(')')?.trim();
    let is_arrow = inner.trim_start_matches("async").trim_start().starts_with('(');
    (is_function(inner) && (is_arrow || inner.ends_with('}'))).then_some(inner)
}

fn outcome(world: &World, reply: std::result::Result<Evaluated, CallError>) -> Result<Remote> {
    match reply {
        Ok(Evaluated { exception_details: None, result }) => Ok(result),
        Ok(Evaluated { exception_details: Some(details), result }) => {
            for object in [details.exception.as_ref(), Some(&result)]
                .into_iter()
                .flatten()
                .filter_map(|thrown| thrown.object_id.clone())
            {
                world.link.post(ReleaseObjectParams::new(object));
            }
            Err(Error::new(Reason::ScriptFailed, details.headline()))
        }
        Err(CallError::Refused(message)) if is_world_gone(&message) => {
            Err(Error::new(Reason::NavigationInterrupted, "the page went away before the script's result was read"))
        }
        Err(CallError::Refused(message)) => Err(Error::new(Reason::ScriptFailed, message)),
        Err(error) => Err(error.into()),
    }
}

/// Calls a function on an object, and releases that.
async fn call_on(world: &World, object: &str, function: &str, arguments: Vec<usize>, by_value: bool) -> Result<Remote> {
    let arguments = arguments.into_iter().map(|value| CallArgument { value: Some(value.into()), ..Default::default() });
    let reply = world.link.call_as(CallFunctionOnParams {
        object_id: Some(object.to_owned().into()),
        arguments: Some(arguments.collect()),
        await_promise: Some(!by_value),
        return_by_value: Some(by_value),
        ..CallFunctionOnParams::new(function)
    });
    world.link.post(ReleaseObjectParams::new(object.to_owned()));
    outcome(world, reply.await)
}

/// The one function that a module of js/standalone/ exports.
pub(super) fn function_in(module: &str) -> &str {
    module.split_once("\nexport ").map_or(module, |(_, function)| function)
}

async fn to_json(world: &World, result: Remote) -> Result<Value> {
    let mut copied = match result.object_id {
        Some(object) => {
            let limits = vec![limits::JSON_DEPTH, limits::RESULT_VALUES];
            call_on(world, &object, function_in(TO_JSON), limits, true).await?.value
        }
        None if result.value.is_object() => result.value,
        None => {
            return Ok(match result.unserializable_value.as_deref() {
                Some("-0") => 0.into(),
                Some(big) if result.r#type == "bigint" => big.trim_end_matches('n').into(),
                _ => result.value,
            });
        }
    };
    match copied["problem"].as_str() {
        None => Ok(copied["json"].take()),
        Some("cyclic") => {
            Err(Error::new(Reason::ScriptFailed, "the script ran, but its result refers to itself. Return plain data"))
        }
        Some("deep") => {
            Err(Error::limit(format!("the script ran, but its result nests more than {} deep", limits::JSON_DEPTH)))
        }
        Some(_) => {
            Err(Error::limit(format!("the script ran, but its result has more than {} values", limits::RESULT_VALUES)))
        }
    }
}
