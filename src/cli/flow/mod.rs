//! `browserd flow run`: flow files from disk, as a test run.

mod evidence;
mod junit;
mod sources;

use std::future::{pending, ready};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::{Args, Subcommand};
use evidence::write;
use futures_util::{FutureExt, StreamExt, TryStreamExt, stream};
use prost::Message;
use prost_types::value::Kind;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::input;
use super::output::{note, print};
use super::signals::stop_signal;
use crate::api::proto::{
    CloseSessionRequest, CreateSessionRequest, HealedStep, Options, RunFlowRequest, RunFlowResponse, StartTraceRequest,
    WatchEventsRequest,
};
use crate::api::to_json;
use crate::client::ClientError;
use crate::daemon::Remote;
use crate::error::{Error, Reason, Result};
use crate::{address, words};

/// How long the last events get to arrive once the flow has been answered.
const EVENT_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Subcommand)]
pub enum Command {
    /// Run flow files, each in a fresh session unless --session names one
    Run(RunArgs),
}

#[derive(Args)]
pub struct RunArgs {
    /// The flows, run in this order
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// What each flow gets as `args`: a JSON object, @FILE, or - for stdin
    #[arg(long, value_name = "JSON")]
    args: Option<String>,
    /// Write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Where to put the screenshot of each failure
    #[arg(long, value_name = "DIR", default_value = "flow-failures")]
    screenshots: PathBuf,
    /// How long each flow may take
    #[arg(long, value_name = "N", default_value_t = 60_000)]
    timeout_ms: u32,
    /// Write a trace of each file that fails into this folder
    #[arg(long, value_name = "DIR")]
    trace: Option<PathBuf>,
    /// Run on this site in the place of the one that a flow opens first
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// How many files run at a time
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: u16,
    /// Let a clear best match stand in for an exported step's missing element, and report it
    #[arg(long)]
    heal: bool,
}

/// How one file went.
struct Outcome {
    file: String,
    time: Duration,
    steps: Vec<String>,
    log: Vec<String>,
    healed: Vec<HealedStep>,
    result: std::result::Result<Value, ClientError>,
    screenshot: Option<PathBuf>,
    trace: Option<PathBuf>,
}

struct Runner<'a> {
    remote: Remote,
    given: &'a RunArgs,
    session: Option<String>,
    args: prost_types::Struct,
    as_json: bool,
    stopped: CancellationToken,
}

/// How far a file has come.
#[derive(Default)]
struct Progress {
    steps: Vec<String>,
    has_session: bool,
    is_traced: bool,
}

