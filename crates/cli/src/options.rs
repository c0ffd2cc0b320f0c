//! From the options of any command to the library's settings.

use std::convert::Infallible;

/// The parser for one name of a list, which may have been typed as `a, b`.
pub fn name(text: &str) -> Result<String, Infallible> {
    Ok(text.trim().into())
}

/// The names of a list that clap has split, which may be empty.
pub fn trimmed(names: &[String]) -> Vec<&str> {
    names.iter().flat_map(|names| split(names)).collect()
}

/// The names of a list such as `a, b`, which may be empty.
pub fn split(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|name| !name.is_empty())
}

/// The `columns` that `name` stands for: its own, or those of a bag's topic or nested message.
/// An unknown name stands for itself, so that the library says which names exist.
pub fn columns_of<'a>(name: &'a str, columns: &'a [String]) -> Vec<&'a str> {
    let path = format!("/{}/", name.trim().trim_matches('/'));
    let is_below = |column: &&str| format!("{column}/").starts_with(&path);
    let below: Vec<_> = columns.iter().map(String::as_str).filter(is_below).collect();
    if below.is_empty() || columns.iter().any(|column| column == name) { vec![name] } else { below }
}

/// Applies a setter only if its option was given, so that the defaults stay the library's.
pub trait Optional: Sized {
    fn set<T>(self, value: Option<T>, setter: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => setter(self, value),
            None => self,
        }
    }
}

impl<T> Optional for T {}
