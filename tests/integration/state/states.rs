//! SaveState, LoadState, and sessions that start from a state or from another session.

use crate::state::site::*;
use crate::support::*;

const FORM: &str = "<input name=who><input name=pin type=password><textarea name=note></textarea>
    <input name=news type=checkbox checked><input name=terms type=checkbox>
    <input name=size type=radio value=s checked><input name=size type=radio value=l>
    <select name=tags multiple><option>a<option>b<option>c</select><div style='height:5000px;width:5000px'></div>";
const READ_FORM: &str = "[...document.querySelectorAll('input,textarea,select')].map(field =>
    field.multiple ? [...field.selectedOptions].map(option => option.value)
    : /checkbox|radio/.test(field.type) ? field.checked : field.value)";

/// A new session that starts from the page's present state, at the site's `/`.
#[track_caller]
fn copy_of(page: &Page) -> Session {
    let name = fresh_name();
    page.save(&name);
    page.daemon.session_from(&name, &page.site.url("/"))
}

#[test]
fn a_session_made_from_a_state_has_its_storage_before_the_first_script() {
    let (page, name) = (Page::open(app()), fresh_name());
    page.store("ada");
    let saved = page.save(&name);
    let counts = json!({"cookies": 1, "origins": 1, "local_storage_items": 1, "session_storage_items": 1,
        "databases": 1, "tabs": 1, "passkeys": 0, "notes": []});
    assert_eq!(saved["contents"], counts);
    let state = &saved["state"];
    assert_eq!(json!([state["name"], state["url"], state["title"]]), json!([name, page.site.url("/"), "App"]));
    let copy = page.daemon.session_from(&name, &page.site.url("/"));
    assert_eq!(copy.held(), filled("ada"));
    assert_eq!(copy.js("atStart"), json!({"local": {"l": "ada-local"}, "session": {"s": "ada-session"}}));
    copy.js("sessionStorage.clear()");
    copy.act("refresh", json!({}));
    assert_eq!(copy.js("sessionStorage.length"), 0);
}

#[test]
fn every_kind_of_cookie_comes_back_as_it_was() {
    let kinds = [
        "__Host-id=1; Secure; Path=/",
        "deep=2; Path=/deep",
        "empty=",
        "hidden=3; HttpOnly",
        "lasting=4; Max-Age=86400",
        "part=5; Secure; SameSite=None; Partitioned",
        "strict=\"a=b\"; SameSite=Strict",
    ];
    let login = kinds.iter().fold(app_with(""), |reply, cookie| reply.header("set-cookie", cookie));
    let (page, names) = (Page::blank(app().reply("/login", login)), [fresh_name(), fresh_name()]);
    page.go("/login");
    page.save(&names[0]);
    let copy = page.daemon.session_from(&names[0], &page.site.url("/"));
    assert_eq!(copy.cookies_sent(), "__Host-id=1; empty=; hidden=3; lasting=4; part=5; strict=\"a=b\"");
    assert_lacks(copy.js("document.cookie"), "hidden");
    copy.save(&names[1]);
    let [before, after] = names.map(|name| page.daemon.export(&name, "browserd")["cookies"].take());
    assert_eq!(before, after);
    let named = |name: &str| after.as_array().unwrap().iter().find(|cookie| cookie["name"] == name).unwrap();
    assert_eq!(json!([named("hidden")["expires"], named("lasting")["expires"].is_number()]), json!([null, true]));
    assert_eq!(json!([named("deep")["path"], named("strict")["same_site"]]), json!(["/deep", "Strict"]));
    assert_eq!(named("part")["partition"]["top_level_site"], "http://localhost");
}

