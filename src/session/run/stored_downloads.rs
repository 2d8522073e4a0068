//! Carries a session's downloads, and its running recordings, through the store to the next daemon.

use std::sync::Arc;

use prost::Message;
use tokio::task::spawn_blocking;

use crate::api::proto::Download;
use crate::call::{Call, Caller};
use crate::error::{Error, Reason, Result};
use crate::page::network::downloads;
use crate::page::network::kept_downloads::Packed;
use crate::page::watch::recording::{self, Video};
use crate::profile::Recordings;
use crate::session::handle::Session;
use crate::store::Store;
use crate::words::quote;
use crate::{har, trace};

const PIECE_BYTES: u64 = 4 << 20;

/// It is piece 0. The files follow it, the smallest first, so that a stop which runs out of time loses the fewest.
#[derive(Message)]
struct Index {
    #[prost(message, repeated, tag = 1)]
    entries: Vec<Entry>,
    #[prost(message, optional, tag = 2)]
    video: Option<Video>,
}

#[derive(Message)]
struct Entry {
    #[prost(message, required, tag = 1)]
    download: Download,
    #[prost(uint32, tag = 2)]
    first_piece: u32,
    #[prost(uint32, tag = 3)]
    pieces: u32,
}

pub struct Stored {
    pub downloads: Packed,
    pub video: Option<Video>,
}

pub async fn store(session: &Session, store: &Store) -> Result<()> {
    let (mut video, watchers) = (None, &session.watchers);
    let packed = match (session.living_context(), session.packed_downloads()) {
        (Some(context), _) => {
            if watchers.recorder.is_recording() {
                let (call, tab) = (Call::start(Default::default(), Caller::default()), context.tab(0).await?);
                video = recording::stop(&call, &tab, &watchers.recorder, &watchers.screen).await.ok();
            }
            Arc::new(Packed::of(&context).await?)
        }
        (None, packed) => packed.unwrap_or_default(),
    };
    let entry = |(download, size): (&Download, u64)| Entry {
        download: download.clone(),
        first_piece: 0,
        pieces: size.div_ceil(PIECE_BYTES) as u32,
    };
    let running = running_recordings(session).await?;
    let mut index = Index { entries: packed.downloads().chain(running.downloads()).map(entry).collect(), video };
    if index.entries.is_empty() {
        return Ok(());
    }
    let mut order: Vec<_> = (0..index.entries.len()).collect();
    order.sort_by_key(|place| index.entries[*place].pieces);
    order.iter().fold(1, |next, place| {
        index.entries[*place].first_piece = next;
        next + index.entries[*place].pieces
    });
    // Pieces of an earlier stop must not pass for these.
    store.delete_download_pieces(&session.claim).await?;
    store.put_download_piece(&session.claim, 0, &index.encode_to_vec()).await?;
    for place in order {
        let Entry { first_piece, pieces, .. } = index.entries[place];
        let (files, place) =
            place.checked_sub(packed.downloads().count()).map_or((&*packed, place), |place| (&running, place));
        for piece in 0..pieces {
            let bytes = files.read(place, u64::from(piece) * PIECE_BYTES, PIECE_BYTES).await?;
            store.put_download_piece(&session.claim, first_piece + piece, &bytes).await?;
        }
    }
    Ok(())
}

async fn running_recordings(session: &Session) -> Result<Packed> {
    let profile = session.profile.clone();
    let files = spawn_blocking(move || {
        let Recordings { har, trace } = profile.recordings().clone();
        let har = har.map(|har| (har::FILE_NAME, har.write(profile.masks()).text.into_bytes()));
        let written = trace.and_then(|trace| trace.write(profile.masks_with(trace.passwords())).ok());
        har.into_iter().chain(written.map(|written| (trace::FILE_NAME, written.zip)))
    });
    let mut packed = Packed::default();
    for (name, bytes) in files.await.map_err(|error| Error::internal(error.to_string()))? {
        packed.add(downloads::of_our_own(uuid::Uuid::new_v4().to_string(), name, bytes.len() as u32));
        packed.append(&bytes).await?;
    }
    Ok(packed)
}

/// A download that was not stored whole has failed.
pub async fn load(session: &Session, store: &Store) -> Result<Option<Stored>> {
    let piece = |number| store.download_piece(&session.claim, number);
    let Some(index) = piece(0).await? else { return Ok(None) };
    let damaged = |error| Error::new(Reason::StoreFailed, format!("the session's downloads are damaged: {error}"));
    let Index { entries, video } = Index::decode(index.as_slice()).map_err(damaged)?;
    let mut downloads = Packed::default();
    for Entry { download, first_piece, pieces } in entries {
        if pieces > 0 && piece(first_piece + pieces - 1).await?.is_none() {
            session.add_notice(format!("the daemon had no time to keep the download {}", quote(&download.name)));
            downloads.add(Download { state: "failed".into(), ..download });
            continue;
        }
        downloads.add(download);
        for number in first_piece..first_piece + pieces {
            downloads.append(&piece(number).await?.unwrap_or_default()).await?;
        }
    }
    Ok(Some(Stored { downloads, video }))
}
