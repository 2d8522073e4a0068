//! Finds Chrome on this machine.

use std::path::{Path, PathBuf};

use crate::error::{Error, Reason, Result};

const HEADLESS_SHELLS: &[&str] = &["chromium-headless-shell", "chrome-headless-shell", "headless_shell"];
// Chrome comes before `chromium`, which on Ubuntu is a snap or a stub for one.
const BROWSERS: &[&str] = &["google-chrome-stable", "google-chrome", "chromium", "chromium-browser", "chrome"];
const MACOS_APPS: &[&str] = &["Google Chrome", "Chromium", "Google Chrome for Testing", "Google Chrome Canary"];

/// The Chrome that the user chose, or else the best one installed.
pub fn find_chrome(chosen: Option<&Path>, headed: bool) -> Result<PathBuf> {
    let unavailable = |message: String| Error::new(Reason::BrowserUnavailable, message);
    if let Some(chosen) = chosen {
        return which::which(chosen).map_err(|_| {
            unavailable(format!(
                "{} is not a program that can be run. Check --chrome or BROWSERD_CHROME",
                chosen.display()
            ))
        });
    }
    let names = HEADLESS_SHELLS.iter().filter(|_| !headed).chain(BROWSERS).map(PathBuf::from);
    let folders = [Some(PathBuf::from("/")), dirs::home_dir()].into_iter().flatten();
    let apps = folders.flat_map(|folder| {
        MACOS_APPS.iter().map(move |app| folder.join(format!("Applications/{app}.app/Contents/MacOS/{app}")))
    });
    names.chain(apps).find_map(|candidate| which::which(candidate).ok()).ok_or_else(|| {
        unavailable(format!(
            "found no Chrome on PATH. Install one (Debian: apt install {}; macOS: brew install --cask google-chrome), \
             or name one with --chrome",
            if headed { "chromium" } else { "chromium-headless-shell" }
        ))
    })
}
