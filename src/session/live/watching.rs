//! The streams of a session and its thumbnail. None of them waits in the queue or counts as use.

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{self, BoxStream, StreamExt};
use tokio::time::timeout;

use crate::api::proto::{WatchEventsRequest, WatchScreenRequest, WatchScreenResponse as Picture};
use crate::error::{Error, Reason, Result};
use crate::page::watch::screencast::ViewerOptions;
use crate::session::handle::Session;
use crate::session::lifecycle::Sessions;
use crate::timeline::Event;

const THUMBNAIL_WIDTH: u32 = 320;
const THUMBNAIL_TIMEOUT: Duration = Duration::from_secs(5);
/// So long after its last picture, a viewer checks whether the page has died.
const WAKE_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_WAKE_PAUSE: Duration = Duration::from_secs(30);
/// This is wider than any viewport.
const FULL_WIDTH: u32 = 65_535;

/// An item is chosen only when the reader asks for one, so nothing piles up for a slow reader.
pub type Watch<T> = BoxStream<'static, Result<Arc<T>>>;

pub fn watch_events(sessions: &Sessions, request: &WatchEventsRequest) -> Result<Watch<Event>> {
    let session = sessions.find(&request.session_id)?;
    let start = (session.watchers.clone(), session.watchers.timeline.begin_watching(), request.after_sequence);
    let events = stream::unfold(start, async |(watchers, watching, after)| {
        let event = watchers.timeline.next_after(after).await;
        let after = event.sequence;
        Some((event, (watchers, watching, after)))
    });
    Ok(until_the_end(sessions, &session, events.boxed(), true))
}

pub fn watch_screen(sessions: &Sessions, request: &WatchScreenRequest) -> Result<Watch<Picture>> {
    let options = viewer_options(request, FULL_WIDTH)?;
    let session = sessions.find(&request.session_id)?;
    let start = (session.watchers.screen.join(options), Arc::downgrade(&session), WAKE_PAUSE);
    session.wake();
    let pictures = stream::unfold(start, async |(mut viewer, session, mut pause)| {
        loop {
            if let Ok(picture) = timeout(pause, viewer.next()).await {
                return Some((picture, (viewer, session, pause)));
            }
            // A page that dies whenever it loads is brought back ever more seldom.
            let down = session.upgrade().filter(|session| session.is_down()).inspect(|session| session.wake());
            pause = if down.is_some() { LONGEST_WAKE_PAUSE.min(pause * 2) } else { WAKE_PAUSE };
        }
    });
    Ok(until_the_end(sessions, &session, pictures.boxed(), false))
}

/// One frame of the screencast. A scaled screenshot would resize the page under a running action.
pub async fn thumbnail(sessions: &Sessions, request: &WatchScreenRequest) -> Result<Arc<Picture>> {
    let options = ViewerOptions { is_glance: true, ..viewer_options(request, THUMBNAIL_WIDTH)? };
    let session = sessions.find(&request.session_id)?;
    if session.is_down() {
        return Err(Error::new(Reason::TabNotFound, "the session shows no page until its next action"));
    }
    let mut viewer = session.watchers.screen.join(options);
    let picture = session.closed.run_until_cancelled(timeout(THUMBNAIL_TIMEOUT, viewer.next())).await;
    picture.ok_or_else(|| session.closed_error())?.map_err(|_| Error::new(Reason::TimedOut, "the page drew nothing"))
}

/// With `drains`, what is ready when the session ends is still delivered.
fn until_the_end<T: Send + Sync + 'static>(
    sessions: &Sessions,
    session: &Session,
    items: BoxStream<'static, Arc<T>>,
    drains: bool,
) -> Watch<T> {
    let ends = (session.closed.clone(), session.given_up.clone(), sessions.draining.clone());
    let moved = session.moved_error();
    stream::unfold(Some((items, ends, moved)), move |state| async move {
        let (mut items, (closed, given_up, draining), moved) = state?;
        let item = tokio::select! {
            biased;
            () = draining.cancelled() => return Some((Err(Error::shutting_down()), None)),
            () = given_up.cancelled() => return Some((Err(moved), None)),
            item = items.next(), if drains || !closed.is_cancelled() => item?,
            () = closed.cancelled() => return None,
        };
        Some((Ok(item), Some((items, (closed, given_up, draining), moved))))
    })
    .boxed()
}

fn viewer_options(request: &WatchScreenRequest, default_width: u32) -> Result<ViewerOptions> {
    let within = |field: &str, value: u32, default: u32, most: u32| match value {
        0 => Ok(default),
        _ if value <= most => Ok(value),
        _ => Err(Error::invalid(format!("{field} is 1 to {most}"))),
    };
    Ok(ViewerOptions {
        max_fps: within("max_fps", request.max_fps, 30, 60)?,
        quality: within("quality", request.quality, 70, 100)?,
        max_width: within("max_width", request.max_width.min(FULL_WIDTH), default_width, FULL_WIDTH)?,
        is_glance: false,
    })
}
