//! Typing, filling and pressing keys.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::future::{FutureExt, TryFutureExt, try_join_all};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::gesture::{LastEvent, Report, Sent, lost_focus};
use crate::call::Call;
use crate::chrome::protocol::input::InsertTextParams;
use crate::error::{Error, Input, Reason, Result};
use crate::page::find::search::{Found, Search};
use crate::page::model::state::list;
use crate::page::{Acted, Chord, Operation, Tab};
use crate::secrets::{self, Entry};
use crate::selector::Selector;
use crate::words::element_phrase;

/// Up to here each key is awaited, which lets the page's timers run in between. Further keys go
/// in bursts, at twice the speed.
const SINGLE_KEYS: usize = 100;
/// A page with its scripts turned off never tells of one.
const SLOWEST_FRAME: Duration = Duration::from_secs(1);
const BURST: usize = 32;
const LOST_FOCUS: &str = "loses the focus each time before a key arrives";

pub struct Typing<'a> {
    pub text: &'a str,
    pub clear: bool,
    pub human: bool,
}

/// What `prepareField` in js/fields.js made of the element.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Field {
    /// It has the focus and its caret or selection is in place.
    Keys { empty: bool, paced: bool, password: bool, before: Option<String> },
    /// It takes no keys.
    Picker,
    /// It is a picker, and has been given the value.
    Set,
    /// No field has the focus.
    None,
    /// The text has a secret that this document may not have.
    Foreign { origin: String },
}

impl Field {
    fn is_paced(&self) -> bool {
        matches!(self, Self::Keys { paced: true, .. })
    }
}

impl Tab {
    /// Without a selector, types where the focus is.
    pub async fn type_text(&self, call: &Call, selector: Option<&Selector>, typing: &Typing<'_>) -> Result<Acted> {
        let mut search = Search::new(self, call, selector.unwrap_or(&Selector::focus()))?;
        let Entry { text, origins } = self.expand(typing.text);
        let request =
            |replace| json!({"text": text, "origins": origins, "replace": replace, "whereFocused": selector.is_none()});
        if typing.clear {
            let cleared = self.clear(&mut search, request(true)).await?;
            if let Some((found, report)) =
                cleared.filter(|(found, _)| typing.text.is_empty() || matches!(found.value, Field::Set))
            {
                return Ok(Acted::on(found, report));
            }
        }
        let characters: Vec<char> = text.replace("\r\n", "\n").chars().collect();
        // All of a secret goes while the other frames are block, so that none can take the focus and the rest.
        let (first, is_secret) = (&characters[..characters.len().min(1)], origins.is_some());
        let characters = &characters[..];
        let send = |paced: bool| async move {
            match (is_secret, paced) {
                (true, true) => self.pace_secret(call, characters).await,
                (true, false) => self.deliver(call, || self.send_text(characters)).await,
                (false, _) => self.deliver(call, || self.send_text(first)).await,
            }
        };
        let (found, report) = self.enter(&mut search, request(false), |_| !first.is_empty(), send).await?;
        let expected = match &found.value {
            // The boxes of a code each hold a part, and Enter may send what was typed.
            Field::Keys { before: Some(before), paced: false, .. } if !text.ends_with('\n') => {
                Some(format!("{before}{text}"))
            }
            _ => None,
        };
        if is_secret || characters.len() < 2 || matches!(found.value, Field::Set) {
            return Ok(Acted { expected, ..Acted::on(found, report) });
        }

        let resume = found.frame.call::<IgnoredAny>("resume", json!({"anywhere": matches!(found.value, Field::None)}));
        self.unless_leaving(resume).await.transpose()?;
        let report = found
            .frame
            .guarded(call, None, self.type_rest(call, characters, found.value.is_paced(), typing.human))
            .await?
            .ok_or_else(lost_focus)?;
        Ok(Acted { expected, ..Acted::on(found, report) })
    }

