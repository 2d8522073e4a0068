//! Finds a selector's element in any frame and runs an operation on it, trying again as the page changes.

use std::time::{Duration, SystemTime};

use futures_util::future::{BoxFuture, FutureExt};
use serde_json::Value;
use tokio::time::{Instant, sleep_until, timeout};

use super::ambiguity::{refuse_ambiguity, refuse_rivals, several};
use super::durable::path_to;
use super::survey::{best, survey, survey_counting};
use super::targets::{self, Target, Wishes};
use crate::api::phrases::element_phrase;
use crate::api::proto::Element;
use crate::call::Call;
use crate::error::{Error, Input, Reason, Result};
use crate::page::bridge::calls::Attempt;
use crate::page::bridge::operations::{Kind, Needs, Operation};
use crate::page::bridge::{self, Attempted, LastEvent, Outcome, Query, ReportRequest, Retry, signals};
use crate::page::model::{Frame, Tab, resolve_ref, stale};
use crate::selector::{Part, Selector};
use crate::words::shorten;

/// Some changes come with no mutation, such as the end of a transition.
const POLL: Duration = Duration::from_millis(100);
/// The nearest candidates are worked out this long into the wait, and again this long before its end.
const DIAGNOSIS_LEAD: Duration = Duration::from_millis(400);
/// A try that the deadline cuts short could act unreported, so none begins in the last moments.
const DEADLINE_MARGIN: Duration = Duration::from_millis(25);
const LISTED_CANDIDATES: usize = 4;

pub struct Search<'a> {
    pub(in crate::page) tab: &'a Tab,
    pub(in crate::page) call: &'a Call,
    /// The selector as it was given. There is none in a search for an element that was found before.
    given: Option<Selector>,
    /// The path to the frame of the latest try, and whether other frames have matches too.
    place: (String, bool),
    parts: Vec<Part>,
    /// The document of the ref that the selector starts with.
    anchor: Option<Frame>,
    /// The end of the input that follows a try, if the page is to report on that unasked.
    last_event: Option<LastEvent>,
    /// How many tries found the element and yet did not succeed.
    tries: u32,
    /// While it waits, its tries only check. So a call that runs out of time is known not to have acted.
    may_act: bool,
    /// The tab's revision and the time when the latest try began.
    latest: (u64, Instant),
    next_closed_scan: Instant,
    /// When to work out the nearest candidates, soonest last.
    diagnoses: Vec<Instant>,
    nearest: String,
    /// It starts the messages, in an action with two selectors.
    label: &'static str,
}

pub struct Found<T> {
    pub element: Element,
    pub matched: u32,
    pub value: T,
    pub(in crate::page) frame: Frame,
    pub(in crate::page) node: u32,
}

/// Why a try did not succeed.
#[derive(Clone, Copy)]
pub enum Obstacle {
    Missing,
    Blocked(Option<Retry>),
}

type Tried<T> = Result<Found<T>, Obstacle>;

/// An operation without its types, so that the search is compiled only once.
struct Request {
    name: &'static str,
    kind: Kind,
    needs: Needs,
    json: Value,
}

impl Request {
    fn of<O: Operation>(operation: &O) -> Self {
        let json = serde_json::to_value(operation).expect("a request is plain data");
        Self { name: O::NAME, kind: O::KIND, needs: O::NEEDS, json }
    }
}

impl<T> Found<T> {
    pub(in crate::page) fn with<U>(self, value: U) -> Found<U> {
        Found { value, element: self.element, matched: self.matched, frame: self.frame, node: self.node }
    }

    pub(in crate::page) fn split(self) -> (Found<()>, T) {
        let Self { element, matched, value, frame, node } = self;
        (Found { value: (), element, matched, frame, node }, value)
    }
}

impl Found<Value> {
    fn decode<O: Operation>(self) -> Result<Found<O::Done>> {
        let (found, done) = self.split();
        Ok(found.with(bridge::decode(done)?))
    }
}

impl<'a> Search<'a> {
    pub fn new(call: &'a Call, tab: &'a Tab, selector: &Selector) -> Result<Self> {
        let mut parts = selector.parts.clone();
        let mut anchor = None;
        if let Part::Ref { number } = parts[0] {
            let (frame, node) = resolve_ref(tab, number)?;
            (parts[0], anchor) = (Part::Node { node }, Some(frame));
        }
        let now = Instant::now();
        let late = now + call.time_left().saturating_sub(DIAGNOSIS_LEAD);
        Ok(Self {
            tab,
            call,
            given: Some(selector.clone()),
            place: Default::default(),
            parts,
            anchor,
            last_event: None,
            tries: 0,
            may_act: true,
            latest: (0, now),
            next_closed_scan: now,
            diagnoses: vec![late, late.min(now + DIAGNOSIS_LEAD)],
            nearest: String::new(),
            label: "",
        })
    }

