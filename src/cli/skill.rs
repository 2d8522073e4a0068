//! `browserd skill`: instructions for coding agents that drive the command line.

use std::path::PathBuf;

use super::output::print;
use crate::error::{Error, Result};

const SKILL: &str = include_str!("SKILL.md");

pub fn run(folder: Option<PathBuf>) -> Result<()> {
    let Some(folder) = folder else {
        print(SKILL.trim_end());
        return Ok(());
    };
    let path = folder.join("SKILL.md");
    let unwritable = |problem: String| Error::invalid(format!("cannot write {}: {problem}", path.display()));
    if std::fs::read_to_string(&path).is_ok_and(|old| !old.lines().any(|line| line == "name: browserd")) {
        return Err(unwritable("it holds another skill. Name a folder of its own, such as skills/browserd".into()));
    }
    let written = std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(&path, SKILL));
    written.map_err(|error| unwritable(error.to_string()))?;
    print(&format!("wrote {}", path.display()));
    Ok(())
}
