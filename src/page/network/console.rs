//! What a page logs and throws, and what the browser says of it.

use std::collections::VecDeque;
use std::time::SystemTime;

use serde::Deserialize;
use serde_json::Value;

use crate::api::proto::ConsoleMessage;
use crate::page::bridge::{ExceptionDetails, Remote};
use crate::page::model::{Context, Listed, TabEvent};
use crate::timeline::Event;
use crate::words::shorten;

const KEPT: usize = 1000;
const CHARACTERS: usize = 2000;
const RECEIPT_CHARACTERS: usize = 300;

/// The latest messages of a context, each with a number that rises.
#[derive(Default)]
struct Console(VecDeque<(u32, ConsoleMessage)>);

/// The errors that have been logged during an action.
#[derive(Default)]
pub struct ConsoleErrors(Listed<String>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Logged {
    r#type: String,
    args: Vec<Remote>,
    stack_trace: Option<Stack>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stack {
    call_frames: Vec<Source>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Source {
    url: String,
    line_number: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Thrown {
    exception_details: LocatedException,
}

#[derive(Deserialize)]
struct LocatedException {
    #[serde(flatten)]
    exception: ExceptionDetails,
    #[serde(flatten)]
    source: Source,
}

#[derive(Deserialize)]
pub struct EntryAdded {
    entry: Entry,
}

#[derive(Deserialize)]
struct Entry {
    level: String,
    text: String,
    #[serde(flatten)]
    source: Source,
}

impl ConsoleErrors {
    pub fn take(&mut self) -> Vec<String> {
        self.0.take()
    }
}

/// Gives them oldest first, with their numbers.
pub fn list(context: &Context) -> Vec<(u32, ConsoleMessage)> {
    context.state().features.get::<Console>().0.iter().cloned().collect()
}

pub(in crate::page) fn on_logged(at: &mut TabEvent, event: Logged) -> Option<()> {
    let level = match event.r#type.as_str() {
        "error" | "assert" => "error",
        "warning" => "warning",
        "debug" | "trace" => "debug",
        "clear" | "endGroup" => return None,
        _ => "info",
    };
    let source = event.stack_trace.and_then(|stack| stack.call_frames.into_iter().next()).unwrap_or_default();
    record(at, level, format(event.args), &source)
}

pub(in crate::page) fn on_thrown(at: &mut TabEvent, Thrown { exception_details: thrown }: Thrown) -> Option<()> {
    record(at, "error", format!("Uncaught {}", thrown.exception.headline()), &thrown.source)
}

/// Such as a CORS refusal, or a message of a worker. A request that has failed is told of as a request.
pub(in crate::page) fn on_browser_entry(at: &mut TabEvent, EntryAdded { entry }: EntryAdded) -> Option<()> {
    if entry.level == "verbose" || entry.text.starts_with("Failed to load resource") {
        return None;
    }
    record(at, &entry.level, entry.text, &entry.source)
}

fn record(at: &mut TabEvent, level: &str, text: String, source: &Source) -> Option<()> {
    let text = &at.redacted_log(text);
    if level == "error" {
        at.record.features.get::<ConsoleErrors>().0.add(shorten(text, RECEIPT_CHARACTERS));
    }
    let place = if source.url.is_empty() {
        String::new()
    } else {
        format!("{}:{}", shorten(&source.url, 300), source.line_number + 1)
    };
    if level == "error" {
        at.publish(Event { url: place.clone(), ..Event::new("console_error", at.tab_id, shorten(text, CHARACTERS)) });
    }
    let (text, time) = (shorten(text, CHARACTERS), Some(SystemTime::now().into()));
    let message = ConsoleMessage { level: level.into(), text, source: place, tab_id: at.tab_id, time };
    at.profile.recordings().trace.iter_mut().for_each(|trace| trace.add_console(&message));
    let Console(messages) = at.features.get();
    let number = messages.back().map_or(1, |(last, _)| last + 1);
    if messages.len() == KEPT {
        messages.pop_front();
    }
    messages.push_back((number, message));
    Some(())
}

/// Joins the arguments as the console does, filling in the first one's `%s` and the like.
fn format(arguments: Vec<Remote>) -> String {
    let mut words = arguments.into_iter().map(|argument| match argument.value {
        Value::String(text) => text,
        _ => argument.headline(),
    });
    let pattern = words.next().unwrap_or_default();
    let mut pieces = pattern.split('%');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.starts_with(['s', 'd', 'i', 'f', 'o', 'O', 'c']).then(|| words.next()).flatten() {
            Some(_style) if piece.starts_with('c') => text += &piece[1..],
            Some(word) => text.extend([&word, &piece[1..]]),
            None => text.extend(["%", piece]),
        }
    }
    words.fold(text, |text, word| text + " " + &word)
}
