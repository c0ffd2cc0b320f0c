//! The shape of a message, from the ROS 2 definition text that the bag carries.

use std::collections::HashMap;

const MAX_DEPTH: usize = 32;
/// The most fields in a message, counting those of each nested message where it is used.
const MAX_FIELDS: usize = 20_000;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Shape {
    Number(Number),
    /// A string, and the bytes in each of its characters.
    Text(usize),
    Struct(Vec<(String, Shape)>),
    /// Elements, and their number if it is fixed.
    Array(Box<Shape>, Option<usize>),
}

/// A numeric type and its size in bytes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Number {
    Unsigned(usize),
    Signed(usize),
    Float(usize),
}

impl Number {
    pub fn size(self) -> usize {
        let (Self::Unsigned(size) | Self::Signed(size) | Self::Float(size)) = self;
        size
    }
}

/// The shape of the message `name`, whose `definition` is followed by those of its parts.
pub(super) fn parse(name: &str, definition: &str) -> Result<Shape, String> {
    let name = without_namespace(name);
    let mut messages = HashMap::new();
    let mut fields: &mut Vec<_> = messages.entry(name.clone()).or_default();
    for line in definition.lines() {
        let line = line.split('#').next().unwrap_or_default().trim();
        if let Some(part) = line.strip_prefix("MSG:") {
            fields = messages.entry(without_namespace(part.trim())).or_default();
            fields.clear();
        } else if let Some((kind, rest)) = line.split_once(char::is_whitespace) {
            // After a constant's name comes `=`; after a field's, perhaps a default.
            let rest = rest.trim_start();
            let (field, tail) = rest.split_at(rest.find([' ', '\t', '=']).unwrap_or(rest.len()));
            fields.extend((!tail.trim_start().starts_with('=')).then_some((kind, field)));
        }
    }
    Definitions { messages: &messages, fields_left: MAX_FIELDS }.message(&name, 0)
}

/// `pkg/msg/Name` and `pkg/Name` are the same message.
fn without_namespace(name: &str) -> String {
    name.replacen("/msg/", "/", 1)
}

struct Definitions<'a> {
    /// The type and name of each message's fields.
    messages: &'a HashMap<String, Vec<(&'a str, &'a str)>>,
    fields_left: usize,
}

impl Definitions<'_> {
    fn message(&mut self, name: &str, depth: usize) -> Result<Shape, String> {
        let built_in = matches!(name, "builtin_interfaces/Time" | "builtin_interfaces/Duration");
        let fields = match self.messages.get(name) {
            Some(fields) => fields.as_slice(),
            None if built_in => &[("int32", "sec"), ("uint32", "nanosec")],
            None => return Err(format!("the bag lacks the definition of `{name}`")),
        };
        if depth > MAX_DEPTH {
            return Err(format!("its messages nest deeper than the limit of {MAX_DEPTH}"));
        }
        let too_many = || format!("its messages have more than the limit of {MAX_FIELDS} fields");
        self.fields_left = self.fields_left.checked_sub(fields.len()).ok_or_else(too_many)?;
        let package = name.split('/').next().unwrap_or_default();
        let field = |&(kind, field): &(&str, &str)| {
            if field.len().max(kind.len()) > 255 {
                return Err("a name in its definition is longer than the limit of 255".into());
            }
            Ok((field.to_owned(), self.field(kind, package, depth)?))
        };
        fields.iter().map(field).collect::<Result<_, String>>().map(Shape::Struct)
    }

    fn field(&mut self, kind: &str, package: &str, depth: usize) -> Result<Shape, String> {
        let Some((element, length)) = kind.strip_suffix(']').and_then(|k| k.split_once('[')) else {
            return self.element(kind, package, depth);
        };
        let length = match length.parse() {
            Ok(length @ 1..) => Some(length),
            _ if length.is_empty() || length.starts_with("<=") => None,
            _ => return Err(format!("`{kind}` in its definition is not a type")),
        };
        Ok(Shape::Array(Box::new(self.element(element, package, depth)?), length))
    }

    fn element(&mut self, kind: &str, package: &str, depth: usize) -> Result<Shape, String> {
        let message = match kind.split("<=").next().unwrap_or_default() {
            "string" => return Ok(Shape::Text(1)),
            "wstring" => return Ok(Shape::Text(4)),
            "time" | "duration" => "builtin_interfaces/Time".into(),
            "Header" if !self.messages.contains_key(&format!("{package}/Header")) => {
                "std_msgs/Header".into()
            }
            kind if kind.contains('/') => without_namespace(kind),
            kind => match number(kind) {
                Some(number) => return Ok(Shape::Number(number)),
                None => format!("{package}/{kind}"),
            },
        };
        self.message(&message, depth + 1)
    }
}

fn number(kind: &str) -> Option<Number> {
    Some(match kind {
        "bool" | "byte" | "char" | "uint8" => Number::Unsigned(1),
        "uint16" => Number::Unsigned(2),
        "uint32" => Number::Unsigned(4),
        "uint64" => Number::Unsigned(8),
        "int8" => Number::Signed(1),
        "int16" => Number::Signed(2),
        "int32" => Number::Signed(4),
        "int64" => Number::Signed(8),
        "float32" => Number::Float(4),
        "float64" => Number::Float(8),
        _ => return None,
    })
}

impl Shape {
    /// The position and shape of the field or element that one step of a path names.
    pub fn child(&self, step: &str) -> Option<(usize, &Self)> {
        match self {
            Self::Struct(fields) => {
                fields.iter().position(|field| field.0 == step).map(|at| (at, &fields[at].1))
            }
            Self::Array(element, length) => {
                let is_plain = |at: &usize| at.to_string() == step;
                let at = step.parse().ok().filter(is_plain)?;
                length.is_none_or(|length| at < length).then_some((at, element))
            }
            Self::Number(_) | Self::Text(_) => None,
        }
    }

    /// Adds the paths of its numbers to `paths`. Element 0 stands for each array.
    pub fn list(&self, path: &str, paths: &mut Vec<String>) {
        match self {
            Self::Number(_) => paths.push(path.into()),
            Self::Text(_) => {}
            Self::Array(element, _) => element.list(&format!("{path}/0"), paths),
            Self::Struct(fields) => {
                fields
                    .iter()
                    .for_each(|(name, field)| field.list(&format!("{path}/{name}"), paths));
            }
        }
    }
}
