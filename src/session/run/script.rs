//! Eval and RunFlow: the session's task serves what its agent's script asks for, in one place of the queue.

use std::time::{Duration, SystemTime};

use futures_util::future::OptionFuture;
use serde_json::{Map, Value, json};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::batch::{DEFAULT_TIMEOUT, inherit};
use super::files::{self, Sources};
use super::replay::Replay;
use super::worker::Worker;
use crate::actions::{self, Readings, Resources};
use crate::agent::{Agent, Message, Request, Running, Task, Thrown};
use crate::api::proto::{EvalRequest, EvalResponse, LookRequest, Receipt, RunFlowRequest, RunFlowResponse};
use crate::api::{Action, Reply, Runs, from_json, to_json};
use crate::call::Call;
use crate::error::{Error, Input, Reason, Result, ScriptFailure};
use crate::profile::Control;
use crate::session::flow_export::Record;
use crate::{limits, words};

/// A step that ran out of time with the script gets this long to be thrown, since its error says more.
const THROW_TIMEOUT: Duration = Duration::from_millis(100);
/// How long a stopped script gets to say where it was.
const STOP_TIMEOUT: Duration = Duration::from_secs(3);
const FAILURE_LOOK_BYTES: u32 = 3000;

/// How the last changing action ended, for `agent.wait('navigation')`.
pub struct Arrival {
    navigated: bool,
    url: String,
    at: SystemTime,
}

struct Finished {
    value: Value,
    log: Vec<String>,
    receipt: Option<Receipt>,
    look: String,
}

impl Arrival {
    pub fn of(receipt: &Receipt) -> Self {
        let navigated = receipt.navigation.is_some() || receipt.new_tab.is_some() || receipt.tab_closed;
        Self { navigated, url: if navigated { String::new() } else { receipt.url.clone() }, at: SystemTime::now() }
    }
}

impl Worker {
    pub(super) async fn eval(&mut self, call: &Call, request: EvalRequest) -> Result<EvalResponse> {
        if request.js.trim().is_empty() {
            return Err(Error::required("js"));
        }
        self.replay = Replay::default();
        let Finished { value, log, receipt, look } =
            self.script(call, Task::Script(request.js), &Sources::default()).await?;
        let (value, json) = if request.as_json {
            (None, value.to_string())
        } else {
            (Some(to_json::proto_value(value)), String::new())
        };
        Ok(EvalResponse { value, json, log, receipt, look, ..Default::default() })
    }

    pub(super) async fn run_flow(&mut self, call: &Call, request: RunFlowRequest) -> Result<RunFlowResponse> {
        if request.path.is_empty() {
            return Err(Error::required("path"));
        }
        self.replay = Replay::of(&request)?;
        let args = to_json::value(prost_types::value::Kind::StructValue(request.args.unwrap_or_default()).into());
        let (task, sources) = (Task::Flow { path: request.path, args }, Sources::new(request.sources)?);
        let Finished { value, log, receipt, look } = self.script(call, task, &sources).await?;
        let healed = std::mem::take(&mut self.replay.healed);
        Ok(RunFlowResponse {
            value: Some(to_json::proto_value(value)),
            healed,
            log,
            receipt,
            look,
            ..Default::default()
        })
    }

    async fn script(&mut self, call: &Call, task: Task, sources: &Sources) -> Result<Finished> {
        call.allow(DEFAULT_TIMEOUT);
        let agent = self.agent.take().filter(Agent::is_alive).map_or_else(Agent::start, Ok)?;
        let mut running = self.agent.insert(agent).run(task).ok_or_else(|| {
            Error::new(
                Reason::ScriptFailed,
                "an earlier script is still being stopped. Try again, or use another session",
            )
        })?;
        let outcome = self.serve(call, &mut running, sources).await;
        let (steps, log) = (running.steps(), running.take_log());
        drop(running);
        let value = match outcome {
            Ok(value) => value,
            Err(thrown) => return Err(self.failure(call, thrown, steps, log).await),
        };
        let receipt = self.closing_receipt(format!("ran {}", words::count(steps as usize, "step")));
        let look = if call.options.look { self.look_around(call, LookRequest::default()).await } else { String::new() };
        Ok(Finished { value, log, receipt: Some(receipt), look })
    }

