//! Keeps the parameters of a command within the client's own contexts. What is not named here has none to check.

use std::time::Duration;

use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use tokio::time::timeout;

use super::commands::Step;
use super::ranges::{check_pixels, on_real_paper, with_real_offsets, within_size};
use super::relay::Relay;
use super::replies::After;
use crate::chrome::protocol::target::{GetTargetInfo, TargetInfo};
use crate::error::{Error, Reason, Result};
use crate::limits;
use crate::page::Tab;
use crate::page::devtools::page_pixels;
use crate::words::quote;

pub type Params = Map<String, Value>;

/// Parameters that are read take many times their size in memory.
const CHECKED_BYTES: usize = 4 << 20;
/// The client's other commands wait meanwhile.
const SIZE_TIMEOUT: Duration = Duration::from_secs(10);
/// Chrome's URL parser is not ours, so a URL is judged by how its text begins.
const PAGE_URLS: [&str; 7] = ["http:", "https:", "data:", "javascript:", "blob:http:", "blob:https:", "blob:null/"];

impl Relay {
    pub(super) async fn check(&self, sender: &TargetInfo, method: &str, raw: &RawValue) -> Result<Step> {
        let checked = |params| Ok(Step::Checked(params, After::Nothing));
        match method {
            "Browser.cancelDownload"
            | "Browser.grantPermissions"
            | "Browser.resetPermissions"
            | "Browser.setPermission"
            | "Storage.clearCookies"
            | "Storage.getCookies"
            | "Storage.setCookies" => Ok(Step::ToBrowser(self.in_own_context(sender, read(raw)?)?)),
            "Browser.getWindowBounds" | "Browser.setContentsSize" | "Browser.setWindowBounds" => {
                let params = within_size(read(raw)?)?;
                match params.get("windowId").and_then(Value::as_i64).filter(|id| self.windows.contains(id)) {
                    Some(_) => checked(params),
                    None => Err(Error::invalid("Browser window not found")),
                }
            }
            "Browser.getWindowForTarget" => match self.with_own_target(sender, raw).await? {
                (params, target) if ["page", "iframe", "tab"].contains(&&*target.r#type) => {
                    Ok(Step::Checked(params, After::WindowNamed))
                }
                _ => Err(Error::invalid("only a page has a window")),
            },
            "DOM.getFileInfo" => self.check_paths_allowed().map(|()| Step::Forward(After::Nothing)),
            "DOM.setFileInputFiles" | "Input.dispatchDragEvent" => {
                let params = read(raw)?;
                let lists = [params.get("files"), params.get("data").and_then(|data| data.get("files"))];
                if lists.into_iter().flatten().any(|files| *files != json!([]) && !files.is_null()) {
                    self.check_paths_allowed()?;
                }
                checked(params)
            }
            "Emulation.setDeviceMetricsOverride" | "Emulation.setVisibleSize" | "Page.setDeviceMetricsOverride" => {
                checked(within_size(read(raw)?)?)
            }
            "Input.imeSetComposition" => checked(with_real_offsets(read(raw)?)?),
            "Network.loadNetworkResource" | "Page.navigate" => checked(self.with_page_url(read(raw)?)?),
            "Page.captureScreenshot" => {
                let params = within_size(read(raw)?)?;
                let is_whole =
                    is_true(&params, "captureBeyondViewport") && !params.get("clip").is_some_and(Value::is_object);
                if let Some(tab) = self.tab(sender).filter(|_| is_whole) {
                    let busy = |_| Error::new(Reason::TimedOut, "the page is busy, and does not tell its size");
                    check_pixels(timeout(SIZE_TIMEOUT, page_pixels(&tab)).await.map_err(busy)??)?;
                }
                checked(params)
            }
            "Page.printToPDF" => checked(on_real_paper(read(raw)?)?),
            "Security.setIgnoreCertificateErrors" if sender.is_browser() => {
                let is_ignoring = self.contexts.default.context.settings().ignore_https_errors;
                match read(raw)?.get("ignore") == Some(&true.into()) && !is_ignoring {
                    true => {
                        Err(Error::invalid("that would hold for all of Chrome. Give the session ignore_https_errors"))
                    }
                    false => Ok(Step::Answer(json!({}))),
                }
            }
            "Target.activateTarget" => {
                let (params, target) = self.with_own_target(sender, raw).await?;
                self.tab(&target).iter().for_each(Tab::activate);
                checked(params)
            }
            "Target.attachToTarget" => checked(flattened(self.with_own_target(sender, raw).await?.0)?),
            "Target.autoAttachRelated" | "Target.closeTarget" | "Target.getTargetInfo" => {
                checked(self.with_own_target(sender, raw).await?.0)
            }
            "Target.createTarget" => {
                let mut params = self.in_own_context(sender, within_size(read(raw)?)?)?;
                refuse_any(&params, &["enableBeginFrameControl", "hidden"])?;
                if text(&params, "url")?.is_none() {
                    params.insert("url".into(), "about:blank".into());
                }
                Ok(Step::Checked(self.with_page_url(params)?, After::TargetCreated))
            }
            "Target.disposeBrowserContext" => {
                let params = read(raw)?;
                let id = text(&params, "browserContextId")?.unwrap_or_default().to_owned();
                match self.contexts.made().any(|context| context.id() == id) {
                    true => Ok(Step::Checked(params, After::ContextDisposed(id))),
                    false => Err(no_such_context(&id)),
                }
            }
            "Target.setAutoAttach" => checked(flattened(read(raw)?)?),
            "Tracing.start" => {
                let params = read(raw)?;
                // These can name a file, or the tracing service of the whole machine.
                refuse_any(&params, &["perfettoConfig"])?;
                match text(&params, "tracingBackend")? {
                    None | Some("chrome" | "auto") => checked(params),
                    Some(_) => Err(Error::invalid("browserd traces only Chrome itself")),
                }
            }
            _ => Ok(Step::Forward(After::Nothing)),
        }
    }

