//! Every call into the page, with its name and its reply. `src/injected/main.js` answers them.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::Value;

use super::operations::{Step, UploadedFile};
use super::*;

macro_rules! calls {
    ($($(#[$comment:meta])* $name:literal $($is_async:ident)? : $call:ident {
        $($(#[$attribute:meta])* $field:ident: $type:ty),* $(,)?
    } -> $reply:ty;)*) => {
        $(
            $(#[$comment])*
            #[derive(Clone, Serialize)]
            #[serde(rename_all = "camelCase")]
            #[cfg_attr(test, derive(ts_rs::TS))]
            pub struct $call { $($(#[$attribute])* pub $field: $type),* }

            impl PageCall for $call {
                const NAME: &str = $name;
                const IS_ASYNC: bool = !concat!($(stringify!($is_async))?).is_empty();
                type Reply = $reply;
            }
        )*

        #[cfg(test)]
        pub(super) fn declare(declarations: &mut typescript::Declarations) {
            $(declarations.add_call::<$call>();)*
        }
    };
}

calls! {
    /// Finds the best match and runs an operation on it.
    "attempt": Attempt {
        query: Query,
        #[cfg_attr(test, ts(type = "keyof Operations"))]
        operation: &'static str,
        #[cfg_attr(test, ts(type = "any"))]
        request: Value,
        /// The page's reaction is recorded from here on.
        records: bool,
        /// Without this, an operation that is the action itself only says that it is ready.
        may_act: bool,
        /// Another frame might have a better match, so only one that none can beat is taken.
        only_unbeatable: bool,
        /// The input that follows is to send its own report.
        report: Option<ReportRequest>,
        /// The answer is to have a `Naming`.
        names: bool,
        /// Several visible matches in this frame are refused.
        must_be_alone: bool,
    } -> Attempted;
    /// Tells how well a query matches here and where it goes on, for the daemon to choose a frame.
    "survey": Survey { query: Query, with_nearest: bool } -> Findings;
    /// Begins an action that has no selector, and describes what is at its point.
    "begin": Begin { point: Option<Point> } -> Description;
    /// Ends the guard and reports on the action so far. With `go_on`, the recording goes on.
    "collect": Collect { go_on: bool } -> ActionReport;
    /// As `collect`, for when the page's own report may be on its way.
    "collectOnce": CollectOnce { go_on: bool } -> ActionReport;
    /// Guards the keys that follow the first.
    "resume": Resume { anywhere: bool } -> ();
    /// Waits for the page to move the focus out of a full box, and tells whether there is room for another key.
    "focusMovesOn" async: FocusMovesOn {} -> bool;
    /// Goes on with the routine that an operation has started.
    "nextStep" async: NextStep { has_landed: bool, time_ms: u32 } -> Step;
    /// Carries points from a child frame into this one. With `reachable`, nothing may cover them.
    "relay": Relay { frame: String, points: Vec<FramePoint>, reachable: bool } -> Outcome<Vec<FramePoint>>;
    /// Gives the place in the viewport where the part begins that a phone's screen shows.
    "screenCorner": ScreenCorner {} -> Point;
    "watchForDrag": WatchForDrag {} -> ();
    "dragStarted": DragStarted {} -> bool;
    /// Gives `near` if it is on the same element as `point`, and otherwise `point`.
    "sameElementPoint": SameElementPoint { point: Point, near: Point } -> Point;
    /// Brings the next bytes of the files that are to be set.
    "addPiece": AddPiece { is_first: bool, base64: String } -> ();
    /// Is called on the input behind a file chooser.
    "setChosenFiles": SetChosenFiles { files: Vec<UploadedFile> } -> Outcome<()>;
    /// So is this.
    "cancelChooser": CancelChooser {} -> ();
    /// Closes the list or the picker that Chrome has opened for a field, and describes it.
    "takePicker": TakePicker {} -> Picker;
    /// The value of a select is the index of an option.
    "pick": PickValue { node: u32, value: String } -> Outcome<()>;

    /// Is called on the element that holds a child frame.
    "addOwner": AddOwner { frame: String } -> ();
    /// Is called on a closed shadow root, and tells whether it is new.
    "addClosedRoot": AddClosedRoot {} -> bool;
    /// Is called on an element that the page listens to for clicks.
    "addListenedTo": AddListenedTo {} -> ();
    /// Has the page's own world tell which elements those are. It answers false if only DevTools can.
    "learnListeners": LearnListeners {} -> bool;
    /// Tells whether there may be a closed root that was not in the document's first markup.
    "mayHaveMadeClosedRoots": MayHaveMadeClosedRoots {} -> bool;

    /// Marks the start of an action that will settle, and asks for one signal at the next change.
    "watchEverything": WatchEverything {} -> ();
    "silentStateChanged": SilentStateChanged {} -> bool;
    /// Tells whether the action's work has ended.
    "comeToRest" async: ComeToRest {
        /// How long the DOM must be still at the least.
        quiet_ms: u32,
        /// The page may be working in a way that cannot be followed, such as in a worker.
        is_blind: bool,
        /// The action's timers and animations are waited for, and not only changes.
        follows: bool,
    } -> bool;
    "nextFrame" async: NextFrame {} -> ();
    "setResting": SetResting { is_resting: bool } -> ();

    /// `part` is the fractions of the viewport to look through, or null for the whole page.
    "outline" async: ReadOutline { node: Option<u32>, part: Option<Edges>, detail: Detail } -> Outline;
    "formsOf": FormsOf { nodes: Vec<u32> } -> Vec<FieldOf>;
    /// Gives text, or with `tag_depth` HTML that nests no deeper. These readings may scroll for `scroll_ms`.
    "content" async: ReadContent { node: Option<u32>, tag_depth: Option<u32>, scroll_ms: Option<u32>, is_article: bool }
        -> Content;
    "records" async: ReadRecords { query: Query, fields: Vec<RecordField>, scroll_ms: Option<u32> } -> Outcome<Records>;
    "table" async: ReadTable { node: u32, scroll_ms: Option<u32> } -> Table;
    /// Reads an editor that gives away only the lines that it draws. It gives nothing if the time does not suffice.
    "wholeValue" async: ReadWholeValue { node: u32, scroll_ms: u32 } -> String;
    /// Tells of the pane that scrolls in the page's place, if one does.
    "pane": FindPane {} -> Pane;
    "paneOverflow": PaneOverflow { node: u32 } -> f64;
    "scrollPane": ScrollPane { node: u32, top: f64 } -> ();
    /// Counts the interactive elements and describes a run of them, visible ones first.
    "listInteractive": ListInteractive { skip: usize, take: usize } -> InteractiveElements;
    "listLocators": ListLocators { most: usize } -> Locators;
    /// Gives a selector for the element of each child frame, by the frame's id.
    "frameSelectors": FrameSelectors { by_source: bool } -> HashMap<String, String>;
    "selectorOfNode": SelectorOfNode { node: u32 } -> String;
    /// Gives nothing where the very spot matters.
    "selectorAtPoint": SelectorAtPoint { point: Point } -> AtPoint;
    /// Gives a selector for the one element that is clearly the recorded one.
    "findSuccessor": FindSuccessor { traits: Traits } -> String;

    "snapshot": TakeSnapshot {} -> DomSnapshot;
    "saveView": SaveView {} -> SavedView;
    "restoreView": RestoreView { view: SavedView } -> ViewLosses;
    /// Draws labelled boxes on an image and paints over the masks, and gives it back in base64.
    "annotate" async: Annotate { base64: String, r#type: String, quality: u32, marks: Vec<Mark>, masks: Vec<Edges> } -> String;
    /// Gives two corners for each box of each match.
    "cornersOfAll": CornersOfAll { query: Query } -> Vec<FramePoint>;
    /// Waits for the fonts, and for the images within these edges of the page or else in view. Names what is lacking.
    "readyToDraw" async: ReadyToDraw { within: Option<Edges>, loading_images: Vec<String>, time_ms: u32 } -> String;
    /// Puts these declarations before the document's own `@page` rules, until it is called with none.
    "overridePage": OverridePage { declarations: String } -> bool;
    /// Tells whether the element was still there.
    "highlight": DrawHighlight { node: u32, ms: u32 } -> bool;
}