    /// Types a key a frame. Only the documents that were there at the start are guarded, so it ends if another comes.
    async fn pace_secret(&self, call: &Call, characters: &[char]) -> Result<()> {
        let documents = || {
            self.with(|tab| {
                let frames = tab.frames.iter().map(|(id, frame)| (id.clone(), frame.committed_at, frame.is_leaving()));
                frames.collect::<BTreeSet<_>>()
            })
        };
        let guarded = documents()?;
        for (index, key) in characters.chunks(1).enumerate() {
            if index > 0 {
                self.unless_leaving(self.next_frame_within(SLOWEST_FRAME)).await;
            }
            if documents()? != guarded {
                let problem = "the page or a frame of it changed part of the way, and the other keys were cancelled";
                return Err(Error::new(Reason::NavigationInterrupted, problem));
            }
            self.deliver(call, || self.send_text(key)).await?;
        }
        Ok(())
    }

    /// Types all but the first character.
    async fn type_rest(&self, call: &Call, characters: &[char], paced: bool, human: bool) -> Result<()> {
        let mut typed = 1;
        while typed < characters.len() {
            call.waiting(
                Reason::TimedOut,
                format!("typed {typed} of {} characters. Use fill, or a longer timeout_ms", characters.len()),
            );
            let affordable = call.time_left() / (2 * (characters.len() - typed) as u32);
            if human {
                sleep(Duration::from_millis(fastrand::u64(30..120)).min(affordable)).await;
            }
            if paced {
                // A key that comes before the page has moved the focus is lost.
                self.unless_leaving(self.next_frame_within(affordable.min(SLOWEST_FRAME))).await;
            }
            let burst = if typed < SINGLE_KEYS || human || paced { 1 } else { BURST };
            let keys = &characters[typed..characters.len().min(typed + burst)];
            self.deliver(call, || self.send_text(keys)).await?;
            typed += keys.len();
        }
        call.stop_waiting();
        Ok(())
    }

