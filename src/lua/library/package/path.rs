//! Search paths: their defaults, and finding a file in one.

use super::layout::{self, Layout};
use crate::host::{OpenMode, follows_windows};
use crate::lua::lang::error::Error;
use crate::lua::lang::{Vm, work};
use crate::lua::library::NO_ENVIRONMENT;
use crate::lua::library::buffer::Buffer;
use crate::lua::library::io::SYSTEM_CALL_UNITS;

const VERSIONS: [&str; 4] = ["5.4", "5.3", "5.2", "5.1"];

#[inline(always)]
pub fn layout(vm: &Vm) -> &'static Layout {
    if follows_windows(&*vm.host) { &layout::WINDOWS } else { &layout::UNIX }
}

fn with_version(template: &str, version: &str) -> Vec<u8> {
    template.as_bytes().split(|&byte| byte == b'@').collect::<Vec<_>>().join(version.as_bytes())
}

fn variable(vm: &mut Vm, name: &str) -> Option<Vec<u8>> {
    let is_ignored = vm.language.registry.named(vm, NO_ENVIRONMENT).is_truthy();
    vm.host.environment(name.as_bytes()).filter(|_| !is_ignored)
}

/// Those in the user's folder are left out if that is unknown.
fn expand(vm: &mut Vm, groups: &[&[&str]]) -> Vec<Vec<u8>> {
    let (version, home) = (vm.language.dialect.name(), variable(vm, layout(vm).home));
    let mut paths = Vec::new();
    for path in groups.iter().copied().flatten() {
        match (with_version(path, version), &home) {
            (path, _) if path[0] != b'~' => paths.push(path),
            (path, Some(home)) => paths.push([home, &path[1..]].concat()),
            (_, None) => {}
        }
    }
    paths
}

pub fn for_lua(vm: &mut Vm) -> Vec<u8> {
    let (layout, version) = (layout(vm), vm.language.dialect.name());
    let mut folders = expand(vm, layout.folders);
    for older in VERSIONS.into_iter().filter(|&older| older < version) {
        folders.extend(layout.older_folder.map(|folder| with_version(folder, older)));
    }
    let slash = layout.separator();
    let templates =
        |folder: &Vec<u8>| [folder, slash, b"?.lua;", folder, slash, b"?", slash, b"init.lua"].concat();
    let default = folders.iter().map(templates).collect::<Vec<_>>().join(&b';');
    let path = from_environment(vm, "LUA_PATH", &default);
    with_program_folder(vm, path)
}

pub fn for_c(vm: &mut Vm) -> Vec<u8> {
    let default = expand(vm, layout(vm).libraries).join(&b';');
    let path = from_environment(vm, "LUA_CPATH", &default);
    with_program_folder(vm, path)
}

/// On Windows, each `!` stands for it.
fn with_program_folder(_vm: &mut Vm, path: Vec<u8>) -> Vec<u8> {
    #[cfg(windows)]
    if let Some(folder) = _vm.host.program_folder() {
        return path.split(|&byte| byte == b'!').collect::<Vec<_>>().join(&*folder);
    }
    path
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
