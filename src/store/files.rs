//! The files that scripts keep. A path is only a name: nothing here touches a file system.

use std::str::FromStr;

use super::Store;
use super::database::sql;
use super::quota::Kept;
use crate::error::{Error, Result};
use crate::words::quote;
use crate::{cluster_lease, limits};

/// Relative, with single forward slashes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FilePath(String);

impl FromStr for FilePath {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        limits::check_bytes("the path", typed.len(), limits::PATH_BYTES)?;
        let names: Vec<_> = typed.split(['/', '\\']).filter(|name| !["", "."].contains(name)).collect();
        let has_drive = matches!(typed.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
        let problem = match () {
            () if typed.starts_with(['/', '\\']) || has_drive => "is absolute; write it like flows/login.js",
            () if names.contains(&"..") => "cannot have .. in it",
            () if typed.contains(char::is_control) => "cannot have a control character in it",
            () if names.is_empty() => "names no file",
            () => return Ok(Self(names.join("/"))),
        };
        Err(Error::invalid(format!("the path {} {problem}", quote(typed))))
    }
}

impl FilePath {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Store {
    pub async fn write_file(&self, path: &FilePath, text: &str) -> Result<()> {
        limits::check_bytes("the file", text.len(), limits::FILE_BYTES)?;
        // A daemon with the wrong key must not overwrite what it cannot read.
        self.file(path).await?;
        let sealed = self.seal.close(&self.place_of(path), text.as_bytes());
        let bytes = sealed.len();
        let write = sql("INSERT INTO files (tenant, path, sealed_text)
             SELECT $1, $2, $3 WHERE (SELECT COUNT(*) FROM files WHERE tenant = $1 AND path <> $2) < $4
             ON CONFLICT (tenant, path) DO UPDATE SET sealed_text = $3");
        let write = write.bind(&self.tenant).bind(path.0.as_bytes()).bind(sealed).bind(limits::FILES);
        if self.keep(Kept::File, &path.0, bytes, write).await? == 0 {
            return Err(Error::limit(format!("there are {} files, which is the limit. Delete some", limits::FILES)));
        }
        Ok(())
    }

    pub async fn file(&self, path: &FilePath) -> Result<Option<String>> {
        let select = sql("SELECT sealed_text FROM files WHERE tenant = $1 AND path = $2");
        let found: Option<(Vec<u8>,)> = self.database.row(select.bind(&self.tenant).bind(path.0.as_bytes())).await?;
        let opened = found.map(|(sealed,)| self.seal.open(&self.place_of(path), &sealed)).transpose();
        let opened = opened.map_err(|error| error.about(format!("the file {}", quote(&path.0))))?;
        Ok(opened.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// In order.
    pub async fn file_paths(&self) -> Result<Vec<String>> {
        let select = sql("SELECT path FROM files WHERE tenant = $1 ORDER BY path");
        let paths: Vec<(Vec<u8>,)> = self.database.rows(select.bind(&self.tenant)).await?;
        Ok(paths.iter().map(|(path,)| String::from_utf8_lossy(path).into_owned()).collect())
    }

    /// False if there was none.
    pub async fn delete_file(&self, path: &FilePath) -> Result<bool> {
        cluster_lease::check()?;
        let delete = sql("DELETE FROM files WHERE tenant = $1 AND path = $2");
        let existed = self.database.delete(delete.bind(&self.tenant).bind(path.0.as_bytes())).await? > 0;
        if existed {
            self.flush().await;
        }
        Ok(existed)
    }

    fn place_of(&self, path: &FilePath) -> String {
        format!("file {}/{}", self.tenant, path.0)
    }
}
