//! Splits source text into words, numbers and symbols. The parser judges them.

#[derive(Clone, Copy)]
pub struct Token<'a> {
    /// Empty at the end of the source.
    pub text: &'a str,
    pub line: u32,
}

const KEYWORDS: [&str; 9] = ["else", "false", "fn", "if", "let", "nil", "return", "true", "while"];
const PAIRS: [&str; 6] = ["==", "!=", "<=", ">=", "&&", "||"];

impl Token<'_> {
    pub fn is_name(self) -> bool {
        self.text.starts_with(is_letter) && !KEYWORDS.contains(&self.text)
    }

    pub fn is_number(self) -> bool {
        self.text.starts_with(|first: char| first.is_ascii_digit())
    }
}

fn is_letter(character: char) -> bool {
    character.is_ascii_alphabetic() || character == '_'
}

/// The last token is the end.
pub fn tokens(source: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    for (line, text) in (1..).zip(source.lines()) {
        let mut rest = text.split_once('#').map_or(text, |(code, _)| code).trim_start();
        while let Some(first) = rest.chars().next() {
            let continues = |next: char| {
                is_letter(next) || next.is_ascii_digit() || next == '.' && first.is_ascii_digit()
            };
            let length = match first {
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
