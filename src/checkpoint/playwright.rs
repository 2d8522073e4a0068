//! Playwright's storage-state file, as it is imported.

use std::collections::{HashMap, HashSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::{Checkpoint, Database, Index, ObjectStore, Storage, StorageKey, cookie_files};
use crate::api::from_json::depth;
use crate::error::{Error, Result};
use crate::limits;
use crate::words::shorten;

/// Playwright's names for the typed arrays.
pub(super) const ARRAYS: &[(&str, &str)] = &[
    ("i8", "Int8Array"),
    ("ui8", "Uint8Array"),
    ("ui8c", "Uint8ClampedArray"),
    ("i16", "Int16Array"),
    ("ui16", "Uint16Array"),
    ("i32", "Int32Array"),
    ("ui32", "Uint32Array"),
    ("f32", "Float32Array"),
    ("f64", "Float64Array"),
    ("bi64", "BigInt64Array"),
    ("bui64", "BigUint64Array"),
];
/// A file of a few bytes could otherwise refer its way to any size.
const REFERRED_BYTES: usize = 64 << 20;
/// Leaves room for the state around a record, which could not be read back otherwise.
const RECORD_DEPTH: usize = limits::JSON_DEPTH - 10;

pub fn import(file: &Value) -> Result<Checkpoint> {
    let mut checkpoint =
        Checkpoint { cookies: cookie_files::from_json(items(&file["cookies"]))?, ..Checkpoint::default() };
    let mut decoder = Decoder { seen: HashMap::new(), referred: HashSet::new(), opened: 0, budget: REFERRED_BYTES };
    for entry in items(&file["origins"]) {
        let item = |item: &Value| Ok((text(item, "name")?, text(item, "value")?.into()));
        let storage = Storage {
            local_storage: items(&entry["localStorage"]).iter().map(item).collect::<Result<_>>()?,
            indexed_db: items(&entry["indexedDB"])
                .iter()
                .map(|database| import_database(database, &mut decoder))
                .collect::<Result<_>>()?,
        };
        let origin = text(entry, "origin")?;
        if !items(&entry["opfs"]).is_empty() {
            checkpoint.notes.push(format!("the files that {} has in OPFS were left out", shorten(&origin, 200)));
        }
        checkpoint.origins.insert(StorageKey::first_party(&origin), storage);
    }
    Ok(checkpoint)
}

/// Takes the values of localStorage anew from the file as it was given. Compressors such as lz-string fill them with
/// halves of characters, which only bytes can carry.
pub fn with_lone_surrogates(mut checkpoint: Checkpoint, given: &str) -> Checkpoint {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Part<'a> {
        #[serde(borrow)]
        origins: Vec<Part<'a>>,
        origin: String,
        local_storage: Vec<Part<'a>>,
        name: String,
        value: Option<&'a RawValue>,
    }
    for entry in serde_json::from_str::<Part>(given).unwrap_or_default().origins {
        let Some(storage) = checkpoint.origins.get_mut(&StorageKey::first_party(&entry.origin)) else { continue };
        for Part { name, value, .. } in entry.local_storage {
            let literal = value.map(RawValue::get).filter(|literal| serde_json::from_str::<String>(literal).is_err());
            if let Some((literal, item)) = literal.zip(storage.local_storage.get_mut(&name)) {
                *item = json!({"$": "String", "value": BASE64_STANDARD.encode(code_units(literal)), "lossy": item});
            }
        }
    }
    checkpoint
}

/// A JSON string as UTF-16, little-endian.
fn code_units(literal: &str) -> Vec<u8> {
    let (mut units, mut characters) = (Vec::new(), literal[1..literal.len() - 1].chars());
    while let Some(character) = characters.next() {
        match if character == '\\' { characters.next() } else { None } {
            Some('u') => units.extend(u16::from_str_radix(&characters.by_ref().take(4).collect::<String>(), 16)),
            Some(letter) => {
                units.extend(serde_json::from_str::<char>(&format!("\"\\{letter}\"")).map(|escaped| escaped as u16));
            }
            None => units.extend(character.encode_utf16(&mut [0; 2]).iter()),
        }
    }
    units.into_iter().flat_map(u16::to_le_bytes).collect()
}

fn import_database(database: &Value, decoder: &mut Decoder) -> Result<Database> {
    let key_path = |holder: &Value| holder.get("keyPathArray").unwrap_or(&holder["keyPath"]).clone();
    let index = |index: &Value| {
        Ok(Index {
            name: text(index, "name")?,
            key_path: key_path(index),
            unique: index["unique"] == true,
            multi_entry: index["multiEntry"] == true,
        })
    };
    let mut store = |store: &Value| {
        let mut record = |record: &Value| {
            let mut part = |plain: &str| {
                let encoded = record.get(format!("{plain}Encoded"));
                let part =
                    encoded.map_or_else(|| Ok(escaped(&record[plain])), |encoded| decoder.decode_part(encoded))?;
                check_depth(&part).map(|()| part)
            };
            Ok((part("key")?, part("value")?))
        };
        Ok(ObjectStore {
            name: text(store, "name")?,
            key_path: key_path(store),
            auto_increment: store["autoIncrement"] == true,
            next_key: None,
            indexes: items(&store["indexes"]).iter().map(index).collect::<Result<_>>()?,
            records: items(&store["records"]).iter().map(&mut record).collect::<Result<_>>()?,
        })
    };
    let stores = items(&database["stores"]).iter().map(&mut store).collect::<Result<_>>()?;
    Ok(Database { name: text(database, "name")?, version: database["version"].as_u64().unwrap_or(1), stores })
}

