//! The command's output, errors and exit codes. The case runner covers `programs/`.

use crate::host::TestHost;

/// As the command's own thread has.
const STACK_BYTES: usize = 8 << 20;
const TIERS: [&str; 2] = ["--no-jit", "--stress=compile"];

/// Gives the exit code, the output and the errors.
fn run(words: &[&str], source: impl Into<Vec<u8>>) -> (i32, String, String) {
    let host = TestHost::default();
    host.world().file = source.into();
    let words = ["mini", "--compilation-exceptions-are-fatal"].iter().chain(words);
    let (words, theirs) = (words.map(|&word| word.into()).collect(), Box::new(host.clone()));
    let engine =
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| mini::run_command(theirs, words));
    let code = engine.unwrap().join().unwrap();
    let world = host.world();
    (code, world.stdout.clone(), world.stderr.clone())
}

#[track_caller]
fn assert_fails(source: &str, error: &str) {
    for tier in TIERS {
        assert_eq!(run(&[tier, "test.mini"], source), (1, String::new(), format!("test.mini:{error}\n")));
    }
}

#[test]
fn operators_agree_on_both_tiers() {
    let cases = [
        ("1 + 2 * 3 - 4 - -1, (1 + 2) * 3", "4 9"),
        ("-7 / 2, -7 % 2, 7 / 2.0, 1.0 / 0", "-3 -1 3.5 inf"),
        ("9223372036854775807 + 1 == least, least / -1 == least, least % -1", "true true 0"),
        ("1 == 1.0, 2 >= 2.5, 3 > 2, 0.0 / 0 == 0.0 / 0", "true false true false"),
        ("nil == false, nil != 0, print == print, true == (1 < 2)", "false true true true"),
        ("nil || 2, 1 && nil, false && missing(), !0, 1 || 2 && nil", "2 nil false false 1"),
    ];
    for (expressions, line) in cases {
        let source = format!(
            "fn show(least) {{ print({expressions}); }}
             let i = 0;
             while i < 40 {{ show(-9223372036854775807 - 1); i = i + 1; }}"
        );
        for tier in TIERS {
            assert_eq!(
                run(&[tier, "test.mini"], &*source),
                (0, format!("{line}\n").repeat(40), String::new())
            );
        }
    }
}

#[test]
fn syntax_errors_name_their_line() {
    assert_fails("print(1);\nlet 2 = 3;", "2: expected a name, not '2'");
    assert_fails("while true {\nprint(1);", "2: expected '}' at the end");
    assert_fails("print(1 2);", "1: expected ',' or ')', not '2'");
    assert_fails("if true { let x = 1; }\nx = 2;", "2: 'x' is not a variable");
    assert_fails("1.2.3;", "1: bad number '1.2.3'");
    assert_fails("9223372036854775808;", "1: bad number '9223372036854775808'");
    assert_fails("é", "1: expected an expression, not 'é'");
}

#[test]
fn runtime_errors_name_their_line() {
    assert_fails("\nmissing();", "2: 'missing' is not defined");
    assert_fails("1(2);", "1: cannot call 1");
    assert_fails("1 + nil;", "1: cannot calculate with 1 and nil");
    assert_fails("nil / 0;", "1: cannot calculate with nil and 0");
    assert_fails("yield(1);", "1: cannot yield outside a generator");
    assert_fails("next(1);", "1: cannot resume 1");
    assert_fails("generator();", "1: cannot make a generator of nil");
    assert_fails("\nnext(generator(next));", "2: cannot resume nil");
}

#[test]
fn an_error_in_hot_code_names_the_innermost_line() {
    let functions =
        "fn invert(n) {\nreturn 1 / n; }\nfn count(n) { while true { yield(invert(n)); n = n - 1; } }";
    let source = format!("{functions}\nlet g = generator(count, 200);\nwhile true {{ next(g); }}");
    assert_fails(&source, "2: division by zero");
}

#[test]
fn limits_are_errors() {
    for opening in ["(", "-", "f(", "if 1 {", "fn f() {"] {
        assert_fails(&opening.repeat(10_000), "1: nested too deeply");
    }
    assert_fails(&"let x = 1;".repeat(2000), "1: too many variables and arguments");
    assert_fails("fn f() { return f(); }\nf();", "1: stack overflow");
    assert_fails("fn f() { next(generator(f)); }\nf();", "1: too many nested generators");
}

#[test]
fn no_prefix_of_a_program_panics() {
    let source =
        "fn f(a, b) { if a <= -1.5 { return; } else if !b { yield(é); } } let x = f(1, 2) || 3; x = 4;";
    for end in 0..=source.len() {
        let (code, _, error) = run(&["test.mini"], &source.as_bytes()[..end]);
        assert!(code == 0 || code == 1 && error.starts_with("test.mini:1: "), "{error}");
    }
}

#[test]
fn a_bad_command_line_gets_one_line() {
    for words in [&[][..], &["a", "b"], &["absent.mini"], &["--stress=all", "test.mini"]] {
        let (code, _, error) = run(words, "");
        assert!(code == 1 && error.starts_with("mini: ") && error.lines().count() == 1, "{error}");
    }
}
