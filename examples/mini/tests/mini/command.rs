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
        ("least - 1, least / -1, least % -1", "-9223372036854775809 9223372036854775808 0"),
        ("least * least / least == least, -least - 1", "true 9223372036854775807"),
        ("3037000500 * 3037000500, -least + least", "9223372037000250000 0"),
        ("9007199254740993 > 9007199254740992.0, -least == 9223372036854775808.0", "true true"),
        ("7.5 % 2, int(-2.9), int(\" 12 \"), -least * 0.5", "1.5 -2 12 4.611686018427388e18"),
        ("\"a\" + \"b\" == \"ab\", \"a\" < \"b\", \"ab\"[1], len(\"é\")", "true true b 2"),
        ("[1, \"a\", {x: [nil]}], [] == [], {x: 1, y: 2}.y", "[1, \"a\", {x: [nil]}] false 2"),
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
fn statements_agree_on_both_tiers() {
    let cases = [
        ("let x = 1; let f = fn() { return fn() { return x; }; }; x = 2; print(f()(), x);", "1 2"),
        ("let x = 1; if x { let x = x + 1; print(x); } x = nil || x + 2; print(x);", "2\n3"),
        (
            "let n = 0; while true { n = n + 1; if n < 3 { continue; } while true { break; } break; } print(n);",
            "3",
        ),
        ("let a = [1]; push(a, 2); push(a, a[0]); a[0] = 9; print(pop(a), a, len(a));", "1 [9, 2] 2"),
        ("let o = {}; o.a = 1; o.b = 2; o.c = [3]; o.a = o.b; print(o);", "{a: 2, b: 2, c: [3]}"),
        (
            "let all = [{x: 1}, {a: 0, x: 2}, {b: 0, x: 3}, {c: 0, x: 4}, {d: 0, x: 5}, {e: 0, x: 6}]; let sum = 0;
             while len(all) > 0 { let o = pop(all); o.x = o.x * 2; sum = sum + o.x; } print(sum);",
            "42",
        ),
    ];
    for (statements, lines) in cases {
        let source = format!("fn show() {{ {statements} }} let i = 0; while i < 40 {{ show(); i = i + 1; }}");
        for tier in TIERS.into_iter().chain(["--stress=deopt", "--stress=gc"]) {
            let expected = (0, format!("{lines}\n").repeat(40), String::new());
            assert_eq!(run(&[tier, "test.mini"], &*source), expected, "{tier} {statements}");
        }
    }
}

#[test]
fn an_array_that_holds_itself_is_printed_cut_short() {
    let (code, output, _) = run(&["test.mini"], "let a = []; push(a, a); print(a);");
    assert_eq!((code, output), (0, format!("{}…{}\n", "[".repeat(21), "]".repeat(21))));
}

#[test]
fn syntax_errors_name_their_line() {
    assert_fails("print(1);\nlet 2 = 3;", "2: expected a name, not '2'");
    assert_fails("while true {\nprint(1);", "2: expected '}' at the end");
    assert_fails("print(1 2);", "1: expected ',' or ')', not '2'");
    assert_fails("if true { let x = 1; }\nx = 2;", "2: 'x' is not a variable of this function");
    assert_fails("let x = 1;\nfn() { x = 2; };", "2: 'x' is not a variable of this function");
    assert_fails("\nbreak;", "2: there is no loop to leave");
    assert_fails("\"a\\q\";", "1: bad string '\"a\\q\"'");
    assert_fails("print({x: 1, x: 2});", "1: field 'x' is repeated, or past the first 100");
    assert_fails("1.2.3;", "1: bad number '1.2.3'");
    assert_fails("12ab;", "1: bad number '12ab'");
    assert_fails("é", "1: expected an expression, not 'é'");
}

#[test]
fn runtime_errors_name_their_line() {
    assert_fails("\nmissing();", "2: 'missing' is not defined");
    assert_fails("1(2);", "1: cannot call 1");
    assert_fails("1 + nil;", "1: cannot calculate with 1 and nil");
    assert_fails("nil / 0;", "1: cannot calculate with nil and 0");
    assert_fails("1 < \"2\";", "1: cannot order 1 and \"2\"");
    assert_fails("[1][1];", "1: [1] has no item 1");
    assert_fails("[1][-1] = 0;", "1: [1] has no item -1");
    assert_fails("print({x: 1}.y);", "1: {x: 1} has no field 'y'");
    assert_fails("nil.x = 1;", "1: nil has no field 'x'");
    assert_fails("pop([]);", "1: cannot pop from []");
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
    assert_fails(&format!("1{};", "+ 1".repeat(10_000)), "1: nested too deeply");
    assert_fails(&format!("fn f() {{\n\n1{}; }}", "|| 1".repeat(10_000)), "3: nested too deeply");
    assert_fails(&"let x = 1;".repeat(5000), "1: too many variables and operands");
    assert_fails("let x = 3; while true { x = x * x; }", "1: the product is too large");
    assert_fails("fn f() { return f(); }\nf();", "1: stack overflow");
    assert_fails("fn f() { next(generator(f)); }\nf();", "1: too many nested generators");
}

#[test]
fn no_prefix_of_a_program_panics() {
    let source =
        r#"fn f(a, b) { if a <= -1.5 { return; } else if !b { yield("é\n"); } } let x = f(1, 2) || 3;
        x = {y: [fn() { return x; }]}; x.y[0] = x.y[0](); while x { break; }"#
            .replace('\n', " ");
    for end in 0..=source.len() {
        let (code, _, error) = run(&["test.mini"], &source.as_bytes()[..end]);
        let start =
            if source.is_char_boundary(end) { "test.mini:1: " } else { "mini: cannot read test.mini: " };
        assert!(code == 0 || code == 1 && error.starts_with(start), "{error}");
    }
}

#[test]
fn a_bad_command_line_gets_one_line() {
    for words in [&[][..], &["a", "b"], &["absent.mini"], &["--stress=all", "test.mini"]] {
        let (code, _, error) = run(words, "");
        assert!(code == 1 && error.starts_with("mini: ") && error.lines().count() == 1, "{error}");
    }
}
