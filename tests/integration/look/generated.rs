//! Large pages for the tests of refs and selectors. The same seed always gives the same page.

use fastrand::Rng;

use crate::support::*;

/// They are few, so that they repeat, and some need quoting in a selector.
const NAMES: &[&str] = &[
    "Edit",
    "edit",
    "Edit all",
    "Delete",
    "More",
    "Add to basket",
    "Don't save",
    "Say &quot;yes&quot;",
    "Next &gt;&gt;",
    "{draft} [1]",
    "a\\b = c",
    "Größe",
    "東京 🚀",
    "42",
    "Read the terms that apply to orders which are sent abroad, and to the return of goods that were bought in a sale",
];
const SECTIONS: usize = 14;
/// Each page has two sections with nine of them.
pub const HIDDEN_CONTROLS: usize = 18;

pub struct Generated {
    pub site: Site,
    /// The `data-own` of each control that is not hidden, in the order of the page.
    pub controls: Vec<String>,
}

struct Writer {
    random: Rng,
    controls: Vec<String>,
    frames: Vec<(String, String)>,
}

/// Every page has each kind of section twice.
pub fn generate(seed: u64) -> Generated {
    let mut writer = Writer { random: Rng::with_seed(seed), controls: Vec::new(), frames: Vec::new() };
    let mut kinds: Vec<_> = (0..SECTIONS).collect();
    writer.random.shuffle(&mut kinds);
    let html: String = kinds.into_iter().map(|kind| writer.section(kind)).collect();
    let site = Site::new().page("/", &format!("<title>Page {seed}</title><main>{html}</main>"));
    let site = writer.frames.iter().fold(site, |site, (path, html)| site.page(path, html));
    Generated { site, controls: writer.controls }
}

impl Writer {
    fn section(&mut self, kind: usize) -> String {
        let body = match kind % 7 {
            0 => self.table(),
            1 => self.list(3),
            2 => format!("<form>{}</form>", self.controls(10)),
            3 => self.shadow_root(if kind < 7 { "open" } else { "closed" }),
            4 => self.frame(if kind < 7 { "$SITE" } else { "$OTHER" }),
            5 => self.hidden_parts(),
            _ => self.prose(),
        };
        format!("<section><h2>{}</h2>{body}</section>", self.name())
    }

    fn table(&mut self) -> String {
        let row = |_| format!("<tr><th>{}<td>{}<td>{}", self.name(), self.control(), self.control());
        format!("<table><tr><th>Item<th>First<th>Second{}</table>", (0..12).map(row).collect::<String>())
    }

    fn list(&mut self, depth: usize) -> String {
        if depth == 0 {
            return String::new();
        }
        let item = |_| format!("<li>{}{}</li>", self.control(), self.list(depth - 1));
        format!("<ul>{}</ul>", (0..2).map(item).collect::<String>())
    }

    fn shadow_root(&mut self, mode: &str) -> String {
        let (own, inner, slotted) = (self.controls(3), self.controls(3), self.controls(2));
        let inner = format!("<div><template shadowrootmode=open>{inner}</template></div>");
        format!("<div><template shadowrootmode={mode}>{own}{inner}<slot></slot></template>{slotted}</div>")
    }

    fn frame(&mut self, origin: &str) -> String {
        let (path, html) = (format!("/frame{}", self.frames.len()), self.controls(4) + &self.shadow_root("open"));
        self.frames.push((path.clone(), html));
        format!("<iframe src={origin}{path} width=900 height=400></iframe>")
    }

    /// The hidden controls have the same names as the others, and come before some of them.
    fn hidden_parts(&mut self) -> String {
        let shown = self.controls.len();
        let hidden = ["hidden", "style=display:none", "style=visibility:hidden"]
            .map(|attribute| format!("<div {attribute}>{}</div>", self.controls(3)));
        self.controls.truncate(shown);
        hidden.concat() + &self.controls(3)
    }

    fn prose(&mut self) -> String {
        let sentence = "The parcel leaves our store on the next working day. ";
        (0..6).map(|_| format!("<p>{}{}</p>", sentence.repeat(self.random.usize(2..12)), self.control())).collect()
    }

    fn controls(&mut self, count: usize) -> String {
        (0..count).map(|_| self.control()).collect()
    }

    fn control(&mut self) -> String {
        let (name, number) = (self.name(), self.random.u8(..3));
        let own = format!("c{:08x}", self.random.u32(..));
        let extra = match self.random.u8(..8) {
            0 => format!("id=twin{number}"),
            1 => format!("data-testid=item{number}"),
            2 => format!("name=field{number}"),
            _ => String::new(),
        };
        let attributes = format!("data-own={own} {extra}");
        self.controls.push(own);
        match self.random.u8(..12) {
            0..3 => format!("<a href=/item{number} {attributes}>{name}</a> "),
            3 | 4 => format!("<button type=button {attributes}><b>{name}</b></button> "),
            5 => format!("<button type=button aria-label=\"{name}\" {attributes}>×</button> "),
            6 => format!("<label>{name} <input {attributes}></label> "),
            7 => format!("<label><input type=checkbox {attributes}> {name}</label> "),
            8 => format!("<textarea placeholder=\"{name}\" {attributes}></textarea> "),
            9 => format!("<select aria-label=\"{name}\" {attributes}><option>One<option>Two</select> "),
            10 => format!("<span role=button tabindex=0 {attributes}>{name}</span> "),
            _ => format!("<input {attributes}> "),
        }
    }

    fn name(&mut self) -> &'static str {
        NAMES[self.random.usize(..NAMES.len())]
    }
}
