//! `browserd doctor`.

use std::sync::Arc;
use std::time::Instant;

use super::options::ChromeArgs;
use crate::api::proto::{CreateSessionRequest, NavigateRequest, ScreenshotRequest};
use crate::api::{Action, Reply};
use crate::chrome::{OLDEST_VERSION, Source};
use crate::error::{Error, Result};
use crate::session::{Sessions, SessionsConfig, Tenants};
use crate::store::{DEFAULT_TENANT, Store};

/// Signs in Chrome's stderr, and what to do about each.
const REMEDIES: &[(&[&str], &str)] = &[
    (
        &["error while loading shared libraries"],
        "Chrome lacks a system library. Install the package that has it, or your distribution's own Chromium.",
    ),
    (
        &["No usable sandbox", "Failed to move to new namespace", "SUID sandbox"],
        "Chrome's sandbox cannot start. On Debian install chromium-sandbox; elsewhere allow unprivileged user \
         namespaces. For pages that you trust, --chrome-arg=--no-sandbox turns it off.",
    ),
    (&["Missing X server", "$DISPLAY"], "--headed needs a display. Set DISPLAY, use xvfb-run, or leave --headed out."),
    (&["No space left"], "The temporary folder is full. Free some space, or point TMPDIR elsewhere."),
    (
        &["/snap/", "snap ", "snap."],
        "Chromium as a snap cannot be driven over a pipe. Install Google Chrome, or name another with --chrome.",
    ),
    (&["is not visible"], "The page's text has no size. Install a font, such as fonts-liberation."),
    (&["cannot attach"], "Start Chrome with --remote-debugging-port=9222 and a --user-data-dir of its own."),
];

pub async fn run(args: ChromeArgs) -> Result<()> {
    let source = args.source()?;
    match &source {
        Source::Launch(launch) => {
            println!("ok  found {}", launch.program.display());
            launch.sandbox_warning().inspect(|warning| println!("warning: {warning}"));
        }
        Source::Attach(url) => println!("ok  using the Chrome at {}", url.origin().ascii_serialization()),
    }
    let folder = tempfile::tempdir()
        .map_err(|error| Error::internal(format!("cannot make a temporary folder: {error}. Check TMPDIR")))?;
    let store = Store::open(folder.path(), None, None, 0).await?;
    let tenants = Tenants::start(SessionsConfig::small(source.clone(), store, 1)).await?;
    let result = examine(&tenants.get(DEFAULT_TENANT).await?).await;
    tenants.shut_down().await;
    tenants.close().await;
    result.map_err(|mut error| {
        if let Source::Launch(launch) = &source
            && let Some((_, stderr)) = launch.last_ending.lock().split_once('\n')
        {
            error.message += &format!("\nChrome's stderr ends:\n{stderr}");
        }
        let remedy = REMEDIES.iter().find(|(signs, _)| signs.iter().any(|sign| error.message.contains(sign)));
        let general =
            format!("Check that this is Chrome or Chromium {OLDEST_VERSION} or newer, or name another with --chrome.");
        Error::new(error.reason, format!("{error}\n\nTo mend it: {}", remedy.map_or(&*general, |(_, remedy)| remedy)))
    })
}

async fn examine(sessions: &Arc<Sessions>) -> Result<()> {
    let began = Instant::now();
    let session = sessions.create(CreateSessionRequest::default(), None).await?;
    println!("ok  started {} in {} ms", session.browser, began.elapsed().as_millis());
    let url = "data:text/html,<title>doctor</title><span>Rendered</span>".into();
    sessions
        .run(Action::Navigate(NavigateRequest { session_id: session.id.clone(), url, ..Default::default() }), None)
        .await?;
    println!("ok  loaded a page");
    // Text without a font has no size, so this checks the fonts too.
    let screenshot =
        ScreenshotRequest { session_id: session.id, selector: "text=Rendered".into(), ..Default::default() };
    if let Reply::Screenshot(shot) = sessions.run(Action::Screenshot(screenshot), None).await? {
        println!("ok  rendered its text, {} x {} pixels", shot.width, shot.height);
    }
    println!("All is well. Start the daemon with `browserd serve`.");
    Ok(())
}