#[test]
fn any_text_survives_in_local_and_session_storage() {
    let page = Page::open(app());
    let items = r#"[['', ''], ['__proto__', 'x'], ['$', '{"$":"Date"}'], ['length', '7'], ['key', 'k'],
        ['名前', '😀\0\n"\u2028'], ['half', 'a\ud800b\udfff'], ['big', 'é'.repeat(3e5)]]"#;
    page.js(&format!(
        "for (const area of [localStorage, sessionStorage]) for (const [k, v] of {items}) area.setItem(k, v)"
    ));
    let wrong = format!(
        "[localStorage, sessionStorage].map(area => {items}.filter(([k, v]) => area.getItem(k) !== v).map(([k]) => k))"
    );
    assert_eq!(copy_of(&page).js(&wrong), json!([[], []]));
}

#[test]
fn half_a_surrogate_pair_in_a_key_is_named_as_replaced() {
    let page = Page::open(app());
    page.js(r"localStorage['\ud800'] = 'a'; 0");
    let saved = page.act("save_state", json!({"snapshot_name": page.id}));
    assert_contains(&saved["contents"]["notes"], "half a surrogate pair");
}

#[test]
fn indexed_db_keeps_its_types() {
    let page = Page::open(app());
    page.js("put({bytes: new Uint8Array([0, 255, 128]), buffer: new Uint8Array([1, 2]).buffer, when: new Date(1e12),
        part: new Int16Array([1, -2, 3]).subarray(1), blob: new Blob(['hé'], {type: 'text/x'}), big: 2n ** 70n,
        file: new File(['f'], 'a.txt', {lastModified: 5}), map: new Map([[1, new Set(['a'])]]), pattern: /a.b/gi,
        odd: [NaN, -0, Infinity, undefined, null, 0.1 + 0.2], tagged: {$: 'Date', value: 1}})");
    let read = "const v = await got(); return [[...v.bytes], [...new Uint8Array(v.buffer)], v.when.getTime(),
        v.part.constructor.name, [...v.part], await v.blob.text(), v.blob.type, String(v.big), v.file.name,
        v.file.lastModified, [...v.map.get(1)], String(v.pattern), v.odd.map(String), 1 / v.odd[1] < 0, v.tagged]";
    let expected = json!([[0, 255, 128], [1, 2], 1_000_000_000_000_u64, "Int16Array", [-2, 3], "hé", "text/x",
        "1180591620717411303424", "a.txt", 5, ["a"], "/a.b/gi",
        ["NaN", "0", "Infinity", "undefined", "null", "0.30000000000000004"], true, {"$": "Date", "value": 1}]);
    assert_eq!(copy_of(&page).js(read), expected);
}

#[test]
fn indexed_db_keeps_every_digit_of_its_numbers() {
    let page = Page::open(app());
    let numbers = "Array.from({length: 500}, (_, n) => Math.sqrt(n + 2) * 10 ** (n % 40 - 20))";
    page.js(&format!("put({numbers})"));
    let changed = format!("const kept = await got(); return {numbers}.filter((x, n) => x !== kept[n]).length");
    assert_eq!(copy_of(&page).js(&changed), 0);
}

#[test]
fn indexed_db_keeps_its_version_keys_and_indexes() {
    let page = Page::open(app());
    page.js("await database('mail', 7, made => {
        const letters = made.createObjectStore('letters', {keyPath: 'id', autoIncrement: true});
        letters.createIndex('tags', 'tags', {multiEntry: true});
        letters.createIndex('pair', ['from', 'to'], {unique: true});
        letters.add({from: 'a', to: 'b', tags: ['x', 'y']});
        letters.add({from: 'a', to: 'c', tags: ['y']});
        const loose = made.createObjectStore('loose');
        loose.add('date', new Date(5)); loose.add('bytes', new Uint8Array([9])); loose.add('list', [1, 'a']);
        made.createObjectStore('empty');
    }); return 0");
    let read = "const mail = await database('mail'), both = mail.transaction(['letters', 'loose'], 'readwrite');
        const letters = both.objectStore('letters'), loose = both.objectStore('loose');
        return [mail.version, [...mail.objectStoreNames], letters.index('pair').unique, ...await Promise.all([
            letters.index('tags').getAllKeys('y'), letters.index('pair').getKey(['a', 'c']), letters.add({}),
            loose.get(new Date(5)), loose.get(new Uint8Array([9])), loose.get([1, 'a'])].map(answer))]";
    let expected = json!([7, ["empty", "letters", "loose"], true, [1, 2], 2, 3, "date", "bytes", "list"]);
    assert_eq!(copy_of(&page).js(read), expected);
}