    /// The context that the parameters name. Without one, it is the sender's, and for the browser the session's.
    pub(super) fn context_id<'a>(&'a self, sender: &'a TargetInfo, params: &'a Params) -> Result<&'a str> {
        match text(params, "browserContextId")?.unwrap_or(&sender.browser_context_id) {
            "" => Ok(self.contexts.default.id()),
            id => self.contexts.find(id).map(|_| id).ok_or_else(|| no_such_context(id)),
        }
    }

    fn in_own_context(&self, sender: &TargetInfo, mut params: Params) -> Result<Params> {
        let id = self.context_id(sender, &params)?.into();
        params.insert("browserContextId".into(), id);
        Ok(params)
    }

    /// Without a `targetId`, Chrome takes the sender's own target.
    async fn with_own_target(&self, sender: &TargetInfo, raw: &RawValue) -> Result<(Params, TargetInfo)> {
        let mut params = read(raw)?;
        let Some(id) = text(&params, "targetId")? else {
            // An empty one ends Chrome.
            params.remove("targetId");
            return Ok((params, sender.clone()));
        };
        match self.browser.call(GetTargetInfo { target_id: Some(id.into()) }).await {
            Ok(found) if self.reaches(&found.target_info).await => Ok((params, found.target_info)),
            _ => Err(Error::new(Reason::TabNotFound, "No target with given id found")),
        }
    }

    fn with_page_url(&self, params: Params) -> Result<Params> {
        let url = text(&params, "url")?.unwrap_or_default().trim_start_matches(' ');
        let begins = |start: &&str| url.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
        let is_blank = url.split(['?', '#']).next() == Some("about:blank");
        let is_allowed_file = self.contexts.default.context.settings().allow_file_urls && begins(&"file:");
        match is_blank || is_allowed_file || PAGE_URLS.iter().any(begins) {
            true => Ok(params),
            false => Err(Error::new(
                Reason::HostNotAllowed,
                format!("{} cannot be opened: only http, https, data and blob URLs and about:blank can", quote(url)),
            )),
        }
    }

    fn check_paths_allowed(&self) -> Result<()> {
        match self.access.is_own_user {
            true => Ok(()),
            false => Err(Error::invalid(
                "a daemon with tokens takes no path of its machine. Give the file's content, or use browserd's Upload",
            )),
        }
    }
}

pub fn read(raw: &RawValue) -> Result<Params> {
    limits::check_bytes("params", raw.get().len(), CHECKED_BYTES)?;
    serde_json::from_str(raw.get()).map_err(|error| Error::invalid(format!("params cannot be read: {error}")))
}

/// An empty text counts as none.
pub fn text<'a>(params: &'a Params, name: &str) -> Result<Option<&'a str>> {
    match params.get(name) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text.as_str()).filter(|text| !text.is_empty())),
        Some(_) => Err(Error::invalid(format!("{name} must be a string"))),
    }
}

pub fn is_true(params: &Params, name: &str) -> bool {
    params.get(name) == Some(&Value::Bool(true))
}

pub fn refuse_any(params: &Params, names: &[&str]) -> Result<()> {
    let is_given = |value: &Value| ![Value::Null, json!(false), json!([]), json!("")].contains(value);
    match names.iter().find(|name| params.get(**name).is_some_and(is_given)) {
        Some(name) => Err(Error::invalid(format!("browserd does not allow {name}"))),
        None => Ok(()),
    }
}

/// A session that is not flattened carries its commands inside those of another, where they would not be checked.
pub fn flattened(params: Params) -> Result<Params> {
    match is_true(&params, "flatten") || params.get("autoAttach") == Some(&Value::Bool(false)) {
        true => Ok(params),
        false => Err(Error::invalid("browserd attaches only with flatten: true")),
    }
}

fn no_such_context(id: &str) -> Error {
    Error::invalid(format!("Failed to find context with id {}", quote(id)))
}
