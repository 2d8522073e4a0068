//! Takes a client's commands, and refuses, answers or forwards each.

use std::borrow::Cow;
use std::time::Duration;

use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};
use tokio::time::timeout;

use super::allowed::{self, Scope};
use super::checks::{self, Params, text};
use super::relay::Relay;
use super::replies::{After, Asker, METHOD_NOT_FOUND, Pending, SERVER_ERROR, SESSION_NOT_FOUND};
use crate::api::proto::Proxy;
use crate::chrome::protocol::browser::GetVersion;
use crate::chrome::protocol::target::TargetInfo;
use crate::error::{Error, Result};
use crate::limits;
use crate::page::Tab;
use crate::page::devtools::ClientSetup;
use crate::page::input::{ForeignKey, prepare_shortcut};
use crate::profile::Control;
use crate::words::quote;

/// So many of a client's commands, or bytes, may stand in Chrome's queue in front of everyone else's.
const BURST_COMMANDS: usize = 64;
const BURST_BYTES: usize = 1 << 20;
/// A page that is busy for longer gets the keys of a shortcut without the clipboard.
const CLIPBOARD_TIMEOUT: Duration = Duration::from_secs(2);

/// What has been sent since Chrome was last known to have taken all of it.
#[derive(Default)]
pub struct Burst {
    commands: usize,
    bytes: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Command<'a> {
    id: i64,
    #[serde(borrow)]
    method: Cow<'a, str>,
    session_id: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

/// What becomes of a command that is allowed.
pub enum Step {
    /// It goes on with the parameters that it came with.
    Forward(After),
    /// It goes on with the parameters as they were checked, so that Chrome cannot read them in another way.
    Checked(Params, After),
    /// The same, but to the browser's session, where alone Chrome takes a context's id for it.
    ToBrowser(Params),
    Answer(Value),
    /// Its answer is on its way.
    Sent,
}

impl Relay {
    /// An error ends the connection. One of the command's own is its reply.
    pub(super) async fn on_command(&mut self, message: &str) -> Result<()> {
        let command: Command = serde_json::from_str(message)
            .map_err(|error| Error::invalid(format!("a message is no DevTools command: {error}")))?;
        let session = command.session_id.filter(|id| !id.is_empty()).unwrap_or_else(|| self.root.clone());
        let (asker, method) = (Asker { id: command.id, session }, &*command.method);
        self.session.note_use();
        let Some(target) = self.attachments.get(&asker.session).map(|attachment| attachment.target.clone()) else {
            self.refuse(&asker, SESSION_NOT_FOUND, "Session with given id not found.");
            return Ok(());
        };
        if let Some(refusal) = self.refusal(method, &target) {
            self.refuse(&asker, METHOD_NOT_FOUND, &refusal);
            return Ok(());
        }
        self.pace(message.len()).await?;
        let params = command.params.unwrap_or(serde_json::from_str("{}").expect("it is JSON"));
        match self.step(&asker, &target, method, params).await {
            Ok(step) => self.take_step(step, asker, method, params),
            Err(error) => self.refuse(&asker, SERVER_ERROR, &format!("{}: {error}", error.reason.name())),
        }
        self.contexts.find(&target.browser_context_id).unwrap_or(&self.contexts.default).note_command(method);
        Ok(())
    }

    fn refusal(&self, method: &str, target: &TargetInfo) -> Option<String> {
        let is_dedicated = || self.session.profile.read_request(|request| request.dedicated_browser).unwrap_or(false);
        match allowed::scope(method) {
            // Clients know a missing command by these words of Chrome's.
            None => Some(format!("{} wasn't found among the commands that browserd allows", quote(method))),
            Some(Scope::Page) if !["page", "iframe"].contains(&&*target.r#type) => {
                Some(format!("{} wasn't found here: browserd allows it on the session of a page", quote(method)))
            }
            Some(Scope::Target) if target.is_browser() => {
                Some(format!("browserd allows {method} on the session of a page or a worker, and not on the browser's"))
            }
            Some(Scope::DedicatedBrowser) if !is_dedicated() => Some(format!(
                "browserd allows {method} only in a session with dedicated_browser, because a trace covers all of Chrome"
            )),
            Some(_) => None,
        }
    }

    /// Lets Chrome take a burst before more follows, so that other sessions get their turn.
    async fn pace(&mut self, bytes: usize) -> Result<()> {
        if self.pending.len() >= limits::DEVTOOLS_OPEN_COMMANDS {
            let limit = limits::DEVTOOLS_OPEN_COMMANDS;
            return Err(Error::limit(format!("the client had more than {limit} commands unanswered")));
        }
        if self.pending.is_empty() {
            self.burst = Burst::default();
        } else if self.burst.commands >= BURST_COMMANDS || self.burst.bytes >= BURST_BYTES {
            self.browser.call(GetVersion {}).await?;
            self.burst = Burst::default();
        }
        self.burst.commands += 1;
        self.burst.bytes += bytes;
        Ok(())
    }

