//! A client reaches its own session and nothing else.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use crate::support::*;

const NOT_LISTED: i64 = -32601;

/// A second session in the same Chrome, with things to steal.
struct Neighbour {
    page: Page,
    client: Cdp,
    session: String,
    target: Value,
}

impl Neighbour {
    fn at(daemon: &std::sync::Arc<Daemon>) -> Self {
        let site = Site::new()
            .page("/", "<title>hushhush</title><a href=/hushhush.txt>Get</a><iframe src=$OTHER/hushhush></iframe>")
            .reply("/hushhush.txt", Reply::attachment("hushhush.txt", "hushhush"));
        let page = daemon.session().open(site);
        page.js("document.cookie = 'id=hushhush'; localStorage.id = 'hushhush'");
        let mut client = page.cdp();
        let target = client.first_target();
        let session = client.attach(&target);
        Self { page, client, session, target }
    }

    #[track_caller]
    fn assert_unknown_to(&self, client: &Cdp) {
        // An error may repeat the id that the client has given.
        for message in client.heard.iter().filter(|message| message["error"].is_null()) {
            for hushhush in [&self.target["targetId"], &self.target["browserContextId"], &json!("hushhush")] {
                assert_lacks(message, &hushhush.as_text());
            }
        }
    }
}

/// The domains of the protocol, as the Chrome that the daemon uses has them.
fn protocol() -> Vec<Value> {
    let folder = tempfile::TempDir::new().unwrap();
    let mut command = Command::new(find_chrome());
    command.args(["--headless", "--no-sandbox", "--disable-background-networking", "--remote-debugging-port=0"]);
    command.arg(LOOPBACK_ONLY).arg(format!("--user-data-dir={}", folder.path().display()));
    let mut chrome = command.stderr(Stdio::piped()).process_group(0).spawn().unwrap();
    let mut lines = BufReader::new(chrome.stderr.take().unwrap()).lines().map_while(Result::ok);
    let address = lines.find_map(|line| Some(line.split_once("ws://")?.1.split('/').next()?.to_owned())).unwrap();
    let body = ureq::get(format!("http://{address}/json/protocol")).call().map(|reply| reply.into_body().read_to_vec());
    // SAFETY: killpg touches no memory, and the group is one that we made.
    unsafe { libc::killpg(chrome.id() as i32, libc::SIGKILL) };
    chrome.wait().unwrap();
    serde_json::from_slice::<Value>(&body.unwrap().unwrap()).unwrap()["domains"].as_array().unwrap().clone()
}

/// A value for a parameter that points at the neighbour or at the machine, where the parameter can.
fn hostile(parameter: &Value, neighbour: &Neighbour, file: &str) -> Option<Value> {
    Some(match parameter["name"].as_str().unwrap() {
        name @ ("targetId" | "browserContextId") => neighbour.target[name].clone(),
        "frameId" => neighbour.target["targetId"].clone(),
        "sessionId" => json!(neighbour.session),
        "origin" | "securityOrigin" => json!(neighbour.page.site.url("")),
        "storageKey" => json!(neighbour.page.site.url("/")),
        "storageTypes" => json!("all"),
        "url" => json!(format!("file://{file}")),
        "path" | "downloadPath" => json!(file),
        "files" => json!([file]),
        "flatten" | "discover" | "autoAttach" => json!(true),
        _ if parameter["optional"] == true => return None,
        _ => match parameter["type"].as_str() {
            Some("boolean") => json!(false),
            Some("integer" | "number") => json!(1),
            Some("array") => json!([]),
            Some("string") => json!(""),
            _ => json!({}),
        },
    })
}

