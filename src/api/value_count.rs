//! Counts the values in a request before it is decoded, when two bytes of it may become hundreds.

use prost::encoding::{WireType, decode_key, decode_varint};
use prost_reflect::{Kind, MessageDescriptor};

use crate::error::{Error, Result};
use crate::limits;

/// Counts the values of a JSON text that comes in pieces. An empty list or object counts twice.
pub struct JsonCensus {
    limit: usize,
    values: usize,
    in_string: bool,
    after_backslash: bool,
}

impl JsonCensus {
    pub fn new(limit: usize) -> Self {
        Self { limit, values: 0, in_string: false, after_backslash: false }
    }

    pub fn add(&mut self, mut piece: &[u8]) -> Result<()> {
        loop {
            if self.in_string && !self.after_backslash {
                piece = &piece[memchr::memchr2(b'"', b'\\', piece).unwrap_or(piece.len())..];
            }
            let [byte, rest @ ..] = piece else { return Ok(()) };
            piece = rest;
            match byte {
                _ if self.after_backslash => self.after_backslash = false,
                b'\\' => self.after_backslash = self.in_string,
                b'"' => self.in_string = !self.in_string,
                b',' | b'[' | b'{' => self.values += 1,
                _ => {}
            }
            if self.values > self.limit {
                return Err(Error::limit(format!("the JSON has more than {} values", self.limit)));
            }
        }
    }
}

/// Refuses an encoded request that has too many fields, at any depth.
pub fn check_message(kind: &MessageDescriptor, encoded: &[u8]) -> Result<()> {
    let mut open = vec![(kind.clone(), encoded)];
    let mut fields = 0;
    while let Some((kind, mut rest)) = open.pop() {
        while !rest.is_empty() {
            // Refused here, because the decoder reads an overlong field whole before it objects.
            let (number, content) =
                next_field(&mut rest).ok_or_else(|| Error::invalid("the request is not valid protobuf"))?;
            if let Some(Kind::Message(inner)) = kind.get_field(number).map(|field| field.kind()) {
                open.push((inner, content));
            }
            fields += 1;
            if fields > limits::REQUEST_VALUES {
                return Err(Error::limit(format!("the request has more than {} values", limits::REQUEST_VALUES)));
            }
        }
    }
    Ok(())
}

fn next_field<'a>(rest: &mut &'a [u8]) -> Option<(u32, &'a [u8])> {
    let (number, wire_type) = decode_key(rest).ok()?;
    let length = match wire_type {
        WireType::Varint => decode_varint(rest).map(|_| 0).ok()?,
        WireType::LengthDelimited => decode_varint(rest).ok()?.try_into().ok()?,
        WireType::ThirtyTwoBit => 4,
        WireType::SixtyFourBit => 8,
        WireType::StartGroup | WireType::EndGroup => 0,
    };
    Some((number, rest.split_off(..length)?))
}
