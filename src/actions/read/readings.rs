//! What a session remembers of its own replies: the looks and loads that later ones are compared with, and
//! the long readings whose later pages have not been asked for yet.

use std::collections::VecDeque;

use crate::error::{Error, Result};
use crate::look::{Filter, Look};
use crate::page::read::Scope;
use crate::perf::Loads;
use crate::words::first_bytes;

const KEPT_BASELINES: usize = 16;
const KEPT_READINGS: usize = 4;
const SMALLEST_BUDGET: usize = 200;

#[derive(Default)]
pub struct Readings {
    pub loads: Loads,
    baselines: VecDeque<Baseline>,
    unfinished: VecDeque<Reading>,
    last_reading: u32,
}

/// Each has a baseline of its own.
#[derive(Clone, PartialEq)]
pub struct View {
    pub tab: u32,
    pub selector: String,
    pub scope: Scope,
    pub filter: Filter,
}

pub struct Baseline {
    pub view: View,
    pub document: String,
    pub look: Look,
    /// The budget that cut it short, if one did.
    pub cut_at: Option<usize>,
}

struct Reading {
    number: u32,
    action: &'static str,
    content: Content,
}

/// Something to be handed out in pages.
pub enum Content {
    Text(String),
    Bytes(Vec<u8>),
    /// Encoded messages, none of which is ever cut.
    Items(Vec<Vec<u8>>),
}

pub struct Piece {
    pub content: Content,
    /// Bytes or items.
    pub total: usize,
    pub remaining: usize,
    pub next_page_token: String,
}

/// A request's `max_bytes`.
pub fn budget(max_bytes: u32, default: usize) -> Result<usize> {
    match max_bytes as usize {
        0 => Ok(default),
        1..SMALLEST_BUDGET => Err(Error::invalid(format!("max_bytes is at least {SMALLEST_BUDGET}"))),
        bytes => Ok(bytes.min(crate::limits::MESSAGE_BYTES / 2)),
    }
}

impl Readings {
    /// Frees what was read of pages that have gone.
    pub fn forget_pages(&mut self) {
        (self.baselines, self.unfinished) = Default::default();
        self.loads.shrink();
    }

    pub fn take_baseline(&mut self, view: &View) -> Option<Baseline> {
        self.baselines.iter().position(|baseline| baseline.view == *view).and_then(|index| self.baselines.remove(index))
    }

    pub fn keep_baseline(&mut self, baseline: Baseline) {
        self.baselines.truncate(KEPT_BASELINES - 1);
        self.baselines.push_front(baseline);
    }

    /// The latest view of a tab that was of more than a part of it.
    pub fn latest_view(&self, tab: u32) -> Option<View> {
        let mut views = self.baselines.iter().map(|baseline| &baseline.view);
        views.find(|view| view.tab == tab && view.selector.is_empty() && view.filter == Filter::default()).cloned()
    }

    pub fn first_piece(&mut self, action: &'static str, content: Content, budget: usize) -> Piece {
        self.last_reading += 1;
        let reading = Reading { number: self.last_reading, action, content };
        let piece = reading.piece(0, budget);
        if piece.remaining > 0 {
            self.unfinished.truncate(KEPT_READINGS - 1);
            self.unfinished.push_front(reading);
        }
        piece
    }

    /// The piece that a page token asks for; `None` without one.
    pub fn later_piece(&self, action: &str, page_token: &str, budget: usize) -> Result<Option<Piece>> {
        if page_token.is_empty() {
            return Ok(None);
        }
        let piece = page_token.split_once('-').and_then(|(number, start)| {
            let reading = self
                .unfinished
                .iter()
                .find(|reading| reading.action == action && Ok(reading.number) == number.parse())?;
            Some(reading.piece(start.parse().ok()?, budget))
        });
        piece.map(Some).ok_or_else(|| {
            Error::invalid(format!("page_token is not one of the latest of {action}. Start again without it"))
        })
    }
}

impl Reading {
    fn piece(&self, start: usize, budget: usize) -> Piece {
        let (content, end, total) = match &self.content {
            Content::Text(text) => {
                let rest = text.get(start..).unwrap_or_default();
                let piece = &rest[..cut(rest, budget)];
                (Content::Text(piece.into()), text.len() - rest.len() + piece.len(), text.len())
            }
            Content::Bytes(bytes) => {
                let end = start.saturating_add(budget).min(bytes.len());
                (Content::Bytes(bytes[start.min(end)..end].into()), end, bytes.len())
            }
            Content::Items(items) => {
                let (start, mut bytes) = (start.min(items.len()), 0);
                let fitting = items[start..].iter().take_while(|item| {
                    bytes += item.len();
                    bytes <= budget
                });
                let end = (start + fitting.count().max(1)).min(items.len());
                (Content::Items(items[start..end].into()), end, items.len())
            }
        };
        let next_page_token = if end < total { format!("{}-{end}", self.number) } else { String::new() };
        Piece { content, total, remaining: total - end, next_page_token }
    }
}

impl Content {
    pub fn of_messages(messages: impl Iterator<Item = impl prost::Message>) -> Self {
        Self::Items(messages.map(|message| message.encode_to_vec()).collect())
    }

    /// The text, or the bytes, or the messages; the other two are empty.
    pub fn into_parts<T: prost::Message + Default>(self) -> (String, Vec<u8>, Vec<T>) {
        match self {
            Self::Text(text) => (text, Vec::new(), Vec::new()),
            Self::Bytes(bytes) => (String::new(), bytes, Vec::new()),
            Self::Items(items) => {
                (String::new(), Vec::new(), items.iter().filter_map(|item| T::decode(item.as_slice()).ok()).collect())
            }
        }
    }
}

/// How much of a text fits: up to a line's end if one is near, else up to a word's.
fn cut(text: &str, budget: usize) -> usize {
    if text.len() <= budget {
        return text.len();
    }
    let most = first_bytes(text, budget).len();
    let after = |separator| text[..most].rfind(separator).filter(|at| *at > most / 2).map(|at| at + 1);
    after('\n').or_else(|| after(' ')).unwrap_or(most)
}