    async fn serve(
        &mut self,
        call: &Call,
        running: &mut Running,
        sources: &Sources,
    ) -> std::result::Result<Value, Thrown> {
        let (hung_up, mut stop_at) = (call.caller().hung_up, call.deadline());
        loop {
            let message = tokio::select! {
                biased;
                () = hung_up.cancelled() => break,
                () = sleep_until(stop_at) => break,
                message = running.next() => message,
            };
            match message {
                Message::Done(outcome) => return outcome,
                Message::Ask(..) if call.time_left().is_zero() => {
                    running.stop();
                    break;
                }
                Message::Ask(request, answer) => {
                    self.replay.step = running.steps();
                    let _ = answer.send(self.grant(call, request, sources).await);
                    stop_at = call.deadline().max(Instant::now() + THROW_TIMEOUT);
                }
            }
        }
        running.stop();
        let ending = async {
            loop {
                if let Message::Done(outcome) = running.next().await {
                    break outcome;
                }
            }
        };
        let stopped = stopped_error(call);
        Err(match timeout(STOP_TIMEOUT, ending).await {
            Ok(Err(thrown)) if thrown.was_stopped => Thrown { error: stopped, ..thrown },
            Ok(Err(thrown)) => thrown,
            _ => stopped.into(),
        })
    }

    async fn grant(&mut self, call: &Call, request: Request, sources: &Sources) -> Result<Value> {
        let store = &self.services.store;
        Ok(match request {
            Request::Act { step, record } => self.act(call, step, record).await?,
            Request::Arrival => self.tell_arrival(),
            Request::Pause { ms } => {
                let pause = Duration::from_millis(ms.into());
                call.caller().hung_up.run_until_cancelled(sleep(pause.min(call.time_left()))).await;
                if call.time_left().is_zero() { return Err(stopped_error(call)) } else { Value::Null }
            }
            Request::Handoff { message } => self.hand_off(call, &message).await.map(|()| Value::Null)?,
            Request::FindFlow { path } => {
                let (file, text) = sources.find_flow(store, &path).await?;
                json!({"file": file.as_str(), "text": text})
            }
            Request::ReadFile { path } => files::read(store, &path).await?.into(),
            Request::ListFiles { folder } => files::list(store, &folder).await?.into(),
            Request::WriteFile { path, text } => {
                let path = path.parse()?;
                as_effect(call, store.write_file(&path, &text).await)?;
                path.as_str().into()
            }
            Request::DeleteFile { path } => as_effect(call, store.delete_file(&path.parse()?).await)?.into(),
        })
    }

    async fn act(&mut self, call: &Call, step: Map<String, Value>, record: Value) -> Result<Value> {
        let mut action = from_json::action(step)?;
        let record: Option<Record> = serde_json::from_value(record)
            .map_err(|error| Error::invalid(format!("the step's record cannot be read: {error}")))?;
        self.replay.move_to_base(&mut action);
        check_step(&action, &self.session.id).map_err(|error| error.about(actions::subject(&action)))?;
        inherit(action.options_mut(), &call.options);
        let has_effect = action.description().has_effect();
        // Only a step that settles hears what its page says.
        action.options_mut().settle |= record.as_ref().is_some_and(|record| !record.effects.said.is_empty());
        self.replay.record = record.filter(|_| action.description().runs == Runs::OnPage).map(Box::new);
        let result = self.step(action, call.as_caller()).await;
        self.replay.record = None;
        let result = if has_effect || result.is_err() { as_effect(call, result) } else { result };
        Ok(to_json::reply(result?).into())
    }

    /// A second wait is for another navigation, so the arrival is told only once.
    fn tell_arrival(&mut self) -> Value {
        let url = self.closing_receipt(String::new()).url;
        let here = || Arrival { navigated: false, url: url.clone(), at: SystemTime::now() };
        let Arrival { navigated, url, at } = self.arrival.replace(here()).unwrap_or_else(here);
        json!({"navigated": navigated, "url": url, "at": at.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs_f64() * 1000.0})
    }

