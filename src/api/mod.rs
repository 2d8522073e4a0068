//! The vocabulary that every face shares: the generated messages, and ways to treat all actions alike.

mod action;
pub mod codec;
mod description;
pub mod from_json;
pub mod help;
pub mod phrases;
pub mod to_json;
pub mod to_text;
pub mod value_count;

use std::sync::LazyLock;

pub use description::{Changes, Description, Runs};
use prost_reflect::{DescriptorPool, MessageDescriptor};
pub use proto::step::Action;
pub use proto::step_result::Reply;

/// The messages of package `browserd.v1`. They gain fields over time, so end each literal with
/// `..Default::default()`.
#[allow(clippy::all)]
pub mod proto {
    include!(concat!(env!("OUT_DIR"), "/browserd.v1.rs"));
}

/// Keeps other crates from implementing the traits below, so that those can grow.
pub trait Sealed {}

/// The request of a unary RPC.
pub trait Rpc: Sealed + prost::Message + Default + 'static {
    type Response: prost::Message + Default + 'static;
    /// The gRPC path.
    const PATH: &'static str;
}

/// The request of an RPC that answers with a stream.
pub trait StreamingRpc: Sealed + prost::Message + Default + 'static {
    type Response: prost::Message + Default + 'static;
    /// The gRPC path.
    const PATH: &'static str;
}

pub const DESCRIPTOR_SET: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

pub static DESCRIPTORS: LazyLock<DescriptorPool> =
    LazyLock::new(|| DescriptorPool::decode(DESCRIPTOR_SET).expect("the build wrote valid descriptors"));

/// The descriptor of a message that the protos are known to have.
pub fn descriptor(message: &str) -> MessageDescriptor {
    DESCRIPTORS.get_message_by_name(&format!("browserd.v1.{message}")).expect("the protos have this message")
}
