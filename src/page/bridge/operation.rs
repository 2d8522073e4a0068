//! The operations of js/operations.js.

use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Operation {
    Exists,
    Visible,
    Text,
    Value,
    Attribute,
    Markup,
    Checked,
    Corners,
    Aim,
    AimToCheck,
    AimToUpload,
    PrepareField,
    SetPicker,
    Focus,
    SelectOptions,
    Scroll,
    ScrollTo,
    SetAttribute,
    SetFiles,
}

impl Operation {
    /// Whether it works on an element that cannot be seen.
    pub fn works_unseen(self) -> bool {
        use Operation::*;
        matches!(self, Exists | Text | Value | Attribute | Markup | SetAttribute | SetFiles)
    }

    /// Whether it is the action itself, and not a read or the preparation for input.
    pub fn acts(self) -> bool {
        use Operation::*;
        matches!(self, SetPicker | SelectOptions | Scroll | ScrollTo | SetAttribute | SetFiles)
    }
}