    /// The session is busy meanwhile, so it does not expire.
    async fn hand_off(&self, call: &Call, message: &str) -> Result<()> {
        let (began, caller, mut control) = (Instant::now(), call.caller(), self.session.profile.watch_control());
        self.session.set_control(Control::parse("human", message)?.expect("control was named"));
        let problem = tokio::select! {
            _ = control.wait_for(|control| *control == Control::Agent) => None,
            () = sleep(limits::HANDOFF_TIME) => Some("nobody handed control back in ten minutes, so the agent has it again"),
            () = caller.hung_up.cancelled() => Some("the caller hung up"),
            Some(()) = OptionFuture::from(caller.deadline.map(sleep_until)) => {
                Some("the caller's deadline passed, and a person still has control")
            }
        };
        if began.elapsed() >= limits::HANDOFF_TIME {
            self.session.set_control(Control::Agent);
        }
        call.extend(began.elapsed());
        problem.map_or(Ok(()), |problem| Err(Error::new(Reason::TimedOut, format!("handoff: {problem}"))))
    }

    async fn failure(&mut self, call: &Call, thrown: Thrown, steps: u32, log: Vec<String>) -> Error {
        let place = thrown.places.first().cloned().unwrap_or_default();
        let whole = LookRequest { full: true, max_bytes: FAILURE_LOOK_BYTES, ..Default::default() };
        let look = self.look_around(call, whole).await;
        let script =
            ScriptFailure { file: place.file, line: place.line, step: thrown.step.unwrap_or(steps), look, log };
        Error { message: thrown.message(steps), script: Some(Box::new(script)), ..thrown.error }
    }

    /// It has a timeout of its own. A full one leaves the baseline of the session's other looks alone.
    async fn look_around(&mut self, call: &Call, request: LookRequest) -> String {
        let Some(context) = self.session.living_context() else { return "[no look: the page is gone]".into() };
        let looking = Call::start(Default::default(), call.caller());
        let readings = if request.full { &mut Readings::default() } else { &mut self.readings };
        let resources = Resources { readings, store: &self.services.store, watchers: &self.session.watchers };
        match actions::run(&context, &looking, Action::Look(request), resources).await {
            Ok(Reply::Look(look)) => look.text,
            Ok(other) => unreachable!("look answered as {}", other.name()),
            Err(error) => format!("[no look: {}]", error.reason.name()),
        }
    }
}

/// Notes that the script has changed something, or may have, so that nobody takes it as safe to repeat.
fn as_effect<T>(call: &Call, result: Result<T>) -> Result<T> {
    match &result {
        Ok(_) => call.set_input(Input::Sent),
        Err(error) if call.input() == Input::NotSent => call.set_input(error.input),
        Err(_) => {}
    }
    result
}

fn stopped_error(call: &Call) -> Error {
    if call.caller().hung_up.is_cancelled() {
        return Error::new(Reason::TimedOut, "the caller hung up");
    }
    let time = words::duration(call.time_allowed());
    Error::new(
        Reason::TimedOut,
        format!(
            "the script timed out after {time} and was stopped. If it has no endless loop, give it a longer timeout_ms"
        ),
    )
}

fn check_step(action: &Action, session_id: &str) -> Result<()> {
    let is_script = |action: &Action| matches!(action, Action::Eval(_) | Action::RunFlow(_));
    let inner = if let Action::Batch(batch) = action { batch.steps.as_slice() } else { &[] };
    if is_script(action) || inner.iter().filter_map(|step| step.action.as_ref()).any(is_script) {
        return Err(Error::invalid("a script cannot start another. Use Flow.run"));
    }
    if matches!(action, Action::CloseSession(_)) {
        return Err(Error::invalid("a script cannot close its session"));
    }
    if !["", session_id].contains(&action.session_id()) {
        return Err(Error::invalid("it names another session"));
    }
    actions::validate(action)
}