struct Decoder {
    seen: HashMap<u64, Value>,
    /// Only these are worth a copy.
    referred: HashSet<u64>,
    /// How many containers of the newer form have begun, which is how that form numbers them.
    opened: u64,
    budget: usize,
}

impl Decoder {
    /// A record's key or value, which has ids of its own.
    fn decode_part(&mut self, encoded: &Value) -> Result<Value> {
        self.referred = nodes(encoded).filter_map(|node| node["ref"].as_u64()).collect();
        (self.seen, self.opened) = (HashMap::new(), 0);
        self.decode(encoded)
    }

    fn remember(&mut self, id: Option<u64>, decoded: &Value) -> Result<()> {
        if let Some(id) = id.filter(|id| self.referred.contains(id)) {
            check_depth(decoded)?;
            self.seen.insert(id, copy(decoded, &mut self.budget)?);
        }
        Ok(())
    }

    /// Playwright's encoded form in ours.
    fn decode(&mut self, encoded: &Value) -> Result<Value> {
        if let Some([kind, members @ ..]) = encoded.as_array().map(Vec::as_slice) {
            return self.decode_container(kind, members);
        }
        let Some((kind, inner)) = encoded.as_object().and_then(|object| object.iter().find(|(key, _)| *key != "id"))
        else {
            return Ok(encoded.clone());
        };
        let tagged = |tag: &str, value: &Value| json!({"$": tag, "value": value});
        let decoded = match kind.as_str() {
            "v" if inner == "null" => Value::Null,
            "v" if inner == "undefined" => json!({"$": "undefined"}),
            "v" => tagged("Number", inner),
            "d" => tagged("Date", inner),
            "bi" => tagged("BigInt", inner),
            "r" => json!({"$": "RegExp", "value": inner["p"], "flags": inner["f"]}),
            "ab" => tagged("ArrayBuffer", &inner["b"]),
            "ta" => tagged(
                ARRAYS.iter().find(|(kind, _)| inner["k"] == *kind).map_or("Uint8Array", |(_, name)| name),
                &inner["b"],
            ),
            "a" => items(inner).iter().map(|item| self.decode(item)).collect::<Result<_>>()?,
            "o" => guarded(
                items(inner)
                    .iter()
                    .map(|entry| Ok((text(entry, "k")?, self.decode(&entry["v"])?)))
                    .collect::<Result<_>>()?,
            ),
            "ref" => {
                let earlier = inner
                    .as_u64()
                    .and_then(|id| self.seen.get(&id))
                    .ok_or_else(|| Error::invalid("an IndexedDB record refers to itself"))?;
                copy(earlier, &mut self.budget)?
            }
            _ => json!({"$": "undefined"}),
        };
        self.remember(encoded["id"].as_u64(), &decoded)?;
        Ok(decoded)
    }

    /// Newer versions write `["a", item, …]`, `["o", key, item, …]`, and likewise `m` and `s` for a Map and a Set.
    fn decode_container(&mut self, kind: &Value, members: &[Value]) -> Result<Value> {
        self.opened += 1;
        let id = self.opened;
        let members = members.iter().map(|member| self.decode(member)).collect::<Result<Vec<_>>>()?;
        let pairs = || members.chunks_exact(2);
        let decoded = match kind.as_str() {
            Some("o") => guarded(
                pairs().map(|pair| (pair[0].as_str().unwrap_or_default().to_owned(), pair[1].clone())).collect(),
            ),
            Some("m") => json!({"$": "Map", "value": pairs().collect::<Vec<_>>()}),
            Some("s") => json!({"$": "Set", "value": members}),
            Some("a") => members.into(),
            _ => {
                return Err(Error::invalid("an IndexedDB record is encoded in a way that this browserd does not know"));
            }
        };
        self.remember(Some(id), &decoded)?;
        Ok(decoded)
    }
}

fn copy(value: &Value, budget: &mut usize) -> Result<Value> {
    let bytes = nodes(value).count() * size_of::<Value>() + value.to_string().len();
    *budget = budget.checked_sub(bytes).ok_or_else(|| Error::limit("the IndexedDB records repeat too much"))?;
    Ok(value.clone())
}

fn check_depth(value: &Value) -> Result<()> {
    if depth(value) > RECORD_DEPTH {
        return Err(Error::limit(format!("an IndexedDB record nests more than {RECORD_DEPTH} deep")));
    }
    Ok(())
}

/// A value and all that it holds.
fn nodes(root: &Value) -> impl Iterator<Item = &Value> {
    let mut pending = vec![root];
    std::iter::from_fn(move || {
        let node = pending.pop()?;
        pending.extend(items(node).iter().chain(node.as_object().into_iter().flat_map(Map::values)));
        Some(node)
    })
}

/// Plain JSON in our tagged form.
fn escaped(plain: &Value) -> Value {
    match plain {
        Value::Array(list) => list.iter().map(escaped).collect(),
        Value::Object(entries) => guarded(entries.iter().map(|(key, item)| (key.clone(), escaped(item))).collect()),
        _ => plain.clone(),
    }
}

/// An object with a `$` of its own must not be taken for a tag.
fn guarded(entries: Map<String, Value>) -> Value {
    if entries.contains_key("$") { json!({"$": "Object", "value": entries}) } else { entries.into() }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(holder: &Value, key: &str) -> Result<String> {
    holder[key]
        .as_str()
        .map(String::from)
        .ok_or_else(|| Error::invalid(format!("an entry of the storage state has no {key} that is text")))
}
