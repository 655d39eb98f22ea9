//! What Mini gets from the runtime without asking, as its logs show.

use crate::host::TestHost;

/// Gives the output, and the log with its padding removed.
fn run(flag: &str, source: &str) -> (String, Vec<String>) {
    let host = TestHost::default();
    host.world().file = source.into();
    let words = ["mini", "--background-compilation=false", "--trace-compilation", flag, "test.mini"];
    assert_eq!(mini::run_command(Box::new(host.clone()), words.map(Vec::from).into()), 0);
    let world = host.world();
    let squeeze = |line: &String| line.split_whitespace().collect::<Vec<_>>().join(" ");
    (world.stdout.clone(), world.log.iter().map(squeeze).collect())
}

/// Each row's pieces must be in one line, and the rows in order.
#[track_caller]
fn assert_logs(log: &[String], rows: &[&[&str]]) {
    let mut lines = log.iter();
    for row in rows {
        let is_found = lines.any(|line| row.iter().all(|piece| line.contains(piece)));
        assert!(is_found, "no {row:?} in\n{}", log.join("\n"));
    }
}

const HEAT: &str = "fn heat(f) { let i = 0; while i < 20000 { f(i); i = i + 1; } }";

#[test]
fn calls_are_inlined_through_two_levels() {
    let source = format!(
        "{HEAT} fn square(x) {{ return x * x; }} fn area(box) {{ return square(box.side); }}
         fn measure(side) {{ return area({{side: side}}); }}
         heat(measure); print(measure(12));"
    );
    let (output, log) = run("--trace-inlining", &source);
    assert_eq!(output, "144\n");
    assert_logs(&log, &[&["inline success area"], &["inline success square"], &["opt done measure"]]);
}

#[test]
fn a_function_that_meets_different_shapes_is_split() {
    let source = format!(
        "{HEAT} fn width(it) {{ return it.width; }}
         fn of_box(n) {{ return width({{width: n}}); }} fn of_door(n) {{ return width({{height: 2, width: n}}); }}
         heat(fn(n) {{ of_box(n); of_door(n); }}); print(of_box(1), of_door(3));"
    );
    let (output, log) = run("--trace-splitting", &source);
    assert_eq!(output, "1 3\n");
    assert_logs(&log, &[&["split", "width"], &["opt done"]]);
}

#[test]
fn an_overflow_respecializes_its_node() {
    let source = format!(
        "{HEAT} fn double(x) {{ return x + x; }}
         heat(double); print(double(9223372036854775807)); heat(double); print(double(-9223372036854775807));"
    );
    let (output, log) = run("--compile-only=double", &source);
    assert_eq!(output, "18446744073709551614\n-18446744073709551614\n");
    let (done, invalidated) = (["opt done double"], ["opt invalidated double", "AddInt", "Big"]);
    assert_logs(&log, &[&done, &invalidated, &done]);
    assert_eq!(log.iter().filter(|line| line.contains("invalidated")).count(), 1);
}

#[test]
fn a_redefinition_invalidates_the_code_that_called_it() {
    let source = format!(
        "{HEAT} fn rate() {{ return 2; }} fn price(n) {{ return n * rate(); }}
         heat(price); print(price(10));
         fn rate() {{ return 3; }} print(price(10));"
    );
    let (output, log) = run("--compile-only=price", &source);
    assert_eq!(output, "20\n30\n");
    assert_logs(&log, &[&["opt done price"], &["opt invalidated price", "rate written at test.mini:3"]]);
}

#[test]
fn the_end_of_a_loop_that_was_entered_compiled_invalidates_nothing() {
    let (output, log) = run("--trace-inlining", "let i = 0; while i < 50000 { i = i + 1; } print(i);");
    assert_eq!(output, "50000\n");
    assert_logs(&log, &[&["opt done main <loop@1>"]]);
    assert!(!log.iter().any(|line| line.contains("invalidated")), "{log:?}");
}
