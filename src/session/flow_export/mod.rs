//! What a session has done, kept in a form that ExportFlow can write as a flow.

mod draft;
mod literal;
mod packed;
mod record;
mod script;

use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, SystemTime};

pub use draft::Draft;
use packed::Packed;
pub use record::{Effects, Record, class_of, request_of};

use crate::api::proto::{AddRouteRequest, Receipt};
use crate::api::{Action, Changes, Reply};
use crate::limits;
use crate::page::Context;
use crate::page::network::log;
use crate::words::is_character_key;

/// A shorter password inside other text is more likely chance than a leak.
const SHORTEST_EMBEDDED_PASSWORD: usize = 8;
/// A longer document, HAR or body would crowd the other steps out.
const LONGEST_TEXT: usize = 128 * 1024;
/// In place of a wait's script: what `agent.wait('navigation')` waited for.
const NAVIGATION: &str = "navigation";
/// What a page sends later than this after an action is not taken for the action's doing.
const SENDING_TIME: Duration = Duration::from_secs(1);
/// About what a step's record takes.
const RECORD_BYTES: usize = 200;

/// When full it keeps its start, which can still be replayed.
#[derive(Default)]
pub struct Journal {
    entries: Vec<Entry>,
    /// It has the entries from `pack` until `unpack`.
    packed: Option<Packed>,
    bytes: usize,
    /// How many steps came after it was full.
    left_out: u32,
    /// By a keyed hash, so that one typed twice is one argument.
    passwords: Vec<u64>,
    hasher: RandomState,
    /// How many other arguments it has named.
    others: usize,
    /// The last step that submits, until it is known what it has sent.
    sending: Option<Sending>,
}

struct Sending {
    entry: usize,
    page_url: String,
    from: SystemTime,
    until: SystemTime,
}

enum Entry {
    Step(Box<Step>),
    /// Something that a replay will not do.
    Gap(&'static str),
}

struct Step {
    action: Action,
    /// The tab that it ran in, and the one that it opened.
    tab: u32,
    opened_tab: Option<u32>,
    loaded_page: bool,
    /// The id of the route that it added.
    route_id: Option<String>,
    /// The argument that stands for its text.
    argument: Option<String>,
    /// The argument of each file whose bytes are not kept.
    file_arguments: Vec<(usize, String)>,
    /// It stands for single keys pressed in a password field.
    is_keyed_password: bool,
    caveat: Option<&'static str>,
    /// Only a step that changes the page has one.
    record: Option<Record>,
}

impl Journal {
    pub fn pack(&mut self) {
        if !self.entries.is_empty() {
            self.packed = Some(Packed::of(std::mem::take(&mut self.entries)));
        }
    }

    pub fn unpack(&mut self) {
        if let Some(packed) = self.packed.take() {
            self.entries = packed.into_entries();
        }
    }

    pub fn is_full(&self) -> bool {
        self.left_out > 0
    }

    pub fn note_gap(&mut self, what: &'static str) {
        let is_known = matches!(self.entries.last(), Some(Entry::Gap(last)) if *last == what);
        if !is_known && !self.is_full() {
            self.push(Entry::Gap(what), 0);
        }
    }