    /// Runs an operation once the element is ready for it.
    pub async fn run<O: Operation>(&mut self, operation: O) -> Result<Found<O::Done>> {
        self.until_done(Request::of(&operation)).await?.decode::<O>()
    }

    /// Waits until the operation can no longer be done: the element is gone, or no longer passes.
    pub fn until_not(&mut self, operation: impl Operation, still: &'static str) -> BoxFuture<'_, Result<()>> {
        self.until_not_done(Request::of(&operation), still)
    }

    pub(in crate::page) fn labelled(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    /// A search for an element that was found before.
    pub(in crate::page) fn again<T>(&self, found: &Found<T>) -> Self {
        self.for_node(&found.frame, found.node)
    }

    pub(in crate::page) fn for_node(&self, frame: &Frame, node: u32) -> Self {
        let (parts, anchor) = (vec![Part::Node { node }], Some(frame.clone()));
        let (given, place, diagnoses, nearest) = Default::default();
        Self { given, place, parts, anchor, last_event: None, tries: 0, may_act: true, diagnoses, nearest, ..*self }
    }

    /// The frame where the search begins, and what it looks for.
    pub(in crate::page) fn start(&self) -> (Option<Frame>, &[Part]) {
        (self.anchor.clone().or_else(|| self.tab.main_frame()), &self.parts)
    }

    pub(in crate::page) fn tries(&self) -> u32 {
        self.tries
    }

    /// Has the page send its report unasked after that event.
    pub(in crate::page) fn report_after(&mut self, last_event: LastEvent) {
        self.last_event = Some(last_event);
    }

    pub(in crate::page) fn expects_own_report(&self) -> bool {
        self.last_event.is_some()
    }

    /// Tries once, and notes in the call what stood in the way. That note stays until the caller ends the wait.
    pub(in crate::page) async fn attempt<O: Operation>(&mut self, operation: &O) -> Result<Tried<O::Done>> {
        match self.try_once(&Request::of(operation)).await? {
            Ok(found) => found.decode::<O>().map(Ok),
            Err(obstacle) => Ok(Err(obstacle)),
        }
    }

    /// The operation's value, or else what stands in the way.
    pub(in crate::page) fn judge<T>(&self, element: &Element, outcome: Outcome<T>) -> Result<Result<T, Obstacle>> {
        match outcome {
            Outcome::Done { done } => Ok(Ok(done)),
            Outcome::Refused { refused } => {
                Err(Error::new(Reason::ElementNotActionable, format!("{} {refused}", element_phrase(element))))
            }
            Outcome::Blocked { blocked, retry } => {
                // What stopped an earlier try explains more than a scroll does.
                if retry != Some(Retry::AfterScroll) || self.tries == 0 {
                    let problem = format!("{}{} {blocked}", self.label, element_phrase(element));
                    self.call.waiting(Reason::ElementNotActionable, problem);
                }
                Ok(Err(Obstacle::Blocked(retry)))
            }
        }
    }

    /// Waits until another try is worthwhile.
    pub(in crate::page) fn wait(&mut self, obstacle: Obstacle) -> BoxFuture<'_, Result<()>> {
        async move {
            self.may_act = matches!(obstacle, Obstacle::Blocked(Some(Retry::Now)));
            self.tries += u32::from(matches!(obstacle, Obstacle::Blocked(_)));
            match obstacle {
                Obstacle::Blocked(Some(Retry::Now)) => {}
                Obstacle::Blocked(Some(_)) => bridge::next_frame(self.tab).await,
                Obstacle::Blocked(None) => self.wait_for_change(false).await?,
                Obstacle::Missing => self.wait_for_change(true).await?,
            }
            if self.call.time_left() < DEADLINE_MARGIN {
                std::future::pending::<()>().await;
            }
            Ok(())
        }
        .boxed()
    }

    /// Notes that the input did not land, and waits for the page to draw again.
    pub(in crate::page) async fn missed(&mut self, element: &Element, how: &str) -> Result<()> {
        self.call.waiting(Reason::ElementNotActionable, format!("{} {how}", element_phrase(element)));
        self.wait(Obstacle::Blocked(Some(Retry::NextFrame))).await
    }

    fn until_done(&mut self, request: Request) -> BoxFuture<'_, Result<Found<Value>>> {
        async move {
            loop {
                match self.try_once(&request).await? {
                    Ok(found) => {
                        self.call.stop_waiting();
                        return Ok(found);
                    }
                    Err(obstacle) => self.wait(obstacle).await?,
                }
            }
        }
        .boxed()
    }

