//! Select, Check, SetAttribute, scrolling, and the reads of one element.

use crate::support::*;

const SIZES: &str = "<label>Size <select id=s oninput='seen.push(`input`)' onchange='seen.push(value)'>
    <option value=s>Small<option value=m>l<option value=l>Large<option value=x disabled>Huge<option value=''>None
    </select></label>";

#[test]
fn select_matches_a_value_and_then_a_label() {
    let page = Page::with(SIZES);
    for (wanted, value) in [("l", "l"), ("Small", "s"), ("", "")] {
        assert_eq!(page.receipt("select", json!({"selector": "label=Size", "value": wanted}))["value"], value);
    }
    assert_eq!(page.seen(), json!(["input", "l", "input", "s", "input", ""]));
}

#[test]
fn select_says_which_options_there_are() {
    let page = Page::with(SIZES);
    let select = |value| page.briefly("select", json!({"selector": "#s", "value": value}));
    select("Medium").fails("ELEMENT_NOT_ACTIONABLE").saying(r#"It has: "Small" (s), "l" (m), "Large" (l)"#);
    select("Huge").fails("ELEMENT_NOT_ACTIONABLE").saying("disabled").with_input("not_sent");
    page.call("select", json!({"selector": "#s", "values": ["s", "m"]})).fails("ELEMENT_NOT_ACTIONABLE");
    page.call("select", json!({"selector": "#s"})).fails("INVALID_ARGUMENT");
    assert_eq!((page.value("#s"), page.seen()), (json!("s"), json!([])));
}

#[test]
fn select_waits_for_its_option() {
    let page = Page::with(
        "<select id=s><option>…</select><script>fetch('/gate').then(() => s.add(new Option('Oslo')))</script>",
    );
    assert_eq!(page.through_gate("select", json!({"selector": "#s", "value": "Oslo"}))["receipt"]["value"], "Oslo");
}

#[test]
fn select_replaces_the_choice_of_a_multiple_list() {
    let page = Page::with("<select id=s multiple><option selected>a<optgroup label=g><option>b<option>c</select>");
    page.act("select", json!({"selector": "#s", "values": ["c", "b"]}));
    assert_eq!(page.value("#s"), json!(["b", "c"]));
}

#[test]
fn select_waits_for_the_page_that_it_leads_to() {
    let site = Site::new().page("/", "<select onchange='location = value'><option>-<option>/de</select>");
    let page = Page::open(site.page("/de", "<title>Hallo</title>"));
    assert_eq!(page.receipt("select", json!({"selector": "select", "value": "/de"}))["title"], "Hallo");
}

#[test]
fn select_does_not_reach_behind_a_modal_dialog() {
    let page = Page::with(&format!("{SIZES}<dialog id=d>Wait</dialog><script>d.showModal()</script>"));
    page.briefly("select", json!({"selector": "#s", "value": "l"})).fails("ELEMENT_NOT_ACTIONABLE");
    assert_eq!(page.seen(), json!([]));
}

#[test]
fn check_leaves_a_box_that_is_already_right_alone() {
    let page = Page::with("<input id=c type=checkbox onclick='seen.push(checked)'>");
    for checked in [json!(null), json!(true), json!(false), json!(false)] {
        let receipt = page.receipt("check", json!({"selector": "#c", "checked": checked}));
        assert_eq!(receipt["value"], (checked != false).to_string());
    }
    assert_eq!(page.seen(), json!([true, false]));
}

#[test]
fn check_goes_between_a_label_and_its_hidden_control() {
    for hiding in ["display:none", "opacity:0;position:absolute", "position:absolute;left:-9999px", "width:0;height:0"]
    {
        let page = Page::with(&format!("<input id=c type=checkbox style='{hiding}'><label for=c>Remember me</label>"));
        page.act("check", json!({"selector": "#c"}));
        assert_eq!(page.js("c.checked"), true, "{hiding}");
        page.act("check", json!({"selector": "text=Remember", "checked": false}));
        assert_eq!(page.js("c.checked"), false, "{hiding}");
    }
}

#[test]
fn check_avoids_a_link_in_the_label() {
    let page = Page::with(
        "<label><input id=c type=checkbox hidden>I accept <a href=/terms>the very long terms and conditions</a>\
         </label>",
    );
    assert_eq!(page.receipt("check", json!({"selector": "label=I accept"}))["url"], page.site.url("/"));
    assert_eq!(page.js("c.checked"), true);
}

#[test]
fn check_works_on_switches_radios_and_mixed_boxes() {
    let page = Page::with(
        "<button id=w role=switch aria-checked=false onclick='setTimeout(() => ariaChecked = true, 50)'>Wi-Fi</button>
         <label><input type=radio name=r checked>Tea</label><label><input id=r type=radio name=r>Coffee</label>
         <input id=all type=checkbox><script>all.indeterminate = true</script>",
    );
    for selector in ["role=switch", "label=Coffee", "#all"] {
        page.act("check", json!({"selector": selector}));
    }
    assert_eq!(page.js("[w.ariaChecked, r.checked, all.checked]"), json!(["true", true, true]));
    page.call("check", json!({"selector": "#r", "checked": false})).fails("ELEMENT_NOT_ACTIONABLE");
}

#[test]
fn check_fails_if_the_state_is_not_reached() {
    let page = Page::with("<input id=c type=checkbox onclick='seen.push(1); return false'><p>Text</p>");
    let answer = page.briefly("check", json!({"selector": "#c"}));
    answer.fails("ELEMENT_NOT_ACTIONABLE").saying("still not ticked").with_input("sent");
    assert_eq!(page.seen(), json!([1]));
    page.call("check", json!({"selector": "p"})).fails("ELEMENT_NOT_ACTIONABLE").saying("is not a checkbox");
}

#[test]
fn check_succeeds_on_a_box_whose_row_then_leaves_or_is_drawn_anew() {
    let page = Page::with(
        "<p><input type=checkbox onchange='seen.push(1); parentNode.remove()'></p>
         <p><input type=checkbox onchange='seen.push(2); outerHTML = `<input type=checkbox checked>`'></p>",
    );
    for done in [json!([1]), json!([1, 2])] {
        page.act("check", json!({"selector": "input"}));
        assert_eq!(page.seen(), done);
    }
}

#[test]
fn set_attribute_sets_empties_and_removes() {
    let page = Page::with("<p id=p hidden>x</p>");
    for value in [json!("a \"b\""), json!(""), json!(null)] {
        page.act("set_attribute", json!({"selector": "#p", "name": "data-x", "value": value}));
        assert_eq!(page.attribute("#p", "data-x"), value);
    }
    page.call("set_attribute", json!({"selector": "#p", "name": "a b"})).fails("INVALID_ARGUMENT");
    page.call("get_attribute", json!({"selector": "#p"})).fails("INVALID_ARGUMENT").saying("name is required");
}

#[test]
fn scroll_goes_to_a_position_or_by_a_distance() {
    let page = Page::with(
        "<html style='scroll-behavior:smooth'><body style='margin:0;width:3000px;height:3000px' \
         onscroll='seen.push(scrollY)'>",
    );
    let scroll = |parameters| {
        let reply = page.act("scroll", parameters);
        assert_eq!(page.js("[scrollX, scrollY]"), json!([reply["x"], reply["y"]]));
        json!([reply["x"], reply["y"]])
    };
    assert_eq!(scroll(json!({"x": 100, "y": 500})), json!([100, 500]));
    assert_eq!(scroll(json!({"y": -200, "relative": true})), json!([100, 300]));
    assert_eq!(scroll(json!({"x": 0})), json!([0, 300]));
    let end = page.act("scroll", json!({"y": 1e9}));
    assert_eq!((&end["y"], &end["max_y"]), (&page.js("scrollY"), &page.js("3000 - visualViewport.height")));
    page.wait_for_js("seen.at(-1) == scrollY");
    page.call("scroll", json!({})).fails("INVALID_ARGUMENT");
}

#[test]
fn scroll_finds_the_pane_that_scrolls() {
    let page = Page::with(
        "<main id=m style='position:fixed;inset:0;overflow:auto'><p style='height:3000px;margin:0'>Long</p></main>",
    );
    page.act("scroll", json!({"y": 100}));
    page.act("scroll", json!({"selector": "text=Long", "y": 50, "relative": true}));
    assert_eq!(page.js("m.scrollTop"), 150);
}

#[test]
fn scroll_to_brings_an_element_into_view_through_its_scrollers() {
    let page = Page::with(
        "<p style='height:2000px'></p><div style='height:200px;overflow:auto'><p style='height:2000px'></p>\
         <p id=end>End</div>
         <script>new IntersectionObserver(([e]) => e.isIntersecting && seen.push('in view')).observe(end)</script>",
    );
    page.act("scroll_to", json!({"selector": "text=End"}));
    page.wait_for_js("seen == 'in view'");
}

#[test]
fn get_text_gives_rendered_text_trimmed() {
    let page = Page::with(
        "<div id=a>  One   <b>two</b><span hidden>no</span><style>b{}</style><br>three </div>
         <pre id=b> x\n  y </pre><p id=c hidden> Unseen </p><p id=d></p><svg><text id=e y=20>Chart</text></svg>
         <p id=f><span><template shadowrootmode=open>Dear <slot></slot>,</template>Ada</span> hello</p>
         <div id=g><template shadowrootmode=open><pre>a\n  b</pre></template></div>",
    );
    let texts = ["#a", "#b", "#c", "#d", "#e", "#f", "#g"].map(|selector| page.text(selector));
    assert_eq!(texts, ["One two\nthree", "x\n  y", "Unseen", "", "Chart", "Dear Ada, hello", "a\n  b"]);
}

#[test]
fn get_text_leaves_the_same_gaps_inside_a_shadow_root() {
    let content = "<table><tr><td>a<td><slot>b</slot></table>on <ruby><slot>one</slot></ruby> line";
    let page = Page::with(&format!("<div id=host><template shadowrootmode=open>{content}</template></div>"));
    assert_eq!(page.text("#host"), "a\tb\non one line");
}

#[test]
fn get_text_takes_in_closed_roots() {
    let page = Page::with("<div>Total: <span><template shadowrootmode=closed>42</template></span></div>");
    assert_eq!(page.text("div"), "Total: 42");
}

#[test]
fn get_value_reads_the_live_value_of_any_control() {
    let page = Page::with(
        "<input id=a value=old><input id=b type=hidden value=h><output id=c>3</output><p id=d>Text</p>
         <script>a.value = ' new '</script>",
    );
    assert_eq!(["#a", "#b", "#c"].map(|selector| page.value(selector)), [" new ", "h", "3"]);
    assert_eq!(page.attribute("#a", "value"), "old");
    page.call("get_value", json!({"selector": "#d"})).fails("ELEMENT_NOT_ACTIONABLE").saying("get_text");
}

#[test]
fn a_box_that_only_leads_to_another_page_is_clicked() {
    let page = Page::open(
        Site::new()
            .page("/", "<input type=checkbox onclick='location = `/next`; return false'>")
            .page("/next", "<title>Next</title>"),
    );
    assert_eq!(page.receipt("check", json!({"selector": "input"}))["title"], "Next");
}
