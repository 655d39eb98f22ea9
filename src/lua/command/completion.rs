//! The names that a line editor may complete. Finding them runs no Lua.

use crate::lua::raw::{Context, Item, OutOfMemory, Type};

/// As in `a.b.c`.
const MAX_PARTS: usize = 3;
/// Of `__index` tables, from one value.
const MAX_CHAIN: usize = 8;
/// They are found before each prompt, so only this many entries are looked at: in one table, and in all.
const MAX_OWN_ENTRIES: usize = 5_000;
const MAX_ENTRIES: usize = 50_000;

/// A line for each global, and for what can be reached from one by names. Shorter paths come first.
pub fn names(context: &mut Context) -> Result<String, OutOfMemory> {
    let first = context.top();
    context.push_globals();
    // The values from `first` up have these prefixes.
    let mut search =
        Search { prefixes: vec![String::new()], names: String::new(), entries_left: MAX_ENTRIES };
    let mut searched = 0;
    while searched < search.prefixes.len() && search.entries_left > 0 {
        let prefix = std::mem::take(&mut search.prefixes[searched]);
        search.add_members(context, first + searched, &prefix)?;
        searched += 1;
    }
    context.truncate(first);
    Ok(search.names)
}

struct Search {
    prefixes: Vec<String>,
    names: String,
    entries_left: usize,
}

impl Search {
    /// Adds the value's own names and those that it inherits. It leaves the value's place changed.
    fn add_members(&mut self, context: &mut Context, value: usize, prefix: &str) -> Result<(), OutOfMemory> {
        for _ in 0..MAX_CHAIN {
            if context.type_of(value) == Type::Table {
                self.add_entries(context, value, prefix);
            }
            if !context.has_metatable(value) {
                break;
            }
            context.get_metatable(value);
            context.raw_get_field(context.top() - 1, "__index")?;
            context.remove(value..value + 1);
            context.insert(value);
            context.pop(1);
        }
        Ok(())
    }

    /// Leaves on the stack the values that are to be searched in turn.
    fn add_entries(&mut self, context: &mut Context, table: usize, prefix: &str) {
        let is_last_part = prefix.matches('.').count() + 1 == MAX_PARTS;
        let mut position = 0;
        for _ in 0..MAX_OWN_ENTRIES.min(self.entries_left) {
            let Some(next) = context.next(table, position) else { break };
            position = next;
            self.entries_left -= 1;
            let (key, value) = (context.top() - 2, context.top() - 1);
            let path = as_name(context.item(key)).map(|name| [prefix, name].concat());
            let has_members = matches!(context.type_of(value), Type::Table | Type::Userdata | Type::String);
            let mut dropped = key..value + 1;
            if let Some(path) = path {
                self.names.push_str(&path);
                self.names.push('\n');
                if has_members && !is_last_part {
                    self.prefixes.push(path + ".");
                    dropped.end = value;
                }
            }
            context.remove(dropped);
        }
    }
}

fn as_name(key: Item<'_>) -> Option<&str> {
    let Item::String(bytes @ [first, ..]) = key else { return None };
    let is_name =
        !first.is_ascii_digit() && bytes.iter().all(|&byte| byte == b'_' || byte.is_ascii_alphanumeric());
    str::from_utf8(bytes).ok().filter(|_| is_name)
}
