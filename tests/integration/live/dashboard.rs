//! The dashboard, in a real browser: a session of the shared daemon opens another daemon's dashboard.

use std::sync::Arc;

use crate::support::*;

/// Keeps the events that a test names in `seen`.
const RECORDER: &str =
    "<script>seen = []; record = (type, tell) => addEventListener(type, e => seen.push(tell(e)))</script>";

fn dashboard(daemon: &Daemon, fragment: &str) -> Session {
    let person = Daemon::shared().session();
    person.act("navigate", json!({"url": daemon.url(&format!("/{fragment}"))}));
    person
}

/// Its port stays free for a successor.
fn own_daemon() -> Arc<Daemon> {
    Serve::new().args(&["--warm-sessions=0"]).env("BROWSERD_PORT", free_ports().to_string()).start()
}

/// An agent's page, and a person who has its live view before them.
pub fn watched(html: &str) -> (Page, Session) {
    let agent = own_daemon()
        .session()
        .open(Site::new().page("/", &format!("{RECORDER}{html}")).page("/next", "<title>Next</title>"));
    let person = dashboard(&agent.daemon, &format!("#/sessions/{}", agent.id));
    person.wait_for("#browser[data-control=agent] .stage:has(#curtain:empty)");
    (agent, person)
}

pub fn taken_over(html: &str) -> (Page, Session) {
    let (agent, person) = watched(html);
    person.click("text=Take control");
    person.wait_for("#control[aria-checked=true]");
    (agent, person)
}

/// Where the live view shows this point of a 1280 x 720 page.
pub fn place(person: &Session, x: u32, y: u32) -> Value {
    person.js(&format!(
        "const box = document.querySelector('#screen').getBoundingClientRect();
         const scale = Math.min(box.width / 1280, box.height / 720);
         return {{x: box.x + box.width / 2 + ({x} - 640) * scale, y: box.y + box.height / 2 + ({y} - 360) * scale}}"
    ))
}

fn hand_back(person: &Session) {
    person.click("#control");
    person.wait_for("#control[aria-checked=false]");
}

fn wait_until_red(person: &Session, canvas: &str) {
    person.wait_for_js(&format!(
        "const [red, green] = document.querySelector('{canvas}')?.getContext('2d').getImageData(9, 9, 1, 1).data ?? [];
         return red > 200 && green < 50"
    ));
}

pub fn focused(person: &Session) -> Value {
    person.js("document.activeElement.id || document.activeElement.ariaLabel")
}

#[test]
fn the_files_need_no_token_and_cannot_be_framed_but_the_data_needs_one() {
    let daemon = Serve::new().token("sesame").args(&["--warm-sessions=0"]).start();
    for path in ["/", "/dashboard/main.js", "/dashboard/base.css"] {
        let file = daemon.request("GET", path, &[], b"");
        assert_eq!(file.status, 200, "{path}");
        let policy = file.headers["content-security-policy"].to_str().unwrap();
        assert_contains(policy, "default-src 'none'");
        assert_contains(policy, "frame-ancestors 'none'");
    }
    for path in ["/api/pool", "/api/states", "/api/sessions/a/tabs", "/dashboard/other"] {
        daemon.request("GET", path, &[], b"").fails("UNAUTHENTICATED");
    }
}

#[test]
fn a_person_signs_in_and_out() {
    let daemon = Serve::new().token("sesame").args(&["--warm-sessions=0"]).start();
    let agent = daemon.session();
    let person = dashboard(&daemon, &format!("#/sessions/{}", agent.id));
    person.wait_for("label=Token");
    person.act("wait_for", json!({"selector": "#trouble", "state": "hidden", "settle": true}));
    person.fill("label=Token", "barley");
    person.press("Enter");
    person.wait_for("text=does not accept this token");
    person.fill("label=Token", "sesame");
    person.press("Enter");
    person.wait_for("#browser[data-control=agent] .stage:has(#curtain:empty)");
    person.act("refresh", json!({}));
    person.wait_for("text=You are watching");
    person.click("text=Sign out");
    person.wait_for("label=Token");
    assert_eq!(person.js("sessionStorage.length + localStorage.length"), 0);
}

