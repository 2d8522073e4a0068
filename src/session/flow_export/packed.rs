//! A journal's entries in a fraction of their room, for a suspended session.

use prost::Message;

use super::{Entry, Step};
use crate::api::proto;
use crate::compression::Compressed;

pub(super) struct Packed {
    entries: Compressed,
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
        Self { entries: Compressed::of(&encoded), notes: notes.into() }
    }

    pub fn into_entries(self) -> Vec<Entry> {
        let encoded = self.entries.expand();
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
