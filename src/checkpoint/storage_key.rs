//! Names one part of a context's storage.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::address;
use crate::error::Result;

const IN: &str = " in ";

/// An origin, or `ORIGIN in SITE` for the storage that its frames have in the pages of another site. A frame that
/// another site's frame holds in a page of its own site is `ORIGIN in ORIGIN`.
#[derive(Clone, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(transparent)]
pub struct StorageKey(String);

impl StorageKey {
    /// The storage that an origin has as a tab's own page.
    pub fn first_party(origin: &str) -> Self {
        Self(origin.into())
    }

    /// `None` for storage that cannot be reached again, such as that of a sandboxed or credentialless frame.
    pub fn from_chrome(key: &str) -> Option<Self> {
        let (origin, partition) = key.split_once("/^").unwrap_or((key.trim_end_matches('/'), ""));
        let key = match partition {
            "" => origin.into(),
            "31" => format!("{origin}{IN}{origin}"),
            _ => format!("{origin}{IN}{}", partition.strip_prefix('0')?),
        };
        Self(key).checked().ok()
    }

    pub fn to_chrome(&self) -> String {
        match (self.origin(), self.top_level_site()) {
            (origin, None) => format!("{origin}/"),
            (origin, Some(site)) if site == origin => format!("{origin}/^31"),
            (origin, Some(site)) => format!("{origin}/^0{site}"),
        }
    }

    /// The key with its origins as Chrome writes them.
    pub fn checked(&self) -> Result<Self> {
        Ok(Self(self.0.splitn(2, IN).map(address::origin).collect::<Result<Vec<_>>>()?.join(IN)))
    }

    pub fn origin(&self) -> &str {
        self.0.split_once(IN).map_or(&self.0, |(origin, _)| origin)
    }

    pub fn top_level_site(&self) -> Option<&str> {
        self.0.split_once(IN).map(|(_, site)| site)
    }

    /// The origins of a page and of the frames in it, outermost first, of which the last has this storage.
    pub fn nesting(&self) -> Vec<String> {
        let origin = self.origin().to_owned();
        match self.top_level_site() {
            None => vec![origin],
            Some(site) if site == origin => {
                let scheme = site.split(':').next().unwrap_or_default();
                vec![origin.clone(), format!("{scheme}://browserd.invalid"), origin]
            }
            Some(site) => vec![site.into(), origin],
        }
    }
}

impl fmt::Display for StorageKey {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
