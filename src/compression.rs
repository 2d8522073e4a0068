//! Keeps bytes in less memory, for a session that may now be idle for a day.

use std::io::Read;

use flate2::Compression;
use flate2::read::{DeflateDecoder, DeflateEncoder};

pub struct Compressed(Box<[u8]>);

impl Compressed {
    pub fn of(bytes: &[u8]) -> Self {
        Self(read_all(DeflateEncoder::new(bytes, Compression::default())).as_slice().into())
    }

    pub fn expand(&self) -> Vec<u8> {
        read_all(DeflateDecoder::new(&self.0[..]))
    }
}

fn read_all(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).expect("it reads our own bytes from memory");
    bytes
}
