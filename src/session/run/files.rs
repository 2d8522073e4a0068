//! The files that a script sees: the store's, and before them the flows that came with its call.

use std::collections::BTreeMap;

use crate::error::{Error, Reason, Result};
use crate::limits;
use crate::store::{FilePath, Store};
use crate::words::{quote, suggestion};

/// More than this are not listed in an error.
const NAMED_FILES: usize = 20;

#[derive(Default)]
pub struct Sources(BTreeMap<FilePath, String>);

impl Sources {
    pub fn new(given: BTreeMap<String, String>) -> Result<Self> {
        if given.len() > limits::FILES {
            return Err(Error::limit(format!("there are {} sources; the limit is {}", given.len(), limits::FILES)));
        }
        let checked = given.into_iter().map(|(path, text)| {
            limits::check_bytes(&format!("the source {}", quote(&path)), text.len(), limits::FILE_BYTES)?;
            Ok((path.parse()?, text))
        });
        checked.collect::<Result<_>>().map(Self)
    }

    /// The file that a flow's name means, and its text.
    pub async fn find_flow(&self, store: &Store, name: &str) -> Result<(FilePath, String)> {
        let name = name.parse::<FilePath>()?;
        let has_ending = name.as_str().to_lowercase().ends_with(".js");
        let file = format!("{}{}", name.as_str(), if has_ending { "" } else { ".js" });
        let places: Vec<FilePath> =
            [format!("flows/{file}"), file.clone()].iter().filter_map(|place| place.parse().ok()).collect();
        if let Some((path, text)) = places.iter().find_map(|place| self.0.get_key_value(place)) {
            return Ok((path.clone(), text.clone()));
        }
        for place in places {
            if let Some(text) = store.file(&place).await? {
                return Ok((place, text));
            }
        }
        let paths = self.0.keys().map(|path| path.as_str().to_owned()).chain(store.file_paths().await?);
        let flows = paths.filter_map(|path| Some(path.trim_start_matches("flows/").strip_suffix(".js")?.to_owned()));
        let problem = format!("there is no flow {}: neither flows/{file} nor {file}", quote(name.as_str()));
        Err(not_found(&problem, name.as_str(), &flows.collect::<Vec<_>>()))
    }
}

pub async fn read(store: &Store, path: &str) -> Result<String> {
    match store.file(&path.parse()?).await? {
        Some(text) => Ok(text),
        None => Err(not_found(&format!("there is no file {}", quote(path)), path, &store.file_paths().await?)),
    }
}

/// The file of that path, or those in the folder at any depth.
pub async fn list(store: &Store, folder: &str) -> Result<Vec<String>> {
    let mut paths = store.file_paths().await?;
    if !["", ".", "./"].contains(&folder) {
        let folder: FilePath = folder.parse()?;
        paths.retain(|path| {
            path.strip_prefix(folder.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        });
    }
    Ok(paths)
}

fn not_found(problem: &str, wanted: &str, known: &[String]) -> Error {
    let hint = match suggestion(wanted, known) {
        _ if known.is_empty() => "None has been written".into(),
        all if all.starts_with("Known") && known.len() > NAMED_FILES => "File.list() tells which there are".into(),
        hint => hint,
    };
    Error::new(Reason::FileNotFound, format!("{problem}. {hint}"))
}
