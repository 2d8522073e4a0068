//! The commands that a client may send. Each is named, so a new one of Chrome's is refused until it is added here.
//!
//! A command belongs on a list only if it stays within one browser context, or `checks.rs` keeps it there. So what
//! reads or changes the whole browser is left out, and so is what hands Chrome compiled code, a device or a path.
//! Left out too is what has been seen to end Chrome: `Emulation.setDisplayFeaturesOverride`,
//! `Input.synthesizePinchGesture`, `Storage.overrideQuotaForOrigin`, and commands for pages when a worker gets them.

use std::collections::HashMap;
use std::sync::LazyLock;

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// Only a page or a frame may take it.
    Page,
    /// A page, a frame or a worker may take it. On the browser's session it would reach every context.
    Target,
    Anywhere,
    /// It reaches the whole browser, so that must be the session's own.
    DedicatedBrowser,
}

/// A word with a colon names the domain of the commands after it.
const LISTS: [(Scope, &str); 4] = [
    (Scope::Page, include_str!("allowed_in_pages.txt")),
    (Scope::Target, include_str!("allowed_in_targets.txt")),
    (
        Scope::Anywhere,
        "Browser: cancelDownload close getVersion getWindowBounds getWindowForTarget grantPermissions resetPermissions
            setContentsSize setDownloadBehavior setPermission setWindowBounds
        IO: close read resolveBlob
        Runtime: runIfWaitingForDebugger
        Schema: getDomains
        Security: setIgnoreCertificateErrors
        Storage: clearCookies getCookies setCookies
        Target: activateTarget attachToBrowserTarget attachToTarget autoAttachRelated closeTarget createBrowserContext
            createTarget detachFromTarget disposeBrowserContext getBrowserContexts getTargetInfo getTargets
            setAutoAttach setDiscoverTargets",
    ),
    (
        Scope::DedicatedBrowser,
        "Tracing: end getCategories getTrackEventDescriptor recordClockSyncMarker requestMemoryDump start",
    ),
];

/// What does a person's job, beside the commands of the domain `Input`.
const LIKE_INPUT: &str = "DOM.focus DOM.setFileInputFiles Page.bringToFront Page.close Page.handleJavaScriptDialog
    Page.navigate Page.navigateToHistoryEntry Page.reload Page.setDocumentContent Page.stopLoading
    Target.activateTarget Target.closeTarget Target.createTarget";

static SCOPES: LazyLock<HashMap<String, Scope>> = LazyLock::new(|| {
    let mut scopes = HashMap::new();
    for (scope, list) in LISTS {
        let mut domain = "";
        for word in list.split_whitespace() {
            match word.strip_suffix(':') {
                Some(name) => domain = name,
                None => drop(scopes.insert(format!("{domain}.{word}"), scope)),
            }
        }
    }
    scopes
});

pub fn scope(method: &str) -> Option<Scope> {
    SCOPES.get(method).copied()
}

pub fn is_input(method: &str) -> bool {
    method.starts_with("Input.") || LIKE_INPUT.split_whitespace().any(|listed| listed == method)
}
