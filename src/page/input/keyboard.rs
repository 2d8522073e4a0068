//! Typing, filling and pressing keys.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::future::{FutureExt, TryFutureExt, try_join_all};
use tokio::time::{sleep, timeout};

use super::guard::{Sent, deliver, guarded, lost_focus};
use super::key_table::shortcut_of;
use super::{Chord, routine};
use crate::api::phrases::element_phrase;
use crate::call::Call;
use crate::chrome::protocol::input::InsertText;
use crate::error::{Error, Input, Reason, Result};
use crate::page::bridge::calls::{FocusMovesOn, Resume};
use crate::page::bridge::operations::{Focus, PrepareField, PreparedField as Field, SetPicker, TextEntry};
use crate::page::bridge::{self, ActionReport, LastEvent, clipboard};
use crate::page::find::{Acted, Found, Gesture, Landing, Search, until_landed};
use crate::page::model::{Frame, Tab, Tick};
use crate::page::outcome::report;
use crate::secrets::{self, Entry};
use crate::selector::Selector;

/// Up to here each key is awaited, which lets the page's timers run in between. Further keys go
/// in bursts, at twice the speed.
const SINGLE_KEYS: usize = 100;
const BURST: usize = 32;
/// Bounds the wait for an animation frame, which a page with scripts turned off never reports.
const SLOW_FRAME_TIMEOUT: Duration = Duration::from_secs(2);
const LOST_FOCUS: &str = "loses the focus each time before a key arrives";
const UNHEARD: &str = "the page listens only for `change`, so it hears of the value when the focus leaves";

pub struct Typing<'a> {
    pub text: &'a str,
    pub clear: bool,
    pub human: bool,
}

/// Gets a field ready and sends its first input.
struct Entering<'a> {
    entry: &'a TextEntry,
    first: FirstInput<'a>,
}

enum FirstInput<'a> {
    /// It is pressed only in a field that holds something.
    Backspace,
    WholeText,
    Keys(&'a [char]),
}

struct Pressing<'a> {
    chord: &'a Chord,
    where_focused: bool,
}

/// How keys follow each other.
#[derive(Clone, Copy)]
struct Pace {
    /// The page moves the focus between keys, as in the boxes of a code.
    per_frame: bool,
    human: bool,
    is_secret: bool,
}

/// Without a selector, types where the focus is. Also tells whether a field had it.
pub async fn type_text(
    call: &Call,
    tab: &Tab,
    selector: Option<&Selector>,
    typing: &Typing<'_>,
) -> Result<(Acted, bool)> {
    let mut search = Search::new(call, tab, selector.unwrap_or(&Selector::focus()))?;
    let entry = TextEntry { where_focused: selector.is_none(), ..expand(tab, typing.text) };
    if typing.clear {
        let cleared = clear(&mut search, &TextEntry { replace: true, ..entry.clone() }).await?;
        if let Some((found, report)) =
            cleared.filter(|(found, _)| typing.text.is_empty() || !matches!(found.value, Field::Keys { .. }))
        {
            return Ok((Acted::on(found, report), true));
        }
    }
    let characters: Vec<char> = entry.text.replace("\r\n", "\n").chars().collect();
    // All of a secret goes while the other frames are blocked, so that none can take the focus and the rest.
    let first = if entry.origins.is_some() { &characters[..] } else { &characters[..characters.len().min(1)] };
    let mut entering = Entering { entry: &entry, first: FirstInput::Keys(first) };
    let (found, mut report) = until_landed(&mut search, &mut entering).await?;
    if first.len() < characters.len() && matches!(found.value, Field::Keys { .. } | Field::None) {
        let resume = bridge::call(&found.frame, Resume { anywhere: matches!(found.value, Field::None) });
        tab.unless_leaving(resume).await.transpose()?;
        let pace = Pace { per_frame: is_paced(&found.value), human: typing.human, is_secret: false };
        let rest = type_keys(call, &found.frame, &characters, first.len(), pace).boxed();
        report = guarded(&search, &found.frame, rest).await?.ok_or_else(lost_focus)?;
    }
    if matches!(found.value, Field::Keys { unheard: true, paced: false, .. }) && !entry.text.contains('\n') {
        tab.context.add_note(UNHEARD);
    }
    let has_field = !matches!(found.value, Field::None);
    Ok((Acted::on(found, report), has_field))
}

