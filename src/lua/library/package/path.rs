//! Search paths: their defaults, and finding a file in one.

use crate::host::OpenMode;
use crate::lua::lang::error::Error;
use crate::lua::lang::{Vm, work};
use crate::lua::library::NO_ENVIRONMENT;
use crate::lua::library::buffer::Buffer;
use crate::lua::library::io::SYSTEM_CALL_UNITS;

/// `package.config`.
pub const CONFIG: &[u8] = b"/\n;\n?\n!\n-\n";

/// Where Lua's own build, LuaRocks and Debian install modules, and then the current folder. `@` is the version.
const LUA_FOLDERS: [&str; 4] = ["/usr/local/share/lua/@", "/usr/local/lib/lua/@", "/usr/share/lua/@", "."];
/// Where `luarocks --local` installs them, within the home folder.
const USER_ROCKS: &str = "/.luarocks/share/lua/@";
/// Debian ships many libraries for older versions only, though they run on later ones. These come last, so
/// that they change only a search that would have failed.
const OLDER_FOLDER: &str = "/usr/share/lua/@";
const VERSIONS: [&str; 4] = ["5.4", "5.3", "5.2", "5.1"];

/// Likewise for C modules.
const C_PATH: &str = "/usr/local/lib/lua/@/?.so;/usr/lib/x86_64-linux-gnu/lua/@/?.so;\
    /usr/lib/aarch64-linux-gnu/lua/@/?.so;/usr/lib/lua/@/?.so;/usr/local/lib/lua/@/loadall.so;./?.so";
const USER_C_ROCKS: &str = "/.luarocks/lib/lua/@/?.so";

fn with_version(template: &str, version: &str) -> Vec<u8> {
    template.as_bytes().split(|&byte| byte == b'@').collect::<Vec<_>>().join(version.as_bytes())
}

fn variable(vm: &mut Vm, name: &str) -> Option<Vec<u8>> {
    let is_ignored = vm.language.registry.named(vm, NO_ENVIRONMENT).is_truthy();
    vm.host.environment(name.as_bytes()).filter(|_| !is_ignored)
}

pub fn for_lua(vm: &mut Vm) -> Vec<u8> {
    let version = vm.language.dialect.name();
    let mut folders = Vec::from(LUA_FOLDERS.map(|folder| with_version(folder, version)));
    folders.extend(variable(vm, "HOME").map(|home| [home, with_version(USER_ROCKS, version)].concat()));
    folders.extend(
        VERSIONS.iter().filter(|&&older| older < version).map(|older| with_version(OLDER_FOLDER, older)),
    );
    let templates: Vec<_> =
        folders.iter().map(|folder| [folder, &b"/?.lua;"[..], folder, b"/?/init.lua"].concat()).collect();
    from_environment(vm, "LUA_PATH", &templates.join(&b';'))
}

pub fn for_c(vm: &mut Vm) -> Vec<u8> {
    let version = vm.language.dialect.name();
    let user_rocks =
        variable(vm, "HOME").map(|home| [b";", &*home, &with_version(USER_C_ROCKS, version)].concat());
    from_environment(
        vm,
        "LUA_CPATH",
        &[with_version(C_PATH, version), user_rocks.unwrap_or_default()].concat(),
    )
}

/// The variable's value, in which the first `;;` stands for the default.
fn from_environment(vm: &mut Vm, name: &str, default: &[u8]) -> Vec<u8> {
    let Some(path) = variable(vm, &vm.language.dialect.variable(name)).or_else(|| variable(vm, name)) else {
        return default.into();
    };
    let Some(at) = memchr::memmem::find(&path, b";;") else { return path };
    let parts: Vec<_> =
        [&path[..at], default, &path[at + 2..]].into_iter().filter(|part| !part.is_empty()).collect();
    parts.join(&b';')
}

/// An empty `old` matches nowhere.
pub fn replace(vm: &mut Vm, text: &[u8], old: &[u8], new: &[u8]) -> Result<Vec<u8>, Error> {
    let mut out = Buffer::of(vm, Vec::new());
    let mut copied = 0;
    for at in memchr::memmem::find_iter(text, old).take_while(|_| !old.is_empty()) {
        work::proceed(vm, 1 + work::for_bytes(new.len()))?;
        out.append_all(&[&text[copied..at], new])?;
        copied = at + old.len();
    }
    out.append(&text[copied..])?;
    Ok(out.0)
}

/// The first file that can be opened, or else the message that lists them all.
pub fn search(vm: &mut Vm, name: &[u8], templates: &[u8]) -> Result<Result<Vec<u8>, Vec<u8>>, Error> {
    let files = replace(vm, templates, b"?", name)?;
    let mut tried = Buffer::of(vm, Vec::new());
    for file in files.split(|&byte| byte == b';') {
        work::proceed(vm, SYSTEM_CALL_UNITS + work::for_bytes(file.len()))?;
        if let Ok(stream) = vm.host.open(file, OpenMode::READ) {
            // Nothing was written, so nothing can be lost.
            let _ = vm.host.close(stream);
            return Ok(Ok(file.into()));
        }
        let separator: &[u8] = if tried.0.is_empty() { b"" } else { b"\n\t" };
        tried.append_all(&[separator, b"no file '", file, b"'"])?;
    }
    Ok(Err(tried.0))
}
