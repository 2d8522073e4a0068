//! A new tab waits for a client to set it up.

use crate::support::*;

const OPENERS: &str = "<a href=/next target=_blank>Next</a><form method=post action=/next target=_blank></form>";
const FIRST_SCRIPT: &str = "<script>
  seen = [window.runs, typeof report, Intl.DateTimeFormat().resolvedOptions().timeZone]</script>";

/// Gives a client for which new tabs wait, and its session on the first tab.
fn pausing_client(page: &Page) -> (Cdp, String) {
    let mut client = page.cdp();
    client.ok("", "Target.setAutoAttach", json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true}));
    let first = client.wait(|event| event["method"] == "Target.attachedToTarget")["params"].take();
    assert_eq!(first["waitingForDebugger"], false);
    (client, first["sessionId"].as_text())
}

fn run_as_user(client: &mut Cdp, session: &str, script: &str) {
    client.send(session, "Runtime.evaluate", json!({"expression": script, "userGesture": true}));
}

fn waiting_tab(client: &mut Cdp) -> String {
    client.wait(|event| event["params"]["waitingForDebugger"] == true)["params"]["sessionId"].as_text()
}

#[test]
fn a_new_tab_waits_for_a_client_that_has_asked_but_not_for_one_that_has_gone() {
    let page = Page::open(Site::new().page("/", OPENERS).page("/next", "<script>fetch('/ran')</script>"));
    let (mut client, first) = pausing_client(&page);
    run_as_user(&mut client, &first, "document.links[0].click()");
    waiting_tab(&mut client);
    client.ok("", "Target.getTargets", json!({}));
    assert!(page.site.requests("/next").is_empty());
    drop(client);
    page.site.request("/ran");
}

/// Sends a set-up at once, as Playwright does, and checks what the page's first script has found of it.
#[track_caller]
fn assert_set_up_in_time(mut client: Cdp, case: &str) {
    let tab = waiting_tab(&mut client);
    for (method, params) in [
        ("Page.enable", json!({})),
        ("Runtime.enable", json!({})),
        ("Debugger.enable", json!({})),
        ("Page.addScriptToEvaluateOnNewDocument", json!({"source": "window.runs = (window.runs ?? 0) + 1"})),
        ("Runtime.addBinding", json!({"name": "report"})),
        ("Emulation.setTimezoneOverride", json!({"timezoneId": "Asia/Tokyo"})),
        ("Runtime.runIfWaitingForDebugger", json!({})),
    ] {
        client.send(&tab, method, params);
    }
    let assert_seen = |client: &mut Cdp| {
        client.wait(|event| event["method"] == "Page.loadEventFired" && event["sessionId"] == *tab);
        assert_eq!(client.js(&tab, "seen"), json!([1, "function", "Asia/Tokyo"]), "{case}");
    };
    assert_seen(&mut client);
    // The next document must not be paused.
    client.heard.clear();
    client.js(&tab, "location.search = 'again'");
    assert_seen(&mut client);
    client.ok(&tab, "Page.close", json!({}));
    client.wait(|event| event["method"] == "Target.detachedFromTarget");
}

#[test]
fn the_first_script_of_a_new_tab_finds_all_that_the_client_has_set_up() {
    let page = Page::open(Site::new().page("/", OPENERS).page("/next", FIRST_SCRIPT));
    for opener in [
        "document.links[0].click()",
        "document.forms[0].submit()",
        "open('/next')",
        "open('/next', '', 'noopener')",
        &format!("open('{}')", page.site.other_url("/next")),
        &format!("open('{}', '', 'noopener')", page.site.other_url("/next")),
    ] {
        let (mut client, first) = pausing_client(&page);
        run_as_user(&mut client, &first, opener);
        assert_set_up_in_time(client, opener);
    }
    let (mut client, _) = pausing_client(&page);
    client.send("", "Target.createTarget", json!({"url": page.site.url("/next")}));
    assert_set_up_in_time(client, "Target.createTarget");
}
