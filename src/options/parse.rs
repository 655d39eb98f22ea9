//! Options by name: setting, listing and help.

use std::fmt::{self, Write};

use lexical_parse_float::FromLexical;

use super::{DEFINITIONS, DESCRIPTIONS, Definition, Options};

/// More suggestions than this would not fit a line.
const MAX_SUGGESTIONS: usize = 3;

/// The values that an option takes. It displays as a phrase, such as "true or false".
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum OptionKind {
    /// `true` or `false`.
    Boolean,
    /// A whole number.
    Integer {
        /// The least value.
        min: i64,
        /// The greatest value.
        max: i64,
    },
    /// A finite number.
    Real {
        /// The least value.
        min: f64,
    },
    /// One of these words.
    Choice(&'static [&'static str]),
    /// Any text that is not empty.
    Text,
}

impl fmt::Display for OptionKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Boolean => f.write_str("true or false"),
            Self::Integer { min, max } => write!(f, "an integer from {min} to {max}"),
            Self::Real { min } => write!(f, "a number of at least {min}"),
            Self::Choice(names) => write!(f, "one of {}", names.join(", ")),
            Self::Text => f.write_str("a value"),
        }
    }
}

/// One option, as documentation and generated types need it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OptionInfo {
    /// The flag's name, such as `osr-threshold`.
    pub name: String,
    /// The JavaScript key, such as `osrThreshold`.
    pub key: String,
    /// The values that it takes.
    pub kind: OptionKind,
    /// The default as it would be typed, unless the option starts unset.
    pub default: Option<String>,
    /// One sentence.
    pub description: &'static str,
}

/// An unknown option or a bad value. It displays as one line that says what would be valid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OptionError(String);

impl fmt::Display for OptionError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for OptionError {}

/// A field of [`Options`], whatever its type.
pub(super) trait Setting {
    fn kind(&self, range: (f64, f64)) -> OptionKind;
    fn text(&self) -> Option<String>;
    /// Leaves the field alone and returns `None` if the text is not valid.
    fn assign(&mut self, text: &str, range: (f64, f64)) -> Option<()>;
}

macro_rules! numbers {
    ($($type:ty: $parse:expr, |$min:ident, $max:ident| $kind:expr;)+) => {$(
        impl Setting for $type {
            fn kind(&self, ($min, $max): (f64, f64)) -> OptionKind {
                $kind
            }

            fn text(&self) -> Option<String> {
                Some(self.to_string())
            }

            fn assign(&mut self, text: &str, (min, max): (f64, f64)) -> Option<()> {
                let value: Self = $parse(text)?;
                (min..=max.min(f64::MAX)).contains(&f64::from(value)).then(|| *self = value)
            }
        }
    )+};
}

numbers! {
    u32: parse_integer, |min, max| OptionKind::Integer { min: min as i64, max: (max as u32).into() };
    i32: parse_integer, |min, max| OptionKind::Integer { min: min as i64, max: (max as i32).into() };
    f64: parse_real, |min, _max| OptionKind::Real { min };
}

fn parse_integer<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}

fn parse_real(text: &str) -> Option<f64> {
    f64::from_lexical(text.as_bytes()).ok().filter(|number| number.is_finite())
}

impl Setting for bool {
    fn kind(&self, _: (f64, f64)) -> OptionKind {
        OptionKind::Boolean
    }

    fn text(&self) -> Option<String> {
        Some(self.to_string())
    }

    fn assign(&mut self, text: &str, _: (f64, f64)) -> Option<()> {
        text.parse().ok().map(|value| *self = value)
    }
}

impl Setting for Option<String> {
    fn kind(&self, _: (f64, f64)) -> OptionKind {
        OptionKind::Text
    }

    fn text(&self) -> Option<String> {
        self.clone()
    }

    fn assign(&mut self, text: &str, _: (f64, f64)) -> Option<()> {
        (!text.is_empty()).then(|| *self = Some(text.to_owned()))
    }
}

impl Definition {
    fn name(&self) -> String {
        self.field.replace('_', "-")
    }

    fn key(&self) -> String {
        let mut key = String::new();
        let mut starts_word = false;
        for letter in self.field.chars() {
            if letter != '_' {
                key.push(if starts_word { letter.to_ascii_uppercase() } else { letter });
            }
            starts_word = letter == '_';
        }
        key
    }
}

impl Options {
    /// Sets an option by its kebab-case or camelCase name. A boolean without a value becomes true.
    ///
    /// Order matters only for `stress`, which overwrites the options that it [implies](Options::set_stress).
    /// After an error the options are unchanged.
    pub fn set(&mut self, name: &str, value: Option<&str>) -> Result<(), OptionError> {
        let wanted = kebab_case(name);
        let index = DEFINITIONS.iter().position(|it| it.name() == wanted).ok_or_else(|| unknown(name))?;
        let Definition { field, range, .. } = DEFINITIONS[index];
        let setting = &mut *self.settings()[index];
        let kind = setting.kind(range);
        let text = value.unwrap_or(if kind == OptionKind::Boolean { "true" } else { "" });
        if setting.assign(text, range).is_none() {
            let mut message = format!("option {} needs {kind}", quote(name));
            if !text.is_empty() {
                let _ = write!(message, ", not {}", quote(text));
            }
            return Err(OptionError(message));
        }
        if field == "stress" {
            self.set_stress(self.stress);
        }
        Ok(())
    }

