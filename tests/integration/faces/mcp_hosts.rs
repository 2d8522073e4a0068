//! What real hosts and models send to the MCP tools, and what they can take in return.

use super::mcp::{call, error, rpc, text};
use crate::support::*;

const FORM: &str = "<input id=name value=Ada><input id=news type=checkbox checked>
    <select multiple><option>Red<option>Green<option>Blue</select><p id=said>Nothing</p>
    <button onclick=\"said.textContent = confirm('Sure?') ? 'Yes' : 'No'\">Ask</button><p style=height:3000px>";

fn schema_of(tool: &str) -> Value {
    let tools = rpc(&Daemon::shared(), "tools/list", json!({}))["tools"].take();
    tools.as_array().unwrap().iter().find(|listed| listed["name"] == tool).unwrap()["inputSchema"].clone()
}

/// Gives every other parameter of the schema null, or else the empty value of its type.
fn filled_in(schema: &Value, mut given: Value, with_null: bool) -> Value {
    for (name, property) in schema["properties"].as_object().unwrap() {
        let empty = match property["type"].as_str().unwrap() {
            _ if with_null => Value::Null,
            "string" => property["enum"].get(0).cloned().unwrap_or(json!("")),
            "boolean" => json!(false),
            "array" => json!([]),
            _ => json!(0),
        };
        if name != "timeout_ms" {
            given.as_object_mut().unwrap().entry(name).or_insert(empty);
        }
    }
    given
}

#[test]
fn unused_parameters_may_be_filled_in_and_empty_ones_that_are_meant_still_count() {
    let (page, interact, observe) = (Page::with(FORM), schema_of("interact"), schema_of("observe"));
    for with_null in [false, true] {
        let act = |step: Value| text(&page, "interact", filled_in(&interact, step, with_null));
        act(json!({"action": "navigate", "url": page.site.url("/")}));
        act(json!({"action": "subtitle", "text": "Stays"}));
        assert_contains(act(json!({"action": "click", "selector": "button"})), "\"No\"");
        act(json!({"action": "expect", "selector": "#said", "text": "No"}));
        act(json!({"action": "fill", "selector": "#name", "text": ""}));
        act(json!({"action": "select", "selector": "select", "values": ["Blue"]}));
        let uncheck = json!({"action": "check", "selector": "#news", "checked": false});
        act(
            json!({"action": "batch", "steps": [filled_in(&interact["properties"]["steps"]["items"], uncheck, with_null)]}),
        );
        act(json!({"action": "scroll", "y": 900}));
        act(json!({"action": "scroll", "y": 0}));
        let state =
            "[document.querySelector('#name').value, news.checked, document.querySelector('select').value, scrollY]";
        assert_eq!(page.js(state), json!(["", false, "Blue", 0]));
        assert_contains(act(json!({"action": "help", "topic": "drag"})), "to_x");
        for what in observe["properties"]["what"]["enum"].as_array().unwrap().iter().filter(|what| *what != "download")
        {
            let result = call(&page, "observe", filled_in(&observe, json!({"what": what}), with_null));
            assert_eq!(result["isError"], false, "{what}: {result}");
        }
    }
    assert_contains(error(&page, "interact", json!({"action": "click", "selector": "p", "url": "/"})), "no parameter");
    let subtitles: Vec<_> = page.last_events().into_iter().filter(|event| event["type"] == "subtitle").collect();
    assert_eq!(column(&json!(subtitles), "text"), json!(["Stays"]));
}

