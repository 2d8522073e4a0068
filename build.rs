//! Compiles the protos, lists the RPCs and actions that they declare, and joins the in-page modules.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use heck::{ToSnakeCase, ToUpperCamelCase};
use protox::prost_reflect::{DescriptorPool, FieldDescriptor, Kind};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A form's field named `matches` takes the place of that member on the form, in every world. The
/// library uses these under another name instead.
const UNSHADOWED: &str = "checkVisibility( closest( contains( getAnimations( getAttribute( getBoundingClientRect( \
    getClientRects( getRootNode( hasAttribute( matches( querySelector( querySelectorAll( \
    assignedSlot childNodes firstChild localName nextSibling parentElement shadowRoot";

fn main() -> Result<()> {
    println!("cargo:rerun-if-changed=proto");
    println!("cargo:rerun-if-changed=src/injected");
    let out = PathBuf::from(env::var("OUT_DIR")?);

    let mut compiler = protox::Compiler::new(["proto"])?;
    compiler.include_source_info(true).include_imports(true).open_files(files_in("proto/browserd/v1", "proto")?)?;
    fs::write(out.join("descriptors.bin"), compiler.encode_file_descriptor_set())?;
    fs::write(out.join("rpcs.rs"), list_rpcs(&compiler.descriptor_pool())?)?;
    prost_build::Config::new()
        .btree_map(["."])
        .enum_attribute(".", "#[non_exhaustive]")
        .compile_fds(compiler.file_descriptor_set())?;
    // prost derives these by a message's fields, so a new field could take them from programs that rely on them.
    let messages = out.join("browserd.v1.rs");
    fs::write(
        &messages,
        fs::read_to_string(&messages)?.replace("Copy, PartialEq", "PartialEq").replace("Eq, Hash, ::prost", "::prost"),
    )?;

    fs::write(out.join("library.js"), join_modules()?)?;
    Ok(())
}

fn files_in(folder: &str, extension: &str) -> Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    Ok(paths)
}

/// Writes the invocations of the macros in src/api/action.rs.
fn list_rpcs(pool: &DescriptorPool) -> Result<String> {
    let step = pool.get_message_by_name("browserd.v1.Step").ok_or("flow.proto has no Step")?;
    let (mut rpcs, mut actions) = (String::new(), String::new());
    for service in pool.services() {
        for method in service.methods() {
            let (rpc, name) = (method.name().to_upper_camel_case(), method.name().to_snake_case());
            let kind = if method.is_server_streaming() { "StreamingRpc" } else { "Rpc" };
            let path = format!("/{}/{}", service.full_name(), method.name());
            writeln!(rpcs, "rpc!({kind}, {rpc}Request, {rpc}Response, {path:?});")?;
            if step.get_field_by_name(&name).is_some() {
                let receipt = if method.output().get_field_by_name("receipt").is_some() { "receipt" } else { "" };
                let perf_diff = if method.output().get_field_by_name("perf_diff").is_some() { "perf_diff" } else { "" };
                let is_text = |field: &FieldDescriptor| field.kind() == Kind::String && field.number() > 2;
                let texts: Vec<_> =
                    method.input().fields().filter(is_text).map(|field| field.name().to_owned()).collect();
                writeln!(
                    actions,
                    "({rpc}, {name:?}, {rpc}Request, {rpc}Response, [{receipt}], [{perf_diff}], [{}])",
                    texts.join(" ")
                )?;
            }
        }
    }
    Ok(format!("{rpcs}actions! {{\n{actions}}}\n"))
}

/// Puts the modules into one function for the loader. In a strict block, two top-level names that clash are a
/// syntax error.
fn join_modules() -> Result<String> {
    let mut paths = Vec::new();
    for folder in ["", "/act", "/aria", "/dom", "/look", "/select", "/visible"] {
        paths.extend(files_in(&format!("src/injected{folder}"), "js")?);
    }
    // Functions can be called before their place in the script, but not the variables that they use.
    paths.sort_by_key(|path| (!path.ends_with("memo.js"), path.ends_with("main.js")));
    let loader = fs::read_to_string("src/injected/standalone/loader.js")?;
    let (_, install) = loader.split_once("\nexport ").ok_or("loader.js exports nothing")?;
    let mut script = format!("'use strict';\n({install})(function () {{{{\n");
    let names: Vec<_> = UNSHADOWED.split(' ').map(|member| member.trim_end_matches('(')).collect();
    script += &format!(
        "for (const name of {names:?}) for (const {{ prototype }} of [Node, Element, Document, DocumentFragment, Range]) {{
           const member = Object.getOwnPropertyDescriptor(prototype, name);
           if (member) Object.defineProperty(prototype, name + '$', member);
         }}\n"
    );
    for path in paths {
        let mut module = fs::read_to_string(path)?;
        for (member, name) in UNSHADOWED.split(' ').zip(&names) {
            module = module.replace(&format!(".{member}"), &format!(".{}", member.replace(name, &format!("{name}$"))));
        }
        let mut rest = module.trim_start();
        while !rest.is_empty() {
            let (piece, after) =
                rest.split_once(if rest.starts_with("/*") { "*/" } else { "\n" }).unwrap_or((rest, ""));
            if !["import ", "//", "/*"].iter().any(|start| piece.starts_with(start)) {
                writeln!(script, "{}", piece.strip_prefix("export ").unwrap_or(piece))?;
            }
            rest = after.trim_start();
        }
    }
    Ok(script + "return library;\n}});\n")
}