pub async fn run(command: Command, addr: Option<String>, session: Option<String>, as_json: bool) -> Result<ExitCode> {
    let Command::Run(given) = command;
    let args = given.args.as_deref().map_or(Ok(json!({})), input::json).map_err(|error| error.about("--args"))?;
    let Some(Kind::StructValue(args)) = to_json::proto_value(args).kind else {
        return Err(Error::invalid("--args must be a JSON object, such as '{\"user\": \"ada\"}', or @FILE"));
    };
    if session.is_some() && given.jobs > 1 {
        return Err(Error::invalid(
            "--jobs needs a session for each file, so leave out --session and BROWSERD_SESSION",
        ));
    }
    given
        .base_url
        .iter()
        .try_for_each(|base| address::origin(base).map(drop).map_err(|error| error.about("--base-url")))?;
    // A report that cannot be written should not cost a whole run, and an old one must not stand for this run.
    given.junit.iter().try_for_each(|path| write(path, b""))?;

    let stopped = CancellationToken::new();
    let runner = Runner { remote: Remote::new(addr), given: &given, session, args, as_json, stopped };
    let files = stream::iter(0..given.files.len()).take_while(|_| ready(!runner.stopped.is_cancelled()));
    let running = files.map(|index| runner.run_file(index).map(move |outcome| (index, outcome)));
    let stopping = stop_signal().map(|()| runner.stopped.cancel()).then(|()| pending());
    let mut outcomes: Vec<_> = tokio::select! {
        outcomes = running.buffer_unordered(given.jobs.into()).collect() => outcomes,
        never = stopping => never,
    };
    outcomes.sort_by_key(|(index, _)| *index);
    let outcomes: Vec<_> = outcomes.into_iter().map(|(_, outcome)| outcome).collect();
    let failed = outcomes.iter().filter(|outcome| outcome.result.is_err()).count();
    let healed = match outcomes.iter().map(|outcome| outcome.healed.len()).sum() {
        0 => String::new(),
        steps => format!(", {} healed", words::count(steps, "step")),
    };
    runner.say(&format!("{} passed, {failed} failed{healed}", outcomes.len() - failed));
    given.junit.iter().try_for_each(|path| write(path, junit::report(&outcomes).as_bytes()))?;
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Runner<'_> {
    async fn run_file(&self, index: usize) -> Outcome {
        let (path, began, mut progress) = (&self.given.files[index], Instant::now(), Progress::default());
        let file = path.display().to_string();
        self.say_at_once(&file);
        let session_id = self.session.clone().unwrap_or_else(|| format!("flow-{}", uuid::Uuid::new_v4().simple()));
        let answer = self.stopped.run_until_cancelled(self.run_flow(path, &session_id, &mut progress)).await;
        let answer = answer.unwrap_or_else(|| Err(Error::new(Reason::TimedOut, "the run was interrupted").into()));
        let (result, log, healed) = match answer {
            Ok(reply) => (Ok(reply.value.map_or(Value::Null, to_json::value)), reply.log, reply.healed),
            Err(error) => (Err(error.clone()), error.script.map(|script| script.log).unwrap_or_default(), Vec::new()),
        };
        let Progress { steps, has_session, is_traced } = progress;
        let mut outcome =
            Outcome { file, time: began.elapsed(), steps, log, healed, result, screenshot: None, trace: None };
        let wants_evidence = outcome.result.is_err() && has_session && !self.stopped.is_cancelled();
        let name = evidence::name(&self.given.files, index);
        if let Some(folder) =
            self.given.trace.as_ref().filter(|_| is_traced && (wants_evidence || self.session.is_some()))
        {
            let path = wants_evidence.then(|| folder.join(format!("{name}.zip")));
            let saved = evidence::stop_trace(&self.remote, &session_id, path).await;
            outcome.trace = saved.inspect_err(|error| note(&format!("  no trace: {error}"))).ok().flatten();
        }
        if wants_evidence {
            let shot =
                evidence::screenshot(&self.remote, &session_id, self.given.screenshots.join(name + ".png")).await;
            outcome.screenshot = shot.inspect_err(|error| note(&format!("  no screenshot: {error}"))).ok();
        }
        if has_session && self.session.is_none() {
            let _ = self.remote.unary(CloseSessionRequest { session_id, options: None }).await;
        }
        self.report(&outcome);
        outcome
    }

    async fn run_flow(
        &self,
        file: &Path,
        session_id: &str,
        progress: &mut Progress,
    ) -> std::result::Result<RunFlowResponse, ClientError> {
        let (path, sources) = sources::gather(file)?;
        match self.remote.unary(CreateSessionRequest { session_id: session_id.into(), ..Default::default() }).await {
            Err(error) if error.reason != Reason::SessionExists.name() => return Err(error),
            _ => progress.has_session = true,
        }
        if self.given.trace.is_some() {
            self.remote.unary(StartTraceRequest { session_id: session_id.into(), options: None }).await?;
            progress.is_traced = true;
        }
        let correlation_id = uuid::Uuid::new_v4().simple().to_string();
        let options =
            Options { correlation_id: correlation_id.clone(), timeout_ms: self.given.timeout_ms, ..Default::default() };
        let request = RunFlowRequest {
            session_id: session_id.into(),
            options: Some(options),
            path,
            args: Some(self.args.clone()),
            sources,
            base_url: self.given.base_url.clone().unwrap_or_default(),
            heal: self.given.heal,
        };
        let mut running = std::pin::pin!(self.remote.unary(request));
        let mut following = std::pin::pin!(self.follow(session_id, &correlation_id, &mut progress.steps));
        tokio::select! {
            reply = &mut running => {
                let _ = tokio::time::timeout(EVENT_TIMEOUT, following).await;
                reply
            }
            _ = &mut following => running.await,
        }
    }

    /// Shows the flow's steps as they end, until it does.
    async fn follow(
        &self,
        session_id: &str,
        correlation_id: &str,
        steps: &mut Vec<String>,
    ) -> std::result::Result<(), ClientError> {
        let request = &WatchEventsRequest { session_id: session_id.into(), after_sequence: 0 };
        let events = self.remote.call(|client| async move { client.stream(request.clone()).await }).await?;
        let mut events = std::pin::pin!(events);
        while let Some(event) = events.try_next().await? {
            let mark = match event.r#type.as_str() {
                _ if event.correlation_id != correlation_id => continue,
                "action_finished" | "action_failed" if event.action_name == "run_flow" => break,
                "action_finished" => "ok",
                "action_failed" => "failed",
                "control" => "control",
                _ => continue,
            };
            let time = words::duration(Duration::from_millis(event.duration_ms.into()));
            let line = format!("{mark}: {}", event.text)
                + &if mark == "control" { String::new() } else { format!(" ({time})") };
            self.say_at_once(&format!("  {line}"));
            steps.push(line);
        }
        Ok(())
    }

    fn report(&self, outcome: &Outcome) {
        if self.given.jobs > 1 {
            self.say(&outcome.file);
            outcome.steps.iter().for_each(|line| self.say(&format!("  {line}")));
        }
        if self.as_json {
            return print(&outcome.json().to_string());
        }
        outcome.log.iter().for_each(|line| print(&format!("  log: {line}")));
        for HealedStep { step, selector, new_selector } in &outcome.healed {
            print(&format!("  healed step {step}: replace {selector} with {new_selector}"));
        }
        let (file, time) = (&outcome.file, words::duration(outcome.time));
        match &outcome.result {
            Ok(Value::Null) => print(&format!("PASS {file} ({time})")),
            Ok(value) => print(&format!("PASS {file} ({time}): {value}")),
            Err(error) => {
                print(&format!("FAIL {file} ({time}): {error}"));
                error
                    .script
                    .iter()
                    .flat_map(|script| script.look.lines())
                    .for_each(|line| print(&format!("  | {line}")));
                outcome.screenshot.iter().for_each(|path| print(&format!("  screenshot: {}", path.display())));
                outcome.trace.iter().for_each(|path| print(&format!("  trace: {}", path.display())));
            }
        }
    }

    /// Files that run together would mix their lines, so theirs wait for the report.
    fn say_at_once(&self, text: &str) {
        if self.given.jobs == 1 {
            self.say(text);
        }
    }

    /// With `--json`, stdout has the results alone.
    fn say(&self, text: &str) {
        if self.as_json { note(text) } else { print(text) }
    }
}

impl Outcome {
    fn json(&self) -> Value {
        let (file, ms, log) = (&self.file, self.time.as_millis() as u64, &self.log);
        let healed: Value =
            self.healed.iter().map(|step| to_json::message("HealedStep", &step.encode_to_vec())).collect();
        match &self.result {
            Ok(value) => {
                json!({"success": true, "file": file, "duration_ms": ms, "log": log, "value": value, "healed": healed})
            }
            Err(error) => json!({
                "success": false, "file": file, "duration_ms": ms, "log": log, "error": error.message,
                "reason": error.reason, "screenshot": self.screenshot.as_ref().map(|path| path.to_string_lossy()),
                "trace": self.trace.as_ref().map(|path| path.to_string_lossy()),
            }),
        }
    }
}
