//! The words of the language.

use super::symbols::Symbol;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token {
    Name(Symbol),
    String(Symbol),
    Int(i64),
    Float(f64),
    Keyword(Keyword),
    /// Any byte that starts no other token, whether or not the grammar has a use for it.
    Char(u8),
    FloorDiv,
    Concat,
    Dots,
    Equal,
    NotEqual,
    LessEqual,
    GreaterEqual,
    ShiftLeft,
    ShiftRight,
    DoubleColon,
    Eof,
}

impl Token {
    /// What messages call a token that is missing.
    pub fn expected(self) -> String {
        match self {
            Token::Char(byte) => format!("'{}'", byte as char),
            Token::Keyword(keyword) => format!("'{keyword:?}'").to_ascii_lowercase(),
            Token::DoubleColon => "'::'".to_owned(),
            Token::Eof => "<eof>".to_owned(),
            _ => "<name>".to_owned(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Keyword {
    And,
    Break,
    Do,
    Else,
    Elseif,
    End,
    False,
    For,
    Function,
    Goto,
    If,
    In,
    Local,
    Nil,
    Not,
    Or,
    Repeat,
    Return,
    Then,
    True,
    Until,
    While,
}

impl Keyword {
    pub fn from_text(text: &[u8]) -> Option<Keyword> {
        Some(match text {
            b"and" => Keyword::And,
            b"break" => Keyword::Break,
            b"do" => Keyword::Do,
            b"else" => Keyword::Else,
            b"elseif" => Keyword::Elseif,
            b"end" => Keyword::End,
            b"false" => Keyword::False,
            b"for" => Keyword::For,
            b"function" => Keyword::Function,
            b"goto" => Keyword::Goto,
            b"if" => Keyword::If,
            b"in" => Keyword::In,
            b"local" => Keyword::Local,
            b"nil" => Keyword::Nil,
            b"not" => Keyword::Not,
            b"or" => Keyword::Or,
            b"repeat" => Keyword::Repeat,
            b"return" => Keyword::Return,
            b"then" => Keyword::Then,
            b"true" => Keyword::True,
            b"until" => Keyword::Until,
            b"while" => Keyword::While,
            _ => return None,
        })
    }
}

impl From<Keyword> for Token {
    fn from(keyword: Keyword) -> Token {
        Token::Keyword(keyword)
    }
}

impl From<u8> for Token {
    fn from(byte: u8) -> Token {
        Token::Char(byte)
    }
}

/// A token and its bytes in the source.
#[derive(Clone, Copy)]
pub struct Lexeme {
    pub token: Token,
    pub start: u32,
    pub end: u32,
}
