//! Playwright's storage-state file, both ways.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value, json};

use super::{Checkpoint, Cookie, Database, Index, ObjectStore, Storage, cookie_files};
use crate::api::from_json::depth;
use crate::error::{Error, Result};
use crate::limits;

/// Playwright's names for the typed arrays.
const ARRAYS: &[(&str, &str)] = &[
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
        checkpoint.origins.insert(text(entry, "origin")?, storage);
    }
    Ok(checkpoint)
}

pub fn export(checkpoint: &Checkpoint) -> Value {
    let origin = |(origin, storage): (&String, &Storage)| {
        let items = storage
            .local_storage
            .iter()
            .map(|(name, value)| json!({"name": name, "value": value.as_str().or(value["lossy"].as_str())}));
        let mut entry = json!({"origin": origin, "localStorage": items.collect::<Value>()});
        if !storage.indexed_db.is_empty() {
            entry["indexedDB"] = storage.indexed_db.iter().map(export_database).collect();
        }
        entry
    };
    json!({"cookies": checkpoint.cookies.iter().map(export_cookie).collect::<Value>(), "origins": checkpoint.origins.iter().map(origin).collect::<Value>()})
}

fn export_cookie(cookie: &Cookie) -> Value {
    let Cookie { name, value, domain, path, expires, http_only, secure, same_site, partition } = cookie;
    let mut exported = json!({"name": name, "value": value, "domain": domain, "path": path, "expires": expires.unwrap_or(-1.0),
        "httpOnly": http_only, "secure": secure, "sameSite": same_site.as_deref().unwrap_or("Lax")});
    if let Some(partition) = partition {
        exported["partitionKey"] = partition.top_level_site.clone().into();
        exported["_crHasCrossSiteAncestor"] = partition.has_cross_site_ancestor.into();
    }
    exported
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
            indexes: items(&store["indexes"]).iter().map(index).collect::<Result<_>>()?,
            records: items(&store["records"]).iter().map(&mut record).collect::<Result<_>>()?,
        })
    };
    let stores = items(&database["stores"]).iter().map(&mut store).collect::<Result<_>>()?;
    Ok(Database { name: text(database, "name")?, version: database["version"].as_u64().unwrap_or(1), stores })
}

fn export_database(database: &Database) -> Value {
    let with_key_path = |mut holder: Value, key_path: &Value| {
        if !key_path.is_null() {
            holder[if key_path.is_array() { "keyPathArray" } else { "keyPath" }] = key_path.clone();
        }
        holder
    };
    let index = |index: &Index| {
        with_key_path(
            json!({"name": index.name, "unique": index.unique, "multiEntry": index.multi_entry}),
            &index.key_path,
        )
    };
    let store = |store: &ObjectStore| {
        let record = |(key, value): &(Value, Value)| {
            // A store with a key path takes no key of its own.
            let parts =
                store.key_path.is_null().then_some(("keyEncoded", key)).into_iter().chain([("valueEncoded", value)]);
            parts.map(|(name, part)| (name, encode(part, &mut 0))).collect::<Value>()
        };
        let (indexes, records): (Value, Value) =
            (store.indexes.iter().map(index).collect(), store.records.iter().map(record).collect());
        with_key_path(
            json!({"name": store.name, "autoIncrement": store.auto_increment, "indexes": indexes, "records": records}),
            &store.key_path,
        )
    };
    json!({"name": database.name, "version": database.version, "stores": database.stores.iter().map(store).collect::<Value>()})
}

/// Our tagged form in Playwright's. What that has no form for, such as a Blob or a Map, becomes undefined.
fn encode(value: &Value, last_id: &mut u32) -> Value {
    let tag = value["$"].as_str();
    let id = *last_id + 1;
    *last_id = id;
    match (value, tag) {
        (Value::Null, _) => json!({"v": "null"}),
        (Value::Array(list), _) => {
            json!({"id": id, "a": list.iter().map(|item| encode(item, last_id)).collect::<Value>()})
        }
        (Value::Object(_), None | Some("Object")) => {
            let entries = if tag.is_some() { &value["value"] } else { value }.as_object().into_iter().flatten();
            json!({"id": id, "o": entries.map(|(key, item)| json!({"k": key, "v": encode(item, last_id)})).collect::<Value>()})
        }
        (_, Some("Number")) => json!({"v": value["value"]}),
        (_, Some("String")) => value["lossy"].clone(),
        (_, Some("Date")) => json!({"d": value["value"]}),
        (_, Some("BigInt")) => json!({"bi": value["value"]}),
        (_, Some("RegExp")) => json!({"r": {"p": value["value"], "f": value["flags"]}}),
        (_, Some("ArrayBuffer")) => json!({"ab": {"b": value["value"]}}),
        (_, Some(tag)) => match ARRAYS.iter().find(|(_, name)| *name == tag) {
            Some((kind, _)) => json!({"ta": {"b": value["value"], "k": kind}}),
            None => json!({"v": "undefined"}),
        },
        _ => value.clone(),
    }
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
