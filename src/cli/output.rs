//! What the commands write.

use std::io::{IsTerminal, Write};
use std::ops::ControlFlow;
use std::process::ExitCode;

use crate::client::ClientError;

/// Prints a line. A reader that has gone, as `head` does, is no error.
pub fn print(text: &str) {
    let _ = print_or_stop(text);
}

/// Prints a line, and tells whether its reader is still there.
pub fn print_or_stop(text: &str) -> ControlFlow<()> {
    let mut stdout = std::io::stdout().lock();
    let written = writeln!(stdout, "{}", if stdout.is_terminal() { inert(text) } else { text.into() });
    written.map_or(ControlFlow::Break(()), ControlFlow::Continue)
}

pub fn note(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", inert(text));
}

pub fn fail(error: &ClientError, as_json: bool) -> ExitCode {
    if as_json {
        print(&error.to_json().to_string());
    } else {
        note(&format!("browserd: {error}"));
    }
    ExitCode::FAILURE
}

/// A page's text must not command the terminal.
fn inert(text: &str) -> String {
    text.replace(|character: char| character.is_control() && !"\n\t".contains(character), "\u{fffd}")
}
