//! `browserd flow run`: flow files from disk, as a test run.

mod junit;
mod sources;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::{Args, Subcommand};
use futures_util::TryStreamExt;
use prost_types::value::Kind;
use serde_json::{Value, json};

use super::input;
use super::output::{note, print};
use super::signals::stop_signal;
use crate::api::proto::{
    CloseSessionRequest, CreateSessionRequest, Options, RunFlowRequest, ScreenshotRequest, WatchEventsRequest,
};
use crate::api::to_json;
use crate::client::ClientError;
use crate::daemon::Remote;
use crate::error::{Error, Reason, Result};
use crate::words;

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
}

/// How one file went.
struct Outcome {
    file: String,
    time: Duration,
    steps: Vec<String>,
    log: Vec<String>,
    result: std::result::Result<Value, ClientError>,
    screenshot: Option<PathBuf>,
}

struct Runner<'a> {
    remote: Remote,
    given: &'a RunArgs,
    args: prost_types::Struct,
    as_json: bool,
}

pub async fn run(command: Command, addr: Option<String>, session: Option<String>, as_json: bool) -> Result<ExitCode> {
    let Command::Run(given) = command;
    let args = given.args.as_deref().map_or(Ok(json!({})), input::json).map_err(|error| error.about("--args"))?;
    let Some(Kind::StructValue(args)) = to_json::proto_value(args).kind else {
        return Err(Error::invalid("--args must be a JSON object, such as '{\"user\": \"ada\"}', or @FILE"));
    };
    // A report that cannot be written should not cost a whole run, and an old one must not stand for this run.
    given.junit.iter().try_for_each(|path| write(path, b""))?;

    let runner = Runner { remote: Remote::new(addr), given: &given, args, as_json };
    let (mut outcomes, mut stop) = (Vec::new(), std::pin::pin!(stop_signal()));
    let mut is_stopped = false;
    for file in &given.files {
        let (name, began) = (file.display().to_string(), Instant::now());
        runner.say(&name);
        let session_id = session.clone().unwrap_or_else(|| format!("flow-{}", uuid::Uuid::new_v4().simple()));
        let (mut steps, mut has_session) = (Vec::new(), false);
        let answer = tokio::select! {
            answer = runner.run_file(file, &session_id, &mut steps, &mut has_session) => answer,
            () = &mut stop => {
                is_stopped = true;
                Err(Error::new(Reason::TimedOut, "the run was interrupted").into())
            }
        };
        let (result, log) = match answer {
            Ok((value, log)) => (Ok(value), log),
            Err(error) => (Err(error.clone()), error.script.map(|script| script.log).unwrap_or_default()),
        };
        let mut outcome = Outcome { file: name, time: began.elapsed(), steps, log, result, screenshot: None };
        if outcome.result.is_err() && has_session && !is_stopped {
            let shot = runner.screenshot(file, &session_id, &outcomes).await;
            outcome.screenshot = shot.inspect_err(|error| note(&format!("  no screenshot: {error}"))).ok();
        }
        if has_session && session.is_none() {
            let _ = runner.remote.unary(CloseSessionRequest { session_id, options: None }).await;
        }
        runner.report(&outcome);
        outcomes.push(outcome);
        if is_stopped {
            break;
        }
    }
    let failed = outcomes.iter().filter(|outcome| outcome.result.is_err()).count();
    runner.say(&format!("{} passed, {failed} failed", outcomes.len() - failed));
    given.junit.iter().try_for_each(|path| write(path, junit::report(&outcomes).as_bytes()))?;
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Runner<'_> {
    /// The flow's value and its log.
    async fn run_file(
        &self,
        file: &Path,
        session_id: &str,
        steps: &mut Vec<String>,
        has_session: &mut bool,
    ) -> std::result::Result<(Value, Vec<String>), ClientError> {
        let (path, sources) = sources::gather(file)?;
        match self.remote.unary(CreateSessionRequest { session_id: session_id.into(), ..Default::default() }).await {
            Err(error) if error.reason != Reason::SessionExists.name() => return Err(error),
            _ => *has_session = true,
        }
        let correlation_id = uuid::Uuid::new_v4().simple().to_string();
        let options =
            Options { correlation_id: correlation_id.clone(), timeout_ms: self.given.timeout_ms, ..Default::default() };
        let args = Some(self.args.clone());
        let request = RunFlowRequest { session_id: session_id.into(), options: Some(options), path, args, sources };
        let mut running = std::pin::pin!(self.remote.unary(request));
        let mut following = std::pin::pin!(self.follow(session_id, &correlation_id, steps));
        let reply = tokio::select! {
            reply = &mut running => {
                let _ = tokio::time::timeout(EVENT_TIMEOUT, following).await;
                reply
            }
            _ = &mut following => running.await,
        }?;
        Ok((reply.value.map_or(Value::Null, to_json::value), reply.log))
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
            self.say(&format!("  {line}"));
            steps.push(line);
        }
        Ok(())
    }

    async fn screenshot(
        &self,
        file: &Path,
        session_id: &str,
        earlier: &[Outcome],
    ) -> std::result::Result<PathBuf, ClientError> {
        let request = ScreenshotRequest { session_id: session_id.into(), format: "png".into(), ..Default::default() };
        let image = self.remote.unary(request).await?.image;
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let name = |number| if number == 1 { format!("{stem}.png") } else { format!("{stem}-{number}.png") };
        let is_free = |path: &PathBuf| earlier.iter().all(|outcome| outcome.screenshot.as_ref() != Some(path));
        let path = (1..).map(|number| self.given.screenshots.join(name(number))).find(is_free).unwrap_or_default();
        write(&path, &image)?;
        Ok(path)
    }

    fn report(&self, outcome: &Outcome) {
        if self.as_json {
            return print(&outcome.json().to_string());
        }
        outcome.log.iter().for_each(|line| print(&format!("  log: {line}")));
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
            }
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
        match &self.result {
            Ok(value) => json!({"success": true, "file": file, "duration_ms": ms, "log": log, "value": value}),
            Err(error) => json!({
                "success": false, "file": file, "duration_ms": ms, "log": log, "error": error.message,
                "reason": error.reason, "screenshot": self.screenshot.as_ref().map(|path| path.to_string_lossy()),
            }),
        }
    }
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, bytes));
    written.map_err(|error| Error::invalid(format!("cannot write {}: {error}", path.display())))
}
