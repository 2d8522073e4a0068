//! Writes the TypeScript side of the bridge from the Rust side.

use std::collections::BTreeMap;

use ts_rs::{Config, TS, TypeVisitor};

use super::operations::{self, Operation};
use super::signals::Signal;
use super::{Item, PageCall, calls};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/injected/bridge.d.ts");

#[derive(Default)]
pub struct Declarations {
    config: Config,
    types: BTreeMap<String, String>,
    calls: String,
    operations: String,
}

impl Declarations {
    pub fn add_call<C: PageCall<Reply: TS + 'static> + TS + 'static>(&mut self) {
        let (request, reply) = (self.name::<C>(), self.name::<C::Reply>());
        // Any call may find that its element has gone.
        let reply = if reply == "null" { "void".into() } else { format!("{reply} | null") };
        let reply = if C::IS_ASYNC { format!("Promise<{reply}>") } else { reply };
        self.calls += &format!("  {}: (request: {request}, target: any) => {reply};\n", C::NAME);
    }

    pub fn add_operation<O: Operation<Done: TS + 'static> + TS + 'static>(&mut self) {
        let (request, done) = (self.name::<O>(), self.name::<O::Done>());
        let kind = if O::KIND == operations::Kind::Act { "ActingOperation" } else { "Operation" };
        self.operations += &format!("  {}: {kind}<{request}, {done}>;\n", O::NAME);
    }

    fn name<T: TS + 'static>(&mut self) -> String {
        self.visit::<T>();
        T::name(&self.config)
    }
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        T::visit_generics(self);
        if T::output_path().is_some() && !self.types.contains_key(&T::ident(&self.config)) {
            self.types.insert(T::ident(&self.config), T::docs().unwrap_or_default() + &T::decl(&self.config));
            T::visit_dependencies(self);
        }
    }
}

#[test]
fn the_declarations_are_current() {
    let mut declarations = Declarations::default();
    calls::declare(&mut declarations);
    operations::declare(&mut declarations);
    declarations.visit::<Signal>();
    declarations.visit::<Item>();
    let Declarations { types, calls, operations, .. } = declarations;
    let types: Vec<_> = types.into_values().collect();
    let written = format!(
        "// Generated from src/page/bridge/ by `make bundle`. Do not edit.\n\n\
         interface Calls {{\n{calls}}}\n\ninterface Operations {{\n{operations}}}\n\n{}\n",
        types.join("\n\n")
    );
    let written: String = written.lines().flat_map(|line| [line.trim_end(), "\n"]).collect();
    if std::env::var_os("BROWSERD_WRITE_DECLARATIONS").is_some() {
        std::fs::write(FILE, &written).unwrap();
    }
    assert!(std::fs::read_to_string(FILE).unwrap() == written, "{FILE} is stale. Run `make bundle`");
}
