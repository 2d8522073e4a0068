//! What a browser context holds, as plain data. Its JSON is both the stored and the exported form:
//! docs/state.md describes it, and whatever a release has written must stay readable.

mod cookie_files;
mod playwright;
mod playwright_export;
mod storage_key;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use storage_key::StorageKey;

use crate::address;
use crate::api::from_json;
use crate::api::proto::StateContents;
use crate::chrome::replace_lone_surrogates;
use crate::error::{Error, Result};
use crate::words::{count, quote, shorten};

const FORMAT: &str = "browserd-state";
const REPLACEMENT: &str = "\\ufffd";
const VERSION: u64 = 2;

/// A value is a string, or the tagged form of one that holds half a surrogate pair.
pub type Items = BTreeMap<String, Value>;

/// The origins whose storage comes from a browser that did not partition it, and so may be that of a frame. Each of an
/// origin's partitions begins as a copy of it, and those that have had theirs are listed.
pub type Unpartitioned = BTreeMap<String, BTreeSet<StorageKey>>;

#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Checkpoint {
    pub cookies: Vec<Cookie>,
    pub origins: BTreeMap<StorageKey, Storage>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub unpartitioned: Unpartitioned,
    pub tabs: Vec<SavedTab>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub passkeys: Vec<Passkey>,
    /// What had to be left out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The passwords and secrets that the tabs' URLs hold, for whoever restores those to keep out of its replies.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub masked: Vec<String>,
}

/// A session's newest cookies and pages, which are kept apart from its capture.
#[derive(Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct CookieJar {
    pub cookies: Vec<Cookie>,
    /// The tabs, with no more than what says which page each shows.
    pub pages: Vec<SavedTab>,
    /// How much older than these the capture's storage and tabs are, if notably so.
    pub storage_lag_seconds: u64,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// With a leading dot, its subdomains get it too.
    pub domain: String,
    pub path: String,
    /// Seconds since 1970; none for a session cookie.
    pub expires: Option<f64>,
    pub http_only: bool,
    pub secure: bool,
    /// `Strict`, `Lax` or `None`.
    pub same_site: Option<String>,
    pub partition: Option<Partition>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Partition {
    #[serde(alias = "topLevelSite", alias = "sourceOrigin")]
    pub top_level_site: String,
    #[serde(alias = "hasCrossSiteAncestor", default)]
    pub has_cross_site_ancestor: bool,
}

/// A WebAuthn credential. The ids and the key, which is in PKCS #8, are in base64.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub struct Passkey {
    pub id: String,
    pub relying_party: String,
    pub private_key: String,
    pub user_handle: Option<String>,
    pub is_resident: bool,
    pub sign_count: i64,
}

#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Storage {
    pub local_storage: Items,
    pub indexed_db: Vec<Database>,
}

#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub struct Database {
    pub name: String,
    pub version: u64,
    pub stores: Vec<ObjectStore>,
}

#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub struct ObjectStore {
    pub name: String,
    pub key_path: Value,
    pub auto_increment: bool,
    /// What its key generator gives next. Records that have been deleted may have had higher keys than those left.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_key: Option<u64>,
    pub indexes: Vec<Index>,
    /// Keys and values, tagged as src/injected/standalone/storage.js does.
    pub records: Vec<(Value, Value)>,
}

#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub struct Index {
    pub name: String,
    pub key_path: Value,
    pub unique: bool,
    pub multi_entry: bool,
}

#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct SavedTab {
    pub id: u32,
    pub url: String,
    pub title: String,
    pub active: bool,
    pub session_storage: BTreeMap<StorageKey, Items>,
    /// The scroll position and the form values, as src/injected/act/view.js gives them.
    pub view: Option<Value>,
    /// The page answered a form, so a GET of its URL is another request than the one that gave it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_posted: bool,
    /// The page came from SetContent, and not from its URL.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_given: bool,
}

#[derive(Serialize)]
struct Versioned<'a> {
    format: &'static str,
    version: u64,
    #[serde(flatten)]
    checkpoint: &'a Checkpoint,
}

impl Checkpoint {
    pub fn to_json(&self) -> String {
        serde_json::to_string(&Versioned { format: FORMAT, version: VERSION, checkpoint: self })
            .expect("it is plain data")
    }

