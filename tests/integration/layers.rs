//! The source's imports point down. docs/architecture.md draws the layers.

use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::source_files;

/// For each folder that has folders of code in it, its layers from the bottom. `*` is the files not named, and the
/// folder's `mod.rs` is on top. Files of one layer may use each other, but a folder uses only what is below it.
const LAYERS: &[(&str, &[&str])] = &[
    (
        "src",
        &[
            "error words limits locations address tls cluster_lease compression metrics notices processes unescaped url_pattern",
            "api selector chrome",
            "call client secrets timeline checkpoint egress perf agent totp logins exchange http_message",
            "har",
            "trace",
            "profile store",
            "page cluster",
            "look",
            "actions",
            "session",
            "daemon",
            "mcp",
            "server",
            "cli fuzz properties",
            "bin",
        ],
    ),
    (
        "src/page",
        &[
            "model",
            "bridge",
            "network find",
            "emulation read",
            "targets",
            "navigation watch",
            "outcome",
            "input script storage request",
            "events",
            "lifecycle devtools",
        ],
    ),
    ("src/page/watch", &["*", "recording", "watchers"]),
    ("src/injected", &["dom", "visible", "aria", "select settle", "act", "widgets", "look standalone", "*"]),
    ("src/actions", &["read", "*"]),
    ("src/session", &["pool flow_export", "handle", "run", "lifecycle", "live devtools"]),
    ("src/server", &["status unauthenticated peer_user tickets", "routes", "refusal", "cluster", "auth", "*"]),
    ("src/server/routes", &["body", "one_call", "*"]),
    ("src/cli", &["*", "demo flow itb"]),
];

/// The folders that lead to a file, and then its name with no extension.
type Place = Vec<String>;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn place_of(file: &Path) -> Place {
    let relative = file.strip_prefix(root()).unwrap().with_extension("");
    relative.iter().map(|part| part.to_string_lossy().into()).collect()
}

/// Follows the steps of a path from a module or a folder.
fn resolve<'a>(from: &[String], steps: impl Iterator<Item = &'a str>) -> Place {
    let mut place = from.to_vec();
    for step in steps {
        match step {
            "crate" => place.truncate(1),
            "super" | ".." => drop(place.pop()),
            "" | "." | "self" => {}
            name => place.push(name.into()),
        }
    }
    place
}

struct Patterns {
    ignored: Regex,
    path: Regex,
    import: Regex,
}