    pub async fn fill(&self, call: &Call, selector: &Selector, text: &str) -> Result<Acted> {
        let mut search = Search::new(self, call, selector)?;
        let Entry { text, origins } = self.expand(text);
        let request = json!({"text": text, "origins": origins, "replace": true, "atOnce": true});
        let (found, report) = match text.as_str() {
            "" => self.clear(&mut search, request).await?.expect("a selector names a field"),
            _ => {
                search.last_event = Some(LastEvent { r#type: "beforeinput", count: 1 });
                self.enter(&mut search, request, |_| true, |_| self.deliver(call, || self.insert(&text))).await?
            }
        };
        if !text.trim().is_empty()
            && report.watch.is_some()
            && report.value_length == 0
            && !report.reacted
            && report.dom_changes == 0
        {
            let problem = format!(
                "{} ignored the text and is empty. It may listen for keys: use type",
                element_phrase(&found.element)
            );
            return Err(Error::new(Reason::ElementNotActionable, problem));
        }
        Ok(Acted { expected: matches!(found.value, Field::Keys { .. }).then_some(text), ..Acted::on(found, report) })
    }

    /// Without a selector, presses where the focus is.
    pub async fn press(&self, call: &Call, selector: Option<&Selector>, chord: &Chord) -> Result<Acted> {
        let mut search = Search::new(self, call, selector.unwrap_or(&Selector::focus()))?;
        loop {
            let found = search
                .run::<IgnoredAny>(Operation::Focus, json!({"forKeys": true, "whereFocused": selector.is_none()}))
                .await?;
            match found.frame.guarded(call, None, self.deliver(call, || self.send_keys(chord))).await? {
                Some(report) => return Ok(Acted::on(found, report)),
                None => search.missed(&found.element, LOST_FOCUS).await?,
            }
        }
    }

    /// Empties a field by keys, so that the page hears of it. `None` if no field has the focus.
    async fn clear(&self, search: &mut Search<'_>, request: Value) -> Result<Option<(Found<Field>, Report)>> {
        let (call, key) = (search.call, "Backspace".parse().expect("this key is in the table"));
        let backspace = |_| self.deliver(call, || self.send_keys(&key));
        let mut before = usize::MAX;
        loop {
            let filled = |field: &Field| matches!(field, Field::Keys { empty: false, .. });
            let (found, report) = self.enter(search, request.clone(), filled, backspace).await?;
            // A mask may drop only one character at a time, and keep some for good.
            if !matches!(found.value, Field::Keys { .. }) || report.value_length == 0 || report.value_length >= before {
                return Ok((!matches!(found.value, Field::None)).then_some((found, report)));
            }
            before = report.value_length;
        }
    }

    /// Readies the field and, if `wanted` for it, sends its first input until that arrives. `send` is told whether to pace keys.
    async fn enter<Sending: Future<Output = Result<()>>>(
        &self,
        search: &mut Search<'_>,
        request: Value,
        wanted: impl Fn(&Field) -> bool,
        send: impl Fn(bool) -> Sending,
    ) -> Result<(Found<Field>, Report)> {
        loop {
            let mut found = search.run::<Field>(Operation::PrepareField, request.clone()).await?;
            // In a try of its own, so that one cut short is known to have maybe acted.
            if let Field::Picker = found.value {
                found.frame.collect(search.call).await?;
                found.value = match search.again(&found).run(Operation::SetPicker, request.clone()).await {
                    Err(error) if error.reason == Reason::RefStale && search.call.input() == Input::NotSent => {
                        search.missed(&found.element, "is replaced each time that it gets the focus").await?;
                        continue;
                    }
                    other => other?.value,
                };
            }
            if let Field::Keys { password: true, .. } = found.value {
                self.context.note_password(request["text"].as_str().unwrap_or_default().trim_end_matches(['\r', '\n']));
            }
            let report = match &found.value {
                Field::Foreign { origin } => {
                    let problem = format!("the field is on {origin}, which is not among the secret's origins");
                    return Err(Error::new(Reason::OriginNotAllowed, problem));
                }
                Field::Set => {
                    search.call.set_input(Input::Sent);
                    Some(found.frame.collect(search.call).await?.unwrap_or_default())
                }
                field if wanted(field) => {
                    found.frame.guarded(search.call, search.last_event, send(field.is_paced())).await?
                }
                _ => Some(found.frame.collect(search.call).await?.unwrap_or_default()),
            };
            match report {
                Some(report) => return Ok((found, report)),
                None => search.missed(&found.element, LOST_FOCUS).await?,
            }
        }
    }

    fn expand(&self, typed: &str) -> Entry {
        let declared = &self.context.settings().secrets;
        let entry = secrets::expand(declared, typed);
        if entry.origins.is_none() && !declared.is_empty() && typed.starts_with("{{") && typed.ends_with("}}") {
            let names: Vec<_> = declared.iter().map(|secret| secret.name.as_str()).collect();
            let note = format!(
                "the braces were entered as they stand, because the session's secrets are: {}",
                names.join(", ")
            );
            list(&mut self.context.state().record.notes, note);
        }
        entry
    }

    fn send_text(&self, characters: &[char]) -> Sent {
        // The Tab key would move the focus, and the rest of the text with it.
        let send = |character: &char| {
            if *character == '\t' { self.insert("\t") } else { self.send_keys(&Chord::typing(*character)) }
        };
        try_join_all(characters.iter().map(send).collect::<Vec<_>>()).map_ok(drop).boxed()
    }

    fn send_keys(&self, chord: &Chord) -> Sent {
        let replies: Vec<_> = chord.events().into_iter().map(|event| self.link.call(event)).collect();
        try_join_all(replies).map_ok(drop).boxed()
    }

    fn insert(&self, text: &str) -> Sent {
        self.link.call(InsertTextParams::new(text)).map_ok(drop).boxed()
    }
}
