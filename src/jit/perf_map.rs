//! The file from which Linux's `perf` learns the names of compiled code.

use crate::host::{HostError, OpenMode};
use crate::inlining::CallGraph;
use crate::vm::{CodeId, Language, Program, Vm};

impl<L: Language> Vm<L> {
    /// Adds a line for code that has just been installed. A failure is logged, and ends the map.
    pub(super) fn add_to_perf_map(&mut self, id: CodeId) {
        if cfg!(target_family = "wasm") {
            self.options.perf_map = false;
            return self.host.log("[trufa] perf-map names machine code, which only the native build makes");
        }
        let code = &self.jit.codes[id];
        let Some(executable) = &code.executable else { return };
        let target = Program::new().describe(code.target);
        let name = format!("{} ({})", target.name, target.position).replace(char::is_control, " ");
        let line = format!("{:x} {:x} {name}\n", executable.start(), executable.size());
        let path = format!("/tmp/perf-{}.map", std::process::id());
        if let Err(error) = self.append(&path, &line) {
            self.options.perf_map = false;
            self.host.log(&format!("[trufa] cannot write {path}: {error}"));
        }
    }

    /// All the engines of a process share the file.
    fn append(&mut self, path: &str, line: &str) -> Result<(), HostError> {
        let file = self.host.open(path.as_bytes(), OpenMode::parse(b"a").expect("the mode is valid"))?;
        let written = self.host.write(file, line.as_bytes());
        self.host.close(file).and(written)
    }
}
