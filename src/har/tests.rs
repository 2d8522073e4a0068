use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;
use proptest::prelude::*;

use super::*;
use crate::error::Reason;
use crate::exchange::{Exchange, KeptBody, Masks};
use crate::http_message::Handling;
use crate::properties::{config, text_of};

fn written(exchanges: impl IntoIterator<Item = Exchange>) -> String {
    let mut recording = Recording::default();
    exchanges.into_iter().for_each(|exchange| assert!(recording.add(&Arc::new(Mutex::new(exchange)))));
    recording.write(Masks::default()).text
}

fn exchange(path: u8, body: &[u8]) -> Exchange {
    let (url, body) = (format!("http://site/{path}"), KeptBody::Whole(body.to_vec().into()));
    Exchange { method: "GET".into(), url, status: 200, body, ..Exchange::default() }
}

#[test]
fn any_bodies_replay_as_they_were_and_in_order() {
    let calls = prop::collection::vec((0..3u8, prop::collection::vec(any::<u8>(), 0..6)), 1..10);
    proptest!(config(500), |(calls in calls)| {
        let replay = Replay::parse(&written(calls.iter().map(|(path, body)| exchange(*path, body)))).unwrap();
        let mut served = BTreeSet::new();
        for (path, body) in calls.iter().chain(calls.last()) {
            let asked = Asked { method: "GET", url: &format!("http://site/{path}#top"), body: "" };
            let Ok(Handling::Answer(answer)) = replay.answer(&asked, &mut served) else { panic!("no answer") };
            prop_assert_eq!(&answer.body[..], &body[..]);
        }
    });
}

#[test]
fn a_damaged_file_is_read_or_refused() {
    let whole = written([exchange(1, b"text"), exchange(2, b"\xff")]);
    let pieces = &["null", "\"", "{", "}", "[", "]", ",", "-1", "1e99", "é", ":"];
    proptest!(config(5_000), |(start in 0..whole.len(), length in 0..12usize, piece in text_of(pieces, 0..3))| {
        let damaged = format!("{}{piece}{}", &whole[..start], &whole[(start + length).min(whole.len())..]);
        prop_assert!(Replay::parse(&damaged).err().is_none_or(|error| error.reason == Reason::InvalidArgument));
    });
}
