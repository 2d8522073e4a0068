//! The few native functions under the agent's objects. `Host` in js/host.js describes them.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use rquickjs::context::EvalOptions;
use rquickjs::{Ctx, Function, Object};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use super::budget::Budget;
use super::{Message, Shared};
use crate::error::{Error, Reason, Result};

/// The task under way.
pub struct Current {
    pub shared: Arc<Shared>,
    pub messages: mpsc::Sender<Message>,
    /// Those with which its requests have failed.
    pub reasons: Vec<Reason>,
    /// The flow that threw a value with no stack.
    pub blamed_file: Option<String>,
}

pub type Slot = Rc<RefCell<Option<Current>>>;

pub fn install<'js>(ctx: &Ctx<'js>, slot: &Slot, budget: &Rc<Budget>) -> rquickjs::Result<()> {
    let host = Object::new(ctx.clone())?;
    let (current, budget) = (slot.clone(), budget.clone());
    let ask = move |request: String| {
        let answer = match current.borrow_mut().as_mut().filter(|_| !budget.must_stop()) {
            Some(current) => current.ask(&request),
            None => Err(stopped()),
        };
        match answer {
            Ok(value) => Value::from_iter([("value", value)]).to_string(),
            Err(error) => json!({"error": error.message, "reason": error.reason.name()}).to_string(),
        }
    };
    host.set("ask", Function::new(ctx.clone(), ask)?)?;

    let current = slot.clone();
    let log = move |line: String| current.borrow().iter().for_each(|current| current.shared.log.lock().push(&line));
    host.set("log", Function::new(ctx.clone(), log)?)?;

    let current = slot.clone();
    let count_step =
        move || current.borrow().as_ref().map_or(0, |current| current.shared.steps.fetch_add(1, Ordering::Relaxed) + 1);
    host.set("countStep", Function::new(ctx.clone(), count_step)?)?;

    let current = slot.clone();
    let blame = move |file: String| {
        if let Some(current) = current.borrow_mut().as_mut() {
            current.blamed_file.get_or_insert(file);
        }
    };
    host.set("blame", Function::new(ctx.clone(), blame)?)?;

    host.set("evaluate", Function::new(ctx.clone(), evaluate)?)?;
    host.set("isInContainer", ["/.dockerenv", "/run/.containerenv"].iter().any(|mark| Path::new(mark).exists()))?;
    ctx.globals().set("host", host)
}

pub fn evaluate<'js>(
    ctx: Ctx<'js>,
    source: String,
    file: String,
    awaits: bool,
) -> rquickjs::Result<rquickjs::Value<'js>> {
    let mut options = EvalOptions::default();
    (options.strict, options.promise, options.filename) = (false, awaits, Some(file));
    ctx.eval_with_options(source, options)
}

impl Current {
    fn ask(&mut self, request: &str) -> Result<Value> {
        let request = serde_json::from_str(request).map_err(|error| Error::invalid(error.to_string()))?;
        let (sender, answered) = oneshot::channel();
        self.messages.blocking_send(Message::Ask(request, sender)).map_err(|_| stopped())?;
        let answer = answered.blocking_recv().map_err(|_| stopped())?;
        if let Err(error) = &answer
            && !self.reasons.contains(&error.reason)
        {
            self.reasons.push(error.reason);
        }
        answer
    }
}

fn stopped() -> Error {
    Error::new(Reason::TimedOut, "the script is being stopped")
}