pub async fn fill(call: &Call, tab: &Tab, selector: &Selector, text: &str) -> Result<Acted> {
    let mut search = Search::new(call, tab, selector)?;
    let entry = TextEntry { replace: true, at_once: true, ..expand(tab, text) };
    let mut entering = Entering { entry: &entry, first: FirstInput::WholeText };
    let (found, mut report) = if entry.text.is_empty() {
        clear(&mut search, &entry).await?.expect("a selector names a field")
    } else {
        search.report_after(LastEvent { r#type: "beforeinput", count: 1 });
        until_landed(&mut search, &mut entering).await?
    };
    let is_unmoved = report.guard.is_some() && report.value_length == 0 && !report.reacted && report.dom_changes == 0;
    if report.remark.is_some() && matches!(found.value, Field::Keys { rich: true, .. }) {
        // An editor with a model of its own may not have heard of a selection that a script made.
        let by_keys = TextEntry { by_keys: true, ..entry.clone() };
        match until_landed(&mut search.again(&found), &mut Entering { entry: &by_keys, first: FirstInput::WholeText })
            .await
        {
            Ok((_, second)) => report = second,
            Err(error) if is_unmoved || error.reason != Reason::ElementNotActionable => return Err(error),
            Err(_) => {}
        }
    } else if is_unmoved && !entry.text.trim().is_empty() {
        let field = element_phrase(&found.element);
        let problem = format!("{field} ignored the text and is empty. It may listen for keys: use type");
        return Err(Error::new(Reason::ElementNotActionable, problem));
    }
    if matches!(found.value, Field::Keys { unheard: true, .. }) {
        tab.context.add_note(UNHEARD);
    }
    Ok(Acted::on(found, report))
}

/// Without a selector, presses where the focus is.
pub async fn press(call: &Call, tab: &Tab, selector: Option<&Selector>, chord: &Chord) -> Result<Acted> {
    let mut search = Search::new(call, tab, selector.unwrap_or(&Selector::focus()))?;
    let (found, report) = until_landed(&mut search, &mut Pressing { chord, where_focused: selector.is_none() }).await?;
    Ok(Acted::on(found, report))
}

impl Gesture for Pressing<'_> {
    type Ready = ();

    async fn find(&mut self, search: &mut Search<'_>) -> Result<Found<()>> {
        search.run(Focus { for_keys: true, where_focused: self.where_focused }).await
    }

    async fn send(&mut self, search: &Search<'_>, found: &mut Found<()>) -> Result<Landing> {
        if let Some(shortcut) = self.chord.events().iter().find_map(shortcut_of)
            && clipboard::prepare(&found.frame, shortcut).await?
        {
            search.call.set_input(Input::Sent);
            return Ok(Landing::Landed(report::collect(search.call, &found.frame).await?.unwrap_or_default()));
        }
        let sending = deliver(search.call, || send_chord(search.tab, self.chord)).boxed();
        Ok(Landing::of(guarded(search, &found.frame, sending).await?, LOST_FOCUS))
    }
}

impl Gesture for Entering<'_> {
    type Ready = Field;

    async fn find(&mut self, search: &mut Search<'_>) -> Result<Found<Field>> {
        search.run(PrepareField { entry: self.entry.clone() }).await
    }

    async fn send(&mut self, search: &Search<'_>, found: &mut Found<Field>) -> Result<Landing> {
        let (call, tab, entry) = (search.call, search.tab, self.entry);
        // A picker is set in a try of its own, so that one cut short is known to have maybe acted.
        if let Field::Picker = found.value {
            report::collect(call, &found.frame).await?;
            found.value = match search.again(found).run(SetPicker { entry: entry.clone() }).await {
                Err(error) if error.reason == Reason::RefStale && call.input() == Input::NotSent => {
                    return Ok(Landing::Missed("is replaced each time that it gets the focus"));
                }
                other => other?.value,
            };
        }
        if let Field::Keys { password: true, .. } | Field::Routine { password: true } = found.value {
            tab.context.profile().mask_password(entry.text.trim_end_matches(['\r', '\n']));
        }
        let sending = match (&found.value, &self.first) {
            (Field::Routine { .. }, _) => return Ok(Landing::Landed(routine::run(search, found).await?.0)),
            (Field::Foreign { origin }, _) => {
                let problem = format!("the field is on {origin}, which is not among the secret's origins");
                return Err(Error::new(Reason::OriginNotAllowed, problem));
            }
            (Field::Set, _) => {
                call.set_input(Input::Sent);
                None
            }
            (Field::Keys { empty: false, .. }, FirstInput::Backspace) => {
                Some(deliver(call, || send_chord(tab, &"Backspace".parse().expect("this key is in the table"))).boxed())
            }
            (_, FirstInput::Backspace | FirstInput::Keys([])) => None,
            (_, FirstInput::WholeText) => Some(deliver(call, || insert(tab, &entry.text)).boxed()),
            (field, FirstInput::Keys(keys)) => {
                let pace = Pace { per_frame: is_paced(field), human: false, is_secret: entry.origins.is_some() };
                Some(type_keys(call, &found.frame, keys, 0, pace).boxed())
            }
        };
        Ok(match sending {
            Some(sending) => Landing::of(guarded(search, &found.frame, sending).await?, LOST_FOCUS),
            None => Landing::Landed(report::collect(call, &found.frame).await?.unwrap_or_default()),
        })
    }
}

