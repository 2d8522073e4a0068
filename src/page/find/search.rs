//! Finds a selector's element in any frame and runs an operation on it, trying again as the page changes.

use std::time::Duration;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until, timeout};

use super::survey::{Query, Surveyed, best, survey, survey_counting};
use crate::api::proto::Element;
use crate::call::Call;
use crate::error::{Error, Input, Reason, Result};
use crate::page::bridge::frame::{Description, Frame};
use crate::page::input::gesture::LastEvent;
use crate::page::model::refs::{resolve_ref, stale};
use crate::page::{Operation, Tab};
use crate::selector::{Part, Selector};
use crate::words::{count, element_phrase};

/// For changes that no mutation announces, such as the end of a transition.
const POLL: Duration = Duration::from_millis(100);
/// The nearest candidates are worked out this long into the wait, and again this long before its end.
const DIAGNOSIS_LEAD: Duration = Duration::from_millis(400);
/// As js/aim.js says it.
const SCROLLING: &str = "is being scrolled to";
const LISTED_CANDIDATES: usize = 4;

pub struct Search<'a> {
    pub tab: &'a Tab,
    pub call: &'a Call,
    parts: Vec<Part>,
    /// The document of the ref that the selector starts with.
    anchor: Option<Frame>,
    /// Of the input that follows a try, if the page is to report on that unasked.
    pub last_event: Option<LastEvent>,
    /// How many tries found the element and yet did not succeed.
    pub tries: u32,
    /// The tab's revision and the time when the latest try began.
    latest: (u64, Instant),
    next_closed_scan: Instant,
    /// When to work out the nearest candidates, soonest last.
    diagnoses: Vec<Instant>,
    nearest: String,
    /// Starts its messages, in an action with two selectors.
    label: &'static str,
}

pub struct Found<T> {
    pub element: Element,
    pub matched: u32,
    pub value: T,
    pub frame: Frame,
    pub node: u32,
}

#[allow(clippy::large_enum_variant, reason = "it is matched at once, and the large one is the usual one")]
pub enum Attempt<T> {
    Missing,
    Blocked { soon: bool },
    Done(Found<T>),
}

#[derive(Deserialize)]
struct Answer<T> {
    invalid: Option<String>,
    #[serde(default)]
    stale: bool,
    found: Option<Operated<T>>,
}

#[derive(Deserialize)]
struct Operated<T> {
    outcome: Outcome<T>,
    element: Description,
    matched: u32,
}

/// Mirrors `Outcome` in js/globals.d.ts.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Outcome<T> {
    Blocked {
        blocked: String,
        #[serde(default)]
        soon: bool,
    },
    Refused {
        refused: String,
    },
    Done {
        done: T,
    },
}

impl<T> Found<T> {
    pub fn with<U>(self, value: U) -> Found<U> {
        Found { value, element: self.element, matched: self.matched, frame: self.frame, node: self.node }
    }
}

impl<'a> Search<'a> {
    pub fn new(tab: &'a Tab, call: &'a Call, selector: &Selector) -> Result<Self> {
        let mut parts = selector.parts.clone();
        let mut anchor = None;
        if let Part::Ref { number } = parts[0] {
            let (frame, node) = resolve_ref(tab, number)?;
            (parts[0], anchor) = (Part::Node { node }, Some(frame));
        }
        let now = Instant::now();
        let late = now + call.time_left().saturating_sub(DIAGNOSIS_LEAD);
        let diagnoses = vec![late, late.min(now + DIAGNOSIS_LEAD)];
        Ok(Self {
            tab,
            call,
            parts,
            anchor,
            last_event: None,
            tries: 0,
            latest: (0, now),
            next_closed_scan: now,
            diagnoses,
            nearest: String::new(),
            label: "",
        })
    }