    /// Leaves out the largest origins until it fits, and notes them. Cookies and tabs stay, whatever their size.
    pub fn to_json_within(&self, bytes: usize) -> String {
        const NOTE_BYTES: usize = 400;
        let json = self.to_json();
        let Some(mut excess) = json.len().checked_sub(bytes).filter(|excess| *excess > 0) else { return json };
        let size = |storage| serde_json::to_vec(storage).expect("it is plain data").len();
        let mut sizes: Vec<_> = self.origins.iter().map(|(origin, storage)| (size(storage), origin)).collect();
        sizes.sort_unstable();
        let mut smaller = self.clone();
        while let Some((size, origin)) = sizes.pop().filter(|_| excess > 0) {
            smaller.origins.remove(origin);
            smaller.notes.push(format!("the storage of {origin} was too large to keep"));
            excess = (excess + NOTE_BYTES).saturating_sub(size);
        }
        smaller.to_json()
    }

    pub fn from_json(json: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: u64,
        }
        let invalid = |error: serde_json::Error| {
            // It quotes a misplaced string whole, and then says what it expected and where.
            let problem = error.to_string();
            let (found, expected) = problem.split_at(problem.rfind(", expected ").unwrap_or(problem.len()));
            Error::invalid(format!("this is not a browserd state: {}{}", shorten(found, 200), shorten(expected, 200)))
        };
        match serde_json::from_slice::<Header>(json).map_err(invalid)?.version {
            1 => serde_json::from_slice(json).map(Self::into_unpartitioned).map_err(invalid),
            VERSION => serde_json::from_slice(json).map_err(invalid),
            other => Err(Error::invalid(format!(
                "the state has version {other}, and this browserd reads up to version {VERSION}. Upgrade it"
            ))),
        }
    }

    fn into_unpartitioned(mut self) -> Self {
        let keys = self.origins.keys().chain(self.tabs.iter().flat_map(|tab| tab.session_storage.keys()));
        self.unpartitioned = keys.map(|key| (key.origin().into(), BTreeSet::new())).collect();
        self
    }

    /// Reads any of the files that ImportState takes.
    pub fn import(content: &str, allow_file_urls: bool) -> Result<Self> {
        let given = content.trim_start_matches('\u{feff}');
        let mut content = given.as_bytes().to_vec();
        if given.trim_start().starts_with(['{', '[']) {
            replace_lone_surrogates(&mut content);
        }
        let content = &*String::from_utf8_lossy(&content);
        let mut checkpoint = match content.trim_start().chars().next() {
            None => return Err(Error::required("content")),
            Some('{' | '[') => match from_json::value(content.as_bytes())? {
                file if file["format"] == FORMAT => Self::from_json(content.as_bytes())?,
                file if file["cookies"].is_array() || file["origins"].is_array() => {
                    let checkpoint = playwright::import(&file)?.into_unpartitioned();
                    if content == given { checkpoint } else { playwright::with_lone_surrogates(checkpoint, given) }
                }
                Value::Array(cookies) => Self { cookies: cookie_files::from_json(&cookies)?, ..Self::default() },
                _ => {
                    return Err(Error::invalid(
                        "this JSON is neither a browserd state, nor Playwright's storage state, nor a list of cookies",
                    ));
                }
            },
            Some(_) => Self { cookies: cookie_files::from_text(content)?, ..Self::default() },
        };
        if content.matches(REPLACEMENT).count() > given.matches(REPLACEMENT).count() + checkpoint.lone_surrogates() {
            checkpoint.notes.push("half of a character, as of a cut emoji, has become U+FFFD".into());
        }
        checkpoint.origins = with_checked_origins(checkpoint.origins)?;
        let unpartitioned =
            checkpoint.unpartitioned.into_iter().map(|(origin, keys)| Ok((address::origin(&origin)?, keys)));
        checkpoint.unpartitioned = unpartitioned.collect::<Result<_>>()?;
        for tab in &mut checkpoint.tabs {
            tab.url = address::page_url(&tab.url, allow_file_urls)
                .map_err(|error| error.about(format!("the tab {}", quote(&tab.url))))?
                .into();
            tab.session_storage = with_checked_origins(std::mem::take(&mut tab.session_storage))?;
        }
        if checkpoint.tabs.len() > crate::limits::TABS {
            return Err(Error::limit(format!("the state has more than {} tabs", crate::limits::TABS)));
        }
        if checkpoint.passkeys.len() > crate::limits::PASSKEYS {
            return Err(Error::limit(format!("the state has more than {} passkeys", crate::limits::PASSKEYS)));
        }
        let expired = checkpoint.cookies.iter().filter(|cookie| cookie.has_expired()).count();
        checkpoint.notes.extend((expired > 0).then(|| format!("{} had expired", count(expired, "cookie"))));
        checkpoint.cookies.retain(|cookie| !cookie.has_expired());
        Ok(checkpoint)
    }

    /// How many halves of a character its localStorage has kept, going by the text that stands beside each such value.
    fn lone_surrogates(&self) -> usize {
        let values = self.origins.values().flat_map(|storage| storage.local_storage.values());
        values.filter_map(|value| value["lossy"].as_str()).map(|text| text.matches('\u{fffd}').count()).sum()
    }

    /// Playwright's storage-state file, and what that had no form for.
    pub fn to_playwright(&self) -> (String, BTreeSet<String>) {
        let (file, mut left_out) = playwright_export::export(self);
        left_out.extend((!self.passkeys.is_empty()).then(|| count(self.passkeys.len(), "passkey")));
        (file, left_out)
    }

    pub fn active_tab(&self) -> Option<&SavedTab> {
        self.tabs.iter().find(|tab| tab.active).or(self.tabs.first())
    }

    /// Takes the cookies and the pages of a jar, which is never older.
    pub fn update_from(&mut self, jar: &CookieJar) {
        self.cookies.clone_from(&jar.cookies);
        for page in &jar.pages {
            match self.tabs.iter_mut().find(|tab| tab.id == page.id) {
                Some(tab) if (&tab.url, tab.is_posted, tab.is_given) == (&page.url, page.is_posted, page.is_given) => {}
                Some(tab) => {
                    let session_storage = std::mem::take(&mut tab.session_storage);
                    *tab = SavedTab { session_storage, active: tab.active, ..page.clone() };
                }
                None => self.tabs.push(page.clone()),
            }
        }
        self.tabs.sort_by_key(|tab| tab.id);
        if let Some(active) = jar.pages.iter().find(|page| page.active) {
            self.tabs.iter_mut().for_each(|tab| tab.active = tab.id == active.id);
        }
    }

    pub fn contents(&self) -> StateContents {
        let session_items = self.tabs.iter().flat_map(|tab| tab.session_storage.values());
        StateContents {
            cookies: self.cookies.len() as u32,
            origins: self.origins.len() as u32,
            local_storage_items: self.origins.values().map(|storage| storage.local_storage.len() as u32).sum(),
            session_storage_items: session_items.map(|items| items.len() as u32).sum(),
            databases: self.origins.values().map(|storage| storage.indexed_db.len() as u32).sum(),
            tabs: self.tabs.len() as u32,
            notes: self.notes.clone(),
            passkeys: self.passkeys.len() as u32,
        }
    }
}

