//! Replays the steps of an exported flow: strictly, and held to what was recorded of each.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::time::{Instant, sleep};
use url::Url;

use super::worker::Worker;
use crate::api::proto::{HealedStep, Receipt, RunFlowRequest};
use crate::api::{Action, Reply};
use crate::call::Call;
use crate::error::{Error, Input, Reason, Result};
use crate::page::network::{downloads, log};
use crate::page::{Context, find};
use crate::session::flow_export::{Effects, Record, class_of, request_of};
use crate::words::{fits, quote, shorten};
use crate::{address, selector};

/// How long a recorded effect may take to come after its step has settled, unless the step has a longer timeout.
const EFFECT_TIMEOUT: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(25);

/// What holds for the steps of the running script.
#[derive(Default)]
pub struct Replay {
    /// That of the step which is about to run.
    pub record: Option<Box<Record>>,
    /// The number of that step.
    pub step: u32,
    pub healed: Vec<HealedStep>,
    heals: bool,
    base_url: Option<Url>,
    /// The origin that the script opened first.
    own_origin: Option<url::Origin>,
    /// A request may come a step earlier than when it was recorded. Those up to this time have been accounted for.
    claimed_until: Option<SystemTime>,
}

/// The page as it was when a step began.
struct Start {
    sequence: u32,
    tabs: Vec<u32>,
    downloads: usize,
}

impl Replay {
    pub fn of(request: &RunFlowRequest) -> Result<Self> {
        let base = Some(&request.base_url).filter(|base| !base.is_empty());
        let base_url = base.map(|base| address::origin(base).and_then(|_| address::page_url(base, false)));
        let base_url = base_url.transpose().map_err(|error| error.about("base_url"))?;
        Ok(Self { heals: request.heal, base_url, claimed_until: Some(SystemTime::now()), ..Self::default() })
    }

    /// Moves the URL that a step opens to the site of `base_url`.
    pub fn move_to_base(&mut self, action: &mut Action) -> Option<()> {
        let base = self.base_url.as_ref()?;
        let typed = match action {
            Action::Navigate(request) => &mut request.url,
            Action::NewTab(request) => &mut request.url,
            Action::SendRequest(request) => &mut request.url,
            Action::Batch(batch) => {
                batch.steps.iter_mut().flat_map(|step| &mut step.action).for_each(|step| _ = self.move_to_base(step));
                return None;
            }
            _ => return None,
        };
        let url = if typed.starts_with('/') { base.join(typed).ok()? } else { address::page_url(typed, false).ok()? };
        let origin = Some(url.origin()).filter(url::Origin::is_tuple)?;
        let is_own = *self.own_origin.get_or_insert(origin.clone()) == origin;
        let mut moved = if is_own { base.clone() } else { url.clone() };
        moved.set_path(url.path());
        moved.set_query(url.query());
        moved.set_fragment(url.fragment());
        *typed = moved.into();
        Some(())
    }
}

impl Worker {
    pub(super) async fn replay_step(
        &mut self,
        context: &Arc<Context>,
        call: &Call,
        action: Action,
        Record { element, effects }: Record,
    ) -> Result<Reply> {
        let start = Start {
            sequence: self.session.watchers.timeline.last_sequence(),
            tabs: context.tabs().iter().map(|tab| tab.tab_id).collect(),
            downloads: downloads::list(context).len(),
        };
        self.replay.claimed_until.get_or_insert_with(SystemTime::now);
        let spare = element.clone().filter(|_| self.replay.heals).map(|traits| (traits, action.clone()));
        let mut healed = None;
        let mut reply = match (self.run_noted(context, call, action, element.is_some()).await, spare) {
            (Err(error), Some((traits, mut action))) if is_missing(&error, call) => {
                call.restart();
                let searching = async { find::successor(&context.tab(call.options.tab_id).await?, &traits).await };
                let Some(selector) = selector_mut(&mut action) else { return Err(error) };
                let found = call.bound(searching, String::new).await;
                let new_selector = match found.map(|found| selector::with_last_part(selector, &found?)) {
                    Ok(Some(new_selector)) => new_selector,
                    Ok(None) => {
                        return Err(Error {
                            message: format!("{error}. No element is clearly the recorded one"),
                            ..error
                        });
                    }
                    Err(_) => return Err(error),
                };
                let selector = std::mem::replace(selector, new_selector.clone());
                healed = Some(HealedStep { step: self.replay.step, selector, new_selector });
                let is_outside = |second: &Error| second.reason == Reason::ElementNotFound;
                self.run_noted(context, call, action, true)
                    .await
                    .map_err(|second| if is_outside(&second) { error } else { second })?
            }
            (result, _) => result?,
        };
        let Some(receipt) = reply.receipt_mut() else { return Ok(reply) };
        if let Some(HealedStep { selector, new_selector, .. }) = &healed {
            receipt.summary += &format!("; healed: {new_selector} in the place of {selector}");
        }
        if let Err(problem) = self.await_effects(context, call, &effects, receipt, &start).await {
            call.set_input(Input::Sent);
            return Err(Error::new(
                Reason::ExpectationFailed,
                format!("{problem}. The step did this: {}", receipt.summary),
            ));
        }
        self.replay.healed.extend(healed);
        Ok(reply)
    }

