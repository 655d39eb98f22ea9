use super::*;

fn with(flags: &[&str]) -> Options {
    let mut options = Options::default();
    flags.iter().for_each(|flag| options.set_flag(flag).unwrap());
    options
}

fn error(flag: &str) -> String {
    let mut options = Options::default();
    let message = options.set_flag(flag).unwrap_err().to_string();
    assert_eq!(options, Options::default());
    message
}

#[test]
fn flags_and_keys_set_fields() {
    let options = with(&["--no-jit", "--trace-inlining", "--osrThreshold=7", "--graph-order=priority"]);
    assert!(!options.jit && options.trace_inlining);
    assert_eq!((options.osr_threshold, options.graph_order), (7, GraphOrder::Priority));
    assert_eq!(with(&["--small-compiled-code-size=-1"]).small_compiled_code_size, -1);
    assert_eq!(with(&["--events=a=b.jsonl"]).events.as_deref(), Some("a=b.jsonl"));
}

#[test]
fn every_listed_default_is_accepted_under_both_names_and_is_in_the_help() {
    let (mut options, help) = (Options::default(), Options::help());
    for info in Options::list() {
        assert!(help.contains(&format!("--{}", info.name)) && help.contains(info.description));
        if let Some(default) = &info.default {
            options.set(&info.name, Some(default)).unwrap();
            options.set(&info.key, Some(default)).unwrap();
        }
    }
    assert_eq!(options, Options::default());
    assert!(help.contains("  --inlining-policy=tree|greedy|graph|off  (default: tree)\n"));
}

#[test]
fn bad_values_name_the_valid_ones() {
    for (flag, message) in [
        ("--stress=all", "option 'stress' needs one of off, compile, deopt, gc, gc-compile, not 'all'"),
        ("--splitting=a\nb", "option 'splitting' needs true or false, not 'a\\nb'"),
        ("--call-profile-width=0", "option 'call-profile-width' needs an integer from 1 to 16, not '0'"),
        ("--osr-threshold", "option 'osr-threshold' needs an integer from 0 to 4294967295"),
        ("--size-penalty=inf", "option 'size-penalty' needs a number of at least 0, not 'inf'"),
        ("--size-penalty=nan", "option 'size-penalty' needs a number of at least 0, not 'nan'"),
        ("--events", "option 'events' needs a value"),
    ] {
        assert_eq!(error(flag), message);
    }
}

#[test]
fn unknown_names_get_suggestions() {
    assert_eq!(
        error("--spliting"),
        "unknown option 'spliting'; nearest: splitting (--help lists all options)"
    );
    assert!(error("--osrTreshold=1").contains("nearest: osrThreshold"));
    assert!(error("--threshold=1").contains("compilation-threshold, min-invoke-threshold, osr-threshold"));
}

#[test]
fn later_flags_override_what_stress_implies() {
    let options = with(&["--stress=deopt", "--osr-threshold=50"]);
    assert_eq!((options.compilation_threshold, options.osr_threshold), (10, 50));
    assert!(!options.background_compilation);
    assert_eq!(with(&["--stress=gc"]), Options { stress: Stress::Gc, ..Options::default() });
}

#[test]
fn compile_only_includes_and_excludes_fragments() {
    let allowed = |list: &str| {
        let options = with(&[&format!("--compile-only={list}")]);
        ["step", "stepAll", "draw"].map(|name| options.allows_compiling(name))
    };
    assert!(Options::default().allows_compiling("step"));
    assert_eq!(allowed("tep"), [true, true, false]);
    assert_eq!(allowed("~All"), [true, false, true]);
    assert_eq!(allowed("step, draw,~All"), [true, false, true]);
    assert_eq!(allowed(",~"), [true, true, true]);
}
