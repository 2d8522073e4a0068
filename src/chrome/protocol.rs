//! The DevTools commands that we send, with only the fields that we use.

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

pub trait Command: Serialize {
    const METHOD: &str;
    type Reply: DeserializeOwned;
}

/// Declares commands as `"method" Name { required fields } [optional fields] -> Reply;`. Chrome refuses a null, so an
/// optional field that is not set is left out.
macro_rules! commands {
    ($($method:literal $name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),* }
        $([$($optional:ident: $optional_type:ty),*])? $(-> $reply:ty)?;)*) => {$(
        #[derive(Clone, Default, serde::Serialize)]
        #[serde(rename_all = "camelCase")]
        pub struct $name {
            $($(#[$attribute])* pub $field: $type,)*
            $($(#[serde(skip_serializing_if = "Option::is_none")] pub $optional: Option<$optional_type>,)*)?
        }

        impl super::Command for $name {
            const METHOD: &str = $method;
            type Reply = commands!(@reply $($reply)?);
        }
    )*};
    (@reply) => { super::IgnoredAny };
    (@reply $reply:ty) => { $reply };
}

pub mod browser {
    commands! {
        "Browser.cancelDownload" CancelDownload { guid: String, browser_context_id: String };
        "Browser.getVersion" GetVersion {} -> Version;
        "Browser.setPermission" SetPermission { permission: Permission, setting: &'static str, browser_context_id: String }
            [origin: String];
        "Browser.setDownloadBehavior" SetDownloadBehavior {
            behavior: &'static str, browser_context_id: String, download_path: String, events_enabled: bool
        };
    }

    #[derive(Clone, Default, super::Serialize)]
    pub struct Permission {
        pub name: &'static str,
    }

    #[derive(super::Deserialize)]
    #[serde(rename_all = "camelCase")]
    pub struct Version {
        pub product: String,
        pub user_agent: String,
    }
}

pub mod debugger {
    commands! {
        "Debugger.disable" Disable {};
        "Debugger.enable" Enable {};
        "Debugger.resume" Resume {};
    }
}

pub mod dom {
    commands! {
        "DOM.describeNode" DescribeNode { depth: i64, pierce: bool } [object_id: String, backend_node_id: i64];
        "DOM.getFrameOwner" GetFrameOwner { frame_id: String } -> Owner;
        "DOM.getOuterHTML" GetOuterHtml {
            object_id: String, #[serde(rename = "includeShadowDOM")] include_shadow_dom: bool
        } -> Markup;
        "DOM.resolveNode" ResolveNode { backend_node_id: i64, execution_context_id: i64 };
        "DOMDebugger.getEventListeners" GetEventListeners { object_id: String, depth: i64, pierce: bool };
    }

    #[derive(super::Deserialize)]
    #[serde(rename_all = "camelCase")]
    pub struct Owner {
        pub backend_node_id: i64,
    }

    #[derive(super::Deserialize)]
    pub struct Markup {
        #[serde(rename = "outerHTML")]
        pub outer_html: String,
    }
}

pub mod emulation {
    commands! {
        "Emulation.clearDeviceMetricsOverride" ClearDeviceMetricsOverride {};
        "Emulation.setDeviceMetricsOverride" SetDeviceMetricsOverride {
            width: u32, height: u32, device_scale_factor: f64, mobile: bool, screen_width: u32, screen_height: u32
        };
        "Emulation.setDefaultBackgroundColorOverride" SetDefaultBackground {} [color: serde_json::Value];
        "Emulation.setEmulatedMedia" SetEmulatedMedia { features: Vec<super::NameValue> };
        "Emulation.setFocusEmulationEnabled" SetFocusEmulationEnabled { enabled: bool };
        "Emulation.setGeolocationOverride" SetGeolocationOverride {} [latitude: f64, longitude: f64, accuracy: f64];
        "Emulation.setLocaleOverride" SetLocaleOverride { locale: String };
        "Emulation.setTimezoneOverride" SetTimezoneOverride { timezone_id: String };
        "Emulation.setTouchEmulationEnabled" SetTouchEmulationEnabled { enabled: bool, max_touch_points: u32 };
        "Emulation.setUserAgentOverride" SetUserAgentOverride { user_agent: String }
            [accept_language: String, platform: &'static str, user_agent_metadata: serde_json::Value];
        "Security.setIgnoreCertificateErrors" SetIgnoreCertificateErrors { ignore: bool };
    }
}

pub mod fetch {
    use super::{NameValue, Serialize};

    commands! {
        "Fetch.continueRequest" ContinueRequest { request_id: String }
            [headers: Vec<NameValue>, url: String, method: String, post_data: String];
        "Fetch.continueWithAuth" ContinueWithAuth { request_id: String, auth_challenge_response: AuthResponse };
        "Fetch.disable" Disable {};
        "Fetch.enable" Enable {} [patterns: Vec<Pattern>, handle_auth_requests: bool];
        "Fetch.failRequest" FailRequest { request_id: String, error_reason: &'static str };
        "Fetch.fulfillRequest" FulfillRequest {
            request_id: String, response_code: u32, response_headers: Vec<NameValue>, body: String
        } [response_phrase: &'static str];
        "Fetch.getResponseBody" GetResponseBody { request_id: String } -> super::network::Body;
        "Fetch.takeResponseBodyAsStream" TakeResponseBody { request_id: String } -> Stream;
        "IO.read" Read { handle: String, size: usize } -> Piece;
    }

    #[derive(super::Deserialize)]
    pub struct Stream {
        pub stream: String,
    }

    #[derive(super::Deserialize)]
    pub struct Piece {
        #[serde(flatten)]
        pub body: super::network::Body,
        pub eof: bool,
    }

    #[derive(Clone, Eq, Ord, PartialEq, PartialOrd, Serialize)]
    #[serde(rename_all = "camelCase")]
    pub struct Pattern {
        pub url_pattern: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub resource_type: Option<&'static str>,
        request_stage: &'static str,
    }

    impl Pattern {
        pub fn request(url_pattern: impl Into<String>, resource_type: Option<&'static str>) -> Self {
            Self { url_pattern: url_pattern.into(), resource_type, request_stage: "Request" }
        }

        pub fn response(url_pattern: impl Into<String>, resource_type: Option<&'static str>) -> Self {
            Self { request_stage: "Response", ..Self::request(url_pattern, resource_type) }
        }
    }

    #[derive(Clone, Default, Serialize)]
    #[serde(tag = "response")]
    pub enum AuthResponse {
        #[default]
        CancelAuth,
        ProvideCredentials {
            username: String,
            password: String,
        },
    }
}

pub mod input {
    use super::Serialize;

    commands! {
        "Input.dispatchDragEvent" DragEvent { r#type: DragEventType, x: f64, y: f64, data: serde_json::Value };
        "Input.dispatchKeyEvent" KeyEvent {
            r#type: KeyEventType, modifiers: i64, key: String, code: String, windows_virtual_key_code: i64
        } [location: i64, commands: Vec<&'static str>, text: String, unmodified_text: String];
        "Input.dispatchMouseEvent" MouseEvent {
            r#type: MouseEventType, x: f64, y: f64, buttons: i64, modifiers: i64
        } [button: MouseButton, click_count: u32, force: f64, delta_x: f64, delta_y: f64];
        "Input.dispatchTouchEvent" TouchEvent { r#type: &'static str, touch_points: Vec<serde_json::Value> };
        "Input.insertText" InsertText { text: String };
        "Input.setInterceptDrags" SetInterceptDrags { enabled: bool };
    }

    #[derive(Clone, Copy, Default, Serialize)]
    pub enum DragEventType {
        #[default]
        #[serde(rename = "dragEnter")]
        Enter,
        #[serde(rename = "dragOver")]
        Over,
        #[serde(rename = "drop")]
        Drop,
        #[serde(rename = "dragCancel")]
        Cancel,
    }

    #[derive(Clone, Copy, Default, PartialEq, Serialize)]
    pub enum KeyEventType {
        #[default]
        #[serde(rename = "keyDown")]
        Down,
        /// The key types nothing.
        #[serde(rename = "rawKeyDown")]
        RawDown,
        #[serde(rename = "keyUp")]
        Up,
    }

    #[derive(Clone, Copy, Default, PartialEq, Serialize)]
    pub enum MouseEventType {
        #[default]
        #[serde(rename = "mouseMoved")]
        Moved,
        #[serde(rename = "mousePressed")]
        Pressed,
        #[serde(rename = "mouseReleased")]
        Released,
        #[serde(rename = "mouseWheel")]
        Wheel,
    }

    #[derive(Clone, Copy, PartialEq, Serialize)]
    #[serde(rename_all = "lowercase")]
    pub enum MouseButton {
        Left,
        Middle,
        Right,
    }
}

pub mod log {
    commands! {
        "Log.enable" Enable {};
    }
}

pub mod network {
    use base64::Engine;
    use base64::engine::general_purpose::STANDARD;

    commands! {
        "Network.enable" Enable {};
        "Network.clearBrowserCache" ClearBrowserCache {};
        "Network.emulateNetworkConditions" EmulateConditions {
            offline: bool, latency: i32, download_throughput: i32, upload_throughput: i32
        };
        "Network.getRequestPostData" GetRequestPostData { request_id: String } -> PostData;
        "Network.getResponseBody" GetResponseBody { request_id: String } -> Body;
        "Network.setBypassServiceWorker" SetBypassServiceWorker { bypass: bool };
        "Network.setCacheDisabled" SetCacheDisabled { cache_disabled: bool };
        "Network.setExtraHTTPHeaders" SetExtraHeaders { headers: std::collections::BTreeMap<String, String> };
    }

    #[derive(super::Deserialize)]
    #[serde(rename_all = "camelCase")]
    pub struct Body {
        #[serde(alias = "data", alias = "content")]
        body: String,
        #[serde(default)]
        base64_encoded: bool,
    }

    #[derive(super::Deserialize)]
    #[serde(rename_all = "camelCase")]
    pub struct PostData {
        pub post_data: String,
    }

    impl Body {
        pub fn into_bytes(self) -> Vec<u8> {
            if self.base64_encoded { STANDARD.decode(self.body).unwrap_or_default() } else { self.body.into() }
        }
    }
}

pub mod page {
    use super::{Deserialize, Serialize};

    commands! {
        "Page.addScriptToEvaluateOnNewDocument" AddScript { source: String, run_immediately: bool }
            [world_name: &'static str] -> AddedScript;
        "Page.bringToFront" BringToFront {};
        "Page.captureScreenshot" CaptureScreenshot { format: ImageFormat, optimize_for_speed: bool }
            [quality: u32, clip: Clip, capture_beyond_viewport: bool] -> Base64;
        "Page.crash" Crash {};
        "Page.createIsolatedWorld" CreateIsolatedWorld { frame_id: String, world_name: &'static str };
        "Page.enable" Enable {};
        "Page.getLayoutMetrics" GetLayoutMetrics {};
        "Page.getNavigationHistory" GetNavigationHistory {};
        "Page.handleJavaScriptDialog" HandleDialog { accept: bool } [prompt_text: String];
        "Page.navigate" Navigate { url: String } -> Navigated;
        "Page.navigateToHistoryEntry" NavigateToHistoryEntry { entry_id: i64 };
        "Page.printToPDF" PrintToPdf {
            landscape: bool, print_background: bool, page_ranges: String,
            #[serde(rename = "preferCSSPageSize")] prefer_css_page_size: bool,
            display_header_footer: bool, header_template: String, footer_template: String,
            generate_document_outline: bool
        } [
            paper_width: f64, paper_height: f64, scale: f64,
            margin_top: f64, margin_right: f64, margin_bottom: f64, margin_left: f64
        ] -> Base64;
        "Page.reload" Reload {};
        "Page.removeScriptToEvaluateOnNewDocument" RemoveScript { identifier: String };
        "Page.screencastFrameAck" ScreencastFrameAck { session_id: i64 };
        "Page.getResourceTree" GetResourceTree {};
        "Page.getResourceContent" GetResourceContent { frame_id: String, url: String };
        "Page.setInterceptFileChooserDialog" SetInterceptFileChooserDialog { enabled: bool };
        "Page.setLifecycleEventsEnabled" SetLifecycleEventsEnabled { enabled: bool };
        "Page.startScreencast" StartScreencast { format: ImageFormat, quality: u32, max_width: u32, send_last_frame: bool };
        "Page.stopLoading" StopLoading {};
        "Page.stopScreencast" StopScreencast {};
    }

    #[derive(Deserialize)]
    pub struct AddedScript {
        pub identifier: String,
    }

    #[derive(Deserialize)]
    pub struct Base64 {
        pub data: String,
    }

    #[derive(Clone, Serialize)]
    pub struct Clip {
        pub x: f64,
        pub y: f64,
        pub width: f64,
        pub height: f64,
        pub scale: f64,
    }

    #[derive(Clone, Copy, Default, PartialEq, Serialize)]
    #[serde(rename_all = "lowercase")]
    pub enum ImageFormat {
        #[default]
        Png,
        Jpeg,
        Webp,
    }

    #[derive(Default, Deserialize)]
    #[serde(rename_all = "camelCase", default)]
    pub struct Navigated {
        pub loader_id: String,
        pub error_text: String,
        pub is_download: bool,
    }
}

pub mod runtime {
    commands! {
        "Runtime.addBinding" AddBinding { name: &'static str, execution_context_name: &'static str };
        "Runtime.callFunctionOn" CallFunctionOn {
            function_declaration: String, object_id: String, arguments: Vec<Argument>
        } [await_promise: bool, return_by_value: bool];
        "Runtime.enable" Enable {};
        "Runtime.evaluate" Evaluate { expression: String }
            [unique_context_id: String, await_promise: bool, return_by_value: bool, repl_mode: bool, silent: bool];
        "Runtime.releaseObject" ReleaseObject { object_id: String };
        "Runtime.runIfWaitingForDebugger" RunIfWaitingForDebugger {};
        "Runtime.terminateExecution" TerminateExecution {};
    }

    #[derive(Clone, super::Serialize)]
    pub struct Argument {
        pub value: serde_json::Value,
    }

    impl Evaluate {
        pub fn new(expression: impl Into<String>) -> Self {
            Self { expression: expression.into(), ..Self::default() }
        }
    }
}

pub mod storage {
    commands! {
        "DOMStorage.enable" EnableDomStorage {};
        "Storage.clearCookies" ClearCookies { browser_context_id: String };
        "Storage.clearDataForStorageKey" ClearData { storage_key: String, storage_types: &'static str };
        "Storage.getCookies" GetCookies { browser_context_id: String };
        "Storage.getStorageKey" GetStorageKey { frame_id: String } -> Key;
        "Storage.getStorageKeyForFrame" GetStorageKeyForFrame { frame_id: String } -> Key;
        "Storage.getUsageAndQuota" GetUsageAndQuota { origin: String };
        "Storage.setCookies" SetCookies { cookies: Vec<serde_json::Value>, browser_context_id: String };
        "Storage.setStorageBucketTracking" TrackBuckets { storage_key: String, enable: bool };
        "Storage.trackIndexedDBForStorageKey" TrackIndexedDb { storage_key: String };
    }

    #[derive(super::Deserialize)]
    #[serde(rename_all = "camelCase")]
    pub struct Key {
        pub storage_key: String,
    }
}

pub mod target {
    use super::{Deserialize, Serialize};

    commands! {
        "Target.attachToBrowserTarget" AttachToBrowserTarget {} -> AttachedSession;
        "Target.attachToTarget" AttachToTarget { target_id: String, flatten: bool };
        "Target.closeTarget" CloseTarget { target_id: String };
        "Target.createBrowserContext" CreateBrowserContext { dispose_on_detach: bool }
            [proxy_server: String, proxy_bypass_list: String] -> CreatedContext;
        "Target.createTarget" CreateTarget { url: &'static str, browser_context_id: String }
            [background: bool] -> CreatedTarget;
        "Target.detachFromTarget" DetachFromTarget { session_id: String };
        "Target.disposeBrowserContext" DisposeBrowserContext { browser_context_id: String };
        "Target.getTargetInfo" GetTargetInfo {} [target_id: String] -> Described;
        "Target.getTargets" GetTargets { filter: Vec<FilterEntry> } -> Targets;
        "Target.setAutoAttach" SetAutoAttach { auto_attach: bool, wait_for_debugger_on_start: bool, flatten: bool }
            [filter: Vec<FilterEntry>];
        "Target.setDiscoverTargets" SetDiscoverTargets { discover: bool } [filter: serde_json::Value];
    }

    #[derive(Clone, Default, Deserialize)]
    #[serde(rename_all = "camelCase", default)]
    pub struct TargetInfo {
        pub target_id: String,
        pub r#type: String,
        pub url: String,
        pub browser_context_id: String,
        pub opener_id: Option<String>,
        pub can_access_opener: bool,
        pub parent_frame_id: Option<String>,
    }

    impl TargetInfo {
        pub fn is_browser(&self) -> bool {
            self.r#type == "browser"
        }

        /// Whether a new tab has begun to load a page in a renderer that no opener shares with it.
        pub fn is_loading_without_opener(&self) -> bool {
            !self.can_access_opener && self.url != "about:blank"
        }
    }

    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    pub struct Described {
        pub target_info: TargetInfo,
    }

    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    pub struct Targets {
        pub target_infos: Vec<TargetInfo>,
    }

    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    pub struct AttachedSession {
        pub session_id: String,
    }

    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    pub struct CreatedContext {
        pub browser_context_id: String,
    }

    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    pub struct CreatedTarget {
        pub target_id: String,
    }

    #[derive(Clone, Serialize)]
    pub struct FilterEntry {
        pub r#type: &'static str,
    }
}

pub mod webauthn {
    use super::{Deserialize, Serialize};

    commands! {
        "WebAuthn.addCredential" AddCredential { authenticator_id: String, credential: Credential };
        "WebAuthn.addVirtualAuthenticator" AddAuthenticator { options: serde_json::Value } -> Authenticator;
        "WebAuthn.clearCredentials" ClearCredentials { authenticator_id: String };
        "WebAuthn.enable" Enable {};
    }

    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    pub struct Authenticator {
        pub authenticator_id: String,
    }

    #[derive(Clone, Default, Deserialize, Serialize)]
    #[serde(rename_all = "camelCase", default)]
    pub struct Credential {
        pub credential_id: String,
        pub is_resident_credential: bool,
        pub rp_id: String,
        pub private_key: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub user_handle: Option<String>,
        pub sign_count: i64,
    }
}

/// A header or a media feature.
#[derive(Clone, Deserialize, Serialize)]
pub struct NameValue {
    pub name: String,
    pub value: String,
}

impl NameValue {
    pub fn new(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { name: name.into(), value: value.into() }
    }
}
