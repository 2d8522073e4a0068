//! Wraps the caller's script so that it can be evaluated, and copies its result.

use serde_json::Value;

use crate::chrome::CallError;
use crate::chrome::protocol::runtime::{Argument, CallFunctionOn, Evaluate, ReleaseObject};
use crate::error::{Error, Reason, Result};
use crate::limits;
use crate::page::bridge::scripts::TO_JSON;
use crate::page::bridge::{Evaluated, Remote, is_world_gone};
use crate::page::model::World;

/// The caller's script, wrapped so that it can be evaluated.
pub struct Program {
    expression: String,
    awaits: bool,
}

impl Program {
    /// Chooses the wrapping by having Chrome parse the script, so that it never runs twice.
    pub async fn new(world: &World, script: &str, arguments: &[Value]) -> Result<Self> {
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
        let function = if parameters_of(code).is_some() { Some(code) } else { function_in_brackets(code) };
        // Square brackets, because `(f)(x)` without its outer round ones would still parse in others.
        let bracketed = function.map_or_else(
            || format!("({trimmed}\n)"),
            |function| format!("(0, [{function}\n][0])({})", literals(arguments)),
        );
        let is_bracketed = (function.is_some() || code.starts_with('{')) && parses(&bracketed).await?;
        match function.and_then(parameters_of).filter(|_| is_bracketed) {
            Some(parameters) if arguments.is_empty() && needs_argument(parameters) => {
                return Err(Error::invalid("the script is a function with parameters. Give their values as args"));
            }
            None if !arguments.is_empty() => {
                Self { expression: format!("(async () => {{{script}\n}})"), awaits }.parse(world).await?;
                return Err(Error::invalid("args are for a script that is a function, such as (a, b) => a + b"));
            }
            _ => {}
        }
        // A block keeps `let` and `const` from clashing with the page's, and from lasting.
        let block = format!("{{{script}\n}}");
        let expression = if is_bracketed {
            bracketed
        } else if script.contains("return") && !parses(&block).await? {
            return Ok(Self { expression: format!("(async () => {block})()"), awaits: false });
        } else {
            block
        };
        Ok(Self { expression, awaits })
    }

    pub fn awaits(&self) -> bool {
        self.awaits
    }

    /// Fails if it is not valid, and runs none of it.
    pub async fn parse(&self, world: &World) -> Result<()> {
        Self { expression: format!("if (false) {}", self.expression), ..*self }.evaluate(world).await.map(drop)
    }

    /// As `evaluate`, but an object comes back as what `TO_JSON` makes of it.
    pub fn evaluate_and_copy<'a>(&'a self, world: &'a World) -> impl Future<Output = Result<Remote>> {
        let (source, depth, values) =
            (Value::from(self.expression.as_str()), limits::JSON_DEPTH, limits::RESULT_VALUES);
        // Only `eval` gives the value of statements. If the page has replaced it, nothing runs.
        let expression = format!(
            "(globalThis.eval + '').includes?.('[native code]') ? ((result, copy = value =>
               value && (typeof value == 'object' || typeof value == 'function') ? ({}).call(value, {depth}, {values}) : value
             ) => typeof result?.then == 'function' ? result.then(copy) : copy(result))((0, eval)({source})) : []",
            TO_JSON
        );
        let evaluating = world.link.call_as(Evaluate {
            await_promise: Some(true),
            return_by_value: Some(true),
            ..world.evaluating(expression)
        });
        async move {
            let result = outcome(world, evaluating.await)?;
            if result.value.is_array() { self.evaluate(world).await } else { Ok(result) }
        }
    }

    /// Sends the program at once.
    pub fn evaluate<'a>(&self, world: &'a World) -> impl Future<Output = Result<Remote>> + use<'a> {
        let evaluating = world.link.call_as(Evaluate {
            await_promise: Some(true),
            // The console's mode, in which `await` works at the top level.
            repl_mode: self.awaits.then_some(true),
            ..world.evaluating(&self.expression)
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

/// If it starts as a function does, the text from its first parameter on.
fn parameters_of(code: &str) -> Option<&str> {
    let start = code.strip_prefix("async").map_or(code, str::trim_start);
    let ends_word = |rest: &&str| rest.starts_with(|next: char| next == '(' || next.is_whitespace());
    if let Some(rest) = start.strip_prefix("function").filter(ends_word) {
        return Some(rest.split_once('(')?.1);
    }
    let head = start.split_once("=>")?.0.trim_end();
    let is_name = !head.is_empty() && head.chars().all(|letter| letter.is_alphanumeric() || "_$".contains(letter));
    let is_list = head.ends_with(')') && head.matches('(').count() == head.matches(')').count();
    if is_name { Some(head) } else { head.strip_prefix('(').filter(|_| is_list) }
}

fn needs_argument(parameters: &str) -> bool {
    let first = parameters.split([',', ')']).next().unwrap_or_default().trim();
    !first.is_empty() && !first.starts_with("...") && !first.contains('=')
}

/// JSON is JavaScript, but for a key that would set an object's prototype.
fn literals(arguments: &[Value]) -> String {
    let json = arguments.iter().map(Value::to_string).collect::<Vec<_>>().join(",");
    json.replace(r#"{"__proto__":"#, r#"{["__proto__"]:"#).replace(r#","__proto__":"#, r#",["__proto__"]:"#)
}

/// What stands in the brackets, unless it is plain that the function is called there.
fn function_in_brackets(code: &str) -> Option<&str> {
    let inner = code.strip_prefix('(')?.strip_suffix(')')?.trim();
    let is_arrow = !inner.trim_start_matches("async").trim_start().starts_with("function");
    (parameters_of(inner).is_some() && (is_arrow || inner.ends_with('}'))).then_some(inner)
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
                world.link.post(ReleaseObject { object_id: object });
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
    let arguments = arguments.into_iter().map(|value| Argument { value: value.into() });
    let reply = world.link.call_as(CallFunctionOn {
        object_id: object.into(),
        arguments: arguments.collect(),
        await_promise: Some(!by_value),
        return_by_value: Some(by_value),
        function_declaration: function.into(),
    });
    world.link.post(ReleaseObject { object_id: object.into() });
    outcome(world, reply.await)
}

pub async fn to_json(world: &World, result: Remote) -> Result<Value> {
    let mut copied = match result.object_id {
        Some(object) => {
            let limits = vec![limits::JSON_DEPTH, limits::RESULT_VALUES];
            call_on(world, &object, TO_JSON, limits, true).await?.value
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