impl Cookie {
    pub fn has_expired(&self) -> bool {
        self.expires.is_some_and(|expires| expires < std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64())
    }
}

fn with_checked_origins<T>(by_key: BTreeMap<StorageKey, T>) -> Result<BTreeMap<StorageKey, T>> {
    by_key.into_iter().map(|(key, value)| Ok((key.checked()?, value))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_largest_origins_give_way() {
        let of =
            |bytes| Storage { local_storage: [("k".into(), "x".repeat(bytes).into())].into(), ..Storage::default() };
        let origins = [("https://a", 5000), ("https://b", 10), ("https://c", 9000), ("https://d", 7000)];
        let whole = Checkpoint {
            cookies: vec![Cookie::default()],
            origins: origins.map(|(origin, bytes)| (StorageKey::first_party(origin), of(bytes))).into(),
            ..Checkpoint::default()
        };
        assert_eq!(whole.to_json_within(whole.to_json().len()), whole.to_json());
        let kept = Checkpoint::from_json(whole.to_json_within(8000).as_bytes()).unwrap();
        assert_eq!(kept.origins.keys().map(StorageKey::origin).collect::<Vec<_>>(), ["https://a", "https://b"]);
        assert_eq!((kept.cookies.len(), kept.notes.len()), (1, 2));
    }
}