/// Empties a field by keys, so that the page hears of it. `None` if no field has the focus.
async fn clear(search: &mut Search<'_>, entry: &TextEntry) -> Result<Option<(Found<Field>, ActionReport)>> {
    let mut before = usize::MAX;
    loop {
        let (found, report) = until_landed(search, &mut Entering { entry, first: FirstInput::Backspace }).await?;
        // A mask may drop only one character at a time, and keep some for good.
        if !matches!(found.value, Field::Keys { .. }) || report.value_length == 0 || report.value_length >= before {
            return Ok((!matches!(found.value, Field::None)).then_some((found, report)));
        }
        before = report.value_length;
    }
}

/// Types the characters that follow the `typed` ones.
async fn type_keys(call: &Call, frame: &Frame, characters: &[char], mut typed: usize, mut pace: Pace) -> Result<()> {
    let tab = &frame.tab;
    let is_secret = pace.is_secret;
    let note_progress = |typed: usize| {
        // The count would give away a secret's length.
        let part = if is_secret { "a part".into() } else { format!("{typed} of {} characters", characters.len()) };
        call.waiting(Reason::TimedOut, format!("typed {part}. Use fill, or a longer timeout_ms"));
    };
    // Only the documents that are there now are guarded, so a secret must end if another comes.
    let guarded = pace.is_secret.then(|| documents(tab)).transpose()?;
    while typed < characters.len() {
        if typed > 0 {
            note_progress(typed);
            let affordable = call.time_left() / (2 * (characters.len() - typed) as u32);
            if pace.human {
                sleep(Duration::from_millis(fastrand::u64(30..120)).min(affordable)).await;
            }
            if pace.per_frame {
                // A key that comes before the page has moved the focus is lost.
                let moving = timeout(SLOW_FRAME_TIMEOUT, tab.unless_leaving(bridge::call(frame, FocusMovesOn {})));
                pace.per_frame = !matches!(moving.await, Ok(Some(Ok(Some(false)))));
            }
        }
        if guarded.is_some() && guarded != Some(documents(tab)?) {
            let problem = "the page or a frame of it changed part of the way, and the other keys were cancelled";
            return Err(Error::new(Reason::NavigationInterrupted, problem));
        }
        let burst = match pace {
            Pace { per_frame: true, .. } | Pace { human: true, .. } => 1,
            Pace { is_secret: true, .. } => characters.len(),
            _ if typed < SINGLE_KEYS => 1,
            _ => BURST,
        };
        let keys = &characters[typed..characters.len().min(typed + burst)];
        typed += keys.len();
        // Keys that have been sent arrive even if the time runs out first.
        note_progress(typed);
        deliver(call, || send_text(tab, keys)).await?;
    }
    call.stop_waiting();
    Ok(())
}

/// Each frame's id, its document, and whether it is leaving that.
fn documents(tab: &Tab) -> Result<BTreeSet<(String, Tick, bool)>> {
    tab.with(|tab| tab.frames().map(|(id, frame)| (id.clone(), frame.committed_at(), frame.is_leaving())).collect())
}

fn is_paced(field: &Field) -> bool {
    matches!(field, Field::Keys { paced: true, .. })
}

fn expand(tab: &Tab, typed: &str) -> TextEntry {
    let declared = &tab.context.settings().secrets;
    let Entry { text, origins, codes } = secrets::expand(declared, typed);
    tab.context.profile().mask_codes(codes);
    if origins.is_none() && !declared.is_empty() && typed.starts_with("{{") && typed.ends_with("}}") {
        let names = declared.iter().map(|secret| secret.name.as_str()).collect::<Vec<_>>().join(", ");
        tab.context
            .add_note(format!("the braces were entered as they stand, because the session's secrets are: {names}"));
    }
    TextEntry { text, origins, ..TextEntry::default() }
}

pub(super) fn send_text(tab: &Tab, characters: &[char]) -> Sent {
    // The Tab key would move the focus, and the rest of the text with it.
    let send = |character: &char| match character {
        '\t' => insert(tab, "\t"),
        other => send_chord(tab, &Chord::typing(*other)),
    };
    try_join_all(characters.iter().map(send).collect::<Vec<_>>()).map_ok(drop).boxed()
}

pub(super) fn send_chord(tab: &Tab, chord: &Chord) -> Sent {
    let replies: Vec<_> = chord.events().into_iter().map(|event| tab.link.call(event)).collect();
    try_join_all(replies).map_ok(drop).boxed()
}

pub(super) fn insert(tab: &Tab, text: &str) -> Sent {
    tab.link.call(InsertText { text: text.into() }).map_ok(drop).boxed()
}