    async fn await_effects(
        &mut self,
        context: &Context,
        call: &Call,
        effects: &Effects,
        receipt: &Receipt,
        start: &Start,
    ) -> std::result::Result<(), String> {
        if let Some(problem) = effects.contradiction(receipt) {
            return Err(problem);
        }
        let allowed = Instant::now() + EFFECT_TIMEOUT.max(Duration::from_millis(call.options.timeout_ms.into()));
        let (caller, mut has_sent) = (call.caller(), effects.sent.is_empty());
        let deadline = caller.deadline.map_or(allowed, |latest| latest.min(allowed));
        loop {
            has_sent = has_sent || self.claim_request(context, effects)?;
            let lacking = match has_sent {
                true => self.lacking_effect(context, effects, receipt, start),
                false => {
                    Some(format!("the page did not send {}, as it did when the step was recorded", effects.request().0))
                }
            };
            match lacking {
                None => return Ok(()),
                Some(problem) if Instant::now() + POLL >= deadline || caller.hung_up.is_cancelled() => {
                    return Err(problem);
                }
                Some(_) => sleep(POLL).await,
            }
        }
    }

    /// Whether the recorded request has been sent and answered.
    fn claim_request(&mut self, context: &Context, effects: &Effects) -> std::result::Result<bool, String> {
        let (request, class) = effects.request();
        let mut submissions = log::submissions(context);
        submissions.retain(|sent| Some(sent.at) > self.replay.claimed_until && fits(request, &request_of(sent)));
        if let Some(sent) = submissions.iter().rfind(|sent| class.is_none() || class_of(sent).as_deref() == class) {
            self.replay.claimed_until = Some(sent.at);
            return Ok(true);
        }
        match submissions.last().filter(|sent| sent.status > 0).zip(class) {
            Some((sent, class)) => {
                Err(format!("{request} was answered with {}, where the record has {class}", sent.status))
            }
            None => Ok(false),
        }
    }

    fn lacking_effect(&self, context: &Context, effects: &Effects, receipt: &Receipt, start: &Start) -> Option<String> {
        let (tabs, events) = (context.tabs(), self.session.watchers.timeline.since(start.sequence));
        // A step that was recorded without settling may have seen a page that only leads on.
        let passed = events.iter().filter(|event| event.r#type == "navigation").map(|event| &event.url);
        let mut urls = passed.chain(receipt.navigation.iter().map(|navigation| &navigation.url)).chain([&receipt.url]);
        if !effects.url.is_empty() && !urls.any(|url| effects.is_reached_by(url)) {
            let now = tabs.iter().find(|tab| tab.active).map_or(&receipt.url, |tab| &tab.url);
            return Some(format!("the page is {}, where the record has {}", shorten(now, 200), quote(&effects.url)));
        }
        if effects.new_tab && receipt.new_tab.is_none() && tabs.iter().all(|tab| start.tabs.contains(&tab.tab_id)) {
            return Some("the recorded tab did not open".into());
        }
        (effects.download && downloads::list(context).len() <= start.downloads)
            .then(|| "the recorded download did not begin".into())
    }
}

fn is_missing(error: &Error, call: &Call) -> bool {
    // The target of a drag has no record.
    error.reason == Reason::ElementNotFound && error.message.starts_with("nothing") && call.input() == Input::NotSent
}

fn selector_mut(action: &mut Action) -> Option<&mut String> {
    action.texts_mut().into_iter().find(|(field, _)| *field == "selector")?.1.first_mut()
}