    pub fn labelled(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    /// A search for an element that was found before.
    pub fn again<T>(&self, found: &Found<T>) -> Self {
        let (parts, anchor) = (vec![Part::Node { node: found.node }], Some(found.frame.clone()));
        Self { parts, anchor, last_event: None, tries: 0, diagnoses: Vec::new(), nearest: String::new(), ..*self }
    }

    /// The frame where the search begins, and what it looks for.
    pub fn start(&self) -> (Option<Frame>, &[Part]) {
        (self.anchor.clone().or_else(|| self.tab.main_frame()), &self.parts)
    }

    /// Runs an operation of js/operations.js once the element is ready for it.
    pub async fn run<T: DeserializeOwned>(&mut self, operation: Operation, request: Value) -> Result<Found<T>> {
        loop {
            match self.attempt(operation, request.clone()).await? {
                Attempt::Done(found) => return Ok(self.end_with(found)),
                other => self.wait(&other).await?,
            }
        }
    }

    /// The element's rendered text. Closed roots are looked for only where there is a sign of one.
    pub async fn text(&mut self) -> Result<String> {
        #[derive(Deserialize)]
        struct Read {
            text: String,
            partial: bool,
        }
        loop {
            let Read { text, partial } = self.run(Operation::Text, Value::Null).await?.value;
            if !partial || !self.tab.open_closed_roots().await? {
                return Ok(text);
            }
        }
    }

    /// Waits until the operation can no longer be done: the element is gone, or no longer passes.
    pub async fn until_not(&mut self, operation: Operation, still: &str) -> Result<()> {
        let (mut seen_in, halfway) = (None, Instant::now() + self.call.time_left() / 2);
        loop {
            match self.attempt::<IgnoredAny>(operation, Value::Null).await {
                Ok(Attempt::Done(found)) => {
                    self.call.waiting(Reason::TimedOut, format!("{} is still {still}", element_phrase(&found.element)));
                    seen_in = Some(found.frame.id);
                    self.pause(POLL).await;
                }
                Err(error) if error.reason != Reason::RefStale => return Err(error),
                Err(_) => return Ok(()),
                // A page between two documents has shown nothing either way.
                Ok(_) if self.tab.main_frame().is_none() => self.pause(POLL).await,
                Ok(_) if self.tab.open_closed_roots().await? => {}
                Ok(_) => {
                    let is_in_doubt = match &seen_in {
                        Some(frame) => self.tab.has_passed_over(frame)?,
                        None => Instant::now() < halfway && self.tab.awaits_a_frame()?,
                    };
                    if !is_in_doubt {
                        return Ok(());
                    }
                    self.call.waiting(Reason::TimedOut, "its frame is too busy to tell whether it has gone");
                    self.pause(POLL).await;
                }
            }
        }
    }

    /// Tries once, and notes in the call what stood in the way.
    pub async fn attempt<T: DeserializeOwned>(&mut self, operation: Operation, request: Value) -> Result<Attempt<T>> {
        self.latest = (self.tab.revision()?, Instant::now());
        self.tab.forget_passed_over();
        let (Some(top), _) = self.start() else { return Ok(Attempt::Missing) };
        let query = Query::new(&self.parts, self.call.options.strict);
        let alone = self.tab.with(|tab| tab.frames.len() == 1)? || matches!(self.parts[..], [Part::Node { .. }]);
        let report = self.last_event.map(|after| json!({"after": after, "goOn": self.call.options.settle}));
        let in_frame = |frame: &Frame, query: &Query, only_unbeatable: bool| {
            let record = &mut self.tab.context.state().record;
            (record.acting_frame, record.hit) = (Some(frame.id.clone()), None);
            json!({
                "query": query, "operation": operation, "request": request, "onlyUnbeatable": only_unbeatable, "report": report,
            })
        };

        let focus = self.parts == [Part::Focus];
        if !query.strict && (alone || !focus) {
            let attempt = self.operate(operation, &top, in_frame(&top, &query, !alone), None).await?;
            if alone || !matches!(attempt, Attempt::Missing) {
                return Ok(attempt);
            }
        }
        let surveyed = survey_counting(top.clone(), query.clone()).await?;
        refuse_ambiguity(&surveyed)?;
        // The focus is in the innermost frame that claims it.
        let best = if focus { surveyed.last() } else { best(&surveyed) };
        let matched = surveyed.iter().map(|found| found.findings.matched).sum();
        match best {
            Some(best) if !best.shown && !operation.works_unseen() => {
                self.call.waiting(Reason::ElementNotActionable, "the match is in a frame that is not visible");
                Ok(Attempt::Blocked { soon: false })
            }
            Some(best) => {
                self.operate(operation, &best.frame, in_frame(&best.frame, &best.query, false), Some(matched)).await
            }
            // Only this tells a stale ref from a miss.
            None if self.anchor.is_some() => self.operate(operation, &top, in_frame(&top, &query, false), None).await,
            None => Ok(Attempt::Missing),
        }
    }

    async fn operate<T: DeserializeOwned>(
        &self,
        operation: Operation,
        frame: &Frame,
        argument: Value,
        matched: Option<u32>,
    ) -> Result<Attempt<T>> {
        let input = self.call.input();
        if operation.acts() {
            self.call.set_input(Input::Unknown);
        }
        let answer = frame.or_advance_answer(frame.call::<Answer<T>>("attempt", argument)).await?;
        self.call.set_input(input);
        let ref_is_stale = answer.as_ref().is_none_or(|answer| answer.stale)
            && self.anchor.as_ref().is_some_and(|anchor| anchor.id == frame.id);
        if ref_is_stale {
            return Err(stale("its element has left the page"));
        }
        let Some(Answer { invalid, found, .. }) = answer else { return Ok(Attempt::Missing) };
        if let Some(problem) = invalid {
            return Err(Error::new(Reason::InvalidSelector, problem));
        }
        let Some(found) = found else { return Ok(Attempt::Missing) };
        self.call.stop_waiting_for(Reason::ElementNotFound);
        let (node, element) = (found.element.node, frame.element(found.element));
        Ok(match self.judge(&element, found.outcome)? {
            Ok(value) => Attempt::Done(Found {
                element,
                matched: matched.unwrap_or(found.matched),
                value,
                frame: frame.clone(),
                node,
            }),
            Err(soon) => Attempt::Blocked { soon },
        })
    }

    /// The operation's value, or else whether to try again soon.
    pub fn judge<T>(&self, element: &Element, outcome: Outcome<T>) -> Result<std::result::Result<T, bool>> {
        match outcome {
            Outcome::Done { done } => Ok(Ok(done)),
            Outcome::Refused { refused } => {
                Err(Error::new(Reason::ElementNotActionable, format!("{} {refused}", element_phrase(element))))
            }
            // What stopped an earlier try is the better explanation.
            Outcome::Blocked { blocked, soon } if blocked == SCROLLING && self.tries > 0 => Ok(Err(soon)),
            Outcome::Blocked { blocked, soon } => {
                self.call.waiting(
                    Reason::ElementNotActionable,
                    format!("{}{} {blocked}", self.label, element_phrase(element)),
                );
                Ok(Err(soon))
            }
        }
    }

    /// Ends the wait. Until then the last obstacle stands as the explanation, also if the deadline cuts a try short.
    pub fn end_with<T>(&self, found: Found<T>) -> Found<T> {
        self.call.stop_waiting();
        found
    }

    /// Waits until another try is worthwhile.
    pub async fn wait<T>(&mut self, attempt: &Attempt<T>) -> Result<()> {
        if let Attempt::Blocked { soon } = attempt {
            self.tries += 1;
            if *soon {
                self.tab.next_frame().await;
                self.hold_if_too_late().await;
                return Ok(());
            }
        }
        let missing = matches!(attempt, Attempt::Missing);
        if missing {
            self.note_miss();
        }
        if Instant::now() >= self.next_closed_scan {
            let began = Instant::now();
            let opened = self.tab.open_closed_roots().await?;
            self.next_closed_scan = Instant::now() + POLL.max(began.elapsed() * 10);
            if opened {
                return Ok(());
            }
        }
        if missing && self.diagnoses.last().is_some_and(|due| Instant::now() + POLL >= *due) {
            self.diagnoses.retain(|due| *due > Instant::now() + DIAGNOSIS_LEAD);
            self.nearest = self.nearest_candidates().await?;
            self.note_miss();
        }
        self.pause(POLL).await;
        Ok(())
    }

    /// Notes that the guard cancelled the input, and waits for the page to draw again.
    pub async fn missed(&mut self, element: &Element, how: &str) -> Result<()> {
        self.call.waiting(Reason::ElementNotActionable, format!("{} {how}", element_phrase(element)));
        self.wait(&Attempt::<()>::Blocked { soon: true }).await
    }

    async fn pause(&self, poll: Duration) {
        let (revision, began) = self.latest;
        // However often the page changes, it keeps half of its time for itself.
        let rested = Instant::now() + began.elapsed().min(poll);
        let _ = timeout(poll, self.tab.changed_since(revision)).await;
        sleep_until(rested).await;
        self.hold_if_too_late().await;
    }

    /// A try that the deadline cuts short could act unreported, so the last moments go unused.
    async fn hold_if_too_late(&self) {
        const MARGIN: Duration = Duration::from_millis(25);
        if self.call.time_left() < MARGIN {
            std::future::pending::<()>().await;
        }
    }

    fn note_miss(&self) {
        let (nearest, gap) = (&self.nearest, self.tab.passed_over());
        let gap = gap.map(|gap| format!(". Note that {gap}")).unwrap_or_default();
        self.call.waiting(Reason::ElementNotFound, format!("{}nothing matches{nearest}{gap}", self.label));
    }

    async fn nearest_candidates(&self) -> Result<String> {
        let Some(top) = self.tab.main_frame() else { return Ok(String::new()) };
        let query = Query::new(&self.parts, false);
        let surveyed = survey(top, query, true).await?.into_iter().filter(|found| found.shown);
        let mut candidates: Vec<_> = surveyed.flat_map(|found| found.findings.nearest).collect();
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        candidates.dedup_by(|a, b| a.text == b.text);
        let texts: Vec<_> = candidates.into_iter().take(LISTED_CANDIDATES).map(|candidate| candidate.text).collect();
        Ok(match texts.is_empty() {
            true => format!(". The page is {}", crate::words::shorten(&self.tab.url()?, 200)),
            false => format!(". Nearest: {}", texts.join(", ")),
        })
    }
}

fn refuse_ambiguity(surveyed: &[Surveyed]) -> Result<()> {
    let shown = || surveyed.iter().filter(|found| found.shown).map(|found| &found.findings);
    let visible: u32 = shown().map(|findings| findings.visible).sum();
    if visible < 2 {
        return Ok(());
    }
    let examples: Vec<_> = shown().flat_map(|findings| &findings.examples).take(5).map(String::as_str).collect();
    let problem = format!(
        "{} match: {}. Narrow it, or add >> nth=0",
        count(visible as usize, "visible element"),
        examples.join(", ")
    );
    Err(Error::new(Reason::SelectorAmbiguous, problem))
}
