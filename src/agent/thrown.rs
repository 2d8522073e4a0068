//! What ended a script, and where.

use rquickjs::Value;

use crate::error::{Error, Reason};
use crate::words::shorten;

const MESSAGE_CHARACTERS: usize = 2000;
const SHOWN_CALLERS: usize = 3;

pub struct Thrown {
    pub error: Error,
    /// In the user's files, innermost first.
    pub places: Vec<Place>,
    /// The call of `agent` that threw it, if one did.
    pub step: Option<u32>,
    /// The script was stopped from outside, and has no error of its own.
    pub was_stopped: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Place {
    pub file: String,
    /// Zero if it is not known.
    pub line: u32,
}

impl Thrown {
    /// An error keeps its `reason` if it is one of those that the script's requests failed with.
    pub(super) fn read(value: &Value, reasons: &[Reason]) -> Self {
        let ctx = value.ctx();
        let text_of = |value: Value| value.as_string()?.to_string_lossy().ok();
        let property = |name: &str| value.as_object()?.get::<_, Value>(name).map_err(|_| ctx.catch()).ok();
        let text = |name: &str| property(name).and_then(text_of).unwrap_or_default();
        let named = text("reason");
        let reason = reasons.iter().copied().find(|reason| reason.name() == named);
        let message = match reason {
            Some(_) => text("message"),
            None if value.is_error() => format!("{}: {}", text("name"), text("message")),
            None => {
                let json = ctx.json_stringify(value.clone()).map_err(|_| ctx.catch()).ok().flatten();
                let json = json.and_then(|json| json.to_string_lossy().ok());
                format!("the script threw {}", json.as_deref().unwrap_or(value.type_name()))
            }
        };
        Self {
            error: Error::new(reason.unwrap_or(Reason::ScriptFailed), shorten(&message, MESSAGE_CHARACTERS)),
            places: places(&text("stack")),
            step: property("step").and_then(|step| step.as_int()?.try_into().ok()),
            was_stopped: false,
        }
    }

    /// Such as `login.js line 3, step 2: what went wrong (called from script line 1)`.
    pub fn message(&self, steps_begun: u32) -> String {
        let step = match (self.step, steps_begun) {
            (Some(step), _) => Some(format!("step {step}")),
            (None, 0) => None,
            (None, last) => Some(format!("after step {last}")),
        };
        let head: Vec<_> = self.places.first().map(Place::phrase).into_iter().chain(step).collect();
        let callers: Vec<_> = self.places.iter().skip(1).take(SHOWN_CALLERS).map(Place::phrase).collect();
        let head = if head.is_empty() { String::new() } else { head.join(", ") + ": " };
        let tail = if callers.is_empty() { String::new() } else { format!(" (called from {})", callers.join(", ")) };
        format!("{head}{}{tail}", self.error.message)
    }
}

impl From<Error> for Thrown {
    fn from(error: Error) -> Self {
        Self { error, places: Vec::new(), step: None, was_stopped: false }
    }
}

impl Place {
    fn phrase(&self) -> String {
        if self.line == 0 { self.file.clone() } else { format!("{} line {}", self.file, self.line) }
    }
}

/// Reads lines such as `at name (file:3:7)` and `at file:3:7`. Our own files' names start with `<`.
fn places(stack: &str) -> Vec<Place> {
    let place = |frame: &str| {
        let frame = frame.trim().strip_prefix("at ")?;
        let position =
            frame.strip_suffix(')').and_then(|frame| frame.split_once(" (")).map_or(frame, |(_, inner)| inner);
        let (file, line) = position.rsplit_once(':')?.0.rsplit_once(':')?;
        Some(Place { file: file.into(), line: line.parse().ok()? }).filter(|_| !file.starts_with('<'))
    };
    let mut places: Vec<_> = stack.lines().filter_map(place).collect();
    places.dedup();
    places
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_stack_gives_the_places_in_the_users_files() {
        let stack = "    at ask (<agent>:9:1)\n    at map (native)\n    at f (flows/a (1).js:3:7)\n    at script:2:1\n";
        let phrases: Vec<_> = super::places(stack).iter().map(super::Place::phrase).collect();
        assert_eq!(phrases, ["flows/a (1).js line 3", "script line 2"]);
    }
}
