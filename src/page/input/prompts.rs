//! What Chrome would show outside the page while a person has control, and their answers to it.

use std::sync::Arc;

use futures_util::future::join_all;

use super::upload::{check_files, send_ahead};
use crate::api::proto::{File, InputEvent, Prompt, PromptOption};
use crate::chrome::protocol::page::HandleDialog;
use crate::error::{Error, Reason, Result};
use crate::limits::{self, check_bytes};
use crate::page::bridge::calls::{CancelChooser, PickValue, SetChosenFiles, TakePicker};
use crate::page::bridge::{self, BUSY_FRAME_TIMEOUT, Outcome, Picker};
use crate::page::model::{Asker, Context, Frame, OpenDialog, OpenPrompt, State, Tab, TabEvent};
use crate::page::outcome::dialogs;
use crate::words::shorten;

pub const ANSWER_TYPES: [&str; 5] = ["dialog", "files", "login", "pick", "dismiss"];
const TEXT_CHARACTERS: usize = 4000;

/// An answer that has been checked.
pub struct Answer {
    prompt_id: u32,
    kind: AnswerKind,
}

enum AnswerKind {
    Accept(Option<String>),
    Files(Vec<File>),
    Login(String, String),
    Pick(String),
    Dismiss,
}

impl Answer {
    pub fn parse(
        InputEvent { r#type, text, accept, mut files, username, password, prompt_id, .. }: InputEvent,
    ) -> Result<Self> {
        let bytes = text.as_ref().map_or(0, String::len) + username.len() + password.len();
        check_bytes("the answer", bytes, limits::TEXT_BYTES)?;
        let kind = match r#type.as_str() {
            "dialog" if accept != Some(false) => AnswerKind::Accept(text),
            "files" if files.is_empty() => return Err(Error::required("files")),
            "files" => check_files(&mut files).map(|()| AnswerKind::Files(files))?,
            "login" => AnswerKind::Login(username, password),
            "pick" => AnswerKind::Pick(text.ok_or_else(|| Error::required("text"))?),
            _ => AnswerKind::Dismiss,
        };
        Ok(Self { prompt_id, kind })
    }
}

