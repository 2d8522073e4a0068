//! The list of commands in `browserd --help`: the common ones first, and then all the others by topic.

use std::fmt::Write;

use clap::Command;

use crate::api::help;

const COMMON: &[(&str, &str)] = &[
    ("navigate", "Open a URL"),
    ("look", "Show the page's text and controls, with refs to act on"),
    ("click", "Click an element"),
    ("fill", "Set the text of a field"),
    ("select", "Choose an option of a list"),
    ("key_press", "Press a key or a chord"),
    ("wait_for", "Wait for an element, a URL or a condition"),
    ("extract", "Read the page as text, Markdown or records"),
    ("screenshot", "Save a picture of the page"),
    ("serve", "Run the daemon and its dashboard"),
    ("doctor", "Check that Chrome starts, and say how to mend what does not"),
];
/// By the names of the services in the protos.
const TOPICS: &[(&str, &str)] = &[
    ("NavigationService", "Pages and tabs"),
    ("ElementService", "Acting"),
    ("ExtractionService", "Reading"),
    ("NetworkService", "Network"),
    ("CheckpointService", "Logins"),
    ("SessionService", "Sessions"),
    ("FlowService", "Scripts"),
    ("NarrationService", "Watching"),
];
const TEXT_BROWSER: &str = "Text browser";
const OWN: &str = "Tools";
const INDENT: usize = 18;
const WIDTH: usize = 100;

/// Replaces clap's one long list.
pub fn with_overview(command: Command) -> Command {
    let mut text = String::from("Common commands:\n");
    for (name, summary) in COMMON {
        let _ = writeln!(text, "  {name:<0$}{summary}", INDENT - 2);
    }
    let services: Vec<_> = help::topics().map(|topic| (topic.service().to_owned(), topic.name)).collect();
    let topic_of = |name: &str| {
        let service = services.iter().find(|(_, action)| action == name).map(|(service, _)| service);
        let topic = TOPICS.iter().find(|(known, _)| Some(*known) == service.map(String::as_str));
        topic.map_or(if name.contains("itb") { TEXT_BROWSER } else { OWN }, |(_, topic)| topic)
    };
    let names = command.get_subcommands().filter(|command| !command.is_hide_set()).map(Command::get_name);
    let others = names.filter(|name| COMMON.iter().all(|(common, _)| common != name));
    let others: Vec<_> = others.map(|name| (topic_of(name), name)).collect();
    text += "\nMore commands:";
    for topic in TOPICS.iter().map(|(_, topic)| *topic).chain([OWN, TEXT_BROWSER]) {
        let mut line = format!("  {topic}");
        for (_, name) in others.iter().filter(|(own, _)| *own == topic) {
            if line.len() + name.len() >= WIDTH {
                let _ = write!(text, "\n{}", std::mem::take(&mut line));
            }
            line = format!("{line:<0$} {name}", INDENT - 1);
        }
        let _ = write!(text, "\n{line}");
    }
    command.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{text}\n\n`browserd COMMAND --help` explains a command.\n\nOptions:\n{{options}}\n"
    ))
}