    /// Adds an action that has succeeded.
    pub fn record(&mut self, context: &Context, mut draft: Draft, reply: &mut Reply) {
        let (passwords, description) = (&context.profile().passwords(), draft.description());
        let (page_url, acted_at) = draft.use_targets(context);
        if description.changes == Changes::Page {
            self.note_sent(context, acted_at);
        }
        let none = Receipt::default();
        let new_tab = if let Reply::NewTab(opened) = reply { Some(opened.tab_id) } else { None };
        let route_id = if let Reply::AddRoute(added) = reply { Some(added.route_id.clone()) } else { None };
        let receipt = reply.receipt_mut().map_or(&none, |receipt| receipt);
        let mut step = Step { route_id, ..draft.finish(receipt) };
        if matches!(&step.action, Action::AddRoute(route) if route.hold) {
            return self.note_gap("A route that held requests is left out, because a replay would not resolve them.");
        }
        if let Some((field, text)) = free_text(&mut step.action)
            .filter(|(field, text)| ["html", "har", "body"].contains(field) && text.len() > LONGEST_TEXT)
        {
            (*text, step.caveat) = (String::new(), Some("A text was too large to keep, so it is an argument."));
            step.argument = Some(next_name(field, &mut self.others));
        }
        step.opened_tab = new_tab.or(receipt.new_tab.as_ref().map(|tab| tab.tab_id));
        if let Some(password) = take_password(&mut step, receipt, passwords) {
            self.hide_everywhere(&password);
            let hash = self.hasher.hash_one(&password);
            step.argument = Some(self.password_argument(hash));
        } else if is_password_key(&step.action, receipt) {
            step.action = as_typing(step.action);
            if matches!(self.entries.last(), Some(Entry::Step(last)) if last.is_keyed_password && last.action == step.action)
            {
                return;
            }
            (step.argument, step.is_keyed_password) = (Some(self.password_argument(fastrand::u64(..))), true);
        }
        passwords.iter().for_each(|password| step.hide(password, &mut self.others));
        for (_, name) in &mut step.file_arguments {
            *name = next_name("file", &mut self.others);
        }
        let (bytes, entry) = (step.action.encoded_len() + RECORD_BYTES, self.entries.len());
        self.push(Entry::Step(Box::new(step)), bytes);
        if description.submits {
            self.sending = Some(Sending { entry, page_url, from: acted_at, until: SystemTime::now() + SENDING_TIME });
        }
    }

    /// Gives the last step that submits the first request that it sent before this time. An action that does not
    /// settle returns before its requests do, so its receipt cannot tell.
    pub fn note_sent(&mut self, context: &Context, before: SystemTime) -> Option<()> {
        let Sending { entry, page_url, from, until } = self.sending.take()?;
        let mut submissions = log::submissions(context);
        submissions.retain(|sent| sent.at < before.min(until) && record::is_same_site(&sent.url, &page_url));
        let (earlier, own) = submissions.split_at(submissions.partition_point(|sent| sent.at < from));
        // What the page has sent before with no step behind it, it sends by itself.
        let is_recorded = |request: &str| {
            let mut records = self.entries.iter().filter_map(|entry| entry.step()?.record.as_ref());
            records.any(|record| record.effects.request().0 == request)
        };
        let is_unasked =
            |request: &str| earlier.iter().any(|sent| request_of(sent) == request) && !is_recorded(request);
        let sent = own.iter().find(|sent| !is_unasked(&request_of(sent)))?;
        let Entry::Step(step) = self.entries.get_mut(entry)? else { return None };
        step.record.as_mut()?.effects.sent =
            [request_of(sent)].into_iter().chain(class_of(sent)).collect::<Vec<_>>().join(" ");
        Some(())
    }

    fn push(&mut self, entry: Entry, bytes: usize) {
        if self.is_full() || self.entries.len() >= limits::JOURNAL_STEPS || self.bytes + bytes > limits::JOURNAL_BYTES {
            self.left_out = self.left_out.saturating_add(1);
        } else {
            self.bytes += bytes;
            self.entries.push(entry);
        }
    }

    fn password_argument(&mut self, hash: u64) -> String {
        let index = self.passwords.iter().position(|known| *known == hash).unwrap_or(self.passwords.len());
        if index == self.passwords.len() && !self.is_full() {
            self.passwords.push(hash);
        }
        if index == 0 { "password".into() } else { format!("password_{}", index + 1) }
    }