#[test]
fn a_record_that_cannot_be_copied_is_named_and_spares_the_rest() {
    let page = Page::open(app());
    page.js("localStorage.l = 'kept'; await put(await crypto.subtle.generateKey({name: 'AES-GCM', length: 128}, false, ['encrypt']))");
    let contents = page.save(&fresh_name())["contents"].take();
    assert_contains(&contents["notes"], "CryptoKey");
    assert_eq!(contents["local_storage_items"], 1);
}

#[test]
fn a_database_that_is_too_large_is_named_and_spares_the_rest() {
    let (page, name) = (Page::open(app()), fresh_name());
    page.store("ada");
    page.js("await database('a-large', 1, made => made.createObjectStore('kv').put(new Uint8Array(33 << 20), 'k')); 0");
    let contents = page.save(&name)["contents"].take();
    assert_contains(&contents["notes"][0], "\"a-large\"");
    assert_eq!(contents["databases"], 1);

    let copy = page.daemon.session_with(json!({"snapshot_name": name}));
    assert_contains(&copy.visit(&page.site.url("/"))["notice"], "\"a-large\"");
    assert_eq!(copy.held()[3], "ada-record");
}

#[test]
fn a_database_that_is_blocked_is_named_and_spares_the_rest() {
    let (page, name) = (Page::open(app()), fresh_name());
    page.store("ada");
    page.js("window.old = await database('stuck', 1, () => {});
        await new Promise(done => indexedDB.open('stuck', 2).onblocked = done); return 0");
    assert_contains(&page.save(&name)["contents"]["notes"], "stuck");
    assert_eq!(page.daemon.session_from(&name, &page.site.url("/")).held(), filled("ada"));
}

#[test]
fn an_origin_that_is_no_longer_open_is_saved_and_restored_without_a_request() {
    let (page, name) = (Page::open(app()), fresh_name());
    page.store("first");
    page.visit(&page.site.other_url("/"));
    page.store("second");
    page.visit("about:blank");
    page.save(&name);
    let copy = page.daemon.session_with(json!({"snapshot_name": name}));
    assert_eq!((page.site.requests("/").len(), page.site.requests("/favicon.ico").len()), (2, 0));
    assert_eq!([column(&page.tabs(), "url"), column(&copy.tabs(), "url")], [(); 2].map(|()| json!(["about:blank"])));
    for (url, text) in [(page.site.url("/"), "first"), (page.site.other_url("/"), "second")] {
        copy.visit(&url);
        assert_eq!(copy.held(), filled(text));
    }
}

#[test]
fn what_a_page_stores_on_its_way_through_is_saved() {
    let hop = "<script>localStorage.l = 'token'; sessionStorage.s = 'nonce'; location.replace('$OTHER/end')</script>";
    let page = Page::blank(app().page("/hop", hop).page("/end", "<p id=end>End"));
    page.act("execute_js", json!({"script": format!("location = '{}'", page.site.url("/hop"))}));
    page.wait_for("#end");
    assert_eq!(copy_of(&page).held(), json!(["", "token", "nonce", null]));
}

#[test]
fn a_cross_site_frame_gets_its_storage_back() {
    let frame = app_with(
        "<script>onmessage = async ({data}) => {
        if (data) { await fill(data); document.cookie = 'p=1; Secure; SameSite=None; Partitioned' }
        parent.postMessage([document.cookie.includes('p=1'), ...(await held()).slice(1)], '*') }</script>",
    );
    let top = "<iframe src=$OTHER/frame></iframe><script>var ask = text =>
        new Promise(done => { onmessage = ({data}) => done(data); frames[0].postMessage(text, '*') })</script>";
    let page = Page::open(app().page("/", top).reply("/frame", frame));
    let stored = json!([true, "framed-local", "framed-session", "framed-record"]);
    assert_eq!(page.js("ask('framed')"), stored);
    assert_eq!(copy_of(&page).js("ask('')"), stored);
    page.visit("about:blank");
    assert_eq!(copy_of(&page).js("ask('')"), stored);
}

