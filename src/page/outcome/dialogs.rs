//! Dialogs and file choosers, which a page opens and a caller should hear of.

use std::sync::Arc;

use serde::Deserialize;

use crate::api::proto::{Dialog, Prompt};
use crate::chrome::protocol::page::HandleDialog;
use crate::page::model::{Asker, Context, DialogOpening, Listed, OpenDialog, State, TabEvent, clients};
use crate::timeline::Event;
use crate::words::{quote, shorten};

const DIALOG_CHARACTERS: usize = 1000;

/// The running action's answer to dialogs.
#[derive(Default)]
struct Answer {
    accept: Option<bool>,
    prompt_text: Option<String>,
}

/// The dialogs that have been answered during an action.
#[derive(Default)]
pub(super) struct Dialogs(pub(super) Listed<Dialog>);

/// The file chooser that an action has opened, until it is answered.
#[derive(Default)]
pub(super) struct OpenChooser(pub(super) Option<FileChooser>);

#[derive(Deserialize)]
pub struct DialogClosed {
    result: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileChooser {
    pub frame_id: String,
    pub backend_node_id: Option<i64>,
    mode: String,
}

pub fn answer_with(context: &Context, accept: Option<bool>, prompt_text: Option<String>) {
    *context.state().features.get() = Answer { accept, prompt_text };
}

/// Waits for the running action to open a file chooser, which the caller then answers.
pub(in crate::page) async fn take_file_chooser(context: &Context) -> FileChooser {
    context.until(|state| state.record.features.take::<OpenChooser>().0).await
}

/// Answers the open dialogs for which nobody else is there any more.
pub(in crate::page) fn answer_abandoned(context: &Arc<Context>, state: &mut State) {
    let sessions: Vec<_> = state.tabs.iter().map(|(_, tab)| tab.link().session().to_owned()).collect();
    for session in sessions {
        if let Some(mut at) = state.tab_event(context, &session)
            && let Some(open) = at.tab.features.take::<OpenDialog>().0
        {
            on_dialog(&mut at, open);
        }
    }
}

/// Answers at once unless a person or a DevTools client will, because an open dialog blocks the whole tab.
pub(in crate::page) fn on_dialog(at: &mut TabEvent, mut event: DialogOpening) -> Option<()> {
    if at.has_person() && event.id == 0 {
        event.id = at.announce_prompt(&event.r#type);
    }
    if at.has_person() || clients(at.features).iter().any(|client| client.answers_dialogs(at.tab.main_id())) {
        *at.tab.features.get() = OpenDialog(Some(event));
        return Some(());
    }
    let Answer { accept, prompt_text } = at.features.get();
    let accepted = accept.unwrap_or(prompt_text.is_some() || matches!(event.r#type.as_str(), "alert" | "beforeunload"));
    at.link.post(HandleDialog { accept: accepted, prompt_text: prompt_text.clone().or(event.default_prompt.clone()) });
    note_answer(at, event, accepted)
}

pub(in crate::page) fn on_dialog_closed(at: &mut TabEvent, event: DialogClosed) -> Option<()> {
    let open = at.tab.features.take::<OpenDialog>().0?;
    note_answer(at, open, event.result)
}

fn note_answer(at: &mut TabEvent, event: DialogOpening, accepted: bool) -> Option<()> {
    if event.r#type == "beforeunload" && !accepted {
        at.tab.main_frame_mut().abort_navigation(at.now, "the beforeunload dialog was dismissed");
    }
    let dialog =
        Dialog { r#type: event.r#type, text: shorten(&at.redacted_log(event.message), DIALOG_CHARACTERS), accepted };
    let text = format!("{} {} {}", dialog.r#type, quote(&dialog.text), if accepted { "accepted" } else { "dismissed" });
    at.publish(Event { dialog: Some(dialog.clone()), ..Event::new("dialog", at.tab_id, text) });
    at.record.features.get::<Dialogs>().0.add(dialog);
    Some(())
}

pub(in crate::page) fn on_file_chooser(at: &mut TabEvent, chooser: FileChooser) -> Option<()> {
    match chooser.backend_node_id.filter(|_| at.has_person()) {
        Some(node) => {
            let prompt =
                Prompt { r#type: "files".into(), multiple: chooser.mode == "selectMultiple", ..Prompt::default() };
            at.ask_person(prompt, Asker::Chooser { frame_id: chooser.frame_id, node });
        }
        None => *at.record.features.get() = OpenChooser(Some(chooser)),
    }
    Some(())
}
