//! Writes a checkpoint as Playwright's storage-state file.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::playwright::ARRAYS;
use super::{Checkpoint, Cookie, Database, Index, ObjectStore, Storage};

/// What the file has no form for.
type LeftOut = BTreeSet<String>;

pub fn export(checkpoint: &Checkpoint) -> (String, LeftOut) {
    let (mut by_origin, mut left_out) = (BTreeMap::new(), LeftOut::new());
    // Playwright does not partition storage. An origin's own sorts before its partitions, and so is the one kept.
    for (key, storage) in &checkpoint.origins {
        if *by_origin.entry(key.origin()).or_insert(storage) != storage {
            left_out.insert(format!("the storage of {key}"));
        }
    }
    if checkpoint.tabs.iter().any(|tab| !tab.session_storage.is_empty()) {
        left_out.insert("sessionStorage".into());
    }
    let origins: Value =
        by_origin.into_iter().map(|(origin, storage)| export_origin(origin, storage, &mut left_out)).collect();
    let cookies: Value = checkpoint.cookies.iter().map(export_cookie).collect();
    (json!({"cookies": cookies, "origins": origins}).to_string(), left_out)
}

fn export_origin(origin: &str, storage: &Storage, left_out: &mut LeftOut) -> Value {
    let items =
        storage.local_storage.iter().map(|(name, value)| json!({"name": name, "value": encode(value, left_out)}));
    let mut entry = json!({"origin": origin, "localStorage": items.collect::<Value>()});
    if !storage.indexed_db.is_empty() {
        entry["indexedDB"] = storage.indexed_db.iter().map(|database| export_database(database, left_out)).collect();
    }
    entry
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

fn export_database(database: &Database, left_out: &mut LeftOut) -> Value {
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
            let parts = store.key_path.is_null().then_some(("key", key)).into_iter().chain([("value", value)]);
            // Playwright's encoding has changed between its versions, but all of them read plain JSON.
            let part = |(name, part): (&str, &Value)| match is_plain(part) {
                true => (name.to_owned(), part.clone()),
                false => (format!("{name}Encoded"), encode(part, left_out)),
            };
            parts.map(part).collect::<Value>()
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

fn is_plain(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(is_plain),
        Value::Object(entries) => !entries.contains_key("$") && entries.values().all(is_plain),
        _ => true,
    }
}

/// Our tagged form in Playwright's. What that has no form for, such as a Blob, becomes undefined.
fn encode(value: &Value, left_out: &mut LeftOut) -> Value {
    let (tag, inner) = (value["$"].as_str(), &value["value"]);
    let members = |list| Value::as_array(list).into_iter().flatten();
    let mut container = |kind: &str, members: Vec<&Value>| {
        std::iter::once(kind.into()).chain(members.into_iter().map(|member| encode(member, left_out))).collect()
    };
    match (value, tag) {
        (Value::Null, _) => json!({"v": "null"}),
        (Value::Array(list), _) => container("a", list.iter().collect()),
        (_, Some("Map")) => container("m", members(inner).flat_map(members).collect()),
        (_, Some("Set")) => container("s", members(inner).collect()),
        (Value::Object(_), None | Some("Object")) => {
            let entries = if tag.is_some() { inner } else { value }.as_object().into_iter().flatten();
            let entries = entries.flat_map(|(key, item)| [key.clone().into(), encode(item, left_out)]);
            std::iter::once("o".into()).chain(entries).collect()
        }
        (_, Some("undefined")) => json!({"v": "undefined"}),
        (_, Some("Number")) => json!({"v": inner}),
        (_, Some("String")) => {
            left_out.insert("halves of characters, which have become U+FFFD".into());
            value["lossy"].clone()
        }
        (_, Some("Date")) => json!({"d": inner}),
        (_, Some("BigInt")) => json!({"bi": inner}),
        (_, Some("RegExp")) => json!({"r": {"p": inner, "f": value["flags"]}}),
        (_, Some("ArrayBuffer")) => json!({"ab": {"b": inner}}),
        (_, Some(tag)) => match ARRAYS.iter().find(|(_, name)| *name == tag) {
            Some((kind, _)) => json!({"ta": {"b": inner, "k": kind}}),
            None => {
                left_out.insert(format!("each {tag} in IndexedDB"));
                json!({"v": "undefined"})
            }
        },
        _ => value.clone(),
    }
}
