//! A journal's entries in a fraction of their room, for a session that may now be idle for a day.

use std::io::Read;

use flate2::Compression;
use flate2::read::{DeflateDecoder, DeflateEncoder};
use prost::Message;

use super::{Entry, Step};
use crate::api::proto;

pub(super) struct Packed {
    deflated: Box<[u8]>,
    /// The gaps and the caveats, by the places of their entries.
    notes: Box<[(usize, &'static str)]>,
}

#[derive(Message)]
struct Entries {
    #[prost(message, repeated, tag = 1)]
    entries: Vec<PackedEntry>,
}

/// A gap has no action.
#[derive(Message)]
struct PackedEntry {
    #[prost(message, tag = 1)]
    action: Option<proto::Step>,
    /// The step's other fields, as a list in JSON.
    #[prost(string, tag = 2)]
    rest: String,
}

impl Packed {
    pub fn of(entries: Vec<Entry>) -> Self {
        let mut notes = Vec::new();
        let pack = |(place, entry)| match entry {
            Entry::Gap(what) => {
                notes.push((place, what));
                PackedEntry::default()
            }
            Entry::Step(step) => {
                let Step {
                    action,
                    tab,
                    opened_tab,
                    loaded_page,
                    route_id,
                    argument,
                    file_arguments,
                    is_keyed_password,
                    caveat,
                    record,
                } = *step;
                notes.extend(caveat.map(|caveat| (place, caveat)));
                let rest =
                    (tab, opened_tab, loaded_page, route_id, argument, file_arguments, is_keyed_password, record);
                PackedEntry {
                    action: Some(proto::Step { action: Some(action) }),
                    rest: serde_json::to_string(&rest).expect("a step is plain data"),
                }
            }
        };
        let encoded = Entries { entries: entries.into_iter().enumerate().map(pack).collect() }.encode_to_vec();
        Self {
            deflated: read_all(DeflateEncoder::new(&encoded[..], Compression::default())).into(),
            notes: notes.into(),
        }
    }

    pub fn into_entries(self) -> Vec<Entry> {
        let encoded = read_all(DeflateDecoder::new(&self.deflated[..]));
        let mut notes = self.notes.iter().peekable();
        let unpack = |(place, PackedEntry { action, rest })| {
            let caveat = notes.next_if(|(at, _)| *at == place).map(|(_, note)| *note);
            let Some(action) = action.and_then(|step| step.action) else {
                return Entry::Gap(caveat.unwrap_or_default());
            };
            let (tab, opened_tab, loaded_page, route_id, argument, file_arguments, is_keyed_password, record) =
                serde_json::from_str(&rest).expect("we wrote it");
            Entry::Step(Box::new(Step {
                action,
                tab,
                opened_tab,
                loaded_page,
                route_id,
                argument,
                file_arguments,
                is_keyed_password,
                caveat,
                record,
            }))
        };
        Entries::decode(&encoded[..]).expect("we encoded it").entries.into_iter().enumerate().map(unpack).collect()
    }
}

fn read_all(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).expect("it reads our own bytes from memory");
    bytes
}
