use super::*;

/// `string.gsub`, giving the result or the error message.
fn gsub_with(budget: usize, subject: &str, pattern: &str, template: &str) -> String {
    let subject = subject.as_bytes();
    let (anchored, pattern) = split_anchor(pattern.as_bytes());
    let mut matcher = Matcher::default();
    matcher.select(pattern, 1, &mut { budget });
    let mut out = Vec::new();
    let mut search = Search { anchored, ..Search::default() };
    let mut replace = || loop {
        let mut outcome = matcher.search(subject, search, &mut { budget })?;
        while outcome == Outcome::Paused {
            outcome = matcher.resume(subject, &mut { budget })?;
        }
        if outcome == Outcome::Match {
            let found = matcher.found();
            out.extend_from_slice(&subject[search.start..found.start]);
            found.expand(&mut out, subject, template.as_bytes(), 1000)?;
            search = Search { start: found.end, anchored, after_match: true };
        }
        if anchored || outcome == Outcome::NoMatch {
            return Ok([&out, &subject[search.start..]].concat());
        }
    };
    String::from_utf8(replace().unwrap_or_else(Error::message)).unwrap()
}

/// Also checks that pausing at every chance changes nothing.
fn gsub(subject: &str, pattern: &str, template: &str) -> String {
    let result = gsub_with(usize::MAX, subject, pattern, template);
    assert_eq!(gsub_with(0, subject, pattern, template), result);
    result
}

#[test]
fn replaces_matches() {
    for (subject, pattern, template, expected) in [
        ("x = 1, yy = 22", "(%a+) = (%d+)", "%2:%1", "1:x, 22:yy"),
        ("ab cd", "%w*", "<%0>", "<ab> <cd>"),
        ("ab", "", "%%", "%a%b%"),
        ("aaa", "^a", "%1%1", "aaaa"),
        ("  pad ded ", "^%s*(.-)%s*$", "[%1]", "[pad ded]"),
        ("a/b/c.lua", "(.*)/", "%1|", "a/b|c.lua"),
        ("color colour", "colou?r", "c", "c c"),
        ("f(a(b)) (", "%b()", "", "f ("),
        ("one two", "%f[%w]()", "%1", "1one 5two"),
        ("'a\" 'b\"", "(['\"]).-%1", "S", "Sb\""),
        ("a]-^z", "[]^-]", "", "az"),
        ("a$b.c", "$b%.c", "", "a"),
        ("a1_", "[^%d_]", "", "1_"),
        ("a=1 b c=2 d", "%w*=", "", "1 b 2 d"),
        ("no sign", "(.?)%%{", "", "no sign"),
        ("ab,cd", ".-,", "", "cd"),
        ("ab", ".-,?b", "", ""),
    ] {
        assert_eq!(gsub(subject, pattern, template), expected, "{pattern}");
    }
}

#[test]
fn mistakes_surface_only_when_reached() {
    for (pattern, message) in [
        ("a%", "malformed pattern (ends with '%')"),
        ("a[b", "malformed pattern (missing ']')"),
        ("a%b(", "malformed pattern (missing arguments to '%b')"),
        ("a%fa", "missing '[' after '%f' in pattern"),
        ("a)", "invalid pattern capture"),
        ("(a", "unfinished capture"),
        ("(a%1)", "invalid capture index %1"),
        (&format!("a{}", "()".repeat(33)), "too many captures"),
    ] {
        assert_eq!(gsub("a", pattern, "%1"), message);
        assert_eq!(gsub("z", pattern, "%1"), "z");
    }
}

#[test]
fn a_missing_byte_hides_no_error() {
    assert_eq!(gsub("a,", ".-,%", ""), "malformed pattern (ends with '%')");
    assert_eq!(gsub("a", ".-,%", ""), "a");
    let deep = format!("{},", "a?".repeat(MAX_DEPTH));
    assert_eq!(gsub(&"a".repeat(MAX_DEPTH), &deep, ""), "pattern too complex");
}

#[test]
fn bad_replacements() {
    assert_eq!(gsub("a", "a", "%2"), "invalid capture index %2");
    assert_eq!(gsub("a", "a", "%"), "invalid use of '%' in replacement string");
    assert_eq!(gsub(&"a".repeat(600), ".+", "%0%0"), "not enough memory");
}

#[test]
fn depth_is_limited_as_in_lua() {
    assert_eq!(gsub(&"a".repeat(199), &"a?".repeat(300), "x"), "x");
    assert_eq!(gsub(&"a".repeat(200), &"a?".repeat(300), "x"), "pattern too complex");
}

#[test]
fn exponential_searches_pause() {
    let pattern = "a*".repeat(50) + "ab";
    let mut budget = 1000;
    let mut matcher = Matcher::default();
    matcher.select(pattern.as_bytes(), 1, &mut budget);
    let outcome = matcher.search(&[b'a'; 100], Search::default(), &mut budget);
    assert_eq!((outcome, budget), (Ok(Outcome::Paused), 0));
}

#[test]
fn plain_text() {
    assert!(is_plain(b"a) b") && !is_plain(b"a\0."));
    assert_eq!(find_plain(b"abcabc", b"bc", 2), Some(4));
    assert_eq!(find_plain(b"aaaaaaaaaaaab", b"ab", 0), Some(11));
    assert_eq!(find_plain(b"abc", b"", 3), Some(3));
    assert_eq!(find_plain(b"abc", b"", 4), None);
}