#[test]
fn tabs_scroll_and_form_values_come_back_but_no_password() {
    let (page, name) = (Page::open(app().reply("/form", app_with(FORM))), fresh_name());
    page.js("sessionStorage.s = 'one'");
    page.act("new_tab", json!({"url": page.site.url("/form?a=1#b")}));
    page.fill("[name=who]", "Zoë 😀");
    page.fill("[name=pin]", "hunter2-pin");
    page.fill("[name=note]", "two\nlines");
    for selector in ["[name=news]", "[name=terms]", "[value=l]"] {
        page.click(selector);
    }
    page.act("select", json!({"selector": "select", "values": ["a", "c"]}));
    page.js("sessionStorage.s = 'two'; scrollTo(40, 1234)");
    page.act("new_tab", json!({"url": page.site.other_url("/")}));
    page.act("switch_tab", json!({"tab_id": 2}));
    page.save(&name);
    assert_lacks(page.daemon.export(&name, "browserd"), "hunter2");

    let copy = page.daemon.session();
    assert_eq!(copy.load(&name, true)["contents"]["tabs"], 3);
    let tabs = copy.tabs();
    assert_eq!(
        [column(&tabs, "url"), column(&tabs, "active")],
        [column(&page.tabs(), "url"), json!([false, true, false])]
    );
    assert_eq!(copy.js(READ_FORM), json!(["Zoë 😀", "", "two\nlines", false, true, false, true, ["a", "c"]]));
    assert_eq!(copy.js("[scrollX, scrollY, atStart.session.s]"), json!([40, 1234, "two"]));
    copy.act("switch_tab", json!({"tab_id": tabs[0]["tab_id"]}));
    assert_eq!(copy.js("atStart.session.s"), "one");
}

#[test]
fn loading_replaces_what_was_there_and_stays_on_the_page() {
    let (page, name) = (Page::open(app()), fresh_name());
    page.store("old");
    page.save(&name);
    page.visit(&page.site.other_url("/"));
    page.store("stray");
    page.go("/?later");
    page.store("new");
    page.js("document.cookie = 'extra=1'; localStorage.extra = sessionStorage.extra = 1; await database('extra', 1, () => {}); seen.push(1)");
    assert_eq!(page.load(&name, false)["contents"]["tabs"], 0);
    assert_eq!(page.held(), filled("old"));
    let rest =
        "[location.search, seen, localStorage.length, sessionStorage.length, (await indexedDB.databases()).length]";
    assert_eq!(page.js(rest), json!(["?later", [1], 1, 1, 1]));
    page.visit(&page.site.other_url("/"));
    assert_eq!(page.held(), nothing());
}

#[test]
fn loading_with_the_url_undoes_all_since_the_save_every_time() {
    let (page, name) = (Page::open(app()), fresh_name());
    page.store("old");
    page.save(&name);
    for _ in 0..2 {
        page.store("new");
        page.js("onpagehide = () => { localStorage.l = sessionStorage.s = 'parting' }; 0");
        page.act("new_tab", json!({"url": page.site.url("/?second")}));
        page.act("switch_tab", json!({"tab_id": page.tabs()[0]["tab_id"]}));
        page.load(&name, true);
        assert_eq!((page.held(), column(&page.tabs(), "url")), (filled("old"), json!([page.site.url("/")])));
    }
}

