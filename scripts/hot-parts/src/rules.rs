//! Which functions are hot. The rules are among rustc's arguments, so that Cargo builds anew when they change:
//!
//! - `--cfg=hot="app::heap"` takes in a module, with all that is inside it.
//! - `--cfg=cold="app::heap::limit"` leaves a part of that out again.
//! - `--cfg=cold_name="Recorder"` leaves out the functions that have that name, or such a type argument.

/// Paths and names, as symbols spell them.
pub struct Rules {
    hot: Vec<String>,
    cold: Vec<String>,
    cold_names: Vec<String>,
}

impl Rules {
    /// `None` for a crate without hot modules.
    pub fn for_crate(name: &str, arguments: &[String]) -> Option<Rules> {
        let values = |key: &str| -> Vec<String> {
            let prefix = format!("--cfg={key}=");
            let given = arguments.iter().filter_map(|argument| argument.strip_prefix(&prefix));
            given.map(|path| mangled(path.trim_matches('"'))).collect()
        };
        let rules = Rules { hot: values("hot"), cold: values("cold"), cold_names: values("cold_name") };
        rules.hot.iter().any(|path| path.starts_with(&mangled(name))).then_some(rules)
    }

    pub fn is_hot(&self, symbol: &str) -> bool {
        let Some(path) = first_path(symbol) else { return false };
        let lies_in = |modules: &[String]| modules.iter().any(|module| path.starts_with(module));
        lies_in(&self.hot)
            && !lies_in(&self.cold)
            && !self.cold_names.iter().any(|name| symbol.contains(name))
    }
}

fn mangled(path: &str) -> String {
    path.split("::").map(|name| format!("{}{name}", name.len())).collect()
}

/// The symbol from its first crate's name on. That follows `Cs`, a hash and `_`.
fn first_path(symbol: &str) -> Option<&str> {
    let (_, rest) = symbol.split_once("Cs")?;
    Some(rest.split_once('_')?.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rules(name: &str) -> Option<Rules> {
        let arguments =
            [r#"--cfg=hot="app::heap""#, r#"--cfg=cold="app::heap::limit""#, r#"--cfg=cold_name="Log""#];
        Rules::for_crate(name, &arguments.map(String::from))
    }

    #[test]
    fn a_function_is_hot_by_the_module_that_defines_it() {
        let rules = rules("app").unwrap();
        assert!(rules.is_hot("_RNvNtCs1_3app4heap8allocate"));
        assert!(rules.is_hot("_RNvMs_NtNtCs1_3app4heap6stringNtB6_4Heap6intern"));
        assert!(!rules.is_hot("_RNvNtCs1_3app5heaps4list"));
        assert!(!rules.is_hot("_RNvNtNtCs1_3app4heap5limit5check"));
        assert!(!rules.is_hot("_RINvNtCs1_3app4heap5traceNtB4_3LogE"));
        assert!(!rules.is_hot("_RINvNtCs2_4core3ptr13drop_in_placeNtNtCs1_3app4heap4HeapE"));
    }

    #[test]
    fn other_crates_have_no_rules() {
        assert!(rules("app_web").is_none());
    }
}