#[test]
fn a_card_has_a_live_thumbnail_and_keeps_the_focus_as_the_list_changes() {
    let agent = own_daemon().session().open(Site::new().page("/", "<body>"));
    let person = dashboard(&agent.daemon, "");
    person.act("focus", json!({"selector": ".card button"}));
    person.wait_for(".card canvas[width='480']");
    agent.js("document.body.style.background = 'red'");
    wait_until_red(&person, ".card canvas");
    let _other = agent.daemon.session();
    person.wait_for("#pool-used >> text=\"2\"");
    assert_eq!(focused(&person), format!("Close {}", agent.id));
}

#[test]
fn only_the_cards_in_view_ask_for_thumbnails() {
    let daemon = own_daemon();
    let sessions = [(); 3].map(|()| daemon.session());
    let person = Daemon::shared().session_with(json!({"viewport": {"width": 360, "height": 500}}));
    person.act("navigate", json!({"url": daemon.url("/")}));
    let asked = |session: &Session| {
        format!(
            "performance.getEntriesByType('resource').filter(({{name}}) => name.includes('{}/thumbnail')).length",
            session.id
        )
    };
    person.wait_for_js(&format!("{} >= 2", asked(&sessions[0])));
    assert_eq!(person.js(&asked(&sessions[2])), 0);
    person.act("scroll_to", json!({"selector": ".card:last-child"}));
    person.wait_for_js(&format!("{} >= 1", asked(&sessions[2])));
}

#[test]
fn of_many_sessions_the_idle_ones_are_shown_on_request() {
    let daemon = Daemon::start(&["--suspend-after=1s", "--warm-sessions=0"]);
    let make = |id: String| daemon.session_with(json!({"session_id": id}));
    let idle: Vec<_> = (0..102).map(|number| make(format!("idle-{number:03}"))).collect();
    let last = make("last".into());
    last.act("start_trace", json!({}));
    wait_until("they are suspended", || daemon.get("/api/pool").ok()["suspended"] == idle.len());
    let person = dashboard(&daemon, "");
    person.wait_for("text=2 more sessions, suspended while idle");
    let cards = "[...document.querySelectorAll('.card')].map(card => card.dataset.id).slice(98)";
    assert_eq!(person.js(cards), json!(["idle-098", "idle-099", "last"]));
    person.click("text=Show more");
    person.act("wait_for", json!({"selector": "#more-sessions", "state": "hidden"}));
    assert_eq!(person.js(cards), json!(["idle-098", "idle-099", "idle-100", "idle-101", "last"]));
}

#[test]
fn a_person_makes_and_closes_a_session() {
    let (daemon, site) = (own_daemon(), Site::new().page("/", "<title>Made</title>"));
    let person = dashboard(&daemon, "");
    person.wait_for("text=No sessions yet");
    person.click("role=button[name=\"New session\"]");
    person.fill("label=Page to open", &site.url("/"));
    person.fill("label=Session id", "no good");
    person.press("Enter");
    person.wait_for("dialog >> text=must be 1 to 64 letters");
    person.fill("label=Session id", "mine");
    person.press("Enter");
    person.wait_for("#tabs >> text=Made");
    assert_eq!(person.value("#address"), site.url("/"));
    person.click("#close-session");
    person.click("#confirm");
    person.wait_for("text=No sessions yet");
    daemon.get("/api/sessions/mine").fails("SESSION_NOT_FOUND");
}

#[test]
fn a_checkpoint_is_saved_started_from_and_deleted() {
    let (agent, person) = watched("<title>Shop</title>");
    agent.js("localStorage.basket = 'tea'");
    person.click("text=Save checkpoint");
    person.fill("label=Checkpoint name", "../a & b?");
    person.press("Enter");
    person.wait_for("text=Saved the checkpoint");
    person.click("label=All sessions");
    person.click("text=Start a session");
    person.fill("label=Session id", "copy");
    person.press("Enter");
    person.wait_for("#session-name >> text=copy");
    let copy = Session { daemon: agent.daemon.clone(), id: person.text("#session-name") };
    assert_eq!(copy.js("[document.title, localStorage.basket]"), json!(["Shop", "tea"]));
    person.click("label=All sessions");
    person.click("aria-label=Delete ../a");
    person.click("#confirm");
    person.wait_for("#no-checkpoints");
    assert_eq!(agent.daemon.get("/api/states").ok()["states"], json!([]));
}

