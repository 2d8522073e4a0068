//! Leads each action on a page to its function.

use std::future::ready;
use std::sync::Arc;

use futures_util::future::{BoxFuture, FutureExt, TryFutureExt};

use super::read::readings::Readings;
use super::read::{capture, content, extraction, logs, look, pdf};
use super::{
    checkpoints, clipboard, clock, cookies, element, expect, narration, navigation, network, recording, script,
    tracing, waiting,
};
use crate::api::proto::SubtitleResponse;
use crate::api::{Action, Reply};
use crate::call::Call;
use crate::error::{Error, Result};
use crate::page::Tab;
use crate::page::watch::Watchers;
use crate::store::Store;

/// What an action may need besides its page.
pub struct Resources<'a> {
    pub readings: &'a mut Readings,
    pub store: &'a Store,
    pub watchers: &'a Arc<Watchers>,
}

type Acting<'a> = BoxFuture<'a, Result<Reply>>;

pub fn dispatch<'a>(call: &'a Call, tab: &'a Tab, action: Action, resources: &'a mut Resources) -> Acting<'a> {
    use Action::*;
    let Resources { readings, store, watchers } = resources;
    match action {
        Navigate(request) => boxed(navigation::navigate(call, tab, request)),
        SetContent(request) => boxed(navigation::set_content(call, tab, request)),
        Refresh(request) => boxed(navigation::refresh(call, tab, request)),
        Back(request) => boxed(navigation::back(call, tab, request)),
        Forward(request) => boxed(navigation::forward(call, tab, request)),
        NewTab(request) => boxed(navigation::new_tab(call, tab, request)),
        ListTabs(_) => boxed(navigation::list_tabs(tab)),
        SwitchTab(_) => boxed(ready(navigation::switch_tab(call, tab))),
        CloseTab(_) => boxed(navigation::close_tab(call, tab)),
        Click(request) => boxed(element::click(call, tab, request)),
        Hover(request) => boxed(element::hover(call, tab, request)),
        Drag(request) => boxed(element::drag(call, tab, request)),
        Type(request) => boxed(element::type_text(call, tab, request)),
        Fill(request) => boxed(element::fill(call, tab, request)),
        Select(request) => boxed(element::select(call, tab, request)),
        Check(request) => boxed(element::check(call, tab, request)),
        KeyPress(request) => boxed(element::key_press(call, tab, request)),
        Focus(request) => boxed(element::focus(call, tab, request)),
        ScrollTo(request) => boxed(element::scroll_to(call, tab, request)),
        Scroll(request) => boxed(element::scroll(call, tab, request)),
        SetAttribute(request) => boxed(element::set_attribute(call, tab, request)),
        Upload(request) => boxed(element::upload(call, tab, request)),
        GetClipboard(_) => boxed(ready(clipboard::get_clipboard(tab))),
        SetClipboard(request) => boxed(ready(clipboard::set_clipboard(tab, request))),
        WaitFor(request) => boxed(waiting::wait_for(call, tab, request)),
        Expect(request) => boxed(expect::expect(call, tab, request)),
        SetClock(request) => boxed(clock::set_clock(call, tab, request)),
        AddRoute(request) => boxed(network::add_route(call, tab, request)),
        RemoveRoute(request) => boxed(network::remove_route(call, tab, request)),
        ListRoutes(_) => boxed(ready(network::list_routes(tab))),
        GetRequest(request) => boxed(logs::get_request(tab, request)),
        SendRequest(request) => boxed(network::send_request(call, tab, request)),
        StartHar(_) => boxed(network::start_har(tab)),
        StopHar(_) => boxed(network::stop_har(call, tab)),
        ListCookies(request) => boxed(cookies::list_cookies(tab, request)),
        SetCookies(request) => boxed(cookies::set_cookies(call, tab, request)),
        DeleteCookies(request) => boxed(cookies::delete_cookies(call, tab, request)),
        ExecuteJs(request) => boxed(script::execute_js(call, tab, request)),
        Look(request) => boxed(look::look(call, tab, request, readings)),
        ViewportText(request) => boxed(look::viewport_text(call, tab, request, readings)),
        ListLinks(request) => boxed(look::list_links(call, tab, request)),
        ListForms(request) => boxed(look::list_forms(call, tab, request)),
        Extract(request) => boxed(content::extract(call, tab, request, readings)),
        ListConsole(request) => boxed(ready(logs::list_console(tab, request))),
        ListRequests(request) => boxed(ready(logs::list_requests(tab, request))),
        GetResponseBody(request) => boxed(logs::get_response_body(call, tab, request, readings)),
        ListInteractive(request) => boxed(extraction::list_interactive(call, tab, request)),
        GetText(request) => boxed(extraction::get_text(call, tab, request)),
        GetValue(request) => boxed(extraction::get_value(call, tab, request)),
        Count(request) => boxed(extraction::count(call, tab, request)),
        GetAttribute(request) => boxed(extraction::get_attribute(call, tab, request)),
        ListDownloads(request) => boxed(ready(extraction::list_downloads(tab, request))),
        Screenshot(request) => boxed(capture::screenshot(call, tab, request, &watchers.screen)),
        Pdf(request) => boxed(pdf::pdf(call, tab, request)),
        // The session has set it, as it sets any action's.
        Subtitle(_) => boxed(ready(Ok(SubtitleResponse::default()))),
        Highlight(request) => boxed(narration::highlight(call, tab, request)),
        SaveState(request) => boxed(checkpoints::save_state(call, tab, request, store)),
        LoadState(request) => boxed(checkpoints::load_state(call, tab, request, store)),
        StartRecording(_) => boxed(recording::start_recording(call, tab, watchers)),
        StopRecording(_) => boxed(recording::stop_recording(call, tab, watchers)),
        StartTrace(_) => boxed(tracing::start_trace(call, tab, watchers)),
        StopTrace(_) => boxed(tracing::stop_trace(call, tab, watchers)),
        ListStates(_) | DeleteState(_) | ExportState(_) | ImportState(_) | ForkSession(_) | GetSession(_)
        | UpdateSession(_) | ResolveRequest(_) | CloseSession(_) | ExportFlow(_) | Batch(_) | Eval(_) | RunFlow(_) => {
            ready(Err(Error::internal("this action does not run on a page"))).boxed()
        }
    }
}

/// One future for all actions would be as large as the largest, and slow to compile.
fn boxed<'a, R: Into<Reply> + 'a>(acting: impl Future<Output = Result<R>> + Send + 'a) -> Acting<'a> {
    acting.map_ok(R::into).boxed()
}
