//! Takes a context's cookies, storage and tabs out as a checkpoint, and puts one back.

mod capture;
mod cookies;
mod restore;
pub(super) mod seeds;
pub(super) mod tracking;

use std::collections::BTreeMap;

pub use capture::Thoroughness;
pub use restore::Tabs;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::bridge::remote::Evaluated;
pub(super) use super::targets::hidden_tab::{Opened, open_at};
use crate::checkpoint::{Database, Items, Storage};
use crate::chrome::runtime::EvaluateParams;
use crate::chrome::{CallError, Link};
use crate::error::{Error, Result};

const SCRIPT: &str = include_str!("../../injected/standalone/storage.js");

/// Each origin's storage as last read or written, so that only what may have changed is read again.
#[derive(Default)]
pub struct Known {
    origins: BTreeMap<String, Storage>,
    notes: BTreeMap<String, Vec<String>>,
}

/// What js/standalone/storage.js answers.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Answer {
    local: Items,
    session: Items,
    databases: Vec<Database>,
    tells_of_cookies: bool,
    notes: Vec<String>,
}

/// The request goes in as a string literal, so nothing in it can run.
fn script_call(request: &Value) -> String {
    format!("({})({})", super::script::function_in(SCRIPT), Value::from(request.to_string()))
}

/// `None` if the document has gone or may have no storage.
pub async fn run_script<T: DeserializeOwned>(link: &Link, world: Option<String>, request: &Value) -> Result<Option<T>> {
    let evaluate = EvaluateParams {
        unique_context_id: world,
        await_promise: Some(true),
        silent: Some(true),
        ..EvaluateParams::new(script_call(request))
    };
    match link.call_as::<Evaluated, _>(evaluate).await {
        Ok(Evaluated { result, .. }) => result
            .value
            .as_str()
            .map(serde_json::from_str)
            .transpose()
            .map_err(|error| Error::internal(format!("unreadable storage: {error}"))),
        Err(CallError::Exited) => Err(CallError::Exited.into()),
        Err(_) => Ok(None),
    }
}

/// The origin of an http or https URL. No other has storage that can be reached again.
pub fn origin_of(url: &str) -> Option<String> {
    url.starts_with("http").then(|| url::Url::parse(url).ok()).flatten().map(|url| url.origin().ascii_serialization())
}
