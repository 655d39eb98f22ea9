//! Splits source text into words, numbers, strings and symbols. The parser judges them.

#[derive(Clone, Copy)]
pub struct Token<'a> {
    /// Empty at the end of the source.
    pub text: &'a str,
    pub line: u32,
}

const KEYWORDS: [&str; 11] =
    ["break", "continue", "else", "false", "fn", "if", "let", "nil", "return", "true", "while"];
const PAIRS: [&str; 6] = ["==", "!=", "<=", ">=", "&&", "||"];

impl Token<'_> {
    pub fn is_name(self) -> bool {
        self.text.starts_with(is_letter) && !KEYWORDS.contains(&self.text)
    }

    /// A string's content. `None` if it has no end, or an unknown escape.
    pub fn unquote(self) -> Option<String> {
        let (mut characters, mut content) = (self.text.chars().skip(1), String::new());
        loop {
            content.push(match characters.next()? {
                '"' => return Some(content),
                '\\' => ['\n', '\t', '"', '\\']["nt\"\\".find(characters.next()?)?],
                other => other,
            });
        }
    }
}

fn is_letter(character: char) -> bool {
    character.is_ascii_alphabetic() || character == '_'
}

/// The last token is the end.
pub fn tokens(source: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let lines = source.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    for (line, text) in (1..).zip(lines) {
        let mut rest = text.trim_start();
        while let Some(first) = rest.chars().next().filter(|&first| first != '#') {
            let continues = |next: char| {
                is_letter(next) || next.is_ascii_digit() || next == '.' && first.is_ascii_digit()
            };
            let mut is_escaped = true;
            let ends_string = |next: char| {
                let ends = !is_escaped && next == '"';
                is_escaped = !is_escaped && next == '\\';
                ends
            };
            let length = match first {
                '"' => rest.find(ends_string).map_or(rest.len(), |end| end + 1),
                _ if continues(first) => rest.find(|next| !continues(next)).unwrap_or(rest.len()),
                _ if PAIRS.iter().any(|pair| rest.starts_with(pair)) => 2,
                _ => first.len_utf8(),
            };
            tokens.push(Token { text: &rest[..length], line });
            rest = rest[length..].trim_start();
        }
    }
    tokens.push(Token { text: "", line: tokens.last().map_or(1, |last| last.line) });
    tokens
}
