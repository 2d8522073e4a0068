//! Every selector and action reaches into frames and shadow roots, with no syntax for it.

use crate::support::*;

const FORM: &str = "<body style='margin:0'><p style='height:400px'></p>
    <label>Name <input id=who></label><select><option>a<option>b</select><input id=box type=checkbox>
    <button style='width:12px;height:12px;padding:0' aria-label=Pay
      onclick='const $ = id => getRootNode().querySelector(id);
        $(`output`).value = [$(`#who`).value, $(`select`).value, $(`#box`).checked, event.isTrusted]'></button>
    <output></output>";

fn framed(html: &str) -> Page {
    let middle =
        "<p style='height:300px'></p><iframe src=$SITE/form style='margin-left:40px;border:9px solid'></iframe>";
    Page::open(Site::new().page("/", html).page("/form", FORM).page("/middle", middle))
}

/// Fills in `FORM`, wherever the page has put it.
#[track_caller]
fn check_form_works(html: &str) {
    let page = framed(html);
    page.type_text("label=Name", "Ada");
    page.act("type", json!({"text": "m"}));
    page.press("Backspace");
    page.act("select", json!({"selector": "select", "value": "b"}));
    page.act("check", json!({"selector": "#box"}));
    page.click(r#"role=button[name="Pay"]"#);
    assert_eq!(page.text("output"), "Ada,b,true,true");
}

#[test]
fn a_same_site_frame() {
    check_form_works("<iframe src=/form></iframe>");
}

#[test]
fn a_cross_site_frame_with_borders_below_the_fold() {
    check_form_works(
        "<p style='height:2000px'></p><iframe src=$OTHER/form style='border:30px solid;padding:25px'></iframe>",
    );
}

#[test]
fn a_frame_nested_across_sites_and_back() {
    check_form_works("<p style='height:900px'></p><iframe src=$OTHER/middle width=500 height=250></iframe>");
}

#[test]
fn a_scaled_frame() {
    check_form_works("<div style='scale:0.6 1.4;margin:150px'><iframe src=$OTHER/form></iframe></div>");
}

#[test]
fn a_zoomed_frame() {
    check_form_works("<div style='zoom:1.7'><iframe src=$OTHER/form style='border:10px solid'></iframe></div>");
}

#[test]
fn a_rotated_and_mirrored_frame_with_another_inside() {
    check_form_works(
        "<iframe src=$OTHER/middle width=500 height=250 style='margin:200px;transform:rotate(115deg) scaleX(-1)'>\
         </iframe>",
    );
}

#[test]
fn a_sandboxed_frame() {
    check_form_works("<iframe src=/form sandbox=allow-scripts></iframe>");
}

#[test]
fn a_srcdoc_frame() {
    check_form_works(&format!("<iframe sandbox=allow-scripts srcdoc=\"{FORM}\"></iframe>"));
}

#[test]
fn a_frame_written_by_its_parent() {
    check_form_works(&format!(
        "<iframe></iframe><script>frames[0].document.write({}); frames[0].document.close()</script>",
        json!(FORM)
    ));
}

#[test]
fn a_frameset() {
    check_form_works("<frameset cols=30%,70%><frame src=about:blank><frame src=$OTHER/form></frameset>");
}

#[test]
fn an_object_element() {
    check_form_works("<object data=$OTHER/form type=text/html></object>");
}

#[test]
fn a_frame_in_a_closed_root() {
    check_form_works("<div><template shadowrootmode=closed><iframe src=$OTHER/form></iframe></template></div>");
}

#[test]
fn a_closed_root() {
    check_form_works(&format!("<div><template shadowrootmode=closed>{FORM}</template></div>"));
}

#[test]
fn a_closed_root_in_an_open_one_in_a_frame() {
    let roots = format!(
        "<div><template shadowrootmode=open><div><template shadowrootmode=closed>{FORM}</template></div></template>\
         </div>"
    );
    check_form_works(&format!("<iframe sandbox=allow-scripts srcdoc=\"{roots}\"></iframe>"));
}

#[test]
fn a_frame_under_a_sticky_bar() {
    check_form_works(
        "<div style='position:fixed;inset:0 0 35% 0;z-index:1'></div><p style='height:1500px'></p>
         <iframe src=$OTHER/form></iframe><p style='height:1500px'></p>",
    );
}

#[test]
fn a_frame_that_allows_no_scripts_is_still_used() {
    let page = framed("<iframe sandbox src=/form></iframe>");
    assert_eq!(page.type_text("label=Name", "Ada")["value"], "Ada");
    assert_eq!(page.receipt("check", json!({"selector": "#box"}))["value"], "true");
}

#[test]
fn the_main_frame_comes_first_unless_its_match_is_worse() {
    let page = Page::with(
        "<iframe id=one srcdoc='<p id=a>Same</p><p id=b>Shown</p><p id=c>Exact</p>'></iframe>
         <iframe id=two srcdoc='<p id=d>Same</p>'></iframe><iframe hidden srcdoc='<p id=e>Twin</p>'></iframe>
         <iframe srcdoc='<p id=f>Twin</p>'></iframe><p id=g>Same</p><p hidden>Shown</p><p>Exactly</p>",
    );
    let ids = ["text=Same", "text=Shown", "text=Exact", "#two >> text=Same", "text=Twin", "//p[@id='d']"];
    assert_eq!(ids.map(|selector| page.attribute(selector, "id")), ["g", "b", "c", "d", "f", "d"]);
    page.call("click", json!({"selector": "text=Same", "strict": true}))
        .fails("SELECTOR_AMBIGUOUS")
        .saying("3 visible");
}

#[test]
fn nth_counts_on_through_frames() {
    let page = Page::with("<button id=a>Add</button><iframe srcdoc='<button id=b>Add</button>'></iframe>");
    for selector in ["text=Add >> nth=1", "{button:2}Add"] {
        assert_eq!(
            page.act("get_attribute", json!({"selector": selector, "name": "id", "timeout_ms": 5000}))["value"],
            "b"
        );
    }
}

#[test]
fn a_cover_in_the_parent_keeps_the_click_from_a_frame() {
    let page = framed(
        "<iframe src=$OTHER/form></iframe><div id=wall style='position:fixed;inset:0' onmousedown='seen.push(1)'>\
         </div>",
    );
    page.briefly("click", json!({"selector": "aria-label=Pay"})).fails("ELEMENT_NOT_ACTIONABLE").saying("div#wall");
    assert_eq!((page.seen(), page.text("output")), (json!([]), String::new()));
}

#[test]
fn a_frame_that_comes_late_and_changes_site_is_found() {
    let site = Site::new()
        .page(
            "/",
            "<body><script>fetch('/gate').then(() => document.body.innerHTML = '<iframe src=$OTHER/hop>\
            </iframe>')</script>",
        )
        .page("/hop", "<script>location = '$SITE/form'</script>");
    let page = Page::open(site.page("/form", FORM));
    assert_eq!(page.through_gate("fill", json!({"selector": "label=Name", "text": "Ada"}))["receipt"]["value"], "Ada");
}

#[test]
fn a_click_waits_for_the_frame_that_it_navigates() {
    let site = Site::new().page("/", "<iframe src=/one></iframe>").page("/one", "<a href=$OTHER/two>On</a>");
    let page = Page::open(site.page("/two", "<a href=$SITE/one>Back</a>"));
    for (link, url) in [("text=On", page.site.other_url("/two")), ("text=Back", page.site.url("/one"))] {
        let receipt = page.click(link);
        assert_eq!(json!([receipt["navigation"]["url"], receipt["url"]]), json!([url, page.site.url("/")]));
    }
}

#[test]
fn a_click_that_removes_its_own_frame_succeeds_once() {
    let site = Site::new().page(
        "/",
        "<iframe id=f src=$OTHER/consent></iframe><script>onmessage = () => { seen.push(1); f.remove() }</script>",
    );
    let page = Page::open(site.page("/consent", "<button onclick='parent.postMessage(1, `*`)'>Accept</button>"));
    page.click("text=Accept");
    page.act("wait_for", json!({"selector": "text=Accept", "state": "detached"}));
    assert_eq!(page.seen(), json!([1]));
}

#[test]
fn a_change_that_removes_its_own_frame_succeeds_once() {
    let form = "<body onchange='parent.seen.push(1); frameElement.replaceWith(frameElement.cloneNode())'>
        <select><option>a<option>b</select><input type=date><input type=file>";
    let page = Page::open(Site::new().page("/", "<iframe src=/form></iframe>").page("/form", form));
    let file = json!({"name": "a.txt", "data": ""});
    let changes = [
        ("select", json!({"selector": "select", "value": "b"})),
        ("fill", json!({"selector": "[type=date]", "text": "2031-09-01"})),
        ("upload", json!({"selector": "[type=file]", "files": [file]})),
    ];
    for (done, (action, parameters)) in changes.into_iter().enumerate() {
        page.act(action, parameters);
        assert_eq!(page.seen(), json!(vec![1; done + 1]), "{action}");
    }
}

#[test]
fn busy_and_unloaded_frames_hold_nothing_up_and_are_told_of() {
    let site = Site::new()
        .page(
            "/",
            "<iframe src=$OTHER/spin></iframe><iframe src=/gate></iframe><iframe src=/form></iframe><h1>Top</h1>",
        )
        .page(
            "/spin",
            "<script>onload = () => setTimeout(() => { navigator.sendBeacon('/spinning'); for (;;); })</script>",
        );
    let page = Page::blank(site.page("/form", FORM));
    page.act("navigate", json!({"url": page.site.url("/"), "wait_until": "dom_content_loaded"}));
    page.site.request("/spinning");
    page.click("text=To");
    assert_eq!(page.type_text("label=Name", "Ada")["value"], "Ada");
    assert_eq!(page.act("list_interactive", json!({}))["total"], 4);
    let gap = "a frame of 127.0.0.1 was too busy to answer";
    for list in ["list_interactive", "list_links", "list_forms", "viewport_text", "extract"] {
        assert_contains(&page.act(list, json!({}))["notice"], gap);
    }
    for filter in [json!({}), json!({"find": "Pay"}), json!({"interactive_only": true})] {
        assert_contains(&page.act("look", filter)["text"], "frame busy or not loaded");
    }
    page.briefly("wait_for", json!({"selector": "#none", "state": "hidden"})).fails("TIMED_OUT").saying(gap);
    let twice = page.act("batch", json!({"steps": [{"action": "list_links"}, {"action": "list_forms"}]}));
    assert_contains(&twice["results"][1]["notice"], gap);
    assert_eq!(twice["notice"], twice["results"][1]["notice"]);
    page.call("eval", json!({"js": "agent.look(); throw 1"})).fails("SCRIPT_FAILED");
    assert_eq!(page.act("screenshot", json!({}))["notice"], "");
    page.briefly("click", json!({"selector": "#none"})).fails("ELEMENT_NOT_FOUND").saying(gap);
    page.go("/form");
}

#[test]
fn an_element_is_not_gone_because_its_frame_is_busy() {
    let site = Site::new().page("/", "<iframe src=$OTHER/work></iframe>").page(
        "/work",
        "<p id=spinner>Working</p><script>fetch('/start').then(() => {
           const request = new XMLHttpRequest();
           request.open('GET', '/gate', false);
           request.send();
           spinner.outerHTML = '<p>Done</p>';
         })</script>",
    );
    let page = Page::open(site.reply("/start", Reply::text("").held()));
    let gone = json!({"selector": "#spinner", "state": "detached", "timeout_ms": 3000});
    let answer = page.during("wait_for", gone.clone(), || page.site.release("/start"));
    answer.fails("TIMED_OUT").saying("too busy");

    page.site.release("/gate");
    page.wait_for("text=Done");
    assert_eq!(page.act("wait_for", gone)["notice"], "");
}

#[test]
fn a_click_by_coordinates_reaches_into_a_frame() {
    let site = Site::new().page("/", "<iframe src=$OTHER/big style='position:fixed;left:0;top:0'></iframe>");
    let page = Page::open(
        site.page("/big", "<button style='position:fixed;inset:0' onclick='innerText = `Hit`'>Big</button>"),
    );
    page.act("hover", json!({"selector": "text=Big"}));
    let receipt = page.receipt("click", json!({"x": 100, "y": 80}));
    assert_eq!(page.text("button"), "Hit");
    assert_eq!(receipt["element"]["tag"], "iframe");
}
