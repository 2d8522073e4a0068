//! What kind of thing each action is. Code that treats actions alike asks here.

use super::Action;

#[derive(Clone, Copy)]
pub struct Description {
    pub runs: Runs,
    pub changes: Changes,
    /// Watchers are shown a toast before it. One without would be in its own picture, speaks for itself, or is what a
    /// viewer polls.
    pub toasts: bool,
    /// An exported flow has it as a step.
    pub replays: bool,
    /// It brings a page of its own, so a flow that starts with it needs none.
    pub opens_page: bool,
    /// It acts on the page that is open, and not only on the session.
    pub needs_page: bool,
    /// The page's requests end with it, so a replay first lets those of the step before finish.
    pub leaves_page: bool,
    /// It commonly makes a page send something.
    pub submits: bool,
    /// Its reply has a `perf_diff` unasked.
    pub measures_load: bool,
    /// Its reply would seem whole without a frame, so it tells of one that was too busy.
    pub reads_all_frames: bool,
    /// The command line can write its reply to a file.
    pub gives_file: bool,
    /// A face that makes sessions on first use makes one for it.
    pub makes_session: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Runs {
    /// It needs no session.
    OnStore,
    /// It passes the session's queue, unless it is a step.
    BesideQueue,
    /// The session's task runs it, on the session as a whole.
    OnSession,
    OnPage,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Changes {
    Nothing,
    /// It stores or deletes something, or makes sessions.
    Store,
    /// It draws for people, which an agent may also do while a person has control.
    Overlay,
    /// Its steps are judged one by one.
    Steps,
    Page,
}

const READ: Description = Description {
    runs: Runs::OnPage,
    changes: Changes::Nothing,
    toasts: true,
    replays: false,
    opens_page: false,
    needs_page: true,
    leaves_page: false,
    submits: false,
    measures_load: false,
    reads_all_frames: false,
    gives_file: false,
    makes_session: true,
};
const WHOLE_READ: Description = Description { reads_all_frames: true, ..READ };
const QUIET: Description = Description { toasts: false, ..READ };
const CHANGE: Description = Description { changes: Changes::Page, replays: true, ..READ };
const INPUT: Description = Description { submits: true, ..CHANGE };
const LEAVE: Description = Description { leaves_page: true, ..CHANGE };
const STORE: Description = Description { runs: Runs::OnStore, ..READ };

impl Action {
    pub(crate) fn description(&self) -> Description {
        use Action::*;
        match self {
            Navigate(_) => Description { opens_page: true, measures_load: true, ..LEAVE },
            Refresh(_) => Description { measures_load: true, ..LEAVE },
            Back(_) | Forward(_) | CloseTab(_) => LEAVE,
            NewTab(_) | LoadState(_) => Description { opens_page: true, ..CHANGE },
            Click(_) | Drag(_) | Type(_) | Select(_) | Check(_) | KeyPress(_) | Upload(_) => INPUT,
            SwitchTab(_) | Hover(_) | Fill(_) | Focus(_) | ScrollTo(_) | Scroll(_) | SetAttribute(_) | ExecuteJs(_) => {
                CHANGE
            }
            SetContent(_) => Description { opens_page: true, ..LEAVE },
            SetClipboard(_) | SetClock(_) | SendRequest(_) => Description { needs_page: false, ..CHANGE },
            AddRoute(_) | RemoveRoute(_) | SetCookies(_) | DeleteCookies(_) => {
                Description { needs_page: false, ..CHANGE }
            }
            Highlight(_) => Description { changes: Changes::Overlay, ..CHANGE },

            WaitFor(_) | Expect(_) => Description { replays: true, ..READ },
            ListInteractive(_) | ListLinks(_) | ListForms(_) | ViewportText(_) | Extract(_) | Count(_) => WHOLE_READ,
            // A look says for itself which frame it lacks.
            Look(_) | GetText(_) | GetValue(_) | GetAttribute(_) | GetClipboard(_) => READ,
            ListConsole(_) | ListRequests(_) | GetResponseBody(_) | ListDownloads(_) => READ,
            ListRoutes(_) | GetRequest(_) | ListCookies(_) => READ,
            StartHar(_) | StartTrace(_) => Description { changes: Changes::Store, ..QUIET },
            StopHar(_) | StopTrace(_) => Description { changes: Changes::Store, gives_file: true, ..QUIET },
            ListTabs(_) | Subtitle(_) | StartRecording(_) => QUIET,
            Screenshot(_) | Pdf(_) | StopRecording(_) => Description { gives_file: true, ..QUIET },
            SaveState(_) => Description { changes: Changes::Store, replays: true, leaves_page: true, ..READ },

            Batch(_) | Eval(_) | RunFlow(_) => Description { runs: Runs::OnSession, changes: Changes::Steps, ..QUIET },
            ForkSession(_) => Description { runs: Runs::OnSession, changes: Changes::Store, ..READ },
            ExportFlow(export) => {
                let changes = if export.clear || !export.path.is_empty() { Changes::Store } else { Changes::Nothing };
                Description { runs: Runs::OnSession, changes, ..READ }
            }
            UpdateSession(_) => Description { runs: Runs::BesideQueue, ..QUIET },
            ResolveRequest(_) => {
                Description { runs: Runs::BesideQueue, changes: Changes::Store, makes_session: false, ..QUIET }
            }
            GetSession(_) | CloseSession(_) => Description { runs: Runs::BesideQueue, makes_session: false, ..QUIET },

            ListStates(_) => STORE,
            ExportState(_) => Description { gives_file: true, ..STORE },
            ImportState(_) | DeleteState(_) => Description { changes: Changes::Store, ..STORE },
        }
    }
}

impl Action {
    /// For a face whose replies may be large, so that a screenshot need never become a JPEG unasked.
    pub(crate) fn insist_on_png(&mut self) {
        match self {
            Self::Screenshot(shot) if shot.format.is_empty() => shot.format = "png".into(),
            Self::Batch(batch) => {
                batch.steps.iter_mut().flat_map(|step| &mut step.action).for_each(Self::insist_on_png)
            }
            _ => {}
        }
    }
}

impl Description {
    pub fn has_steps(self) -> bool {
        self.changes == Changes::Steps
    }

    pub fn has_receipt(&self) -> bool {
        matches!(self.changes, Changes::Overlay | Changes::Steps | Changes::Page)
    }

    /// Whether running it twice may leave something else behind than running it once.
    pub fn has_effect(&self) -> bool {
        self.changes != Changes::Nothing
    }

    /// Whether it is refused while a person has control.
    pub fn pauses_for_a_person(&self) -> bool {
        self.changes == Changes::Page
    }
}

#[cfg(test)]
mod tests {
    use crate::api::{Action, Reply};

    #[test]
    fn the_descriptions_agree_with_the_protos_on_receipts() {
        for name in Action::NAMES {
            let description = Action::decode(name, &[][..]).unwrap().unwrap().description();
            assert_eq!(description.has_receipt(), Reply::decode(name, &[]).unwrap().receipt_mut().is_some(), "{name}");
        }
    }
}