/// The prompt to show. A dialog of any tab comes first, because it may block the active one too.
fn current(state: &mut State) -> Option<Prompt> {
    let ids: Vec<_> = [state.tabs.active_id()].into_iter().chain(state.tabs.iter().map(|(id, _)| id)).collect();
    let dialog = ids.iter().find_map(|id| {
        let open = state.tabs.get_mut(*id)?.features.get::<OpenDialog>().0.as_ref()?;
        let (text, value) = (open.message.clone(), open.default_prompt.clone().unwrap_or_default());
        Some(Prompt { id: open.id, r#type: open.r#type.clone(), text, value, tab_id: *id, ..Prompt::default() })
    });
    let mut prompt =
        dialog.or_else(|| Some(state.tabs.get_mut(ids[0])?.features.get::<OpenPrompt>().0.as_ref()?.0.clone()))?;
    let options = prompt.options.iter_mut().flat_map(|option| [&mut option.label, &mut option.group]);
    let redactor = state.profile().redactor();
    for text in options.chain([&mut prompt.text, &mut prompt.value]) {
        redactor.as_ref().inspect(|redactor| redactor.redact_log(text));
        *text = shorten(text, TEXT_CHARACTERS);
    }
    Some(prompt)
}

pub fn shown(context: &Context) -> Option<Prompt> {
    current(&mut context.state())
}

/// Ends once a dialog or a login waits for the person, other than the prompt with this id.
pub async fn until_blocked(context: &Context, known: Option<u32>) {
    let blocks = |prompt: &Prompt| ["alert", "confirm", "prompt", "beforeunload", "login"].contains(&&*prompt.r#type);
    context.until(|state| current(state).filter(|prompt| Some(prompt.id) != known && blocks(prompt))).await;
}

/// If the person's input has opened a list or a picker of Chrome's own, it becomes a prompt.
pub async fn take_picker(tab: &Tab) {
    let ask = async |frame: Frame| {
        let taking = bridge::unless_silent(&frame, BUSY_FRAME_TIMEOUT, bridge::call(&frame, TakePicker {}));
        taking.await.ok().flatten().map(|picker| (frame.id.clone(), picker))
    };
    let answers = tab.unless_leaving(join_all(tab.frames().into_iter().map(ask).collect::<Vec<_>>())).await;
    let Some((frame_id, picker)) = answers.into_iter().flatten().flatten().next() else { return };
    let Picker { node, r#type, name, value, options } = picker;
    let options = options.into_iter().map(|(label, group, disabled)| PromptOption { label, group, disabled }).collect();
    let prompt = Prompt { r#type, text: name, value, options, ..Prompt::default() };
    tab.context.update(|state| {
        let mut at = state.tab_event(&tab.context, tab.link.session()).filter(TabEvent::has_person)?;
        at.ask_person(prompt, Asker::Picker { frame_id, node });
        Some(())
    });
}

/// As in a browser, a picker closes when the person goes on in the page.
pub fn close_picker(tab: &Tab) {
    let _ =
        tab.with(|tab| tab.features.get::<OpenPrompt>().0.take_if(|(_, asker)| matches!(asker, Asker::Picker { .. })));
}

pub async fn answer(context: &Arc<Context>, Answer { prompt_id, kind }: Answer) -> Result<()> {
    let gone = || Error::new(Reason::ElementNotActionable, "that prompt is no longer open");
    let prompt = shown(context).filter(|prompt| [0, prompt.id].contains(&prompt_id)).ok_or_else(gone)?;
    let tab = context.find_tab(prompt.tab_id).ok_or_else(gone)?;
    let unfit = |wanted: &str| {
        Error::invalid(format!("the open prompt ({}) is answered by {wanted} or dismiss", prompt.r#type))
    };
    if tab.open_dialog().is_some() {
        let (accept, text) = match kind {
            AnswerKind::Accept(text) => (true, text),
            AnswerKind::Dismiss => (false, None),
            _ => return Err(unfit("dialog")),
        };
        let default = tab.with(|tab| tab.features.get::<OpenDialog>().0.as_ref()?.default_prompt.clone())?;
        return Ok(tab.link.call(HandleDialog { accept, prompt_text: text.or(default) }).await.map(drop)?);
    }
    let open = tab.with(|tab| tab.features.take::<OpenPrompt>().0)?.ok_or_else(gone)?;
    let refusal = match (open.1, kind) {
        (asker, AnswerKind::Dismiss) => {
            dismiss(&tab, asker).await;
            return Ok(());
        }
        (Asker::Login(mut challenge), AnswerKind::Login(username, password)) => {
            context.profile().mask_password(&password);
            challenge.login = Some((username, password));
            return Ok(());
        }
        (Asker::Chooser { frame_id, node }, AnswerKind::Files(files)) => {
            let frame = tab.frame(&frame_id).ok_or_else(gone)?;
            let files = send_ahead(&frame, &files).await?;
            let outcome = bridge::call_on(&frame, node, SetChosenFiles { files }).await?;
            bridge::stand_down_frame(&frame);
            problem_in(outcome).map(|problem| (problem, Asker::Chooser { frame_id, node }))
        }
        (Asker::Picker { frame_id, node }, AnswerKind::Pick(value)) => {
            let outcome = bridge::call(&tab.frame(&frame_id).ok_or_else(gone)?, PickValue { node, value }).await?;
            problem_in(outcome).map(|problem| (problem, Asker::Picker { frame_id, node }))
        }
        (asker @ Asker::Login(_), _) => Some((unfit("login"), asker)),
        (asker @ Asker::Chooser { .. }, _) => Some((unfit("files"), asker)),
        (asker @ Asker::Picker { .. }, _) => Some((unfit("pick"), asker)),
    };
    let Some((problem, asker)) = refusal else { return Ok(()) };
    tab.with(|tab| *tab.features.get() = OpenPrompt(Some((open.0, asker))))?;
    Err(problem)
}

fn problem_in(outcome: Option<Outcome<()>>) -> Option<Error> {
    match outcome? {
        Outcome::Done { .. } => None,
        Outcome::Refused { refused: problem } | Outcome::Blocked { blocked: problem, .. } => {
            Some(Error::new(Reason::ElementNotActionable, format!("the field {problem}")))
        }
    }
}

async fn dismiss(tab: &Tab, asker: Asker) {
    if let Asker::Chooser { frame_id, node } = asker
        && let Some(frame) = tab.frame(&frame_id)
    {
        let _ = bridge::call_on(&frame, node, CancelChooser {}).await;
    }
}

/// For when the person has handed back. Dialogs get their default answers.
pub fn abandon(context: &Arc<Context>) {
    context.update(|state| dialogs::answer_abandoned(context, state));
    for tab in context.tabs().iter().filter_map(|tab| context.find_tab(tab.tab_id)) {
        if let Ok(Some((_, asker))) = tab.with(|tab| tab.features.take::<OpenPrompt>().0) {
            tokio::spawn(async move { tokio::time::timeout(BUSY_FRAME_TIMEOUT, dismiss(&tab, asker)).await });
        }
    }
}

pub(in crate::page) fn on_commit(at: &mut TabEvent, frame: &str) {
    let is_main = frame == at.tab.main_id();
    at.tab.features.get::<OpenPrompt>().0.take_if(|(_, asker)| match asker {
        Asker::Chooser { frame_id, .. } | Asker::Picker { frame_id, .. } => is_main || frame_id == frame,
        Asker::Login(_) => is_main,
    });
}