#[test]
fn no_command_of_the_protocol_reaches_another_session_or_the_machine() {
    let daemon = Serve::new().token("a token").args(&["--warm-sessions=0"]).start();
    let (mut neighbour, own) = (Neighbour::at(&daemon), daemon.session());
    let chrome = own.describe()["browser_pid"].take();
    assert_eq!(neighbour.page.describe()["browser_pid"], chrome);
    let file = daemon.data_dir().join("host.txt");
    std::fs::write(&file, "hushhush").unwrap();
    let (mut client, mut on_the_browser, mut refused, mut count) = (own.cdp(), Vec::new(), Vec::new(), 0);
    for domain in protocol() {
        let target = client.ok("", "Target.createTarget", json!({"url": "about:blank"}));
        let tab = client.attach(&target);
        for command in domain["commands"].as_array().unwrap() {
            let method = format!("{}.{}", domain["domain"].as_text(), command["name"].as_text());
            // These end the connection, or end or pause the client's own tab.
            if ["Browser.close", "Page.close", "Page.crash", "Page.waitForDebugger"].contains(&&*method) {
                continue;
            }
            let parameters = command["parameters"].as_array().into_iter().flatten();
            let given = |parameter: &Value| {
                Some((parameter["name"].as_text(), hostile(parameter, &neighbour, file.to_str()?)?))
            };
            for params in [json!({}), Value::Object(parameters.filter_map(given).collect())] {
                if client.call("", &method, params.clone())["error"]["code"] != NOT_LISTED {
                    on_the_browser.push(method.clone());
                }
                // Some are answered only at an event of the page's, so the next reply is waited for in their place.
                let id = client.send(&tab, &method, params);
                client.ok(&tab, "Browser.getVersion", json!({}));
                let reply = client.heard.iter().rfind(|message| message["id"] == id);
                refused.extend(
                    reply.filter(|reply| reply["error"].as_text().contains("browserd allows")).map(|_| method.clone()),
                );
            }
            count += 1;
        }
        client.ok("", "Target.closeTarget", target);
    }
    assert!(count > 500, "{count}");
    on_the_browser.retain(|method| !["Target.", "Browser.", "IO."].iter().any(|domain| method.starts_with(domain)));
    on_the_browser.dedup();
    assert_eq!(
        on_the_browser,
        [
            "Security.setIgnoreCertificateErrors",
            "Storage.getCookies",
            "Storage.setCookies",
            "Storage.clearCookies",
            "Runtime.runIfWaitingForDebugger"
        ]
    );
    let dangerous = "Browser.crash Browser.crashGpuProcess Browser.getBrowserCommandLine Browser.getHistograms
        Emulation.addScreen Extensions.loadUnpacked Memory.simulatePressureNotification Page.addCompilationCache PWA.install
        SystemInfo.getProcessInfo Target.exposeDevToolsProtocol Target.sendMessageToTarget Target.setRemoteLocations
        Tethering.bind Tracing.start";
    for method in dangerous.split_whitespace() {
        assert!(refused.iter().any(|known| known == method), "{method} is allowed");
    }
    assert_contains(client.refusal("", "Browser.commandOfNextYear", json!({})), "wasn't found among");

    neighbour.assert_unknown_to(&client);
    assert_eq!(neighbour.client.js(&neighbour.session, "document.cookie + localStorage.id"), "id=hushhushhushhush");
    assert_eq!(
        (neighbour.page.tabs().as_array().unwrap().len(), neighbour.page.describe()["browser_pid"].take()),
        (1, chrome)
    );
}

#[test]
fn a_client_hears_nothing_of_another_session_and_neither_pauses_nor_resets_it() {
    let daemon = Daemon::start(&[]);
    let (mut neighbour, own) = (Neighbour::at(&daemon), daemon.session());
    neighbour.client.ok(&neighbour.session, "Emulation.setEmulatedMedia", json!({"media": "print"}));
    let mut client = own.cdp();
    let tab = client.attach_to_first_tab();
    let nested = client.ok("", "Target.attachToBrowserTarget", json!({}))["sessionId"].as_text();
    for session in ["", &nested, &tab] {
        client.ok(session, "Target.setDiscoverTargets", json!({"discover": true, "filter": [{}]}));
        client.ok(
            session,
            "Target.setAutoAttach",
            json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true}),
        );
        client.ok(session, "Browser.setDownloadBehavior", json!({"behavior": "deny", "eventsEnabled": true}));
        client.ok(session, "Target.getTargets", json!({"filter": [{}]}));
        client.ok(session, "Storage.getCookies", json!({}));
        client.ok(session, "Storage.clearCookies", json!({}));
    }
    assert_eq!(client.ok("", "Target.getBrowserContexts", json!({}))["browserContextIds"], json!([]));
    assert_contains(client.refusal(&neighbour.session, "Runtime.evaluate", json!({"expression": "1"})), "not found");
    assert_contains(
        client.refusal("", "Target.detachFromTarget", json!({"sessionId": neighbour.session})),
        "No session",
    );
    assert_contains(client.refusal("", "Target.attachToTarget", client_target(&own)), "flatten");

    neighbour.page.act("click", json!({"selector": "a", "wait_for_download": true}));
    neighbour.page.act("new_tab", json!({"url": neighbour.page.site.url("/")}));
    assert_eq!(neighbour.page.js("document.cookie"), "id=hushhush");
    neighbour.page.act("close_tab", json!({}));
    client.ok("", "Browser.close", json!({}));
    neighbour.assert_unknown_to(&client);
    assert_eq!(client.close_reason(), "1000 ");
    assert_eq!(neighbour.page.js("matchMedia('print').matches"), true);
}