#[test]
fn lists_and_objects_may_come_as_text() {
    let page = Page::with(FORM);
    let act = |step: Value| text(&page, "interact", step);
    act(json!({"action": "select", "selector": "select", "values": r#"["Red", "Blue"]"#}));
    let steps = json!([{"action": "fill", "selector": "#name", "text": "[1]"}]).to_string();
    act(json!({"action": "batch", "steps": steps}));
    let state = "[[...document.querySelector('select').selectedOptions].map(each => each.text), document.querySelector('#name').value]";
    assert_eq!(page.js(state), json!([["Red", "Blue"], "[1]"]));
    let records = act(json!({"action": "extract", "selector": "body", "fields": r##"{"said": "#said"}"##}));
    assert_contains(records, r#"{"said":"Nothing"}"#);
    assert_contains(
        act(json!({"action": "click", "selector": "button", "more": r#"{"dialog": "accept"}"#})),
        "\"Yes\"",
    );
    assert_contains(error(&page, "interact", json!({"action": "look", "more": "full"})), "JSON object");
    assert_contains(error(&page, "observe", json!({"more": r#"{"action": "click", "selector": "button"}"#})), "beside");
}

#[test]
fn a_batch_tells_of_a_reading_that_goes_on() {
    let page = Page::with(&repeated(600, |number| format!("<p>This is the paragraph number {number}")));
    let first = text(&page, "interact", json!({"action": "batch", "steps": [{"action": "extract"}], "look": false}));
    let token = first.split_once("1. [there is more: repeat with page_token=").unwrap().1.split_once(']').unwrap().0;
    let rest = text(&page, "interact", json!({"action": "extract", "page_token": token, "max_bytes": 100_000}));
    assert_eq!((first + &rest).matches("paragraph number").count(), 600);
}

#[test]
fn a_tall_screenshot_is_cut_and_says_how_to_get_the_rest() {
    let page = Page::with("<body style='margin: 0; height: 20000px'>");
    let shoot = |mut arguments: Value| {
        (arguments["what"], arguments["full_page"]) = ("screenshot".into(), true.into());
        let content = call(&page, "observe", arguments)["content"].take();
        (content[0]["text"].as_text(), imagesize::blob_size(&bytes(&content[1]["data"])).unwrap().height)
    };
    let (notice, height) = shoot(json!({}));
    assert_eq!(height, 2000);
    let clip = &notice[notice.find('{').unwrap()..];
    assert_eq!(clip, r#"{"x":0,"y":2000,"width":1280,"height":18000}"#);
    let (notice, height) = shoot(json!({"clip": clip, "max_height": 30_000}));
    assert_eq!(height, 8000);
    assert_contains(notice, r#""y":10000"#);
}

#[test]
fn only_a_small_pdf_comes_as_a_file() {
    let page = Page::with("<canvas id=noise width=600 height=600></canvas>");
    let pdf = || call(&page, "interact", json!({"action": "pdf"}))["content"][0].take();
    assert_eq!(pdf()["resource"]["mimeType"], "application/pdf");
    page.js("const dots = new ImageData(600, 600); dots.data.forEach((_, at) => dots.data[at] = Math.random() * 256);
             noise.getContext('2d').putImageData(dots, 0, 0)");
    assert_contains(&pdf()["text"], "browserd pdf");
}

#[test]
fn a_download_is_read_page_by_page_without_the_secrets() {
    let rows = format!("\u{feff}tr0ub4dor\n{}", repeated(1500, |number| format!("row {number},é\n")));
    let site = Site::new().page("/", "<a href=/rows>Rows</a> <a href=/zip>Zip</a>");
    let site = site
        .reply("/rows", Reply::attachment("rows.csv", rows))
        .reply("/zip", Reply::attachment("a.zip", [80, 0, 255]));
    let secrets = json!([{"name": "pin", "value": "tr0ub4dor", "origins": [site.url("")]}]);
    let page = Daemon::shared().session_with(json!({"secrets": secrets})).open(site);
    page.click("text=Rows");
    let (mut all, mut token) = (String::new(), Some(String::new()));
    while let Some(page_token) = token {
        let reply = text(&page, "observe", json!({"what": "download", "page_token": page_token}));
        assert!(reply.len() < 8300, "{} bytes", reply.len());
        token = reply.rsplit_once("page_token=").map(|(_, token)| token.trim_end_matches(']').to_owned());
        all += &reply;
    }
    assert_contains(&all, "<page>\n{{pin}}\nrow 0,é\n");
    assert_eq!(all.matches(",é\n").count(), 1500);
    page.click("text=Zip");
    assert_contains(text(&page, "interact", json!({"action": "read_download"})), "\"a.zip\", 3 bytes. It is not text");
}

#[test]
fn the_url_may_name_the_session_and_each_keeps_its_own_hosts() {
    let (daemon, site) = (Daemon::start(&["--warm-sessions=0"]), Site::new().page("/", ""));
    let interact = |path: &str, arguments: Value| {
        let headers = [("content-type", "application/json"), ("accept", "application/json, text/event-stream")];
        let params = json!({"name": "interact", "arguments": arguments});
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        daemon.request("POST", path, &headers, body.to_string().as_bytes()).ok()["result"]["content"][0]["text"]
            .as_text()
    };
    let away = json!({"action": "navigate", "url": site.other_url("/"), "timeout_ms": 30_000});
    for (path, id) in [("/mcp", "default"), ("/mcp?session=kept", "kept")] {
        daemon.post("/api/sessions", json!({"session_id": id, "allowed_hosts": ["localhost"]})).ok();
        assert_contains(interact(path, json!({"action": "get_session"})), &format!("session {id}:"));
        interact(path, json!({"action": "close_session"}));
    }
    assert_contains(interact("/mcp?session=free", away.clone()), "loaded");
    assert_contains(interact("/mcp?session=free", json!({"action": "get_session"})), "session free:");
    for path in ["/mcp", "/mcp?session=kept"] {
        assert_contains(interact(path, away.clone()), "HOST_NOT_ALLOWED");
    }
}
