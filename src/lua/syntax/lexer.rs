//! Splits the source into tokens, and words the messages that point at one.

use super::SyntaxError;
use super::symbols::Symbols;
use super::token::{Keyword, Lexeme, Token};
use crate::lua::text::number::{self, Number};
use crate::lua::text::utf8;

pub struct Lexer<'a> {
    source: &'a [u8],
    chunk_name: &'a str,
    position: usize,
    /// The line on which the latest token ends.
    pub line: u32,
    pub symbols: Symbols,
    /// The decoded part of the string being read.
    buffer: Vec<u8>,
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a [u8], chunk_name: &'a str) -> Self {
        Lexer::with_symbols(source, chunk_name, Symbols::default())
    }

    pub fn with_symbols(source: &'a [u8], chunk_name: &'a str, symbols: Symbols) -> Self {
        Lexer { source, chunk_name, position: 0, line: 1, symbols, buffer: Vec::new() }
    }

    pub fn next_lexeme(&mut self) -> Result<Lexeme, SyntaxError> {
        let mut lexeme = Lexeme { token: Token::Eof, start: 0, end: 0 };
        self.read(&mut lexeme).map_err(|error| *error)?;
        Ok(lexeme)
    }

    /// Reads the next lexeme in place. Copying one that was just written in pieces stalls the processor.
    #[inline(never)]
    pub fn read(&mut self, lexeme: &mut Lexeme) -> Result<(), Box<SyntaxError>> {
        self.skip_blanks();
        if self.peek() == Some(b'-') {
            self.skip_blanks_and_comments()?;
        }
        lexeme.start = self.position as u32;
        self.token(&mut lexeme.token)?;
        lexeme.end = self.position as u32;
        Ok(())
    }

    fn peek(&self) -> Option<u8> {
        self.source.get(self.position).copied()
    }

    fn accept(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.position += usize::from(found);
        found
    }

    fn take_while(&mut self, test: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = &self.source[self.position..];
        let length = rest.iter().position(|&byte| !test(byte)).unwrap_or(rest.len());
        self.position += length;
        &rest[..length]
    }

    /// Passes one of LF, CR, CRLF and LFCR.
    fn newline(&mut self) {
        let partner = if self.peek() == Some(b'\n') { b'\r' } else { b'\n' };
        self.position += 1;
        self.accept(partner);
        self.line += 1;
    }

    #[inline]
    fn skip_blanks(&mut self) {
        loop {
            match self.peek() {
                Some(b'\n' | b'\r') => self.newline(),
                Some(b' ' | b'\t' | 0x0b | 0x0c) => self.position += 1,
                _ => return,
            }
        }
    }

    pub fn skip_blanks_and_comments(&mut self) -> Result<(), SyntaxError> {
        self.skip_blanks();
        while self.source[self.position..].starts_with(b"--") {
            self.position += 2;
            match self.long_bracket(b'[') {
                Some(level) => self.long_text(level, "comment")?,
                None => _ = self.take_while(|byte| !is_newline(byte)),
            }
            self.skip_blanks();
        }
        Ok(())
    }

    #[inline(always)]
    fn token(&mut self, token: &mut Token) -> Result<(), SyntaxError> {
        let start = self.position;
        match self.peek() {
            None => *token = Token::Eof,
            Some(b'a'..=b'z' | b'A'..=b'Z' | b'_') => {
                let text = self.take_while(|byte| is_letter(byte) || byte.is_ascii_digit());
                match Keyword::from_text(text) {
                    Some(keyword) => *token = Token::Keyword(keyword),
                    None => *token = Token::Name(self.symbols.intern(text)),
                }
            }
            Some(b'0'..=b'9') => match self.small_integer() {
                Some(value) => *token = Token::Int(value),
                None => *token = self.numeral(start)?,
            },
            Some(first @ (b'(' | b')' | b'{' | b'}' | b']' | b',' | b';' | b'+' | b'-' | b'*' | b'#')) => {
                self.position += 1;
                *token = Token::Char(first);
            }
            Some(first) => self.punctuation(first, token)?,
        }
        Ok(())
    }

    /// Passes a numeral if it is only decimal digits, and too few of them to overflow.
    #[inline]
    fn small_integer(&mut self) -> Option<i64> {
        const MAX_DIGITS: usize = 18;
        let (mut end, mut value) = (self.position, 0_i64);
        while let Some(digit @ b'0'..=b'9') = self.source.get(end) {
            value = value.wrapping_mul(10).wrapping_add((digit - b'0').into());
            end += 1;
        }
        let goes_on = self.source.get(end).is_some_and(|&byte| is_letter(byte) || byte == b'.');
        if goes_on || end - self.position > MAX_DIGITS {
            return None;
        }
        self.position = end;
        Some(value)
    }

    /// A token whose first byte, which is no letter or digit, may not be all of it.
    #[inline(always)]
    fn punctuation(&mut self, first: u8, token: &mut Token) -> Result<(), SyntaxError> {
        let start = self.position;
        if first == b'['
            && let Some(level) = self.long_bracket(b'[')
        {
            self.long_text(level, "string")?;
            *token = Token::String(self.symbols.intern(&self.buffer));
            return Ok(());
        }
        self.position += 1;
        *token = match first {
            b'"' | b'\'' => self.quoted_string(first)?,
            b'[' if self.peek() == Some(b'=') => {
                self.take_while(|byte| byte == b'=');
                return Err(self.error_quoting("invalid long string delimiter", self.text_from(start)));
            }
            b'.' if self.peek().is_some_and(|byte| byte.is_ascii_digit()) => self.numeral(start)?,
            b'.' if self.accept(b'.') => {
                if self.accept(b'.') {
                    Token::Dots
                } else {
                    Token::Concat
                }
            }
            b'=' if self.accept(b'=') => Token::Equal,
            b'~' if self.accept(b'=') => Token::NotEqual,
            b'<' if self.accept(b'=') => Token::LessEqual,
            b'<' if self.accept(b'<') => Token::ShiftLeft,
            b'>' if self.accept(b'=') => Token::GreaterEqual,
            b'>' if self.accept(b'>') => Token::ShiftRight,
            b'/' if self.accept(b'/') => Token::FloorDiv,
            b':' if self.accept(b':') => Token::DoubleColon,
            _ => Token::Char(first),
        };
        Ok(())
    }

    fn text_from(&self, start: usize) -> &'a [u8] {
        &self.source[start..self.position]
    }

    /// Takes all that resembles a numeral, so that `3..2` and `1x` are malformed, not two tokens.
    fn numeral(&mut self, start: usize) -> Result<Token, SyntaxError> {
        let is_hex = self.accept(b'0') && (self.accept(b'x') || self.accept(b'X'));
        let exponent = if is_hex { b'p' } else { b'e' };
        while let Some(byte) = self.peek() {
            if byte.to_ascii_lowercase() == exponent {
                self.position += 1;
                _ = self.accept(b'+') || self.accept(b'-');
            } else if byte.is_ascii_hexdigit() || byte == b'.' {
                self.position += 1;
            } else {
                self.position += usize::from(is_letter(byte));
                break;
            }
        }
        match number::parse(self.text_from(start)) {
            Some(Number::Int(value)) => Ok(Token::Int(value)),
            Some(Number::Float(value)) => Ok(Token::Float(value)),
            None => Err(self.error_quoting("malformed number", self.text_from(start))),
        }
    }

    /// Passes a long bracket made of `bracket`, if one starts here, and returns its level.
    fn long_bracket(&mut self, bracket: u8) -> Option<usize> {
        let start = self.position;
        if self.accept(bracket) {
            let level = self.take_while(|byte| byte == b'=').len();
            if self.accept(bracket) {
                return Some(level);
            }
        }
        self.position = start;
        None
    }

    /// Reads what follows an opening long bracket into the buffer.
    fn long_text(&mut self, level: usize, what: &str) -> Result<(), SyntaxError> {
        let first_line = self.line;
        self.buffer.clear();
        if self.peek().is_some_and(is_newline) {
            self.newline();
        }
        loop {
            let plain = self.take_while(|byte| byte != b']' && !is_newline(byte));
            self.buffer.extend_from_slice(plain);
            match self.peek() {
                Some(b']') => {
                    let start = self.position;
                    if self.long_bracket(b']') == Some(level) {
                        return Ok(());
                    }
                    self.position = start + 1;
                    self.buffer.push(b']');
                }
                Some(_) => {
                    self.newline();
                    self.buffer.push(b'\n');
                }
                None => {
                    let message =
                        format!("unfinished long {what} (starting at line {first_line}) near <eof>");
                    return Err(self.error(&message));
                }
            }
        }
    }

    fn quoted_string(&mut self, quote: u8) -> Result<Token, SyntaxError> {
        // Messages show the opening quote.
        self.buffer.clear();
        self.buffer.push(quote);
        loop {
            let plain = self.take_while(|byte| byte != quote && byte != b'\\' && !is_newline(byte));
            self.buffer.extend_from_slice(plain);
            let start = self.position;
            match self.peek() {
                None => return Err(self.error("unfinished string near <eof>")),
                Some(b'\n' | b'\r') => return Err(self.error_quoting("unfinished string", &self.buffer)),
                Some(b'\\') => self.escape().map_err(|message| {
                    let escape = &self.source[start..self.source.len().min(self.position + 1)];
                    self.error_quoting(message, &[&self.buffer, escape].concat())
                })?,
                Some(_) => {
                    self.position += 1;
                    return Ok(Token::String(self.symbols.intern(&self.buffer[1..])));
                }
            }
        }
    }

    /// Decodes an escape into the buffer. On failure, stops at the last byte to quote.
    fn escape(&mut self) -> Result<(), &'static str> {
        self.position += 1;
        let Some(letter) = self.peek() else { return Ok(()) };
        if is_newline(letter) {
            self.newline();
            self.buffer.push(b'\n');
            return Ok(());
        }
        if letter.is_ascii_digit() {
            return self.decimal_escape();
        }
        self.position += 1;
        let byte = match letter {
            b'a' => 0x07,
            b'b' => 0x08,
            b'f' => 0x0c,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            b'v' => 0x0b,
            b'\\' | b'"' | b'\'' => letter,
            b'x' => (self.hex_digit()? << 4 | self.hex_digit()?) as u8,
            b'u' => return self.unicode_escape(),
            b'z' => {
                self.skip_blanks();
                return Ok(());
            }
            _ => {
                self.position -= 1;
                return Err("invalid escape sequence");
            }
        };
        self.buffer.push(byte);
        Ok(())
    }

    fn digit(&mut self, radix: u32) -> Option<u32> {
        let digit = char::from(self.peek()?).to_digit(radix)?;
        self.position += 1;
        Some(digit)
    }

    fn hex_digit(&mut self) -> Result<u32, &'static str> {
        self.digit(16).ok_or("hexadecimal digit expected")
    }

    fn decimal_escape(&mut self) -> Result<(), &'static str> {
        let value = (0..3).map_while(|_| self.digit(10)).fold(0, |value, digit| value * 10 + digit);
        self.buffer.push(u8::try_from(value).map_err(|_| "decimal escape too large")?);
        Ok(())
    }

    fn unicode_escape(&mut self) -> Result<(), &'static str> {
        if !self.accept(b'{') {
            return Err("missing '{'");
        }
        let mut code = self.hex_digit()?;
        while self.peek().is_some_and(|byte| byte.is_ascii_hexdigit()) {
            if code > utf8::MAX_CODE >> 4 {
                return Err("UTF-8 value too large");
            }
            code = code << 4 | self.hex_digit()?;
        }
        if !self.accept(b'}') {
            return Err("missing '}'");
        }
        utf8::encode(&mut self.buffer, code);
        Ok(())
    }

    /// An error on the current line.
    #[cold]
    pub fn error(&self, message: &str) -> SyntaxError {
        self.error_on_line(message, self.line)
    }

    #[cold]
    pub fn error_on_line(&self, message: &str, line: u32) -> SyntaxError {
        SyntaxError::new(format!("{}:{line}: {message}", self.chunk_name))
    }

    #[cold]
    fn error_quoting(&self, message: &str, text: &[u8]) -> SyntaxError {
        let mut error = self.error(message);
        error.message.extend_from_slice(b" near '");
        // Lua quotes a C string.
        error.message.extend(text.iter().take_while(|&&byte| byte != 0));
        error.message.push(b'\'');
        error
    }

    #[cold]
    pub fn error_near(&self, message: &str, lexeme: &Lexeme) -> SyntaxError {
        let text = &self.source[lexeme.start as usize..lexeme.end as usize];
        match lexeme.token {
            Token::Eof => self.error(&format!("{message} near <eof>")),
            Token::Char(0) => self.error(message),
            Token::Char(byte) if !byte.is_ascii_graphic() => {
                self.error(&format!("{message} near '<\\{byte}>'"))
            }
            Token::String(symbol) => {
                let width = match text[0] {
                    b'[' => 2 + text[1..].iter().take_while(|&&byte| byte == b'=').count(),
                    _ => 1,
                };
                let decoded = [&text[..width], &self.symbols[symbol], &text[text.len() - width..]];
                self.error_quoting(message, &decoded.concat())
            }
            _ => self.error_quoting(message, text),
        }
    }

    /// An error near the token at `offset`, for a pass that no longer has the tokens.
    pub fn error_at_offset(&self, message: &str, offset: u32) -> SyntaxError {
        let mut lexer = Lexer::new(self.source, self.chunk_name);
        loop {
            match lexer.next_lexeme() {
                Ok(lexeme) if lexeme.start >= offset => return lexer.error_near(message, &lexeme),
                Ok(_) => {}
                Err(error) => return error,
            }
        }
    }
}

fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

fn is_newline(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}
