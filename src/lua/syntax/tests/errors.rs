//! Messages, as Lua 5.4.8 words them.

use super::refusal;

fn assert_refusals(cases: &[(&str, &str)]) {
    for (source, message) in cases {
        assert_eq!(refusal(source), format!("test:{message}"), "{source}");
    }
}

#[test]
fn malformed_tokens() {
    assert_refusals(&[
        ("x=3..2", "1: malformed number near '3..2'"),
        ("x=1e+x", "1: malformed number near '1e+x'"),
        ("x='a\nb'", "1: unfinished string near ''a'"),
        ("x='a\\", "1: unfinished string near <eof>"),
        (r"x='\65\qb'", r"1: invalid escape sequence near ''A\q'"),
        (r"x='\xg", r"1: hexadecimal digit expected near ''\xg'"),
        (r"x='\400'", r"1: decimal escape too large near ''\400''"),
        (r"x='\u1", r"1: missing '{' near ''\u1'"),
        (r"x='\u{1z", r"1: missing '}' near ''\u{1z'"),
        (r"x='\u{110000000}'", r"1: UTF-8 value too large near ''\u{110000000'"),
        ("x=[=a", "1: invalid long string delimiter near '[='"),
        ("x=[==[\r\n\n\r]=]", "3: unfinished long string (starting at line 1) near <eof>"),
        ("--[[\r\r", "3: unfinished long comment (starting at line 1) near <eof>"),
    ]);
}

#[test]
fn unexpected_tokens() {
    assert_refusals(&[
        ("x=", "1: unexpected symbol near <eof>"),
        ("\x01", r"1: unexpected symbol near '<\1>'"),
        ("\0", "1: unexpected symbol"),
        ("[=[\na]=]", "2: unexpected symbol near '[=[a]=]'"),
        ("a b", "1: syntax error near 'b'"),
        ("(a)=1", "1: syntax error near '='"),
        ("(f())", "1: syntax error near <eof>"),
        ("a,b", "1: '=' expected near <eof>"),
        ("x={a\n\nb}", "3: '}' expected (to close '{' at line 1) near 'b'"),
        ("if a then\n", "2: 'end' expected (to close 'if' at line 1) near <eof>"),
        ("return;;", "1: <eof> expected near ';'"),
        ("for a b", "1: '=' or 'in' expected near 'b'"),
        ("a:b c", "1: function arguments expected near 'c'"),
        ("function f(a,1)", "1: <name> or '...' expected near '1'"),
        ("function f() return ... end", "1: cannot use '...' outside a vararg function near '...'"),
    ]);
}

#[test]
fn broken_scope_rules() {
    assert_refusals(&[
        ("\nbreak\n", "3: break outside loop at line 2"),
        ("while a do f(function() break end) end", "1: break outside loop at line 1"),
        ("goto x do ::x:: end", "1: no visible label 'x' for <goto> at line 1"),
        ("::a:: f()\ndo ::a:: end", "2: label 'a' already defined on line 1"),
        ("goto a local x ::a:: f()", "1: <goto a> at line 1 jumps into the scope of local 'x'"),
        ("repeat goto a local x ::a:: until x", "1: <goto a> at line 1 jumps into the scope of local 'x'"),
        ("local x <other>", "1: unknown attribute 'other'"),
        ("local x <close>, y <close>", "1: multiple to-be-closed variables in local list"),
        ("local x <const> = 1; x = 2", "1: attempt to assign to const variable 'x'"),
        ("local x <close>; function f() x = 2 end", "1: attempt to assign to const variable 'x'"),
        ("local x <const> = {}; function x() end", "1: attempt to assign to const variable 'x'"),
    ]);
}
