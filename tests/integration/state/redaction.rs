//! No RPC gives a secret away. The descriptors list them, so that a new one cannot go untested.

use crate::faces::tenants::rpcs;
use crate::support::*;

const SECRET: &str = "tr0ub4dor";
/// Once it has the secret, it repeats that wherever a page can, at every sign of life.
const ECHO: &str =
    "<form><input id=field name=q><select id=list><option id=option>a</select><input id=box type=checkbox>
    <input id=file type=file></form><a id=link>link</a><p id=echo>echo</p><button id=button>button</button><script>
    function repeat() {
      const value = sessionStorage.value ??= field.value;
      document.title = field.value = echo.textContent = echo.title = button.textContent = option.textContent = value;
      box.ariaLabel = file.ariaLabel = link.textContent = link.download = value;
      link.href = '/file?' + value;
      history.replaceState(null, '', '?' + value);
      console.error(value); fetch('/echo?' + value).then(reply => reply.text()); alert(value);
    }
    if (sessionStorage.value) repeat();
    for (const type of ['input', 'click', 'focusin', 'mouseover', 'keydown'])
      addEventListener(type, () => field.value && repeat());
    </script>";

fn parameters(rpc: &str, page: &Page) -> Value {
    let url = page.site.url("/");
    let script = "({[document.title]: [document.title]})";
    let steps = format!(
        "const text = agent.interact({{action: 'get_text', selector: '#echo'}}); console.log(text); [text, '{SECRET}']"
    );
    match rpc {
        "Navigate" | "NewTab" => json!({"url": url}),
        "SwitchTab" => json!({"tab_id": 1}),
        "SaveState" | "LoadState" | "DeleteState" => json!({"snapshot_name": "echo"}),
        "ImportState" => {
            json!({"snapshot_name": "other", "content": "[{\"name\": \"a\", \"value\": \"\", \"domain\": \"localhost\"}]"})
        }
        "Click" => json!({"selector": "#link"}),
        "Hover" | "Focus" | "ScrollTo" | "WaitFor" | "Highlight" | "GetText" | "Count" | "Expect" => {
            json!({"selector": "#button"})
        }
        "Drag" => json!({"selector": "#button", "target": "#echo"}),
        "Type" | "Fill" => json!({"selector": "#field", "text": "{{key}}"}),
        "GetValue" => json!({"selector": "#field"}),
        "Select" => json!({"selector": "#list", "value": SECRET}),
        "Check" => json!({"selector": "#box"}),
        "KeyPress" => json!({"text": "Shift"}),
        "Scroll" => json!({"y": 10}),
        "GetAttribute" => json!({"selector": "#echo", "name": "title"}),
        "SetAttribute" => json!({"selector": "#echo", "name": "lang", "value": SECRET}),
        "Upload" => json!({"selector": "#file", "files": [{"name": SECRET, "data": ""}]}),
        "ExecuteJs" => json!({"script": script}),
        "Screenshot" => json!({"annotate": true}),
        "SetContent" => json!({"html": format!("<title>{SECRET}</title>")}),
        "SetClock" => json!({"advance_ms": 1}),
        "SetCookies" => json!({"cookies": [{"name": "echo", "value": SECRET, "url": url}]}),
        "DeleteCookies" => json!({"name": SECRET}),
        "AddRoute" => json!({"url": format!("/mock?{SECRET}")}),
        "SendRequest" => json!({"url": page.site.url("/echo")}),
        "ResolveRequest" => {
            page.route(json!({"url": "/held", "hold": true}));
            let receipt = page.receipt(
                "execute_js",
                json!({"script": "void fetch('/held?' + field.value, {method: 'POST', body: field.value})"}),
            );
            assert_lacks(&receipt, SECRET);
            json!({"id": receipt["held_requests"][0]["id"]})
        }
        "StopHar" => {
            page.js("await (await fetch('/echo?' + field.value, {method: 'POST', body: field.value})).text(); 0");
            json!({})
        }
        "GetRequest" => {
            json!({"id": page.act("list_requests", json!({"find": "/echo?", "newest_first": true}))["requests"][0]["id"]})
        }
        "GetResponseBody" => {
            page.js("await (await fetch('/echo?read')).text(); 0");
            json!({"id": page.act("list_requests", json!({"find": "/echo?read", "newest_first": true}))["requests"][0]["id"]})
        }
        "Subtitle" | "SetClipboard" => json!({"text": SECRET}),
        "Batch" => json!({"steps": [{"action": "execute_js", "script": script}]}),
        "Eval" => json!({"js": format!("File.write('flows/echo.js', {}); {steps}", json!(steps))}),
        "RunFlow" => json!({"path": "flows/echo.js"}),
        "UpdateSession" => json!({"toasts": false}),
        _ => json!({}),
    }
}

#[test]
fn no_rpc_shows_a_declared_secret() {
    let site = Site::new()
        .page("/", ECHO)
        .reply("/echo", Reply::text(SECRET))
        .reply("/file", Reply::attachment(SECRET, "file"));
    let secrets = json!([{"name": "key", "value": SECRET, "origins": [site.url("")]}]);
    let page = Daemon::start(&["--warm-sessions=0"]).session_with(json!({"secrets": secrets})).open(site);
    let (daemon, events, mut screen) = (&page.daemon, page.watch("events"), page.watch("screen"));
    page.fill("#field", "{{key}}");
    let mut rpcs: Vec<_> = rpcs().iter().map(|rpc| rpc.name().to_owned()).collect();
    let last = [
        "ListCookies",
        "ListDownloads",
        "ReadDownload",
        "ListSessions",
        "NewTab",
        "CloseTab",
        "SwitchTab",
        "Navigate",
        "Back",
        "Forward",
        "SetContent",
        "CloseSession",
    ];
    rpcs.sort_by_key(|rpc| last.iter().position(|name| name == rpc));
    for rpc in &rpcs {
        let reply = match rpc.as_str() {
            // A state is for logging in with. The others answer nothing that a page wrote, or are read below.
            "ExportState" | "SendInput" | "WatchEvents" => continue,
            "CreateSession" => daemon.post("/api/sessions", json!({"secrets": secrets})).ok(),
            "ListSessions" => daemon.get("/api/sessions").ok(),
            "WatchScreen" => screen.next().unwrap(),
            "ReadDownload" => {
                let id = page.act("list_downloads", json!({}))["downloads"][0]["id"].as_text();
                let answer = daemon.get(&format!("/sessions/{}/downloads/{id}", page.id));
                assert_eq!(answer.body, b"file");
                format!("{:?}", answer.headers).into()
            }
            _ => {
                let mut given = parameters(rpc, &page);
                given["look"] = true.into();
                let answer = page.call(rpc, given);
                assert_eq!(answer.status, 200, "{rpc}: {}", answer.json);
                answer.json
            }
        };
        assert!(!reply.to_string().contains(SECRET), "{rpc}: {reply}");
    }
    let told = json!(events.collect::<Vec<_>>());
    assert_contains(&told, "{{key}}");
    assert_lacks(&told, SECRET);
    assert_lacks(daemon.log(), SECRET);
}