#[test]
fn the_timeline_shows_actions_errors_and_narration_as_text() {
    let (agent, person) =
        watched("<title>&lt;i>title</title><button onclick='console.error(`<i>boom`)'>&lt;i>Go</button>");
    agent.act("click", json!({"selector": "button", "subtitle": "<i>Going"}));
    agent.call("click", json!({"selector": "a["})).fails("INVALID_SELECTOR");
    person.wait_for("[data-type=action_failed]");
    person.wait_for("#tabs >> text=<i>title");
    assert_contains(person.text("#events"), "clicked button \"<i>Go\"");
    assert_eq!(person.js("document.querySelectorAll('i').length"), 0);
    person.click("#events >> text=clicked button");
    assert_contains(person.text("details[open] dl"), "button “<i>Go”");

    person.click("label=Narration");
    assert_contains(person.text("#events"), "<i>Going");
    assert_lacks(person.text("#events"), "boom");
    person.click("label=Errors");
    assert_contains(person.text("#events"), "<i>boom");
    assert_lacks(person.text("#events"), "Going");
}

#[test]
fn the_timeline_keeps_only_its_last_rows_and_its_errors() {
    let (agent, person) = watched("");
    agent.call("click", json!({"selector": "a["})).fails("INVALID_SELECTOR");
    person.wait_for("[data-type=action_failed]");
    let steps: Vec<_> =
        (1..=520).map(|n| json!({"action": "get_session", "correlation_id": format!("step {n}")})).collect();
    agent.act("batch", json!({"steps": steps}));
    agent.act("subtitle", json!({"text": "The end"}));
    person.wait_for("[data-type=subtitle]");
    person.wait_for_js("document.querySelectorAll('.event:not([data-filters~=errors])').length == 500");
    person.wait_for("text=Only the last 500 errors");
    person.click("label=Errors");
    person.wait_for("[data-type=action_failed]");
    let other = agent.daemon.session();
    person.js(&format!("location.hash = '#/sessions/{}'", other.id));
    person.wait_for("[name=filter][value=all]:checked");
}

#[test]
fn the_toasts_switch_sets_the_session() {
    let (agent, person) = watched("");
    person.click("#toasts[aria-checked=true]");
    person.wait_for("#toasts[aria-checked=false]");
    assert_eq!(agent.describe()["toasts"], false);
}

#[test]
fn a_person_clicks_while_the_agent_is_paused_and_hands_back() {
    let (agent, person) = taken_over(
        "<button style='position: fixed; left: 1000px; top: 600px; width: 12px; height: 12px' id=small></button>
         <script>for (const type of ['click', 'dblclick', 'contextmenu']) record(type, e => [type, e.target.id, e.isTrusted].join())</script>",
    );
    agent.call("click", json!({"selector": "button"})).fails("CONTROL_PAUSED");
    for (key, value) in [("click_count", json!(2)), ("button", json!("right"))] {
        let mut click = place(&person, 1006, 606);
        click[key] = value;
        person.act("click", click);
    }
    hand_back(&person);
    assert_eq!(
        agent.seen(),
        json!(["click,small,true", "click,small,true", "dblclick,small,true", "contextmenu,small,true"])
    );
    agent.click("button");
}

#[test]
fn a_drag_that_leaves_the_picture_is_let_go() {
    let (agent, person) = taken_over(
        "<input type=range value=0 style='position: fixed; inset: 0; width: 100%; height: 100%'>
         <script>record('mouseup', e => e.target.value)</script>",
    );
    person.act("drag", json!({"selector": "#screen", "target": "#event-scroller"}));
    hand_back(&person);
    assert_eq!(agent.seen(), json!(["100"]));
}

