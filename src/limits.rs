//! The stated limits. docs/errors.md lists them for users.

use std::time::Duration;

use crate::error::{Error, Result};

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

pub const SELECTOR_BYTES: usize = 8 * KIB;
pub const TEXT_BYTES: usize = MIB;
/// Chrome's own limit.
pub const URL_BYTES: usize = 2 * MIB;
pub const CLIPBOARD_BYTES: usize = 16 * MIB;
pub const ID_BYTES: usize = 256;
pub const MESSAGE_BYTES: usize = 64 * MIB;
/// What a gRPC client takes unless it is told otherwise.
pub const DEFAULT_GRPC_BYTES: usize = 4 * MIB;
/// Leaves room for the rest of a reply that exports it.
pub const STATE_BYTES: usize = 60 * MIB;
pub const STATE_NAME_BYTES: usize = KIB;
pub const JSON_DEPTH: usize = 100;
pub const REQUEST_VALUES: usize = 100_000;
/// Of one tenant's requests, from their first byte until they are answered.
pub const OPEN_REQUEST_BYTES: usize = 2 * MESSAGE_BYTES;
/// Holds the largest reply in base64.
pub const DEVTOOLS_MESSAGE_BYTES: usize = 2 * MESSAGE_BYTES;
pub const COOKIES: usize = 100_000;
pub const COOKIE_LINE_BYTES: usize = 64 * KIB;
/// A tab floods when this many of its events hold up its Chrome's replies for this long.
pub const BACKLOG_EVENTS: u64 = 5000;
pub const BACKLOG_TIME: Duration = Duration::from_secs(2);
pub const RESULT_VALUES: usize = 2_000_000;
pub const BATCH_STEPS: usize = 1000;
pub const TIMEOUT: Duration = Duration::from_secs(600);
pub const TABS: usize = 50;
/// Of a session that has an egress rule.
pub const CONNECTIONS: usize = 256;
/// Connections to the daemon that have not yet brought a call that was let in.
pub const UNAUTHENTICATED_CONNECTIONS: usize = 256;
pub const WAITING_CALLS: usize = 256;
pub const REMEMBERED_REQUESTS: usize = 256;
pub const JOURNAL_STEPS: usize = 1000;
pub const JOURNAL_BYTES: usize = 512 * KIB;
pub const EVENTS: usize = 1000;
pub const INPUT_EVENTS: usize = 1000;
pub const RECORDING_TIME: Duration = Duration::from_secs(30 * 60);
pub const RECORDING_BYTES: u64 = 256 * MIB as u64;
/// A video or a HAR of this size leaves room for the rest of its reply within `DEFAULT_GRPC_BYTES`.
pub const INLINE_FILE_BYTES: usize = 3 * MIB;
pub const DOWNLOADS: usize = 1000;
pub const SCREENSHOT_PIXELS: f64 = 100e6;
pub const LOCATORS: usize = 5000;
pub const SCRIPT_MEMORY_BYTES: usize = 64 * MIB;
pub const SCRIPT_RESULT_BYTES: usize = 16 * MIB;
pub const FLOW_DEPTH: usize = 32;
pub const HANDOFF_TIME: Duration = Duration::from_secs(600);
pub const LOG_LINES: usize = 1000;
pub const LOG_BYTES: usize = 64 * KIB;
pub const LOG_LINE_CHARACTERS: usize = 8000;
pub const FILES: usize = 1000;
pub const FILE_BYTES: usize = 4 * MIB;
pub const PATH_BYTES: usize = 256;
pub const ROUTES: usize = 1000;
/// Of all of a session's routes. It holds the largest HAR that we write.
pub const ROUTE_BYTES: usize = 60 * MIB;
pub const HELD_REQUESTS: usize = 100;
pub const HOLD_TIME: Duration = Duration::from_secs(600);
pub const INIT_SCRIPTS: usize = 100;
pub const INIT_SCRIPT_BYTES: usize = 4 * MIB;
pub const HEADER_BYTES: usize = 64 * KIB;
/// Of the HTML of SetContent, and of either body of SendRequest.
pub const BODY_BYTES: usize = 32 * MIB;
pub const HAR_ENTRIES: usize = 10_000;
pub const HAR_BODY_BYTES: usize = 8 * MIB;
pub const HAR_BYTES: usize = 24 * MIB;
/// A trace's actions, DOM snapshots and console lines. Its requests have a HAR's limits.
pub const TRACE_BYTES: usize = 48 * MIB;
pub const TRACE_FILM_BYTES: usize = 16 * MIB;
pub const PASSKEYS: usize = 1000;
pub const MASKS: usize = 100;
/// The DevTools clients of one session.
pub const DEVTOOLS_CLIENTS: usize = 16;
/// A client's commands that Chrome has not answered yet.
pub const DEVTOOLS_OPEN_COMMANDS: usize = 5000;
/// What may wait for a client to read it.
pub const DEVTOOLS_UNREAD_BYTES: usize = 64 * MIB;
/// A client's attachments to tabs, frames, workers and the browser.
pub const DEVTOOLS_ATTACHMENTS: usize = 2000;

pub fn check_bytes(what: &str, bytes: usize, limit: usize) -> Result<()> {
    if bytes > limit {
        return Err(Error::limit(format!("{what} has {bytes} bytes; the limit is {limit}")));
    }
    Ok(())
}