    fn hide_everywhere(&mut self, password: &str) {
        for entry in &mut self.entries {
            if let Entry::Step(step) = entry {
                step.hide(password, &mut self.others);
            }
        }
    }
}

impl Step {
    /// Takes out whatever text of its own holds a password that was typed elsewhere.
    fn hide(&mut self, password: &str, named: &mut usize) {
        let holds = |text: &str| {
            text.trim() == password || (password.len() >= SHORTEST_EMBEDDED_PASSWORD && text.contains(password))
        };
        let options = self.action.options_mut();
        options.subtitle.take_if(|subtitle| holds(subtitle));
        if options.dialog_text.take_if(|answer| holds(answer)).is_some() {
            self.caveat = Some("The answer to its prompt is left out, because it holds a password.");
        }
        let Some((field, text)) = free_text(&mut self.action) else { return };
        let is_quoted = || ['"', '\'', '`'].iter().any(|mark| text.contains(&format!("{mark}{password}{mark}")));
        if holds(text) || (field == "script" && is_quoted()) {
            *text = String::new();
            self.argument = Some(next_name(field, named));
        }
    }
}

fn next_name(kind: &str, named: &mut usize) -> String {
    *named += 1;
    format!("{kind}_{named}")
}

/// The field of an action that may hold anything at all.
fn free_text(action: &mut Action) -> Option<(&'static str, &mut String)> {
    match action {
        Action::Type(request) => Some(("text", request.text.as_mut()?)),
        Action::Fill(request) => Some(("text", request.text.as_mut()?)),
        Action::SetAttribute(request) => Some(("value", request.value.as_mut()?)),
        Action::Expect(request) => Some(("value", request.value.as_mut()?)),
        Action::SetContent(request) => Some(("html", request.html.as_mut()?)),
        Action::AddRoute(AddRouteRequest { body: Some(body), .. }) => Some(("body", body)),
        Action::AddRoute(request) => Some(("har", request.har.as_mut()?)),
        Action::SendRequest(request) => Some(("body", request.body.as_mut()?)),
        Action::ExecuteJs(request) => Some(("script", &mut request.script)),
        Action::WaitFor(request) => Some(("script", &mut request.script)),
        _ => None,
    }
}

/// Takes the text out of a step that put it into a password field. A final line break stays, since it submits.
fn take_password(step: &mut Step, receipt: &Receipt, passwords: &[String]) -> Option<String> {
    let is_password_input = receipt.element.as_ref().is_some_and(|element| element.r#type == "password");
    let enters = match &step.action {
        Action::Type(_) | Action::Fill(_) => true,
        Action::SetAttribute(request) => request.name.eq_ignore_ascii_case("value"),
        _ => false,
    };
    let (_, text) = free_text(&mut step.action).filter(|_| enters)?;
    let typed = text.trim_end_matches(['\r', '\n']);
    let is_secret_name = typed.strip_prefix("{{").is_some_and(|rest| rest.ends_with("}}"))
        && !passwords.iter().any(|known| known == typed)
        && typed.matches("{{").count() == 1;
    // A field that is masked in another way gives no value back, and the session notes its text unless that is long.
    let is_masked = receipt.value.is_none() && (typed.len() > 256 || passwords.iter().any(|known| known == typed));
    let length = typed.len();
    if length == 0 || is_secret_name || !(is_password_input || is_masked) {
        return None;
    }
    let ending = text[length..].to_owned();
    let mut password = std::mem::replace(text, ending);
    password.truncate(length);
    Some(password)
}

fn is_password_key(action: &Action, receipt: &Receipt) -> bool {
    let Action::KeyPress(press) = action else { return false };
    let is_field =
        receipt.element.as_ref().is_some_and(|element| ["input", "textarea"].contains(&element.tag.as_str()));
    let is_character = is_character_key(press.text()) || press.text().eq_ignore_ascii_case("space");
    is_field && is_character && receipt.value.is_none() && receipt.navigation.is_none()
}

fn as_typing(action: Action) -> Action {
    let Action::KeyPress(press) = action else { return action };
    let (selector, options) = (press.selector, press.options);
    Action::Type(crate::api::proto::TypeRequest { selector, options, text: Some(String::new()), ..Default::default() })
}