#[test]
fn the_wheel_scrolls_the_page() {
    let (agent, person) = taken_over(
        "<body style='height: 5000px'><div style='margin-top: 900px; height: 900px; background: red'></div><style>body { margin: 0 }</style>",
    );
    // No action turns a wheel, so the person's own session is taken over in turn.
    let mut wheel = place(&person, 100, 100);
    (wheel["type"], wheel["delta_y"]) = (json!("wheel"), json!(1000));
    person.act("update_session", json!({"control": "human"}));
    person.daemon.post(&format!("/sessions/{}/input", person.id), json!({"events": [wheel]})).ok();
    person.act("update_session", json!({"control": "agent"}));
    wait_until_red(&person, "#screen");
    hand_back(&person);
    agent.wait_for_js("scrollY === 1000");
}

#[test]
fn keys_tab_and_pastes_reach_the_page_until_shift_escape() {
    let (agent, person) = taken_over("<input id=one autofocus><input id=two>");
    person.act("focus", json!({"selector": "#address"}));
    person.press("Control+a");
    person.press("Control+c");
    person.press("Tab");
    assert_eq!(focused(&person), "keyboard");
    person.wait_for("text=brings them back");
    person.act("type", json!({"text": "Zoë, привет 🙂!"}));
    person.press("Backspace");
    person.press("Tab");
    person.press("Control+v");
    person.press("Shift+Escape");
    assert_eq!(focused(&person), "control");
    person.press("Space");
    person.wait_for("#control[aria-checked=false]");
    assert_eq!([agent.value("#one"), agent.value("#two")], [json!("Zoë, привет 🙂"), json!(agent.site.url("/"))]);
}