#[test]
fn a_second_save_replaces_the_first_and_forgets_what_was_removed() {
    let (page, name) = (Page::open(app()), fresh_name());
    page.store("old");
    page.save(&name);
    page.act("refresh", json!({}));
    page.js("document.cookie = 'c=; max-age=0'; localStorage.clear(); sessionStorage.clear(); await answer(indexedDB.deleteDatabase('app'))");
    page.visit("about:blank");
    page.save(&name);
    assert_eq!(page.daemon.session_from(&name, &page.site.url("/")).held(), nothing());
}

#[test]
fn any_name_is_a_state_of_its_own() {
    let (session, long) = (Daemon::start(&[]).session(), "é".repeat(512));
    let mut names = ["../../x", "a/b", "a", "A", "a ", "a\0b", "'; --%_", "登录", "вход", "é", "e\u{301}", "😀", &long];
    for name in names {
        assert_eq!(session.save(name)["state"]["name"], name);
    }
    names.sort_unstable();
    let (mut listed, mut token) = (Vec::new(), json!(""));
    while listed.is_empty() || token != "" {
        let mut page = session.daemon.on_states("list_states", json!({"page_size": 4, "page_token": token})).ok();
        listed.extend(page["states"].as_array().unwrap().iter().map(|state| state["name"].as_text()));
        token = page["next_page_token"].take();
    }
    assert_eq!(listed, names);
    for name in names {
        assert_eq!(session.load(name, false)["state"]["name"], name);
        session.daemon.on_states("delete_state", json!({"snapshot_name": name})).ok();
    }
    assert_eq!(session.daemon.state_names(), json!([]));
    session.call("save_state", json!({"snapshot_name": long + "x"})).fails("LIMIT_EXCEEDED");
    session.call("save_state", json!({})).fails("INVALID_ARGUMENT").saying("snapshot_name");
}

#[test]
fn a_missing_state_changes_nothing_and_makes_no_session() {
    let (page, missing) = (Page::open(app()), json!({"snapshot_name": "missing"}));
    page.store("ada");
    page.call("load_state", missing.clone()).fails("STATE_NOT_FOUND").with_input("not_sent");
    assert_eq!(page.held(), filled("ada"));
    for action in ["delete_state", "export_state"] {
        page.daemon.on_states(action, missing.clone()).fails("STATE_NOT_FOUND").saying("missing");
    }
    page.daemon
        .post("/api/sessions", json!({"session_id": "unmade", "snapshot_name": "missing"}))
        .fails("STATE_NOT_FOUND");
    page.daemon.get("/api/sessions/unmade").fails("SESSION_NOT_FOUND");
}

#[test]
fn forks_are_signed_in_copies_that_share_nothing() {
    let page =
        Daemon::shared().session_with(json!({"timezone": "Asia/Tokyo"})).open(app().reply("/", app_with("<input>")));
    page.store("parent");
    page.fill("input", "draft");
    let forks = page.fork(2);
    for fork in &forks {
        assert_eq!((fork.held(), fork.value("input")), (filled("parent"), json!("draft")));
        assert_eq!(fork.js("new Date().getTimezoneOffset()"), -540);
    }
    forks[0].store("child");
    assert_eq!([page.held(), forks[0].held(), forks[1].held()], ["parent", "child", "parent"].map(filled));
    page.act("close_session", json!({}));
    assert_eq!(forks[1].held(), filled("parent"));
}

#[test]
fn a_fork_makes_all_of_its_copies_or_none() {
    let daemon = Daemon::start(&["--max-sessions=4"]);
    let (session, _other) = (daemon.session(), daemon.session());
    let count = || daemon.get("/api/sessions").ok()["sessions"].as_array().unwrap().len();
    session.call("fork_session", json!({"count": 3})).fails("POOL_EXHAUSTED");
    session.call("fork_session", json!({"count": u32::MAX})).fails("LIMIT_EXCEEDED");
    assert_eq!(count(), 2);
    let fork = || session.act("fork_session", json!({"count": 2, "request_id": "once"}));
    assert_eq!(fork(), fork());
    assert_eq!(count(), 4);
}
