//! The nine `itb_*` commands.

use crate::support::*;

const PAGE: &str = "<title>A & B</title><style>body {margin: 0; height: 3000px; position: relative}
      a, input, button, p {position: absolute; box-sizing: border-box; margin: 0; left: 100px; width: 80px; height: 20px}
    </style><p style=top:0>1 &lt; 2</p><a href='/next?a&b' style=top:50px>Near</a>
    <form name=near style=height:200px><input id=who name=user aria-label='\"Name\"' style=top:100px></form>
    <form name=far style=margin-top:1800px><button style=top:2000px>Send</button></form><a href=/far style=top:2100px>Far</a>";

/// The commands, as links in a folder.
struct Commands(Shell);

impl Commands {
    fn new() -> Self {
        let shell = Shell::new(Daemon::shared());
        assert_eq!(Ran::of(shell.browserd().args(["link-itb", "bin"])).ok().lines().count(), 9);
        Self(shell)
    }

    fn run(&self, name: &str, arguments: &[&str]) -> Ran {
        Ran::of(self.0.command(&self.0.path("bin").join(name)).args(arguments))
    }

    /// What a command prints for a page, as Chrome's XML parser reads it: the chosen attributes of each
    /// element that a CSS selector matches, then its text.
    #[track_caller]
    fn xml(&self, name: &str, page: &Page, selector: &str, attributes: &[&str]) -> Value {
        let xml = json!(self.run(name, &[&page.id]).ok());
        page.js(&format!(
            "const xml = new DOMParser().parseFromString({xml}, 'text/xml');
             if (xml.querySelector('parsererror')) throw new Error('ill-formed: ' + {xml});
             return [...xml.querySelectorAll('{selector}')]
               .map(found => [...{}.map(name => found.getAttribute(name)), found.textContent.trim()])",
            json!(attributes)
        ))
    }
}

#[test]
fn start_leaves_a_browser_of_its_own_running() {
    let (commands, other) = (Commands::new(), Page::with(PAGE));
    let printed = commands.run("itb_start", &[&other.site.url("/")]).ok();
    let (pid, id) = printed.strip_prefix("PID: ").unwrap().split_once("\nSession ID: ").unwrap();
    let session = Session { daemon: other.daemon.clone(), id: id.into() };
    assert_eq!(session.describe()["browser_pid"].to_string(), pid);
    assert_ne!(other.describe()["browser_pid"].to_string(), pid);
    assert_eq!(session.text("p"), "1 < 2");
}

#[test]
fn a_screenshot_is_the_viewport_as_xml() {
    let (commands, page) = (Commands::new(), Page::with(PAGE));
    let read = |selector, attributes| commands.xml("itb_screenshot", &page, selector, attributes);
    assert_contains(&read("text", &[])[0][0], "1 < 2\nNear");
    assert_eq!(
        read("elements > [id]", &["x", "y", "width", "height"]),
        json!([["100", "50", "80", "20", "Near"], ["100", "100", "80", "20", "\"Name\""]])
    );
    commands.run("itb_scroll", &[&page.id, "0", "1900"]).ok();
    assert_eq!(read("scroll", &["y", "max_y"]), json!([["1900", "2280", ""]]));
    assert_eq!(read("visible", &["top", "bottom"]), json!([["1900", "2620", ""]]));
    assert_eq!(read("elements > [id]", &["y"]), json!([["100", "Send"], ["200", "Far"]]));
}

#[test]
fn the_xml_is_well_formed_whatever_the_page_says() {
    let page = Page::with(
        r#"<p id=a></p><input id=b><script>a.textContent = b.value = document.title = '</text>]]>&"\x01\uffff\ud800.'</script>"#,
    );
    assert_contains(&Commands::new().xml("itb_screenshot", &page, "text", &[])[0][0], "</text>]]>&\"");
}

#[test]
fn links_are_those_of_the_whole_page_and_forms_those_in_view() {
    let (commands, page) = (Commands::new(), Page::with(PAGE));
    let fields = || commands.xml("itb_forms", &page, "form > *", &["name", "html_id", "y"]);
    assert_eq!(fields(), json!([["user", "who", "100", "\"Name\""]]));
    commands.run("itb_scroll", &[&page.id, "0", "1900"]).ok();
    assert_eq!(fields(), json!([[null, null, "2000", "Send"]]));
    assert_eq!(
        commands.xml("itb_links", &page, "link", &["url", "y"]),
        json!([[page.site.url("/next?a&b"), "50", "Near"], [page.site.url("/far"), "2100", "Far"]])
    );
}

#[test]
fn a_click_lands_inside_the_element_at_the_point() {
    let (commands, page) = (Commands::new(), Page::with(PAGE));
    page.js("for (const type of ['click', 'dblclick', 'contextmenu'])
               addEventListener(type, event => seen.push(`${type} ${event.target.id}`))");
    for flags in [&[][..], &["--double"], &["--right"]] {
        commands.run("itb_click", &[&[&page.id, "-x", "101", "-y", "101"], flags].concat()).ok();
    }
    assert_eq!(page.seen(), json!(["click who", "click who", "click who", "dblclick who", "contextmenu who"]));
}

#[test]
fn input_types_text_or_holds_keys_together() {
    let (commands, page) = (Commands::new(), Page::with(PAGE));
    page.click("#who");
    commands.run("itb_input", &[&page.id, "-t", "-é 1"]).ok();
    assert_eq!(page.value("#who"), "-é 1");
    page.js("onkeydown = onkeyup = event => { seen.push(`${event.type} ${event.code}`) }; 0");
    commands.run("itb_input", &[&page.id, "-k", "CTRL", "SHIFT", "y"]).ok();
    assert_eq!(
        page.seen(),
        json!([
            "keydown ControlLeft",
            "keydown ShiftLeft",
            "keydown KeyY",
            "keyup KeyY",
            "keyup ShiftLeft",
            "keyup ControlLeft"
        ])
    );
}

#[test]
fn navigate_and_refresh_return_with_the_page_loaded() {
    let (commands, page) = (Commands::new(), Page::blank(Site::new().page("/", PAGE)));
    commands.run("itb_navigate", &[&page.id, &page.site.url("/")]).ok();
    commands.run("itb_refresh", &[&page.id]).ok();
    assert_eq!((page.site.requests("/").len(), page.js("document.readyState")), (2, json!("complete")));
}

#[test]
fn an_unknown_session_is_a_failure_and_is_not_made() {
    assert_contains(Commands::new().run("itb_screenshot", &["never-made"]).failure(), "no session \"never-made\"");
}
