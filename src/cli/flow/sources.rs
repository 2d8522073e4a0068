//! Finds the flows on disk that a flow may call. Only those go to the daemon.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use crate::cli::input;
use crate::error::{Error, Result};
use crate::limits;

const CALL: &str = "Flow.run(";
const MAX_FOLDER_ENTRIES: usize = 20_000;

/// The path by which to run the file, and the sources to send with it.
pub fn gather(file: &Path) -> Result<(String, BTreeMap<String, String>)> {
    let text = read(file)?;
    // A failed export leaves such a file, and it must not pass as a test.
    if text.trim_start_matches('\u{feff}').trim().is_empty() {
        return Err(Error::invalid(format!("{} is empty", file.display())));
    }
    let here = std::env::current_dir().and_then(|here| here.canonicalize()).unwrap_or_default();
    let whole = file.canonicalize().unwrap_or_else(|_| file.into());
    let roots = roots(&whole, &here);

    let mut sources = BTreeMap::new();
    let (mut wanted, mut has_listed) = (callees(&text), false);
    while let Some(name) = wanted.pop() {
        let Some(name) = name else {
            if !std::mem::replace(&mut has_listed, true) {
                let library = whole.ancestors().find(|folder| folder.ends_with("flows")).or(whole.parent());
                for folder in library.into_iter().chain([here.join("flows").as_path()]) {
                    wanted.extend(flows_under(folder)?.into_iter().map(Some));
                }
            }
            continue;
        };
        let name = with_ending(name.trim_start_matches("./"));
        let places = [format!("flows/{name}"), name];
        let stays_inside = Path::new(&places[1]).components().all(|part| matches!(part, Component::Normal(_)));
        if !stays_inside || places.iter().any(|place| sources.contains_key(place)) {
            continue;
        }
        // One that is not on disk may be in the daemon's store.
        let mut candidates = roots.iter().flat_map(|root| places.iter().map(move |place| (place, root.join(place))));
        if let Some((place, path)) = candidates.find(|(_, path)| path.is_file()) {
            let text = read(&path)?;
            wanted.extend(callees(&text));
            sources.insert(place.clone(), text);
        }
    }

    let shown = whole.strip_prefix(&here).ok().or(whole.file_name().map(Path::new)).unwrap_or(file);
    let mut path = with_ending(&shown.to_string_lossy());
    let is_another = |place: &String| sources.get(place).is_some_and(|other| *other != text);
    while [format!("flows/{path}"), path.clone()].iter().any(is_another) {
        path = format!("main/{path}");
    }
    sources.insert(path.clone(), text);
    Ok((path, sources))
}

fn read(path: &Path) -> Result<String> {
    let text = input::text_file(&path.to_string_lossy())?;
    limits::check_bytes(&path.to_string_lossy(), text.len(), limits::FILE_BYTES).map(|()| text)
}

fn with_ending(name: &str) -> String {
    if name.to_lowercase().ends_with(".js") { name.into() } else { format!("{name}.js") }
}

/// The file's folder, those around it as far as a `flows` folder or the working one, and the working one.
fn roots(file: &Path, here: &Path) -> Vec<PathBuf> {
    let top = file.ancestors().find(|folder| folder.ends_with("flows")).and_then(Path::parent).unwrap_or(here);
    let around = file.ancestors().skip(2).filter(|folder| folder.starts_with(top) || folder.starts_with(here));
    file.parent().into_iter().chain(around).chain([here]).map(PathBuf::from).collect()
}

/// The name in each call of `Flow.run`; `None` where it is worked out at run time.
fn callees(text: &str) -> Vec<Option<String>> {
    let literal = |call: &str| {
        let call = call.trim_start();
        let mark = call.chars().next().filter(|mark| "'\"`".contains(*mark))?;
        let (name, rest) = call[1..].split_once(mark)?;
        (rest.trim_start().starts_with([',', ')']) && !name.contains("${")).then(|| name.to_owned())
    };
    text.split(CALL).skip(1).map(literal).collect()
}

/// Relative to the folder.
fn flows_under(top: &Path) -> Result<Vec<String>> {
    let (mut found, mut folders, mut seen) = (Vec::new(), vec![top.to_owned()], 0);
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            seen += 1;
            if seen > MAX_FOLDER_ENTRIES || found.len() > limits::FILES {
                let problem = "has too many files to send for a Flow.run whose name is computed";
                return Err(Error::limit(format!("{} {problem}. Keep flows in a folder of their own", top.display())));
            }
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().to_lowercase());
            if name.starts_with('.') || name == "node_modules" {
                continue;
            }
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(path);
            } else if name.ends_with(".js") {
                found.extend(path.strip_prefix(top).ok().map(|path| path.to_string_lossy().into_owned()));
            }
        }
    }
    Ok(found)
}
