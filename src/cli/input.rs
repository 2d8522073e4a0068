//! Values that come from files.

use std::io::Read;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::api::from_json;
use crate::error::{Error, Result};
use crate::limits;

/// JSON as it stands, or from the file that `@FILE` names, or from stdin for `-`. Any other word is a string.
pub fn json(argument: &str) -> Result<Value> {
    match argument.strip_prefix('@') {
        Some(path) => json_file(Path::new(path)),
        None if argument == "-" => from_json::value(&bounded(std::io::stdin(), "stdin")?),
        None if argument.trim_start().starts_with(['{', '[']) => from_json::value(argument.as_bytes()),
        None => Ok(argument.into()),
    }
}

/// As `json`, but any other word must be JSON too.
pub fn json_value(argument: &str) -> Result<Value> {
    if argument == "-" || argument.starts_with('@') { json(argument) } else { from_json::value(argument.as_bytes()) }
}

pub fn json_file(path: &Path) -> Result<Value> {
    from_json::value(&read(path)?).map_err(|error| error.about(path.display()))
}

/// The text of a file, or of stdin for `-`.
pub fn text_file(path: &str) -> Result<String> {
    let bytes = if path == "-" {
        bounded(std::io::stdin(), "stdin")?
    } else {
        read(Path::new(path.strip_prefix('@').unwrap_or(path)))?
    };
    String::from_utf8(bytes).map_err(|_| Error::invalid(format!("{path} is not UTF-8 text. Save it again as that")))
}

/// A file as Upload takes it.
pub fn upload(path: &str) -> Result<Value> {
    let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy();
    Ok(json!({"name": name, "data": STANDARD.encode(read(Path::new(path))?)}))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let name = path.display().to_string();
    bounded(std::fs::File::open(path).map_err(|error| Error::invalid(format!("cannot read {name}: {error}")))?, &name)
}

fn bounded(source: impl Read, name: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source
        .take(limits::MESSAGE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| Error::invalid(format!("cannot read {name}: {error}")))?;
    if bytes.len() > limits::MESSAGE_BYTES {
        return Err(Error::limit(format!("{name} is larger than the limit of {} bytes", limits::MESSAGE_BYTES)));
    }
    Ok(bytes)
}
