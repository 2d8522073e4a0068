//! ListCookies, SetCookies and DeleteCookies.

use crate::support::*;

fn names(page: &Page, url: &str) -> Value {
    column(&page.act("list_cookies", json!({"url": url}))["cookies"], "name")
}

#[test]
fn cookies_are_set_listed_and_deleted_one_by_one() {
    let page = Page::blank(Site::new().page("/", ""));
    let cookies = json!([
        {"name": "sid", "value": "1", "url": page.site.url("/deep/page"), "httpOnly": true, "sameSite": "lax", "expires": -1},
        {"name": "wide", "value": "2", "domain": ".Example.com", "path": "/shop"},
        {"name": "safe", "value": "3", "url": "https://example.com", "expires": 4e9},
        {"name": "sid", "value": "4", "url": "https://other.test", "partition_key": "https://example.com"},
    ]);
    assert_eq!(page.receipt("set_cookies", json!({"cookies": cookies}))["summary"], "set 4 cookies");
    page.go("/");
    assert_eq!((page.site.request("/").header("cookie"), page.js("document.cookie")), (Some("sid=1"), json!("")));
    assert_eq!(names(&page, "https://example.com/shop/a"), json!(["wide", "safe"]));
    assert_eq!(names(&page, "http://www.example.com/shop"), json!(["wide"]));
    assert_eq!(names(&page, "http://example.com/shopping"), json!([]));

    let listed = page.act("list_cookies", json!({}))["cookies"].take();
    assert_eq!(
        page.receipt("delete_cookies", json!({"name": "sid", "domain": "other.test"}))["summary"],
        "deleted 1 cookie"
    );
    assert_eq!(page.receipt("delete_cookies", json!({"name": ""}))["summary"], "deleted 0 cookies");
    page.act("delete_cookies", json!({"domain": "example.com"}));
    assert_eq!(names(&page, ""), json!(["sid"]));
    page.act("delete_cookies", json!({}));
    assert_eq!(names(&page, ""), json!([]));
    page.act("set_cookies", json!({"cookies": listed}));
    assert_eq!(page.act("list_cookies", json!({}))["cookies"], listed);
}

#[test]
fn one_malformed_cookie_names_its_cause_and_sets_none() {
    let page = Page::blank(Site::new());
    for (wrong, cause) in [
        (json!({"domain": ""}), "a url or a domain"),
        (json!({"domain": "https://example.com"}), "not a host"),
        (json!({"name": ""}), "needs a name"),
        (json!({"value": "a; b"}), "its value"),
        (json!({"value": "x".repeat(5000)}), "4096"),
        (json!({"path": "shop"}), "start with /"),
        (json!({"expires": 4e12}), "seconds"),
        (json!({"same_site": "None"}), "must be secure"),
        (json!({"same_site": "loose"}), "Strict"),
        (json!({"name": "__Host-a", "secure": true, "path": "/a"}), "__Host-"),
    ] {
        let good = json!({"name": "a", "value": "1", "domain": "example.com"});
        let mut bad = good.clone();
        bad.as_object_mut().unwrap().extend(wrong.as_object().unwrap().clone());
        page.call("set_cookies", json!({"cookies": [good, bad]}))
            .fails("INVALID_ARGUMENT")
            .saying("cookie 2")
            .saying(cause);
    }
    assert_eq!(names(&page, ""), json!([]));
}
