//! Storage is partitioned as in a person's browser, and saved and restored by its key.

use crate::state::site::*;
use crate::support::*;

/// Tells the top page what it held when it started, and stores what its address says.
const WIDGET: &str = "<script>(async () => {
  const had = [atStart.local.l ?? null, atStart.session.s ?? null, await got()];
  if (location.search) await fill(location.search.slice(1));
  top.postMessage(had, '*');
})()</script>";
const HOST: &str = "<script>var embed = url => new Promise(done => {
  onmessage = event => done(event.data);
  document.body.append(Object.assign(document.createElement('iframe'), {src: url}));
})</script>";

fn site() -> Site {
    let between = "<body><script>document.write(`<iframe src=$SITE/widget${location.search}></iframe>`)</script>";
    app().reply("/", app_with(HOST)).reply("/widget", app_with(WIDGET)).page("/between", between)
}

fn stored(text: &str) -> Value {
    json!([format!("{text}-local"), format!("{text}-session"), format!("{text}-record")])
}

#[track_caller]
fn embed(session: &Session, url: &str) -> Value {
    let had = session.js(&format!("embed('{url}')"));
    session.js("document.querySelector('iframe').remove()");
    had
}

#[test]
fn each_partition_is_apart_and_comes_back_though_its_frame_has_gone() {
    let (page, name) = (Page::open(site()), fresh_name());
    let (site, other) = (page.site.url(""), page.site.other_url(""));
    page.store("top");
    page.visit(&other);
    page.store("own");
    page.go("/");
    for frame in ["/widget?framed", "/between?nested"] {
        assert_eq!(embed(&page, &page.site.other_url(frame)), json!([null, null, null]));
    }
    assert_eq!(page.save(&name)["contents"]["notes"], json!([]));
    let file = page.daemon.export(&name, "");
    let keys: Vec<_> = file["origins"].as_object().unwrap().keys().cloned().collect();
    assert_eq!(
        keys,
        [other.clone(), format!("{other} in http://localhost"), site.clone(), format!("{site} in {site}")]
    );

    page.daemon.import(&name, file).ok();
    let copy = page.daemon.session();
    copy.load(&name, true);
    for (frame, text) in [("/widget", "framed"), ("/between", "nested")] {
        assert_eq!(embed(&copy, &page.site.other_url(frame)), stored(text));
    }
    assert_eq!(embed(&copy, &page.site.url("/widget")), stored("top"));
    assert_eq!(embed(&copy, &page.site.other_url("/widget?again")), stored("framed"));
    copy.visit(&other);
    assert_eq!(copy.js("(await held()).slice(1)"), stored("own"));
}

#[test]
fn a_database_alone_of_a_frame_that_has_gone_is_saved_recovered_and_cleared() {
    let quiet = "<script>got().then(async had => { if (location.search) await put('quiet-record'); top.postMessage(had, '*') })</script>";
    let site = site().reply("/quiet", app_with(quiet));
    let mut session = session_at(&site);
    session.save("empty");
    embed(&session, &site.other_url("/quiet?write"));
    session.daemon.wait_until_kept("quiet-record");
    session.restart(libc::SIGKILL);
    assert_eq!(embed(&session, &site.other_url("/quiet")), "quiet-record");
    session.load("empty", false);
    assert_eq!(embed(&session, &site.other_url("/quiet?write")), Value::Null);
    assert_eq!(session.save("full")["contents"]["databases"], 1);
}

#[test]
fn a_frame_finds_what_a_state_of_version_1_holds_for_its_origin() {
    let (page, name) = (Page::blank(site()), fresh_name());
    let (widget, other) = (page.site.other_url("/widget"), page.site.other_url(""));
    let store = json!({"name": "kv", "key_path": null, "auto_increment": false, "indexes": [], "records": [["k", "old-record"]]});
    let storage =
        json!({"local_storage": {"l": "old-local"}, "indexed_db": [{"name": "app", "version": 1, "stores": [store]}]});
    let tab = json!({"id": 1, "url": page.site.url("/"), "session_storage": {&other: {"s": "old-session"}}});
    page.daemon
        .import(&name, json!({"format": "browserd-state", "version": 1, "origins": {&other: storage}, "tabs": [tab]}))
        .ok();
    page.load(&name, true);
    let early_fork = page.fork(1).remove(0);
    assert_eq!(embed(&page, &format!("{widget}?new")), stored("old"));
    assert_eq!(embed(&early_fork, &widget), stored("old"));
    // The partition is the frame's own from then on.
    assert_eq!(embed(&page.fork(1)[0], &widget), stored("new"));
    page.visit(&other);
    assert_eq!(page.js("[localStorage.l, await got()]"), json!(["old-local", "old-record"]));
}

#[test]
fn a_key_that_a_database_has_given_out_is_not_given_again() {
    let (page, name) = (Page::open(app()), fresh_name());
    let add = "const opened = await database('notes', 1, made => {
          made.createObjectStore('plain', {autoIncrement: true});
          made.createObjectStore('inline', {autoIncrement: true, keyPath: 'meta.id'});
        });
        return Promise.all(['plain', 'inline'].map(async name => {
          const store = opened.transaction(name, 'readwrite').objectStore(name);
          const key = await answer(store.add({}));
          await answer(store.delete(key));
          return [key, (await all('notes', name)).length];
        }))";
    page.js(add);
    page.js(add);
    page.save(&name);
    let copy = page.daemon.session_from(&name, &page.site.url("/"));
    assert_eq!([page.js(add), copy.js(add)], [json!([[3, 0], [3, 0]]), json!([[3, 0], [3, 0]])]);
}

#[test]
fn a_state_says_that_it_leaves_out_opfs() {
    let page = Page::open(app());
    page.js("await (await navigator.storage.getDirectory()).getFileHandle('db', {create: true}); 1");
    assert_contains(&page.save(&fresh_name())["contents"]["notes"], "OPFS");
}
