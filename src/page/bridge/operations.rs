//! What can be done to an element in the call that finds it. `src/injected/operations.js` has the other side.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{FramePoint, Point};

pub trait Operation: Serialize {
    const NAME: &str;
    const KIND: Kind;
    const NEEDS: Needs;
    type Done: DeserializeOwned;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Read,
    /// It gets the element ready for input that follows.
    Prepare,
    /// It is the action itself.
    Act,
}

/// What the element's frame must be.
#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    Attached,
    Visible,
}

macro_rules! operations {
    ($($(#[$comment:meta])* $name:literal, $kind:ident, $needs:ident: $operation:ident {
        $($(#[$attribute:meta])* $field:ident: $type:ty),* $(,)?
    } -> $done:ty;)*) => {
        $(
            $(#[$comment])*
            #[derive(Clone, Serialize)]
            #[serde(rename_all = "camelCase")]
            #[cfg_attr(test, derive(ts_rs::TS))]
            pub struct $operation { $($(#[$attribute])* pub $field: $type),* }

            impl Operation for $operation {
                const NAME: &str = $name;
                const KIND: Kind = Kind::$kind;
                const NEEDS: Needs = Needs::$needs;
                type Done = $done;
            }
        )*

        #[cfg(test)]
        pub(super) fn declare(declarations: &mut super::typescript::Declarations) {
            $(declarations.add_operation::<$operation>();)*
        }
    };
}

operations! {
    "exists", Read, Attached: Exists {} -> ();
    "visible", Read, Visible: IsVisible {} -> ();
    "text", Read, Attached: ReadText {} -> RenderedText;
    "value", Read, Attached: ReadValue {} -> ControlValue;
    "attribute", Read, Attached: ReadAttribute { name: String } -> Option<String>;
    "state", Read, Attached: ReadState { with_text: bool, with_value: bool, attribute: Option<String> } -> ElementState;
    "markup", Read, Attached: ReadMarkup {} -> String;
    "checked", Read, Visible: IsChecked { checked: bool } -> ();
    /// Scrolls the element into view, and gives the corners of its boxes.
    "corners", Read, Visible: Corners {} -> Vec<FramePoint>;

    /// Gives where to point, or null if the goal needs no click.
    "aim", Prepare, Visible: Aim {
        goal: AimGoal,
        guard: PointerGuard,
        /// How many tries of this action were blocked or missed.
        tries: u32,
        /// A frame around this one found the point hidden.
        realign: bool,
        /// Where in the box to try first, as fractions of its size.
        near: Option<Point>,
    } -> Option<Spot>;
    "prepareField", Prepare, Visible: PrepareField { entry: TextEntry } -> PreparedField;
    "focus", Prepare, Visible: Focus { for_keys: bool, where_focused: bool } -> ();

    /// As `prepareField`, but a field that takes no keys is given the value.
    "setPicker", Act, Visible: SetPicker { entry: TextEntry } -> PreparedField;
    /// False if it has only started a routine.
    "selectOptions", Act, Visible: SelectOptions { values: Vec<String> } -> bool;
    /// Gives nothing if it has only started a routine.
    "scroll", Act, Visible: ScrollBy { x: Option<f64>, y: Option<f64>, relative: bool } -> Option<ScrolledTo>;
    "scrollTo", Act, Visible: ScrollIntoView {} -> ();
    "setAttribute", Act, Attached: SetAttribute { name: String, value: Option<String> } -> ();
    "setFiles", Act, Attached: SetFiles { files: Vec<UploadedFile> } -> ();
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RenderedText {
    pub text: String,
    /// A closed root that nobody has looked for yet may add to it.
    pub partial: bool,
    /// What is in the element and draws only a part of itself.
    pub parts: Vec<String>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ControlValue {
    #[cfg_attr(test, ts(type = "string | string[] | null"))]
    pub value: serde_json::Value,
    pub checked: Option<bool>,
    /// It is only the lines that an editor has drawn.
    pub is_partial: bool,
}

/// What Expect compares. What was not asked for, or does not apply to the element, is `None`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ElementState {
    pub text: Option<String>,
    /// A style changes the letter case of some of its text.
    pub is_recased: bool,
    pub value: Option<ControlValue>,
    pub attribute: Option<String>,
    pub checked: Option<bool>,
    pub enabled: bool,
    /// Its value must not be shown.
    pub is_secret: bool,
}

#[derive(Clone, Copy, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum AimGoal {
    Element,
    /// A box that is already as wanted needs no click.
    Check {
        checked: bool,
    },
    /// A file input needs no click.
    Upload,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum PointerGuard {
    Press,
    Hover,
    Drop,
    None,
}

#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Spot {
    pub point: FramePoint,
    /// It is not on the element, but where a hover will show the element.
    pub reveals: bool,
    /// The page should see the pointer move where it rests, before it arrives here.
    pub nudges: bool,
}

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TextEntry {
    pub text: String,
    /// With a secret in the text, the origins that may receive it.
    pub origins: Option<Vec<String>>,
    pub replace: bool,
    pub at_once: bool,
    pub where_focused: bool,
    /// The field is to be treated as an editor with a model of its own.
    pub by_keys: bool,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum PreparedField {
    /// It has the focus and its caret or selection is in place.
    Keys {
        empty: bool,
        paced: bool,
        password: bool,
        rich: bool,
        /// The page listens only for its `change`.
        unheard: bool,
    },
    /// It is a widget, for which a routine has been started.
    Routine { password: bool },
    /// It takes no keys.
    Picker,
    /// It is a picker, and has been given the value.
    Set,
    /// No field has the focus.
    None,
    /// The text has a secret that this document may not have.
    Foreign { origin: String },
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ScrolledTo {
    pub x: f64,
    pub y: f64,
    pub max_x: f64,
    pub max_y: f64,
}

/// What a routine in the page wants next. The keys go where it has put the focus, and its guard is armed.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Step {
    Click { node: u32, purpose: Purpose },
    Wheel { node: u32, x: f64, y: f64 },
    Press { key: String, count: u32 },
    Keys { text: String },
    Insert { text: String },
    Finished(Finished),
    Refused { problem: String },
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Purpose {
    Opening,
    Choice,
    /// A choice that is to join the others.
    Addition,
}

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Finished {
    pub value: Option<String>,
    /// How the outcome departs from what was asked.
    pub remark: Option<String>,
    pub scrolled: Option<ScrolledTo>,
}

#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct UploadedFile {
    pub name: String,
    pub r#type: String,
    /// How many of the pieces that `addPiece` has brought are its own.
    pub pieces: usize,
}

impl Aim {
    pub fn new(goal: AimGoal, guard: PointerGuard) -> Self {
        Self { goal, guard, tries: 0, realign: false, near: None }
    }
}
