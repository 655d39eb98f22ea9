//! The flags that bound a script: `--timeout`, `--memory-limit` and `--sandbox`.

use std::time::Duration;

use lexical_parse_float::FromLexical;

#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub timeout: Option<Duration>,
    pub memory: Option<usize>,
    pub is_sandboxed: bool,
}

impl Limits {
    /// Applies a flag, and says whether it is one of these. A missing value is the next word.
    pub fn set_flag(
        &mut self,
        flag: &str,
        next_word: impl FnOnce() -> Option<String>,
    ) -> Result<bool, String> {
        let (name, attached) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let value = || attached.map(str::to_owned).or_else(next_word).unwrap_or_default();
        let needs =
            |what: &str, text: &str| format!("option '{name}' needs {what}, not '{}'", text.escape_debug());
        match (name, attached) {
            ("--sandbox", None) => self.is_sandboxed = true,
            ("--sandbox", Some(text)) => return Err(needs("no value", text)),
            ("--timeout", _) => {
                let text = value();
                self.timeout =
                    Some(seconds(&text).ok_or_else(|| needs("a positive number of seconds", &text))?);
            }
            ("--memory-limit", _) => {
                let text = value();
                self.memory =
                    Some(size(&text).ok_or_else(|| needs("a size such as 500K, 64M or 2G", &text))?);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

fn positive(text: &str) -> Option<f64> {
    f64::from_lexical(text.trim().as_bytes()).ok().filter(|number: &f64| number.is_finite() && *number > 0.0)
}

fn seconds(text: &str) -> Option<Duration> {
    let seconds = positive(text.strip_suffix('s').unwrap_or(text))?;
    Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

fn size(text: &str) -> Option<usize> {
    let number = text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    let shift = match text[number.len()..].to_ascii_uppercase().as_str() {
        "" | "B" => 0,
        "K" | "KB" | "KIB" => 10,
        "M" | "MB" | "MIB" => 20,
        "G" | "GB" | "GIB" => 30,
        _ => return None,
    };
    Some((positive(number)? * f64::from(1 << shift)) as usize)
}