    /// Applies one command-line flag: `--name`, `--name=value` or `--no-jit`.
    pub fn set_flag(&mut self, flag: &str) -> Result<(), OptionError> {
        let flag = flag.strip_prefix("--").unwrap_or(flag);
        match flag.split_once('=') {
            Some((name, value)) => self.set(name, Some(value)),
            None if flag == "no-jit" => self.set("jit", Some("false")),
            None => self.set(flag, None),
        }
    }

    /// Like [`Options::set_flag`], but a flag that needs text and has none takes the next word,
    /// as in `--events FILE`.
    pub fn set_flag_from(
        &mut self,
        flag: &str,
        next_word: impl FnOnce() -> Option<String>,
    ) -> Result<(), OptionError> {
        let name = flag.strip_prefix("--").unwrap_or(flag);
        let needs_value =
            Self::list().iter().any(|option| option.name == name && option.kind == OptionKind::Text);
        match needs_value.then(next_word).flatten().filter(|word| !word.starts_with('-')) {
            Some(value) => self.set(name, Some(&value)),
            None => self.set_flag(flag),
        }
    }

    /// Every option, in the order of [`Options::help`].
    pub fn list() -> Vec<OptionInfo> {
        let mut defaults = Self::default();
        let describe =
            |((definition, setting), &description): ((&Definition, &&mut dyn Setting), _)| OptionInfo {
                name: definition.name(),
                key: definition.key(),
                kind: setting.kind(definition.range),
                default: setting.text(),
                description,
            };
        DEFINITIONS.iter().zip(&defaults.settings()).zip(DESCRIPTIONS).map(describe).collect()
    }

    /// The options' part of a command's `--help`: each flag with its values and default, then its meaning.
    pub fn help() -> String {
        let mut help = String::new();
        for OptionInfo { name, kind, default, description, .. } in Self::list() {
            let value = match kind {
                OptionKind::Boolean if default.as_deref() == Some("false") => "",
                OptionKind::Boolean => "=true|false",
                OptionKind::Integer { .. } => "=N",
                OptionKind::Real { .. } => "=X",
                OptionKind::Choice(names) => &format!("={}", names.join("|")),
                OptionKind::Text if name == "events" || name.ends_with("-file") => "=FILE",
                OptionKind::Text => "=TEXT",
            };
            let _ = write!(help, "  --{name}{value}");
            if let Some(default) = default.filter(|_| !value.is_empty()) {
                let _ = write!(help, "  (default: {default})");
            }
            let _ = writeln!(help, "\n        {description}");
        }
        help
    }
}

fn kebab_case(name: &str) -> String {
    let mut kebab = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() {
            kebab.push('-');
        }
        kebab.push(letter.to_ascii_lowercase());
    }
    kebab
}

/// Keeps a message on one line, whatever was typed.
fn quote(text: &str) -> String {
    format!("'{}'", text.escape_debug())
}

fn unknown(name: &str) -> OptionError {
    let wanted = kebab_case(name);
    // A fragment of a name is as good a clue as a name with one typo.
    let distance = |valid: &str| match wanted.len() > 2 && valid.contains(&wanted) {
        true => 1,
        false => edit_distance(wanted.as_bytes(), valid.as_bytes()),
    };
    let distances: Vec<usize> = DEFINITIONS.iter().map(|it| distance(&it.name())).collect();
    let least = distances.iter().copied().min().unwrap_or(0);
    let is_camel_case = wanted != name && !name.contains('-');
    let mut message = format!("unknown option {}; nearest:", quote(name));
    let nearest = DEFINITIONS.iter().zip(distances).filter(|&(_, distance)| distance <= least + 1);
    let (best, good): (Vec<_>, Vec<_>) = nearest.partition(|&(_, distance)| distance == least);
    for (definition, _) in best.iter().chain(&good).take(MAX_SUGGESTIONS) {
        let _ = write!(message, " {},", if is_camel_case { definition.key() } else { definition.name() });
    }
    message.pop();
    OptionError(message + " (--help lists all options)")
}

fn edit_distance(a: &[u8], b: &[u8]) -> usize {
    let mut row: Vec<usize> = (0..=b.len()).collect();
    for x in a {
        let mut diagonal = row[0];
        row[0] += 1;
        for (j, y) in b.iter().enumerate() {
            let best = (diagonal + usize::from(x != y)).min(row[j] + 1).min(row[j + 1] + 1);
            diagonal = std::mem::replace(&mut row[j + 1], best);
        }
    }
    row[b.len()]
}