#[test]
fn other_layouts_and_dead_keys_type_their_characters() {
    let (agent, person) = taken_over("<input autofocus>");
    // Actions type as on a US keyboard, so these are the events of other ones, made by hand.
    person.js("const field = document.querySelector('#keyboard');
        const press = key => ['keydown', 'keyup'].forEach(type => field.dispatchEvent(new KeyboardEvent(type, key)));
        press({key: 'z', code: 'KeyY'});
        press({key: '@', code: 'KeyQ', ctrlKey: true, altKey: true, modifierAltGraph: true});
        press({key: 'Dead', code: 'Equal'});
        field.value = '´';
        field.dispatchEvent(new InputEvent('input', {isComposing: true}));
        field.value = 'é';
        field.dispatchEvent(new CompositionEvent('compositionend'))");
    hand_back(&person);
    assert_eq!(agent.value("input"), "z@é");
}

#[test]
fn the_person_in_control_has_the_address_bar_and_the_tabs() {
    let (agent, person) = watched("<title>First</title>");
    let browse = |action: Value| agent.daemon.post(&format!("/sessions/{}/browse", agent.id), action);
    browse(json!({"action": "refresh"})).fails("CONTROL_PAUSED");
    agent.act("new_tab", json!({"url": "about:blank"}));
    person.click("text=Take control");
    person.click("#tabs >> text=First");
    person.wait_for("#tabs [aria-current=true] >> text=First");
    person.fill("#address", &agent.site.url("/next"));
    person.press("Enter");
    person.wait_for("#tabs >> text=Next");
    person.click("role=button[name=\"Back\"]");
    person.wait_for("#tabs >> text=First");
    browse(json!({"action": "navigate", "url": "javascript:void(0)"})).fails("INVALID_ARGUMENT");
    browse(json!({"action": "click", "selector": "a"})).fails("INVALID_ARGUMENT").saying("switch_tab");
}

#[test]
fn a_hand_off_shows_in_the_list_and_is_handed_back_there() {
    let agent = own_daemon().session();
    let person = dashboard(&agent.daemon, "");
    agent.act("update_session", json!({"control": "human", "handoff_message": "Enter the <b>code</b>"}));
    assert_eq!(person.text("#handoffs .message"), "Enter the <b>code</b>");
    person.click("#handoffs >> text=Hand back");
    person.wait_for_js("!document.querySelector('#handoffs .handoff')");
    assert_eq!(agent.describe()["control"], "agent");
}

#[test]
fn the_view_carries_on_after_the_daemon_restarts_and_tells_of_the_sessions_end() {
    let (agent, person) = watched("<body style='background: red'>");
    agent.act("subtitle", json!({"text": "Before"}));
    person.wait_for("[data-type=subtitle] >> text=Before");
    agent.daemon.stop(libc::SIGTERM);
    person.wait_for("text=The daemon does not answer");
    let port = agent.daemon.address.rsplit(':').next().unwrap();
    let _successor = agent.daemon.successor().env("BROWSERD_PORT", port).start();
    agent.act("subtitle", json!({"text": "After"}));
    person.wait_for("[data-type=subtitle] >> text=After");
    person.wait_for(".stage:has(#curtain:empty)");
    let captions = "[...document.querySelectorAll('[data-type=subtitle] .text')].map(text => text.textContent)";
    assert_eq!(person.js(captions), json!(["Before", "After"]));
    assert_eq!(person.js("document.querySelector('#trouble').hidden"), true);
    agent.act("close_session", json!({}));
    person.wait_for("text=This session has ended");
}

#[test]
fn both_views_fit_a_narrow_window_with_no_error_or_outside_request() {
    let agent = own_daemon().session_with(json!({"session_id": "w".repeat(64)}));
    agent.act("save_state", json!({"snapshot_name": "w".repeat(200)}));
    agent.act("update_session", json!({"control": "human", "handoff_message": "w".repeat(200)}));
    let person = dashboard(&agent.daemon, "");
    person.act("update_session", json!({"viewport": {"width": 360, "height": 640}}));
    person.wait_for("#checkpoints li");
    person.wait_for(".card");
    assert_eq!(person.js("document.documentElement.scrollWidth <= innerWidth"), true);
    person.click(".card a");
    person.wait_for(".event");
    assert_eq!(person.js("document.documentElement.scrollWidth <= innerWidth"), true);
    assert_eq!(person.act("list_console", json!({}))["messages"], json!([]));
    let urls = column(&person.act("list_requests", json!({}))["requests"], "url");
    assert!(urls.as_array().unwrap().iter().all(|url| url.as_text().starts_with(&agent.daemon.url("/"))), "{urls}");
}

#[test]
fn the_tabs_route_hides_secrets_and_is_no_action() {
    let site = Site::new().page("/", "<title>hunter2-hunter2</title>");
    let secrets = json!([{"name": "pin", "value": "hunter2-hunter2", "origins": [site.url("")]}]);
    let page = Daemon::shared().session_with(json!({"secrets": secrets})).open(site);
    let last_used = page.describe()["last_used_at"].clone();
    assert_eq!(page.daemon.get(&format!("/api/sessions/{}/tabs", page.id)).ok()["tabs"][0]["title"], "{{pin}}");
    assert_eq!(page.describe()["last_used_at"], last_used);
}

#[test]
fn a_failure_shows_on_the_card_and_under_the_link_of_the_closed_session() {
    let agent = own_daemon().session().open(Site::new().page("/", ""));
    let steps = json!([{"action": "click", "selector": "text=Missing", "timeout_ms": 100}]);
    agent.call("batch", json!({"steps": steps})).fails("ELEMENT_NOT_FOUND");
    let person = dashboard(&agent.daemon, "");
    person.wait_for(".card .failure >> text=text=Missing");
    agent.act("close_session", json!({}));
    person.js(&format!("location.hash = '#/sessions/{}'", agent.id));
    person.wait_for("#curtain >> text=It was closed just now");
    person.wait_for("[data-type=action_failed] >> text=batch failed");
}

#[test]
fn a_state_whose_page_did_not_load_and_an_action_that_a_restart_cut_off_get_no_tick() {
    let (agent, person) = watched("");
    agent.act("save_state", json!({"snapshot_name": "a"}));
    agent.site.replace("/", Reply::hang_up());
    agent.act("load_state", json!({"snapshot_name": "a", "include_url": true}));
    person.wait_for("[data-type=action_troubled] >> text=load_state");
    person.wait_for("#curtain >> text=The page did not load");

    let path = format!("/sessions/{}/interact", agent.id);
    let body = json!({"action": "wait_for", "selector": "h1", "timeout_ms": 60_000}).to_string();
    std::thread::scope(|scope| {
        scope.spawn(|| ureq::post(agent.daemon.url(&path)).send(&body).is_err());
        person.wait_for("[data-type=action_started] >> text=wait_for");
        agent.daemon.stop(libc::SIGKILL);
    });
    let port = agent.daemon.address.rsplit(':').next().unwrap();
    let _successor = agent.daemon.successor().env("BROWSERD_PORT", port).start();
    person.wait_for("[data-type=action_unknown] >> text=wait_for");
    assert_contains(person.text("[data-type=gap]"), "the daemon restarted");
}

#[test]
fn a_view_brings_its_session_back_when_chrome_dies() {
    let (agent, person) = watched("");
    Process::of(agent.describe()["browser_pid"].as_u64().unwrap() as u32).unwrap().kill();
    person.wait_for("[data-type=recovery]");
    person.wait_for(".stage:has(#curtain:empty)");
}

#[test]
fn seven_views_in_one_browser_all_stay_live() {
    let agent = own_daemon().session();
    let person = Daemon::shared().session();
    for _ in 0..7 {
        person.act("new_tab", json!({"url": agent.daemon.url(&format!("/#/sessions/{}", agent.id))}));
        person.wait_for("#browser[data-control=agent] .stage:has(#curtain:empty)");
    }
    agent.act("subtitle", json!({"text": "For all"}));
    for tab_id in 2..=8 {
        person.act("wait_for", json!({"selector": "[data-type=subtitle]", "tab_id": tab_id}));
    }
}

#[test]
fn cancel_takes_a_save_out_of_the_queue_and_closes_a_session_that_was_being_made() {
    let (agent, person) = watched("");
    let saved_at = agent.act("save_state", json!({"snapshot_name": "first"}))["state"]["saved_at"].take();
    let waiting_calls = |count: u32| {
        wait_until("the queue has them", || {
            String::from_utf8(agent.daemon.get("/metrics").body)
                .unwrap()
                .contains(&format!("browserd_waiting_calls {count}"))
        })
    };
    let save = |name: &str| {
        person.click("text=Save checkpoint");
        person.fill("label=Checkpoint name", name);
        person.press("Enter");
        waiting_calls(1);
    };
    let waiting = json!({"script": "fetch('/gate').then(() => true)", "timeout_ms": 60_000});
    let meanwhile = || {
        save("first");
        person.click("#save-dialog >> text=Cancel");
        waiting_calls(0);
        save("second");
        agent.site.release("/gate");
    };
    agent.during("wait_for", waiting, meanwhile).ok();
    person.wait_for("text=Saved the checkpoint “second”");
    assert_eq!(agent.daemon.get("/api/states").ok()["states"][0]["saved_at"], saved_at);

    let slow = Site::new();
    person.click("label=All sessions");
    person.click("role=button[name=\"New session\"]");
    person.fill("label=Page to open", &slow.url("/gate"));
    person.fill("label=Session id", "unwanted");
    person.press("Enter");
    slow.request("/gate");
    person.click("#new-session-dialog >> text=Cancel");
    wait_until("it is closed", || agent.daemon.get("/api/sessions/unwanted").status == 404);
    assert_eq!(person.js("location.hash"), "#/");
}

#[test]
fn going_back_finds_the_card_where_it_was() {
    let daemon = own_daemon();
    let sessions = [(); 3].map(|()| daemon.session());
    let person = Daemon::shared().session_with(json!({"viewport": {"width": 360, "height": 500}}));
    person.act("navigate", json!({"url": daemon.url("/")}));
    person.click(&format!(".card >> text={}", sessions[2].id));
    person.wait_for("#session-tools");
    person.act("back", json!({}));
    person.wait_for_js(&format!("scrollY > 300 && document.activeElement.title == '{}'", sessions[2].id));
}
