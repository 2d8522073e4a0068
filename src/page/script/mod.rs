//! Runs the caller's JavaScript and brings back its result.

mod clock;
mod program;

pub use clock::advance_clock;
use std::time::Duration;

use futures_util::FutureExt;
use program::{Program, to_json};
use serde_json::Value;
use tokio::time::timeout;

use super::bridge::scripts::CALLERS_WORLD;
use super::model::{Tab, World, WorldKind};
use super::navigation::{stop_script_unless_it_yields, title};
use super::outcome::report;
use crate::call::Call;
use crate::chrome::protocol::page::CreateIsolatedWorld;
use crate::error::{Error, Input, Reason, Result};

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

/// Stops the script if it is still running when the call gives up on it.
struct Running(Option<Tab>);

pub async fn execute(call: &Call, tab: &Tab, script: &str, arguments: &[Value], world: ScriptWorld) -> Result<Value> {
    let frame = if call.options.settle { report::begin(tab, None).await?.0 } else { tab.document().await? };
    let world = world_of(tab, world).await?;
    let program = Program::new(&world, script, arguments).await?;
    call.set_input(Input::Sent);
    call.waiting(Reason::TimedOut, "the script did not finish. An endless loop is stopped; a promise is left pending");
    let running = Running(Some(tab.clone()));
    // A page that is leaving answers no second call, so such a script's result is copied in the first.
    let mut evaluating = match !program.awaits() && LEAVING_WORDS.iter().any(|word| script.contains(word)) {
        true => program.evaluate_and_copy(&world).boxed(),
        false => program.evaluate(&world).boxed(),
    };
    // The title travels right behind the script. If it overtakes a promise, it is too old to use.
    let mut title = std::pin::pin!(title::ask(&frame));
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
    if !overtaken && let Some(Ok(title)) = tab.unless_leaving(title).await {
        title::note_fresh(&frame, &mut tab.context.state(), &title);
    }
    value
}

/// Runs a script until its result is truthy. One that throws is not ready yet, unless it does not parse.
pub async fn until_truthy(call: &Call, tab: &Tab, script: &str) -> Result<()> {
    let program = loop {
        let (revision, world) = (tab.revision()?, world_of(tab, ScriptWorld::Auto).await?);
        let parsing = async {
            let program = Program::new(&world, script, &[]).await?;
            program.parse(&world).await.map(|()| program)
        };
        match parsing.await {
            // A navigation is often the very thing waited for.
            Err(error) if error.reason == Reason::NavigationInterrupted => {}
            program => break program?,
        }
        let _ = timeout(POLL, tab.changed_since(revision)).await;
    };
    loop {
        let revision = tab.revision()?;
        let world = world_of(tab, ScriptWorld::Auto).await?;
        let running = Running(Some(tab.clone()));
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
        let _ = timeout(POLL, tab.changed_since(revision)).await;
    }
}

async fn world_of(tab: &Tab, wanted: ScriptWorld) -> Result<World> {
    loop {
        let revision = tab.revision()?;
        tab.document().await?;
        let worlds =
            tab.with(|tab| [WorldKind::Main, WorldKind::Callers].map(|kind| tab.main_frame().world(kind).cloned()))?;
        match (wanted, worlds) {
            (ScriptWorld::Main | ScriptWorld::Auto, [Some(main), _]) => return Ok(main),
            (ScriptWorld::Main, _) => {
                return Err(Error::new(Reason::ScriptFailed, "this page allows no scripts; use the isolated world"));
            }
            (_, [_, Some(isolated)]) => return Ok(isolated),
            // A script could break our library's world, so it gets another.
            _ => tab.link.post(CreateIsolatedWorld { frame_id: tab.main_id.clone(), world_name: CALLERS_WORLD }),
        }
        tab.changed_since(revision).await;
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
            tokio::spawn(stop_script_unless_it_yields(tab, YIELD_TIMEOUT));
        }
    }
}