impl Patterns {
    fn new() -> Self {
        let pattern = |source| Regex::new(source).unwrap();
        Self {
            ignored: pattern(r"//.*|pub\([^)]*\)|(?s)#\[cfg\(test\)\]\nmod \w+ \{.*"),
            path: pattern(r"\b((?:crate|super)\b(?:::\w+)*)(?:::\{([^;]*)\})?"),
            import: pattern(r#"(?:from |import\(|import )['"](\.[^'"]*)\.js['"]"#),
        }
    }

    fn imports(&self, file: &Place, source: &str) -> Vec<Place> {
        let folder = &file[..file.len() - 1];
        if file[1] == "injected" {
            return self.import.captures_iter(source).map(|found| resolve(folder, found[1].split('/'))).collect();
        }
        let module = if ["mod", "lib"].contains(&file[folder.len()].as_str()) { folder } else { file };
        let mut imports = Vec::new();
        for found in self.path.captures_iter(&self.ignored.replace_all(source, "")) {
            let start = resolve(module, found[1].split("::"));
            let ends = found.get(2).map_or("", |list| list.as_str()).trim().trim_end_matches(',').split(',');
            imports.extend(ends.map(|end| resolve(&start, end.trim().split("::"))));
        }
        imports
    }
}

/// What is wrong with one import, if anything.
fn fault(from: &Place, to: &Place) -> Option<String> {
    let shared = from[..from.len() - 1].iter().zip(to).take_while(|(ours, theirs)| ours == theirs).count();
    let folder = from[..shared].join("/");
    let path = |name: &str| root().join(&folder).join(name);
    let is_file = |name: &str| ["rs", "js"].iter().any(|extension| path(name).with_extension(extension).is_file());
    // A folder beside a file of its name holds that file's assets.
    let is_folder = |name: &str| path(name).is_dir() && !is_file(name);
    // Whatever is neither is an item of the folder's `mod.rs`.
    let used = to.get(shared).map(String::as_str).filter(|name| is_folder(name) || is_file(name)).unwrap_or("mod");
    let user = from[shared].as_str();
    let among_files = !is_folder(user) && !is_folder(used);
    let Some((_, layers)) = LAYERS.iter().find(|(listed, _)| *listed == folder) else {
        return (!among_files).then(|| format!("{folder} has no layers"));
    };
    let find = |name: &str| layers.iter().position(|layer| layer.split(' ').any(|listed| listed == name));
    let layer = |name: &str| match name {
        "mod" | "lib" => Some(layers.len()),
        _ => find(name).or_else(|| find("*").filter(|_| !is_folder(name))),
    };
    match (layer(user), layer(used)) {
        (Some(upper), Some(lower)) if upper > lower || (upper == lower && among_files) => None,
        (Some(_), Some(_)) => Some(format!("{} uses {folder}/{used}, which is not below it", from.join("/"))),
        _ => Some(format!("{folder}/{user} or {folder}/{used} is in no layer")),
    }
}

fn faults(patterns: &Patterns, file: &Path, source: &str) -> Vec<String> {
    let place = place_of(file);
    patterns.imports(&place, source).iter().filter_map(|import| fault(&place, import)).collect()
}

fn code() -> impl Iterator<Item = (PathBuf, String)> {
    let is_code = |file: &PathBuf| match file.extension().and_then(|extension| extension.to_str()) {
        Some("rs") => !file.ends_with("tests.rs"),
        extension => extension == Some("js") && file.starts_with(root().join("src/injected")),
    };
    source_files("src").into_iter().filter(is_code).map(|file| (file.clone(), std::fs::read_to_string(file).unwrap()))
}

#[test]
fn no_import_points_up_or_closes_a_cycle_between_folders() {
    let patterns = Patterns::new();
    let found: Vec<_> = code().flat_map(|(file, source)| faults(&patterns, &file, &source)).collect();
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn a_wrong_import_is_found_however_it_is_written() {
    let patterns = Patterns::new();
    for (file, source) in [
        ("src/page/model/tab.rs", "use crate::session::Sessions;"),
        ("src/page/model/tab.rs", "use crate::page::{\n    model::Frame,\n    bridge,\n};"),
        ("src/page/model/tab.rs", "use crate::page::Tab;"),
        ("src/page/model/mod.rs", "fn f() { super::find::find() }"),
        ("src/page/find/search.rs", "use super::super::network;"),
        ("src/injected/dom/tree.js", "import { walk } from '../visible/walk.js';"),
    ] {
        assert_eq!(faults(&patterns, &root().join(file), source).len(), 1, "{file}: {source}");
    }
}

/// A method that is added from above would let the layers below call up without any import.
#[test]
fn a_type_has_its_methods_in_its_own_folder() {
    let [declared, extended] =
        [r"(?m)^\s*(?:pub\S* )?(?:struct|enum) (\w+)", r"(?m)^impl(?:<[^>]*>)? (\w+)(?:<[^>]*>)? \{"]
            .map(|pattern| Regex::new(pattern).unwrap());
    let names = |pattern: &Regex| -> Vec<(PathBuf, String)> {
        let in_file = |(file, source): (PathBuf, String)| -> Vec<_> {
            pattern.captures_iter(&source).map(|found| (file.parent().unwrap().into(), found[1].into())).collect()
        };
        code().flat_map(in_file).collect()
    };
    let declared = names(&declared);
    // What is declared nowhere comes from a macro or a proto, as do the API's types and a session's events.
    let is_generated = |(folder, name): &(PathBuf, String)| {
        folder.ends_with("src/api") || name == "Event" || declared.iter().all(|(_, known)| known != name)
    };
    let is_at_home = |method: &(PathBuf, String)| declared.contains(method) || is_generated(method);
    let strays: Vec<_> = names(&extended).into_iter().filter(|method| !is_at_home(method)).collect();
    assert!(strays.is_empty(), "{strays:#?}");
}
