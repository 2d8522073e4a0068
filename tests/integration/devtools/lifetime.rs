//! How a connection begins and ends, and what it means to its session.

use crate::support::*;

fn site() -> Site {
    Site::new().page("/", "<h1>Home</h1>")
}

#[test]
fn the_timeline_tells_of_the_client_and_its_navigations() {
    let page = Page::blank(site());
    let (mut events, mut client) = (page.watch("events"), page.cdp());
    let tab = client.attach_to_first_tab();
    client.ok(&tab, "Page.navigate", json!({"url": page.site.url("/")}));
    assert_eq!(events.next_with("type", "devtools")["text"], "a DevTools client connected");
    assert_eq!(events.next_with("type", "navigation")["url"], page.site.url("/"));
    drop(client);
    assert_eq!(events.next_with("type", "devtools")["text"], "a DevTools client left");
}

#[test]
fn traffic_counts_as_use_and_silence_does_not() {
    let daemon = Daemon::start(&["--suspend-after=100ms"]);
    let session = daemon.session_with(json!({"idle_timeout_ms": 5000}));
    wait_until("it is suspended", || session.describe()["status"] == "suspended");
    let mut client = session.cdp();
    let (tab, began) = (client.attach_to_first_tab(), std::time::Instant::now());
    client.js(&tab, "window.count = 0");
    wait_until("its idle time has passed", || {
        assert!(client.js(&tab, "++count").is_number());
        began.elapsed().as_secs() >= 6
    });
    assert_contains(client.close_reason(), "1001 SESSION_NOT_FOUND");
}

#[cfg(target_os = "linux")]
#[test]
fn when_chrome_dies_the_socket_says_so_and_the_next_one_finds_the_session() {
    let daemon = Daemon::start(&[]);
    let page = daemon.session().open(site());
    let mut client = page.cdp();
    let cookie = json!({"name": "id", "value": "set-by-the-client", "url": page.site.url("/")});
    client.ok("", "Storage.setCookies", json!({"cookies": [cookie]}));
    daemon.wait_until_kept("set-by-the-client");
    Process::of(page.describe()["browser_pid"].as_u64().unwrap() as u32).unwrap().kill();
    assert_eq!(client.close_reason(), "1011 BROWSER_CRASHED: Chrome has exited. Connect again");
    let mut client = page.cdp();
    let tab = client.attach_to_first_tab();
    assert_eq!(client.js(&tab, "location.href + document.cookie"), page.site.url("/id=set-by-the-client"));
    assert_contains(&page.act("list_tabs", json!({}))["notice"], "restored after its Chrome died");
}

#[test]
fn a_session_made_for_a_connection_does_not_outlive_it_or_the_daemon() {
    let daemon = Daemon::start(&[]);
    let url = format!("ws://{}/cdp?session_id=short", daemon.address);
    drop(Cdp::connect(&url, &[]).unwrap());
    wait_until("it has gone", || daemon.get("/api/sessions/short").status == 404);
    let _client = Cdp::connect(&url, &[]).unwrap();
    daemon.get("/api/sessions/short").ok();
    daemon.stop(libc::SIGTERM);
    daemon.successor().start().get("/api/sessions/short").fails("SESSION_NOT_FOUND");
}

#[test]
fn a_client_that_does_not_read_is_cut_off_and_holds_up_nobody() {
    let daemon = Daemon::start(&[]);
    let (page, neighbour) = (daemon.session().open(site()), daemon.session().open(site()));
    let (mut events, mut client) = (page.watch("events"), page.cdp());
    let tab = client.attach_to_first_tab();
    for _ in 0..100 {
        client.send(&tab, "Runtime.evaluate", json!({"expression": "'x'.repeat(1 << 20)"}));
    }
    assert_eq!(neighbour.text("h1"), "Home");
    events.next_with("text", "a DevTools client was disconnected: the client left more than 67108864 bytes unread");
    assert_contains(client.close_reason(), "1008 LIMIT_EXCEEDED");
    assert_eq!(page.text("h1"), "Home");
}

#[test]
fn a_client_that_floods_is_cut_off() {
    let page = Daemon::start(&[]).session().open(site());
    let mut client = page.cdp();
    let tab = client.attach_to_first_tab();
    client.js(&tab, "window.never = new Promise(() => {}); 0");
    for _ in 0..5001 {
        client.send(&tab, "Runtime.evaluate", json!({"expression": "never", "awaitPromise": true}));
    }
    assert_eq!(client.close_reason(), "1008 LIMIT_EXCEEDED: the client had more than 5000 commands unanswered");
    assert_eq!(page.text("h1"), "Home");
}

#[test]
fn what_is_no_command_ends_the_connection_and_nothing_else() {
    let page = Page::open(site());
    let smuggled =
        "{\"id\":1,\"method\":\"Browser.getVersion\",\"params\":{}\0{\"id\":2,\"method\":\"Browser.crash\"}}";
    let twice = r#"{"id":1,"method":"Browser.getVersion","method":"Browser.crash"}"#;
    for text in ["", "[]", r#"{"method":"Page.enable"}"#, smuggled, twice] {
        let mut client = page.cdp();
        client.send_text(text.into());
        assert_contains(client.close_reason(), "1008 INVALID_ARGUMENT: a message is no DevTools command");
    }
    assert_eq!(page.text("h1"), "Home");
}

#[test]
fn a_command_to_a_tab_that_closes_is_answered() {
    let page = Page::open(site());
    let mut client = page.cdp();
    let tab = client.attach_to_first_tab();
    client.js(&tab, "window.never = new Promise(() => {}); 0");
    let id = client.send(&tab, "Runtime.evaluate", json!({"expression": "never", "awaitPromise": true}));
    page.act("close_tab", json!({}));
    assert!(client.wait(|reply| reply["id"] == id)["error"].is_object());
}

#[test]
fn a_session_takes_sixteen_clients() {
    let session = Daemon::shared().session();
    let _clients: Vec<_> = (0..16).map(|_| session.cdp()).collect();
    let refusal = Cdp::connect(&session.describe()["cdp_url"].as_text(), &[]).err().unwrap();
    assert_contains(refusal, "at most 16 DevTools clients");
}
