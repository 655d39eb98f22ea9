//! Which libraries a script gets, and what of them reaches beyond the engine.

use super::{
    GLOBALS, LOADED, base, coroutine, debug, intrinsics, io, math, os, package, registered_table, string,
    table, utf8,
};
use crate::heap::{OutOfMemory, Value};
use crate::lua::lang::Vm;
use crate::lua::object::table::Table;

type Opener = fn(&mut Vm) -> Result<Table, OutOfMemory>;

const LIBRARIES: [(&str, Opener); 10] = [
    ("_G", base::open),
    ("package", package::open),
    ("coroutine", coroutine::open),
    ("table", table::open),
    ("io", io::open),
    ("os", os::open),
    ("string", string::open),
    ("math", math::open),
    ("utf8", utf8::open),
    ("debug", debug::open),
];

/// By library, the functions that need [`Permissions::files`].
const FILE_FUNCTIONS: [(&str, &[&str]); 3] = [
    ("_G", &["dofile", "loadfile"]),
    ("package", &["loadlib", "searchpath"]),
    ("io", &["open", "popen", "tmpfile"]),
];
/// The functions of `os` that need [`Permissions::system`].
const SYSTEM_FUNCTIONS: &[&str] = &["execute", "getenv", "remove", "rename", "tmpname"];

/// What a script may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Permissions {
    /// One bit for each of [`LIBRARIES`].
    libraries: u16,
    /// Files and commands, through `io`, `require` and their kin. The standard streams need no permission.
    pub files: bool,
    /// Files, commands and the environment, through `os`.
    system: bool,
    exit: bool,
    /// Loading what `string.dump` wrote.
    pub binary_chunks: bool,
}

impl Default for Permissions {
    fn default() -> Permissions {
        Permissions::ALL
    }
}

impl Permissions {
    /// What the `lua` command allows.
    pub const ALL: Permissions =
        Permissions { libraries: !0, files: true, system: true, exit: true, binary_chunks: true };

    /// For a command that runs a script which it does not trust.
    pub fn sandbox() -> Permissions {
        Permissions {
            libraries: !bits_of(&["debug"]),
            files: false,
            system: false,
            binary_chunks: false,
            exit: true,
        }
    }

    /// Everything but `debug`, with which a script can break what its host relies on.
    pub fn without_debug() -> Permissions {
        Permissions { libraries: !bits_of(&["debug"]), ..Permissions::ALL }
    }

    /// Takes away whatever reaches outside an embedded engine.
    pub fn confine(self) -> Permissions {
        let libraries = self.libraries & !bits_of(&["debug", "io"]);
        Permissions { libraries, files: false, system: false, exit: false, ..self }
    }

    /// Adds `io`, and files for `require` and its kin.
    pub fn with_files(self) -> Permissions {
        Permissions { libraries: self.libraries | bits_of(&["io"]), files: true, ..self }
    }

    /// Adds what `os` has for files, commands and the environment, if that library is there.
    pub fn with_system(self) -> Permissions {
        Permissions { system: true, ..self }
    }

    /// The whole of each of these libraries, and the basic functions. The error is a message.
    pub fn of(names: &[&str]) -> Result<Permissions, String> {
        if let Some(unknown) = names.iter().find(|&&name| name != "base" && bits_of(&[name]) == 0) {
            let known = LIBRARIES[1..].iter().map(|library| library.0).collect::<Vec<_>>().join(", ");
            return Err(format!("there is no library '{unknown}': the libraries are base, {known}"));
        }
        Ok(Permissions {
            libraries: bits_of(names) | bits_of(&["_G"]),
            files: names.contains(&"io"),
            ..Permissions::ALL
        })
    }

    fn withheld(self, library: &str) -> impl Iterator<Item = &'static str> {
        let files = FILE_FUNCTIONS.into_iter().filter(move |entry| entry.0 == library && !self.files);
        let system = (library == "os" && !self.system).then_some(SYSTEM_FUNCTIONS);
        let exit = (library == "os" && !self.exit).then_some("exit");
        files.map(|entry| entry.1).chain(system).flatten().copied().chain(exit)
    }
}

fn bits_of(names: &[&str]) -> u16 {
    (0..).zip(LIBRARIES).filter(|(_, library)| names.contains(&library.0)).map(|(bit, _)| 1 << bit).sum()
}

/// Opens the libraries, as globals and in `package.loaded`.
pub fn open(vm: &mut Vm, permissions: Permissions) -> Result<(), OutOfMemory> {
    let globals = vm.language.globals;
    let registry = vm.language.registry;
    let loaded = registered_table(vm, LOADED)?;
    vm.language.library.permissions = permissions;
    registry.set_item(&mut vm.heap, GLOBALS, globals.into())?;
    for (_, (name, _)) in (0..).zip(LIBRARIES).filter(|(bit, _)| permissions.libraries & 1 << bit != 0) {
        let library = make_library(vm, name)?;
        permissions.withheld(name).try_for_each(|function| library.set_named(vm, function, Value::NIL))?;
        globals.set_named(vm, name, library)?;
        loaded.set_named(vm, name, library)?;
    }
    Ok(())
}

/// The whole of one library, whose basic functions are named `_G`.
pub fn make_library(vm: &mut Vm, name: &str) -> Result<Table, OutOfMemory> {
    let (_, open) = LIBRARIES.into_iter().find(|library| library.0 == name).expect("there is such a library");
    let library = open(vm)?;
    intrinsics::register(vm, name, library);
    Ok(library)
}
