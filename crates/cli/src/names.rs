//! Names and lists of names as they are typed.

use causalkin::Error;
use causalkin::logs::{Problem, ReadError};

/// The names in the `lists` of an option that may be repeated.
pub fn listed(lists: &[String]) -> Vec<&str> {
    lists.iter().flat_map(|list| split(list)).collect()
}

/// The names of a list such as `a, b`, which may be empty. One in double quotes may hold commas.
pub fn split(mut list: &str) -> Vec<&str> {
    let mut names = Vec::new();
    while !list.is_empty() {
        let (bare, rest) = list.split_once(',').unwrap_or((list, ""));
        let (name, rest) = quoted(list).unwrap_or((bare.trim(), rest));
        names.extend(Some(name).filter(|name| !name.is_empty()));
        list = rest;
    }
    names
}

/// The first name of `list` if it is in quotes, and the rest.
fn quoted(list: &str) -> Option<(&str, &str)> {
    let inside = list.trim_start().strip_prefix('"')?;
    inside.match_indices('"').find_map(|(end, _)| {
        let rest = inside[end + 1..].trim_start();
        Some((&inside[..end], if rest.is_empty() { rest } else { rest.strip_prefix(',')? }))
    })
}

/// Says how to type a name, if `error` shows that a list cut it at its comma.
pub fn quoting_hint(error: &Error) -> Option<String> {
    let cause = match ReadError::of(error) {
        Some(ReadError { problem: Problem::Series(cause), .. }) => cause,
        _ => error,
    };
    let Error::UnknownVariable { name, known } = cause else { return None };
    let whole = known.iter().find(|it| it.split_once(',').is_some_and(|it| it.0.trim() == name))?;
    Some(format!("in a list, a name with a comma needs double quotes: '\"{whole}\"'"))
}

/// The `columns` that `name` stands for: its own, or those of a bag's topic or nested message.
/// An unknown name stands for itself, so that the library says which names exist.
pub fn columns_of<'a>(name: &'a str, columns: &'a [String]) -> Vec<&'a str> {
    let path = format!("/{}/", name.trim().trim_matches('/'));
    let is_below = |column: &&str| format!("{column}/").starts_with(&path);
    let below: Vec<_> = columns.iter().map(String::as_str).filter(is_below).collect();
    if below.is_empty() || columns.iter().any(|column| column == name) { vec![name] } else { below }
}

/// The `columns` that the names in `lists` stand for.
pub fn listed_columns<'a>(lists: &'a [String], columns: &'a [String]) -> Vec<&'a str> {
    listed(lists).into_iter().flat_map(|name| columns_of(name, columns)).collect()
}

#[test]
fn lists_keep_quoted_commas_and_stray_quotes() {
    assert_eq!(split(r#" a, "speed, m/s" ,,b "#), ["a", "speed, m/s", "b"]);
    assert_eq!(split(r#"5" wheel,"6" wheel, rpm""#), [r#"5" wheel"#, r#"6" wheel, rpm"#]);
    assert_eq!(split(r#""left" wheel,b"#), [r#""left" wheel"#, "b"]);
    assert!(split("").is_empty());
}