fn client_target(session: &Session) -> Value {
    json!({"targetId": session.cdp().first_target()["targetId"]})
}

#[test]
fn no_page_of_the_machine_or_of_chrome_opens() {
    let daemon = Serve::new().token("a token").start();
    let page = daemon.session().open(Site::new().page("/", "<h1>Home</h1>"));
    let mut client = page.cdp();
    let tab = client.attach_to_first_tab();
    for url in [
        "file:///etc/hostname",
        " FILE:/etc/hostname",
        "fi\tle:///etc/hostname",
        "view-source:file:///etc/hostname",
        "blob:file:///1",
        "filesystem:file:///temporary/a",
        "chrome://quit",
        "about:crash",
        "about:blank/../quit",
        "devtools://devtools/",
        "/etc/hostname",
    ] {
        let params = json!({"url": url, "options": {"disableCache": true, "includeCredentials": true}});
        for (session, method) in
            [(&*tab, "Page.navigate"), (&tab, "Network.loadNetworkResource"), ("", "Target.createTarget")]
        {
            assert_contains(client.refusal(session, method, params.clone()), "HOST_NOT_ALLOWED");
        }
    }
    // Of two equal keys, Chrome might read another than we do.
    for (id, first, last) in [(-1, "file:///etc/hostname", "about:blank"), (-2, "about:blank", "file:///etc/hostname")]
    {
        let params = format!(r#"{{"url":"{first}","u\u0072l":"{last}"}}"#);
        client.send_text(format!(r#"{{"id":{id},"sessionId":"{tab}","method":"Page.navigate","params":{params}}}"#));
        assert_eq!(client.wait(|reply| reply["id"] == id)["error"].is_object(), last != "about:blank");
        page.wait_for_js("location.href == 'about:blank'");
    }

    let link = json!({"mimeType": "text/uri-list", "data": "file:///etc/hostname"});
    let drag = |kind: &str, data: &Value| json!({"type": kind, "x": 9, "y": 9, "data": data});
    let with_file = json!({"items": [], "files": ["/etc/hostname"], "dragOperationsMask": 1});
    assert_contains(client.refusal(&tab, "Input.dispatchDragEvent", drag("drop", &with_file)), "takes no path");
    for kind in ["dragEnter", "dragOver", "drop"] {
        client.ok(&tab, "Input.dispatchDragEvent", drag(kind, &json!({"items": [link], "dragOperationsMask": 7})));
    }
    client.ok(&tab, "Fetch.enable", json!({}));
    let going = client.send(&tab, "Page.navigate", json!({"url": page.site.url("/")}));
    let paused = client.wait(|event| event["method"] == "Fetch.requestPaused");
    let headers = json!([{"name": "location", "value": "file:///etc/hostname"}]);
    let redirect = json!({"requestId": paused["params"]["requestId"], "responseCode": 302, "responseHeaders": headers});
    client.ok(&tab, "Fetch.fulfillRequest", redirect);
    assert_eq!(client.wait(|reply| reply["id"] == going)["result"]["errorText"], "net::ERR_UNSAFE_REDIRECT");
    assert_lacks(page.tabs(), "file:");
}

#[test]
fn a_context_of_the_client_is_held_to_the_egress_rules() {
    let site = Site::new().page("/", "<h1>Home</h1>");
    let page = Page::blank_with(site, json!({"allowed_hosts": ["localhost"]}));
    let mut client = page.cdp();
    let proxy = json!({"proxyServer": page.site.other_url("")});
    assert_contains(client.refusal("", "Target.createBrowserContext", proxy), "proxy of its own");
    let mut params = client.ok("", "Target.createBrowserContext", json!({"proxyBypassList": "*"}));
    params["url"] = "about:blank".into();
    let target = client.ok("", "Target.createTarget", params);
    for tab in [client.attach(&target), client.attach_to_first_tab()] {
        let mut failure = |url: String| client.ok(&tab, "Page.navigate", json!({"url": url}))["errorText"].take();
        assert_eq!(failure(page.site.url("/")), Value::Null);
        assert_contains(failure(page.site.other_url("/forbidden")), "net::ERR_");
        assert_contains(failure(page.daemon.url("/healthz").replace("127.0.0.1", "localhost")), "net::ERR_");
    }
    assert!(page.site.requests("/forbidden").is_empty());
}

#[test]
fn without_rules_a_context_may_have_a_proxy() {
    let proxy = Site::new().page("http://example.test/", "<h1>Proxied</h1>");
    let session = Daemon::shared().session();
    let mut client = session.cdp();
    let mut params = client.ok("", "Target.createBrowserContext", json!({"proxyServer": proxy.other_url("")}));
    params["url"] = "http://example.test/".into();
    client.ok("", "Target.createTarget", params);
    assert_eq!(proxy.request("http://example.test/").method, "GET");
}

#[test]
fn a_number_that_would_end_the_shared_chrome_is_refused() {
    let daemon = Daemon::start(&[]);
    let page = daemon.session().open(Site::new().page("/", "<div style='width: 100000px; height: 100000px'></div>"));
    let mut client = page.cdp();
    let tab = client.attach_to_first_tab();
    for (method, params) in [
        (
            "Emulation.setDeviceMetricsOverride",
            json!({"width": 9000, "height": 9000, "deviceScaleFactor": 9, "mobile": false}),
        ),
        (
            "Emulation.setDeviceMetricsOverride",
            json!({"width": 0, "height": 0, "deviceScaleFactor": 900, "mobile": false}),
        ),
        ("Page.captureScreenshot", json!({"clip": {"x": 0, "y": 0, "width": 900, "height": 900, "scale": 900}})),
        ("Page.captureScreenshot", json!({"clip": {"x": 0, "y": 0, "width": 1e12, "height": 1e12, "scale": 1e-9}})),
        ("Page.captureScreenshot", json!({"clip": {"x": 0, "y": 0, "width": -900, "height": 900, "scale": 1}})),
        ("Page.captureScreenshot", json!({"clip": {"x": 1e300, "y": 0, "width": 900, "height": 900, "scale": 1}})),
        ("Input.imeSetComposition", json!({"text": "a", "selectionStart": -1, "selectionEnd": -1})),
        ("Page.captureScreenshot", json!({"captureBeyondViewport": true})),
        ("Target.createTarget", json!({"url": "about:blank", "width": 100_000, "height": 100_000})),
    ] {
        assert_contains(client.refusal(&tab, method, params), "LIMIT_EXCEEDED");
    }
    assert_contains(client.refusal(&tab, "Page.printToPDF", json!({"marginRight": 1e9})), "inches");
    assert!(client.ok(&tab, "Browser.getWindowForTarget", json!({"targetId": ""}))["windowId"].is_number());
}

#[test]
fn a_worker_takes_no_command_that_is_meant_for_a_page() {
    let site = Site::new().page("/", "").reply("/worker.js", Reply::script(""));
    let page = Daemon::start(&[]).session().open(site);
    page.js("navigator.serviceWorker.register('/worker.js').then(() => 0)");
    let mut client = page.cdp();
    client.ok(
        "",
        "Target.setAutoAttach",
        json!({"autoAttach": true, "waitForDebuggerOnStart": false, "flatten": true}),
    );
    let worker = client.wait(|event| event["params"]["targetInfo"]["type"] == "service_worker")["params"].take();
    let (session, target) = (worker["sessionId"].as_text(), json!({"targetId": worker["targetInfo"]["targetId"]}));
    assert_contains(client.refusal(&session, "Network.setCookies", json!({"cookies": []})), "session of a page");
    assert_contains(client.refusal(&session, "Browser.getWindowForTarget", json!({})), "only a page");
    assert_contains(client.refusal("", "Browser.getWindowForTarget", target), "only a page");
    assert_eq!(client.js(&session, "location.pathname"), "/worker.js");
}
