//! Writes XML that is well-formed whatever its text holds.

pub type Attributes = Vec<(&'static str, String)>;

pub fn leaf(name: &str, attributes: Attributes, text: &str) -> String {
    if text.is_empty() {
        format!("<{}/>", opening(name, &attributes))
    } else {
        format!("<{}>{}</{name}>", opening(name, &attributes), escaped(text))
    }
}

pub fn branch(name: &str, attributes: Attributes, children: Vec<String>) -> String {
    // Only tags are indented, because in text the spaces would count.
    let indent = |line: &str| format!("\n{}{line}", if line.trim_start().starts_with('<') { "  " } else { "" });
    let inside: String = children.iter().flat_map(|child| child.lines()).map(indent).collect();
    format!("<{}>{inside}\n</{name}>", opening(name, &attributes))
}

fn opening(name: &str, attributes: &Attributes) -> String {
    let given = attributes.iter().filter(|(_, value)| !value.is_empty());
    given.fold(name.to_owned(), |tag, (key, value)| {
        format!("{tag} {key}=\"{}\"", escaped(value).replace('"', "&quot;").replace('\n', "&#10;"))
    })
}

/// XML has no way to write most control characters.
fn escaped(text: &str) -> String {
    let forbidden = |character: char| {
        (character.is_control() && !"\n\t".contains(character)) || "\u{fffe}\u{ffff}".contains(character)
    };
    text.replace(forbidden, "\u{fffd}").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
