//! The bundles of src/injected/. `make bundle` writes them.

use serde::Serialize;
use serde_json::Value;

/// The name of our isolated world.
pub const WORLD: &str = "browserd";
/// The name of the world for callers' isolated scripts.
pub const CALLERS_WORLD: &str = "browserd-script";
/// The name of the function by which our scripts send a signal.
pub const SIGNAL: &str = "browserdSignal";

// Each of these installs itself when it is run.
pub const INPUT_FILTER: &str = include_str!("../../bundles/input_filter.js");
pub const LIBRARY: &str = include_str!("../../bundles/library.js");
pub const OVERLAY: &str = include_str!("../../bundles/overlay.js");
pub const PAGE_WORLD: &str = include_str!("../../bundles/page_world.js");

// Each of these is an expression that gives a function.
pub const EMULATION: &str = include_str!("../../bundles/emulation.js");
pub const ENCODER: &str = include_str!("../../bundles/encoder.js");
pub const SEED: &str = include_str!("../../bundles/seed.js");
pub const STORAGE: &str = include_str!("../../bundles/storage.js");
pub const TO_JSON: &str = include_str!("../../bundles/to_json.js");
pub const VITALS: &str = include_str!("../../bundles/vitals.js");

/// A value as a string literal that holds its JSON, so that nothing in it can run.
pub fn json_literal(value: &impl Serialize) -> String {
    Value::from(serde_json::to_string(value).expect("a request is plain data")).to_string()
}