    fn take_step(&mut self, step: Step, asker: Asker, method: &str, params: &RawValue) {
        let written = |params: Params| Cow::Owned(to_raw_value(&params).expect("it was read from JSON"));
        let (sent_on, params, after) = match step {
            Step::Forward(after) => (asker.session.clone(), Cow::Borrowed(params), after),
            Step::Checked(params, after) => (asker.session.clone(), written(params), after),
            Step::ToBrowser(params) => (self.root.clone(), written(params), After::Nothing),
            Step::Answer(result) => return self.answer(&asker, result),
            Step::Sent => return,
        };
        let id = self.attachments[&sent_on].link.send_raw(method, &params);
        self.pending.insert(id, Pending { asker, sent_on, after });
    }

    async fn step(&mut self, asker: &Asker, target: &TargetInfo, method: &str, params: &RawValue) -> Result<Step> {
        if self.session.profile.control() != Control::Agent && allowed::is_input(method) {
            return Err(Error::paused());
        }
        match method {
            "Browser.close" => {
                self.is_closing = true;
                return Ok(Step::Answer(json!({})));
            }
            "Browser.setDownloadBehavior" | "Page.setDownloadBehavior" => {
                return self.set_download_behavior(asker, target, checks::read(params)?);
            }
            "Input.dispatchKeyEvent" if self.carries_out_shortcut(target, params).await => {
                return Ok(Step::Answer(json!({})));
            }
            // It reaches the renderer only when the first document is there, paused before its own scripts.
            "Page.addScriptToEvaluateOnNewDocument"
                if self.attachments[&asker.session].is_waiting && target.is_loading_without_opener() =>
            {
                return Ok(run_immediately(params));
            }
            "Page.bringToFront" => self.tab(target).iter().for_each(Tab::activate),
            "Page.disable" => self.stop_listening(&asker.session, target),
            "Page.enable" => self.inbox.listen_to_dialogs(&asker.session, &target.target_id),
            "Runtime.runIfWaitingForDebugger" if target.r#type == "page" => {
                return Ok(self.resume(&asker.session, target));
            }
            "Target.createBrowserContext" => return self.make_context(&checks::read(params)?).await,
            "Target.getBrowserContexts" => {
                let made: Vec<_> = self.contexts.made().map(|context| context.id()).collect();
                let default = self.contexts.default.id();
                return Ok(Step::Answer(json!({"browserContextIds": made, "defaultBrowserContextId": default})));
            }
            "Target.getTargets" => return Ok(Step::Forward(After::TargetsListed)),
            "Target.setAutoAttach" if target.is_browser() => {
                return self.set_auto_attach(asker, checks::read(params)?).await;
            }
            _ => {}
        }
        self.check(target, method, params).await
    }

    pub(super) fn tab(&self, target: &TargetInfo) -> Option<Tab> {
        self.contexts.find(&target.browser_context_id)?.tab(&target.target_id)
    }

    pub(super) fn stop_listening(&self, session: &str, target: &TargetInfo) {
        if self.inbox.stop_listening(session) {
            self.contexts.find(&target.browser_context_id).inspect(|context| context.answer_abandoned_dialogs());
        }
    }

    /// All contexts of a Chrome share its clipboard, so pages copy to the session's and paste from that.
    async fn carries_out_shortcut(&self, target: &TargetInfo, params: &RawValue) -> bool {
        let shortcut = serde_json::from_str::<ForeignKey>(params.get()).ok().and_then(|key| key.shortcut());
        let Some((shortcut, tab)) = shortcut.and_then(|shortcut| Some((shortcut, self.tab(target)?))) else {
            return false;
        };
        timeout(CLIPBOARD_TIMEOUT, prepare_shortcut(&tab, shortcut)).await.unwrap_or(false)
    }

    /// Our own session holds a new tab. Chrome answers this command after the others of the client's set-up.
    fn resume(&mut self, session: &str, target: &TargetInfo) -> Step {
        self.attachments.get_mut(session).expect("the command came on it").is_waiting = false;
        self.inbox.note_setup(&target.target_id, ClientSetup::Sent);
        Step::Forward(After::Resumed(target.target_id.clone()))
    }

    async fn make_context(&mut self, params: &Map<String, Value>) -> Result<Step> {
        checks::refuse_any(params, &["originsWithUniversalNetworkAccess"])?;
        let rules = text(params, "proxyBypassList")?.unwrap_or_default().split([',', ';']).map(str::trim);
        let bypass = rules.filter(|rule| !["", "<-loopback>"].contains(rule)).map(String::from).collect();
        let proxy =
            text(params, "proxyServer")?.map(|server| Proxy { server: server.into(), bypass, ..Proxy::default() });
        Ok(Step::Answer(json!({"browserContextId": self.contexts.make(proxy).await?})))
    }
}

/// A script that is too large to read goes on as it is.
fn run_immediately(params: &RawValue) -> Step {
    let Ok(mut params) = checks::read(params) else { return Step::Forward(After::Nothing) };
    params.insert("runImmediately".into(), true.into());
    Step::Checked(params, After::Nothing)
}
