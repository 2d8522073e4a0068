//! Compiles the protos, and lists the RPCs and actions that they declare.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use heck::{ToSnakeCase, ToUpperCamelCase};
use protox::prost_reflect::{DescriptorPool, FieldDescriptor, Kind};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo:rerun-if-changed=proto");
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
