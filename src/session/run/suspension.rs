//! Takes the browser from a session that nobody uses, and keeps all that it needs to come back.

use std::time::{Duration, SystemTime};

use futures_util::FutureExt;
use tokio::time::sleep;

use crate::error::Result;
use crate::page::network::held;
use crate::page::network::kept_downloads::{Packed, any_in_progress};
use crate::page::storage::{self, Thoroughness};
use crate::session::handle::Session;
use crate::store::{Progress, Store};

/// A session that is in use without any call is looked at again at least this often.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// Suspends the session once it has been idle for so long. It ends only then, and may be dropped at any time.
pub async fn suspend_when_idle(session: &Session, store: &Store, idle_time: Duration) {
    while !idle_time.is_zero() {
        let time_left = time_left(session, idle_time);
        if !time_left.is_zero() {
            sleep(time_left).await;
            continue;
        }
        if let Err(error) = suspend(session, store, idle_time).boxed().await {
            tracing::warn!(session = session.id, "cannot suspend the session: {error}");
        }
        if session.is_idle() {
            return;
        }
        sleep(idle_time.min(LONGEST_PAUSE)).await;
    }
    std::future::pending().await
}

fn time_left(session: &Session, idle_time: Duration) -> Duration {
    idle_time.saturating_sub(SystemTime::now().duration_since(session.last_used_at()).unwrap_or_default())
}

async fn suspend(session: &Session, store: &Store, idle_time: Duration) -> Result<()> {
    let may_go = || !session.is_attended() && time_left(session, idle_time).is_zero();
    if !may_go() {
        return Ok(());
    }
    let Some(context) = session.living_context() else {
        session.suspend(None);
        return Ok(());
    };
    if any_in_progress(&context) || held::any(&context) {
        return Ok(());
    }
    let downloads = Packed::of(&context).await?;
    let checkpoint = storage::capture(&context, Thoroughness::Everything).await?;
    if store.is_shared() && may_go() {
        // A cluster's store counts the quota, which must be free once the session shows as suspended. If the session
        // is used after all, that use has the record written again.
        store.update_session(&session.claim, &Progress { is_idle: true, ..session.progress() }, None).await?;
    }
    if may_go() && !context.is_lost() {
        session.suspend(Some((checkpoint, downloads)));
        tracing::info!(session = session.id, "session suspended while idle");
    }
    Ok(())
}