    fn until_not_done(&mut self, request: Request, still: &'static str) -> BoxFuture<'_, Result<()>> {
        async move {
            let mut seen_in = None;
            loop {
                match self.try_once(&request).await {
                    Ok(Ok(found)) => {
                        let problem = format!("{} is still {still}", element_phrase(&found.element));
                        self.call.waiting(Reason::TimedOut, problem);
                        seen_in = Some(found.frame.id);
                    }
                    Err(error) if error.reason != Reason::RefStale => return Err(error),
                    Err(_) => return Ok(()),
                    // A page between two documents has shown nothing either way.
                    Ok(_) if self.tab.main_frame().is_none() => {}
                    Ok(_) if bridge::open_closed_roots(self.tab).await? => continue,
                    Ok(_) => {
                        let problem = match (&seen_in, bridge::passed_over(self.tab)) {
                            (Some(frame), _) if bridge::has_passed_over(self.tab, frame)? => {
                                "its frame is too busy to tell whether it has gone".into()
                            }
                            (None, Some(gap)) => format!("it was not found, but {gap}"),
                            _ => return Ok(()),
                        };
                        self.call.waiting(Reason::TimedOut, problem);
                    }
                }
                self.pause().await;
            }
        }
        .boxed()
    }

    fn try_once<'b>(&'b mut self, request: &'b Request) -> BoxFuture<'b, Result<Tried<Value>>> {
        async move {
            self.latest = (self.tab.revision()?, Instant::now());
            self.place = Default::default();
            bridge::forget_passed_over(self.tab);
            let (Some(top), _) = self.start() else { return Ok(Err(Obstacle::Missing)) };
            let query = Query::new(&self.parts, self.call.options.strict);
            let alone = self.tab.with(|tab| tab.frames().len() == 1)? || matches!(self.parts[..], [Part::Node { .. }]);
            let focus = self.parts == [Part::Focus];
            if !query.strict && (alone || !focus) {
                let tried = self.operate(request, &top, &query, !alone).await?;
                if alone || !matches!(tried, Err(Obstacle::Missing)) {
                    return Ok(tried);
                }
            }
            let surveyed = survey_counting(top.clone(), query.clone()).await?;
            refuse_ambiguity(&surveyed)?;
            if let Some(best) = best(&surveyed).filter(|_| request.kind != Kind::Read) {
                let tied = surveyed.iter().filter(|found| found.shown && found.findings.rank == best.findings.rank);
                refuse_rivals(tied.flat_map(|found| &found.findings.rivals))?;
            }
            // The focus is in the innermost frame that claims it.
            match if focus { surveyed.last() } else { best(&surveyed) } {
                Some(best) if !best.shown && request.needs == Needs::Visible => {
                    self.call.waiting(Reason::ElementNotActionable, "the match is in a frame that is not visible");
                    Ok(Err(Obstacle::Blocked(None)))
                }
                Some(best) => {
                    let matched = surveyed.iter().map(|found| found.findings.matched).sum();
                    if self.wishes().names && request.kind != Kind::Read && !best.frame.is_main() && !focus {
                        self.place = (path_to(&best.frame, false).await?, matched > best.findings.matched);
                    }
                    let tried = self.operate(request, &best.frame, &best.query, false).await?;
                    Ok(tried.map(|found| Found { matched, ..found }))
                }
                // Only this tells a stale ref from a miss.
                None if self.anchor.is_some() => self.operate(request, &top, &query, false).await,
                None => Ok(Err(Obstacle::Missing)),
            }
        }
        .boxed()
    }

    fn wishes(&self) -> Wishes {
        let is_named = |given: &&Selector| given.parts != [Part::Focus];
        self.given.as_ref().filter(is_named).map(|_| targets::wishes(&self.tab.context)).unwrap_or_default()
    }

    async fn operate(&self, request: &Request, frame: &Frame, query: &Query, unbeatable: bool) -> Result<Tried<Value>> {
        let (Wishes { names, must_be_alone }, found_at) = (self.wishes(), SystemTime::now());
        let attempt = Attempt {
            query: query.clone(),
            operation: request.name,
            request: request.json.clone(),
            records: request.kind != Kind::Read,
            may_act: self.may_act,
            only_unbeatable: unbeatable,
            report: self.last_event.map(|after| ReportRequest { after, go_on: self.call.options.settle }),
            names,
            must_be_alone,
        };
        let input = self.call.input();
        if request.kind == Kind::Act && self.may_act {
            self.call.set_input(Input::Unknown);
        }
        signals::begin_try(frame);
        let answer = match bridge::call(frame, attempt).await? {
            None => signals::take_advance_answer(&self.tab.context)?,
            answer => answer,
        };
        self.call.set_input(input);
        match answer {
            None | Some(Attempted::Stale) if self.anchor.as_ref().is_some_and(|anchor| anchor.id == frame.id) => {
                Err(stale("its element has left the page, or its row now shows something else"))
            }
            None | Some(Attempted::Stale | Attempted::Missing) => Ok(Err(Obstacle::Missing)),
            Some(Attempted::Ambiguous { rivals }) => refuse_rivals(&rivals).map(|()| Err(Obstacle::Missing)),
            Some(Attempted::Invalid { problem }) => Err(Error::new(Reason::InvalidSelector, problem)),
            Some(Attempted::Several { count, examples }) => Err(several(count, &examples.join(", "))),
            Some(Attempted::Found { outcome, element, matched, place_in_snapshot, naming }) => {
                if let Some(selector) = self.given.clone() {
                    let (frame_id, (path, has_twins)) = (frame.id.clone(), self.place.clone());
                    let target = Target { selector, frame_id, path, has_twins, place_in_snapshot, naming, found_at };
                    targets::note(&self.tab.context, target);
                }
                self.call.stop_waiting_for(Reason::ElementNotFound);
                let (node, element) = (element.node, element.into_element(frame));
                Ok(self.judge(&element, outcome)?.map(|value| Found {
                    element,
                    matched,
                    value,
                    frame: frame.clone(),
                    node,
                }))
            }
        }
    }

    async fn wait_for_change(&mut self, is_missing: bool) -> Result<()> {
        if is_missing {
            self.note_miss();
        }
        if Instant::now() >= self.next_closed_scan {
            let began = Instant::now();
            let opened = bridge::open_closed_roots(self.tab).await?;
            self.next_closed_scan = Instant::now() + POLL.max(began.elapsed() * 10);
            if opened {
                return Ok(());
            }
        }
        if is_missing && self.diagnoses.last().is_some_and(|due| Instant::now() + POLL >= *due) {
            self.diagnoses.retain(|due| *due > Instant::now() + DIAGNOSIS_LEAD);
            self.nearest = self.nearest_candidates().await?;
            self.note_miss();
        }
        self.pause().await;
        Ok(())
    }

    async fn pause(&self) {
        pause(self.tab, self.latest.0, self.latest.1).await;
    }

    fn note_miss(&self) {
        let (nearest, gap) = (&self.nearest, bridge::passed_over(self.tab));
        let gap = gap.map(|gap| format!(". Note that {gap}")).unwrap_or_default();
        self.call.waiting(Reason::ElementNotFound, format!("{}nothing matches{nearest}{gap}", self.label));
    }

    async fn nearest_candidates(&self) -> Result<String> {
        let Some(top) = self.tab.main_frame() else { return Ok(String::new()) };
        let surveyed = survey(top, Query::new(&self.parts, false), true).await?.into_iter().filter(|found| found.shown);
        let mut candidates: Vec<_> = surveyed.flat_map(|found| found.findings.nearest).collect();
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        candidates.dedup_by(|a, b| a.text == b.text);
        let texts: Vec<_> = candidates.into_iter().take(LISTED_CANDIDATES).map(|candidate| candidate.text).collect();
        Ok(match texts.is_empty() {
            true => format!(". The page is {}", shorten(&self.tab.url()?, 200)),
            false => format!(". Nearest: {}", texts.join(", ")),
        })
    }
}

/// Waits for the tab to change after a try that began at that revision and time.
pub async fn pause(tab: &Tab, revision: u64, began: Instant) {
    // However often the page changes, it keeps half of its time for itself.
    let rested = Instant::now() + began.elapsed().min(POLL);
    let _ = timeout(POLL, tab.changed_since(revision)).await;
    sleep_until(rested).await;
}
